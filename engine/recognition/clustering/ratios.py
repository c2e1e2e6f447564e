"""The log-likelihood ratio of every pair of faces in an album.

A system's calibration must hold in any condition and population, so its ratios are conservative. A large
album has many impostor pairs, which show by how much its ratios can be raised.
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

_PRIOR_PAIRS = 40  # the weight, in pairs, of the prior on an album's and on a face's mean impostor ratio
_LARGEST_LLR = 50.0  # keeps the exponential finite
_LIKELY_MATCH = 0.7  # among N faces, a ratio of N to this power is more often a match than not
_CLEAR_MATCH = 0.9  # a ratio of N to this power is nearly always a match


class AlbumRatios(NamedTuple):
    pairs: Floats
    """(n, n): averaged over which face is enrolled, and 0 for a face with itself."""
    shared: float
    """The share of the pairs that are known or declared to share a condition."""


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
        return AlbumRatios(
            discount_clear_matches(squareform(pairs + impostor_offsets(pairs))), float(shares.mean())
        )
    return AlbumRatios(squareform(pairs), float(shares.mean()))


def discount_clear_matches(pairs: Floats) -> Floats:
    """Discount the (n, n) log ratios of clear matches: a face's matches share the excess above that level.

    The photos of one session match each other far better than they match the person's other sessions, and
    would otherwise form a separate cluster. An isolated pair is not discounted.
    """
    surplus = (pairs - _CLEAR_MATCH * np.log(len(pairs))).clip(0)
    matches = np.count_nonzero(surplus, axis=1).clip(1)
    return pairs - surplus + surplus / np.sqrt(matches[:, None] * matches)


def impostor_offsets(pairs: Floats) -> Floats:
    """The offset to add to each pair's log ratio. Both arrays are in SciPy's condensed order.

    Calibrated likelihood ratios of impostor pairs average 1, so the offset is minus the log of their observed
    average. Pairs count as impostors unless average linkage joins them. Missed matches raise the average, so
    the offset is never allowed below 0. A common kind of face scores higher with impostors, so each face has
    its own average, shrunk towards the album's.
    """
    tree = linkage(pairs.max() - pairs, "average")
    labels = fcluster(tree, pairs.max() - _LIKELY_MATCH * np.log(len(tree) + 1), "distance")
    strangers = labels[:, None] != labels
    totals = (np.exp(squareform(pairs).clip(max=_LARGEST_LLR)) * strangers).sum(axis=1)
    counts = strangers.sum(axis=1)
    album_average = min((totals.sum() / 2 + _PRIOR_PAIRS) / (counts.sum() / 2 + _PRIOR_PAIRS), 1)
    offsets = -np.log((totals + _PRIOR_PAIRS * album_average) / (counts + _PRIOR_PAIRS)).clip(max=0)
    return squareform(offsets[:, None] + offsets, checks=False) / 2
