"""`liv experiments` repeats the BNFace paper's experiments, and `liv search` chooses settings as it did."""

import argparse
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from liv_gui.cli.common import (
    ConsoleProgress,
    Subparsers,
    add_json_option,
    assignment,
    check_writable,
    note,
    note_failures,
    print_json,
)
from liv_gui.cli.evaluate import add_database

if TYPE_CHECKING:
    from engine.evaluation.running.settings_search import Search, SearchTrial
    from engine.files.databases.protocol import Protocol

_LANDMARKS = "MUCT's CSV, or a folder of .pts"


def add_commands(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("experiments", help="repeat the BNFace paper's experiments")
    add_database(parser)
    add = parser.add_argument
    add(
        "--landmarks",
        type=Path,
        metavar="PATH",
        help=f"manual landmarks, to compare with automatic ones: {_LANDMARKS}",
    )
    add("--also", action="append", default=[], nargs="+", type=Path, metavar=("DATABASE", "ROOT"),
        help="a further database to test on, and its root; repeatable")  # fmt: skip
    add("--out", type=Path, required=True, metavar="DIR", help="the folder for tables, figures and runs")
    add("--format", choices=("svg", "pdf", "png"), default="svg", help="the figures' format (default: svg)")
    add(
        "--set",
        action="append",
        default=[],
        type=assignment,
        metavar="SYSTEM.NAME=VALUE",
        help="change a system's setting; repeatable",
    )
    add("--dev-only", action="store_true", help="score only the dev group, and not eval, as while tuning")
    parser.set_defaults(run=partial(_experiments, parser))

    parser = subparsers.add_parser("search", help="choose a system's settings by their EER on dev")
    add = parser.add_argument
    add("system", metavar="SYSTEM", help="a name from `liv systems`")
    add_database(parser)
    add(
        "--landmarks",
        type=Path,
        metavar="PATH",
        help=f"manual landmarks, in place of automatic ones: {_LANDMARKS}",
    )
    add("--try", dest="space", action="append", default=[], type=assignment, metavar="NAME=A,B,...",
        help="a setting and its values; repeatable (default: the system's own suggestions)")  # fmt: skip
    add("--set", action="append", default=[], type=assignment, metavar="NAME=VALUE", help="fix a setting")
    add("--exhaustive", action="store_true", help="try every combination, not one setting after another")
    add("--aligned", action="store_true", help="take the pictures as registered faces")
    add("--out", type=Path, metavar="MODEL", help="save the best model, calibrated on dev")
    add_json_option(parser)
    parser.set_defaults(run=partial(_search, parser))


def _protocol(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> "Protocol":
    if (arguments.database is None) != arguments.samples:
        parser.error("give a DATABASE or --samples")
    return _opened(arguments.database, arguments.root)


def _opened(database: Path | None, root: Path | None = None) -> "Protocol":
    from engine.files.databases.reading import open_database

    protocol = open_database(database, root)
    for text in protocol.notes:
        note(text)
    return protocol


def _experiments(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> None:
    if any(len(paths) > 2 for paths in arguments.also):
        parser.error("each --also takes one DATABASE, and its ROOT if it needs one")
    settings: dict[str, dict[str, str]] = {}
    for name, value in arguments.set:
        system, dot, setting = name.partition(".")
        if not dot:
            parser.error(f"name the system of the setting, as in bnface.{name}={value}")
        settings.setdefault(system, {})[setting] = value
    protocols = [_protocol(parser, arguments)]

    from engine.evaluation.running.experiments import Study, forget_checkpoints, run_experiments
    from engine.files.atomic import replacing_folder
    from liv_gui.reports.experiments import TABLES_FILE, earlier_findings, save_findings

    protocols += [_opened(*paths) for paths in arguments.also]
    if arguments.dev_only:
        protocols = [protocol.only("dev") for protocol in protocols]
    check_writable(arguments.out / TABLES_FILE)
    findings = run_experiments(Study(protocols, arguments.landmarks, settings), ConsoleProgress())
    note_failures(findings.failures)
    with replacing_folder(arguments.out, earlier_findings(arguments.out)) as folder:
        tables = save_findings(folder, findings, arguments.format)
    forget_checkpoints()
    print(tables, end="")


def _search(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> None:
    if arguments.aligned and arguments.landmarks:
        parser.error("aligned pictures need no landmarks: give one of --aligned and --landmarks")
    protocol = _protocol(parser, arguments)

    from engine.acquisition.localisation import Localisation, LocalisationMode
    from engine.evaluation.running.settings_search import search_settings
    from engine.training.calibration_trials import calibrate
    from engine.training.learning import training_set

    if arguments.out:
        check_writable(arguments.out)
    unmarked = LocalisationMode.ALIGNED if arguments.aligned else LocalisationMode.AUTOMATIC
    mode = LocalisationMode.GIVEN if arguments.landmarks else unmarked
    localisation, progress = Localisation(mode, arguments.landmarks), ConsoleProgress()
    search = search_settings(
        arguments.system,
        protocol,
        {name: [value.strip() for value in values.split(",")] for name, values in arguments.space},
        fixed=dict(arguments.set),
        localisation=localisation,
        exhaustive=arguments.exhaustive,
        progress=progress,
    )
    note_failures(search.failures)
    _show(search, arguments.json)
    if arguments.out:
        dev = {sample.path: sample for sample in protocol.groups["dev"].samples}
        dev_set = training_set(list(dev.values()), localisation, progress)
        calibrate(search.system, [dev_set], progress).save(arguments.out)
        note(f"Wrote {arguments.out}.")


def _show(search: "Search", as_json: bool) -> None:
    from liv_gui.reports.cells import Cell, ReportTable, rate_text
    from liv_gui.reports.table_formats import as_text

    def cells(attempt: "SearchTrial") -> list[Cell]:
        remark = attempt.refusal or ("best" if attempt is search.best else "")
        return [
            *(Cell(name, str(value)) for name, value in attempt.values.items()),
            Cell("EER", "" if attempt.eer is None else rate_text(attempt.eer)),
            Cell("minCllr", "" if attempt.min_cllr is None else f"{attempt.min_cllr:.3f}"),
            Cell("", remark, is_name=True),
        ]

    if as_json:
        print_json({"best": asdict(search.best), "attempts": [asdict(each) for each in search.attempts]})
    else:
        title = "Development figures: the best of several is optimistic, so report on eval"
        print(as_text(ReportTable(title, [cells(attempt) for attempt in search.attempts])))
