"""A network's layer, with its weights in half precision as the model file holds them.

A product reads each weight once and is limited by memory bandwidth, so that also halves its time.
"""

import numpy as np

from engine.arrays import Floats, Integers
from engine.kernels import kernel


class Layer:
    """`max(weights @ inputs + offsets, floors)`, for (groups, outputs, inputs) weights."""

    def __init__(self, weights: Floats, offsets: Floats, floors: Floats) -> None:
        self._halves = np.array(weights, np.float16, order="C").view(np.int16)
        self._offsets, self._floors = offsets.astype(np.float32), floors.astype(np.float32)

    def apply(self, inputs: Floats, spare: int = 0) -> Floats:
        """Apply the layer to (groups, inputs) float32 values. Returns the groups' outputs, concatenated.

        The result has `spare` more elements at its end, for the caller to fill.
        """
        groups, _, length = self._halves.shape
        outputs = np.empty(len(self._offsets) + spare, np.float32)
        _apply(self._halves, self._offsets, self._floors, inputs.reshape(groups, length), outputs)
        return outputs


@kernel
def _apply(halves: Integers, offsets: Floats, floors: Floats, inputs: Floats, outputs: Floats) -> None:
    """Two rows far apart are read at a time, which uses more of the memory bandwidth than one."""
    groups, rows, length = halves.shape
    for group in range(groups):
        for one in range((rows + 1) // 2):
            other, first, second = rows // 2 + one, np.float32(0), np.float32(0)
            for i in range(length):
                first += _single(halves[group, one, i]) * inputs[group, i]
                second += _single(halves[group, other, i]) * inputs[group, i]
            outputs[group * rows + one], outputs[group * rows + other] = first, second
    for i in range(len(offsets)):
        total = outputs[i] + offsets[i]
        outputs[i] = floors[i] if total < floors[i] else total


@kernel
def _single(half: np.int16) -> np.float32:
    """Convert the bits of a float16, which Numba lacks. A subnormal comes out up to 2^-15 too large."""
    return np.int32((np.int32(half) << 13 & 0x8FFFE000) + 0x38000000).view(np.float32)
