import json

import pytest
from PySide6.QtCore import Qt

from engine import Gallery, Sample, load_system
from engine.files.databases import samples
from engine.systems.registry import loaded_systems
from liv_gui.lecture.file import read_lecture
from liv_gui.lecture.staging import on_screen
from liv_gui.lecture.steps import Lecture, LectureStep
from tests.liv_gui.answers import answer, choose, judged, question
from tests.staging import pictures, scene, write_clip, write_scene

pytest_plugins = ["tests.fake_camera"]
Key = Qt.Key


@pytest.fixture
def saved(window, talk, until, tmp_path):
    """Adds what is on screen, saves it with that answer, and returns the step that the file holds."""

    def saved(reply=None):
        talk.add()
        window.lectern.save_to(path := tmp_path / "mine.livlecture")
        if reply:
            answer(window, reply)
        until(lambda: not window.lectern.unsaved())
        return read_lecture(path).steps[-1]

    return saved


def test_steps_are_added_described_moved_replaced_and_removed(window, talk, qtbot, until):
    live = window.page
    for prior in (10, 20, 30):
        live.priors.claim_prior.setValue(prior)
        choose(window, "Add this as a step")
        dialog = window.lectern.dialog
        qtbot.keyClicks(dialog.title, f"At {prior}")
    qtbot.keyClicks(dialog.note, "<i>A note")
    dialog.up_button.click()
    live.priors.claim_prior.setValue(40)
    dialog.replace_button.click()
    dialog.steps.setCurrentRow(0)
    assert live.priors.claim_prior.value() == 10
    dialog.remove_button.click()
    assert [step.title for step in talk.lecture.steps] == ["At 30", "At 20"]
    assert (live.priors.claim_prior.value(), talk.caption.note.text()) == (40, "<i>A note")
    window.notice.action_button.click()
    assert [step.title for step in talk.lecture.steps] == ["At 10", "At 30", "At 20"]
    dialog.hide()
    window.activateWindow()
    until(window.isActiveWindow)
    for focus, key, prior in (
        (live.enroller.name, Key.Key_PageDown, 40),
        (live.system_chooser, Key.Key_PageDown, 20),
        (live.priors.claim_prior, Key.Key_PageUp, 40),
    ):
        focus.setFocus()
        qtbot.keyClick(focus, key)
        assert (live.priors.claim_prior.value(), window.systems.current) == (prior, "liv-landmarks")
    for leave in ("Quit", "Close the lecture"):
        choose(window, leave)
        assert "not saved" in answer(window, "Cancel")
    assert len(talk.lecture.steps) == 3


def test_an_opened_lecture_is_saved_over_itself_but_over_no_other_input(
    window, talk, until, saved, tmp_path, att_faces
):
    saved()
    window.open_files([path := tmp_path / "mine.livlecture"])
    before = talk.lecture
    until(lambda: talk.lecture is not before)
    saved()
    assert len(read_lecture(path).steps) == 2
    window.sources.open(picture := write_scene(tmp_path / "a.png", att_faces / "s3" / "1.pgm"))
    until(lambda: window.sources.feed.latest)
    window.lectern.save_to(picture)
    until(lambda: "one of the inputs" in window.notice.text)


@pytest.mark.parametrize("agreed", [True, False])
def test_a_volunteer_travels_only_with_consent(
    window, talk, until, show, saved, att_face, att_faces, tmp_path, agreed
):
    window.galleries.current.enrol("Ann", [Sample(att_face("s13", number)) for number in (1, 2, 3)])
    window.galleries.changed.emit()
    window.sources.open(write_scene(tmp_path / "ann.png", att_faces / "s13" / "4.pgm"))
    until(lambda: window.page.bench.live_results and not window.page.busy)
    before = judged(window)
    step = saved("Save with the faces" if agreed else "Save without faces")
    assert len(json.loads((tmp_path / "mine.livlecture").read_bytes())["faces"]) == 3 * agreed
    window.sources.feed.close()
    window.galleries.use(other := Gallery(tmp_path / "another laptop.livgallery"))
    until(lambda: not window.page.busy)
    assert show(step) == ("" if agreed else "Ann is not enrolled here.")
    assert other.people() == []
    assert not agreed or judged(window).llr == pytest.approx(before.llr, abs=1e-3)


def test_cancelling_the_question_about_faces_writes_nothing(window, talk, until, att_faces, tmp_path):
    page = window.show_page("decompose")
    page.first.open_files([write_scene(tmp_path / "a.png", att_faces / "s3" / "1.pgm")])
    until(lambda: not page.busy)
    talk.add()
    window.lectern.save_to(tmp_path / "mine.livlecture")
    assert answer(window, "Cancel").startswith("Step 1 shows pictures")
    assert window.lectern.unsaved() and not (tmp_path / "mine.livlecture").exists()


def test_a_claim_that_why_explains_is_kept(window, talk, until, show, saved):
    show(LectureStep("", "", "live", {"claim_prior": 20.0}, {"samples": True, "at": 2}))
    until(window.page.decisions.why_button.isEnabled)
    window.page.decisions.why_button.click()

    def words():
        until(lambda: not window.page.busy)
        said = (cell.content for cell in window.page.view.board.sheet.cells)
        return [f"{each.title} {each.figure} {each.text}" for each in said if hasattr(each, "figure")]

    before, step = words(), saved("Save with the faces")
    window.page.view_list.choose("Change the face")
    assert show(step) == ""
    assert words() == before
    assert "sample faces stand in" in show(Lecture("", (step,)).without(set(step.faces)).steps[0])
    assert words() != before


