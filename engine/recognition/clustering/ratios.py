"""The log ratio of every two faces of an album.

A calibration must do for any room and any company, so it is cautious. A large album shows how its own
strangers score, and so how much of that caution it can do without.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from engine.arrays import Floats
from engine.progress import Progress, ProgressStep
from engine.systems.conditions import Condition
from engine.systems.features import Features
from engine.systems.system import System

_TRUSTED_STRANGERS = 40  # how many pairs the calibration is worth to an album, and the album to a face
_LARGEST = 50.0  # keeps the exponential finite
_LIKELY_MATCH = 0.7  # among N faces, a ratio of N to this power is more often a match than not
_CLEAR_MATCH = 0.9  # and to this power, it seldom is anything else


class AlbumRatios(NamedTuple):
    pairs: Floats
    """(n, n): averaged over which face is enrolled, and 0 for a face with itself."""
    shared: float
    """The share of the pairs that are known or said to share a camera, room and light."""


def album_ratios(
    system: System, features: Sequence[Features], condition: str, progress: Progress
) -> AlbumRatios:
    count = len(features)
    everybody = system.stack([system.enrol(row) for row in features])
    ratios, shares = np.empty((count, count)), np.zeros((count, count))
    for face, row in enumerate(features):
        progress(ProgressStep("Comparing faces", face, count))
        scores = system.score(everybody, row, condition)
        ratios[face] = scores.llr
        if scores.conditioned is not None and system.knows_conditions:
            shares[face] = (
                scores.conditioned.shared if condition == Condition.AUTO else condition == Condition.SAME
            )
    pairs = squareform(ratios + ratios.T, checks=False) / 2
    if system.calibrated and count > 2:
        return AlbumRatios(surplus_shared(squareform(pairs + spare_caution(pairs))), float(shares.mean()))
    return AlbumRatios(squareform(pairs), float(shares.mean()))


def surplus_shared(pairs: Floats) -> Floats:
    """(n, n): each face's clear matches share what their log ratios have beyond a clear match's.

    The photos of one sitting match each other far better than the same person's other days do, and would
    otherwise make a group of their own. A lone pair loses nothing.
    """
    surplus = (pairs - _CLEAR_MATCH * np.log(len(pairs))).clip(0)
    matches = np.count_nonzero(surplus, axis=1).clip(1)
    return pairs - surplus + surplus / np.sqrt(matches[:, None] * matches)


def spare_caution(pairs: Floats) -> Floats:
    """What to add to the log ratio of each pair, both in SciPy's condensed order.

    If ratios are true, those of strangers average 1. Faces count as strangers unless average linkage joins
    them. Matches that it misses raise the average, so the result is never negative. A common kind of face
    scores higher with strangers, so each face has its own average, drawn towards the album's.
    """
    tree = linkage(pairs.max() - pairs, "average")
    labels = fcluster(tree, pairs.max() - _LIKELY_MATCH * np.log(len(tree) + 1), "distance")
    strangers = labels[:, None] != labels
    totals = (np.exp(squareform(pairs).clip(max=_LARGEST)) * strangers).sum(axis=1)
    counts = strangers.sum(axis=1)
    usual = min((totals.sum() / 2 + _TRUSTED_STRANGERS) / (counts.sum() / 2 + _TRUSTED_STRANGERS), 1)
    own = -np.log((totals + _TRUSTED_STRANGERS * usual) / (counts + _TRUSTED_STRANGERS)).clip(max=0)
    return squareform(own[:, None] + own, checks=False) / 2
