"""Local binary patterns: each pixel becomes a byte that says which of its neighbours are as bright."""

import math

import numpy as np

from engine.arrays import Floats, Pixels

NEIGHBOURS = 8
UNIFORM = np.array([(code ^ (code >> 1 | (code & 1) << 7)).bit_count() <= 2 for code in range(256)])
"""For each code, whether it has at most two transitions around its circle."""
# Interpolating between equal pixels can round to just below them.
_TIE = 1e-3


def lbp_codes(grey: Pixels | Floats, radius: float = 2.0, first: int = 0) -> Pixels:
    """The code of every pixel of a (height, width) picture. Beyond the picture's edge, the edge repeats.

    The neighbours are numbered anticlockwise from the one on the right. Neighbour `first` gives bit 0.
    """
    margin = math.ceil(radius) + 1
    padded = np.pad(grey.astype(np.float32), margin, mode="edge")
    centre = grey.astype(np.float32) - _TIE
    codes = np.zeros(grey.shape, np.uint8)
    for bit in range(NEIGHBOURS):
        angle = 2 * math.pi * (first + bit) / NEIGHBOURS
        top, left = margin - radius * math.sin(angle), margin + radius * math.cos(angle)
        brighter = _resampled(padded, round(top, 6), round(left, 6), grey.shape) >= centre
        codes |= brighter.view(np.uint8) * np.uint8(1 << bit)
    return codes


def _resampled(image: Floats, top: float, left: float, shape: tuple[int, ...]) -> Floats:
    """The region of `shape` whose corner lies between pixels, by bilinear interpolation."""
    (row, down), (column, across) = divmod(top, 1), divmod(left, 1)
    region = image[int(row) : int(row) + shape[0] + 1, int(column) : int(column) + shape[1] + 1]
    rows = region[:-1] + down * (region[1:] - region[:-1]) if down else region[:-1]
    return rows[:, :-1] + across * (rows[:, 1:] - rows[:, :-1]) if across else rows[:, :-1]