def test_a_video_returns_to_its_frame_and_gives_way_to_the_samples_when_it_is_gone(
    window, talk, until, show, saved, att_faces, tmp_path
):
    feed = window.sources.feed
    clip = write_clip(tmp_path / "class.avi", [scene(path) for path in pictures(att_faces, "s3", 1, 2, 3)], 4)
    assert show(LectureStep("", "", "live", {}, {"files": [clip], "at": 7})) == ""
    step = saved()
    feed.close()
    assert (show(step), feed.latest.index, feed.state.name) == ("", 6, "PAUSED")
    feed.close()
    clip.write_text("damaged")
    assert "class.avi" in show(step) and window.page.demonstration.showing
    clip.unlink()
    assert show(step) == "class.avi is missing. The sample faces stand in."
    assert judged(window).verdict == "accept"


def test_a_camera_is_found_by_name_and_a_missing_or_busy_one_gives_way(window, show, saved, fake_camera):
    feed, step = window.sources.feed, LectureStep("", "", "live", {}, {"camera": "Lecture camera"})
    fake_camera.index = 2
    fake_camera.listed.insert(0, type(fake_camera)("Built in", "usb-0"))
    assert (show(step), feed.info.title, saved().source) == ("", "Lecture camera", step.source)
    feed.close()
    fake_camera.busy = True
    assert show(step).endswith("The sample faces stand in.") and window.page.demonstration.showing
    fake_camera.listed.clear()
    assert show(step) == "There is no camera. The sample faces stand in."


def test_missing_pictures_and_systems_are_named_and_stood_in_for(window, show, tmp_path):
    controls = {
        "view": "parts",
        "system": "liv-plda-mine",
        "face_a": {"files": [tmp_path / "a.png"]},
    }
    said = show(LectureStep("", "", "decompose", controls))
    assert "a.png is missing, so a sample face stands in" in said and "no liv-plda-mine here" in said
    assert window.page.view.isVisible()
    assert "a.png is missing" in show(
        LectureStep("", "", "people", {"view": "group_photos", "photos": [tmp_path / "a.png"]})
    )
    assert len(window.page.clustering.album.photos) == 12


def test_scores_and_thresholds_are_kept_and_other_open_scores_are_only_hidden(
    window, talk, until, show, saved
):
    page = window.show_page("evaluate")
    page.open_labelled({"A": ([0, 1, 2, 3], [2.5, 4]), "B": ([0, 1], [3, 5])}, "Mine")
    until(lambda: page.bench.comparison)
    page.results.show_view("ROC")
    page.bench.choose(focus="B")
    page.results.figures.threshold.setValue(0.5)
    step = saved()
    page.bench.remove(["A", "B"])
    page.open_labelled({"C": ([0, 1], [3, 5])}, "Other")
    until(lambda: page.bench.comparison)
    page.results.show_view("DET")
    assert show(step) == ""
    now = page.bench.comparison
    assert [each.name for each in now.analyses] == ["A", "B"] and page.bench.hidden == {"C"}
    assert (now.focused.name, now.threshold(now.focused), page.results.plot_kind) == ("B", 0.5, "roc")


def test_every_view_gives_back_what_it_kept(window, talk, until, show):
    from liv_gui.panels.decompose.registry import VIEWS

    faces = {"face_a": {"sample": "s3", "pictures": [1]}, "face_b": {"sample": "s3", "pictures": [2]}}
    steps = [
        LectureStep("", "", "decompose", {"view": view.key, "system": view.system, **faces}) for view in VIEWS
    ]
    steps += [LectureStep("", "", "models", {"view": view}) for view in ("cards", "train", "shape_modes")]
    steps += [
        LectureStep("", "", "models", {"view": "replay", "stopped_at": 3}),
        LectureStep("", "", "people"),
    ]
    kept = []
    for step in steps:
        show(step)
        if step.controls.get("view") == "shape_modes":
            window.page.modes.random_button.click()
        kept.append(on_screen(window))
    for step in kept:
        assert (step.title, show(step), on_screen(window).controls) == (step.title, "", step.controls)


@pytest.mark.parametrize("value", ["nonsense", -7, [[]], {"sample": "s99", "faces": [1]}])
def test_a_step_with_nonsense_says_so_and_harms_nothing(window, talk, show, value):
    for page, first in (
        ("live", {}),
        ("decompose", {"view": "cover"}),
        ("models", {"view": "replay"}),
    ):
        show(LectureStep("", "", page, first))
        controls = dict.fromkeys(on_screen(window).controls, value) | first
        assert show(LectureStep("", "", page, controls, {"files": value}))
    assert show(LectureStep("", "", "evaluate", {"results": value}))
    assert "no page called" in show(LectureStep("", "", "quiz"))
    assert question(window) is None and window.galleries.own.people() == []


def test_without_the_sample_faces_each_step_that_needs_them_names_the_remedy(
    window, talk, until, monkeypatch
):
    monkeypatch.setattr(samples, "_installed_folder", lambda: None)
    choose(window, "Example lecture")
    until(lambda: talk.step)
    for index, step in enumerate(talk.lecture.steps):
        talk.go_to(index)
        until(lambda: not talk.staging.busy)
        assert (step.title, samples.NOT_INSTALLED in talk.caption.remarks.text) == (
            step.title,
            bool(step.sample_sets),
        )


def test_a_lecture_holds_its_systems_in_memory(talk, until):
    names = {"liv-pixels", "liv-mog", "hmm", "liv-mplda"}

    def held():
        for other in ("gmm", "bnface"):
            load_system(other)
        return names & {system.name for system in loaded_systems()}

    talk.begin(
        Lecture(
            "",
            (LectureStep("", "", "live", {}), *(LectureStep("", "", "live", {"system": n}) for n in names)),
        )
    )
    until(lambda: not talk.staging.busy and not talk.ahead.busy)
    assert held() == names
