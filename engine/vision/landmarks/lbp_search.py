"""The local models of the paper's Active Shape Model (Keomany and Marcel).

A landmark is described by the LBP histograms of the four squares that meet at it. It moves to the nearby
pixel whose histograms are closest, by chi-square, to the mean ones of the training faces.
"""

import numpy as np

from engine.arrays import Floats, Integers, Pixels
from engine.kernels import kernel
from engine.vision.features.lbp import UNIFORM, lbp_codes
from engine.vision.patches import FacePatches
from engine.vision.pose import Complex, Pose

RESOLUTIONS = (16.0, 26.0, 40.0)
"""Pixels to a pupil distance, coarse to fine."""
BINS = 59
LENGTH = 4 * BINS

_SQUARE = 7
_REACH = 2
_FACE_SPAN = 2.8
# A bin for each uniform code, and the first for all the others.
_BIN_OF_CODE = np.where(UNIFORM, np.cumsum(UNIFORM), 0).astype(np.uint8)


class CodedView:
    """The LBP bins of an upright view of a face."""

    def __init__(self, patches: FacePatches, pose: Pose, resolution: float) -> None:
        side = int(_FACE_SPAN * resolution) + 2 * (_SQUARE + _REACH)
        self._bins = _BIN_OF_CODE[lbp_codes(patches.view(pose, resolution, side), 2.0)]
        step = pose.factor / resolution
        self._to_picture = Pose(step, pose.centre - step * (1 + 1j) * (side - 1) / 2)

    def histograms(self, shape: Complex) -> Floats:
        """(landmarks, LENGTH): the histograms of the four squares at each landmark."""
        histograms = np.empty((len(shape), LENGTH), np.float32)
        for (x, y), counts in zip(self._nearest(shape).tolist(), histograms, strict=True):
            _count(self._bins, x, y, counts)
        return histograms

    def best_matches(self, shape: Complex, models: Floats) -> Complex:
        """Where each landmark's model fits best, among the pixels within reach."""
        best = _best_matches(self._bins, self._nearest(shape), models)
        return self._to_picture.apply(best[:, 0] + 1j * best[:, 1])

    def _nearest(self, shape: Complex) -> Integers:
        inside, edge = self._to_picture.undo(shape), _SQUARE + _REACH
        pixels = np.rint(np.stack([inside.real, inside.imag], axis=1))
        return np.clip(pixels, edge, len(self._bins) - 1 - edge).astype(np.int64)


@kernel
def _count(bins: Pixels, x: int, y: int, counts: Floats) -> None:
    counts.fill(0)
    for square in range(4):  # neighbouring squares share the landmark's row or column
        left, top = x - (_SQUARE - 1) * (1 - square % 2), y - (_SQUARE - 1) * (1 - square // 2)
        for row in range(top, top + _SQUARE):
            line = bins[row, left:]
            for column in range(_SQUARE):
                counts[np.uint64(square * BINS + line[column])] += 1


@kernel
def _best_matches(bins: Pixels, centres: Integers, models: Floats) -> Integers:
    best, counts = centres.copy(), np.empty(LENGTH, np.float32)
    for point in range(len(centres)):
        model, least = models[point], np.float32(np.inf)
        for y in range(centres[point, 1] - _REACH, centres[point, 1] + _REACH + 1):
            for x in range(centres[point, 0] - _REACH, centres[point, 0] + _REACH + 1):
                _count(bins, x, y, counts)
                distance = np.float32(0)
                for i in range(LENGTH):
                    difference = counts[i] - model[i]
                    distance += difference * difference / (counts[i] + model[i] + np.float32(1e-3))
                if distance < least:
                    least, best[point, 0], best[point, 1] = distance, x, y
    return best
