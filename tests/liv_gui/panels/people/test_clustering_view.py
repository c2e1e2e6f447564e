import numpy as np
import pytest
from PySide6.QtCore import Qt

from engine.files.media.images import write_image

PATIENCE = 120_000
LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def page(window, qtbot):
    page = window.show_page("people")
    qtbot.mouseClick(page.tabs.buttons[1], LEFT)
    return page


def drop(window, page, qtbot, paths):
    with qtbot.waitSignal(page.clustering.job.ended, timeout=PATIENCE):
        window.open_files(paths)
    return page.clustering


def test_dropped_photos_are_grouped_and_one_click_enrols(window, page, qtbot, att_faces):
    view = drop(window, page, qtbot, [att_faces / f"s3/{n}.pgm" for n in (1, 2, 3)])
    drop(window, page, qtbot, [att_faces / f"s4/{n}.pgm" for n in (1, 2)])
    assert [len(card.samples) for card in view.cards] == [3, 2]
    assert view.how_many.answer.text() == "2 people"
    assert sum(view.how_many.bars.opts["height"]) == pytest.approx(100, abs=1)

    first, second = view.cards
    gallery = window.galleries.current
    assert gallery.people() == []
    qtbot.mouseClick(first.enrol_button, LEFT)
    qtbot.waitUntil(lambda: first.enrol_button.text() == "Enrolled")
    assert [(person.name, person.samples) for person in gallery.people()] == [("Person 1", 3)]

    second.name.setText("person 1")
    qtbot.mouseClick(second.enrol_button, LEFT)
    assert "already" in window.notice.text and gallery.person("Person 1").samples == 3
    qtbot.mouseClick(window.notice.action_button, LEFT)
    qtbot.waitUntil(lambda: second.enrol_button.text() == "Enrolled")
    assert gallery.person("Person 1").samples == 5

    qtbot.mouseClick(page.undo_button, LEFT)
    qtbot.waitUntil(second.enrol_button.isEnabled)
    assert gallery.person("Person 1").samples == 3 and not first.enrol_button.isEnabled()

    first.portraits.setCurrentIndex(first.portraits.model().index(0))
    with qtbot.waitSignal(view.job.ended, timeout=PATIENCE):
        qtbot.keyClick(first.portraits, Qt.Key.Key_Delete)
    assert len(view.album.photos) == 4


def test_photos_without_faces_get_a_plain_answer(window, page, qtbot, tmp_path):
    write_image(tmp_path / "wall.png", np.full((120, 120, 3), 150, np.uint8))
    view = drop(window, page, qtbot, [tmp_path / "wall.png"])
    assert view.empty.isVisible() and view.empty.title.text() == "No face was found"
    assert "wall.png" in view.left_out.files.item(0).text()
    qtbot.mouseClick(view.clear_button, LEFT)
    assert not view.left_out.isVisible() and "same person" in view.empty.title.text()


def test_a_wrong_group_is_split_and_joined_again(window, page, qtbot, att_faces):
    view = drop(window, page, qtbot, [att_faces / f"s3/{n}.pgm" for n in (1, 2, 3)])
    (first,) = view.cards
    photos, moved = first.portraits, first.samples[2]
    qtbot.mouseClick(photos.viewport(), LEFT, pos=photos.visualRect(photos.model().index(2)).center())
    view.new_group.dropped.emit(first)  # no platform without a display carries a drag out
    second = view.cards[1]
    assert photos.dragEnabled() and second.portraits.dragEnabled()
    assert (len(first.samples), second.samples, second.facts.text()) == (2, [moved], "1 photo, set by you")
    qtbot.mouseClick(second.enrol_button, LEFT)
    qtbot.waitUntil(lambda: second.enrol_button.text() == "Enrolled")
    assert window.galleries.current.person("Person 2").samples == 1 and not second.acceptDrops()
    window.galleries.current.remove("Person 2")
    window.galleries.changed.emit()
    qtbot.waitUntil(second.enrol_button.isEnabled)
    second.portraits.selectAll()
    first.dropped.emit(second)
    assert [len(card.samples) for card in view.cards] == [3]
    assert view.summary.text() == "3 photos in 1 group, by liv-landmarks and by you"
