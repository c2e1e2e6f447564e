"""The linear Gaussian model `x = mu + F h + G w + e` behind the factor analyser, PLDA and their mixtures."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from engine.arrays import Booleans, Floats, Integers
from engine.models.liv.evidence import Hypotheses, StackedStatistics, Statistics, inverse_by_root
from engine.models.liv.latent import LatentModel, Parts
from engine.models.liv.noise import BasisSpan, Noise, Span

_ROUNDING = 1e-9  # entries of A below this share of its largest are rounding error


class Woodbury(NamedTuple):
    """`C^-1 = S^-1 - S^-1 G M^-1 G' S^-1` with `M = I + G' S^-1 G`, and what follows from it."""

    noise_covariance: Floats
    """M^-1, (r, r): the covariance of w given a sample and h."""
    leak: Floats
    """M^-1 G' S^-1 F, (r, k): the posterior mean of w falls by this matrix times h."""
    precision: Floats
    """A = F' C^-1 F for one sample, (k, k)."""
    log_normaliser: float
    """log N(mu; mu, C)."""


@dataclass(frozen=True, eq=False)
class LinearModel(LatentModel[Statistics]):
    identity_factors: Floats
    """F: k columns, in the coordinates of `span`."""
    noise_factors: Floats
    """G: r columns, in the coordinates of `span`. A factor analyser has r = 0."""
    span: Span
    """The noise covariance S, and the map from the factors' coordinates to features."""

    @classmethod
    def of(
        cls, mean: Floats, identity: Floats, noise: Floats, variance: Floats, basis: Floats | None = None
    ) -> Self:
        """From mu, F, G and the diagonal of S. With a (d, q) `basis`, the factors have q rows."""
        span = Span(Noise(variance)) if basis is None else BasisSpan(Noise(variance), basis)
        return cls(mean, identity, noise, span)

    @property
    def noise_variance(self) -> Floats:
        return self.span.noise.variance

    @cached_property
    def woodbury(self) -> Woodbury:
        gram = self.span.gram(np.hstack([self.identity_factors, self.noise_factors], dtype=np.float64))
        k = self.draw_size
        covariance, log_determinant = _inverse(gram[k:, k:] + np.eye(len(gram) - k))
        leak = covariance @ gram[k:, :k]
        precision = gram[:k, :k] - gram[:k, k:] @ leak
        normaliser = self.span.noise.log_normalisers.sum() - log_determinant / 2
        return Woodbury(covariance, leak, (precision + precision.T) / 2, float(normaliser))

    @cached_property
    def gains(self) -> Floats:
        """(k,): the diagonal of A, which is each dimension's ratio of signal to noise."""
        return np.diag(self.woodbury.precision).clip(0)

    def diagonalised(self) -> Self:
        """The same density, with h rotated so that A is diagonal and its largest gain comes first."""
        solved, rotation = self.woodbury, self.diagonalising_rotation()
        model, precision = self.turned(rotation), rotation.T @ solved.precision @ rotation
        vars(model)["woodbury"] = solved._replace(
            leak=solved.leak @ rotation, precision=(precision + precision.T) / 2
        )
        return model

    def diagonalising_rotation(self) -> Floats:
        rotation = np.linalg.eigh(self.woodbury.precision)[1][:, ::-1]
        return rotation * np.sign(rotation[np.abs(rotation).argmax(axis=0), np.arange(len(rotation))])

    def turned(self, rotation: Floats) -> Self:
        return replace(self, identity_factors=self.identity_factors @ rotation)

    def given(self, observed: Booleans) -> Self:
        return replace(self, span=self.span.given(observed))

    def restricted(self, features: Integers) -> Self:
        identity, noise = (self.span.expand(f, features) for f in (self.identity_factors, self.noise_factors))
        return type(self)(self.mean[features], identity, noise, Span(self.span.noise.restricted(features)))

    def shifted(self, offset: Floats) -> Self:
        return replace(self, mean=self.mean + offset)

    def project(self, reduced: Floats) -> tuple[Floats, Floats]:
        """`x' S^-1 G` and `b = x' C^-1 F` of centred samples x, from `span.reduce` of `x' S^-1`."""
        along_noise = reduced @ self.noise_factors
        return along_noise, reduced @ self.identity_factors - along_noise @ self.woodbury.leak

    def encode(self, samples: Floats) -> Floats:
        """Each row is the sample's b, then its log-likelihood at h = 0."""
        centred = samples - self.mean
        weighted = centred * self.span.noise.weights
        along_noise, linear, noise = self._solved(weighted)
        distance = np.einsum("nd,nd->n", weighted, centred) - (noise * along_noise).sum(axis=1)
        return np.column_stack([linear, self.woodbury.log_normaliser - distance / 2])

    def products(self, sample: Floats, columns: Floats) -> tuple[Floats, Floats]:
        """`R' C^-1 R` and `R' C^-1 F`, for R = [sample - mean, columns], with columns in span coordinates."""
        reduced = np.vstack([self._reduced(sample - self.mean), self.span.weighted(columns)])
        crossed, sample_square = reduced @ columns, (sample - self.mean) ** 2 @ self.span.noise.weights
        along_noise, linear = self.project(reduced)
        plain = np.column_stack([np.append(sample_square, crossed[0]), crossed])
        return plain - along_noise @ self.woodbury.noise_covariance @ along_noise.T, linear

    def explained(self, sample: Floats) -> Floats:
        """The most probable `F h + G w` for one sample, in the coordinates of `span`."""
        along_noise, linear = self.project(self._reduced(sample - self.mean))
        identity = Statistics(self.precision(1), linear).posterior()
        noise = self.woodbury.noise_covariance @ along_noise - self.woodbury.leak @ identity
        return self.identity_factors @ identity + self.noise_factors @ noise

    def feature_terms(self, sample: Floats, identity: Floats) -> Floats:
        """(d,): each feature's term in `b . h`."""
        column = self.identity_factors @ identity - self.noise_factors @ (self.woodbury.leak @ identity)
        return (sample - self.mean) * self.span.noise.weights * self.span.expand(column)

    def pool(self, rows: Floats) -> Statistics:
        return Statistics.of_rows(self.precision(len(rows)), rows)

    def precision(self, count: int) -> Floats:
        """`count` times A, as a vector if A is diagonal. Cached, so equal counts share one array."""
        if count not in self._precisions:
            self._precisions[count] = count * self._precisions[1]
        return self._precisions[count]

    @cached_property
    def _precisions(self) -> dict[int, Floats]:
        whole = self.woodbury.precision
        diagonal = np.abs(whole - np.diag(self.gains)).max() <= _ROUNDING * self.gains.max()
        return {1: self.gains if diagonal else whole}

    def stacked(self, people: Sequence[Statistics]) -> StackedStatistics:
        return StackedStatistics(people)

    def identity(self, pooled: Statistics) -> Floats:
        return pooled.posterior()

    def identity_direction(self, pooled: Statistics) -> Floats:
        return pooled.posterior() * np.sqrt(1 + self.gains)

    @property
    def parameter_count(self) -> int:
        without_span = self.identity_factors.size + self.noise_factors.size + 2 * len(self.mean)
        return without_span + self.span.parameter_count

    @property
    def draw_size(self) -> int:
        return self.identity_factors.shape[1]

    def signal(self, identity: Floats) -> Floats:
        return self.span.expand(self.identity_factors @ identity)

    def draw_signal(self, pooled: Statistics, normals: Floats) -> Floats:
        return self.signal(pooled.posterior(normals).T).T

    def draw_signals(self, pooled: Statistics, normals: Floats) -> Floats:
        """All at once, so that the posterior is factored only once."""
        return self.draw_signal(pooled, normals)

    def draw_person(self, count: int, random: np.random.Generator) -> Parts:
        signal = self.draw_signal(self.prior, random.standard_normal(self.draw_size))
        latent = random.standard_normal((self.noise_factors.shape[1], count))
        structured = self.span.expand(self.noise_factors @ latent).T
        return Parts(self.mean, signal, structured, self.span.noise.draw(count, random))

    def signal_variance(self, pooled: Statistics) -> Floats:
        return self.span.variances(self.identity_factors @ _covariance_root(pooled))

    def split(self, samples: Floats, pooled: Statistics) -> Parts:
        centred, identity = samples - self.mean, pooled.posterior()
        noise = self._solved(centred * self.span.noise.weights)[2] - self.woodbury.leak @ identity
        columns = np.column_stack([self.identity_factors @ identity, self.noise_factors @ noise.T])
        both = self.span.expand(columns).T
        return Parts(self.mean, both[0], both[1:], centred - both[0] - both[1:])

    def predictive_variance(self, pooled: Statistics) -> Floats:
        """(d,): the posterior variance of each missing feature of a sample that the pool holds."""
        solved = self.woodbury
        follows_identity = self.identity_factors - self.noise_factors @ solved.leak
        roots = (
            follows_identity @ _covariance_root(pooled),
            self.noise_factors @ np.linalg.cholesky(solved.noise_covariance),
        )
        return self.span.variances(np.hstack(roots)) + self.noise_variance

    def _solved(self, weighted: Floats) -> tuple[Floats, Floats, Floats]:
        """The two results of `project` for rows `x' S^-1`, and the posterior mean of w at h = 0.

        The result for the last single sample is cached, since video encodes each face and then splits it.
        """
        for cached_input, solved in self._last_solved[:]:
            if np.array_equal(cached_input, weighted):
                return solved
        along_noise, linear = self.project(self.span.reduce(weighted))
        solved = along_noise, linear, along_noise @ self.woodbury.noise_covariance
        if len(weighted) == 1:
            self._last_solved[:] = [(weighted, solved)]
        return solved

    @cached_property
    def _last_solved(self) -> list[tuple[Floats, tuple[Floats, Floats, Floats]]]:
        return []

    def _reduced(self, centred: Floats) -> Floats:
        return self.span.reduce(centred * self.span.noise.weights)


def contributions(*sides: tuple[LinearModel, Floats, Statistics]) -> tuple[Floats, float]:
    """Split a pair's log ratio exactly into (d,) terms for the features and a constant.

    Each side is (model, sample, statistics). The constant is the log ratio of two mean faces. The terms are
    those of `b' (E[h | both sides] - E[h | this side]) / 2`, summed over the two sides.
    """
    (_, _, first), (_, _, second) = sides
    by_feature = sum(
        model.feature_terms(sample, (first + second).posterior() - statistics.posterior()) / 2
        for model, sample, statistics in sides
    )
    return np.asarray(by_feature), Hypotheses.of(first, second).log_ratio - float(np.sum(by_feature))


def _covariance_root(pooled: Statistics) -> Floats:
    covariance = pooled.covariance
    return np.linalg.cholesky(covariance if covariance.ndim == 2 else np.diag(covariance))


def _inverse(positive: Floats) -> tuple[Floats, float]:
    """The inverse of a positive definite matrix, and the matrix's log determinant."""
    if not positive.size:
        return positive, 0.0
    root = np.linalg.cholesky(positive)
    return inverse_by_root(root), 2 * float(np.log(np.diag(root)).sum())
