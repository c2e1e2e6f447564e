"""Charts as PDF, SVG and PNG, through matplotlib and without a display."""

import io
import textwrap
import threading
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.text import Annotation

from engine.errors import InputError
from engine.evaluation.results.comparison import Comparison
from engine.files.atomic import write_bytes
from liv_gui.palette import PRINT
from liv_gui.reports.chart import Chart, Marks, footnote, shortened
from liv_gui.reports.plots import KINDS
from liv_gui.reports.styles import CORNERS, LINES, SIZES, FigureStyle, Stroke, Strokes, in_grey

FORMATS = ("pdf", "svg", "png")
_PLAIN = FigureStyle()
_LONGEST_NAME = 48
_ONE_AT_A_TIME = threading.Lock()  # matplotlib's settings are global, and threads share them
_FALLBACK_FONTS = ("Noto Sans CJK SC", "Noto Sans CJK JP", "Microsoft YaHei", "Arial Unicode MS")
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "text.usetex": False,
    "pdf.fonttype": 42,  # publishers refuse Type 3
    "svg.fonttype": "none",
    "svg.hashsalt": "liv",
}
_UNDATED: dict[str, dict[str, Any]] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}
_DESCRIPTION = {"pdf": "Subject", "svg": "Description", "png": "Description"}
_FOOT_SIZE, _FOOT_SHARE = 0.7, 0.25  # the footnote's relative font size, and its largest share of height
_PLOT_SHARE = 0.8  # the share of a figure's usual height that the plots keep beside a long legend


def figure_format(path: Path) -> str:
    form = path.suffix.lower().removeprefix(".")
    if form not in FORMATS:
        raise InputError(f"{path.name} has no known figure format. End the name in .pdf, .svg or .png.")
    return form


def save_figure(
    path: Path, charts: Sequence[Chart], comparison: Comparison, style: FigureStyle = _PLAIN
) -> None:
    write_bytes(path, render(charts, comparison, figure_format(path), style))


@dataclass(frozen=True)
class Drawing:
    """Everything that determines a figure, for both its preview and its file."""

    kind: str
    comparison: Comparison
    strokes: Strokes
    style: FigureStyle = field(default_factory=FigureStyle)

    def charts(self) -> list[Chart]:
        return KINDS[self.kind].charts(
            self.comparison, in_grey(self.strokes) if self.style.grey else self.strokes
        )

    def render(self, form: str, dpi: float = 300) -> bytes:
        return render(self.charts(), self.comparison, form, self.style, dpi)

    def save(self, path: Path) -> None:
        save_figure(path, self.charts(), self.comparison, self.style)


def render(
    charts: Sequence[Chart], comparison: Comparison, form: str, style: FigureStyle = _PLAIN, dpi: float = 300
) -> bytes:
    """The file's bytes, with the charts stacked. If they share the x axis, only the lowest labels it."""
    installed = {font.name for font in font_manager.fontManager.ttflist}
    fonts = ["DejaVu Sans", *(name for name in _FALLBACK_FONTS if name in installed), "sans-serif"]
    settings = {**_STYLE, "font.family": fonts, "font.size": style.font_points}
    one_x, heights = all(chart.x is charts[0].x for chart in charts), [chart.height for chart in charts]
    charts, content = [_with_limits(chart, charts[0], style) for chart in charts], io.BytesIO()
    inches = style.inches or (SIZES["page"][0], max(SIZES["page"][1], 1.6 * sum(heights)))
    with _ONE_AT_A_TIME, matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        warnings.filterwarnings("error", "constrained_layout not applied")
        figure = Figure(inches, layout="constrained")
        panels = figure.subplots(len(charts), squeeze=False, height_ratios=heights)[:, 0]
        labels = []
        for axes, chart in zip(panels, charts, strict=True):
            _draw_curves(axes, chart, style)
            labels.append(_draw_marks(axes, chart, chart.marks(comparison) if style.marks else Marks()))
            _draw_axes(axes, chart)
            if one_x:
                axes.label_outer()
        if style.title:
            figure.suptitle(style.title)
        foot = _draw_footnote(figure, footnote(comparison.warnings) * style.warnings, style.font_points)

        def lay_out() -> None:
            for _ in range(2):  # twice, since the ticks and the layout depend on each other
                figure.draw_without_rendering()
                for axes, chart, rule_labels in zip(panels, charts, labels, strict=True):
                    _fit_texts(axes, chart, rule_labels, style.font_points)

        try:
            lay_out()
            place = _legend_place(figure, panels[0], charts, style)
            if (legend := _draw_legend(figure, panels[0], charts, style, place)) and place == "below":
                _make_room(figure, legend, foot, may_grow=not style.inches)
                lay_out()
            described = (
                {_DESCRIPTION[form]: _printable(" ".join(comparison.warnings))} if comparison.warnings else {}
            )
            figure.savefig(content, format=form, dpi=dpi, metadata=_UNDATED.get(form, {}) | described)
        except UserWarning:
            raise InputError(
                "The texts leave no room for the plot. Choose a larger figure or a smaller font."
            ) from None
    return content.getvalue()


