"""k-means, which gives EM its starting points."""

import numpy as np

from engine.arrays import Floats, Integers
from engine.errors import InputError

_ROUNDS = 20  # enough to converge on a few hundred people
_ROUGH_ROUNDS = 3  # for many Gaussians, where EM does the rest
_POINTS_PER_CENTRE = 100


def balanced_clusters(points: Floats, count: int, smallest: int) -> Integers:
    """Label at least `count * smallest` points with `count` groups, none with fewer than `smallest` members.

    Groups of equal size are refined for as long as they all stay large enough.
    """
    labels = _equal_groups(points, count)
    return _kmeans(points, labels, _means(points, labels, points[:count]), _ROUNDS, smallest)[0]


def spread_centres(points: Floats, count: int, random: np.random.Generator) -> Floats:
    """(count, d): rough centres among (n, d) points."""
    if len(points) < count:
        raise InputError(
            f"{len(points)} observations are too few for {count} Gaussians. "
            "Add pictures or use fewer Gaussians."
        )
    subset = points[random.permutation(len(points))[: _POINTS_PER_CENTRE * count]]
    return _kmeans(subset, np.full(len(subset), -1), subset[:count], _ROUGH_ROUNDS, smallest=0)[1]


def _kmeans(
    points: Floats, labels: Integers, centres: Floats, rounds: int, smallest: int
) -> tuple[Integers, Floats]:
    for _ in range(rounds):
        nearest = (points @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)
        if np.array_equal(nearest, labels) or np.bincount(nearest, minlength=len(centres)).min() < smallest:
            break
        labels, centres = nearest, _means(points, nearest, centres)
    return labels, centres


def _means(points: Floats, labels: Integers, if_empty: Floats) -> Floats:
    totals, sizes = np.zeros_like(if_empty), np.bincount(labels, minlength=len(if_empty))[:, None]
    np.add.at(totals, labels, points)
    return np.where(sizes > 0, totals / np.maximum(sizes, 1), if_empty).astype(points.dtype)


def _equal_groups(points: Floats, count: int) -> Integers:
    """Label groups of equal size, by recursively cutting across the direction of greatest variance."""
    labels = np.zeros(len(points), np.intp)
    if count == 1:
        return labels
    centred = points - points.mean(axis=0)
    direction = centred[(centred**2).sum(axis=1).argmax()]
    for _ in range(_ROUNDS):
        direction = centred.T @ (centred @ direction)
        direction /= np.abs(direction).max() or 1.0
    low, high = np.split(
        np.argsort(centred @ direction, kind="stable"), [len(points) * (count // 2) // count]
    )
    labels[low] = _equal_groups(points[low], count // 2)
    labels[high] = count // 2 + _equal_groups(points[high], count - count // 2)
    return labels
