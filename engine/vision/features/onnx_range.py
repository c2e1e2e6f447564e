"""Inferring the range of pixel values that an ONNX network expects.

The input is followed through any arithmetic with constants before the first learned layer. Such arithmetic
maps pixels to about -1 to 1, so it reveals the input range. If there is none, the size of the first layer's
weights shows whether they expect values from -1 to 1.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.errors import ModelError

if TYPE_CHECKING:
    from onnx import NodeProto, ValueInfoProto

Range = tuple[float, float]
BYTES, UNIT, CENTRED = (0.0, 255.0), (0.0, 1.0), (-1.0, 1.0)

_ARITHMETIC = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Div": np.divide}
_KEEPS_RANGE = {"Identity", "Cast", "Transpose", "Reshape", "Flatten", "Pad", "Resize", "AveragePool"}
_LEARNED = {"Conv", "Gemm", "MatMul"}
# Standardised pixels reach about 2.6, and a first layer for them has filters of a norm near 1. A layer for
# bytes has filters 128 times smaller, but so may one shrunk by weight decay, so small filters decide nothing.
_WIDEST, _NARROWEST, _SHORTEST_FILTER = 6.0, 0.9, 0.05


class Interface(NamedTuple):
    input_shape: tuple[int, ...]
    """The input's dimensions, with 0 for a dynamic one."""
    output: str
    """The name of the first output."""
    gives_length: bool
    """Whether the network also outputs one number, the embedding's norm."""


def expected_range(content: bytes) -> Range | None:
    """`BYTES`, `UNIT` or `CENTRED`, or None if the network leaves it open."""
    with _as_model_error(), np.errstate(all="ignore"):
        return _Graph(content).expected_range()


def interface(content: bytes) -> Interface:
    with _as_model_error():
        graph = _Graph(content)
        first, *others = graph.outputs
        return Interface(_shape(graph.input), first.name, any(_shape(each)[-1:] == (1,) for each in others))


@contextmanager
def _as_model_error() -> Iterator[None]:
    from google.protobuf.message import DecodeError

    try:
        yield
    except (DecodeError, ValueError, IndexError, TypeError, StopIteration) as error:
        raise ModelError("It is not an ONNX network, or it is damaged.") from error


class _Graph:
    def __init__(self, content: bytes) -> None:
        import onnx  # slow to import

        graph = onnx.load_model_from_string(content).graph
        self._tensors = {tensor.name: tensor for tensor in graph.initializer}
        self._users: dict[str, list[NodeProto]] = defaultdict(list)
        for node in graph.node:
            if node.op_type == "Constant":
                self._tensors[node.output[0]] = node.attribute[0].t
            for name in node.input if node.op_type != "Shape" else ():
                self._users[name].append(node)
        self.input = next(each for each in graph.input if each.name not in self._tensors)
        self.outputs = list(graph.output)

    def expected_range(self) -> Range | None:
        name, ends = self.input.name, np.array([BYTES, UNIT, CENTRED])
        untouched = ends
        while len(users := self._users.pop(name, [])) == 1:
            (node,) = users
            constant = next((self._values(each) for each in node.input if each != name), None)
            if node.op_type in _ARITHMETIC and constant is not None:
                terms = (ends, constant.mean()) if node.input[0] == name else (constant.mean(), ends)
                ends = _ARITHMETIC[node.op_type](*terms)
            elif node.op_type in _LEARNED and np.allclose(ends, untouched):
                return CENTRED if self._filter_length(node, constant) >= _SHORTEST_FILTER else None
            elif node.op_type not in _KEEPS_RANGE:
                break
            name = node.output[0]
        return None if np.allclose(ends, untouched) else _range_brought_near_zero(ends)

    def _filter_length(self, node: "NodeProto", weights: Floats | None) -> float:
        """The RMS norm of the layer's filters, with any following batch normalisation folded in."""
        if weights is None:
            return 0.0
        filters = weights.T if node.op_type == "MatMul" else weights
        squares = (filters.reshape(len(filters), -1) ** 2).sum(axis=1)
        for after in self._users[node.output[0]]:
            if after.op_type == "BatchNormalization":
                factors, variances = self._values(after.input[1]), self._values(after.input[4])
                if factors is not None and variances is not None:
                    squares = squares * factors**2 / (variances + 1e-5)
        return float(np.sqrt(squares.mean()))

    def _values(self, name: str) -> Floats | None:
        """The values of a constant float tensor, else None. Tensors in external files are never opened."""
        from onnx import TensorProto, numpy_helper

        tensor, reals = self._tensors.get(name), (TensorProto.FLOAT16, TensorProto.FLOAT, TensorProto.DOUBLE)
        if tensor is None or tensor.data_type not in reals or tensor.data_location == TensorProto.EXTERNAL:
            return None
        values = numpy_helper.to_array(tensor)
        return values.astype(np.float64) if values.size else None


def _shape(value: "ValueInfoProto") -> tuple[int, ...]:
    """A tensor's dimensions, with 0 for a dynamic one, for which some exporters write -1."""
    return tuple(max(size.dim_value, 0) for size in value.type.tensor_type.shape.dim)


def _range_brought_near_zero(ends: Floats) -> Range | None:
    """The input range that the arithmetic maps near zero, given the (3, 2) mapped ends of all three."""
    widths, offsets = np.ptp(ends, axis=1), np.abs(ends.mean(axis=1))
    centred = offsets < widths / 4
    if centred[0] or _NARROWEST <= widths[0] <= _WIDEST:
        return BYTES
    return UNIT if centred[1] and _NARROWEST <= widths[1] <= _WIDEST else None
