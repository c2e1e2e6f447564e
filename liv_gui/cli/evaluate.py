"""`liv evaluate`: run systems on a database, and write their scores, tables and report."""

import argparse
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from engine.errors import InputError, StorageError
from engine.files.guard import guarding
from liv_gui.cli.common import (
    ConsoleProgress,
    Subparsers,
    add_condition_option,
    assignment,
    check_writable,
    note,
    note_failures,
    print_json,
)
from liv_gui.cli.faces import add_faces_option
from liv_gui.cli.metrics import add_table_options, compare, positive, show, wanted_tables

if TYPE_CHECKING:
    from engine.evaluation.results.result import Result
    from engine.evaluation.running.plan import Plan
    from engine.files.databases.protocol import Protocol


def add_commands(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("evaluate", help="measure systems on a database")
    add = parser.add_argument
    add_database(parser)
    add(
        "--system", action="append", metavar="NAME", help="a name or model file with any +options; repeatable"
    )
    embeddings = "your own system's embeddings, in two arrays named paths and vectors; repeatable"
    add("--embeddings", action="append", default=[], type=Path, metavar="FILE.npz", help=embeddings)
    add("--out", type=Path, metavar="DIR", help="the folder for the scores, the tables and the report")
    add("--check", action="store_true", help="check the database, and run nothing")
    add("--dev-only", action="store_true", help="score only the dev group, and not eval, as while tuning")
    add("--no-report", action="store_true", help="write no report.html")
    add("--seed", type=int, default=0, help="the random seed of the split, perturbation and training")
    add_condition_option(parser)
    _add_arrangement(parser)
    norm = parser.add_argument_group("score normalisation, with the training list as the cohort").add_argument
    norms = "Z-, T-, S- or adaptive S-norm; repeatable; add --norm none to report the plain scores too"
    norm("--norm", action="append", type=_norm, choices=("none", "z", "t", "s", "as"), help=norms)
    norm("--top", type=positive, metavar="K", help="the cohort size of adaptive S-norm (default: 100)")
    training = parser.add_argument_group("training").add_argument
    training(
        "--train",
        action="store_true",
        help="learn new models from the training list, or one for each fold of a list of pairs",
    )
    training(
        "--set",
        action="append",
        default=[],
        type=assignment,
        metavar="NAME=VALUE",
        help="change a training setting; repeatable",
    )
    listed = "another training list: a table of path and subject_id, or a folder of people"
    training("--train-list", type=Path, metavar="LIST", help=listed)
    vectors = "the training list's embeddings, if --embeddings lacks them; give one for each --embeddings"
    training("--train-embeddings", action="append", default=[], type=Path, metavar="FILE.npz", help=vectors)
    training("--allow-overlap", action="store_true", help="allow people in both training and test")
    localisation = parser.add_argument_group("localisation (automatic by default)")
    source = localisation.add_mutually_exclusive_group().add_argument
    source("--aligned", action="store_true", help="take the pictures as registered faces")
    source("--landmarks", type=Path, metavar="PATH", help="given landmarks: MUCT's CSV, or a folder of .pts")
    source("--pts", action="store_true", help="given landmarks, in a .pts file beside each picture")
    source("--detector-eyes", action="store_true", help="register from the detector's rough eyes alone")
    add_localisation = localisation.add_argument
    add_localisation(
        "--perturb",
        type=float,
        default=0,
        metavar="SHARE",
        help="move each eye at random by this share of the distance between the eyes, such as 0.1",
    )
    add_localisation(
        "--sweep",
        type=float,
        nargs="*",
        metavar="SHARE",
        help="also measure HTER at each of these perturbations (without values: 0 to 0.2)",
    )
    add_faces_option(parser)
    add_table_options(parser)
    parser.set_defaults(run=partial(_evaluate, parser))


def add_database(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    kinds = "a protocol folder or name, a benchmark, a folder of people, or a list of pairs or pictures"
    add("database", nargs="?", type=Path, metavar="DATABASE", help=kinds)
    add("--samples", action="store_true", help="use the sample faces in place of a DATABASE")
    add("--root", type=Path, metavar="DIR", help="the folder that the listed paths start from")


def _add_arrangement(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("from pictures to trials").add_argument
    add(
        "--pattern",
        default="",
        help='the form of the file names in a flat folder, such as "{subject}_{light}_*"',
    )
    add("--metadata", type=Path, metavar="FILE", help="a table with further columns by path or by subject_id")
    splits = (
        "how people are divided among train/dev/eval: training (50/25/25, the default), "
        "everybody (0/50/50), dev, or percentages such as 60/20/20"
    )
    add("--split", default="", help=splits)
    add("--enrol", type=positive, metavar="N", help="the pictures enrolled for each person (default: half)")
    add("--all-pairs", action="store_true", help="compare each picture of a group once with every other")


def _norm(text: str) -> str:
    """An argument type: a norm's short name, from spellings such as "AS-norm" and "znorm"."""
    return text.lower().replace("adaptive", "a").replace("-", "").removesuffix("norm")


def _plan(arguments: argparse.Namespace) -> "Plan":
    from engine.acquisition.localisation import Localisation, LocalisationMode
    from engine.evaluation.running.plan import DEFAULT_SWEEP, Plan
    from engine.files.databases.reading import Arrangement

    modes = {
        LocalisationMode.ALIGNED: arguments.aligned,
        LocalisationMode.GIVEN: arguments.landmarks or arguments.pts,
        LocalisationMode.EYES: arguments.detector_eyes,
    }
    mode = next((mode for mode, chosen in modes.items() if chosen), LocalisationMode.AUTOMATIC)
    return Plan(
        database=arguments.database,
        systems=tuple(arguments.system or (() if arguments.embeddings else Plan.systems)),
        root=arguments.root,
        localisation=Localisation(mode, arguments.landmarks, arguments.perturb, faces=arguments.faces),
        train=arguments.train,
        settings=dict(arguments.set),
        seed=arguments.seed,
        allow_overlap=arguments.allow_overlap,
        dev_only=arguments.dev_only,
        sweep=() if arguments.sweep is None else tuple(arguments.sweep) or DEFAULT_SWEEP,
        arrangement=Arrangement(
            arguments.pattern,
            arguments.metadata,
            arguments.split,
            arguments.enrol,
            arguments.all_pairs,
            training=arguments.train_list,
        ),
        embeddings=tuple(arguments.embeddings),
        train_embeddings=tuple(arguments.train_embeddings),
        norms=tuple(arguments.norm or Plan.norms),
        top=arguments.top or Plan.top,
        condition=arguments.condition,
    )


def _evaluate(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> None:
    if (arguments.database is None) != arguments.samples or not (arguments.out or arguments.check):
        parser.error("give a DATABASE (or --samples) and --out DIR")

    from engine.evaluation.results.saved_runs import RUN_FILE, export_scores, save_run
    from engine.evaluation.running.runner import evaluate
    from engine.files.atomic import replacing_folder
    from liv_gui.reports.compact import compact_table
    from liv_gui.reports.plots import strokes_of
    from liv_gui.reports.report import save_report
    from liv_gui.reports.table_formats import save_tables

    plan = _plan(arguments)
    if arguments.by or arguments.quality:
        _check_columns(plan, arguments.by, arguments.quality)
    if arguments.check:
        _describe(plan.checked_protocol(), arguments.json)
        return
    check_writable(arguments.out / RUN_FILE)
    progress = ConsoleProgress()
    try:
        results = evaluate(plan, progress)
    except KeyboardInterrupt:
        note("\nThe work so far is cached. Run the same command to continue.")
        raise
    note_failures(results[0].failures)
    comparison = compare(results, arguments)
    tables = wanted_tables(comparison, arguments)
    with replacing_folder(arguments.out, _earlier_run(arguments.out, results)) as folder:
        systems = {path.parent.name for path in export_scores(folder, results)}
        save_run(folder / RUN_FILE, results)
        for name in ("results.csv", "results.tex", *([] if arguments.no_report else ["report.html"])):
            save_report(folder / name, comparison, strokes_of(comparison), tables, progress)
        save_tables(folder / "compact.tex", {"compact": compact_table(comparison)}, comparison.notes)
    for other in arguments.out.glob("*/scores-dev.csv"):
        if other.parent.name not in systems:
            note(f"Warning: {other.parent} is left from an earlier run, and is no part of this one.")
    show(comparison, tables, arguments.json, by_system=True)


def _earlier_run(folder: Path, results: list["Result"]) -> list[Path]:
    """The files that an earlier run may have left in the folder. Its saved run names its systems."""
    from engine.evaluation.results.saved_runs import RUN_FILE, exported_files, read_run
    from liv_gui.reports.table_formats import further_tables

    files = [*exported_files(folder, results), *further_tables(folder / "results.csv")]
    if (folder / RUN_FILE).exists():
        files.append(folder / "report.html")
        with suppress(InputError, StorageError), guarding():  # reading it does not make it an input
            files += exported_files(folder, read_run(folder / RUN_FILE))
    return files


def _check_columns(plan: "Plan", columns: list[str], quality: str) -> None:
    """Refuse a mistyped --by or --quality before the run starts."""
    import numpy as np

    from engine.evaluation.measures.discard import discard_curve
    from engine.evaluation.measures.groups import group_by
    from engine.evaluation.running.scoring import unscored
    from engine.files.scores.score_set import OWN_QUALITY

    trials = unscored(list(plan.checked_protocol().groups.values())[-1])
    for column in columns:
        group_by(trials, column)
    if quality and not (quality == OWN_QUALITY and plan.systems):
        discard_curve(replace(trials, scores=np.zeros(len(trials))), 0, quality)


def _describe(protocol: "Protocol", as_json: bool) -> None:
    if not as_json:
        print(protocol.summary(), *protocol.notes, sep="\n")
        return
    groups = {
        name: dict(zip(("impostors", "genuines"), group.trial_counts(), strict=True))
        for name, group in protocol.groups.items()
    }
    print_json({"protocol": protocol.name, "train": len(protocol.train), **groups, "notes": protocol.notes})
