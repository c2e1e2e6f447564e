"""The independent noise e, and the coordinates in which a linear model's factors are stored."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from engine.arrays import Booleans, Floats, Integers

LOG_TWO_PI = float(np.log(2 * np.pi))
_ROWS_AT_A_TIME = 2048  # bounds the memory of a pass over the features


@dataclass(frozen=True, eq=False)
class Noise:
    """`e ~ N(0, S)` with S diagonal. A feature that is not `observed` is integrated out."""

    variance: Floats
    """(d,): the diagonal of S."""
    observed: Booleans | None = None

    @cached_property
    def weights(self) -> Floats:
        """The diagonal of S^-1, which is 0 for a missing feature."""
        return self._only_observed(1 / self.variance)

    @cached_property
    def log_normalisers(self) -> Floats:
        """(d,): each observed feature's log density at its own mean."""
        return self._only_observed(-(LOG_TWO_PI + np.log(self.variance)) / 2)

    def given(self, observed: Booleans) -> Self:
        return replace(self, observed=observed)

    def restricted(self, features: Integers) -> "Noise":
        return Noise(self.variance[features], None if self.observed is None else self.observed[features])

    def draw(self, count: int, random: np.random.Generator) -> Floats:
        return random.standard_normal((count, len(self.variance))) * np.sqrt(self.variance)

    def _only_observed(self, values: Floats) -> Floats:
        return values if self.observed is None else values * self.observed


@dataclass(frozen=True, eq=False)
class Span:
    """The coordinates of a model's factors, with the noise. In this base class they are the d features."""

    noise: Noise

    def given(self, observed: Booleans) -> Self:
        return replace(self, noise=self.noise.given(observed))

    def expand(self, columns: Floats, features: Integers | slice = slice(None)) -> Floats:
        """Map columns from span coordinates to the chosen features."""
        return columns[features]

    def variances(self, columns: Floats) -> Floats:
        """(d,): each feature's variance, if the columns are weighted by standard normals."""
        blocks = (self.expand(columns, rows) for rows in row_blocks(len(self.noise.variance)))
        return np.concatenate([np.einsum("dk,dk->d", block, block) for block in blocks])

    def coefficients(self, columns: Floats) -> Floats:
        """The inverse of `expand`: the span coordinates that best fit (d, n) columns of features."""
        return columns

    def reduce(self, rows: Floats) -> Floats:
        """The transpose of `expand`: map (..., d) rows so that they can be multiplied by factors."""
        return rows

    def weighted(self, columns: Floats) -> Floats:
        """`reduce` of `columns' S^-1`, for columns in span coordinates."""
        return columns.T * self.noise.weights

    def gram(self, columns: Floats) -> Floats:
        """`columns' S^-1 columns`."""
        return _weighted_gram(columns, self.noise.weights)

    @property
    def parameter_count(self) -> int:
        return 0


@dataclass(frozen=True, eq=False)
class BasisSpan(Span):
    """Factors are confined to the (d, q) basis U: F is U times a column of q rows."""

    basis: Floats
    wider: "BasisSpan | None" = None
    """The span before `given` masked it. If few features are missing, its Gram matrix is reused."""

    def given(self, observed: Booleans) -> Self:
        return replace(self, noise=self.noise.given(observed), wider=self)

    def expand(self, columns: Floats, features: Integers | slice = slice(None)) -> Floats:
        return self.basis[features] @ columns.astype(self.basis.dtype)

    def coefficients(self, columns: Floats) -> Floats:
        return np.linalg.lstsq(self._basis_gram, self.reduce(columns.T * self.noise.weights).T)[0]

    def reduce(self, rows: Floats) -> Floats:
        return rows.astype(self.basis.dtype) @ self.basis

    def weighted(self, columns: Floats) -> Floats:
        return columns.T @ self._basis_gram

    def gram(self, columns: Floats) -> Floats:
        return self.weighted(columns) @ columns

    @property
    def parameter_count(self) -> int:
        return self.basis.size

    @cached_property
    def _basis_gram(self) -> Floats:
        weights = self.noise.weights
        if self.wider is not None:
            lost = self.wider.noise.weights - weights
            if lost.min() >= 0 and np.count_nonzero(lost) < np.count_nonzero(weights):
                return self.wider._basis_gram - _weighted_gram(self.basis, lost)
        return _weighted_gram(self.basis, weights)


def row_blocks(count: int) -> list[slice]:
    return [slice(start, start + _ROWS_AT_A_TIME) for start in range(0, max(count, 1), _ROWS_AT_A_TIME)]


def _weighted_gram(columns: Floats, weights: Floats) -> Floats:
    used, gram = np.flatnonzero(weights), np.zeros((columns.shape[1],) * 2)
    precision = columns.dtype if columns.dtype.kind == "f" else np.float64
    for rows in np.array_split(used, len(used) // _ROWS_AT_A_TIME + 1):
        whitened = columns[rows] * np.sqrt(weights[rows, None], dtype=precision)
        gram += whitened.T @ whitened
    return gram
