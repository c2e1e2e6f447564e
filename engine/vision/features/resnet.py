"""dlib's face ResNet, run without dlib: each convolution is one matrix product, all in a single kernel.

Maps are (rows, columns, channels), so that a filter's row is one run of memory.
"""

import re
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Integers, Pixels
from engine.errors import ModelError
from engine.kernels import kernel
from engine.vision.features.dlib_file import StoredLayer, read_dlib_network

SIZE = 150
_LETTERS = {
    "con_4": "c",
    "affine_": "n",
    "relu_": "r",
    "max_pool_2": "m",
    "avg_pool_2": "a",
    "add_prev_": "+",
    "fc_2": "f",
}
# A stem, residual blocks of which some halve the map and so pool their shortcut, and a linear head.
_PLAN = re.compile(r"cnrm(cnrcna?\+r)*af")
_MAX_POOL, _SHORTCUT_POOL, _WHOLE_POOL = (3, 3, 2, 2, 0, 0), (2, 2, 2, 2, 0, 0), (0, 0, 1, 1, 0, 0)
_PLACES_AT_ONCE = 320  # their patches stay in the processor's cache
_MOST_HALVINGS = 4  # after which a map is 2 across, and too small for another


class Convolution(NamedTuple):
    """One convolution's row in the table that the kernel reads."""

    start: int
    """The offset of its matrix in the parameter array. Its biases follow the matrix."""
    filters: int
    side: int
    stride: int
    padding: int


class ResNet:
    """Immutable, so any number of threads may run it at once."""

    def __init__(self, content: bytes) -> None:
        """`content` is the bytes of a `.dat` file."""
        stored = read_dlib_network(content)
        layers = stored.layers
        plan = "".join(_LETTERS[layer.kind] for layer in layers)
        if stored.shape != (SIZE, SIZE) or not _PLAN.fullmatch(plan) or not _fits(layers, plan):
            raise ModelError("This dlib network is not built like the face ResNet, or its file is cut short.")
        table: list[Convolution] = []
        parts: list[Floats] = []
        for place, layer in enumerate(layers):
            if layer.kind == "con_4":
                side, _, stride, _, padding, _ = layer.geometry
                table.append(
                    Convolution(sum(part.size for part in parts), len(layer.weights), side, stride, padding)
                )
                parts.append(_folded(layer, layers[place + 1]))
        self._mean, self._table, self._parameters = stored.mean, np.array(table), np.concatenate(parts)
        self._head = np.array(layers[-1].weights)

    def __call__(self, picture: Pixels) -> Floats:
        """dlib's descriptor of a registered RGB face, (SIZE, SIZE, 3)."""
        centred = np.ascontiguousarray((picture - self._mean) / 256, np.float32)
        return _forward(centred, self._table, self._parameters).mean(axis=(0, 1)) @ self._head


def _fits(layers: list[StoredLayer], plan: str) -> bool:
    """Whether each layer's shape matches the output of the one before. The kernel checks no bounds."""
    channels = 3
    for place, (layer, letter) in enumerate(zip(layers, plan, strict=True)):
        if letter == "c":
            halves = plan.startswith("cnrcna", place)
            side, stride, padding = (7, 2, 0) if place == 0 else (3, 2, 0) if halves else (3, 1, 1)
            valid = layer.geometry == (side, side, stride, stride, padding, padding)
            valid &= layer.weights.shape[1:] == (channels, side, side) and len(layer.weights) >= channels
            channels = len(layer.weights)
        elif letter in "nf":
            valid = len(layer.weights) == channels
        else:
            average = _WHOLE_POOL if place == len(plan) - 2 else _SHORTCUT_POOL
            valid = layer.geometry == {"m": _MAX_POOL, "a": average}.get(letter, ())
        if not valid:
            return False
    return plan.count("a+") <= _MOST_HALVINGS


