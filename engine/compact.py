"""Matrices in 16-bit fixed point. Products with them are limited by memory bandwidth, so fewer bytes help."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from engine.arrays import Floats, Integers
from engine.kernels import kernel


class CompactMatrices:
    """A (groups, outputs, inputs) stack of matrices, as int16 `counts` times a float32 unit for each row.

    A row's unit is its largest absolute weight divided by 32767.
    """

    def __init__(self, matrices: Floats) -> None:
        self._units = (np.abs(matrices).max(axis=2) / np.iinfo(np.int16).max + 1e-30).astype(
            np.float32, order="C"
        )
        self._counts = np.rint(matrices / self._units[..., None]).astype(np.int16, order="C")

    @classmethod
    def stored(cls, arrays: Mapping[str, Any], name: str) -> Self:
        """Rebuild the matrices from the model file's arrays that the method `arrays` returned."""
        self = cls.__new__(cls)
        self._counts, self._units = (np.ascontiguousarray(arrays[f"{name}.{x}"]) for x in ("counts", "units"))
        if (*self._units.shape, self._counts.shape[2]) != self._counts.shape:  # the kernel checks no bounds
            raise ValueError(f"the counts and units of {name} differ in size")
        return self

    def arrays(self, name: str) -> dict[str, Any]:
        """The named arrays to store in a model file."""
        return {f"{name}.counts": self._counts, f"{name}.units": self._units}

    @property
    def shape(self) -> tuple[int, ...]:
        return self._counts.shape

    def expanded(self, outputs: slice) -> Floats:
        """The rows `outputs` of every matrix, in single precision."""
        return self._counts[:, outputs] * self._units[:, outputs, None]

    def times(self, vectors: Floats) -> Floats:
        """Multiply by (n, groups, inputs) float32 vectors, and return (n, groups, outputs) flattened."""
        groups, outputs, inputs = self._counts.shape
        vectors = vectors.reshape(-1, groups, inputs)
        products = np.empty((len(vectors), groups, outputs), np.float32)
        _multiply(self._counts, vectors, products)
        products *= self._units
        return products.reshape(-1)


@kernel
def _multiply(counts: Integers, vectors: Floats, products: Floats) -> None:
    """Multiply four widely spaced rows at a time, which reads memory about 1.5 times as fast as one row."""
    outputs = counts.shape[1]
    quarter = (outputs + 3) // 4
    for group in range(counts.shape[0]):
        for a in range(quarter):
            b, c, d = (a + quarter) % outputs, (a + 2 * quarter) % outputs, (a + 3 * quarter) % outputs
            for index in range(vectors.shape[0]):
                first = second = third = fourth = np.float32(0)
                for i in range(counts.shape[2]):
                    value = vectors[index, group, i]
                    first += np.float32(counts[group, a, i]) * value
                    second += np.float32(counts[group, b, i]) * value
                    third += np.float32(counts[group, c, i]) * value
                    fourth += np.float32(counts[group, d, i]) * value
                products[index, group, a], products[index, group, b] = first, second
                products[index, group, c], products[index, group, d] = third, fourth
