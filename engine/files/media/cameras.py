"""Listing the computer's cameras, and reading frames from one."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from engine.arrays import Pixels
from engine.errors import InputError
from engine.files.media.live import LiveSource
from engine.files.media.source import SourceInfo

# DirectShow, because Windows' default backend can take half a minute to open a camera.
_BACKEND = {"win32": cv2.CAP_DSHOW, "darwin": cv2.CAP_AVFOUNDATION}.get(sys.platform, cv2.CAP_V4L2)
_FALLBACK_CAMERA_COUNT = 3  # how many camera numbers are offered where cameras cannot be listed
_LASTING_LINKS = Path("/dev/v4l/by-id")

os.environ.setdefault("OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT", "1")  # in place of ten seconds for each read
# Failures reach the user in plain words, so OpenCV need not print its own. Before 4.13 this sits in cv2.
getattr(cv2.utils, "logging", cv2).setLogLevel(0)


@dataclass(frozen=True)
class Camera:
    index: int
    name: str
    path: str | None = None
    """Identifies the device even when the numbers change. None where cameras cannot be listed."""


def list_cameras() -> list[Camera]:
    """The connected cameras, or the first few numbers if listing fails. No camera is switched on."""
    try:
        from cv2_enumerate_cameras import enumerate_cameras

        cameras = sorted(enumerate_cameras(_BACKEND), key=lambda camera: camera.index)
    except Exception:  # on Windows for ARM even the import fails, and drivers raise any error
        return [Camera(index, f"Camera {index}") for index in range(_FALLBACK_CAMERA_COUNT)]
    lasting = {str(link.resolve()): str(link) for link in _LASTING_LINKS.glob("*")}  # Linux reuses its paths
    return [
        Camera(camera.index, camera.name, lasting.get(camera.path, camera.path or "")) for camera in cameras
    ]


class CameraSource(LiveSource):
    """A camera. After a disconnection it reconnects to the same device, even if its number has changed."""

    def __init__(self, index: int) -> None:
        listed = list_cameras()
        unlisted = Camera(index, f"Camera {index}")
        self._camera = next((camera for camera in listed if camera.index == index), unlisted)
        self._others = {camera.path for camera in listed if camera is not self._camera}
        self._capture = _capture(index)
        if not self.connected:
            raise InputError(_refusal(self._camera))
        super().__init__(SourceInfo(self._camera.name, live=True, mirrored=True), self._camera.path)

    @property
    def connected(self) -> bool:
        return self._capture.isOpened()

    def close(self) -> None:
        self._capture.release()

    def _connect(self) -> None:
        if (index := self._present_number()) is not None:
            self._capture = _capture(index)

    def _present_number(self) -> int | None:
        """The device's current index, or None if it is absent.

        In another USB port a camera may get a new path, so a newly connected camera of the same name also
        counts.
        """
        if self._camera.path is None:
            return self._camera.index
        alike = [camera for camera in list_cameras() if camera.name == self._camera.name]
        same = [camera for camera in alike if camera.path == self._camera.path]
        newcomers = [camera for camera in alike if camera.path not in self._others]
        return next((camera.index for camera in same or newcomers), None)

    def _take(self) -> Pixels | None:
        # `read` ignores a failure of `retrieve`, and hands out whatever its buffer holds.
        delivered, image = self._capture.retrieve() if self._capture.grab() else (False, None)
        if not delivered or image is None:
            return None
        conversion = cv2.COLOR_GRAY2RGB if image.ndim == 2 else cv2.COLOR_BGR2RGB
        return np.asarray(cv2.cvtColor(image, conversion), np.uint8)


def _capture(index: int) -> cv2.VideoCapture:
    capture = cv2.VideoCapture(index, _BACKEND)
    capture.set(cv2.CAP_PROP_FRAME_WIDTH, 640)
    capture.set(cv2.CAP_PROP_FRAME_HEIGHT, 480)
    return capture


def _refusal(camera: Camera) -> str:
    if camera.path is None:
        return f"There is no camera {camera.index}, or it is in use. Plug one in, or choose another source."
    device = Path(f"/dev/video{camera.index}")
    if device.exists() and not os.access(device, os.R_OK | os.W_OK):
        return f"You may not use {camera.name} ({device}). Join the group 'video' and log in again."
    return (
        f"{camera.name} is busy or blocked. Close any program that uses it, and check the privacy settings."
    )
