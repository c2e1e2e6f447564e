"""The Live page through its real widgets, on clips that are made from AT&T's faces."""

import threading

import cv2
import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

from engine import FaceImage, Localiser
from engine.files.locations import data_folder
from engine.files.media.images import read_image, write_image
from engine.files.media.video import read_frames
from engine.files.media.video_writer import write_video
from engine.gallery import Gallery, default_gallery_path
from engine.recognition.decision import Verdict, to_log_odds
from engine.systems.system import System
from engine.vision.augmentation.occluders import occluded
from engine.vision.regions import Region
from liv_gui.panels.live.decisions import LiveMode
from liv_gui.wording import percent, signed
from liv_gui.workers.feed import State

pytest_plugins = ["tests.fake_camera"]

ANA, BEN = "s7", "s13"


@pytest.fixture(scope="module")
def scene(att_faces):
    def compose(*faces, shift=0):
        """Each face is a person and the number of their picture."""
        canvas = np.full((200, 40 + 160 * len(faces), 3), 45, np.uint8)
        for place, (person, number) in enumerate(faces):
            left = 40 + 160 * place + shift
            canvas[30:176, left : left + 120] = cv2.resize(
                read_image(att_faces / person / f"{number}.pgm"), (120, 146)
            )
        return canvas

    return compose


