"""Lectures that the release with twenty views saved open on the pictures that they showed."""

import json
from pathlib import Path

import numpy as np
import pytest

from engine.vision.augmentation.occluders import occluder_mask
from liv_gui.lecture.file import read_lecture, save_lecture
from liv_gui.lecture.migration import from_format_1
from liv_gui.lecture.staging import on_screen
from liv_gui.lecture.steps import LectureStep

SAVED = Path(__file__).parents[2] / "fixtures" / "version-2"
# For each step of views.livlecture, by its earlier view and its system: the present view, and what it says.
EXPECTED = {
    "Signal and noise, liv-plda": ("Signal and noise", "The person"),
    "Uncertain identity, liv-appearance": ("Uncertain identity", "After 2 pictures"),
    "Move the face, liv-appearance": ("Change the face", "changes: direction 2", "changes: smile"),
    "Patch library, liv-mog": ("Signal and noise", "Chosen patches", "The yellow place"),
    "Two models, liv-plda": ("Signal and noise", "liv-plda", "liv-fa"),
    "Same or different, liv-appearance": ("Same or different", "Shared identity"),
    "Why this verdict, liv-landmarks": ("Why this verdict", "By region"),
    "Swap the noise, liv-appearance": ("Swap the noise", "A in B's picture"),
    "Where it looks, liv-appearance": ("Where it looks", "Compared with"),
    "Missing pixels, liv-appearance": ("Behind a cover", f"{occluder_mask('scarf').mean():.0%} hidden"),
    "Find the cover, liv-plda": ("Behind a cover", "as this model infers it"),
    "Alignment, liv-plda": ("Alignment", "Most probable"),
    "Another pose, liv-appearance": ("Change the face", "30° left", "30° right"),
    "Another pose, liv-tied": ("Change the face", "pose: frontal"),
    "Light, liv-plda": ("Light", "40° left"),
    "What it learned, liv-mfa": ("Signal and noise", "Mean, μ", "Signal, F"),
    "New people, liv-appearance": ("Change the face", "A new person", "Picture 5"),
    "One measurement, liv-appearance": ("One measurement",),
    "Bayesian network, bnface": ("Bayesian network",),
    "Blocks and states, p2dhmm": ("Why this verdict", "Best path", "For and against", "4 across"),
    "Blocks and states, hmm": ("Why this verdict", "Best path"),
    "Subspace, fisherfaces": ("Signal and noise", "Reconstruction", "LBP codes", "No. 8"),
}
ENLARGED = {"Signal and noise, liv-plda": "The person", "Patch library, liv-mog": "Chosen patches"}


@pytest.fixture
def stage(window, until):
    window.show_page("decompose")
    window.localisers.prepare()
    until(lambda: window.systems.choices and not window.localisers.preparing)
    staging = window.lectern.talk.staging

    def stage(step):
        """Returns all that the view's cells say."""
        staging.show(step)
        until(lambda: not staging.busy)
        assert (step.title, staging.remarks, window.page.view.isVisible()) == (step.title, [], True)
        cells = window.page.view.board.sheet.cells if hasattr(window.page.view, "board") else []
        return " ".join(
            getattr(cell.content, part, "") for cell in cells for part in ("title", "note", "text")
        )

    return stage


def test_each_of_the_twenty_views_opens_on_its_picture(window, stage):
    steps = read_lecture(SAVED / "views.livlecture").steps
    assert [step.title for step in steps] == list(EXPECTED)
    for step in steps:
        said, page, (view, *phrases) = stage(step), window.page, EXPECTED[step.title]
        assert (page.heading.text(), page.chooser.name.removesuffix("+mask")) == (
            view,
            step.title.partition(", ")[2],
        )
        assert [phrase for phrase in phrases if phrase not in said] == []
        if step.title in ENLARGED:
            assert [tile.title for tile, _ in page.view.board.placed()] == [ENLARGED[step.title]]
        if step.title.startswith("Missing pixels"):
            assert np.array_equal(page.view.hidden, occluder_mask("scarf"))


def test_the_earlier_example_opens_on_its_pictures(stage):
    said = {
        step.title: stage(step)
        for step in read_lecture(SAVED / "example.livlecture").steps
        if step.page == "decompose"
    }
    assert "Chosen patches" in said["Identity can be a choice of patches"]
    assert "as this model infers it" in said["What is hidden is summed over too"]
    assert "Best path" in said["The second paper: a face as local blocks"]


def test_the_other_pages_controls_are_found_by_their_keys(window, talk, until):
    kept = {}
    for step in read_lecture(SAVED / "pages.livlecture").steps:
        talk.staging.show(step)
        until(lambda: not talk.staging.busy)
        shown = on_screen(window)
        assert (shown.title, talk.staging.remarks) == (step.title, [])
        kept[step.title] = {**shown.controls, "about": step.about}
    for title, wanted in {
        "Verify": {"condition": "different", "claim_prior": 20, "false_matches": 5, "about": ("panel",)},
        "Identify": {"stranger_prior": 30, "false_non_matches": 2, "details": "priors"},
        "Cards": {"model": "shape"},
        "Train": {"kind": "bnface", "top_states": 5, "localisation": "aligned", "face_rule": "central"},
        "Shape modes": {"mode_2": 30},
        "Replay a fit": {"method": "search", "stopped_at": 2},
        "Scores": {"table": "compact", "about": ("figures",)},
        "Errors": {"mistakes": "false_non_matches"},
        "Breakdown": {"column": "probe_subject_id", "breakdown": "fairness"},
    }.items():
        assert {key: kept[title][key] for key in wanted} == wanted
    assert (kept["EPC"]["measures"]["rival"], kept["EPC"]["measures"]["rank"]) == (2, 5)


def test_a_migrated_lecture_is_saved_in_the_present_format_and_not_migrated_again(tmp_path):
    lecture = read_lecture(SAVED / "views.livlecture")
    lecture.steps[0].controls["show"] = "another_model"
    save_lecture(path := tmp_path / "again.livlecture", lecture)
    assert json.loads(path.read_bytes())["version"] == 2
    assert [step.controls for step in read_lecture(path).steps] == [step.controls for step in lecture.steps]


@pytest.mark.parametrize("value", ["nonsense", None, [[]], {"a": 1}])
def test_nonsense_is_left_for_the_step_to_tell(value):
    step = LectureStep("", "", "decompose", {"View": value})
    assert from_format_1(step).controls["view"] == value
    moved = LectureStep(
        "", "", "decompose", {"View": "Move the face", "Noise 2": value, "Enlarged picture": value}
    )
    assert from_format_1(moved).controls["enlarged_picture"] == value
