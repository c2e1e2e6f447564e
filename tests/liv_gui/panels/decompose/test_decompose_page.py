"""The Decompose page through its real widgets, with the shipped models and AT&T's faces."""

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QApplication

from engine.acquisition.pictured import read_faces
from engine.files.databases.samples import sample_pictures
from engine.files.media.images import read_image, write_image
from engine.files.media.video_writer import write_video
from engine.gallery import Sample
from engine.vision.localiser import Localiser
from liv_gui.panels.decompose.registry import VIEWS
from liv_gui.panels.decompose.subject import Selection
from liv_gui.widgets import theme
from liv_gui.widgets.plots import Plot
from liv_gui.workers.feed import State

LEFT, NO_KEYS = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
PATIENCE = 60_000


@pytest.fixture(scope="module")
def faces(att_faces):
    return {
        who: read_faces(sample_pictures(att_faces, who)[:5], Localiser.shipped()).faces
        for who in ("s3", "s4")
    }


@pytest.fixture
def page(window):
    """On the paper's PLDA, whose tiles add up pixel by pixel."""
    page = window.show_page("decompose")
    assert page.chooser.name == "liv-appearance"
    page.choose_system("liv-plda")
    return page


@pytest.fixture
def settled(page, until):
    """Waits for the page, and gives the open view's tiles by title."""

    def wait(title=None):
        if title:
            page.view_list.choose(title)
        until(lambda: not page.worker.busy and page.view.isVisible())
        return {tile.title: tile for tile in page.view.board.sheet.tiles}

    return wait


@pytest.fixture
def filled(page, faces):
    page.first.select(Selection("one", faces["s3"]))
    page.second.select(Selection("other", faces["s4"]))
    return page


def move(widget, position, buttons=Qt.MouseButton.NoButton):
    event = QMouseEvent(QEvent.Type.MouseMove, position, position, Qt.MouseButton.NoButton, buttons, NO_KEYS)
    QApplication.sendEvent(widget, event)


def words(page):
    contents = [cell.content for cell in page.view.board.sheet.cells]
    return " ".join(f"{one.title} {one.figure} {one.text}" for one in contents if hasattr(one, "text"))


def test_a_dropped_picture_is_split_into_parts_that_add_up(window, page, settled, att_faces):
    assert page.empty.title.text() == "Choose a face to take apart"
    window.open_files([att_faces / "s3" / "1.pgm"])
    tiles = settled()
    parts = [tiles[name].values for name in ("Mean", "Identity signal", "Structured noise", "Residual")]
    assert np.allclose(sum(parts), tiles["Face"].values, atol=0.01)
    assert sum(tile.share or 0 for tile in tiles.values()) == pytest.approx(1)
    assert [scale.limits for scale in page.view.board.sheet.scales] == [(-64, 64)]


def test_a_picture_without_a_face_is_named_and_the_face_stays(filled, settled, window, qtbot, tmp_path):
    write_image(tmp_path / "wall.png", np.zeros((150, 150, 3), np.uint8))
    before = settled()["Face"].values
    with qtbot.waitSignal(window.notices.posted, timeout=PATIENCE) as notice:
        filled.open_files([tmp_path / "wall.png"])
    assert "wall.png" in notice.args[0]
    assert np.array_equal(settled()["Face"].values, before)


