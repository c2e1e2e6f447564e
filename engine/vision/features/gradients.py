"""Histograms of gradient directions around landmarks: the features of the regression cascade.

They vary smoothly with position and with noise, which binary codes do not, so a still face stays still.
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
_REACH = 2 * CELLS + 2  # the 2x2 blocks of one landmark, each way, with those that its cells are pooled from
_LANES = 16  # a row is a whole number of vectors, so that no loop ends in scalar steps
_ZERO, _ROOT_TWO = np.float32(0), np.float32(np.sqrt(2))


def describe(patches: FacePatches, pose: Pose, upright: Complex, resolution: float) -> Floats:
    """(landmarks, LENGTH) for landmarks in the frame of `pose`, at `resolution` pixels a pupil distance."""
    blocks = int(_FACE_SPAN * resolution / 2) + 2 * CELLS
    width = -(-2 * blocks // _LANES) * _LANES
    view = patches.view(pose, resolution, 2 * blocks + 2, width + 2)
    energy = np.empty((blocks + 2, (width // 2 + 2) * DIRECTIONS), np.float32)
    _split_by_direction(view, np.empty((DIRECTIONS, width), np.float32), energy)
    histograms = np.empty((len(upright), LENGTH), np.float32)
    _sample_cells(
        energy, upright * (resolution / 2), np.empty((2, _REACH * DIRECTIONS), np.float32), histograms
    )
    return histograms


@kernel
def _shares(across: np.float32, down: np.float32) -> tuple[np.float32, np.float32]:
    """A gradient is a sum of the two nearest of eight directions. Its shares of 0 and of 45 degrees."""
    straight, slanted = across - abs(down), across if across < down else down
    return straight if straight > _ZERO else _ZERO, _ROOT_TWO * slanted if slanted > _ZERO else _ZERO


@kernel
def _split_by_direction(view: Floats, lines: Floats, energy: Floats) -> None:
    """Add up the gradients of 2x2 blocks by direction. The outermost blocks are repeated as a border."""
    blocks = len(energy) - 2
    for row in range(blocks + 2):
        y, out = 2 * min(max(row - 1, 0), blocks - 1), energy[row]
        above, upper, lower, below = view[y], view[y + 1], view[y + 2], view[y + 3]
        for x in range(lines.shape[1]):
            u0, v0 = upper[x + 2] - upper[x], lower[x + 1] - above[x + 1]
            u1, v1 = lower[x + 2] - lower[x], below[x + 1] - upper[x + 1]
            for quarter in range(4):
                first, second = _shares(u0, v0), _shares(u1, v1)
                lines[2 * quarter, x], lines[2 * quarter + 1, x] = first[0] + second[0], first[1] + second[1]
                u0, v0, u1, v1 = v0, -u0, v1, -u1
        for x in range(lines.shape[1] // 2):
            for direction in range(DIRECTIONS):
                out[(x + 1) * DIRECTIONS + direction] = lines[direction, 2 * x] + lines[direction, 2 * x + 1]
        for direction in range(DIRECTIONS):
            last = blocks * DIRECTIONS + direction
            out[direction], out[last + DIRECTIONS] = out[DIRECTIONS + direction], out[last]


@kernel
def _taps(offset: float, blocks: int) -> tuple[int, tuple[np.float32, ...]]:
    """Along one axis: a landmark's first block, and the weights that pool by (1, 2, 1) and interpolate."""
    place = min(max(offset + (blocks - 1) / 2 - (CELLS - 1), 0.0), blocks - 2 * CELLS + 0.999)
    late, early = np.float32((place - int(place)) / 4), np.float32((1 - place + int(place)) / 4)
    return int(place), (early, early + early + late, early + late + late, late)


@kernel
def _sample_cells(energy: Floats, places: Complex, lines: Floats, histograms: Floats) -> None:
    """Interpolate every landmark's cells, then take square roots of their shares of its energy."""
    blocks, line, pooled, everything = len(energy) - 2, lines[0], lines[1], 0.0
    for point in range(len(places)):
        left, across = _taps(places[point].real, blocks)
        top, down = _taps(places[point].imag, blocks)
        start, out = np.uint64(left * DIRECTIONS), histograms[point]
        for row in range(CELLS):
            y = np.uint64(top + 2 * row)
            for i in range(np.uint64(len(line))):
                total = _ZERO
                for tap in range(4):
                    total += down[tap] * energy[y + np.uint64(tap), start + i]
                line[i] = total
            for i in range(len(line) - 3 * DIRECTIONS):
                total = _ZERO
                for tap in range(4):
                    total += across[tap] * line[i + tap * DIRECTIONS]
                pooled[i] = total
            for cell in range(CELLS):
                for direction in range(DIRECTIONS):
                    out[(row * CELLS + cell) * DIRECTIONS + direction] = pooled[
                        2 * cell * DIRECTIONS + direction
                    ]
        everything += np.float64(_sum(out))
    # A floor tied to the whole face's contrast keeps the noise of flat skin from being blown up.
    floor = 0.15 * everything / len(places) + 1.0
    for point in range(len(places)):
        out = histograms[point]
        gain = np.float32(1 / (_sum(out) + floor))
        for i in range(len(out)):
            out[i] = np.sqrt(abs(out[i]) * gain)


@kernel
def _sum(values: Floats) -> np.float32:
    total = _ZERO
    for i in range(len(values)):
        total += values[i]
    return total
