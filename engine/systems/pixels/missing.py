"""Pixels and colours that are missing from a face, and how they are integrated out."""

from functools import cached_property
from typing import Any

import numpy as np

from engine.arrays import Booleans, Floats, Pixels
from engine.errors import InputError
from engine.model_caches import weak_lru_cache
from engine.models.liv.latent import LatentModel
from engine.systems.pixels.observation import Observation
from engine.systems.pixels.values import BRIGHTNESS, SHAPE, USUAL_LEVEL, pixel_values, visible_values
from engine.vision.face import FaceImage

_CACHED_MASKS = 12  # as many as one person has samples


def checked_mask(face: FaceImage) -> Booleans | None:
    """The face's mask, or None if it hides nothing."""
    if face.hidden is None:
        return None
    hidden = np.asarray(face.hidden)
    if hidden.shape != SHAPE[:2] or not np.isin(hidden, (0, 1)).all():
        raise InputError(
            f"A mask has {SHAPE[0]} x {SHAPE[1]} values, each true or false, and this one is {hidden.shape} "
            f"of {hidden.dtype}. Give one value for each pixel of the registered face."
        )
    return hidden.astype(bool) if hidden.any() else None


class MaskedModels:
    """A model with missing pixels or colours integrated out.

    Each new mask needs a factorisation, so the most recent are cached.
    """

    def __init__(self, whole: LatentModel[Any]) -> None:
        self.whole = whole
        self._recent = weak_lru_cache(self._without, _CACHED_MASKS)

    @cached_property
    def _grey(self) -> LatentModel[Any]:
        return self.whole.given(self.observed(True, None))

    def of(self, grey: bool, hidden: Booleans | None) -> LatentModel[Any]:
        if hidden is None:
            return self._grey if grey else self.whole
        return self._recent(grey, hidden.tobytes())

    def _without(self, grey: bool, hidden: bytes) -> LatentModel[Any]:
        return self.of(grey, None).given(self.observed(grey, np.frombuffer(hidden, bool).reshape(SHAPE[:2])))

    def observed(self, grey: bool, hidden: Booleans | None) -> Booleans:
        """Which values are observed, for a face that is grey, masked or both."""
        if hidden is None:
            return BRIGHTNESS
        return ~USUAL_LEVEL.under(hidden) & (BRIGHTNESS | (not grey))

    def observe(self, picture: Pixels | Floats, hidden: Booleans | None, grey: bool) -> Observation:
        """The observation of a registered picture, under the model of its visible pixels and colours."""
        if hidden is None:
            values, level, grey = pixel_values(picture, grey=grey)
        else:
            values, level, grey = visible_values(picture, hidden, self.whole.mean, grey=grey)
        return Observation(values, self.of(grey, hidden), level, grey, hidden)
