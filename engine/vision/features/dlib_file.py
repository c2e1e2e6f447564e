"""Reading a network in dlib's serialisation format, as far as its face ResNet needs.

An integer is one byte with its sign and length, then that many bytes, lowest first. A real number is two
integers: a mantissa and a power of two. The layers follow the input in the order in which they run.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.errors import ModelError

_LOSS, _INPUT = "loss_metric_2", "input_rgb_image_sized"
_LONGEST_NAME = 64
_MOST_FILTERS, _WIDEST_FILTER = 4096, 15


class StoredLayer(NamedTuple):
    kind: str
    """dlib's name for the layer, which ends in the version of its format."""
    geometry: tuple[int, ...] = ()
    """For a convolution or pooling layer: rows, columns, the two strides and the two paddings."""
    weights: Floats = np.empty(0, np.float32)
    """(out, in, rows, columns) of a convolution, (in, out) of a matrix, or the factor of each channel."""
    biases: Floats = np.empty(0, np.float32)


@dataclass(frozen=True, eq=False)
class StoredNetwork:
    mean: Floats
    """The mean red, green and blue that are subtracted from the input."""
    shape: tuple[int, int]
    layers: list[StoredLayer]


def is_dlib_network(content: bytes) -> bool:
    return b"loss_metric_" in content[:32]


def read_dlib_network(content: bytes) -> StoredNetwork:
    """Parse a `.dat` file. Raises `ModelError` if it is incomplete or has an unknown layer."""
    try:
        return _Reader(content).network()
    except (ValueError, OverflowError) as error:
        raise ModelError(f"The weights are damaged ({error}).") from error


class _Reader:
    def __init__(self, content: bytes) -> None:
        self._content, self._position = content, 0

    def network(self) -> StoredNetwork:
        self._integer()
        if (loss := self._name()) != _LOSS:
            raise ModelError(f"This dlib network has the loss {loss!r}, unlike the face ResNet.")
        self._reals(2)
        # Every layer's wrapper writes its version before the input does; the first layer's is 3.
        while self._integer() != 3:
            pass
        if (source := self._name()) != _INPUT:
            raise ModelError(f"This dlib network has the input {source!r}, unlike the face ResNet.")
        mean, (rows, columns) = np.array(self._reals(3), np.float32), self._integers(2)
        layers: list[StoredLayer] = []
        while self._position < len(self._content):
            layers.append(self._layer())
            self._skip_training_state(first=len(layers) == 1)
        return StoredNetwork(mean, (rows, columns), layers)

    def _layer(self) -> StoredLayer:
        match kind := self._name():
            case "con_4":
                values, (_, *geometry) = self._tensor(), self._integers(7)
                shape, _, _ = self._shape(), self._shape(), self._reals(4)
                if not (0 < shape[0] <= _MOST_FILTERS and 0 < shape[2] <= _WIDEST_FILTER):
                    raise ValueError("a convolution has an impossible size")
                weights, biases = np.split(values, [math.prod(shape)])
                return StoredLayer(kind, tuple(geometry), weights.reshape(shape), biases.reshape(shape[0]))
            case "affine_":
                values, _, _, _ = self._tensor(), self._shape(), self._shape(), self._integer()
                return StoredLayer(kind, (), *values.reshape(2, -1))
            case "fc_2":
                (outputs, inputs), values = self._integers(2), self._tensor()
                self._shape(), self._shape(), self._integer(), self._reals(4)
                return StoredLayer(kind, (), values.reshape(inputs, outputs))
            case "max_pool_2" | "avg_pool_2":
                return StoredLayer(kind, self._integers(6))
            case "relu_" | "add_prev_":
                return StoredLayer(kind)
        raise ModelError(f"This dlib network has a layer {kind!r}, unlike the published face ResNet.")

    def _skip_training_state(self, *, first: bool) -> None:
        """Skip three flags and three tensors, and after the first layer also a count."""
        self._take(3)
        for _ in range(3):
            self._tensor()
        self._integers(first)

    def _take(self, count: int) -> bytes:
        if not 0 <= count <= len(self._content) - self._position:
            raise ValueError("the file ends too soon")
        self._position += count
        return self._content[self._position - count : self._position]

    def _integer(self) -> int:
        (head,) = self._take(1)
        if not 1 <= head & 0x7F <= 8:
            raise ValueError(f"there is no number at byte {self._position - 1}")
        size = int.from_bytes(self._take(head & 0x7F), "little")
        return -size if head & 0x80 else size

    def _integers(self, count: int) -> tuple[int, ...]:
        return tuple(self._integer() for _ in range(count))

    def _reals(self, count: int) -> list[float]:
        return [math.ldexp(self._integer(), self._integer()) for _ in range(count)]

    def _name(self) -> str:
        if (length := self._integer()) > _LONGEST_NAME:
            raise ValueError(f"there is no name at byte {self._position}")
        return self._take(length).decode("ascii")

    def _shape(self) -> tuple[int, ...]:
        """A tensor's four dimensions, which follow a version number."""
        return self._integers(5)[1:]

    def _tensor(self) -> Floats:
        values = np.frombuffer(self._take(4 * math.prod(self._shape())), "<f4")
        if not np.isfinite(values).all():
            raise ValueError("some are not finite")
        return values
