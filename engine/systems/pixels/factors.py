"""The systems whose identity moves many pixels together: factor analysers, and the mixture of PLDAs.

Their arrays have a leading axis of components, whose length is 1 in a model that is no mixture.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from engine.arrays import Floats
from engine.files.model_file import Arrays
from engine.models.liv.basis import Basis, shrunk
from engine.models.liv.linear import LinearModel
from engine.models.liv.mixture import MixtureModel, MixtureOfFactorAnalysers, MixtureOfPLDAs
from engine.progress import Progress, ProgressStep
from engine.settings import inherited, setting
from engine.systems.capabilities import HasDirections
from engine.systems.contract import TrainingSet
from engine.systems.pixels.learning import PixelSettings, doubles, registered_samples, singles
from engine.systems.pixels.observer import Observer
from engine.systems.pixels.scorer import PixelScorer


@dataclass(frozen=True)
class FactorSettings(PixelSettings):
    identity_factors: int = setting(
        64, "The length of h: how many ways people can differ. It is cut to what the data support.", 1, 512
    )


@dataclass(frozen=True)
class FactorMixtureSettings(FactorSettings):
    identity_factors: int = inherited(FactorSettings, "identity_factors", 48)
    components: int = setting(2, "How many kinds of people there are, each with a model of its own.", 1, 16)


@dataclass(frozen=True)
class PLDASettings(FactorSettings):
    least_noise: float = inherited(PixelSettings, "least_noise", 0.015)
    identity_factors: int = inherited(FactorSettings, "identity_factors", 150)
    noise_factors: int = setting(
        360,
        "How many ways pictures of one person differ across principal components, beside each one's own.",
        0,
        1024,
    )
    basis: int = setting(360, "How many principal components F and G are built from.", 2, 1024)
    least_component_noise: float = setting(
        2.0,
        "The least noise along any principal component, as a multiple of the pixels' own.",
        1.0,
        1000.0,
    )
    shrinkage: float = setting(0.15, "The share of each component's noise that is added after EM.", 0.0, 10.0)

    @property
    def em_parameters(self) -> dict[str, Any]:
        """For EM on the coordinates of a `Basis`."""
        return {**super().em_parameters, "min_noise": self.least_component_noise}


@dataclass(frozen=True)
class PLDAMixtureSettings(PLDASettings):
    identity_factors: int = inherited(FactorSettings, "identity_factors", 75)
    basis: int = inherited(PLDASettings, "basis", 200)
    components: int = inherited(FactorMixtureSettings, "components", 2)


class FactorScorer(PixelScorer, HasDirections):
    summary = "A factor analyser: identity moves many pixels together, and the noise of each is independent."
    Settings = FactorSettings

    @classmethod
    def learn(cls, data: TrainingSet, settings: FactorSettings, progress: Progress) -> Arrays:
        return _learn_analysers(data, 1, settings, progress)

    @classmethod
    def load(cls, arrays: Arrays, settings: FactorSettings) -> Self:
        return cls(linear_observer(arrays))


class FactorMixtureScorer(PixelScorer, HasDirections):
    summary = "A mixture of factor analysers: each person belongs to one of several kinds of face."
    Settings = FactorMixtureSettings

    @classmethod
    def learn(cls, data: TrainingSet, settings: FactorMixtureSettings, progress: Progress) -> Arrays:
        return _learn_analysers(data, settings.components, settings, progress)

    @classmethod
    def load(cls, arrays: Arrays, settings: FactorMixtureSettings) -> Self:
        return cls(linear_observer(arrays))


class PLDAMixtureScorer(PixelScorer, HasDirections):
    summary = "A mixture of PLDAs: each kind of face has its own ways of varying, in identity and in noise."
    Settings = PLDAMixtureSettings

    @classmethod
    def learn(cls, data: TrainingSet, settings: PLDAMixtureSettings, progress: Progress) -> Arrays:
        return learn_pldas(data, settings.components, settings, progress)

    @classmethod
    def load(cls, arrays: Arrays, settings: PLDAMixtureSettings) -> Self:
        return cls(linear_observer(arrays))


def _learn_analysers(
    data: TrainingSet, components: int, settings: FactorSettings, progress: Progress
) -> Arrays:
    samples, colour = registered_samples(data, progress)
    estimator = MixtureOfFactorAnalysers(components, settings.identity_factors, **settings.em_parameters)
    mixture = estimator.fit(samples, data.people, progress=progress).model_
    return {**_arrays(estimator.weights_, mixture.components, np.float16), **colour}


def learn_pldas(data: TrainingSet, components: int, settings: PLDASettings, progress: Progress) -> Arrays:
    samples, colour = registered_samples(data, progress)
    progress(ProgressStep("Finding principal components", 0, 1))
    basis = Basis.learn(
        samples, settings.basis, settings.least_noise**2, np.random.default_rng(settings.seed)
    )
    estimator = MixtureOfPLDAs(
        components, settings.identity_factors, settings.noise_factors, **settings.em_parameters
    )
    mixture = estimator.fit(basis.coordinates(samples), data.people, progress=progress).model_
    lifted = [basis.lift(shrunk(one, settings.shrinkage)) for one in mixture.components]
    return {**_arrays(estimator.weights_, lifted, np.float32), "basis": basis.columns, **colour}


def linear_observer(arrays: Arrays) -> Observer:
    def build() -> LinearModel | MixtureModel:
        basis = arrays["basis"].astype(np.float32) if "basis" in arrays else None
        stacks = doubles(arrays, "mean", "identity_factors", "noise_factors", "noise_variance")
        components = [
            LinearModel.of(mean, identity, noise, variance, basis).diagonalised()
            for mean, identity, noise, variance in zip(*stacks, strict=True)
        ]
        if len(components) == 1:
            return components[0]
        return MixtureModel.of(arrays["weights"].astype(np.float64), components)

    return Observer.load(arrays, build)


def _arrays(
    weights: Floats, components: Sequence[LinearModel], factor_type: type[np.floating[Any]]
) -> Arrays:
    return {
        "identity_factors": np.array([one.identity_factors for one in components], factor_type),
        "noise_factors": np.array([one.noise_factors for one in components], factor_type),
        **singles(
            weights=weights,
            mean=np.array([one.mean for one in components]),
            noise_variance=np.array([one.noise_variance for one in components]),
        ),
    }
