"""Features that have several parts, as the one vector that galleries and evaluations cache."""

import math
from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

import numpy as np

from engine.arrays import Floats

Fields = TypeVar("Fields")


def mean_row(rows: np.ndarray) -> Floats:
    """The mean of (n, d) rows. For the few rows of a video frame, this is faster than `np.mean`."""
    return rows[0] if len(rows) == 1 else np.add.reduce(rows) / len(rows)


class VectorLayout(Generic[Fields]):
    """Lays the fields of a named tuple end to end. One shape may be (-1,): all that the others leave."""

    def __init__(self, fields: Callable[..., Fields], *shapes: tuple[int, ...]) -> None:
        sizes = [math.prod(shape) for shape in shapes]
        free = sizes.index(-1) if -1 in sizes else len(sizes)
        # The fields after the one of free length are counted from the end.
        edges = [sum(sizes[:i]) if i <= free else -sum(sizes[i:]) or None for i in range(len(sizes) + 1)]
        self._fields = fields
        self._places = [
            (edges[i] if not shape else slice(edges[i], edges[i + 1]), shape if len(shape) > 1 else None)
            for i, shape in enumerate(shapes)
        ]

    @staticmethod
    def pack(fields: Iterable[np.ndarray]) -> Floats:
        return np.concatenate(tuple(fields), axis=None, dtype=np.float32)

    def unpack(self, features: Floats) -> Fields:
        """Views of (..., d) features, with the same leading axes."""
        leading = features.shape[:-1]
        return self._fields(
            *[
                features[..., place].reshape(leading + shape) if shape else features[..., place]
                for place, shape in self._places
            ]
        )
