import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QCursor, QGuiApplication

from engine import Sample
from liv_gui.lecture import edges
from liv_gui.lecture.staging import on_screen
from liv_gui.lecture.steps import Lecture, LectureStep
from liv_gui.panels.decompose.registry import VIEWS
from liv_gui.widgets.control_state import without_keys
from tests.liv_gui.answers import answer, choose
from tests.staging import write_scene

Key = Qt.Key
FACES = {"face_a": {"sample": "s3", "pictures": [1]}, "face_b": {"sample": "s3", "pictures": [2]}}
COVER = LectureStep("Cover", "<b>A note", "decompose", {"view": "cover", **FACES}, about=("cover",))
LESSON = LectureStep("Lesson", "Another", "decompose", {"view": "lesson"}, about=("sigma",))


@pytest.fixture
def present(window, talk, until):
    def present(*steps):
        talk.begin(Lecture("", steps))
        choose(window, "Present")
        until(lambda: not talk.staging.busy and QGuiApplication.focusWindow())
        return window.page

    return present


def test_only_the_steps_controls_show_until_a_key_brings_the_others(window, talk, present, qtbot, until):
    page = present(COVER, LESSON)
    view = page.view
    others = page.view_list, page.heading, page.chooser, page.first_bar, view.origin
    assert view.occluder.isVisible() and not any(each.isVisible() for each in others)
    view.occluder.setCurrentText("Scarf")
    assert on_screen(window).controls["cover"] == "scarf"
    qtbot.keyClick(window, Key.Key_F6)
    assert all(each.isVisible() for each in (*others, view.occluder)) and page.isAncestorOf(view.occluder)
    qtbot.keyClick(window, Key.Key_PageDown)
    until(lambda: not talk.staging.busy)
    assert (page.view.sigma.isVisible(), page.view.f.isVisible(), page.view_list.isVisible()) == (
        True,
        False,
        False,
    )
    qtbot.keyClick(window, Key.Key_Escape)
    assert not window.isFullScreen() and page.view.f.isVisible() and page.view_list.isVisible()


def test_the_pointer_at_an_edge_brings_the_controls_for_as_long_as_it_moves(
    window, present, until, monkeypatch
):
    monkeypatch.setattr(edges, "REST_SECONDS", 0.3)
    QCursor.setPos(300, 300)
    page = present(LESSON)
    QCursor.setPos(window.mapToGlobal(QPoint(0, 300)))
    until(page.view_list.isVisible)
    until(lambda: not page.view_list.isVisible())


def test_the_editor_chooses_what_a_step_is_about(window, talk, show):
    show(COVER)
    choose(window, "Edit the steps…")
    menu = window.lectern.dialog.about_button.menu()
    for name in ("Mask", "Cover"):
        menu.aboutToShow.emit()
        next(each for each in menu.actions() if each.text() == name).trigger()
    assert talk.step.about == ("mask",) and window.lectern.unsaved()


