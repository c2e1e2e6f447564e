import os
import sys

import pytest

from engine.errors import InputError
from engine.files.media import cameras
from engine.files.media.opening import open_source
from engine.files.media.source import SourceLost

pytest_plugins = ["tests.fake_camera"]


@pytest.mark.parametrize("fault", [{}, {"fails_once": True}, {"alternates": True}, {"admits_it": True}])
def test_an_unplugged_camera_is_lost_and_comes_back(fake_camera, fault):
    with open_source("0") as camera:
        assert (camera.info.title, camera.info.mirrored) == ("Lecture camera", True)
        camera.read()
        before = camera.read()
        fake_camera.unplug(**fault)
        for _ in range(2):  # even opening it again gives the stale picture
            with pytest.raises(SourceLost, match="Lecture camera sends no new pictures"):
                camera.read()
        fake_camera.plugged_in = True
        assert camera.read().index == before.index + 1
    assert fake_camera.open_handles == 0


def test_a_missing_camera_is_told_from_a_busy_one(fake_camera):
    with pytest.raises(InputError, match="There is no camera 3"):
        open_source("3")
    fake_camera.busy = True
    with pytest.raises(InputError, match=r"Lecture camera is busy|You may not use Lecture camera"):
        open_source("0")


@pytest.mark.parametrize("twin", [False, True])
def test_a_replugged_camera_is_found_under_its_new_number_and_no_other_is_taken(fake_camera, twin):
    other = type(fake_camera)("Lecture camera" if twin else "Lid camera", "built-in", grey=200)
    other.index = 1
    fake_camera.listed.append(other)
    with open_source("0") as camera:
        camera.read()
        fake_camera.unplug()
        fake_camera.listed, other.index = [other], 0
        for _ in range(2):
            with pytest.raises(SourceLost):
                camera.read()
        fake_camera.listed.append(fake_camera)
        fake_camera.index, fake_camera.path, fake_camera.plugged_in = 1, "another socket", True
        assert camera.read().image.max() < 110
    assert other.open_handles == fake_camera.open_handles == 0


def test_on_linux_a_camera_goes_by_its_lasting_link(fake_camera, tmp_path, monkeypatch, symlink):
    fake_camera.path = str(tmp_path / "video0")
    symlink(tmp_path / "usb-serial-123", "video0")
    monkeypatch.setattr(cameras, "_LASTING_LINKS", tmp_path)
    assert [camera.path for camera in cameras.list_cameras()] == [str(tmp_path / "usb-serial-123")]


def test_cameras_that_cannot_be_listed_work_by_number(fake_camera, monkeypatch):
    monkeypatch.setitem(sys.modules, "cv2_enumerate_cameras", None)
    assert [camera.name for camera in cameras.list_cameras()] == ["Camera 0", "Camera 1", "Camera 2"]
    with open_source("0") as camera:
        camera.close()
        assert camera.read().index == 0


def test_video_for_linux_is_told_not_to_wait_long():
    assert os.environ["OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT"] == "1"
