"""`liv plot`."""

import argparse
import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from engine.errors import InputError
from liv_gui.cli.common import Subparsers, note
from liv_gui.cli.metrics import add_decision_options, compare, finite, warn
from liv_gui.cli.scores import add_score_options, open_scores, system_named
from liv_gui.reports.styles import LEGENDS, LINES, SIZES, FigureStyle, Strokes, font_for

if TYPE_CHECKING:
    from engine.evaluation.results.comparison import Comparison

PLOT_KINDS = ("det", "epc", "roc", "cmc", "dir", "hist", "reliability", "bayes", "discard", "iapmr", "sweep")
_INCHES_IN = {"in": 1.0, "cm": 1 / 2.54, "mm": 1 / 25.4}


def add_commands(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("plot", help="draw score files or a saved run as PDF, SVG or PNG")
    add = parser.add_argument
    add("kind", choices=PLOT_KINDS, help="which plot")
    add(
        "scores",
        nargs="*",
        type=Path,
        metavar="SCORES",
        help="score files or saved runs; for epc, each system's dev and then eval file",
    )
    add("--out", type=Path, required=True, metavar="FIGURE", help="a .pdf, .svg or .png file")
    groups = "the group to plot; all pools the folds of a list of pairs (default: eval)"
    add("--group", choices=("dev", "eval", "all"), default="eval", help=groups)
    add("--by", metavar="COLUMN", help="a curve for each value of this column")
    add("--weighted", action="store_true", help="for epc: the weighted error in place of HTER")
    add(
        "--compare",
        nargs=2,
        metavar="SYSTEM",
        help="for epc: the two systems to test for a difference, by name or number",
    )
    _add_style(parser)
    add_score_options(parser)
    add_decision_options(parser)
    parser.set_defaults(run=partial(_plot, parser))


def _add_style(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("look").add_argument
    add("--title", default="", help="a title above the plot")
    add("--size", type=_size, help=f"{', '.join(SIZES)}, or width and height as in 3.5x3 (inches) or 9x7cm")
    add(
        "--font-size",
        type=finite,
        metavar="POINTS",
        help="the font size (default: 9.5, or 8 at the sizes one-column and two-column)",
    )
    for flag in ("--xlim", "--ylim"):
        ends = "the axis's limits, in the units of its ticks; auto leaves a limit as it is"
        add(flag, nargs=2, type=_axis_limit, default=(None, None), metavar=("LOW", "HIGH"), help=ends)
    add(
        "--legend",
        choices=[each.replace(" ", "-") for each in LEGENDS],
        default="auto",
        help="where the legend goes (default: auto)",
    )
    colours = "a colour's name, or a code such as #d55e00; repeat it for each curve"
    add("--colour", "--color", action="append", default=[], metavar="COLOUR", help=colours)
    add("--line", action="append", default=[], choices=LINES, help="a line style; repeat it for each curve")
    add("--grey", "--gray", action="store_true", help="draw in black and grey only")
    add("--no-marks", action="store_true", help="leave out thresholds and operating points")
    add("--no-bands", action="store_true", help="leave out the 95%% bands")
    add("--no-warnings", action="store_true", help="leave out the warnings under the plot")


def _size(text: str) -> tuple[float, float]:
    if text in SIZES:
        return SIZES[text]
    match = re.fullmatch(r"(\d*\.?\d+) *[x×] *(\d*\.?\d+) *(in|cm|mm)?", text.strip().lower())
    if match is None:
        raise argparse.ArgumentTypeError(
            f"{text} is not a size. Give {', '.join(SIZES)}, or one such as 9x7cm"
        )
    unit = _INCHES_IN[match[3] or "in"]
    return float(match[1]) * unit, float(match[2]) * unit


def _axis_limit(text: str) -> float | None:
    return None if text == "auto" else finite(text)


def _style(arguments: argparse.Namespace) -> FigureStyle:
    return FigureStyle(
        title=arguments.title,
        inches=arguments.size,
        font_points=font_for(arguments.size) if arguments.font_size is None else arguments.font_size,
        x_range=tuple(arguments.xlim),
        y_range=tuple(arguments.ylim),
        legend=arguments.legend.replace("-", " "),
        marks=not arguments.no_marks,
        bands=not arguments.no_bands,
        grey=arguments.grey,
        warnings=not arguments.no_warnings,
    )


def _strokes(comparison: "Comparison", systems: "Comparison", arguments: argparse.Namespace) -> Strokes:
    from matplotlib.colors import is_color_like, to_hex

    from liv_gui.reports.plots import strokes_of

    strokes = dict(strokes_of(comparison, strokes_of(systems)))
    if (most := max(len(arguments.colour), len(arguments.line))) > len(strokes):
        raise InputError(f"There are {most} colours or lines for {len(strokes)} curves. Leave some out.")
    for name, colour in zip(strokes, arguments.colour, strict=False):
        if not is_color_like(colour):
            raise InputError(
                f"{colour!r} is not a colour. Give a name such as navy, or a code such as #d55e00."
            )
        strokes[name] = replace(strokes[name], colour=to_hex(colour))
    for name, line in zip(strokes, arguments.line, strict=False):
        strokes[name] = replace(strokes[name], line=line)
    return strokes


def _plot(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> None:
    from liv_gui.reports.figures import Drawing, figure_format
    from liv_gui.reports.plots import KINDS

    figure_format(arguments.out)
    if arguments.by and not KINDS[arguments.kind].divisible:
        parser.error(f"--by goes with {', '.join(key for key, kind in KINDS.items() if kind.divisible)}")
    if arguments.compare and arguments.kind != "epc":
        parser.error("--compare goes with epc")
    style = _style(arguments)
    opened = compare(open_scores(parser, arguments, in_turn=arguments.kind == "epc"), arguments)
    comparison = replace(opened, group=arguments.group, weighted=arguments.weighted)
    if arguments.compare:
        focus, rival = (system_named(each, [a.name for a in opened.analyses]) for each in arguments.compare)
        if focus == rival:
            parser.error("--compare takes two different systems")
        comparison = replace(comparison, focus=focus, rival=rival)
    shown = comparison.divided(arguments.by) if arguments.by else comparison
    Drawing(arguments.kind, shown, _strokes(shown, comparison, arguments), style).save(arguments.out)
    warn(comparison)
    if arguments.kind == "epc" and any("eval" not in each.groups for each in comparison.analyses):
        note("Without eval scores the EPC is measured on dev itself, and is optimistic.")
