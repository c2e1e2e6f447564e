import numpy as np
import pytest
from PySide6.QtCore import QObject

from engine.files.media.images import write_image
from engine.files.media.video_writer import write_video
from liv_gui.workers import playback
from liv_gui.workers.feed import Feed, State
from liv_gui.workers.worker import shut_down

pytest_plugins = ["tests.fake_camera"]


@pytest.fixture
def feed(nothing_left_behind, qapp):
    owner = QObject()
    yield Feed(owner)
    shut_down(owner)


@pytest.fixture
def clip(tmp_path):
    write_video(tmp_path / "clip.mkv", (np.full((48, 64, 3), number, np.uint8) for number in range(20)), 100)
    return tmp_path / "clip.mkv"


@pytest.fixture
def shows(feed, qtbot):
    """Wait for the picture that is this bright."""
    return lambda grey: qtbot.waitUntil(lambda: feed.latest is not None and feed.latest.image.max() == grey)


def test_a_clip_plays_to_its_end_and_can_be_stepped_and_sought(feed, clip, qtbot, shows):
    feed.open(clip)
    qtbot.waitUntil(lambda: feed.state is State.ENDED)
    shows(19)
    feed.seek(7)
    shows(7)
    shot = feed.latest.shot
    feed.step(1)
    shows(8)
    assert feed.latest.shot == shot
    feed.step(-1)
    shows(7)
    assert (feed.state, feed.latest.shot != shot) == (State.PAUSED, True)


def test_a_held_clip_waits_at_its_first_frame_and_a_looped_one_starts_again(feed, clip, qtbot, shows):
    feed.hold(True)
    feed.set_looping(True)
    feed.open(clip)
    shows(0)
    shot = feed.latest.shot
    assert feed.state is State.PAUSED
    feed.hold(False)
    qtbot.waitUntil(lambda: feed.latest.shot != shot)
    assert feed.state is State.PLAYING


def test_no_frame_of_a_source_arrives_once_it_is_left(feed, clip, tmp_path, qtbot, shows):
    write_image(tmp_path / "still.png", np.full((30, 101, 3), 200, np.uint8))
    feed.set_looping(True)
    for _ in range(10):
        with qtbot.waitSignal(feed.frame_ready):
            feed.open(clip)
        with qtbot.waitSignal(feed.frame_ready) as next_frame:
            feed.open(tmp_path / "still.png")
        assert next_frame.args[0].name == "still.png"


def test_stepping_passes_an_unreadable_picture_both_ways(feed, tmp_path, shows):
    for grey in (1, 3):
        write_image(tmp_path / f"{grey}.png", np.full((8, 8, 3), grey, np.uint8))
    (tmp_path / "2.png").write_bytes(b"damaged")
    errors = []
    feed.error_occurred.connect(errors.append)
    feed.open(tmp_path)
    for step, grey in ((0, 1), (1, 3), (-1, 1)):
        feed.step(step)
        shows(grey)
    assert ["2.png" in str(error) for error in errors] == [True, True]


def test_a_truncated_clip_plays_as_far_as_it_goes_with_a_warning(feed, clip, qtbot):
    clip.write_bytes(clip.read_bytes()[:-300])
    with qtbot.waitSignal(feed.error_occurred) as trouble:
        feed.open(clip)
    qtbot.waitUntil(lambda: feed.state is State.ENDED and feed.latest is not None)
    assert "clip.mkv is cut short" in str(trouble.args[0])


def test_a_huge_photo_is_reduced_for_the_window(feed, tmp_path, shows, monkeypatch):
    monkeypatch.setattr(playback, "LONGEST_SIDE", 50)
    write_image(tmp_path / "huge.png", np.full((100, 200, 3), 9, np.uint8))
    feed.open(tmp_path / "huge.png")
    shows(9)
    assert feed.latest.image.shape == (25, 50, 3)


def test_a_camera_that_blocks_does_not_hold_up_another_source(fake_camera, feed, clip, qtbot, shows):
    fake_camera.may_open.clear()
    feed.open("0")
    assert feed.state is State.OPENING
    feed.open(clip)
    shows(19)
    fake_camera.may_open.set()
    shut_down(feed.parent())
    assert fake_camera.open_handles == 0


def test_only_cameras_are_mirrored_and_only_on_request(fake_camera, feed, clip, qtbot, shows):
    with qtbot.waitSignal(feed.frame_ready):
        feed.open("0")
    assert feed.latest.mirrored
    feed.set_mirror_cameras(False)
    assert not feed.latest.mirrored
    feed.set_mirror_cameras(True)
    feed.open(clip)
    shows(19)
    assert not feed.latest.mirrored


def test_a_camera_whose_read_blocks_is_lost_meanwhile_and_comes_back(fake_camera, feed, qtbot, monkeypatch):
    monkeypatch.setattr(playback, "SILENT_SECONDS", 0.3)
    with qtbot.waitSignal(feed.frame_ready):
        feed.open("0")
    fake_camera.may_read.clear()
    qtbot.waitUntil(lambda: feed.state is State.LOST)
    assert feed.latest is None and "Lecture camera sends no new pictures" in str(feed.problem)
    fake_camera.may_read.set()
    qtbot.waitUntil(lambda: feed.state is State.PLAYING and feed.latest is not None)


def test_a_seek_made_as_the_clip_ends_leaves_it_paused_there(feed, clip, qtbot, shows, monkeypatch):
    react = feed._react

    def seek_before_the_news(source, event, detail):
        if event == "ended":
            feed.seek(7)
        react(source, event, detail)

    monkeypatch.setattr(feed, "_react", seek_before_the_news)
    feed.open(clip)
    qtbot.waitUntil(lambda: feed.state is State.PLAYING)
    qtbot.waitUntil(lambda: feed.state is not State.PLAYING)
    shows(7)
    assert feed.state is State.PAUSED
