"""Upright grey views of one face at any resolution."""

import copy
import math
from typing import Self

import cv2
import numpy as np

from engine.arrays import Floats, Pixels
from engine.vision.pose import Pose
from engine.vision.registration import to_grey

_REACH = 3.2  # pupil distances from the centre: the corners of a view, and room for the fit to move
_LONGEST_STEP = 1.5  # in pixels of the level that is sampled; more would alias


class FacePatches:
    """A lazily built pyramid of the picture around a face. Beyond the picture's edge, the edge repeats."""

    def __init__(self, image: Pixels, around: Pose) -> None:
        reach = _REACH * around.scale
        height, width = image.shape[:2]
        # A corner on a coarse grid keeps the halved levels in phase from one frame to the next.
        left = min(max(int(around.centre.real - reach), 0), width - 1) // 16 * 16
        top = min(max(int(around.centre.imag - reach), 0), height - 1) // 16 * 16
        right = max(int(around.centre.real + reach), left) + 1
        bottom = max(int(around.centre.imag + reach), top) + 1
        self._corner = complex(left, top)
        self._levels = [to_grey(image[top:bottom, left:right])]
        self._float_levels: dict[int, Floats] = {}
        self._softened = False

    def softened(self) -> Self:
        """A copy whose views are blurred, to suppress sensor noise."""
        other = copy.copy(self)
        other._float_levels, other._softened = {}, True
        return other

    def mirrored(self) -> Self:
        """A copy that views the mirrored picture, in which x becomes -x."""
        other, level = copy.copy(self), self._levels[0]
        other._corner = -(self._corner + level.shape[1] - 1).conjugate()
        other._levels, other._float_levels = [np.ascontiguousarray(level[:, ::-1])], {}
        return other

    def view(self, pose: Pose, resolution: float, side: int, width: int | None = None) -> Floats:
        """A (side, side) view centred on the pose, with `resolution` pixels per unit of the pose.

        A larger `width` extends the view to the right.
        """
        step = pose.factor / resolution
        level = max(math.ceil(math.log2(abs(step) / _LONGEST_STEP)), 0)
        origin = pose.centre - self._corner - step * (1 + 1j) * (side - 1) / 2
        view = cv2.warpAffine(
            self._level(level),
            Pose(step / 2**level, origin / 2**level).matrix(),
            (width or side, side),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        return np.asarray(view, np.float32)

    def _level(self, level: int) -> Floats:
        while len(self._levels) <= level:
            self._levels.append(np.asarray(cv2.pyrDown(self._levels[-1]), np.uint8))
        if level not in self._float_levels:
            floats = self._levels[level].astype(np.float32)
            self._float_levels[level] = (
                np.asarray(cv2.GaussianBlur(floats, (5, 5), 1), np.float32) if self._softened else floats
            )
        return self._float_levels[level]
