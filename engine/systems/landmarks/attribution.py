"""Splitting a claim's raw ratio among the parts of the face."""

from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np

from engine.arrays import Booleans, Floats
from engine.models.liv.evidence import Statistics
from engine.systems.landmarks.visible import Encoder, VisibleModels, best_pattern
from engine.vision.features.sites import PART_REGIONS, PARTS

Frames = Sequence[tuple[Floats, Booleans]]
"""The parts of each frame of one sample, and which regions show in it."""


class ClaimSide(NamedTuple):
    encoder: Encoder
    centred: Floats
    """The mean of the frames with the best pattern, each centred and normalised in length."""
    visible: Booleans

    @classmethod
    def of(cls, models: VisibleModels, frames: Frames) -> "ClaimSide":
        pattern = best_pattern([visible.tobytes() for _, visible in frames])
        encoder, selected = (
            models.encoder(pattern),
            [parts for parts, visible in frames if visible.tobytes() == pattern],
        )
        scaled = [
            (parts.ravel() - encoder.mean) / encoder.length(encoder.encode(parts)[0]) for parts in selected
        ]
        return cls(encoder, np.mean(scaled, axis=0), np.frombuffer(pattern, bool))

    @property
    def statistics(self) -> Statistics:
        return Statistics(self.encoder.precision, self.encoder.encode(self.centred + self.encoder.mean)[0])


def part_terms(gallery: Sequence[ClaimSide], probe: Sequence[ClaimSide]) -> Floats:
    """(PARTS,): each part's `b' (E[h | both sides] - E[h | b's side]) / 2`, summed over the two sides.

    A part that either side hides is NaN.
    """
    pools = [reduce(add, (each.statistics for each in side)) for side in (gallery, probe)]
    terms, joint = np.zeros(PARTS), (pools[0] + pools[1]).posterior()
    for side, pool in zip((gallery, probe), pools, strict=True):
        for sample in side:
            terms += (sample.centred * sample.encoder.pull(joint - pool.posterior())).reshape(PARTS, -1).sum(
                axis=1
            ) / 2
        terms[~np.any([sample.visible for sample in side], axis=0)[PART_REGIONS]] = np.nan
    return terms
