"""Packing an observation as features: its identity statistics, and which pixels are missing."""

from abc import ABC, abstractmethod
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np

from engine.arrays import Booleans, Floats
from engine.models.liv.evidence import Pooled, Statistics
from engine.systems.pixels.missing import MaskedModels
from engine.systems.pixels.observation import Observation
from engine.systems.pixels.values import SHAPE
from engine.systems.vectors import VectorLayout

_PIXELS = SHAPE[0] * SHAPE[1]
_WORDS = _PIXELS // 16 + 1


class PixelFeatures(NamedTuple):
    row: Floats
    """The sample, as its model encodes it."""
    precision: Floats
    """The lower triangle of the sample's precision A. It is empty with `SharedPrecisions`."""
    missing: Floats
    """Numbers of 16 bits: a bit for each hidden pixel, then one for grey."""


class Encoding(ABC):
    def __init__(self, precision_length: int) -> None:
        self._layout = VectorLayout(PixelFeatures, (-1,), (precision_length,), (_WORDS,))

    @abstractmethod
    def encode(self, seen: Observation) -> Floats: ...

    @abstractmethod
    def pool(self, features: Floats) -> Pooled: ...

    @abstractmethod
    def summarise(self, features: Floats) -> Floats: ...

    def coverage(self, features: Floats) -> float:
        """The share of the face that at least one of these samples shows."""
        return 1 - float(_bits(self._layout.unpack(features).missing)[:, :_PIXELS].all(axis=0).mean())


class SharedPrecisions(Encoding):
    """For faces whose precision A depends only on their missing pixels and colours, and so is not stored."""

    def __init__(self, models: MaskedModels) -> None:
        super().__init__(0)
        self._models = models

    def encode(self, seen: Observation) -> Floats:
        return self._layout.pack(
            PixelFeatures(seen.model.encode(seen.values[None]), np.empty(0), _missing(seen))
        )

    def pool(self, features: Floats) -> Pooled:
        return reduce(add, (self._pool_alike(self._layout.unpack(alike)) for alike in self._alike(features)))

    def summarise(self, features: Floats) -> Floats:
        """The mean of the largest set of frames that miss the same pixels and colours."""
        return max(self._alike(features), key=len).mean(axis=0, dtype=np.float64)

    def _pool_alike(self, alike: PixelFeatures) -> Pooled:
        bits = _bits(alike.missing[0])
        hidden = bits[:_PIXELS].reshape(SHAPE[:2]) if bits[:_PIXELS].any() else None
        return self._models.of(bool(bits[_PIXELS]), hidden).pool(alike.row)

    def _alike(self, features: Floats) -> list[Floats]:
        groups: dict[bytes, list[int]] = {}
        for row, missing in enumerate(self._layout.unpack(features).missing):
            groups.setdefault(missing.tobytes(), []).append(row)
        return [features[rows] for rows in groups.values()]


class OwnPrecisions(Encoding):
    """For inferred occlusions and motions, which give each face a different A. The features store it."""

    def __init__(self, size: int) -> None:
        self._triangle = np.tri(size, dtype=bool)
        super().__init__(size * (size + 1) // 2)

    def encode(self, seen: Observation) -> Floats:
        statistics = seen.statistics
        precision = statistics.precision if statistics.precision.ndim == 2 else np.diag(statistics.precision)
        row = np.append(statistics.linear, statistics.base)
        return self._layout.pack(PixelFeatures(row, precision[self._triangle], _missing(seen)))

    def pool(self, features: Floats) -> Statistics:
        fields, lower = self._layout.unpack(features), np.zeros(self._triangle.shape)
        lower[self._triangle] = fields.precision.sum(axis=0, dtype=np.float64)
        below = np.tril(lower, -1)
        return Statistics.of_rows(lower + below.T if below.any() else np.diag(lower).copy(), fields.row)

    def summarise(self, features: Floats) -> Floats:
        """The mean of all frames. A pixel is missing if it is missing in more than half of them."""
        fields = self._layout.unpack(features)
        mostly = _words(2 * _bits(fields.missing).sum(axis=0) > len(features))
        return self._layout.pack(
            PixelFeatures(fields.row.mean(axis=0), fields.precision.mean(axis=0), mostly)
        )


def _missing(seen: Observation) -> Floats:
    bits = np.zeros(16 * _WORDS, bool)
    bits[:_PIXELS], bits[_PIXELS] = False if seen.hidden is None else seen.hidden.ravel(), seen.grey
    return _words(bits)


def _words(bits: Booleans) -> Floats:
    return np.packbits(bits).view(">u2").astype(np.float32)


def _bits(words: Floats) -> Booleans:
    return np.unpackbits(np.ascontiguousarray(words, ">u2").view(np.uint8), axis=-1).view(bool)
