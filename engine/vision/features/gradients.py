"""Histograms of gradient directions around landmarks: the features of the regression cascade.

Unlike binary codes, they vary smoothly with position and noise, so a still face's landmarks do not jitter.
"""

import numpy as np

from engine.arrays import Floats
from engine.kernels import kernel
from engine.vision.patches import FacePatches
from engine.vision.pose import Complex, Pose

DIRECTIONS = 8
CELLS = 4  # each way; a cell is 4 pixels wide
LENGTH = CELLS * CELLS * DIRECTIONS

_FACE_SPAN = 2.7  # pupil distances that hold all the landmarks
_REACH = 2 * CELLS + 2  # the 2x2 blocks along each axis that one landmark's cells are pooled from
_LANES = 16  # a row is a whole number of vectors, so that no loop ends in scalar steps
_ZERO, _ONE, _TWO, _ROOT_TWO, _POOLING_GAIN = map(np.float32, (0, 1, 2, 2**0.5, 1 / 16))


def describe(patches: FacePatches, pose: Pose, upright: Complex, resolution: float) -> Floats:
    """(landmarks, LENGTH): a histogram at each landmark, at `resolution` pixels per pupil distance.

    `upright` holds the landmarks in the frame of `pose`.
    """
    blocks = int(_FACE_SPAN * resolution / 2) + 2 * CELLS
    width = -(-2 * blocks // _LANES) * _LANES
    view = patches.view(pose, resolution, 2 * blocks + 2, width + 2)
    energy = np.empty((blocks + 2, (width // 2 + 2) * DIRECTIONS), np.float32)
    _split_by_direction(view, np.empty((DIRECTIONS, width), np.float32), energy)
    histograms, lines = (
        np.empty((len(upright), LENGTH), np.float32),
        np.empty((2, _REACH * DIRECTIONS), np.float32),
    )
    places = (upright * (resolution / 2) + (1 + 1j) * ((blocks - 1) / 2 - (CELLS - 1))).view(np.float64)
    _sample_cells(energy, np.minimum(np.maximum(places, 0), blocks - 2 * CELLS + 0.999), lines, histograms)
    return histograms


@kernel
def _split_by_direction(view: Floats, lines: Floats, energy: Floats) -> None:
    """Write each gradient as a sum of the two nearest of eight directions, and add up 2x2 blocks.

    The outermost blocks are repeated as a border.
    """
    blocks, one, two = len(energy) - 2, np.uint64(1), np.uint64(2)
    for row in range(blocks + 2):
        above = np.uint64(2 * (row - (row > 0) - (row > blocks)))
        upper, lower, below = above + one, above + two, above + two + one
        for x in range(np.uint64(lines.shape[1])):
            u0, v0 = view[upper, x + two] - view[upper, x], view[lower, x + one] - view[above, x + one]
            u1, v1 = view[lower, x + two] - view[lower, x], view[below, x + one] - view[upper, x + one]
            for quarter in range(4):
                axis0, axis1 = u0 - abs(v0), u1 - abs(v1)
                slant0, slant1 = u0 if u0 < v0 else v0, u1 if u1 < v1 else v1
                lines[2 * quarter, x] = (axis0 if axis0 > _ZERO else _ZERO) + (
                    axis1 if axis1 > _ZERO else _ZERO
                )
                slants = (slant0 if slant0 > _ZERO else _ZERO) + (slant1 if slant1 > _ZERO else _ZERO)
                lines[2 * quarter + 1, x] = _ROOT_TWO * slants
                u0, v0, u1, v1 = v0, -u0, v1, -u1
        for x in range(lines.shape[1] >> 1):
            for direction in range(DIRECTIONS):
                pair = lines[direction, np.uint64(2 * x)] + lines[direction, np.uint64(2 * x + 1)]
                energy[row, np.uint64((x + 1) * DIRECTIONS + direction)] = pair
        for direction in range(DIRECTIONS):
            last = np.uint64(blocks * DIRECTIONS + direction)
            energy[row, direction] = energy[row, DIRECTIONS + direction]
            energy[row, last + np.uint64(DIRECTIONS)] = energy[row, last]


@kernel
def _sample_cells(energy: Floats, places: Floats, lines: Floats, histograms: Floats) -> None:
    """Interpolate every landmark's cells, then take square roots of their shares of its energy.

    `places` holds the x and y of each landmark's first cell, in blocks. Along each axis, four taps pool the
    blocks by (1, 2, 1) and interpolate at once.
    """
    face_energy = _ZERO
    for point in range(len(histograms)):
        left, top = np.uint64(places[2 * point]), np.uint64(places[2 * point + 1])
        x, y = np.float32(places[2 * point] - left), np.float32(places[2 * point + 1] - top)
        across, down = (_ONE - x, _TWO - x, _ONE + x, x), (_ONE - y, _TWO - y, _ONE + y, y)
        for row in range(CELLS):
            for i in range(np.uint64(lines.shape[1])):
                total = _ZERO
                for tap in range(4):
                    total += (
                        down[tap] * energy[top + np.uint64(2 * row + tap), left * np.uint64(DIRECTIONS) + i]
                    )
                lines[0, i] = total
            for i in range(np.uint64(lines.shape[1] - 3 * DIRECTIONS)):
                total = _ZERO
                for tap in range(4):
                    total += across[tap] * lines[0, i + np.uint64(tap * DIRECTIONS)]
                lines[1, i] = total * _POOLING_GAIN
            for i in range(CELLS * DIRECTIONS):
                value = lines[1, i + i // DIRECTIONS * DIRECTIONS]
                histograms[point, row * CELLS * DIRECTIONS + i] = value
                face_energy += value
    # A floor proportional to the whole face's contrast keeps noise on flat skin from being amplified.
    floor = np.float32(0.15 * face_energy / len(histograms) + 1.0)
    for point in range(len(histograms)):
        total = floor
        for i in range(histograms.shape[1]):
            total += histograms[point, i]
        for i in range(histograms.shape[1]):
            histograms[point, i] = np.sqrt(abs(histograms[point, i]) / total)
