"""The linear subspaces of Eigenfaces (PCA) and Fisherfaces (PCA, then LDA)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import eigh

from engine.arrays import Floats, Integers
from engine.errors import InputError
from engine.norms import unit_length

# Directions with less than this share of the first one's variance are rounding error.
_RANK_TOLERANCE = 1e-5


@dataclass(frozen=True, eq=False)
class Subspace:
    mean: Floats
    """(d,): the mean training vector."""
    basis: Floats
    """(k, d): directions of unit length, the most informative first."""
    scales: Floats
    """(k,): the spread along each direction that counts as one unit of distance."""

    def __post_init__(self) -> None:
        if self.basis.shape != (len(self.scales), len(self.mean)) or (self.scales <= 0).any():
            raise ValueError("the mean, the basis and the scales do not fit one another")

    def project(self, x: Floats) -> Floats:
        """(..., k): the coordinates of (..., d) vectors."""
        return (x - self.mean) @ self.basis.T / self.scales

    def reconstruct(self, coordinates: Floats) -> Floats:
        """The vector nearest the mean that has these first coordinates. The basis need not be orthogonal."""
        count = len(coordinates)
        weights = np.linalg.solve(self._gram[:count, :count], coordinates * self.scales[:count])
        return self.mean + weights.astype(self.basis.dtype) @ self.basis[:count]

    @cached_property
    def _gram(self) -> Floats:
        return (self.basis @ self.basis.T).astype(np.float64)


def principal_subspace(x: Floats, dimensions: int) -> Subspace:
    """At most `dimensions` principal directions of (n, d) vectors, scaled by their standard deviations."""
    mean = x.mean(axis=0)
    centred = x - mean
    wide = len(x) < x.shape[1]
    products = centred @ centred.T if wide else centred.T @ centred
    values, vectors = eigh(products, subset_by_index=(max(len(products) - dimensions, 0), len(products) - 1))
    if values[-1] <= 0:
        raise InputError("All the training pictures are alike. Train on pictures of different people.")
    kept = np.flatnonzero(values > _RANK_TOLERANCE * values[-1])[::-1]
    basis = vectors[:, kept].T @ centred if wide else vectors[:, kept].T
    return Subspace(mean, unit_length(basis), np.sqrt(values[kept] / len(x)))


def fisher_subspace(
    x: Floats, people: Integers, principal: int, dimensions: int, shrinkage: float
) -> Subspace:
    """Fisher's discriminants among the first `principal` components, scaled by the spread within a person.

    `people` labels the rows of `x` from 0. The scatter within people is shrunk towards a sphere of the same
    trace by the share `shrinkage`, since it is estimated from few pictures.
    """
    counts = np.bincount(people)
    if len(counts) < 2 or counts.max() < 2:
        raise InputError(
            "Fisherfaces compares variation between people with variation within them. "
            "Train on at least two people, with several pictures of some."
        )
    space = principal_subspace(x, min(principal, len(x) - len(counts)))
    y = (space.project(x) * space.scales).astype(np.float64)
    centres = np.zeros((len(counts), y.shape[1]))
    np.add.at(centres, people, y / counts[people, None])
    residuals = y - centres[people]
    within, between = residuals.T @ residuals / len(y), (centres.T * counts) @ centres / len(y)
    sphere = shrinkage * np.trace(within) / len(within) + 1e-9 * space.scales[0] ** 2
    _, vectors = eigh(between, (1 - shrinkage) * within + sphere * np.eye(len(within)))
    directions = vectors[:, ::-1][:, : min(dimensions, len(counts) - 1)].T.astype(x.dtype) @ space.basis
    lengths = np.linalg.norm(directions, axis=1)
    return Subspace(space.mean, directions / lengths[:, None], 1 / lengths)