def test_with_two_screens_the_note_and_the_controls_stay_on_the_laptop(request, tmp_path):
    if len(QGuiApplication.screens() if request.getfixturevalue("qapp") else ()) < 2:
        screens = [{"name": str(x), "x": x, "y": 0, "width": 1280, "height": 720} for x in (0, 1280)]
        (tmp_path / "screens.json").write_text(json.dumps({"screens": screens}))
        platform = {"QT_QPA_PLATFORM": "offscreen:configfile=screens.json"}
        command = [sys.executable, "-m", "pytest", "-q", f"{Path(__file__).absolute()}::{request.node.name}"]
        done = subprocess.run(
            command, env=os.environ | platform, cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout
        return
    window, present, qtbot = map(request.getfixturevalue, ("window", "present", "qtbot"))
    window.resize(1000, 640)
    before, (laptop, projector) = window.geometry(), QGuiApplication.screens()[:2]
    page, console, caption = present(COVER, LESSON), window.lectern.projection.console, window.lectern.caption
    assert (window.geometry(), console.geometry()) == (projector.geometry(), laptop.geometry())
    assert (console.note.text(), console.next_title.text()) == ("<b>A note", "Next: Lesson")
    assert caption.title.isVisible() and not caption.note.isVisible()
    assert page.view_list.isVisible() and page.view_list.window() is console
    assert page.view.occluder.window() is window
    qtbot.keyClick(console, Key.Key_PageDown)
    assert (caption.title.text(), console.note.text()) == ("Lesson", "Another")
    console.swap_button.click()
    assert (console.geometry(), window.geometry()) == (projector.geometry(), laptop.geometry())
    qtbot.keyClick(console, Key.Key_Escape)
    assert page.view_list.window() is window and caption.note.isVisible()
    assert not window.isFullScreen() and window.size() == before.size()


def test_closing_a_lecture_gives_back_the_window(window, talk, until, att_face, att_faces, tmp_path):
    def pages():
        kept = {}
        for key in ("models", "people", "decompose", "live", "evaluate"):
            page = window.show_page(key)
            until(lambda page=page: not page.busy)
            kept[key] = on_screen(window).controls | {"people": None}, on_screen(window).source
        return kept

    window.galleries.current.enrol("Ann", [Sample(att_face("s13", 1))])
    window.galleries.changed.emit()
    window.sources.open(write_scene(tmp_path / "ann.png", att_faces / "s13" / "4.pgm"))
    until(lambda: window.page.bench.live_results)
    window.page.priors.claim_prior.setValue(20)
    window.show_page("evaluate").open_labelled({"Mine": ([0, 1], [3, 5])}, "Mine")
    until(lambda: window.page.bench.comparison)
    before = pages()
    steps = (
        LectureStep("", "", "evaluate", {"results": {"muct-pose": ["bnface"]}, "view": "roc"}),
        LectureStep("", "", "models", {"view": "replay", "picture": {"sample": "s3"}}),
        LectureStep("", "", "people", {"view": "group_photos", "photos": [tmp_path / "ann.png"]}),
        LectureStep("", "", "live", {"system": "liv-plda", "claim_prior": 1.0}, {"samples": True, "at": 2}),
        LectureStep("", "", "decompose", {"view": "network", "system": "bnface", "left_eye": False, **FACES}),
    )
    talk.begin(Lecture("", steps))
    choose(window, "Present")
    for index in range(len(steps)):
        talk.go_to(index)
        until(lambda: not talk.staging.busy)
    network = window.page.view
    choose(window, "Close the lecture")
    answer(window, "Discard them")
    until(lambda: not talk.staging.busy)
    assert window.page_key == "evaluate" and not window.isFullScreen()
    assert all(switch.isChecked() for switch in network.switches)
    assert pages() == before
    assert {each.verification.name for each in window.page_of("live").attempts.model.log.attempts} == {"Ann"}


def test_every_control_has_a_key_or_is_left_out(window, show):
    steps = [LectureStep("", "", "decompose", {"view": view.key}) for view in VIEWS]
    steps += [
        LectureStep("", "", "models", {"view": view}) for view in ("cards", "train", "shape_modes", "replay")
    ]
    for view in ("overview", "epc", "errors", "breakdown", "discard", "record"):
        steps.append(LectureStep("", "", "evaluate", {"results": {"muct-pose": ["bnface"]}, "view": view}))
    for step in (*steps, LectureStep("", "", "live"), LectureStep("", "", "people")):
        assert (show(step), without_keys(window.page.stateful_parts())) == ("", [])


def test_a_step_that_is_skipped_does_not_change_the_next(window, talk, until):
    talk.begin(Lecture("", (LectureStep("", "", "live", {}, {"samples": True}), COVER)))
    talk.turn(1)
    until(lambda: not talk.staging.busy and not window.page_of("live").demonstration.preparing)
    assert window.sources.feed.state.name == "EMPTY" and not window.page.first.selection.live


def test_lives_prior_and_system_do_not_leak_into_a_later_step(window, talk, until):
    live = LectureStep("", "", "live", {"system": "liv-plda", "claim_prior": 1.0})
    talk.begin(Lecture("", (live, COVER)))
    until(lambda: not talk.staging.busy)
    talk.turn(1)
    until(lambda: not talk.staging.busy)
    assert (window.systems.current, window.systems.assumptions.prior) == ("liv-landmarks", 0.5)
