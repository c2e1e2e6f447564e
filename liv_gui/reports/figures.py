"""Charts as PDF, SVG and PNG, through matplotlib and without a display."""

import io
import warnings
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from engine.errors import InputError
from engine.evaluation.comparison import Comparison
from engine.files.atomic import write_bytes
from liv_gui.palette import LIGHT
from liv_gui.reports.chart import Chart, Marks, shortened

FORMATS = ("pdf", "svg", "png")
_INCHES = (4.8, 3.9)
_FONT_POINTS = 9.5
_FALLBACK_FONTS = ("Noto Sans CJK SC", "Noto Sans CJK JP", "Microsoft YaHei", "Arial Unicode MS")
_STYLE: dict[Any, Any] = {
    "font.size": _FONT_POINTS,
    "text.parse_math": False,
    "text.usetex": False,
    "pdf.fonttype": 42,  # publishers refuse Type 3
    "svg.fonttype": "none",
    "svg.hashsalt": "liv",
}
# Systems differ in their line as well as their colour, for print in grey and for curves that coincide.
_PATTERNS: tuple[Any, ...] = (
    "-",
    (0, (5, 1.2)),
    (0, (1.2, 1)),
    (0, (5, 1, 1, 1)),
    (0, (2.5, 2)),
    (0, (9, 2)),
)
_UNDATED: dict[str, dict[str, Any]] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


def figure_format(path: Path) -> str:
    form = path.suffix.lower().removeprefix(".")
    if form not in FORMATS:
        raise InputError(f"{path.name} names no kind of figure. End it in .pdf, .svg or .png.")
    return form


def save_figure(path: Path, charts: Sequence[Chart], comparison: Comparison, title: str = "") -> None:
    write_bytes(path, render(charts, comparison, figure_format(path), title))


def render(charts: Sequence[Chart], comparison: Comparison, form: str, title: str = "") -> bytes:
    """Charts stand above each other. If all have one horizontal axis, the lowest alone labels it."""
    installed = {font.name for font in font_manager.fontManager.ttflist}
    fonts = ["DejaVu Sans", *(name for name in _FALLBACK_FONTS if name in installed), "sans-serif"]
    content = io.BytesIO()
    with matplotlib.rc_context({**_STYLE, "font.family": fonts}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        heights = [chart.height for chart in charts]
        figure = Figure((_INCHES[0], max(_INCHES[1], 1.6 * sum(heights))), layout="constrained")
        panels = figure.subplots(len(charts), squeeze=False, height_ratios=heights)[:, 0]
        for axes, chart in zip(panels, charts, strict=True):
            _draw_data(axes, chart, comparison)
            _draw_axes(axes, chart)
            if all(other.x is chart.x for other in charts):
                axes.label_outer()
        if title:
            figure.suptitle(title)
        figure.savefig(content, format=form, dpi=300, metadata=_UNDATED.get(form))
    return content.getvalue()


def _draw_data(axes: Axes, chart: Chart, comparison: Comparison) -> None:
    for band in chart.bands:
        axes.fill_between(band.x, band.low, band.high, color=band.colour, alpha=0.18, linewidth=0)
    named: list[tuple[Any, str]] = []
    dashes_mean_something = any(curve.dashed and curve.colour for curve in chart.curves)
    patterns = cycle(_PATTERNS[:1] if dashes_mean_something else _PATTERNS)
    for curve in chart.curves:
        (line,) = axes.plot(
            curve.x,
            curve.y,
            color=curve.colour or LIGHT.muted,
            linewidth=0.7 if curve.colour is None else 1.1 if curve.dashed else 1.5,
            linestyle="--" if curve.dashed else next(patterns),
            marker="o" if curve.dotted_points else "",
            markersize=3.5,
        )
        named += [(line, shortened(curve.label))] if curve.label else []
    marks = chart.marks(comparison) if chart.marks_in_print else Marks()
    if marks.line is not None:
        axes.axvline(marks.line, color=LIGHT.text, linewidth=0.8)
    for point in marks.points:
        axes.plot(point.x, point.y, "o", color=point.colour, markeredgecolor="white", markersize=6.5)
    if named and chart.legend:
        legend = axes.legend(
            [line for line, _ in named], ["-"] * len(named), loc="best", fontsize="small", handlelength=2.8
        )
        for text, (_, label) in zip(legend.get_texts(), named, strict=True):
            text.set_text(label)  # given at once, a name that starts with "_" would be dropped


def _draw_axes(axes: Axes, chart: Chart) -> None:
    width, height = (0.8 * 72 * inches for inches in _INCHES)
    for drawn, axis, length, size in (
        (axes.xaxis, chart.x, width, lambda text: _FONT_POINTS * (0.62 * len(text) + 0.7)),
        (axes.yaxis, chart.y, height * chart.height / 2, lambda text: 1.6 * _FONT_POINTS),
    ):
        drawn.set_label_text(axis.label)
        ticks = axis.fitting_ticks(length, size)
        drawn.set_ticks([place for place, _ in ticks], [text for _, text in ticks])
    axes.set(xlim=chart.x.padded, ylim=chart.y.padded)
    axes.set_title(chart.title, fontsize="medium")
    axes.grid(color=LIGHT.raised, linewidth=0.6)
    axes.set_axisbelow(True)
