"""Mixtures of factor analysers and of PLDAs. The component belongs to the person, like h."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from scipy.special import log_softmax, logsumexp, softmax

from engine.arrays import Booleans, Floats, Integers
from engine.files.model_file import Arrays
from engine.models.kmeans import balanced_clusters
from engine.models.liv import linear_em
from engine.models.liv.estimator import Estimator
from engine.models.liv.evidence import StackedStatistics, Statistics
from engine.models.liv.labelled import Labelled
from engine.models.liv.latent import LEAST_WEIGHT, LatentModel, Parts, choose
from engine.models.liv.linear import LinearModel
from engine.models.liv.plda import LINEAR_ARRAYS

_FEWEST_PEOPLE = 2  # a component needs this many to learn how people differ


@dataclass(frozen=True, eq=False)
class MixtureStatistics:
    log_weights: Floats
    components: tuple[Statistics, ...]

    def __add__(self, other: "MixtureStatistics") -> "MixtureStatistics":
        pairs = zip(self.components, other.components, strict=True)
        return MixtureStatistics(self.log_weights, tuple(mine + theirs for mine, theirs in pairs))

    @cached_property
    def _joint(self) -> Floats:
        return self.log_weights + [component.log_evidence for component in self.components]

    @property
    def log_evidence(self) -> float:
        return float(np.logaddexp.reduce(self._joint))

    @property
    def log_posterior(self) -> Floats:
        """(c,): the log posterior of the person's component."""
        return self._joint - self.log_evidence


class StackedMixtureStatistics:
    def __init__(self, log_weights: Floats, people: Sequence[MixtureStatistics]) -> None:
        self._by_component = [
            StackedStatistics([person.components[c] for person in people]) for c in range(len(log_weights))
        ]
        joint = np.column_stack([stacked.log_evidence for stacked in self._by_component]) + log_weights
        self._log_lift = log_softmax(joint, axis=1) - log_weights

    def log_ratios(self, probe: MixtureStatistics) -> Floats:
        """The log of `sum_c p(c | X) p(c | P) / p(c)` times the ratio within component c."""
        within = [
            stacked.log_ratios(statistics)
            for stacked, statistics in zip(self._by_component, probe.components, strict=True)
        ]
        return np.logaddexp.reduce(np.column_stack(within) + self._log_lift + probe.log_posterior, axis=1)


