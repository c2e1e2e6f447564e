"""Prints, heads, the challenge and attacks on the Live page."""

import numpy as np
import pytest
from PySide6.QtCore import Qt

from engine import read_scores
from engine.recognition.challenge import Turn
from engine.recognition.decision import Verdict
from engine.recognition.presentation import Presentation, Solidity
from liv_gui.palette import DARK
from liv_gui.panels.live.decisions import LiveMode
from liv_gui.widgets.frame_view import pixels_of
from liv_gui.workers.feed import State
from tests.liv_gui.panels.live.test_live_page import Presenter
from tests.staging import turning, write_clip

pytest_plugins = ["tests.fake_camera"]


@pytest.fixture(scope="module")
def clips(att_face, tmp_path_factory):
    folder, clips = tmp_path_factory.mktemp("turns"), {}
    for kind in ("flat", "solid"):
        frames = turning(att_face("s3", 1), kind)
        clips[kind] = write_clip(folder / f"{kind}.avi", frames + frames[-1:] * 10, 1, 20)
    return clips


@pytest.fixture
def user(window, qtbot, att_faces):
    user = Presenter(window, qtbot)
    user.enrol("Ana", att_faces / "s3" / "1.pgm")
    user.says("Accepted")
    user.page.transport.loop_button.setChecked(False)
    return user


def test_a_print_is_never_plainly_accepted_and_a_head_is(user, clips):
    page, line, hottest = user.page, user.page.solidity, {}
    assert not line.isVisible()
    for kind, answer, verdict in (
        ("solid", "A real head", "Accepted"),
        ("flat", "A flat picture", "Only a picture"),
    ):
        user.open(clips[kind])
        user.until(lambda: line.answer.text() == "Turn your head")
        user.until(lambda: user.feed.state is State.ENDED)
        user.says(verdict)
        assert line.isVisible() and line.answer.text() == answer
        assert page.decisions.gauge.verification.probability > 0.9
        user.press(Qt.Key.Key_X)
        user.until(lambda: line.inset.isVisible() and line.inset.image is not None)
        blue, _, red, _ = pixels_of(line.inset.image).astype(int).T
        hottest[kind] = (red - blue).max()
        user.press(Qt.Key.Key_X)
    assert hottest["solid"] > 100 > 2 * hottest["flat"]
    assert (page.view.tags[0].text, page.view.tags[0].colour) == ("Picture of Ana", DARK.undecided)
    assert page.attempts.model.index(0, 2).data() == "A picture"
    page.modes.set_index(LiveMode.IDENTIFY)
    user.until(lambda: page.decisions.bars.bars)
    assert (page.decisions.verdict.text, page.decisions.verdict.verdict) == (
        "Picture of Ana",
        Verdict.UNDECIDED,
    )
    page.modes.set_index(LiveMode.COMPARE)
    user.until(lambda: page.decisions.bars.bars[0].note == "flat picture")
    assert Verdict.ACCEPT not in [bar.verdict for bar in page.decisions.bars.bars]


def test_a_head_s_verdict_goes_when_another_person_takes_its_track(user, clips):
    user.open(clips["solid"])
    user.until(lambda: user.feed.state is State.ENDED and not user.page.busy)
    bench = user.page.bench
    assert bench.solidity.of(bench.subject).verdict is Solidity.SOLID
    bench.solidity.watch(bench.frame, {bench.subject.track: 99})
    user.until(lambda: bench.solidity.of(bench.subject).llr == Presentation().llr)


@pytest.mark.parametrize(("way", "outcome"), [(1, "Challenge passed"), (-1, "Challenge failed")])
def test_the_challenge_before_a_camera(user, fake_camera, att_face, way, outcome):
    poses = turning(att_face("s3", 1), "solid", (-35, 35), 1.5)
    middle = place = len(poses) // 2 + 2
    fake_camera.scene, view, arrows = poses[middle], user.page.view, set()
    user.open("0")
    user.until(lambda: view.frame.continuous and view.frame.faces)
    user.until(user.page.solidity.isVisible)
    user.click(user.page.solidity.challenger.button)

    def act(_frame):
        nonlocal place
        turn = Turn.LEFT if "left" in view.caption else Turn.RIGHT if "right" in view.caption else 0
        arrows.add(view.caption if turn else "← Turn to your left")
        place += np.sign(middle - 15 * way * turn - place)
        fake_camera.scene = poses[place]

    user.feed.frame_ready.connect(act)
    user.until(lambda: view.caption.startswith("Challenge"), seconds=60)
    assert view.caption.startswith(outcome) and ("other way" in view.caption) == (way < 0)
    assert arrows <= {"← Turn to your left", "Turn to your right →"}


def test_an_attack_counts_for_iapmr_alone(user, att_faces, tmp_path):
    attempts = user.page.attempts
    user.page.details.tabs.setCurrentWidget(attempts)
    labels = {"s13/1": attempts.false_button, "s3/2": attempts.true_button, "s3/3": attempts.attack_button}
    for picture, label in labels.items():
        count = attempts.model.rowCount()
        user.open(att_faces / f"{picture}.pgm")
        user.until(lambda count=count: attempts.model.rowCount() > count)
        user.click(label)
    assert [attempts.model.index(row, 3).data() for row in range(3)] == ["Attack", "True", "False"]
    attempts.save(path := tmp_path / "attempts.csv")
    user.notices("Saved")
    scores, llr = read_scores(path), attempts.model.log.attempts[-1].verification.llr
    assert (scores.genuine.tolist(), scores.attacks.scores.tolist()) == ([False, True], [llr])
    user.click(attempts.evaluate_button)
    tabs = user.window.show_page("evaluate").results.tabs
    user.until(lambda: "Attacks" in [tabs.tabText(i) for i in range(tabs.count()) if tabs.isTabVisible(i)])


def test_a_print_that_is_now_held_still_is_not_enrolled(user, fake_camera, att_face):
    frames = turning(att_face("s3", 1), "flat")
    poses = iter(frames + frames[::-1])
    fake_camera.scene = frames[0]
    user.open("0")
    user.feed.frame_ready.connect(lambda _: setattr(fake_camera, "scene", next(poses, frames[0])))
    user.until(lambda: user.page.solidity.answer.text() == "A flat picture")
    poses = iter(())
    user.until(lambda: fake_camera.scene is frames[0])
    user.press_enrol("Ben")
    user.until(lambda: "kept" in user.page.view.caption)
    user.click(user.page.enroller.finish_button)
    user.notices("flat picture")
    assert "Ben" not in user.window.galleries.current
