"""What a lecturer relies on: text that is large enough, keys that work, and nothing lost by surprise."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QDialog

from engine import Sample, read_scores
from liv_gui.app import open_window
from liv_gui.text_size import LEAST_WINDOW
from liv_gui.widgets import theme, zoom
from liv_gui.widgets.plots import Plot
from tests.liv_gui.answers import answer, question
from tests.liv_gui.panels.screens import screens

Key, LEFT = Qt.Key, Qt.MouseButton.LeftButton


@pytest.fixture
def press(window, qtbot, until):
    window.activateWindow()
    until(window.isActiveWindow)
    return lambda key: qtbot.keyClick(QApplication.focusWidget() or window, key)


@pytest.fixture
def people(window, until, att_face):
    for name, person in (("Ann", "s13"), ("Bob", "s3")):
        window.galleries.current.enrol(name, [Sample(att_face(person, 1))])
    page = window.show_page("people")
    until(lambda: page.browser.detail.editor.view.frame)
    return page


def test_every_page_fits_the_least_window_without_scrolling(window, until, att_faces, att_face, tmp_path):
    window.resize(LEAST_WINDOW)
    too_large = {}
    for title, screen in screens(window, until, att_faces, att_face, tmp_path):
        window.notice.clear()
        for _ in range(3):
            QApplication.processEvents()
        room = window.frame.maximumViewportSize() if screen is window else LEAST_WINDOW
        least = (window.page if screen is window else screen).minimumSizeHint()
        if least.boundedTo(room) != least:
            too_large[title] = least.toTuple(), room.toTuple()
    assert not too_large, "\n".join(map(str, too_large.items()))


def test_the_tables_of_the_evaluate_page_grow_with_the_text(window, until):
    page = window.show_page("evaluate")
    page.open_labelled({"A": ([0, 1, 2], [2.5, 4])}, "Mine")
    grid = page.results.figures.table.grid
    until(lambda: grid.widths)
    before = grid.font().pixelSize(), grid.rowHeight(0), grid.widths[0]
    theme.set_zoom(2)
    assert (grid.font().pixelSize(), grid.rowHeight(0), grid.widths[0]) == tuple(2 * each for each in before)


def test_keys_work_after_a_click_and_label_attempts_that_are_saved_as_scores(
    window, qtbot, until, press, tmp_path
):
    page = window.show_page("live")
    page.demonstration.start(playing=False)
    log = page.attempts.model.log
    until(lambda: log.attempts)
    page.source_button.setFocus(Qt.FocusReason.MouseFocusReason)
    press(Key.Key_Right)
    assert page.echo.text() == "Picture 2 of 16"
    until(lambda: len(log.attempts) == 2)
    press(Key.Key_T)
    assert page.echo.text().startswith("True claim")
    press(Key.Key_F)
    page.attempts.save(path := tmp_path / "attempts.csv")
    until(lambda: "Saved" in window.notice.text)
    scores = read_scores(path)
    assert scores.scores.tolist() == pytest.approx([each.verification.llr for each in log.attempts])
    assert scores.genuine.tolist() == [True, False] and "Person" not in path.read_text()
    assert window.notice.geometry().top() >= window.frame.geometry().bottom()


def test_guests_are_asked_about_and_guest_mode_outlasts_a_restart(window, until, att_face):
    button, stored = window.show_page("live").gallery_button, window.galleries.current.path
    button.use(None)
    window.galleries.current.enrol("Ann", [Sample(att_face("s13", 1))])
    button.use(stored)
    assert "forgets 1 guest" in answer(window, "Cancel")
    assert "Ann" in window.galleries.current
    again = open_window(None, None, None, False)
    try:
        assert again.page.gallery_button.text() == "Guests: nothing is stored" and not again.galleries.opening
    finally:
        again.close()
        again.deleteLater()


def test_escape_cancels_a_renaming_before_it_leaves_full_screen(window, people, qtbot, press):
    window.toggle_full_screen()
    detail = people.browser.detail
    detail.rename_button.click()
    qtbot.keyClicks(detail.name_edit, "Eve")
    press(Key.Key_Escape)
    assert window.isFullScreen() and not detail.name_edit.isVisible() and detail.names == ["Ann"]
    press(Key.Key_Escape)
    assert not window.isFullScreen() and zoom.factor() == 1


@pytest.mark.parametrize("reply", ["Save it", "Discard it"])
def test_a_correction_is_not_lost_without_a_question(window, people, qtbot, until, reply):
    editor, gallery = people.browser.detail.editor, window.galleries.current
    start = editor.view.to_view(*editor.view.frame.faces[0].points[7]).toPoint()
    qtbot.mousePress(editor.view, LEFT, pos=start)
    qtbot.mouseMove(editor.view, start + QPoint(0, -20))
    qtbot.mouseRelease(editor.view, LEFT, pos=start)
    until(editor.save_button.isEnabled)
    for leave in (window.quit, lambda: window.page_of("live").gallery_button.use(None)):
        leave()
        assert "correction of landmarks is not saved" in answer(window, "Cancel")
    qtbot.keyClick(people.browser.people, Key.Key_Down)
    answer(window, reply)
    until(lambda: not window.galleries.busy and not people.busy)
    assert gallery.records("Ann")[0].corrected == (reply == "Save it")
    assert question(window) is None and not people.unsaved()


def test_smaller_text_keeps_the_thin_borders_that_show_an_empty_tick_box(window):
    usual = window.show_page("live").styleSheet().count("1px solid")
    theme.set_zoom(0.8)
    assert window.page.styleSheet().count("1px solid") >= usual > 0


def test_the_window_s_own_parts_have_the_shipped_typeface_from_the_start(window):
    parts = window.menuBar(), window.page_buttons["live"], window.show_page("live").decisions.raw_switch
    assert {part.font().family() for part in parts} == {"Inter"}


def test_a_hidden_plot_takes_up_the_new_theme_when_it_is_shown(window):
    plot = Plot("x", "y")
    plot.setParent(window)
    window.toggle_theme()
    plot.show()
    assert plot.backgroundBrush().color().name() == theme.colours().surface.lower()


def test_what_is_in_sight_changes_theme_at_once_and_another_page_when_it_is_turned_to(window):
    people, live = window.show_page("people"), window.show_page("live")
    dialog = QDialog(window)
    dialog.show()
    before = people.styleSheet()
    assert dialog.styleSheet() == before != ""
    window.toggle_theme()
    in_sight = live, dialog, window.rail, window.menuBar(), window.notice
    assert all(theme.colours().surface in part.styleSheet() != before for part in in_sight)
    assert people.styleSheet() == before
    assert window.show_page("people").styleSheet() == live.styleSheet()
