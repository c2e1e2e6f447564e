"""Where and when a tracker looks for new faces, so that the search costs little in any one frame."""

import math
from dataclasses import replace

import cv2
import numpy as np

from engine.arrays import Pixels
from engine.vision.detection.detector import TILTS, UPRIGHT, Detection, Detector
from engine.vision.pose import Pose
from engine.vision.registration import to_grey

_SMALLEST_FACE = 48
_FACES_ACROSS = 14
_WATCHFUL_FRAMES = 90  # for how long a lost face is looked for in every frame
_FRAMES_PER_SWEEP = 15  # otherwise the whole frame is searched this often, at one tilt
_FRAMES_PER_GLANCE = 5  # and the changed region is searched this often, for upright faces
_BLOCK = 8
_CHANGE = 12  # in grey levels of a block's mean, which sensor noise does not reach
_MARGIN = 2  # blocks


class SearchPlan:
    """Schedules detection for a video of one frame size. Call `candidates` about thirty times a second."""

    def __init__(self, detector: Detector) -> None:
        self._detector, self._quick_detector = detector, detector.for_open_faces
        self._frame = -1
        self._watchful_until = 0
        self._blocks: np.ndarray | None = None

    def candidates(self, image: Pixels, *, urgent: bool, empty: bool) -> list[Detection]:
        """Search this frame, if it is due. `urgent` means a face was just lost, and `empty` that none is in
        view.
        """
        self._frame += 1
        height, width = image.shape[:2]
        smallest = min(max(math.sqrt(height * width) / _FACES_ACROSS, _SMALLEST_FACE), height / 2, width / 2)
        if urgent:
            self._watchful_until = self._frame + _WATCHFUL_FRAMES
        changed = None
        if self._frame % _FRAMES_PER_GLANCE == 0:
            changed = self._changed_region(image := to_grey(image))
        if urgent or self._frame == 0:
            return self._detector.detect(image, smallest, TILTS)
        if empty or self._frame < self._watchful_until:
            return self._detector.detect(image, smallest, [TILTS[self._frame % len(TILTS)]])
        sweep, phase = divmod(self._frame, _FRAMES_PER_SWEEP)
        if phase == 1:
            return self._detector.detect(image, smallest, [TILTS[sweep % len(TILTS)]])
        if changed is None:
            return []
        rows, columns = changed
        corner = complex(columns.start, rows.start)
        found = self._quick_detector.detect(image[rows, columns], smallest, UPRIGHT)
        return [replace(one, pose=Pose(one.pose.factor, one.pose.centre + corner)) for one in found]

    def _changed_region(self, grey: Pixels) -> tuple[slice, slice] | None:
        """The rows and columns around all that has changed since the last call."""
        if min(grey.shape) < _BLOCK:
            return None
        before = self._blocks
        self._blocks = cv2.resize(grey, None, fx=1 / _BLOCK, fy=1 / _BLOCK, interpolation=cv2.INTER_AREA)
        if before is None:
            return None
        left, top, width, height = cv2.boundingRect(
            (cv2.absdiff(before, self._blocks) > _CHANGE).view(np.uint8)
        )
        return (_widened(top, height), _widened(left, width)) if width else None


def _widened(start: int, length: int) -> slice:
    return slice(max(start - _MARGIN, 0) * _BLOCK, (start + length + _MARGIN) * _BLOCK)
