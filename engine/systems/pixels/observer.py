"""From a face to its `Observation`, with optional inference of occlusion, registration and light."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from engine.arrays import Booleans, Pixels
from engine.files.model_file import Arrays
from engine.models.liv.latent import LatentModel
from engine.systems.pixels.missing import MaskedModels, checked_mask
from engine.systems.pixels.observation import Observation
from engine.systems.pixels.values import LENGTH, colour_channels, is_grey
from engine.vision.face import FaceImage
from engine.vision.registration import SQUARE, register

if TYPE_CHECKING:
    from engine.systems.pixels.alignment import Registration
    from engine.systems.pixels.lighting import Lighting
    from engine.systems.pixels.occlusion import Occlusion, OcclusionSearch


@dataclass(frozen=True, eq=False)
class Observer:
    """Observes faces. Each optional part adds a hidden variable: occlusion, registration or light."""

    models: MaskedModels
    knows_colour: bool
    occlusion: "OcclusionSearch | None" = None
    registration: "Registration | None" = None
    lighting: "Lighting | None" = None

    @classmethod
    def load(cls, arrays: Arrays, build: Callable[[], LatentModel[Any]]) -> Self:
        """An observer without optional parts. Invalid arrays raise an error here, not at first use."""
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise ValueError("it holds infinite values")
        if not (arrays["noise_variance"] > 0).all():
            raise ValueError("its noise variances are not all positive")
        model = build()
        model.statistics(np.zeros((1, LENGTH)))
        return cls(MaskedModels(model), bool(arrays["knows_colour"]))

    def observe(self, face: FaceImage) -> Observation:
        picture, given_mask = register(face, SQUARE), checked_mask(face)
        searches = self.occlusion or self.registration or self.lighting
        grey, motion = self._is_grey(picture, given_mask) if searches else not self.knows_colour, None
        occlusion, hidden = self._occlusion(picture, given_mask, grey)
        if self.registration:
            motion, picture, given_mask = self.registration.moved(face, given_mask, hidden, grey)
            occlusion, hidden = self._occlusion(picture, given_mask, grey)
        light = self.lighting.estimate(picture, hidden) if self.lighting else None
        if searches:
            grey = grey or self._is_grey(picture, hidden)
        observation = self.models.observe(light.evened if light else picture, hidden, grey)
        summed = (
            self.registration.over_motions(observation, motion)
            if self.registration and motion is not None
            else None
        )
        return replace(observation, occlusion=occlusion, light=light, over_motions=summed)

    def _occlusion(
        self, picture: Pixels, given_mask: Booleans | None, grey: bool
    ) -> "tuple[Occlusion | None, Booleans | None]":
        """The inferred occlusion, and the mask of all pixels to leave out."""
        if self.occlusion is None:
            return None, given_mask
        occlusion = self.occlusion.find(picture, given_mask, grey)
        return occlusion, occlusion.hidden if occlusion.hidden.any() else None

    def _is_grey(self, picture: Pixels, hidden: Booleans | None) -> bool:
        if not self.knows_colour or (hidden is not None and hidden.all()):
            return not self.knows_colour
        return is_grey(colour_channels(picture if hidden is None else picture[~hidden]))
