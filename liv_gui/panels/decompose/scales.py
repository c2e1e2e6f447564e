"""Colour scales, which map numbers to RGB and supply their legends. This module does not use Qt."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Pixels
from engine.explain.decomposition import picture_pixels

# Lightness rises steadily along the first; the second runs from orange to blue. Both suit colour blindness.
_HEAT = ((8, 8, 28), (72, 20, 110), (168, 48, 104), (238, 110, 60), (253, 196, 100), (252, 250, 200))
_AGAINST_AND_FOR = ((204, 76, 2), (250, 170, 90), (238, 238, 238), (110, 175, 235), (16, 84, 190))


class Scale(ABC):
    caption: str

    @property
    @abstractmethod
    def limits(self) -> tuple[float, float]: ...

    @abstractmethod
    def paint(self, values: Floats) -> Pixels:
        """RGB for values of shape (..., height, width)."""

    def format_value(self, value: float) -> str:
        """The value as text, with a plus sign if the scale has negative values too."""
        sign, size = "+" if self.limits[0] < 0 and value else "", abs(value)
        return f"{value:{sign},.{0 if size >= 100 or size == int(size) else 1 if size >= 1 else 2}f}".replace(
            "-", "−"
        )

    def bar(self) -> Pixels:
        """The legend's colour bar, one pixel high."""
        return self.paint(np.linspace(*self.limits, 128)[None])

    def _interpolate(self, stops: tuple[tuple[int, int, int], ...], values: Floats) -> Pixels:
        places = np.linspace(*self.limits, len(stops))
        return picture_pixels(
            np.stack([np.interp(values, places, channel) for channel in np.transpose(stops)], axis=-1)
        )


@dataclass(frozen=True)
class Difference(Scale):
    """Changes of grey or RGB level: mid-grey is none, black is `-span` and white is `+span`."""

    span: float
    caption: str = "Change of level, out of 255"

    @property
    def limits(self) -> tuple[float, float]:
        return -self.span, self.span

    def paint(self, values: Floats) -> Pixels:
        """Keeps the shape of `values`, which may be grey or RGB differences."""
        return picture_pixels(values, 127.5 / self.span, 127.5)


@dataclass(frozen=True)
class Heat(Scale):
    """From 0, dark, to `high`, bright."""

    high: float
    caption: str

    @property
    def limits(self) -> tuple[float, float]:
        return 0, self.high

    def paint(self, values: Floats) -> Pixels:
        return self._interpolate(_HEAT, values)


@dataclass(frozen=True)
class Uncertainty(Heat):
    """Colour follows the square root, because the posterior's spread falls steeply at the first picture."""

    caption: str = "Doubt: standard deviation, in levels out of 255"

    def paint(self, values: Floats) -> Pixels:
        return super().paint(np.sqrt(np.maximum(values, 0) * self.high))


@dataclass(frozen=True)
class Diverging(Scale):
    """Orange below 0 and blue above."""

    span: float
    caption: str

    @property
    def limits(self) -> tuple[float, float]:
        return -self.span, self.span

    def paint(self, values: Floats) -> Pixels:
        return self._interpolate(_AGAINST_AND_FOR, values)


def round_limit(values: Floats) -> float:
    """A round number that all but the most extreme values stay within."""
    size = max(float(np.percentile(np.abs(values), 96)), 0.01)
    decade = 10 ** np.floor(np.log10(size))
    return float(next(step * decade for step in (1, 2, 3, 5, 10) if step * decade >= size))
