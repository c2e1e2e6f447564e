import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QFileDialog

from engine.gallery import Gallery, default_gallery_path
from engine.recognition.enrolment.files import gather
from engine.vision.localiser import Localiser
from engine.vision.scheme import NOSE_TIP, POINT_COUNT
from tests.engine.gallery.generated import noise_samples
from tests.liv_gui.answers import answer
from tests.staging import people_folder, pictures, scene, write_clip, write_scene

LEFT, CONTROL = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def page(window, until):
    page = window.show_page("people")
    until(lambda: page.views.currentWidget() is page.empty)
    return page


@pytest.fixture
def enrol(page, att_faces, until):
    def enrol(name, person, *numbers):
        samples = gather(pictures(att_faces, person, *numbers), Localiser.shipped()).samples
        page.window().galleries.current.enrol(name, samples)
        page.window().galleries.changed.emit()
        until(lambda: name in shown(page))

    return enrol


def shown(page):
    return {person.name: person.samples for person in page.listing.people}


def click_tile(qtbot, tiles, row, modifier=Qt.KeyboardModifier.NoModifier):
    qtbot.mouseClick(tiles.viewport(), LEFT, modifier, tiles.visualRect(tiles.model().index(row)).center())


def choose_entry(button, text):
    button.menu().aboutToShow.emit()
    next(action for action in button.menu().actions() if action.text().startswith(text)).trigger()


def answer_dialog(page, path):
    (dialog,) = (each for each in page.findChildren(QFileDialog) if each.isVisible())
    dialog.findChild(type(page.browser.search), "fileNameEdit").setText(str(path))
    dialog.accept()


def test_guided_enrolment_asks_for_a_name_and_keeps_the_picked_face(page, qtbot, until, att_faces, tmp_path):
    scenes = [
        scene(*pair) for pair in zip(*(pictures(att_faces, p, 1, 1) for p in ("s13", "s4")), strict=True)
    ]
    guided = page.guided
    qtbot.mouseClick(page.camera_button, LEFT)
    page.open_files([write_clip(tmp_path / "pair.avi", scenes, repeat=4)])
    until(lambda: guided.start_button.isEnabled() and len(guided.view.frame.faces) == 2)
    page.window().sources.feed.pause()
    qtbot.mouseClick(guided.start_button, LEFT)
    assert "name is empty" in guided.name.problem.text
    qtbot.keyClicks(guided.name.edit, "<b>Bo")
    right = max(guided.view.frame.faces, key=lambda face: face.box.x)
    qtbot.mouseClick(guided.view, LEFT, pos=guided.view.to_view(*right.points[NOSE_TIP]).toPoint())
    qtbot.mouseClick(guided.start_button, LEFT)
    until(lambda: page.browser.detail.names == ["<b>Bo"])
    record = page.listing.records["<b>Bo"][0]
    assert record.origin == "pair.avi"
    stored, expected = (
        page.window().galleries.current.sample(record.id).face,
        gather([att_faces / "s4" / "1.pgm"], Localiser.shipped()),
    )
    assert np.ptp(stored.points, axis=0) == pytest.approx(
        np.ptp(expected.samples[0].face.points, axis=0), abs=3
    )


def test_files_are_reviewed_before_anything_is_stored(page, qtbot, until, enrol, att_faces, tmp_path):
    enrol("Ann", "s13", 1)
    pair = write_scene(tmp_path / "pair.png", att_faces / "s13" / "2.pgm", att_faces / "s4" / "2.pgm")
    (tmp_path / "broken.jpg").write_text("no picture")
    review = page.review
    page.open_files([att_faces / "s4" / "1.pgm", tmp_path / "broken.jpg", pair])
    until(lambda: review.isVisible() and review.isEnabled())
    assert [review.left_out.files.item(row).text().split("\n")[0] for row in range(2)] == [
        "pair.png",
        "broken.jpg",
    ]
    click_tile(qtbot, review.left_out.choices, 1)
    qtbot.mouseClick(review.left_out.take_button, LEFT)
    qtbot.keyClicks(review.name.edit, "ann")
    qtbot.mouseClick(review.enrol_button, LEFT)
    assert "already enrolled" in review.name.problem.text
    qtbot.keyClicks(review.name.edit, "e")
    qtbot.mouseClick(review.enrol_button, LEFT)
    until(lambda: shown(page) == {"Ann": 1, "anne": 2})
    assert page.browser.detail.names == ["anne"]


