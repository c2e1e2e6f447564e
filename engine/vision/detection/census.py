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
    planes = np.empty((PLANES + 1, image.size), np.int16)
    _census(image.ravel(), image.shape[1], planes)
    return planes[:PLANES].view(np.uint16).reshape(PLANES, *image.shape)


def scan(planes: Integers, cascade: Cascade, corners: Integers) -> tuple[Integers, Floats]:
    """Of the windows at these corners, those that pass every threshold, and their scores."""
    (_, height, width), (unit, tables, thresholds) = planes.shape, cascade.in_words
    corners, scores = corners.astype(np.uint32), np.zeros(len(corners), np.int32)
    count = _scan(planes.ravel(), height, width, cascade.sites, tables, thresholds, corners, scores)
    return corners[:count], scores[:count] * unit


@kernel
def _census(pixels: Pixels, width: int, planes: Integers) -> None:
    """The picture is one long row, so that each pass is one loop over vectors of 16-bit integers."""
    sums, right, below, across = planes[PLANES], pixels[1:], pixels[width:], pixels[width + 1 :]
    for i in range(len(pixels)):
        sums[i] = pixels[i]
    _compare_blocks(sums, width, 1, planes[0])
    for i in range(len(across)):
        sums[i] = pixels[i] + right[i] + below[i] + across[i]
    _compare_blocks(sums, 2 * width, 2, planes[1])


@kernel
def _compare_blocks(sums: Integers, down: int, across: int, codes: Integers) -> None:
    middle, last = sums[down:], sums[2 * down :]
    blocks = (
        sums, sums[across:], sums[2 * across :],
        middle, middle[across:], middle[2 * across :],
        last, last[across:], last[2 * across :],
    )  # fmt: skip
    for i in range(len(blocks[8])):
        total = code = np.uint16(0)
        for bit in range(9):
            total = np.uint16(total + blocks[bit][i])
        mean = np.int16(total // np.uint16(9))
        for bit in range(9):
            code = np.uint16(code | (np.uint16(1 << bit) if blocks[bit][i] > mean else np.uint16(0)))
        codes[i] = code


@kernel
def _scan(
    codes: Integers,
    height: int,
    width: int,
    sites: Integers,
    tables: Integers,
    thresholds: Integers,
    corners: Integers,
    scores: Integers,
) -> int:
    """All windows go through each group of tables together. Returns how many are left."""
    alive = np.uint64(len(corners))
    for group in range(len(thresholds)):
        a, b, c, d = GROUP * group, GROUP * group + 1, GROUP * group + 2, GROUP * group + 3
        table_a, codes_a = tables[a], codes[(sites[a, 0] * height + sites[a, 1]) * width + sites[a, 2] :]
        table_b, codes_b = tables[b], codes[(sites[b, 0] * height + sites[b, 1]) * width + sites[b, 2] :]
        table_c, codes_c = tables[c], codes[(sites[c, 0] * height + sites[c, 1]) * width + sites[c, 2] :]
        table_d, codes_d = tables[d], codes[(sites[d, 0] * height + sites[d, 1]) * width + sites[d, 2] :]
        kept, threshold = np.uint64(0), thresholds[group]
        for i in range(alive):
            at = corners[i]
            score = scores[i] + table_a[codes_a[at]] + table_b[codes_b[at]]
            score += table_c[codes_c[at]] + table_d[codes_d[at]]
            corners[kept], scores[kept] = at, score  # the survivors are packed without a branch
            kept += np.uint64(score >= threshold)
        if (alive := kept) == 0:
            break
    return int(alive)
