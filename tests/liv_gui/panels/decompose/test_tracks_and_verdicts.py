"""The Decompose page counts frames and gives verdicts as Live does."""

from dataclasses import replace

import numpy as np
import pytest

from engine import Gallery, Sample, load_system
from engine.files.media.occasion import Occasion
from engine.recognition.recogniser import Recogniser
from liv_gui.panels.decompose.sheet import Words
from liv_gui.panels.decompose.subject import Selection
from liv_gui.wording import percent
from liv_gui.workers.frames import TrackedFrame
from tests.staging import pictures, scene

TICKS = {"accept": ["Same person ✓"], "reject": ["Different people ✓"], "undecided": []}


@pytest.fixture
def page(window):
    return window.show_page("decompose")


@pytest.fixture
def shown(page, until):
    """Waits for the page, and gives its contents by title."""

    def wait(title=None):
        if title:
            page.view_list.choose(title)
        until(lambda: not page.busy and not page.worker.busy and page.view.isVisible())
        return {cell.content.title: cell.content for cell in page.view.board.sheet.cells}

    return wait


def on_live(gallery, name, face, system="liv-landmarks"):
    return Recogniser(gallery, load_system(system)).verify(name, load_system(system).features(face))


def play(window, shown, frames):
    """One track, frame by frame, so that none is dropped. Gives what each frame showed."""
    seen = []
    for index, image in enumerate(frames):
        faces = tuple(replace(face, track=1) for face in window.localisers.load().locate(image))
        frame = TrackedFrame(image, faces, index=3 * index, continuous=True)
        window.page.first.select(Selection(live=True, frame=frame))
        seen.append(shown())
    return seen


@pytest.mark.parametrize("drawing", ["liv-appearance", "liv-fa"])
def test_the_tick_and_the_probability_are_those_of_live_whatever_draws(page, shown, att_face, drawing):
    enrolled, gallery, verdicts = tuple(att_face("s3", n) for n in (1, 2, 3)), Gallery(), set()
    gallery.enrol("B", [Sample(face) for face in enrolled])
    page.choose_system(drawing)
    page.second.select(Selection("B", enrolled))
    for face in (att_face(person, n) for person in ("s3", "s4", "s8") for n in (4, 5)):
        page.first.select(Selection("A", (face,)))
        said, answer = shown("Same or different"), on_live(gallery, "B", face)
        assert [title for title in said if "✓" in title] == TICKS[answer.verdict]
        (verdict,) = (said[title] for title in said if percent(answer.probability) in title)
        assert verdict.columns == page.view.board.sheet.columns, "it stands under no hypothesis"
        verdicts.add(answer.verdict)
    assert {"accept", "reject"} <= verdicts


def test_the_verdict_follows_the_system_on_live_and_is_undecided_with_it(window, page, shown, att_face):
    enrolled, face, gallery = att_face("s3", 1), att_face("s3", 5), Gallery()
    gallery.enrol("B", [Sample(enrolled)])
    page.first.select(Selection("A", (face,)))
    page.second.select(Selection("B", (enrolled,)))
    shown("Same or different")
    window.systems.choose("eigenfaces")
    said, answer = shown(), on_live(gallery, "B", face, "eigenfaces")
    assert f"Undecided: the probability of one person is {percent(answer.probability)}" in said
    assert not any("✓" in title for title in said)
    assert shown("Why this verdict")["Undecided"].figure == percent(answer.probability)


def test_an_enrolled_clip_counts_once_and_a_shared_camera_counts(window, page, shown, att_face):
    now, face, gallery = Occasion("camera", 1e9), att_face("s3", 5), window.galleries.current
    gallery.enrol("B", [Sample(att_face("s3", n), session="clip", occasion=now) for n in (1, 2, 3)])
    system = load_system()
    answer = Recogniser(gallery, system).verify("B", system.features(face, now))
    page.first.select(Selection("A", (face,), samples={face: Sample(face, occasion=now)}))
    page.second.open_person("B")
    said = shown("Why this verdict")
    assert "One room" in said
    assert float(said["Raw log ratio"].figure.replace("−", "-")) == pytest.approx(answer.raw_llr, abs=0.06)
    assert [each.figure for each in said.values() if isinstance(each, Words)][-1] == percent(
        answer.probability
    )


def test_under_another_system_why_names_no_verdict_but_lives(page, shown, att_face):
    page.first.select(Selection("A", (att_face("s4", 1),)))
    page.second.select(Selection("B", (att_face("s3", 1),)))
    page.view_list.choose("Why this verdict")
    page.choose_system("bnface")
    said = shown()
    assert {"bnface alone", "On Live: different people"} <= said.keys()
    shares = [line.partition(": ") for line in said["By region"].text.replace("−", "-").splitlines()]
    assert [name for name, _, _ in shares][::5] == ["Left brow", "Mouth"] and len(shares) == 6
    raw = float(said["Raw log ratio"].figure.replace("−", "-"))
    assert sum(float(share) for _, _, share in shares) == pytest.approx(raw, abs=0.35)


def test_the_person_settles_over_a_track_while_the_noise_follows(window, page, shown, att_faces):
    frames = [scene(path) for path in pictures(att_faces, "s3", *range(1, 9))]

    def movement(seen, title):
        return np.abs(np.diff([each[title].values for each in seen[4:]], axis=0)).mean()

    pooled = play(window, shown, frames)
    assert "from 8 frames" in pooled[-1]["Putting it back together"].text
    page.view.changed.emit()
    assert "from 8 frames" in shown()["Putting it back together"].text, "a paused frame counts once"
    page.view.pooling.click()
    alone = play(window, shown, frames)
    assert movement(pooled, "The person") < movement(alone, "The person") / 3
    assert movement(pooled, "In this picture") > 0.8 * movement(alone, "In this picture")


def test_a_track_leaves_the_doubt_of_one_picture(window, page, shown, att_faces):
    frames = [scene(path) for path in pictures(att_faces, "s3", 1, 2, 3)]
    page.view_list.choose("Uncertain identity")
    seen = play(window, shown, frames)
    assert seen[0][""].note == seen[-1][""].note
    assert not np.array_equal(seen[0]["After 1 picture"].values, seen[-1]["After 1 picture"].values)


def test_the_verdict_follows_lives_prior_and_condition(window, page, shown, att_face):
    a, b, system = att_face("s3", 1), att_face("s4", 1), load_system("liv-landmarks")
    (gallery := Gallery()).enrol("B", [Sample(b)])
    page.first.select(Selection(stored=(a,)))
    page.second.select(Selection(stored=(b,)))
    before = shown("Why this verdict")["Prior"].figure
    live = window.page_of("live")
    live.priors.claim_prior.setValue(99.9)
    live.condition_panel.choice.set_index(2)
    wanted = Recogniser(gallery, system).verify("B", system.features(a), 0.999, condition="different")
    *_, prior, verdict = shown().values()
    assert before == "+0.000" and prior.figure.startswith("+6.9")
    assert verdict.figure == percent(wanted.probability)
    assert float(verdict.text.split()[-1].rstrip(".").replace("−", "-")) == pytest.approx(
        wanted.log_odds, abs=0.01
    )