def test_a_dropped_folder_of_people_is_enrolled_and_undone_at_once(page, qtbot, until, att_faces, tmp_path):
    page.open_files([people_folder(tmp_path / "class", att_faces, {"Ann": "s13", "Bo": "s4"}, each=1)])
    until(lambda: shown(page) == {"Ann": 1, "Bo": 1} and page.summary.isVisible())
    assert page.summary.heading.text() == "Enrolled: 2 people"
    qtbot.mouseClick(page.summary.done_button, LEFT)
    qtbot.mouseClick(page.undo_button, LEFT)
    until(page.empty.isVisible)


def test_search_rename_prior_remove_and_undo(page, window, qtbot, until):
    with Gallery(default_gallery_path()) as other:  # as another process would
        for seed, name in enumerate(["Ann", "Bartholomew", "Zoë"]):
            other.enrol(name, noise_samples(seed, 3))
    page.shown()
    browser, detail = page.browser, page.browser.detail
    until(lambda: len(browser.people.tiles) == 3 and browser.people.tiles[0].portrait())
    qtbot.keyClicks(browser.search, "ZOE")
    assert (detail.names, browser.count.text()) == (["Zoë"], "1 of 3 people")
    qtbot.mouseClick(detail.rename_button, LEFT)
    qtbot.keyClicks(detail.name_edit, "Ann\r")
    until(lambda: "already enrolled" in window.notice.text)
    qtbot.keyClicks(detail.name_edit, "a\r")
    until(lambda: detail.names == ["Anna"])
    qtbot.keyClick(detail.prior, Qt.Key.Key_Up)
    qtbot.keyClick(detail.samples, Qt.Key.Key_Delete)
    until(lambda: shown(page)["Anna"] == 2)
    assert page.window().galleries.current.person("Anna").prior == 1.5
    click_tile(qtbot, browser.people, 2)
    qtbot.mouseClick(detail.remove_button, LEFT)
    until(lambda: "Bartholomew" not in shown(page))
    qtbot.mouseClick(window.notice.action_button, LEFT)
    until(lambda: shown(page).get("Bartholomew") == 3)
    click_tile(qtbot, browser.people, 2)
    qtbot.keyClick(browser.people, Qt.Key.Key_Delete)
    until(lambda: "Bartholomew" not in shown(page))
    assert page.undo_timer.isActive()
    page.undo_timer.start(0)
    until(lambda: not page.undo_button.isEnabled())
    assert b"artholomew" not in default_gallery_path().read_bytes()


def test_a_double_is_merged_and_a_stranger_is_marked(page, qtbot, until, enrol):
    detail = page.browser.detail
    enrol("Ann", "s13", 1, 2, 3)
    enrol("Anne", "s13", 4)
    until(lambda: "Ann looks like Anne" in detail.warning.text)
    qtbot.mouseClick(detail.warning.action_button, LEFT)
    qtbot.mouseClick(detail.confirm_merge_button, LEFT)
    until(lambda: shown(page) == {"Anne": 4})
    enrol("Bo", "s22", 9)
    click_tile(qtbot, page.browser.people, 1, CONTROL)
    qtbot.mouseClick(detail.merge_button, LEFT)
    qtbot.mouseClick(detail.confirm_merge_button, LEFT)
    until(lambda: "9.pgm" in detail.warning.text)
    assert [tile.badge for tile in detail.samples.tiles] == ["", "", "", "", "warning"]


def test_a_dragged_landmark_stays_put_and_its_neighbours_follow(page, qtbot, until, enrol):
    enrol("Ann", "s13", 1)
    editor, gallery = page.browser.detail.editor, page.window().galleries.current
    until(lambda: editor.view.frame is not None)
    before = gallery.sample(gallery.records()[0].id).face.points
    start = editor.view.to_view(*before[7]).toPoint()
    end = start + QPoint(0, -25)
    qtbot.mousePress(editor.view, LEFT, pos=start)
    qtbot.mouseMove(editor.view, end)
    qtbot.mouseRelease(editor.view, LEFT, pos=end)
    wanted = editor.view.to_picture(end).toTuple()
    until(editor.save_button.isEnabled)
    qtbot.mouseClick(editor.save_button, LEFT)
    until(lambda: page.listing.records["Ann"][0].corrected)
    after = gallery.sample(gallery.records()[0].id).face.points
    assert after.shape == (POINT_COUNT, 2)
    assert after[7] == pytest.approx(wanted, abs=0.01)
    assert (after[[6, 8], 1] < before[[6, 8], 1] - 1).all()


