"""Models in which every feature has an identity variable of its own: `x = mu + f h + e`, elementwise."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from engine.arrays import Booleans, Floats, Integers
from engine.files.model_file import Arrays
from engine.models.liv.estimator import Estimator
from engine.models.liv.evidence import StackedStatistics, Statistics, diagonal_evidence
from engine.models.liv.labelled import Labelled
from engine.models.liv.latent import LatentModel, Parts
from engine.models.liv.noise import Noise


@dataclass(frozen=True, eq=False)
class IndependentModel(LatentModel[Statistics]):
    identity_scale: Floats
    """f, the diagonal of F: (d,)."""
    noise: Noise

    @property
    def noise_variance(self) -> Floats:
        return self.noise.variance

    @cached_property
    def gains(self) -> Floats:
        return self.identity_scale**2 * self.noise.weights

    @cached_property
    def log_normaliser(self) -> float:
        return float(self.noise.log_normalisers.sum())

    @property
    def parameter_count(self) -> int:
        return 3 * len(self.mean)

    def given(self, observed: Booleans) -> Self:
        return replace(self, noise=self.noise.given(observed))

    def shifted(self, offset: Floats) -> Self:
        return replace(self, mean=self.mean + offset)

    def encode(self, samples: Floats) -> Floats:
        """Each row is the sample's b, then its log-likelihood at h = 0."""
        centred = samples - self.mean
        base = self.log_normaliser - centred**2 @ self.noise.weights / 2
        return np.column_stack([centred * (self.identity_scale * self.noise.weights), base])

    def pool(self, rows: Floats) -> Statistics:
        return Statistics.of_rows(len(rows) * self.gains, rows)

    def stacked(self, people: Sequence[Statistics]) -> StackedStatistics:
        return StackedStatistics(people)

    def identity(self, pooled: Statistics) -> Floats:
        return pooled.posterior()

    @property
    def draw_size(self) -> int:
        return len(self.mean)

    def draw_signal(self, pooled: Statistics, normals: Floats) -> Floats:
        return self.identity_scale * pooled.posterior(normals)

    def draw_person(self, count: int, random: np.random.Generator) -> Parts:
        signal = self.identity_scale * random.standard_normal(self.draw_size)
        noise = self.noise.draw(count, random)
        return Parts(self.mean, signal, np.zeros_like(noise), noise)

    def signal_variance(self, pooled: Statistics) -> Floats:
        return self.identity_scale**2 * pooled.covariance

    def split(self, samples: Floats, pooled: Statistics) -> Parts:
        return Parts.unstructured(samples, self.mean, self.identity_scale * pooled.posterior())

    def restricted(self, features: Integers) -> Self:
        return type(self)(self.mean[features], self.identity_scale[features], self.noise.restricted(features))


@dataclass(eq=False)
class IndependentFeatures(Estimator[IndependentModel]):
    """The independent-pixels model of Prince et al.: `x = mean + F h + e`, with F and the noise diagonal.

    Parameters
    ----------
    max_iter, tol, min_noise, random_state, normalise_length
        Keyword-only settings of the fit, described in the base class `Estimator` with the common attributes.

    Attributes
    ----------
    identity_scale_ : ndarray of shape (d,)
        The diagonal of F: each feature's standard deviation between people.
    noise_variance_ : ndarray of shape (d,)
        The variance of e: each feature's variance within a person.

    Examples
    --------
    >>> from engine import IndependentFeatures
    >>> X = [[0.0, 5.1], [0.2, 4.8], [3.1, 0.1], [2.8, 0.0], [6.0, 8.9], [6.1, 9.2]]
    >>> model = IndependentFeatures().fit(X, y=[0, 0, 1, 1, 2, 2])
    >>> model.log_ratio(X[0], X[1]) > 0 > model.log_ratio(X[0], X[2])
    True
    """

    @property
    def identity_scale_(self) -> Floats:
        return self.model_.identity_scale

    @property
    def noise_variance_(self) -> Floats:
        return self.model_.noise_variance

    def _arrays(self) -> Arrays:
        return {
            "mean": self.mean_,
            "identity_scale": self.identity_scale_,
            "noise_variance": self.noise_variance_,
        }

    def _restored(self, arrays: Arrays) -> IndependentModel:
        return IndependentModel(arrays["mean"], arrays["identity_scale"], Noise(arrays["noise_variance"]))

    def _start(self, data: Labelled, random: np.random.Generator) -> IndependentModel:
        half = data.squares.sum(axis=0) / len(data.samples) / 2
        return IndependentModel(np.zeros_like(half), np.sqrt(half), Noise(np.maximum(half, data.least_noise)))

    def _expect(self, model: IndependentModel, data: Labelled) -> tuple[Floats, tuple[Floats, Floats]]:
        linear = (data.sums - np.outer(data.counts, model.mean)) * (
            model.identity_scale * model.noise.weights
        )
        precision = np.outer(data.counts, model.gains)
        base = data.counts * model.log_normaliser - data.distances(model.mean, model.noise.weights) / 2
        evidence = base + diagonal_evidence(precision, linear).sum(axis=1)
        return evidence, (linear / (1 + precision), 1 / (1 + precision))

    def _maximise(
        self, model: IndependentModel, posterior: tuple[Floats, Floats], data: Labelled
    ) -> IndependentModel:
        """Regress each centred feature on its h, then fold the mean and spread of h into mu and f."""
        identity, uncertainty = posterior
        count = len(data.samples)
        centre = data.counts @ identity / count
        spread = data.counts @ ((identity - centre) ** 2 + uncertainty)
        cross = (data.sums * (identity - centre)).sum(axis=0)
        slope, average = cross / spread, data.sums.sum(axis=0) / count
        variance = (data.squares.sum(axis=0) - slope * cross) / count - average**2
        return IndependentModel(
            average + slope * (identity.mean(axis=0) - centre),
            np.abs(slope) * np.sqrt(identity.var(axis=0) + uncertainty.mean(axis=0)),
            Noise(np.maximum(variance, data.least_noise)),
        )


@dataclass(eq=False)
class SingleFeature(IndependentFeatures):
    """The first model of Prince et al., for one measurement such as height: `x = mean + f h + e`.

    X may be a plain list of n numbers.

    Parameters
    ----------
    max_iter, tol, min_noise, random_state, normalise_length
        Keyword-only settings of the fit, described in the base class `Estimator` with the common attributes.

    Attributes
    ----------
    identity_scale_ : ndarray of shape (1,)
        f, the standard deviation between people.
    noise_variance_ : ndarray of shape (1,)
        The variance within a person.

    Examples
    --------
    >>> from engine import SingleFeature
    >>> model = SingleFeature().fit([160, 161, 175, 174, 188, 189], y=[0, 0, 1, 1, 2, 2])
    >>> model.log_ratio([170], [171]) > 0 > model.log_ratio([170], [180])
    True
    """

    _features: ClassVar[int | None] = 1
