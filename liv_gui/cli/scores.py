"""The options that say which scores a command takes, and how they are read."""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.errors import InputError

if TYPE_CHECKING:
    from engine.evaluation.results.result import Result

_NOT_GIVEN = "-"
_COLUMNS, _FILES = ("score_column", "label_column"), ("key", "row_labels", "column_labels")


def add_score_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    pair = "a file of genuine and a file of impostor scores, after any SCORES; repeatable"
    add("--pair", nargs=2, action="append", default=[], type=Path, metavar=("GENUINE", "IMPOSTOR"), help=pair)
    add(
        "--label",
        action="append",
        default=[],
        metavar="NAME",
        help="a system's name; repeat it for each system",
    )
    add("--distances", action="store_true", help="lower scores mean more alike: flip their sign")
    add(
        "--flip",
        action="append",
        default=[],
        metavar="SYSTEM",
        help="flip the sign of one system's scores, by its name or number",
    )
    group = parser.add_argument_group(
        "reading",
        f"Give each option once for all files, or once for each file, with {_NOT_GIVEN} where it needs none. "
        "--score-column and --label-column may also be given once for each system, and the options that "
        "name a file once for dev and once for eval.",
    )
    for flag, kind, value, text in (
        (
            "--score-column",
            str,
            "COLUMN",
            "the scores' column, by name or number from 1; several columns of a file become several systems",
        ),
        (
            "--label-column",
            str,
            "COLUMN",
            "the labels' column, or two columns (as in 1,2) of ids that are equal in genuine trials",
        ),
        ("--key", Path, "FILE", "a list of trials that gives the labels, by ids or else by order"),
        ("--row-labels", Path, "FILE", "the person of each row (probe) of a score matrix"),
        (
            "--column-labels",
            Path,
            "FILE",
            "the person of each column of a score matrix (default: as the rows)",
        ),
    ):
        group.add_argument(flag, action="append", default=[], type=kind, metavar=value, help=text)
    counts = "read impostor files as histograms: line k, from 0, counts the scores of k"
    group.add_argument("--histogram", action="store_true", help=counts)


def open_scores(
    parser: argparse.ArgumentParser, arguments: argparse.Namespace, *, in_turn: bool
) -> list["Result"]:
    """Read the scores that the arguments name. With `in_turn`, files alternate between dev and eval."""
    paths = [*arguments.scores, *map(tuple, arguments.pair)]
    if not paths:
        parser.error("give at least one file of SCORES")

    from engine.evaluation.results.opening import Pairing, open_results
    from engine.evaluation.results.result import with_distinct_names
    from engine.files.scores.choices import Reading

    columns = len(arguments.score_column)
    if columns > 1 and len(paths) == 1:
        paths, in_turn = paths * columns, False
    elif columns > 1 and len(paths) == 2 and in_turn and _NOT_GIVEN not in arguments.score_column:
        paths *= columns  # several measures in one dev and one eval file
    per_file = {
        name: _values_per_file(parser, name, getattr(arguments, name), len(paths))
        for name in (*_COLUMNS, *_FILES)
    }
    readings = [
        Reading(
            histogram=arguments.histogram,
            quality=arguments.quality,
            **{n: v[at] for n, v in per_file.items() if str(v[at]) != _NOT_GIVEN},
        )
        for at in range(len(paths))
    ]
    results = open_results(paths, Pairing.IN_TURN if in_turn else Pairing.NONE, readings=readings)
    if len(arguments.label) > len(results):
        parser.error(f"there are {len(arguments.label)} labels for {len(results)} systems")
    for place, label in enumerate(arguments.label):
        results[place] = replace(results[place], name=label)
    results = with_distinct_names(results)
    flipped = {system_named(asked, [each.name for each in results]) for asked in arguments.flip}
    return [each.flipped() if arguments.distances or each.name in flipped else each for each in results]


def system_named(asked: str, names: Sequence[str]) -> str:
    """The name of the system that `asked` gives by name, or by number from 1."""
    if asked in names:
        return asked
    if asked.isdecimal() and 1 <= int(asked) <= len(names):
        return names[int(asked) - 1]
    raise InputError(f"There is no system {asked!r}. Give a number from 1, or one of: {', '.join(names)}.")


def _values_per_file(parser: argparse.ArgumentParser, name: str, values: list[Any], files: int) -> list[Any]:
    """An option's value for each file."""
    if len(values) in (0, 1, files):
        return values if len(values) == files else (values or [_NOT_GIVEN]) * files
    if name in _COLUMNS and 2 * len(values) == files:
        return [value for value in values for _ in ("dev", "eval")]
    if name in _FILES and len(values) == 2 and files % 2 == 0:
        return values * (files // 2)
    parser.error(f"there are {len(values)} of --{name.replace('_', '-')} for {files} files")
