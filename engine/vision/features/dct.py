"""Blocks of a picture, reduced to their lowest frequencies by the two-dimensional cosine transform."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from engine.arrays import Floats, Integers

# DCTmod2 replaces this many of the first coefficients, which follow the lighting, by differences.
_REPLACED = 3


def zigzag(size: int) -> list[tuple[int, int]]:
    """Every (vertical, horizontal) frequency of a block, in JPEG's order."""
    frequencies = [(down, across) for down in range(size) for across in range(size)]
    return sorted(frequencies, key=lambda pair: (sum(pair), pair[0] if sum(pair) % 2 else pair[1]))


@cache
def dct_basis(size: int, count: int) -> Floats:
    """(count, size * size): the first orthonormal basis pictures, in zigzag order."""
    steps = np.arange(size)
    waves = np.sqrt(2 / size) * np.cos(np.pi * np.outer(steps, steps + 0.5) / size)
    waves[0] /= np.sqrt(2)
    pictures = [np.outer(waves[down], waves[across]).ravel() for down, across in zigzag(size)[:count]]
    basis = np.array(pictures, np.float32)
    basis.flags.writeable = False
    return basis


def block_dct(image: Floats, tops: Integers, lefts: Integers, size: int, count: int) -> Floats:
    """(..., count): the coefficients of the blocks at the given corners, which broadcast together."""
    blocks = sliding_window_view(image, (size, size))[tops, lefts]
    coefficients = blocks.reshape(-1, size * size) @ dct_basis(size, count).T
    return coefficients.reshape(*blocks.shape[:-2], count)


def inverse_dct(coefficients: Floats, size: int) -> Floats:
    """(..., size, size): the blocks that (..., count) coefficients stand for."""
    pixels = coefficients @ dct_basis(size, coefficients.shape[-1])
    return pixels.reshape(*coefficients.shape[:-1], size, size)


def dct_mod2(image: Floats, tops: Integers, lefts: Integers, size: int, count: int) -> Floats:
    """(rows, columns, count + 3): DCTmod2 features of the blocks on a grid of corners.

    The first three coefficients are replaced by their horizontal, then vertical, differences between the
    blocks half a block to either side. At the picture's edge the nearest whole block is used.
    """
    rows, columns = image.shape[0] - size + 1, image.shape[1] - size + 1
    windows = sliding_window_view(image, (size, size)).reshape(rows * columns, -1)
    dense = (windows @ dct_basis(size, count).T).reshape(rows, columns, count)
    first, reach = dense[..., :_REPLACED], size // 2

    def near(down: int, across: int) -> Floats:
        return first[np.clip(tops + down, 0, rows - 1)][:, np.clip(lefts + across, 0, columns - 1)]

    horizontal, vertical = near(0, reach) - near(0, -reach), near(reach, 0) - near(-reach, 0)
    return np.concatenate([horizontal / 2, vertical / 2, dense[tops][:, lefts, _REPLACED:]], axis=-1)


def mod2_length(count: int) -> int:
    """How many features DCTmod2 makes of `count` coefficients."""
    return count + _REPLACED
