"""The range of pixel values that an ONNX network expects, read from what it does to its input.

The input is followed through the arithmetic with constants that comes before the first learned layer. Such
arithmetic is there to bring pixels near -1 to 1, so it tells which range it starts from. Without any, the
first layer's weights tell whether they are meant for values of that size.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.errors import ModelError

Range = tuple[float, float]
BYTES, UNIT, CENTRED = (0.0, 255.0), (0.0, 1.0), (-1.0, 1.0)

_ARITHMETIC = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Div": np.divide}
_KEEPS_RANGE = {"Identity", "Cast", "Transpose", "Reshape", "Flatten", "Pad", "Resize", "AveragePool"}
_LEARNED = {"Conv", "Gemm", "MatMul"}
_TYPES = {1: "<f4", 10: "<f2", 11: "<f8"}
# Standardised pixels reach about 2.6, and a first layer for them has filters of a length near 1. One for
# bytes has filters 128 times shorter, but so may one that weight decay has worn down: that is left open.
_WIDEST, _NARROWEST, _SHORTEST_FILTER = 6.0, 0.9, 0.05


class _Node(NamedTuple):
    operator: str
    inputs: list[str]
    output: str


class Interface(NamedTuple):
    input_shape: tuple[int, ...]
    """With 0 for a size that is left open."""
    output: str
    """The name of the first."""
    gives_length: bool
    """Whether one number comes out beside the embedding."""


def expected_range(content: bytes) -> Range | None:
    """`BYTES`, `UNIT` or `CENTRED`, or None if the network leaves it open."""
    with _explained(), np.errstate(all="ignore"):
        return _Graph(content).expected_range()


def interface(content: bytes) -> Interface:
    with _explained():
        graph = _Graph(content)
        first, *others = graph.outputs
        return Interface(
            _shape(graph.input), _text(first[1][0]), any(_shape(each)[-1:] == (1,) for each in others)
        )


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (ValueError, IndexError, TypeError, AttributeError, StopIteration) as error:
        raise ModelError("It is no ONNX network, or it is damaged.") from error


class _Graph:
    def __init__(self, content: bytes) -> None:
        graph = _fields(_fields(memoryview(content))[7][0])
        self._tensors = {_text(tensor[8][0]): tensor for tensor in map(_fields, graph[5])}
        self._users: dict[str, list[_Node]] = defaultdict(list)
        for fields in map(_fields, graph[1]):
            node = _Node(_text(fields[4][0]), [_text(name) for name in fields[1]], _text(fields[2][0]))
            if node.operator == "Constant" and (tensor := _fields(fields[5][0])[5]):
                self._tensors[node.output] = _fields(tensor[0])
            for name in node.inputs if node.operator != "Shape" else ():
                self._users[name].append(node)
        self.input = next(each for each in map(_fields, graph[11]) if _text(each[1][0]) not in self._tensors)
        self.outputs = list(map(_fields, graph[12]))

    def expected_range(self) -> Range | None:
        name, ends = _text(self.input[1][0]), np.array([BYTES, UNIT, CENTRED])
        untouched = ends
        while len(users := self._users.pop(name, [])) == 1:
            (node,) = users
            constant = next((self._values(each) for each in node.inputs if each != name), None)
            if node.operator in _ARITHMETIC and constant is not None:
                terms = (ends, constant.mean()) if node.inputs[0] == name else (constant.mean(), ends)
                ends = _ARITHMETIC[node.operator](*terms)
            elif node.operator in _LEARNED and np.allclose(ends, untouched):
                return CENTRED if self._filter_length(node, constant) >= _SHORTEST_FILTER else None
            elif node.operator not in _KEEPS_RANGE:
                break
            name = node.output
        return None if np.allclose(ends, untouched) else _range_brought_near_zero(ends)

    def _filter_length(self, node: _Node, weights: Floats | None) -> float:
        """The root mean square over the filters, with a batch normalisation that follows folded in."""
        if weights is None:
            return 0.0
        filters = weights.T if node.operator == "MatMul" else weights
        squares = (filters.reshape(len(filters), -1) ** 2).sum(axis=1)
        for after in self._users[node.output]:
            if after.operator == "BatchNormalization":
                factors, variances = self._values(after.inputs[1]), self._values(after.inputs[4])
                if factors is not None and variances is not None:
                    squares = squares * factors**2 / (variances + 1e-5)
        return float(np.sqrt(squares.mean()))

    def _values(self, name: str) -> Floats | None:
        """Of a constant tensor of real numbers."""
        tensor = self._tensors.get(name)
        if tensor is None or tensor[2][0] not in _TYPES:
            return None
        values = np.frombuffer(b"".join(tensor[9] or tensor[4] or tensor[10]), _TYPES[tensor[2][0]])
        shape = [size for each in tensor[1] for size in ([each] if isinstance(each, int) else _numbers(each))]
        return values.astype(np.float64).reshape(shape) if values.size else None


def _shape(value: dict[int, list[Any]]) -> tuple[int, ...]:
    """Of an input or output: the sizes in the shape of its type's tensor."""
    for field in (2, 1, 2):
        value = _fields(value[field][0] if value[field] else memoryview(b""))
    sizes = (next(iter(_fields(each)[1]), 0) for each in value[1])
    return tuple(size if size < 1 << 63 else 0 for size in sizes)  # some exporters write -1


def _range_brought_near_zero(ends: Floats) -> Range | None:
    """From the (3, 2) ends of the three ranges, as the arithmetic leaves them."""
    widths, offsets = np.ptp(ends, axis=1), np.abs(ends.mean(axis=1))
    centred = offsets < widths / 4
    if centred[0] or _NARROWEST <= widths[0] <= _WIDEST:
        return BYTES
    return UNIT if centred[1] and _NARROWEST <= widths[1] <= _WIDEST else None


def _fields(message: memoryview) -> dict[int, list[Any]]:
    """A protocol buffer's values by the number of their field: whole numbers, or else bytes."""
    fields: dict[int, list[Any]] = defaultdict(list)
    place = 0
    while place < len(message):
        key, place = _number(message, place)
        value: Any
        if key % 8 == 0:
            value, place = _number(message, place)
        else:
            length, start = (
                _number(message, place) if key % 8 == 2 else ({1: 8, 5: 4}.get(key % 8, -1), place)
            )
            if not 0 <= length <= len(message) - start:
                raise ValueError("a field runs past the end")
            value, place = message[start : start + length], start + length
        fields[key // 8].append(value)
    return fields


def _number(message: memoryview, place: int) -> tuple[int, int]:
    """Seven bits a byte, lowest first, and the place after them."""
    value = 0
    for count in range(10):
        value |= (message[place + count] & 0x7F) << 7 * count
        if message[place + count] < 0x80:
            return value, place + count + 1
    raise ValueError("a number has no end")


def _numbers(packed: memoryview) -> list[int]:
    numbers, place = [], 0
    while place < len(packed):
        number, place = _number(packed, place)
        numbers.append(number)
    return numbers


def _text(field: memoryview) -> str:
    return str(field, "utf-8")
