"""The local models of the paper's Active Shape Model (Keomany and Marcel).

A landmark is described by the LBP histograms of the four squares that meet at it. It moves to the nearby
pixel whose histograms are closest, by chi-square, to the mean ones of the training faces.
"""

import numpy as np

from engine.arrays import Floats, Integers, Pixels
from engine.kernels import kernel
from engine.vision.lbp import lbp_codes
from engine.vision.patches import FacePatches
from engine.vision.pose import Complex, Pose

RESOLUTIONS = (16.0, 26.0, 40.0)
"""Pixels to a pupil distance, coarse to fine."""
BINS = 59
LENGTH = 4 * BINS

_SQUARE = 7
_REACH = 2
_FACE_SPAN = 2.8


def _uniform_bins() -> Pixels:
    """A bin for each code with at most two changes around its circle, and one for all the others."""
    uniform = np.array([(code ^ (code >> 1 | (code & 1) << 7)).bit_count() <= 2 for code in range(256)])
    return np.where(uniform, np.cumsum(uniform), 0).astype(np.uint8)


_BIN_OF_CODE = _uniform_bins()


class CodedView:
    """The LBP bins of an upright view of a face."""

    def __init__(self, patches: FacePatches, pose: Pose, resolution: float) -> None:
        side = int(_FACE_SPAN * resolution) + 2 * (_SQUARE + _REACH)
        self._bins = _BIN_OF_CODE[lbp_codes(patches.view(pose, resolution, side), 2.0)]
        step = pose.factor / resolution
        self._to_picture = Pose(step, pose.centre - step * (1 + 1j) * (side - 1) / 2)

    def histograms(self, shape: Complex) -> Floats:
        """(landmarks, LENGTH)."""
        return _histograms(self._bins, self._nearest(shape))

    def best_matches(self, shape: Complex, models: Floats) -> Complex:
        """Where each landmark's model fits best, among the pixels within reach."""
        steps = np.array(list(np.ndindex(2 * _REACH + 1, 2 * _REACH + 1))) - _REACH
        candidates = self._nearest(shape)[:, None] + steps
        seen = _histograms(self._bins, candidates.reshape(-1, 2)).reshape(len(shape), len(steps), LENGTH)
        distances = ((seen - models[:, None]) ** 2 / (seen + (models[:, None] + 1e-3))).sum(axis=2)
        best = candidates[np.arange(len(shape)), distances.argmin(axis=1)]
        return self._to_picture.apply(best[:, 0] + 1j * best[:, 1])

    def _nearest(self, shape: Complex) -> Integers:
        inside, edge = self._to_picture.undo(shape), _SQUARE + _REACH
        pixels = np.rint(np.stack([inside.real, inside.imag], axis=1))
        return np.clip(pixels, edge, len(self._bins) - 1 - edge).astype(np.int64)


@kernel
def _histograms(bins: Pixels, centres: Integers) -> Floats:
    counts = np.zeros((len(centres), LENGTH), np.float32)
    for point in range(len(centres)):
        for square in range(4):  # neighbouring squares share the landmark's row or column
            left = centres[point, 0] - (_SQUARE - 1) * (1 - square % 2)
            top = centres[point, 1] - (_SQUARE - 1) * (1 - square // 2)
            for y in range(top, top + _SQUARE):
                for x in range(left, left + _SQUARE):
                    counts[point, square * BINS + bins[y, x]] += 1
    return counts