def _with_limits(chart: Chart, first: Chart, style: FigureStyle) -> Chart:
    """Apply the user's axis limits. The y limits apply only to charts with the first chart's y label."""
    y = chart.y.between(style.y_range) if chart.y.label == first.y.label else chart.y
    return replace(chart, x=chart.x.between(style.x_range), y=y)


def _line(stroke: Stroke | None, width: float) -> dict[str, Any]:
    dashes = LINES[stroke.line if stroke else "dashed"]
    colour = stroke.colour if stroke else PRINT.guide
    return {"color": colour, "linewidth": width, "linestyle": (0, dashes) if dashes else "-"}


def _draw_curves(axes: Axes, chart: Chart, style: FigureStyle) -> None:
    for band in (*chart.areas, *(chart.bands if style.bands else ())):
        axes.fill_between(band.x, band.low, band.high, color=band.colour, alpha=0.18, linewidth=0)
    for curve in chart.curves:
        x, y = (chart.x.spaced(curve.x), chart.y.spaced(curve.y)) if curve.stroke else (curve.x, curve.y)
        width = 0.7 if curve.stroke is None else 0.8 if curve.thin else 1.5
        axes.plot(x, y, **_line(curve.stroke, width), marker="o" * curve.dotted_points, markersize=3.5)


def _draw_marks(axes: Axes, chart: Chart, marks: Marks) -> list[Annotation]:
    """Draw the rules and points. Returns the rules' labels, which go above the plot to hide nothing."""
    labels = []
    for rule in (rule for rule in marks.rules if chart.x.padded[0] <= rule.x <= chart.x.padded[1]):
        stroke, top = rule.stroke or Stroke(PRINT.ink), axes.get_xaxis_transform()
        axes.axvline(rule.x, **_line(stroke, 0.9))
        look: dict[str, Any] = {"va": "bottom", "color": stroke.colour, "fontsize": "small"}
        labels.append(
            axes.annotate(rule.label, (rule.x, 1), (0, 2), top, "offset points", ha="center", **look)
        )
    for point in marks.points:
        x, y = chart.x.spaced(np.array(point.x)), chart.y.spaced(np.array(point.y))
        inside, edge = (PRINT.paper, point.colour) if point.hollow else (point.colour, PRINT.paper)
        axes.plot(x, y, "o", color=inside, markeredgecolor=edge, markersize=5.5 if point.hollow else 6.5)
    return labels


def _draw_axes(axes: Axes, chart: Chart) -> None:
    axes.set(xlabel=chart.x.label, ylabel=chart.y.label, xticks=[], yticks=[])
    axes.set(xlim=chart.x.padded, ylim=chart.y.padded)
    axes.grid(color=PRINT.grid, linewidth=0.6)
    axes.set_axisbelow(True)


def _printable(text: str) -> str:
    return shortened(text, len(text))


def _draw_footnote(figure: Figure, text: str, points: float) -> float:
    """Draw the footnote, and return the share of the figure's height that it takes."""
    size, (width, height) = _FOOT_SIZE * points, 72 * figure.get_size_inches()
    most = max(int(_FOOT_SHARE * height / (1.25 * size)), 1)
    lines = textwrap.wrap(
        _printable(text), max(int(width / (0.56 * size)), 20), max_lines=most, placeholder=" …"
    )
    share = (1.25 * size * len(lines) + 3) / height * bool(lines)
    if lines:
        figure.text(3 / width, 3 / height, "\n".join(lines), size=size, color=PRINT.guide).set_in_layout(
            False
        )
        figure.set_layout_engine("constrained", rect=(0, share, 1, 1 - share))
    return float(share)


