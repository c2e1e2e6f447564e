"""The contents of a plot, for both the screen and matplotlib to draw. Every text is plain text."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from engine.arrays import Floats
from engine.errors import InputError
from engine.evaluation.results.comparison import Comparison
from liv_gui.reports.styles import Range, Stroke

_LABEL_SHARE = 0.35  # the share of a narrow chart's width that a rule's label takes


@dataclass(frozen=True)
class Axis:
    label: str
    low: float
    high: float
    ticks: Sequence[tuple[float, str]] | None = None
    """Positions and their labels, in order of priority. None gives evenly spaced ticks."""
    place: Callable[[float], float] = float
    """Maps a value in the ticks' units to its position, which is not finite if the axis cannot show it."""
    zero: float | None = None
    """The position at which a rate of zero is drawn, on a log or probit axis."""

    @property
    def padded(self) -> tuple[float, float]:
        """The limits, widened a little so that a curve along the edge shows."""
        margin = 0.025 * (self.high - self.low)
        return self.low - margin, self.high + margin

    def between(self, ends: Range) -> Self:
        low, high = ends
        keeps_low = low is None or (low == 0 and self.zero is not None)
        with np.errstate(all="ignore"):
            start = self.low if low is None or keeps_low else self.place(low)
            end = self.high if high is None else self.place(high)
        if not 1e-12 * abs(start) < end - start < math.inf:
            asked = " to ".join("its own end" if value is None else f"{value:g}" for value in ends)
            raise InputError(
                f'The axis "{self.label}" cannot run from {asked}. Give a lower and then a higher value '
                "that it can show."
            )
        if keeps_low or self.zero is None:
            return replace(self, low=start, high=end)
        ticks = [tick for tick in self.ticks or () if tick[0] != self.zero]
        return replace(self, low=start, high=end, ticks=ticks)

    def spaced(self, places: Floats) -> Floats:
        """The positions, with those of a zero rate moved out of view if the axis does not start at zero."""
        if self.zero is None or self.zero == self.low:
            return places
        return np.where(places <= self.zero, min(self.zero, self.low) - (self.high - self.low), places)

    def fitting_ticks(self, length: float, size: Callable[[str], float]) -> list[tuple[float, str]]:
        """The ticks whose labels do not overlap on an axis of this length. `size` measures a label."""
        scale = length / (self.high - self.low)
        if self.ticks is None:
            return self._even_ticks(scale, size)
        fitting: list[tuple[float, str]] = []
        slack = 1e-9 * (self.high - self.low)
        for place, text in self.ticks:
            if not self.low - slack <= place <= self.high + slack:
                continue
            if all(
                abs(place - other) * scale >= (size(text) + size(other_text)) / 2
                for other, other_text in fitting
            ):
                fitting.append((place, text))
        return sorted(fitting)

    def _even_ticks(self, scale: float, size: Callable[[str], float]) -> list[tuple[float, str]]:
        """Ticks at the finest round step that gives at most eight steps and leaves room for the labels."""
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
    stroke: Stroke | None = None
    """None draws a guide line, dashed in the grey of the axes."""
    label: str = ""
    thin: bool = False
    """Whether this is the secondary one of a system's two curves."""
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
    hollow: bool = False
    """Whether the operating point is off the curve, so that this marks the nearest point on it."""
    note: str = ""
    """A description, which is added to the legend's entry with the same index."""


@dataclass(frozen=True)
class Rule:
    """A vertical line with its label."""

    x: float
    label: str
    stroke: Stroke | None = None
    """None if the rule applies to every system."""


@dataclass(frozen=True)
class Marks:
    """The points and rules that mark the thresholds."""

    points: Sequence[Point] = ()
    rules: Sequence[Rule] = ()
    handle: float | None = None
    """The x position that dragging and the arrow keys move. The screen draws it if there are no rules."""


@dataclass(frozen=True, eq=False)
class Chart:
    x: Axis
    y: Axis
    curves: Sequence[Curve]
    bands: Sequence[Band] = ()
    """The confidence intervals of the curves."""
    title: str = ""
    legend: str | None = "upper right"
    """One of `styles.CORNERS`."""
    height: int = 2
    """The chart's relative height in a figure with several charts."""
    marks: Callable[[Comparison], Marks] = lambda comparison: Marks()
    drag: Callable[[Comparison, float, float], Comparison] | None = None
    """The comparison after the user has dragged the threshold to a place on the chart."""
    areas: Sequence[Band] = ()
    """Shading that is part of the curves."""
    system: str = ""
    """The system shown, if each system has a separate chart."""
    square: bool = False
    """Whether the screen draws both axes at the same length."""


def rule_places(chart: Chart, rules: Sequence[Rule]) -> list[tuple[float, bool]]:
    """For each label, its height as a share of the chart's, and whether it stands to the left of its rule.

    A label goes on the side with fewer other rules if there is room, and otherwise towards the middle.
    """
    shares = [(rule.x - chart.x.low) / (chart.x.high - chart.x.low) for rule in rules]
    step, places = min(0.085, 0.5 / max(len(rules), 1)), []
    for place, share in enumerate(shares):
        before, after = (sum(side * (other - share) > 0 for other in shares) for side in (-1, 1))
        free = before != after and _LABEL_SHARE < share < 1 - _LABEL_SHARE
        places.append((0.93 - step * place, before < after if free else share > 0.5))
    return places


def shortened(name: str, most: int = 32) -> str:
    """A name on one line of at most `most` characters, for a legend. A longer one loses its middle."""
    line = name if name.isprintable() else "".join(each if each.isprintable() else " " for each in name)
    return line if len(line) <= most else f"{line[: most // 2]}…{line[-(most // 2 - 1) :]}"


def footnote(warnings: Sequence[str]) -> str:
    """Warnings as sentences for print. A system's name at the start of one is not capitalised."""
    texts = (warning.removeprefix("Warning: ") for warning in warnings)
    return " ".join(
        re.sub(r"^(the|in|on|if|failures) ", lambda word: word[0].title(), text) for text in texts
    )