def _folded(convolution: StoredLayer, affine: StoredLayer) -> Floats:
    """Fold an affine layer into the convolution before it. Returns the flat matrix, then the biases."""
    matrix = convolution.weights.transpose(2, 3, 1, 0) * affine.weights
    return np.concatenate([matrix.ravel(), convolution.biases * affine.weights + affine.biases])


@kernel
def _forward(picture: Floats, table: Integers, parameters: Floats) -> Floats:
    maps = _rectified_maximum(_convolve(picture, table[0], parameters))
    for block in range(1, len(table), 2):
        inner = _convolve(maps, table[block], parameters)
        _rectify(inner)
        maps = _with_shortcut(_convolve(inner, table[block + 1], parameters), maps, table[block, 3])
        _rectify(maps)
    return maps


@kernel
def _convolve(maps: Floats, layer: Integers, parameters: Floats) -> Floats:
    start, filters, side, stride, padding = layer[0], layer[1], layer[2], layer[3], layer[4]
    size, _, channels = maps.shape
    across, length = (size + 2 * padding - side) // stride + 1, side * side * channels
    end, flat = start + length * filters, maps.ravel()
    matrix, biases = parameters[start:end].reshape(length, filters), parameters[end:]
    result = np.empty((across * across, filters), np.float32)
    patches = np.empty((min(len(result), _PLACES_AT_ONCE), length), np.float32)
    for done in range(0, len(result), len(patches)):
        count = min(len(patches), len(result) - done)
        for place in range(count):
            y, x = divmod(done + place, across)
            _gather(flat, size, channels, y * stride - padding, x * stride - padding, side, patches[place])
        np.dot(patches[:count], matrix, result[done : done + count])
    for place in range(len(result)):
        for i in range(filters):
            result[place, i] += biases[i]
    return result.reshape(across, across, filters)


@kernel
def _gather(flat: Floats, size: int, channels: int, top: int, left: int, side: int, patch: Floats) -> None:
    """Copy one square of the maps, which is 0 beyond their edge."""
    if min(top, left) < 0 or max(top, left) + side > size:
        for i in range(len(patch)):
            patch[i] = 0
    first, last = max(-left, 0), min(side, size - left)
    for row in range(max(-top, 0), min(side, size - top)):
        # Unsigned, so that Numba need not allow for negative indices, and the copy vectorises.
        source = np.uint64(((top + row) * size + left + first) * channels)
        target = np.uint64((row * side + first) * channels)
        for i in range(np.uint64((last - first) * channels)):
            patch[target + i] = flat[source + i]


@kernel
def _rectify(maps: Floats) -> None:
    flat = maps.ravel()
    for i in range(len(flat)):
        flat[i] = max(flat[i], np.float32(0))


@kernel
def _rectified_maximum(maps: Floats) -> Floats:
    """ReLU and max pooling, over 3 x 3 squares with a stride of 2."""
    across = (len(maps) - 3) // 2 + 1
    result = np.zeros((across, across, maps.shape[2]), np.float32)
    for y in range(across):
        for x in range(across):
            for near in range(9):
                source, target = maps[2 * y + near // 3, 2 * x + near % 3], result[y, x]
                for i in range(len(target)):
                    target[i] = max(target[i], source[i])
    return result


@kernel
def _with_shortcut(branch: Floats, maps: Floats, stride: int) -> Floats:
    """The branch plus the maps, averaged over squares of `stride`. dlib pads the smaller term with zeros."""
    across, share = len(maps) // stride, np.float32(1 / stride**2)
    result = np.zeros((across, across, branch.shape[2]), np.float32)
    for y in range(len(branch)):
        for x in range(len(branch)):
            for i in range(branch.shape[2]):
                result[y, x, i] = branch[y, x, i]
    for y in range(across * stride):
        for x in range(across * stride):
            source, target = maps[y, x], result[y // stride, x // stride]
            for i in range(len(source)):
                target[i] += share * source[i]
    return result