def test_the_cursor_reads_the_same_pixel_of_every_part_while_zoomed_and_panned(filled, settled, qtbot):
    tiles, board = settled(), filled.view.board
    area = board.placed()[0][1]
    spot = area.topLeft() + QPointF(20.5, 30.5) * (area.width() / 70)
    move(board, spot)
    readings = board.readings()
    assert readings["Face"] == str(round(float(tiles["Face"].values[30, 20, 0])))
    assert int(readings["Residual"].replace("−", "-")) == round(float(tiles["Residual"].values[30, 20, 0]))
    wheel = QWheelEvent(
        spot,
        spot,
        QPoint(),
        QPoint(0, 600),
        Qt.MouseButton.NoButton,
        NO_KEYS,
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(board, wheel)
    assert board.viewport.window.width() < 0.4
    qtbot.mousePress(board, LEFT, pos=spot.toPoint())
    move(board, spot + QPointF(25, 0), LEFT)
    qtbot.mouseRelease(board, LEFT)
    assert board.readings() == readings
    qtbot.mouseDClick(board, LEFT, pos=spot.toPoint())
    assert [(tile.title, place.width() > 2 * area.width()) for tile, place in board.placed()] == [
        ("Face", True)
    ]


@pytest.mark.parametrize("system", ["liv-mog", "liv-mfa"])
def test_every_common_view_paints_for_each_kind_of_model(filled, settled, system):
    filled.choose_system(system)

    def check(title=None):
        settled(title)
        assert all(np.isfinite(tile.values).all() for tile in filled.view.board.sheet.tiles)
        assert min(area.width() for _, area in filled.view.board.placed()) > 80
        assert filled.chooser.name == system

    for below in filled.view.below.buttons:
        below.click()
        check()
    for title in ("Uncertain identity", "Change the face", "Same or different", "Swap the noise"):
        check(title)


def test_the_parameters_stand_under_the_parts_and_need_no_face(page, faces, settled):
    page.view.below.buttons[1].click()
    assert list(settled())[:3] == ["Mean, μ", "Signal, F", "Structured, G"]
    assert "Training finds" in page.explanation.text() and not page.view.component.isVisible()
    page.first.select(Selection("one", faces["s3"]))
    settled()
    left = {tile.title: area.left() for tile, area in page.view.board.placed()}
    assert (left["Signal, F"], left["Structured, G"]) == (left["Identity signal"], left["Structured noise"])
    page.choose_system("liv-mfa")
    first = settled()["Mean, μ"].values
    page.view.component.stepUp()
    assert not np.array_equal(settled()["Mean, μ"].values, first)


def test_draws_play_and_settle(filled, settled, until):
    tiles, board = settled("Uncertain identity"), filled.view.board
    spreads = [tiles[title].values.std(axis=0).mean() for title in tiles if title]
    assert len(spreads) == 5
    assert spreads == sorted(spreads, reverse=True)
    until(lambda: board.viewport.frame > 1)


def test_each_row_changes_one_thing_and_keeps_the_person(filled, settled):
    def rows():
        settled("Change the face")
        return np.split(np.array([tile.values for tile in filled.view.board.sheet.tiles]), 2)

    people, pictures = rows()
    assert np.array_equal(people[2], pictures[2]) and np.abs(people[0] - people[4]).max() > 10
    assert not filled.view.draw_button.isVisible()
    filled.view.noise.setCurrentIndex(2)
    same_people, other_pictures = rows()
    assert np.array_equal(same_people, people) and not np.allclose(other_pictures, pictures, atol=5)
    filled.view.identity.setCurrentIndex(2)
    other_people, same_pictures = rows()
    assert np.array_equal(same_pictures, other_pictures) and not np.allclose(other_people, people, atol=5)


def test_drawing_again_gives_other_people(page, settled, qtbot):
    assert "The mean face" in settled("Change the face")
    page.view.identity.setCurrentIndex(0)
    before = settled()["A new person"].values
    qtbot.mouseClick(page.view.draw_button, LEFT)
    assert np.abs(settled()["A new person"].values - before).mean() > 3


def test_a_second_face_is_asked_for_and_judged(page, faces, settled, qtbot):
    page.first.select(Selection("one", faces["s3"]))
    page.view_list.choose("Same or different")
    assert page.empty.title.text() == "Choose a second face"
    qtbot.mouseClick(page.offers["borrow"], LEFT)
    assert (page.empty.title.text(), page.empty.text.text()) == ("", "Working it out…")
    settled()
    assert page.first.selection.faces()[0] not in page.second.selection.stored
    assert "Same person ✓" in words(page)
    assert "do not add up" in page.view.board.sheet.footnote
    page.second.select(Selection("other", faces["s4"]))
    settled()
    assert "Different people ✓" in words(page)


def test_the_patch_library_outlines_the_entry_that_the_marked_place_took(filled, settled):
    filled.choose_system("liv-mog")
    filled.view.below.buttons[1].click()
    chosen, entries = settled()["Chosen patches"], filled.view.board.sheet.tiles[3:]
    (taken,) = (number for number, entry in enumerate(entries) if entry.outlined)
    assert len(entries) == 16 and f"entry {taken + 1} " in words(filled)
    misses = [np.abs(entry.values - chosen.values)[81:85, 73:77].max() for entry in entries]
    assert np.argmin(misses) == taken and min(misses) < 0.01


def test_a_system_that_the_view_cannot_show_turns_to_one_that_can(filled, settled, window, until):
    until(lambda: bool(window.systems.choices))
    settled("Light")
    for system, title in (("liv-fa", "Signal and noise"), ("hmm", "Why this verdict")):
        filled.chooser.setCurrentIndex(filled.chooser.findData(system))
        assert filled.heading.text() == title
    assert window.systems.current == "liv-landmarks"


def test_a_damaged_model_is_explained_in_place(filled, until, tmp_path):
    (tmp_path / "bad.livmodel").write_bytes(b"PK")
    filled.choose_system(str(tmp_path / "bad.livmodel"))
    until(lambda: "damaged" in filled.empty.text.text())
    assert filled.empty.isVisible()


def test_an_enrolled_person_is_shown_picture_by_picture(page, window, faces, settled, qtbot):
    window.galleries.current.enrol("<b>Zoë</b> & co", [Sample(face) for face in faces["s3"][:2]])
    page.first.open_person("<b>Zoë</b> & co")
    first = settled()["Face"].values
    qtbot.mouseClick(page.first_bar.next_button, LEFT)
    assert not np.array_equal(settled()["Face"].values, first)
    assert page.first_bar.button.text().endswith("(2/2)")


def test_a_video_is_followed_and_its_frames_can_be_kept(
    page, window, settled, att_faces, tmp_path, qtbot, until
):
    frame = np.pad(read_image(att_faces / "s3" / "1.pgm"), ((20, 20), (20, 20), (0, 0)), "edge")
    write_video(tmp_path / "clip.avi", [frame // 2, frame], 25)
    page.open_files([tmp_path / "clip.avi"])
    until(lambda: getattr(page.first.selection.frame, "index", 0) == 1)
    bright = settled()["Face"].values.mean()
    qtbot.mouseClick(page.first_bar.add_button, LEFT)
    until(lambda: len(page.first.selection) == 2)
    until(lambda: window.sources.feed.state is State.ENDED)  # a clip that still plays would play on
    window.sources.feed.seek(0)
    until(lambda: page.first.selection.frame.index == 0)
    assert settled()["Face"].values.mean() == pytest.approx(bright / 2, rel=0.1)
    qtbot.mouseClick(page.first_bar.hold_button, LEFT)
    until(lambda: not page.first.selection.live)
    window.sources.feed.close()
    assert "After 2 pictures" in settled("Uncertain identity")


def test_two_people_in_the_source_are_compared(page, window, settled, att_faces, tmp_path):
    pictures = [read_image(att_faces / who / "1.pgm") for who in ("s3", "s4")]
    write_image(
        tmp_path / "two.png", np.hstack([np.pad(p, ((20, 20), (20, 20), (0, 0)), "edge") for p in pictures])
    )
    page.second.follow_source()
    window.sources.open(tmp_path / "two.png")
    settled("Same or different")
    assert "Different people ✓" in words(page)


def test_the_lesson_follows_its_measurements_and_sliders(page):
    page.view_list.choose("One measurement")
    lesson = page.view
    assert lesson.verdict.text() == "Same person: 74.2%"
    lesson.lines[1].setValue(-2)
    lesson.lines[1].sigDragged.emit(lesson.lines[1])
    assert tuple(lesson.point.pos()) == (1.4, -2)
    assert lesson.verdict.text() == "Same person: <0.1%"
    lesson.f.set_value(0)
    lesson.prior.set_value(0.2)
    assert lesson.verdict.text() == "Same person: 20.0%"


def test_the_lessons_densities_keep_their_unit_in_full_screen(page, until):
    page.view_list.choose("One measurement")
    until(page.view.isVisible)
    page.view.sigma.set_value(2)
    axes = [plot.getAxis("left") for plot in page.view.findChildren(Plot)]
    until(lambda: min(axis.range[1] for axis in axes) < 0.5)
    theme.set_zoom(1.5)
    assert [axis.tickStrings([0.2], axis.autoSIPrefixScale, 0.1) for axis in axes] == [["0.2"]] * 3


def test_there_are_twelve_views_at_most():
    assert len(VIEWS) <= 12


@pytest.mark.parametrize("title", ["Signal and noise", "One measurement"])
def test_a_view_is_saved_at_twice_its_size(filled, settled, window, qtbot, tmp_path, title):
    settled()
    filled.view_list.choose(title)
    qtbot.waitUntil(filled.save_button.isEnabled, timeout=PATIENCE)
    with qtbot.waitSignal(window.notices.posted, timeout=PATIENCE):
        filled.save_picture(tmp_path / "view")
    picture = read_image(tmp_path / "view.png")
    assert picture.shape[1] > 2 * filled.stage.width()
    assert picture[picture.shape[0] // 4 :].std() > 10


def test_every_view_opens_on_a_system_that_suits_it(window, faces, until):
    page = window.show_page("decompose")
    page.first.select(Selection("one", faces["s3"][:2]))
    page.second.select(Selection("other", faces["s4"][:1]))
    for title, system, switched in (
        ("Alignment", "liv-plda", True),
        ("Behind a cover", "liv-appearance", False),
        ("Bayesian network", "bnface", True),
        ("Why this verdict", "liv-landmarks", False),
        ("Change the face", "liv-appearance", False),
    ):
        page.view_list.choose(title)
        until(lambda: not page.busy and page.view.isVisible())
        assert page.chooser.name == system and ("Switched to" in page._system_label.text()) == switched
    assert [page.view.noise.itemText(place) for place in (1, 2, 3)] == ["Turn", "Nod", "Smile"]
    page.choose_system("liv-fa")
    page.view_list.choose("Light")
    until(lambda: not page.busy and page.view.isVisible())
    assert page._system_label.text() == "Switched to liv-plda: liv-fa has no such part"
