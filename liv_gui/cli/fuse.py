"""`liv fuse` and `liv calibrate`."""

import argparse
from functools import partial
from pathlib import Path

from engine.errors import InputError
from liv_gui.cli.common import Subparsers, check_writable, note, probability
from liv_gui.cli.metrics import add_table_options, compare, show, wanted_tables
from liv_gui.cli.scores import add_score_options, open_scores

_COMMANDS = {
    "fuse": (
        "fuse systems' scores by logistic regression on dev",
        "each system's dev and then eval score file, or saved runs",
    ),
    "calibrate": (
        "turn one system's scores into likelihood ratios",
        "the dev and then the eval score file, or a saved run",
    ),
}
_LEFT_OUT = "left-out.csv"


def add_commands(subparsers: Subparsers) -> None:
    for command, (summary, scores) in _COMMANDS.items():
        parser = subparsers.add_parser(command, help=summary)
        add = parser.add_argument
        add("scores", nargs="*", type=Path, metavar="SCORES", help=scores)
        add("--out", type=Path, required=True, metavar="DIR", help="the folder for the new score files")
        weight = "the weight of the true claims in the fit (default: 0.5, which minimises Cllr)"
        add("--prior", type=probability, default=0.5, metavar="P", help=weight)
        add_score_options(parser)
        add_table_options(parser)
        parser.set_defaults(run=partial(_fuse, parser, command == "calibrate"))


def _fuse(parser: argparse.ArgumentParser, calibrating: bool, arguments: argparse.Namespace) -> None:
    from engine.evaluation.results.fused import fuse
    from engine.evaluation.results.result import with_distinct_names
    from engine.files.atomic import replacing_folder, write_bytes
    from engine.files.scores.writing import write_scores

    results = open_scores(parser, arguments, in_turn=True)
    if calibrating and len(results) > 1:
        raise InputError(f"These are {len(results)} systems. Calibrate each by itself, or use liv fuse.")
    check_writable(arguments.out / "scores-dev.csv")
    fused = fuse(results, arguments.prior)
    comparison = compare(with_distinct_names([*fused.inputs, fused.result]), arguments)
    tables = wanted_tables(comparison, arguments)
    earlier = [arguments.out / name for name in ("scores-eval.csv", _LEFT_OUT)]
    with replacing_folder(arguments.out, earlier) as folder:
        for group, scores in fused.result.groups.items():
            write_scores(folder / f"scores-{group}.csv", scores)
        if fused.left_out:
            write_bytes(folder / _LEFT_OUT, fused.left_out_as_csv().encode(errors="replace"))
    if not arguments.json:
        done = "Fused" if len(results) > 1 else "Calibrated"
        print(f"{done} on dev: log-likelihood ratio = {fused.result.record['Fusion']}\n")
    weights = {each.name: weight for each, weight in zip(results, fused.fusion.weights, strict=True)}
    left_out = sum(map(len, fused.left_out.values()))
    learned = {
        "weights": weights,
        "offset": fused.fusion.offset,
        "prior": arguments.prior,
        "left_out": left_out,
    }
    show(comparison, tables, arguments.json, by_system=True, fusion=learned)
    note(
        f"Saved the scores in {arguments.out}."
        + f" {_LEFT_OUT} lists the trials that differ." * bool(left_out)
    )