def test_people_move_between_galleries_and_guests_are_not_stored(
    page, qtbot, until, enrol, tmp_path, liv_home
):
    enrol("Ann", "s13", 1)
    export = tmp_path / "class.livpeople"
    choose_entry(page.gallery_button, "Export")
    answer_dialog(page, export.with_suffix(""))
    until(lambda: export.exists() and page.gallery_button.isEnabled())
    choose_entry(page.gallery_button, "Guests")
    until(page.empty.isVisible)
    page.open_files([export])
    until(lambda: shown(page) == {"Ann": 1} and page.gallery_button.isEnabled())
    page.open_files([export])
    until(lambda: page.transfers.question.isVisible() and not page.transfers.job.running)
    qtbot.mouseClick(page.transfers.answers["rename"], LEFT)
    until(lambda: shown(page) == {"Ann": 1, "Ann (2)": 1} and page.gallery_button.isEnabled())
    assert list(liv_home.rglob("*.livgallery")) == [default_gallery_path()]
    choose_entry(page.gallery_button, "New gallery")
    answer_dialog(page, tmp_path / "second")
    assert "forgets 2 guests" in answer(page.window(), "Change the gallery")
    until(lambda: page.window().galleries.current.path == tmp_path / "second.livgallery")
    choose_entry(page.gallery_button, "default")
    until(lambda: shown(page) == {"Ann": 1})


def test_look_alikes_are_checked_only_while_the_page_is_in_sight(page, window, until, enrol):
    enrol("Ann", "s13", 1, 2, 3)
    enrol("Anne", "s13", 4)
    until(lambda: not page.busy)
    window.show_page("evaluate")
    window.systems.choose("hmm")
    assert not page.browser.check.running
    window.show_page("people")
    assert page.browser.check.running


def test_a_notice_undoes_what_it_names_or_is_gone(page, qtbot, until, att_faces, tmp_path):
    window = page.window()
    for number in (1, 2):
        window.galleries.current.enrol(f"Person {number}", noise_samples(number))
    window.galleries.changed.emit()
    until(lambda: len(shown(page)) == 2)

    def remove_second():
        click_tile(qtbot, page.browser.people, 1)
        qtbot.keyClick(page.browser.people, Qt.Key.Key_Delete)
        until(lambda: window.notice.text.startswith("Removed Person 2") and len(shown(page)) == 1)

    remove_second()
    qtbot.mouseClick(window.notice.action_button, LEFT)
    until(lambda: "Person 2" in shown(page))
    remove_second()
    page.open_files([people_folder(tmp_path / "class", att_faces, {"Ann": "s7", "Bo": "s13"}, 1)])
    until(lambda: "Bo" in shown(page))
    assert not window.notice.isVisible()


def test_an_undo_that_comes_too_late_takes_nothing_back(page, qtbot, until):
    window, gallery = page.window(), page.window().galleries.current
    window.galleries.enrol("Ann", lambda: noise_samples(1), False, print, print)
    until(lambda: window.notice.text.startswith("Enrolled Ann"))
    gallery.enrol("Bo", noise_samples(2))  # by a job that the window has not heard from yet
    qtbot.mouseClick(window.notice.action_button, LEFT)
    until(lambda: "Other changes" in window.notice.text)
    assert [person.name for person in gallery.people()] == ["Ann", "Bo"]


def test_a_change_that_changes_nothing_offers_no_undo_of_the_one_before(page, until):
    window, gallery = page.window(), page.window().galleries.current
    window.galleries.enrol("Ann", lambda: noise_samples(1), False, print, print)
    window.galleries.change_and_announce(
        gallery, lambda: gallery.remove_samples([]), lambda _: "None.", print
    )
    until(lambda: window.notice.text == "None.")
    assert not window.notice.action_button.isVisible()
