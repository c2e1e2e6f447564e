"""What a user chooses about a figure or the compact table, on the page or on the command line."""

import itertools
import math
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace

from engine.errors import InputError
from liv_gui.palette import PRINT, system_colours

LINES: dict[str, tuple[float, ...]] = {
    "solid": (),
    "dashed": (4, 1.6),
    "dotted": (1, 1.3),
    "dash-dot": (5, 1.3, 1, 1.3),
    "long-dashed": (9, 2),
    "dash-dot-dot": (5, 1.3, 1, 1.3, 1, 1.3),
    "short-dashed": (2.2, 2.2),
}
"""Each line style's dashes and gaps, in widths of the line."""
CORNERS = {
    "upper right": (1, 0),
    "upper centre": (0.5, 0),
    "upper left": (0, 0),
    "lower right": (1, 1),
    "lower left": (0, 1),
}
"""The legend's positions, as shares of a plot's width and height from its upper left."""
LEGENDS = ("auto", *CORNERS, "below", "none")
SIZES = {"page": (4.8, 3.9), "one-column": (3.5, 2.9), "two-column": (7.16, 3.6)}
"""Figure sizes in inches. The column widths are those of IEEE's journals."""
INCHES, POINTS = (1.5, 20.0), (4.0, 36.0)
"""The allowed range of a figure's side, and of its font size."""

COMPACT_COLUMNS = {
    "eer": "EER",
    "hter": "HTER",
    "fnmr": "FNMR at FMR",
    "tar": "TAR at FAR",
    "accuracy": "Fold accuracy",
    "auc": "AUC",
    "rank": "Rank 1",
    "min-dcf": "minDCF",
    "act-dcf": "actDCF",
    "cllr": "Cllr",
    "min-cllr": "minCllr",
    "intervals": "95% intervals",
}
"""What the compact table can hold, by the names that the commands take."""

Range = tuple[float | None, float | None]
"""An axis's limits, in the units of its ticks. None leaves that limit as it is."""


@dataclass(frozen=True)
class Stroke:
    """A curve's colour and line style. The style tells curves apart in grey, and where they coincide."""

    colour: str
    line: str = "solid"


Strokes = Mapping[str, Stroke]


def strokes_for(
    names: Sequence[str], existing: Strokes | None = None, hidden: Container[str] = ()
) -> dict[str, Stroke]:
    """A stroke for each name. Names in `existing` keep theirs, and others take unused colours and lines.

    There are few line styles, so those of `hidden` systems count as unused.
    """
    strokes = {name: stroke for name, stroke in (existing or {}).items() if name in names}
    new, used = (
        [name for name in names if name not in strokes],
        [s.line for name, s in strokes.items() if name not in hidden],
    )
    for name, colour in zip(new, system_colours(new, [s.colour for s in strokes.values()]), strict=True):
        used.append(min(LINES, key=used.count))
        strokes[name] = Stroke(colour, used[-1])
    return {name: strokes[name] for name in names}


def strokes_of_parts(parts: Mapping[str, tuple[str, str]], systems: Strokes) -> dict[str, Stroke]:
    """Strokes for a system divided by a column: the system's colour, and a line style for each value.

    When the line styles run out they repeat, in a darker colour.
    """
    values, lines, strokes = list(dict.fromkeys(value for _, value in parts.values())), list(LINES), {}
    for name, (system, value) in parts.items():
        turn, line = divmod(values.index(value), len(lines))
        shade = bytes(round(level * 0.62**turn) for level in bytes.fromhex(systems[system].colour[1:]))
        strokes[name] = Stroke(f"#{shade.hex()}", lines[line])
    return strokes


def in_grey(strokes: Strokes) -> dict[str, Stroke]:
    """Curves of one colour get one grey."""
    colours = dict.fromkeys(stroke.colour for stroke in strokes.values())
    greys = dict(zip(colours, itertools.cycle(PRINT.greys)))
    return {name: replace(stroke, colour=greys[stroke.colour]) for name, stroke in strokes.items()}


@dataclass(frozen=True)
class FigureStyle:
    title: str = ""
    inches: tuple[float, float] | None = None
    """Width and height. By default the figure grows with its number of charts."""
    font_points: float = 9.5
    x_range: Range = (None, None)
    y_range: Range = (None, None)
    legend: str = "auto"
    """One of `LEGENDS`."""
    marks: bool = True
    """Whether thresholds and operating points are drawn."""
    bands: bool = True
    """Whether confidence intervals are drawn."""
    grey: bool = False
    warnings: bool = True
    """Whether warnings are printed under the plot. The file's metadata holds them in any case."""

    def __post_init__(self) -> None:
        if not all(INCHES[0] <= side <= INCHES[1] for side in self.inches or ()):
            raise InputError("Each side of a figure must be from {:g} to {:g} inches long.".format(*INCHES))
        if not POINTS[0] <= self.font_points <= POINTS[1]:
            raise InputError("The font size must be from {:g} to {:g} points.".format(*POINTS))
        if not all(end is None or math.isfinite(end) for end in (*self.x_range, *self.y_range)):
            raise InputError("The ends of an axis must be finite numbers.")


def font_for(inches: tuple[float, float] | None) -> float:
    """The default font size. A figure of a journal's size is printed unscaled, so it matches the captions."""
    return 8 if inches in (SIZES["one-column"], SIZES["two-column"]) else FigureStyle.font_points
