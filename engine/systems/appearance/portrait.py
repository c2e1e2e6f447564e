"""Drawing a vector of `liv-appearance` as a head in front of a plain backdrop."""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from engine.arrays import Booleans, Floats
from engine.model_caches import cached_by_model
from engine.systems.appearance.colouring import BACKDROP, LUMA, developed, mixed
from engine.systems.appearance.detail import detailed
from engine.systems.appearance.reference_frame import (
    BLACK,
    FROM_LOGS,
    LAYOUT,
    SIDE,
    MeasuredFace,
    ReferenceFrame,
    enlarged_texture,
)
from engine.systems.canvas import Canvas

_TO_LOGS = np.linalg.inv(FROM_LOGS)
_GREY_TO_LOGS = np.array([[1, 0, 0]] * 3, np.float32)
# Fair skin in white light, and how its logarithms fall as it darkens: darker skin is also browner.
_SKIN, _DARKENING = np.log([193.0, 154.2, 139.3]), np.array([0.9, 1.03, 1.11], np.float32)
_LIGHTEST_TONE = 0.1
_MOST_LIGHTENING = 0.12  # by sharpening: more would make the whites of the eyes glare


@dataclass(frozen=True, eq=False)
class Portrait(Canvas):
    frame: ReferenceFrame
    grey: bool
    light: Floats | float = 0.0
    """The logarithm of the light's colour, relative to standard white light."""
    dehazing: Floats | float = 1.0
    """As in `MeasuredFace`. Drawing puts the haze back."""

    @classmethod
    def lit_as(cls, frame: ReferenceFrame, measured: MeasuredFace) -> Self:
        """A canvas with a picture's haze, and the light that gives its skin tone the measured colour."""
        standard = cls(frame, measured.grey)
        light = measured.skin - standard._skin - measured.values[-1] * _darkening(measured.grey)
        return replace(standard, light=light, dehazing=measured.dehazing)

    @property
    def standard(self) -> Self:
        return replace(self, light=0.0, dehazing=1.0)

    @property
    def lighting(self) -> Floats:
        return self.frame.levels * _along_row(self.light)

    def picture(self, values: Floats) -> Floats:
        if values.ndim > 1:
            return np.array([self.picture(each) for each in values])
        values = np.ascontiguousarray(values, np.float32)
        fields = LAYOUT.unpack(values)
        black = (BLACK + 1 - self.dehazing) * np.exp(fields.tone * _darkening(self.grey))
        standard = not np.ndim(self.light)
        # The Gaussian model can give a tone lighter than any real skin, so the tone is capped.
        dimming = min(_LIGHTEST_TONE - float(fields.tone), 0) * standard
        light = np.exp(self._skin + self.light + dimming, dtype=np.float32) / self.dehazing
        linear, opacity = np.exp(self._logarithms(values, crisp=standard)), self.frame.portrait[..., 0]
        texture = enlarged_texture(developed(linear, black, light, self.frame.irises, opacity, standard))
        return self.frame.warped(detailed(self.frame, texture) if standard else texture, fields.shape)

    def mean_picture(self, mean: Floats) -> Floats:
        return _mean_picture(self.frame, self.grey, mean.astype(np.float32).tobytes()).copy()

    def flat(self, values: Floats) -> Floats:
        offset = _along_row(self._skin + self.light - np.log(BACKDROP))
        return BACKDROP + (self._logarithms(values) + offset) * self.frame.levels

    def difference(self, values: Floats) -> Floats:
        if values.ndim > 1:
            return np.array([self.difference(each) for each in values])
        return self._logarithms(values) * self.frame.levels

    def spread(self, variance: Floats) -> Floats:
        return self.frame.levels[..., 0] * self.frame.deviations(variance)

    def under(self, hidden: Booleans) -> Booleans:
        return self.frame.under(hidden)

    def landmarks(self, values: Floats) -> Floats:
        return (self.frame.shape + LAYOUT.unpack(values).shape + 0.5) / SIDE

    def _logarithms(self, values: Floats, crisp: bool = False) -> Floats:
        """(SIDE, SIDE, 3): the logarithms of red, green and blue, relative to those of fair skin.

        A posterior mean is an average of faces, and so more blurred than any of them. `crisp` sharpens it.
        """
        fields = LAYOUT.unpack(np.ascontiguousarray(values, np.float32))
        tint = np.asarray(cv2.resize(fields.tint, (SIDE, SIDE)), np.float32)
        matrix = _GREY_TO_LOGS if self.grey else _TO_LOGS
        shade = fields.shade
        if crisp:
            gained = self.frame.crispness * (shade - cv2.GaussianBlur(shade, (0, 0), 1.1))
            shade = shade + np.minimum(gained, _MOST_LIGHTENING)
        return mixed(shade, tint, self.frame.weights, matrix, fields.tone * _darkening(self.grey))

    @property
    def _skin(self) -> Floats:
        return np.full(3, LUMA @ _SKIN) if self.grey else _SKIN


@cached_by_model
def _mean_picture(frame: ReferenceFrame, grey: bool, mean: bytes) -> Floats:
    """Cached, since the mean face is the same in every frame of a video."""
    return Portrait(frame, grey).picture(np.frombuffer(mean, np.float32).copy())


def _along_row(colour: Floats | float) -> Floats:
    """(SIDE, 3), which NumPy broadcasts far faster than (3,)."""
    return np.full((SIDE, 3), colour, np.float32)


def _darkening(grey: bool) -> Floats:
    return np.ones(3, np.float32) if grey else _DARKENING
