"""A face as 14,700 numbers: 70 x 70 pixels, each a brightness and two colour differences.

Colour lies apart from brightness so that a grey picture is simply a face whose colour is missing.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.arrays import Booleans, Floats, Integers, Pixels
from engine.vision.registration import SQUARE

SHAPE = (SQUARE.height, SQUARE.width, 3)
LENGTH = SQUARE.height * SQUARE.width * 3
BRIGHTNESS: Booleans = np.arange(LENGTH) % 3 == 0

# JPEG's Y, Cb and Cr.
_FROM_RGB = np.array([[0.299, 0.587, 0.114], [-0.168736, -0.331264, 0.5], [0.5, -0.418688, -0.081312]])
_TO_RGB = 255 * np.linalg.inv(_FROM_RGB)
_MIDDLE = (slice(10, 60), slice(14, 56))
_USUAL_COLOUR = np.array([0.55, -0.06, 0.09])
_USUAL_CONTRAST = 0.13
_LEAST_CONTRAST = 0.01
_GREY_TOLERANCE = 2.5 / 255


@dataclass(frozen=True, eq=False)
class Level:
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


USUAL_LEVEL = Level(np.ones(3), np.zeros(3))
USUAL_GREY_LEVEL = Level(np.array([1.0, 0, 0]), np.zeros(3))


class PixelValues(NamedTuple):
    values: Floats
    """(LENGTH,)."""
    level: Level
    grey: bool


def pixel_values(registered: Pixels, *, grey: bool = False) -> PixelValues:
    """Bring the middle of a registered RGB face to the usual brightness, contrast and tint."""
    channels = registered @ (_FROM_RGB.T / 255)
    grey = grey or bool(np.abs(channels[..., 1:]).max() < _GREY_TOLERANCE)
    kept = np.array([1.0, not grey, not grey])
    channels *= kept
    centre = channels[_MIDDLE].mean(axis=(0, 1))
    gain = np.full(3, max(channels[_MIDDLE][..., 0].std(), _LEAST_CONTRAST) / _USUAL_CONTRAST)
    values = (channels - centre) / gain + _USUAL_COLOUR
    return PixelValues(values.ravel(), Level(gain * kept, centre - gain * kept * _USUAL_COLOUR), grey)


def patch_grid(size: int) -> Integers:
    """(LENGTH,): which square of a grid each value lies in, counted row by row."""
    rows, columns, _ = np.indices(SHAPE) // size
    return (rows * (columns.max() + 1) + columns).ravel()
