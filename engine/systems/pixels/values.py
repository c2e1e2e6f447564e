"""A face as 14,700 numbers: 70 x 70 pixels, each a brightness and two colour differences.

Colour is separate from brightness, so that a grey picture is a face whose colour values are missing.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.arrays import Booleans, Floats, Integers, Pixels
from engine.systems.canvas import Canvas
from engine.vision.registration import SQUARE

SHAPE = (SQUARE.height, SQUARE.width, 3)
LENGTH = SQUARE.height * SQUARE.width * 3
BRIGHTNESS: Booleans = np.arange(LENGTH) % 3 == 0

# JPEG's Y, Cb and Cr.
_FROM_RGB = np.array([[0.299, 0.587, 0.114], [-0.168736, -0.331264, 0.5], [0.5, -0.418688, -0.081312]])
_TO_RGB = 255 * np.linalg.inv(_FROM_RGB)
MIDDLE: Booleans = np.pad(np.ones((50, 42), bool), ((10, 10), (14, 14)))
"""The part of the window that is face in any picture. Brightness and contrast are measured on it."""
# The mean colour and the contrast of a well-exposed face, to which the middle is normalised.
_USUAL_COLOUR, _USUAL_CONTRAST = np.array([0.55, -0.06, 0.09]), 0.13
_LEAST_CONTRAST = 0.01  # so that a blank picture's noise is not amplified
_GREY_TOLERANCE = 2.5 / 255  # the colour that JPEG leaves in a grey picture
_RIM_WEIGHT = 0.01  # the rim sets the levels only where the middle is hidden


@dataclass(frozen=True, eq=False)
class Level(Canvas):
    """A picture's exposure and tint: its pixels are `gain * values + offset`, channel by channel."""

    gain: Floats
    offset: Floats

    def difference(self, values: Floats) -> Floats:
        """(..., LENGTH) changes of value as (..., 70, 70, 3) changes of RGB, in levels out of 255."""
        return values.reshape(*values.shape[:-1], *SHAPE) @ (_TO_RGB * self.gain).T

    def picture(self, values: Floats) -> Floats:
        """Values as RGB from 0 to 255, neither clipped nor rounded."""
        return self.difference(values) + _TO_RGB @ self.offset

    def spread(self, variance: Floats) -> Floats:
        """(LENGTH,) variances as the (70, 70) standard deviation of brightness, in levels out of 255."""
        return 255 * self.gain[0] * np.sqrt(variance[BRIGHTNESS].clip(0)).reshape(SHAPE[:2])

    def under(self, hidden: Booleans) -> Booleans:
        return hidden.repeat(SHAPE[2])


USUAL_LEVEL = Level(np.ones(3), np.zeros(3))
USUAL_GREY_LEVEL = Level(np.array([1.0, 0, 0]), np.zeros(3))


class PixelValues(NamedTuple):
    values: Floats
    """(LENGTH,)."""
    level: Level
    grey: bool


def colour_channels(picture: Pixels | Floats) -> Floats:
    """RGB out of 255 as brightness, from 0 to 1, and two colour differences."""
    return picture @ (_FROM_RGB.T / 255)


def pixel_values(registered: Pixels | Floats, *, grey: bool = False) -> PixelValues:
    """Bring the middle of a registered RGB face to the usual brightness, contrast and tint."""
    channels = colour_channels(registered)
    middle = channels[MIDDLE]
    gain = max(middle[..., 0].std(), _LEAST_CONTRAST) / _USUAL_CONTRAST
    return _levelled(channels, middle.mean(axis=0), _USUAL_COLOUR, gain, grey or is_grey(channels))


def visible_values(
    registered: Pixels | Floats, hidden: Booleans, mean_face: Floats, *, grey: bool = False
) -> PixelValues:
    """`pixel_values` for a masked face: the visible pixels are normalised to match the mean face there."""
    channels, usual = colour_channels(registered), mean_face.reshape(SHAPE)
    if hidden.all():
        return PixelValues(channels.ravel(), USUAL_LEVEL, grey)
    weights = np.full(SHAPE[:2], _RIM_WEIGHT)
    weights[MIDDLE] = 1
    weights = weights[~hidden] / weights[~hidden].sum()
    visible, expected = channels[~hidden], usual[~hidden]
    centre, target = weights @ visible, weights @ expected
    personal = max(_USUAL_CONTRAST**2 - usual[MIDDLE][..., 0].var(), _LEAST_CONTRAST**2)
    contrast = max(np.sqrt(weights @ (visible[:, 0] - centre[0]) ** 2), _LEAST_CONTRAST)
    gain = contrast / np.sqrt(weights @ (expected[:, 0] - target[0]) ** 2 + personal)
    return _levelled(channels, centre, target, gain, grey or is_grey(visible))


def is_grey(channels: Floats) -> bool:
    return bool(np.abs(channels[..., 1:]).max() < _GREY_TOLERANCE)


def _levelled(channels: Floats, centre: Floats, target: Floats, gain: float, grey: bool) -> PixelValues:
    used = np.array([1.0, not grey, not grey])
    values = (channels - centre) * (used / gain) + target
    return PixelValues(values.ravel(), Level(gain * used, used * (centre - gain * target)), grey)


def patch_grid(size: int) -> Integers:
    """(LENGTH,): which square of a grid each value lies in, counted row by row."""
    rows, columns, _ = np.indices(SHAPE) // size
    return (rows * (columns.max() + 1) + columns).ravel()
