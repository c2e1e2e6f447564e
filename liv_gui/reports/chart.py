"""What a plot shows, whoever draws it. Every text is plain text."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from engine.arrays import Floats
from engine.evaluation.comparison import Comparison

Corner = Literal["upper right", "upper left", "lower right"]


@dataclass(frozen=True)
class Axis:
    label: str
    low: float
    high: float
    ticks: Sequence[tuple[float, str]] | None = None
    """Places and their texts, the most wanted first. None stands for evenly spaced ones."""

    @property
    def padded(self) -> tuple[float, float]:
        """A little wider, so that a curve along the edge shows."""
        margin = 0.025 * (self.high - self.low)
        return self.low - margin, self.high + margin

    def fitting_ticks(self, length: float, size: Callable[[str], float]) -> list[tuple[float, str]]:
        """Those that do not overlap on an axis of this length, where `size` measures a text."""
        scale = length / (self.high - self.low)
        if self.ticks is None:
            return self._even_ticks(scale, size)
        kept: list[tuple[float, str]] = []
        for place, text in self.ticks:
            if all(abs(place - other) * scale >= (size(text) + size(words)) / 2 for other, words in kept):
                kept.append((place, text))
        return sorted(kept)

    def _even_ticks(self, scale: float, size: Callable[[str], float]) -> list[tuple[float, str]]:
        """The finest round steps, eight at most, that leave room between their texts."""
        span = self.high - self.low
        power = 10.0 ** math.floor(math.log10(span / 8))
        for step in (factor * power for factor in (1, 2, 5, 10, 20, 50)):
            places = [
                n * step for n in range(math.ceil(self.low / step), math.floor(self.high / step + 1e-9) + 1)
            ]
            ticks = [(place, f"{place:.10g}".replace("-", "−", place < 0)) for place in places]
            if span / step <= 8 and all(1.3 * size(text) <= step * scale for _, text in ticks):
                break
        return ticks


@dataclass(frozen=True, eq=False)
class Curve:
    x: Floats
    y: Floats
    colour: str | None = None
    """None is a guide, in the grey of the axes."""
    label: str = ""
    dashed: bool = False
    dotted_points: bool = False


@dataclass(frozen=True, eq=False)
class Band:
    x: Floats
    low: Floats
    high: Floats
    colour: str


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    colour: str


@dataclass(frozen=True)
class Marks:
    """Where the thresholds stand: each system's operating point, and an upright line."""

    points: Sequence[Point] = ()
    line: float | None = None


@dataclass(frozen=True, eq=False)
class Chart:
    x: Axis
    y: Axis
    curves: Sequence[Curve]
    bands: Sequence[Band] = ()
    title: str = ""
    legend: Corner | None = "upper right"
    height: int = 2
    """Its share of a figure in which charts stand together."""
    marks: Callable[[Comparison], Marks] = lambda comparison: Marks()
    marks_in_print: bool = True
    """False where the marks are only a handle for dragging."""
    drag: Callable[[Comparison, float, float], Comparison] | None = None
    """The comparison after the user has dragged the threshold to a place on the chart."""


def shortened(name: str, most: int = 32) -> str:
    """A name on one line of bounded length, for a legend. Both of its ends stay."""
    line = "".join(character if character.isprintable() else " " for character in name)
    return line if len(line) <= most else f"{line[: most // 2]}…{line[-(most // 2 - 1) :]}"