def _legend_place(figure: Figure, axes: Axes, charts: Sequence[Chart], style: FigureStyle) -> str | None:
    """The user's choice, else the first corner that no curve crosses, else below the plot."""
    if style.legend != "auto" or charts[0].legend is None:
        return None if style.legend in ("auto", "none") else style.legend
    figure.draw_without_rendering()
    lines = [line for line in axes.lines if line.get_color() != PRINT.guide]
    paths = [line.get_transform().transform_path(line.get_path()) for line in lines]
    plot = axes.get_window_extent()
    for corner in dict.fromkeys([charts[0].legend, *CORNERS]):
        if (legend := _draw_legend(figure, axes, charts, style, corner)) is None:
            return None
        box = legend.get_window_extent()
        legend.remove()
        inside = plot.contains(*box.min) and plot.contains(*box.max)
        if inside and not any(path.intersects_bbox(box, filled=False) for path in paths):
            return corner
    return "below"


def _draw_legend(
    figure: Figure, axes: Axes, charts: Sequence[Chart], style: FigureStyle, place: str | None
) -> Legend | None:
    named = [curve for chart in charts for curve in chart.curves if curve.label]
    if not named or place is None:
        return None
    lines = [Line2D([], [], **_line(curve.stroke, 1.5)) for curve in named]
    names = [shortened(curve.label, _LONGEST_NAME) for curve in named]
    options: dict[str, Any] = {"fontsize": "small", "handlelength": 3.2}
    if place == "below":
        entry = style.font_points * (0.52 * max(map(len, names)) + 5.5)
        columns = max(int(72 * figure.get_figwidth() / entry), 1)
        options |= {"loc": "lower center", "ncols": columns, "frameon": False, "borderaxespad": 0}
    else:
        options["loc"] = str(place).replace("centre", "center")
    legend = (figure if place == "below" else axes).legend(lines, ["-"] * len(named), **options)
    legend.set_in_layout(False)
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(name)  # `legend()` itself would drop a name that starts with "_"
    return legend


def _make_room(figure: Figure, legend: Legend, foot: float, *, may_grow: bool) -> None:
    """Make room for the legend between the plots and the footnote, whose share of the height is `foot`.

    matplotlib itself makes room only for a legend at the very edge of the figure.
    """
    width, height = figure.get_size_inches()
    tall, foot_inches = legend.get_window_extent().height / figure.dpi, foot * height
    height = max(height, _PLOT_SHARE * height + tall + foot_inches) if may_grow else height
    figure.set_size_inches(width, height)
    legend.set_bbox_to_anchor((0, foot_inches / height, 1, 1))
    below = min((tall + foot_inches) / height, 1)
    figure.set_layout_engine("constrained", rect=(0, below, 1, 1 - below))


def _fit_texts(axes: Axes, chart: Chart, labels: Sequence[Annotation], points: float) -> None:
    """Choose ticks and place the rules' `labels` so that none overlap, and wrap labels to their axis."""
    width, height = (72 * side / axes.figure.dpi for side in axes.get_window_extent().size)
    for drawn, axis, length, size in (
        (axes.xaxis, chart.x, width, lambda text: points * (0.62 * len(text) + 0.9)),
        (axes.yaxis, chart.y, height, lambda text: 1.6 * points),
    ):
        ticks = axis.fitting_ticks(0.95 * length, size)
        drawn.set_ticks([place for place, _ in ticks], [text for _, text in ticks])
        if drawn.get_label_text():
            drawn.set_label_text(textwrap.fill(axis.label, max(int(1.1 * length / (0.55 * points)), 12)))
    (start, end), rows = chart.x.padded, list[float]()  # where the last label of each row ends
    for label in sorted(labels, key=lambda label: label.xy[0]):
        rule, half = width * (label.xy[0] - start) / (end - start), 0.26 * points * len(label.get_text())
        middle = max(min(rule, width - half), half)
        row = next((row for row, taken in enumerate(rows) if taken < middle - half), len(rows))
        rows[row : row + 1] = [middle + half]
        label.set_position((middle - rule, 2 + row * points))
    title = textwrap.fill(chart.title, max(int(width / (0.55 * points)), 12))
    axes.set_title(title, fontsize="medium", pad=6 + len(rows) * points)
    axes.set(xlim=chart.x.padded, ylim=chart.y.padded)
