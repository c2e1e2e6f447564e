"""The systems whose evidence is a sum over places: independent pixels, and the library of patches."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.files.model_file import Arrays
from engine.models.liv.evidence import diagonal_evidence
from engine.models.liv.independent import IndependentFeatures, IndependentModel
from engine.models.liv.noise import Noise
from engine.models.liv.patches import MixtureOfGaussians, PatchModel
from engine.progress import Progress
from engine.settings import inherited, setting
from engine.systems.capabilities import HasLibrary
from engine.systems.contract import TrainingSet
from engine.systems.pixels.learning import PixelSettings, doubles, registered_samples, singles
from engine.systems.pixels.observation import EvidenceMap, Observation, pooled, regional_ratios
from engine.systems.pixels.observer import Observer
from engine.systems.pixels.scorer import PixelScorer
from engine.systems.pixels.values import SHAPE, patch_grid

# So that no library entry is one person's face, each averages at least this many people, or half of the
# people in a very small database.
_PEOPLE_IN_AN_ENTRY = 5


class IndependentPixelScorer(PixelScorer):
    summary = "Every pixel has an identity variable of its own and knows nothing of its neighbours."
    Settings = PixelSettings

    @classmethod
    def learn(cls, data: TrainingSet, settings: PixelSettings, progress: Progress) -> Arrays:
        samples, colour = registered_samples(data, progress)
        fitted = IndependentFeatures(**settings.em_parameters).fit(samples, data.people, progress=progress)
        scale, variance = fitted.identity_scale_, fitted.noise_variance_
        return {**singles(mean=fitted.mean_, identity_scale=scale, noise_variance=variance), **colour}

    @classmethod
    def load(cls, arrays: Arrays, settings: PixelSettings) -> Self:
        mean, scale, variance = doubles(arrays, "mean", "identity_scale", "noise_variance")
        return cls(Observer.load(arrays, lambda: IndependentModel(mean, scale, Noise(variance))))

    def evidence_map(self, gallery: Observation, probe: Observation) -> EvidenceMap:
        pools = (pooled([gallery, probe]), gallery.statistics, probe.statistics)
        both, first, second = (diagonal_evidence(pool.precision, pool.linear) for pool in pools)
        return EvidenceMap((both - first - second).reshape(SHAPE).sum(axis=2), 1, additive=True)


@dataclass(frozen=True)
class PatchSettings(PixelSettings):
    least_noise: float = inherited(PixelSettings, "least_noise", 0.08)
    library: int = setting(16, "How many entries each patch can choose from.", 2, 256)
    patch_size: int = setting(5, "The width of a patch in pixels.", 2, 70)


@dataclass(frozen=True, eq=False)
class PatchScorer(PixelScorer, HasLibrary):
    patch_size: int

    summary = "A face is a grid of patches, each taken from a small library; identity is the list of choices."
    Settings = PatchSettings

    @classmethod
    def learn(cls, data: TrainingSet, settings: PatchSettings, progress: Progress) -> Arrays:
        samples, colour = registered_samples(data, progress)
        fitted = MixtureOfGaussians(
            settings.library,
            patches=patch_grid(settings.patch_size),
            min_people=min(_PEOPLE_IN_AN_ENTRY, len(set(data.people)) // 2),
            **settings.em_parameters,
        ).fit(samples, data.people, progress=progress)
        arrays = singles(weights=fitted.weights_, noise_variance=fitted.noise_variance_)
        return {"library": fitted.means_.astype(np.float16), **arrays, **colour}

    @classmethod
    def load(cls, arrays: Arrays, settings: PatchSettings) -> Self:
        library, weights, variance = doubles(arrays, "library", "weights", "noise_variance")
        grid = patch_grid(settings.patch_size)
        observer = Observer.load(arrays, lambda: PatchModel.of(library, weights, variance, grid))
        return cls(observer, settings.patch_size)

    def evidence_map(self, gallery: Observation, probe: Observation) -> EvidenceMap:
        return EvidenceMap(regional_ratios(gallery, probe, self.patch_size), self.patch_size, additive=True)