@dataclass(frozen=True, eq=False)
class MixtureModel(LatentModel[MixtureStatistics]):
    """The signal is `mu_c - mean + F_c h`. All components have an h of the same length."""

    log_weights: Floats
    components: tuple[LinearModel, ...]

    @classmethod
    def of(cls, weights: Floats, components: Sequence[LinearModel]) -> Self:
        weights = np.maximum(weights, LEAST_WEIGHT)
        weights = weights / weights.sum()
        return cls(
            weights @ np.array([component.mean for component in components]),
            np.log(weights),
            tuple(components),
        )

    def given(self, observed: Booleans) -> Self:
        return replace(self, components=tuple(component.given(observed) for component in self.components))

    def shifted(self, offset: Floats) -> Self:
        moved = tuple(component.shifted(offset) for component in self.components)
        return replace(self, mean=self.mean + offset, components=moved)

    def encode(self, samples: Floats) -> Floats:
        return np.hstack([component.encode(samples) for component in self.components])

    def pool(self, rows: Floats) -> MixtureStatistics:
        pairs = zip(self.components, np.hsplit(rows, len(self.components)), strict=True)
        return MixtureStatistics(self.log_weights, tuple(component.pool(part) for component, part in pairs))

    def stacked(self, people: Sequence[MixtureStatistics]) -> StackedMixtureStatistics:
        return StackedMixtureStatistics(self.log_weights, people)

    def identity(self, pooled: MixtureStatistics) -> Floats:
        """The components' probabilities, then each component's mean h times its probability."""
        shares = np.exp(pooled.log_posterior)
        means = np.array([statistics.posterior() for statistics in pooled.components])
        return np.concatenate([shares, (shares[:, None] * means).ravel()])

    def identity_direction(self, pooled: MixtureStatistics) -> Floats:
        pairs = zip(self.components, pooled.components, strict=True)
        return np.concatenate([component.identity_direction(statistics) for component, statistics in pairs])

    @property
    def parameter_count(self) -> int:
        return mixture_parameter_count(self.components)

    @property
    def draw_size(self) -> int:
        return 1 + self.components[0].draw_size

    def draw_signal(self, pooled: MixtureStatistics, normals: Floats) -> Floats:
        index = int(choose(pooled.log_posterior, normals[0]))
        chosen = self.components[index]
        return chosen.mean - self.mean + chosen.draw_signal(pooled.components[index], normals[1:])

    def draw_person(self, count: int, random: np.random.Generator) -> Parts:
        index = random.choice(len(self.components), p=np.exp(self.log_weights))
        return self._about_mean(self.components[index].draw_person(count, random))

    def signal_variance(self, pooled: MixtureStatistics) -> Floats:
        pairs = list(zip(self.components, pooled.components, strict=True))
        means = np.array(
            [component.mean + component.signal(statistics.posterior()) for component, statistics in pairs]
        )
        shares = np.exp(pooled.log_posterior)
        return shares @ (
            (means - shares @ means) ** 2
            + [component.signal_variance(statistics) for component, statistics in pairs]
        )

    def split(self, samples: Floats, pooled: MixtureStatistics) -> Parts:
        index = int(pooled.log_posterior.argmax())
        return self._about_mean(self.components[index].split(samples, pooled.components[index]))

    def _about_mean(self, parts: Parts) -> Parts:
        return parts._replace(mean=self.mean, signal=parts.signal + parts.mean - self.mean)

    def restricted(self, features: Integers) -> Self:
        components = tuple(component.restricted(features) for component in self.components)
        return replace(self, mean=self.mean[features], components=components)


def mixture_parameter_count(components: Sequence[LinearModel]) -> int:
    """The parameters of all components and their weights, counting the shared span once."""
    first = components[0]
    return first.parameter_count + (len(components) - 1) * (
        first.parameter_count - first.span.parameter_count + 1
    )


_Posterior = tuple[Floats, tuple[linear_em.Posterior, ...]]


