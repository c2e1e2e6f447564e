"""`liv metrics`, and the options and output of every command that prints an evaluation's tables."""

import argparse
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from liv_gui.cli.common import Subparsers, add_json_option, note, print_json, probability
from liv_gui.cli.scores import add_score_options, open_scores
from liv_gui.reports.styles import COMPACT_COLUMNS

if TYPE_CHECKING:
    from engine.evaluation.results.comparison import Comparison
    from engine.evaluation.results.result import Result
    from liv_gui.reports.cells import ReportTable


def add_commands(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("metrics", help="compute error rates from score files or a saved run")
    add = parser.add_argument
    add(
        "scores",
        nargs="*",
        type=Path,
        metavar="SCORES",
        help="the dev score file and then any eval score file, or a saved run",
    )
    add_score_options(parser)
    add_table_options(parser)
    add("--out", type=Path, metavar="FILE", help="also write the tables (.csv, .tex) or a report (.html)")
    parser.set_defaults(run=partial(_metrics, parser))


def add_table_options(parser: argparse.ArgumentParser) -> None:
    add_decision_options(parser)
    add = parser.add_argument_group("tables").add_argument
    rates = (
        "report FNMR, TAR and DIR at this rate of false matches; repeatable, or with commas (default: 0.01)"
    )
    add("--fmr", "--far", type=_rates, action="extend", default=[], metavar="RATE", help=rates)
    add("--rank", type=positive, default=5, metavar="K", help="report rank K beside rank 1 (default: 5)")
    add(
        "--by",
        action="append",
        default=[],
        metavar="COLUMN",
        help="report errors, EER and fairness for each value of this column; repeatable",
    )
    add("--bootstrap", action="store_true", help="add intervals and tests from a bootstrap over people")
    add("--compact", action="store_true", help="print one short table, with a row for each system")
    columns = f"the compact table's columns, separated by commas: {', '.join(COMPACT_COLUMNS)}"
    add("--columns", type=_columns, action="extend", default=[], metavar="NAMES", help=columns)
    add_json_option(parser)


def add_decision_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("threshold (equal errors on dev by default)")
    add = group.add_mutually_exclusive_group().add_argument
    add("--threshold", type=finite, metavar="SCORE", help="accept scores from this value up")
    add("--threshold-fmr", type=probability, metavar="RATE", help="set the threshold for this FMR on dev")
    add("--min-hter", action="store_true", help="set the threshold for the least HTER on dev")
    intervals = (
        "confidence intervals over people where known (default), or over trials (Bengio and Mariéthoz)"
    )
    parser.add_argument("--intervals", choices=("people", "trials"), default="people", help=intervals)
    quality = (
        "for error versus discard: the column of qualities, in which higher is better; "
        "if each side of a pair has a column, their common name"
    )
    parser.add_argument("--quality", default="", metavar="COLUMN", help=quality)
    cost = parser.add_argument_group("detection cost").add_argument
    cost(
        "--p-target",
        type=probability,
        default=0.01,
        metavar="P",
        help="prior of a true claim (default: 0.01)",
    )
    cost("--c-miss", type=_cost, default=1.0, metavar="COST", help="cost of a false non-match (default: 1)")
    cost("--c-fa", type=_cost, default=1.0, metavar="COST", help="cost of a false match (default: 1)")


def compare(results: Sequence["Result"], arguments: argparse.Namespace) -> "Comparison":
    from engine.evaluation.measures.costs import Costs
    from engine.evaluation.results import comparison
    from engine.evaluation.results.analysis import analyse

    compared = comparison.Comparison(
        tuple(analyse(result) for result in results),
        costs=Costs(arguments.p_target, arguments.c_miss, arguments.c_fa),
        over_people=arguments.intervals == "people",
        quality=arguments.quality,
    )
    if "fmr" in arguments:
        compared = replace(compared, fmrs=tuple(arguments.fmr), rank=arguments.rank)
        compared = replace(compared, columns=tuple(arguments.columns))
    if arguments.threshold is not None:
        return compared.at(comparison.fixed(arguments.threshold))
    if arguments.threshold_fmr is not None:
        return compared.at(comparison.at_fmr(arguments.threshold_fmr))
    return compared.at(comparison.LEAST_HTER) if arguments.min_hter else compared


def wanted_tables(comparison: "Comparison", arguments: argparse.Namespace) -> dict[str, "ReportTable"]:
    from liv_gui.reports import tables
    from liv_gui.reports.compact import compact_table

    wanted = tables.standard_tables(comparison, comparison.bootstraps() if arguments.bootstrap else None)
    wanted |= {"compact": compact_table(comparison)} if arguments.compact or arguments.columns else {}
    wanted |= {"discard": tables.discard_table(comparison.widest)} if arguments.quality else {}
    for column in arguments.by:
        wanted |= tables.group_tables(comparison, column)
    return wanted


def _printed_tables(tables: Mapping[str, "ReportTable"]) -> dict[str, "ReportTable"]:
    """The tables to print. The compact table, if there is one, replaces the three default ones."""
    if "compact" not in tables:
        return dict(tables)
    replaced = ("rates", "overall", "differences")
    return {"compact": tables["compact"]} | {
        name: each for name, each in tables.items() if name not in replaced
    }


def show(
    comparison: "Comparison",
    tables: Mapping[str, "ReportTable"],
    as_json: bool,
    *,
    by_system: bool,
    **keys: Any,
) -> None:
    """Print the tables as text or as JSON. `keys` are further entries of the JSON."""
    from liv_gui.reports.attacks import attack_figures
    from liv_gui.reports.table_formats import as_text

    warn(comparison)
    if not as_json:
        print(*map(as_text, _printed_tables(tables).values()), sep="\n\n")
        if not sys.stdout.isatty():  # redirected tables would lose the warnings on standard error
            warnings = (text for table in _printed_tables(tables).values() for text in table.warnings)
            print("".join(f"\n{text}\n" for text in dict.fromkeys(warnings)), end="")
        return
    systems: dict[Any, dict[str, Any]] = {}
    for figures in tables["rates"].beside(tables["overall"]).records():
        name, group, threshold = (figures.pop(key) for key in ("system", "group", "threshold"))
        systems.setdefault(name, {"system": name, "threshold": threshold, "dev": None, "eval": None})
        systems[name][str(group)] = figures
    for analysis in comparison.analyses:
        for each in analysis.groups.values():
            systems[analysis.name][each.name] |= attack_figures(each, comparison.threshold(analysis))
        systems[analysis.name] |= {
            "calibrated": analysis.result.calibrated,
            "notes": comparison.notes_on(analysis),
        }
        if analysis.result.several_faces is not None:
            systems[analysis.name]["several_faces"] = analysis.result.several_faces
    further = {name: table.records() for name, table in tables.items() if name not in ("rates", "overall")}
    listed = list(systems.values())
    print_json(({"systems": listed} if by_system or len(listed) > 1 else listed[0]) | further | keys)


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not a whole number from 1 up")
    return int(text)


def finite(text: str) -> float:
    if not abs(float(text)) < float("inf"):
        raise argparse.ArgumentTypeError(f"{text} is not a finite number")
    return float(text)


def _cost(text: str) -> float:
    if finite(text) <= 0:
        raise argparse.ArgumentTypeError(f"{text} is not above 0")
    return float(text)


def _columns(text: str) -> list[str]:
    spelled = {name.replace("-", ""): name for name in COMPACT_COLUMNS}
    names = [re.sub(r"[-_ ]", "", part.lower()) for part in text.split(",")]
    if unknown := [name for name in names if name not in spelled]:
        raise argparse.ArgumentTypeError(f"{unknown[0]} is none of {', '.join(COMPACT_COLUMNS)}")
    return [spelled[name] for name in names]


def _rates(text: str) -> list[float]:
    return [probability(part) for part in text.split(",")]


def warn(comparison: "Comparison") -> None:
    for text in dict.fromkeys([*comparison.notes, *comparison.warnings]):
        note(text)
    for analysis in comparison.analyses:
        if analysis.looks_like_distances:
            remedy = "leave out" if "Sign" in analysis.result.record else "they may be distances: add"
            alone = " To flip only one system, use --flip." * (len(comparison.analyses) > 1)
            note(f"Warning: in {analysis.name} the impostors score higher, so {remedy} --distances.{alone}")


def _metrics(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> None:
    from liv_gui.reports.plots import strokes_of
    from liv_gui.reports.report import save_report

    if arguments.out is not None and arguments.out.suffix.lower() not in (".csv", ".tex", ".html"):
        parser.error("--out must end in .csv, .tex or .html")
    comparison = compare(open_scores(parser, arguments, in_turn=True), arguments)
    tables = wanted_tables(comparison, arguments)
    if arguments.out is not None:
        for written in save_report(
            arguments.out, comparison, strokes_of(comparison), _printed_tables(tables)
        ):
            note(f"Saved {written}.")
    show(comparison, tables, arguments.json, by_system=False)
