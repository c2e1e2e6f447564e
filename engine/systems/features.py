"""The features of faces: the scorer's vector, the quality losses and the occasion of each."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from engine.arrays import Booleans, Floats
from engine.errors import InputError
from engine.files.media.occasion import Occasion
from engine.vision.quality import QualityFactor

VERSION = 2
"""Increase it whenever the packed form changes, so that cached features are computed again."""
_YEAR_2000 = 946_684_800  # minutes are counted from it, since single precision must hold them
_SOURCE_CODES = 1 << 24
_HOUR = 60


@dataclass(frozen=True, eq=False)
class Features:
    """The features of n faces, with a row for each."""

    embeddings: Floats
    """(n, d): the vectors from `Scorer.extract`."""
    quality_losses: Floats
    """(n, quality factors): from `Quality.quality_losses`, in the order of `QualityFactor`."""
    occasions: Floats
    """(n, 2): the source's code, which is negative for a video that names no camera, and the minute.
    Each is 0 if unknown."""

    def __post_init__(self) -> None:
        for name, values in vars(self).items():
            object.__setattr__(self, name, view := np.ascontiguousarray(values, np.float32).view())
            view.flags.writeable = False

    @classmethod
    def of_face(
        cls, embedding: Floats, quality_losses: dict[QualityFactor, float], occasion: Occasion
    ) -> Self:
        code = 1 + zlib.crc32(occasion.camera.encode(errors="replace")) % (_SOURCE_CODES - 1)
        source = 0 if not occasion.source else code if occasion.names_camera else -code
        minute = 0 if occasion.time is None else (occasion.time - _YEAR_2000) / 60
        return cls(
            embedding[None],
            np.array([[quality_losses[factor] for factor in QualityFactor]]),
            np.array([[source, minute]]),
        )

    @classmethod
    def of(cls, features: "FeaturesLike") -> "Features":
        """`Features` as they are, or unpacked from one or more rows of `packed`."""
        if isinstance(features, Features):
            return features
        rows = np.atleast_2d(features)
        if rows.size == 0:
            raise InputError("There is no face to compare. Give at least one.")
        return cls(*np.split(rows, [-2 - len(QualityFactor), -2], axis=1))

    @classmethod
    def joined(cls, parts: Sequence["Features"]) -> "Features":
        if not parts:
            raise InputError("There is no face to compare. Give at least one.")
        return (
            parts[0]
            if len(parts) == 1
            else cls(*map(np.concatenate, zip(*(vars(x).values() for x in parts), strict=True)))
        )

    def packed(self) -> Floats:
        """A row for each face, as the public API and the caches hold them."""
        return np.hstack([self.embeddings, self.quality_losses, self.occasions])

    def __len__(self) -> int:
        return len(self.embeddings)

    @property
    def distinct(self) -> int:
        return len({row.tobytes() for row in self.embeddings})

    def take(self, rows: Sequence[int] | np.ndarray | slice) -> "Features":
        return Features(self.embeddings[rows], self.quality_losses[rows], self.occasions[rows])

    def with_embeddings(self, embeddings: Floats) -> Self:
        return replace(self, embeddings=embeddings)


FeaturesLike = Features | Floats
"""Features, or the vectors of `System.describe`."""


def on_one_occasion(first: Floats, second: Floats) -> Booleans:
    """(n, k): which of two sets of `Features.occasions` are one video, or one camera within the hour."""
    (source, minute), (other, then) = first.T[..., None], second.T
    within_the_hour = (minute != 0) & (then != 0) & (np.abs(minute - then) <= _HOUR)
    return (source == other) & ((other < 0) | ((other > 0) & within_the_hour))
