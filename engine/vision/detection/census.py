"""The modified census transform, and the scan of a cascade over it."""

import numpy as np

from engine.arrays import Floats, Integers, Pixels
from engine.kernels import kernel
from engine.vision.detection.cascade import GROUP, Cascade, Layout

WINDOW = 24
PLANES = 2
"""Plane 0 compares 3x3 pixels with their mean, and plane 1 does so with 3x3 blocks of 2x2 pixels."""
LAYOUT = Layout(WINDOW, spans=(3, 6), codes=512)


def codes(image: Pixels) -> Integers:
    """(PLANES, height, width): the code of the neighbourhood whose top left corner is each pixel.

    Bit 3 * row + column is set where that block is brighter than the mean of all nine. Codes whose
    neighbourhood leaves the picture mean nothing.
    """
    width, pixels = image.shape[1], image.astype(np.int16, order="C")
    planes = np.empty((PLANES, *image.shape), np.uint16)
    for side, sums in enumerate([pixels, _block_sums(pixels)], 1):
        count = max(sums.size - 2 * side * (width + 1), 0)
        _census(sums.ravel(), count, side, side * width, planes[side - 1].ravel())
    return planes


def _block_sums(pixels: Integers) -> Integers:
    """The flattened sums of the 2x2 block at each pixel. Like the codes, they wrap from row to row."""
    flat, width = pixels.ravel(), pixels.shape[1]
    pairs = flat[:-1] + flat[1:]
    return pairs[:-width] + pairs[width:]


def scan(planes: Integers, cascade: Cascade, corners: Integers) -> tuple[Integers, Floats]:
    """The corners and scores of those windows at `corners` that pass every threshold."""
    unit, tables, thresholds = cascade.as_int32
    corners, scores = corners.astype(np.uint32), np.zeros(len(corners), np.int32)
    offsets = cascade.sites.dot((planes[0].size, planes.shape[2], 1)).view(np.uint64)
    count = _scan(planes.ravel(), offsets, tables, thresholds, corners, scores)
    return corners[:count], scores[:count] * unit


@kernel
def _census(sums: Integers, count: int, across: int, down: int, codes: Integers) -> None:
    """The picture is treated as one long row, so that the loop vectorises over 16-bit integers."""
    right, below = np.uint64(across), np.uint64(down)
    for i in range(np.uint64(count)):
        middle, last = i + below, i + below + below
        blocks = (
            sums[i], sums[i + right], sums[i + right + right],
            sums[middle], sums[middle + right], sums[middle + right + right],
            sums[last], sums[last + right], sums[last + right + right],
        )  # fmt: skip
        total = code = np.uint16(0)
        for bit in range(9):
            total = np.uint16(total + blocks[bit])
        mean = np.int16(total // np.uint16(9))
        for bit in range(9):
            code = np.uint16(code | (np.uint16(1 << bit) if blocks[bit] > mean else np.uint16(0)))
        codes[i] = code


@kernel
def _scan(
    codes: Integers,
    offsets: Integers,
    tables: Integers,
    thresholds: Integers,
    corners: Integers,
    scores: Integers,
) -> np.int64:
    """Run all windows through one group of tables at a time. Returns the number that pass every group."""
    alive = np.uint64(len(corners))
    for group in range(len(thresholds)):
        a, one = np.uint64(GROUP * group), np.uint64(1)
        b, c, d = a + one, a + one + one, a + one + one + one
        site_a, site_b, site_c, site_d = offsets[a], offsets[b], offsets[c], offsets[d]
        kept, threshold = np.uint64(0), thresholds[group]
        for i in range(alive):
            corner = corners[i]
            score = scores[i] + tables[a, codes[corner + site_a]] + tables[b, codes[corner + site_b]]
            score += tables[c, codes[corner + site_c]] + tables[d, codes[corner + site_d]]
            corners[kept], scores[kept] = corner, score  # the survivors are packed without a branch
            kept += np.uint64(score >= threshold)
        if (alive := kept) == 0:
            break
    return np.int64(alive)
