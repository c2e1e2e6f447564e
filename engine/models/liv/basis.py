"""PLDA for long vectors from few people: F and G are confined to the leading principal components.

Unconstrained, G cannot model all the correlated noise of 14,700 pixels, and what it misses is counted as
independent evidence of identity. Within a basis, the noise along every direction of F is learned.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats
from engine.models.liv.labelled import check_variety
from engine.models.liv.linear import LinearModel
from engine.models.liv.linear_em import leading_factors
from engine.models.liv.noise import Noise, Span

_LEAST_SHARE = 1e-7  # of the first component's variance; less is rounding error
_BLOCK = 256  # samples at a time, to bound the memory


@dataclass(frozen=True, eq=False)
class Basis:
    """A principal subspace in which samples are `mean + columns @ c + e`.

    Its `coordinates` are c after a linear map under which the noise e has unit variance.
    """

    mean: Floats
    columns: NDArray[Any]
    """(d, q): `learn` rounds the columns to 8-bit integers. Models are fitted after that rounding."""
    noise_variance: Floats
    """(d,): the variance of e, which is what the columns leave unexplained."""

    @classmethod
    def learn(cls, samples: Floats, size: int, min_noise: float, random: np.random.Generator) -> Self:
        check_variety(samples.min(axis=0) < samples.max(axis=0))
        mean = samples.mean(axis=0, dtype=np.float64).astype(np.float32)
        centred = samples - mean
        # Half of the samples' degrees of freedom are left to estimate e from.
        factors = leading_factors(centred, max(min(size, len(samples) // 2, len(mean)), 1), random)
        second_moments = (factors**2).sum(axis=0)
        factors = factors[:, second_moments >= _LEAST_SHARE * second_moments[0]]
        variance = (np.einsum("nd,nd->d", centred, centred) - (factors**2).sum(axis=1)) / len(samples)
        columns = np.rint(127 * factors / np.abs(factors).max(axis=0)).astype(np.int8)
        return cls(mean, columns, np.maximum(variance, min_noise).astype(np.float32))

    @cached_property
    def _whitened(self) -> Floats:
        return self.columns / np.sqrt(self.noise_variance, dtype=np.float64)[:, None]

    @cached_property
    def to_columns(self) -> Floats:
        """(q, q): turns coordinates into weights of the columns."""
        return np.linalg.inv(np.linalg.cholesky(self._whitened.T @ self._whitened)).T

    def coordinates(self, samples: Floats) -> Floats:
        """(n, q): the weighted least-squares fit of each sample."""
        projection = self._whitened @ self.to_columns / np.sqrt(self.noise_variance)[:, None]
        starts = range(0, len(samples), _BLOCK)
        return np.concatenate([(samples[i : i + _BLOCK] - self.mean) @ projection for i in starts])

    def masking(self, mask: Floats) -> Floats:
        """(q, q): the linear map on coordinates that equals multiplying the features by a (d,) mask."""
        return self.to_columns.T @ ((self._whitened.T * mask) @ self._whitened) @ self.to_columns

    def lift(self, model: LinearModel) -> LinearModel:
        """Turn a model of coordinates, with noise variances of at least 1, into one of whole samples."""
        excess = model.noise_factors @ model.noise_factors.T + np.diag(model.noise_variance - 1)
        noise = covariance_factors(excess)[:, ::-1]
        return LinearModel.of(
            self.mean + self.columns @ (self.to_columns @ model.mean),
            self.to_columns @ model.identity_factors,
            self.to_columns @ noise,
            self.noise_variance,
            basis=self.columns.astype(np.float32),
        )


def covariance_factors(covariance: Floats, beyond: float = 0.0) -> Floats:
    """Factors, the weakest first, of the part of each principal variance that exceeds `beyond`."""
    variances, directions = np.linalg.eigh(covariance)
    return directions * np.sqrt((variances - beyond).clip(0))


def shrunk(model: LinearModel, share: float) -> LinearModel:
    """Regularise a model by adding a share of each coordinate's total noise variance as independent noise.

    With few training people, the noise along some directions is underestimated.
    """
    total = model.noise_variance + (model.noise_factors**2).sum(axis=1)
    return replace(model, span=Span(Noise(model.noise_variance + share * total)))
