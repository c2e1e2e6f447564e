"""`liv-plda`: PLDA on pixels, with parts that infer a face's occlusion, registration and light."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from engine.files.model_file import Arrays
from engine.models.liv.basis import Basis, shrunk
from engine.models.liv.linear import LinearModel
from engine.models.liv.plda import PLDA
from engine.progress import Progress, ProgressStep
from engine.settings import inherited
from engine.systems.capabilities import HasDirections, Infers
from engine.systems.contract import Option, TrainingSet
from engine.systems.pixels.alignment import Registration
from engine.systems.pixels.factors import PLDASettings, learn_pldas, linear_observer
from engine.systems.pixels.learning import doubles, singles
from engine.systems.pixels.lighting import Lighting, light_gradients
from engine.systems.pixels.missing import MaskedModels
from engine.systems.pixels.observer import Observer
from engine.systems.pixels.occlusion import OcclusionSearch
from engine.systems.pixels.scorer import PixelScorer
from engine.systems.pixels.sketch import Sketches
from engine.systems.pixels.values import LENGTH, pixel_values
from engine.vision.registration import SQUARE, register

MASK = Option("mask", "Find covers", "Finds what covers the face, such as a hand, and leaves it out.")
REGISTRATION = Option(
    "registration",
    "Doubt the alignment",
    "Sums over the face's shift, size and tilt, in case the landmarks are off.",
)
LIGHT = Option("light", "Model the light", "Takes the light on the face as unknown, and integrates it out.")
_LIT_ARRAYS = ("lit_mean", "lit_identity_factors", "lit_noise_factors")


@dataclass(frozen=True)
class InferringSettings(PLDASettings):
    """A higher noise floor: neighbouring residuals are correlated, and under a mask would be over-counted."""

    least_noise: float = inherited(PLDASettings, "least_noise", 0.045)
    least_component_noise: float = inherited(PLDASettings, "least_component_noise", 1.0)


class _Parts:
    """Builds the observer for each set of options. Each part is built at first use, and then shared."""

    def __init__(self, plain: Observer, arrays: Arrays) -> None:
        model = plain.models.whole
        mean, identity, noise = doubles(arrays, *_LIT_ARRAYS)
        if not isinstance(model, LinearModel) or mean.shape != (LENGTH,):
            raise ValueError("its model of light does not fit its mean")
        if not len(identity) == len(noise) == len(model.identity_factors):
            raise ValueError("its model of light does not fit its basis")
        self.model, self.lit = model, LinearModel(mean, identity, noise, model.span)
        self._plain, self._sketches = plain, Sketches(model)
        self._occlusion, self._registration = (
            OcclusionSearch(self._sketches),
            Registration(self._sketches, model),
        )

    def observer(self, options: frozenset[str]) -> Observer:
        observer, registration = (
            self._with_light if LIGHT.name in options else (self._plain, self._registration)
        )
        return replace(
            observer,
            occlusion=self._occlusion if MASK.name in options else None,
            registration=registration if REGISTRATION.name in options else None,
        )

    @cached_property
    def _with_light(self) -> tuple[Observer, Registration]:
        lit = self.lit.diagonalised()
        observer = replace(self._plain, models=MaskedModels(lit), lighting=Lighting(self.model.mean))
        return observer, Registration(self._sketches, lit)


@dataclass(frozen=True, eq=False)
class PLDAScorer(PixelScorer, HasDirections, Infers):
    parts: _Parts

    summary = "PLDA: identity moves many pixels together, and so do light, pose and expression."
    Settings = InferringSettings
    offered_options = (MASK, REGISTRATION, LIGHT)

    @classmethod
    def learn(cls, data: TrainingSet, settings: InferringSettings, progress: Progress) -> Arrays:
        """Learn the plain model, and a second mean, F and G for evenly lit faces in the same basis."""
        arrays = learn_pldas(data, 1, settings, progress)
        lighting = Lighting(arrays["mean"][0].astype(np.float64))
        samples = np.empty((len(data.faces), LENGTH), np.float32)
        for row, face in enumerate(data.faces):
            progress(ProgressStep("Taking the light off", row, len(samples)))
            samples[row] = pixel_values(lighting.estimate(register(face, SQUARE)).evened).values
        basis = Basis(samples.mean(axis=0), arrays["basis"], arrays["noise_variance"][0])
        estimator = PLDA(settings.identity_factors, settings.noise_factors, **settings.em_parameters)
        estimator.fit(basis.coordinates(samples), data.people, progress=_without_curve(progress))
        inner = shrunk(estimator.model_, settings.shrinkage)
        light = basis.coordinates(basis.mean + light_gradients(basis.mean)).T
        lit = basis.lift(replace(inner, noise_factors=np.hstack([inner.noise_factors, light])))
        values = (lit.mean, lit.identity_factors, lit.noise_factors)
        return {**arrays, **singles(**dict(zip(_LIT_ARRAYS, values, strict=True)))}

    @classmethod
    def load(cls, arrays: Arrays, settings: InferringSettings) -> Self:
        plain = linear_observer(arrays)
        return cls(plain, _Parts(plain, arrays))

    def with_options(self, options: frozenset[str]) -> Self:
        return replace(self, observer=self.parts.observer(options))

    @property
    def parameter_count(self) -> int:
        lit = self.parts.lit
        return self.parts.model.parameter_count + lit.identity_factors.size + lit.noise_factors.size + LENGTH


def _without_curve(progress: Progress) -> Progress:
    """The likelihoods of evenly lit faces do not compare with the plain ones, so they are not reported."""
    return lambda step: progress(ProgressStep("Learning evenly lit faces", step.done, step.total))