@dataclass(eq=False)
class MixtureOfFactorAnalysers(Estimator[MixtureModel]):
    """A mixture in which each person belongs to one factor analyser, `x = mean_c + F_c h + e`.

    Parameters
    ----------
    n_components : int, default 2
        The number of components c, limited to half the number of people.
    n_identity : int, optional
        The length k of h. The default and the limit are the most that the data support.
    max_iter, tol, min_noise, random_state, normalise_length
        Keyword-only settings of the fit, described in the base class `Estimator` with the common attributes.

    Attributes
    ----------
    weights_ : ndarray of shape (c,)
        The prior of each component.
    means_, noise_variance_ : ndarray of shape (c, d)
        Each component's mean, and its variance of e.
    identity_factors_ : ndarray of shape (c, d, k)
        Each component's F.

    Examples
    --------
    >>> import numpy as np
    >>> from engine import MixtureOfFactorAnalysers
    >>> random = np.random.default_rng(0)
    >>> y = np.repeat(np.arange(40), 4)
    >>> X = random.normal(size=(40, 6))[y] + random.normal(scale=0.3, size=(160, 6))
    >>> model = MixtureOfFactorAnalysers(n_components=2, n_identity=3, tol=1e-4).fit(X, y)
    >>> model.identity_factors_.shape
    (2, 6, 3)
    """

    n_components: int = 2
    n_identity: int | None = None

    _whole_numbers: ClassVar[dict[str, int]] = {"n_components": 1, "n_identity": 1}

    @property
    def weights_(self) -> Floats:
        return np.exp(self.model_.log_weights)

    @property
    def means_(self) -> Floats:
        return np.array([component.mean for component in self.model_.components])

    @property
    def identity_factors_(self) -> Floats:
        return np.array([component.identity_factors for component in self.model_.components])

    @property
    def noise_variance_(self) -> Floats:
        return np.array([component.noise_variance for component in self.model_.components])

    def _noise_rank(self) -> int | None:
        return 0

    def _arrays(self) -> Arrays:
        stacked = {
            name: np.array([getattr(component, name) for component in self.model_.components])
            for name in LINEAR_ARRAYS
        }
        return {**stacked, "weights": self.weights_}

    def _restored(self, arrays: Arrays) -> MixtureModel:
        parts = zip(*(arrays[name] for name in LINEAR_ARRAYS), strict=True)
        return MixtureModel.of(arrays["weights"], [LinearModel.of(*part) for part in parts])

    def _start(self, data: Labelled, random: np.random.Generator) -> MixtureModel:
        """Fit one model to everybody, then refit it to each k-means cluster of people."""
        count = min(self.n_components, len(data.counts) // _FEWEST_PEOPLE)
        common = linear_em.start(data, self.n_identity, self._noise_rank(), random)
        posterior = linear_em.expect(common, data)[1]
        shares = np.eye(count)[
            balanced_clusters(data.means / np.sqrt(data.within_variance), count, _FEWEST_PEOPLE)
        ]
        copies = MixtureModel.of(np.ones(count), [common] * count)
        return self._maximise(copies, (shares, (posterior,) * count), data)

    def _expect(self, model: MixtureModel, data: Labelled) -> tuple[Floats, _Posterior]:
        evidence, posteriors = zip(
            *(linear_em.expect(component, data) for component in model.components), strict=True
        )
        joint = np.column_stack(evidence) + model.log_weights
        return logsumexp(joint, axis=1), (softmax(joint, axis=1), posteriors)

    def _maximise(self, model: MixtureModel, posterior: _Posterior, data: Labelled) -> MixtureModel:
        shares = np.where(posterior[0] > LEAST_WEIGHT, posterior[0], 0)
        components = [
            linear_em.maximise(component, latents, data, share) if share.any() else component
            for component, latents, share in zip(model.components, posterior[1], shares.T, strict=True)
        ]
        return MixtureModel.of(shares.mean(axis=0), components)


@dataclass(eq=False)
class MixtureOfPLDAs(MixtureOfFactorAnalysers):
    """A mixture in which each person belongs to one PLDA, `x = mean_c + F_c h + G_c w + e`.

    Parameters
    ----------
    n_components : int, default 2
        The number of components c, limited to half the number of people.
    n_identity : int, optional
        The length k of h. The default and the limit are the most that the data support.
    n_noise : int, optional
        The length r of w. The default and the limit are the most that the data support.
    max_iter, tol, min_noise, random_state, normalise_length
        Keyword-only settings of the fit, described in the base class `Estimator` with the common attributes.

    Attributes
    ----------
    weights_ : ndarray of shape (c,)
        The prior of each component.
    means_, noise_variance_ : ndarray of shape (c, d)
        Each component's mean, and its variance of e.
    identity_factors_ : ndarray of shape (c, d, k)
        Each component's F.
    noise_factors_ : ndarray of shape (c, d, r)
        Each component's G.

    Examples
    --------
    >>> import numpy as np
    >>> from engine import MixtureOfPLDAs
    >>> random = np.random.default_rng(0)
    >>> y = np.repeat(np.arange(40), 4)
    >>> X = random.normal(size=(40, 6))[y] + random.normal(scale=0.3, size=(160, 6))
    >>> model = MixtureOfPLDAs(n_components=2, n_identity=3, n_noise=1, tol=1e-4).fit(X, y)
    >>> model.noise_factors_.shape
    (2, 6, 1)
    """

    n_noise: int | None = None

    _whole_numbers: ClassVar[dict[str, int]] = {"n_components": 1, "n_identity": 1, "n_noise": 0}

    @property
    def noise_factors_(self) -> Floats:
        return np.array([component.noise_factors for component in self.model_.components])

    def _noise_rank(self) -> int | None:
        return self.n_noise
