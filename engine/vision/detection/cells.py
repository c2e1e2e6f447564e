"""The parts of a pyramid that the census cascades check: cells of windows, cut out as rotated tiles.

For each level and tilt, the windows lie on a lattice that is rotated by the tilt. The lattice is divided into
square cells, so that no window is checked twice.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from engine.arrays import Integers, Pixels
from engine.kernels import kernel
from engine.vision.detection.census import WINDOW
from engine.vision.pose import Complex

TILTS = (0.0, -0.56, 0.56)
"""In radians. The cascade itself tolerates about 0.3 either way."""
CELL = 8
TILE = CELL + WINDOW
REACH = math.ceil(TILE / math.sqrt(2)) + 1
"""The margin that a level needs for a tile whose middle lies on its edge."""

_TURNS = np.exp(1j * np.array(TILTS))
# a window near a cell's edge selects the next cell too
_NEIGHBOURS = 0.5 * np.array([-1 - 1j, 1 - 1j, -1 + 1j, 1 + 1j])
_FIELDS = (256, len(TILTS), 2**24, 2**24)  # a cell as one number: level, tilt, row and column
_ORIGIN = 2**23 * (1 + 1j)


class SearchCells(NamedTuple):
    """Cells to search, as arrays of shape (cells,), sorted by pyramid level."""

    levels: Integers
    tilts: Integers
    """Indices into `TILTS`."""
    middles: Complex
    """Whole pixels of the level, on which pixel (TILE / 2, TILE / 2) of the tile lies."""

    @classmethod
    def around(cls, levels: Integers, tilts: Integers, centres: Complex) -> "SearchCells":
        """The cells of the windows that have about these centres, in the pixels of these levels."""
        places = (centres / _TURNS[tilts] + _NEIGHBOURS[:, None] + (2.5 + 2.5j)) / CELL + _ORIGIN + 0.5 + 0.5j
        fields = levels, tilts, places.imag.astype(np.int64), places.real.astype(np.int64)
        numbers = np.sort(np.ravel_multi_index(fields, _FIELDS), axis=None)
        levels, tilts, rows, columns = np.unravel_index(numbers[np.diff(numbers, prepend=-1) > 0], _FIELDS)
        return cls(
            levels,
            tilts,
            np.rint(_TURNS[tilts] * CELL * (columns + 1j * rows - _ORIGIN) - _TURNS[tilts] * (1 + 1j)),
        )

    def batches(self, size: int) -> Iterator["SearchCells"]:
        for start in range(0, len(self.levels), size):
            part = slice(start, start + size)
            yield SearchCells(self.levels[part], self.tilts[part], self.middles[part])

    def tiles(self, pyramid: Sequence[Pixels]) -> Pixels:
        """(cells * TILE, TILE): the cells' tiles, stacked vertically. The levels need a margin of `REACH`."""
        tiles, (neighbours, weights) = np.empty((len(self.levels), TILE * TILE), np.uint8), _stencils()
        heights, widths = np.array([level.shape for level in pyramid])[self.levels].T
        tops = np.minimum(self.middles.imag.clip(0), heights - 2 * REACH - 1)
        lefts = np.minimum(self.middles.real.clip(0), widths - 2 * REACH - 1)
        places = np.array([self.tilts, tops * widths + lefts], np.uint64).T.copy()
        ends, offsets = np.bincount(self.levels).cumsum().tolist(), np.empty(TILE * TILE, np.uint64)
        for level, start, end in zip(pyramid, [0, *ends], ends, strict=False):
            if start < end:
                _sample(
                    level.ravel(),
                    level.shape[1],
                    places[start:end],
                    neighbours,
                    weights,
                    offsets,
                    tiles[start:end],
                )
        return tiles.reshape(-1, TILE)

    def corners(self, stride: int) -> Integers:
        """The corners of all the cells' windows, as flat indices into `tiles`."""
        offsets = np.arange(0, CELL, stride)
        return np.add.outer(
            TILE * TILE * np.arange(len(self.levels)), np.add.outer(TILE * offsets, offsets)
        ).ravel()

    def windows(self, corners: Integers) -> tuple[Integers, Complex, Complex]:
        """The levels, turns and centres of the windows at these corners."""
        cell, top, left = np.unravel_index(corners, (len(self.levels), TILE, TILE))
        turns, from_middle = _TURNS[self.tilts[cell]], left + 1j * top + (1 + 1j) * (WINDOW - 1 - TILE) / 2
        return self.levels[cell], turns, self.middles[cell] + turns * from_middle


@cache
def _stencils() -> tuple[Integers, Integers]:
    """The bilinear interpolation of a rotated tile, for each tilt and each pixel of the tile.

    Returns the row and column of the pixel's upper left neighbour in the level, counted from `REACH` above
    and left of the tile's middle, and the weights of its four neighbours in 256ths.
    """
    axis = np.arange(TILE) - TILE // 2
    places = np.outer(_TURNS, np.add.outer(1j * axis, axis))
    whole, (down, across) = np.divmod([places.imag, places.real], 1)
    weights = np.rint(256 * np.array([(1 - down) * across, down * (1 - across), down * across]))
    weights = np.array([256 - weights.sum(axis=0), *weights])
    neighbours = whole.transpose(1, 2, 0) + REACH
    return neighbours.astype(np.uint8, "C"), weights.transpose(1, 2, 0).astype(np.int16, "C")


@kernel
def _sample(
    level: Pixels,
    width: int,
    places: Integers,
    neighbours: Integers,
    weights: Integers,
    offsets: Integers,
    tiles: Pixels,
) -> None:
    """`places` holds each tile's tilt, and the flat index `REACH` above and to the left of its middle."""
    down, right, side, prepared = np.uint64(width), np.uint64(1), np.uint64(TILE), np.uint64(len(TILTS))
    for tile in range(len(tiles)):
        tilt, corner = places[tile, 0], places[tile, 1]
        if tilt != prepared:
            for i in range(side * side):
                offsets[i] = neighbours[tilt, i, 0] * down + neighbours[tilt, i, 1]
            prepared = tilt
        if tilt == 0:
            for row in range(side):
                start = corner + offsets[row * side]
                for column in range(np.uint64(len(offsets) // TILE)):  # a fixed count would not vectorise
                    tiles[tile, row * side + column] = level[start + column]
            continue
        for i in range(side * side):
            at = corner + offsets[i]
            total = level[at] * weights[tilt, i, 0] + level[at + right] * weights[tilt, i, 1]
            total += level[at + down] * weights[tilt, i, 2] + level[at + down + right] * weights[tilt, i, 3]
            tiles[tile, i] = (total + 128) >> 8