@pytest.fixture(scope="module")
def clip(scene, tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")

    def film(person, *numbers):
        path = folder / f"{person}-{numbers[0]}.mkv"
        write_video(
            path, (scene((person, number), shift=step) for number in numbers for step in range(4)), 25
        )
        return path

    return film


class Presenter:
    """Works the page as a user does."""

    def __init__(self, window, qtbot):
        self.window, self.feed = window, window.sources.feed
        self.page, self._qtbot = window.show_page("live"), qtbot
        self.window.localisers.prepare()
        self.until(lambda: not self.window.localisers.preparing, seconds=300)

    def until(self, condition, seconds=30):
        self._qtbot.waitUntil(lambda: bool(condition()), timeout=1000 * seconds)

    def click(self, widget, **where):
        assert widget.isVisible() and widget.isEnabled()
        self._qtbot.mouseClick(widget, Qt.MouseButton.LeftButton, **where)

    def press(self, key):
        self._qtbot.keyClick(self.page, key)

    def open(self, source):
        self.window.sources.open(source)
        self.until(lambda: self.page.view.frame is not None and self.page.view.frame.searched)

    def watch(self, clip):
        """Until the last frame has been judged, and the card shows that judgement."""
        self.open(clip)
        page, bench = self.page, self.page.bench
        self.until(lambda: page.view.frame.index == self.feed.info.length - 1)
        self.until(lambda: [each.time for each in bench.live_results.values()] == [page.view.frame.time])
        answer = bench.finding(self.window.systems.current, bench.subject).answer
        self.until(lambda: page.decisions.gauge.verification == answer)

    def press_enrol(self, name):
        self.page.enroller.name.setText(name)
        self.click(self.page.enroller.enrol_button)

    def enrol(self, name, source):
        self.open(source)
        self.press_enrol(name)
        self.until(lambda: self.page.decisions.claim.currentText() == name)

    def says(self, words):
        def check():
            assert self.page.decisions.verdict.text == words

        self._qtbot.waitUntil(check, timeout=30_000)

    def notices(self, words):
        self.until(lambda: words in self.window.notice.text)


@pytest.fixture
def user(window, qtbot):
    return Presenter(window, qtbot)


@pytest.fixture
def photo(scene, tmp_path):
    def take(*faces):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.png"
        write_image(path, scene(*faces))
        return path

    return take


def test_enrol_from_a_video_then_accept_that_person_and_reject_another(user, clip):
    name, page = "Zoë <b>王</b> & co", user.page
    user.enrol(name, clip(ANA, 1, 2, 3, 4))
    with Gallery(default_gallery_path()) as stored:
        assert [person.name for person in stored.people()] == [name]

    user.watch(clip(ANA, 5, 6, 7))
    user.says("Accepted")
    assert page.view.frame.faces[0].points.shape == (68, 2)
    assert page.view.tags[0].text == name
    assert page.trace.curves["liv-landmarks"].points[-1][1] > 0

    user.watch(clip(BEN, 1, 2, 3))
    user.says("Rejected")
    assert page.decisions.gauge.verification.probability < 0.1


def test_priors_and_tolerances_move_the_probability_and_the_verdict(user, photo):
    user.enrol("Ana", photo((ANA, 1)))
    user.open(photo((BEN, 1)))
    user.says("Rejected")
    gauge, priors = user.page.decisions.gauge, user.page.priors
    even = gauge.verification
    priors.claim_prior.setValue(99.9)
    priors.false_accept.setValue(0.1)
    priors.false_reject.setValue(0.1)
    user.says("Undecided")
    assert gauge.verification.log_odds == pytest.approx(even.llr + to_log_odds(0.999))

    user.press(Qt.Key.Key_P)
    figures = user.page.decisions.raw_figures.values
    user.until(lambda: figures[1].text() != "–")
    same, different = (float(each.text().replace("−", "-").replace(",", "")) for each in figures[1:])
    assert same - different == pytest.approx(even.raw_llr, abs=0.2)


def test_every_face_is_identified_and_the_clicked_one_makes_the_claim(user, photo):
    page = user.page
    user.enrol("Ana", photo((ANA, 1)))
    user.enrol("Ben", photo((BEN, 1)))
    user.open(photo((ANA, 2), (BEN, 2)))
    user.click(page.modes.buttons[LiveMode.IDENTIFY])
    user.until(lambda: len(page.view.tags) == 2 and page.decisions.bars.bars)
    left, right = np.argsort([face.box.x for face in page.view.frame.faces]).tolist()
    assert "Ana" in page.view.tags[left].text and "Ben" in page.view.tags[right].text
    assert sum(bar.probability for bar in page.decisions.bars.bars) == pytest.approx(1)

    user.click(page.modes.buttons[LiveMode.VERIFY])
    for index, words in ((left, "Rejected"), (right, "Accepted")):
        user.click(page.view, pos=page.view.to_view(*page.view.frame.faces[index].points[67]).toPoint())
        user.says(words)
    plain = page.decisions.gauge.verification
    page.details.tabs.setCurrentWidget(page.condition_panel)
    user.click(
        page.condition_panel.adapt_switch, pos=QPoint(8, page.condition_panel.adapt_switch.height() // 2)
    )
    user.until(lambda: page.decisions.gauge.verification.llr != plain.llr)
    page.priors.weight.setValue(3)
    user.until(lambda: user.window.galleries.current.person("Ben").prior == 3)


def test_the_room_s_steps_add_up_and_the_lecturer_can_choose(user, photo):
    page = user.page
    user.enrol("Ana", photo((ANA, 1)))
    user.open(photo((BEN, 1)))
    user.says("Rejected")
    page.details.tabs.setCurrentWidget(page.condition_panel)
    inferred = page.decisions.gauge.verification
    by = inferred.grounds.condition
    assert by.same < inferred.llr < by.different
    for button, llr, words in ((1, by.same, "As told: the same"), (2, by.different, "As told: another")):
        user.click(page.condition_panel.choice.buttons[button])
        user.until(lambda words=words: page.decisions.assumption.text().startswith(words))
        shown = [figure.text().strip("= ").replace("−", "-") for _, figure in page.condition_panel.rows]
        *steps, total = map(float, [*filter(None, shown)][:-1])
        assert sum(steps) == pytest.approx(total) and total == pytest.approx(llr, abs=0.06)
        assert page.decisions.gauge.verification.llr == pytest.approx(llr)
    user.press(Qt.Key.Key_D)
    assert page.condition_panel.condition == "auto"


def test_a_cover_is_shown_and_why_opens_that_very_claim(user, photo, scene, tmp_path):
    page, image = user.page, scene((ANA, 2))
    user.enrol("Ana", photo((ANA, 1)))
    write_image(
        tmp_path / "scarf.png",
        occluded(FaceImage(image, Localiser.shipped().locate(image)[0].points), "scarf").image,
    )
    user.open(tmp_path / "scarf.png")
    page.priors.claim_prior.setValue(20)
    user.until(
        lambda: (
            "mouth" in page.decisions.quality_note.text() and page.decisions.gauge.verification.prior == 0.2
        )
    )
    assert Region.MOUTH in page.view.tags[0].hidden
    answer = page.decisions.gauge.verification
    user.click(page.decisions.why_button)
    why = user.window.page
    user.until(lambda: user.window.page_key == "decompose" and why.view.isVisible() and not why.busy)
    figures = {
        cell.content.title: cell.content.figure
        for cell in why.view.board.sheet.cells
        if hasattr(cell.content, "figure")
    }
    assert figures["Raw log ratio"] == signed(answer.raw_llr)
    steps = [float(figures[step.title].replace("−", "-")) for step in answer.grounds.condition.steps]
    assert sum(steps) == pytest.approx(answer.llr, abs=0.006)
    assert percent(answer.probability) in figures.values()
    assert "mouth" in why.view.board.sheet.tiles[1].note
    user.window.galleries.change(lambda: user.window.galleries.current.remove("Ana"))
    user.until(lambda: not why.view.isVisible())


def test_a_stuck_system_holds_up_neither_the_picture_nor_the_other_system(
    user, photo, scene, fake_camera, monkeypatch
):
    page, release, features = user.page, threading.Event(), System.features
    user.enrol("Ana", photo((ANA, 1)))
    user.until(lambda: user.window.systems.choices)
    user.click(page.modes.buttons[LiveMode.COMPARE])
    for system in page.decisions.systems[1:]:
        page.decisions.compare(system, False)
    page.decisions.compare("eigenfaces", True)
    monkeypatch.setattr(
        System,
        "features",
        lambda system, *seen: (system.name != "eigenfaces" or release.wait()) and features(system, *seen),
    )
    painted, scored = [], []
    page.view.painted.connect(painted.append)
    page.bench.scored.connect(lambda live_result: scored.append(live_result.system))
    fake_camera.scene = scene((ANA, 2))
    user.open("0")
    scored.clear()
    try:
        user.until(lambda: len(painted) > 10 and len(scored) > 3)
        assert set(scored) == {"liv-landmarks"}
    finally:
        release.set()
    user.until(lambda: [bar.verdict is not None for bar in page.decisions.bars.bars] == [True, True])


def test_a_lost_camera_gives_no_decision_until_it_returns(user, scene, fake_camera):
    page = user.page
    fake_camera.scene = scene((ANA, 1))
    user.open("0")
    user.press_enrol("Ana")
    user.until(lambda: "kept" in page.view.caption)
    assert page.view.caption.startswith("Look at the camera")
    user.click(page.enroller.finish_button)
    user.says("Accepted")
    fake_camera.unplug(fails_once=True)
    user.until(
        lambda: page.stage.empty.title.text() == "Camera lost" and page.decisions.gauge.verification is None
    )
    assert page.stage.empty.isVisible()
    fake_camera.scene, fake_camera.plugged_in = scene((BEN, 1)), True
    user.says("Rejected")


def test_bad_input_is_named_and_nothing_is_stored(user, photo, tmp_path):
    empty = user.page.stage.empty
    user.press_enrol("Ana")
    user.notices("nobody to enrol")
    (tmp_path / "broken.mp4").write_bytes(b"not a video")
    user.window.sources.open(tmp_path / "broken.mp4")
    user.until(lambda: "broken.mp4" in empty.text.text())
    user.open(photo())
    user.says("No face in view")
    user.press_enrol(" ")
    user.notices("name first")
    user.press_enrol("Ana")
    user.notices("No face was found")
    assert not default_gallery_path().exists()


def test_a_name_that_is_taken_is_refused_unless_samples_are_added(user, photo):
    user.enrol("Ana", photo((ANA, 1)))
    user.open(photo((ANA, 2)))
    user.press_enrol("ana")
    user.notices("Ana is already enrolled")
    assert user.window.galleries.current.person("Ana").samples == 1
    user.click(user.window.notice.action_button)
    user.until(
        lambda: user.window.galleries.current.person("Ana").samples == 2 and not user.page.enrolment.active
    )
    user.press_enrol("Her twin")
    user.notices("looks like Ana")


def test_labelled_attempts_open_on_the_evaluate_page(user, photo):
    attempts = user.page.attempts
    user.enrol("Ana", photo((ANA, 1)))
    user.page.details.tabs.setCurrentWidget(attempts)
    user.click(attempts.evaluate_button)
    user.notices("both kinds of claim")
    for face, words, key in (((BEN, 1), "Rejected", Qt.Key.Key_F), ((ANA, 2), "Accepted", Qt.Key.Key_T)):
        user.open(photo(face))
        user.says(words)
        user.press(key)
    impostor, genuine = attempts.model.log.labelled_scores()["liv-landmarks"]
    assert (len(impostor), len(genuine), impostor[0] < 0 < genuine[0]) == (1, 1, True)
    user.click(attempts.evaluate_button)
    assert user.window.page_key == "evaluate"


def test_the_samples_make_true_and_false_claims_in_a_temporary_gallery(user):
    page, own = user.page, user.window.galleries.current
    user.click(page.stage.samples_button)
    user.until(lambda: user.feed.state is State.PLAYING)
    user.press(Qt.Key.Key_Space)
    attempts = page.attempts.model.log.attempts
    for count in range(1, 9):
        user.until(lambda count=count: len(attempts) == count)
        user.press(Qt.Key.Key_Right)
    assert [attempt.genuine for attempt in attempts[:8]] == [True, False] * 4
    verdicts = [attempt.verification.verdict for attempt in attempts[:8]]
    assert verdicts[::2].count(Verdict.ACCEPT) >= 3
    assert verdicts[1::2].count(Verdict.ACCEPT) <= 1
    user.press(Qt.Key.Key_Home)
    user.until(lambda: page.attempts.model.newest(page.attempts.systems) == [0])
    user.feed.close()
    assert user.window.galleries.current is own
    assert not default_gallery_path().exists()


def test_the_papers_search_can_be_chosen(user, photo):
    user.open(photo((ANA, 1)))
    before = user.page.view.frame.faces[0].points
    user.page.tools.list_methods()
    next(action for action in user.page.tools.menu.actions() if action.data() == "search").trigger()
    user.until(lambda: not np.array_equal(user.page.view.frame.faces[0].points, before))
    assert np.abs(user.page.view.frame.faces[0].points - before).mean() < 6


def test_a_snapshot_and_a_recording_show_the_landmarks_even_if_the_window_closes(user, photo):
    user.open(photo((ANA, 1)))
    user.press(Qt.Key.Key_S)
    user.notices(".png")
    user.press(Qt.Key.Key_R)
    user.window.close()
    video, picture = sorted((data_folder() / "captures").iterdir(), key=lambda path: path.suffix)
    for image in (read_image(picture), next(read_frames(video)).image):
        assert (image[..., 2].astype(int) - image[..., 0] > 60).sum() > 200  # blue lines on a grey face


def test_stored_preferences_name_the_default_system_without_its_old_option(window):
    window.preferences.set("compared systems", ["liv-landmarks+mask", "gmm"])
    compared = window.show_page("live").decisions.own_controls()["compared_systems"]
    assert compared.read() == ["liv-landmarks", "gmm"]
