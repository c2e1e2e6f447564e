"""`liv weights`: the pretrained network behind `liv-deep`."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from engine.errors import InputError
from liv_gui.cli.common import (
    ConsoleProgress,
    Subparsers,
    add_gallery_option,
    add_json_option,
    note,
    print_json,
)

if TYPE_CHECKING:
    from engine.training.deep import Status

_RANGES = {"sface": "0 to 255", "arcface": "-1 to 1", "unit": "0 to 1", "adaface": "-1 to 1, in BGR"}
_RANGE_LIST = ", ".join(f"{name} ({values})" for name, values in _RANGES.items())


def add_commands(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("weights", help="show, choose or download the network behind liv-deep")
    add_json_option(parser)
    parser.set_defaults(run=_run, action=None)
    actions = parser.add_subparsers(title="actions", dest="action", metavar="ACTION")
    choose = actions.add_parser("choose", help="use an ONNX face model, or dlib's ResNet")
    choose.add_argument("file", type=Path, metavar="FILE", help="an .onnx, .dat or .dat.bz2 file")
    choose.add_argument(
        "--convention",
        choices=(*_RANGES, "dlib"),
        help=f"the pixel values that an ONNX model takes: {_RANGE_LIST} (default: read from the network)",
    )
    download = actions.add_parser("download", help="fetch a network from its publisher and use it")
    download.add_argument(
        "network",
        nargs="?",
        choices=("dlib", "sface"),
        help="dlib's ResNet (21 MB, the default: it comes calibrated) or OpenCV's SFace (39 MB)",
    )
    learn = actions.add_parser("learn", help="learn the chosen weights' PLDA and calibration")
    data = learn.add_mutually_exclusive_group()
    data.add_argument(
        "database", nargs="?", type=Path, metavar="DATABASE", help="one folder per person, or a protocol"
    )
    data.add_argument(
        "--from",
        dest="source",
        choices=("gallery", "london", "samples"),
        help="what to learn from without a database (default: london if it is downloaded, else samples)",
    )
    learn.add_argument(
        "--root", type=Path, metavar="DIR", help="the folder that a protocol's paths start from"
    )
    add_gallery_option(learn)
    for action in (choose, download, learn):
        add_json_option(action)


def _run(arguments: argparse.Namespace) -> None:
    from engine.gallery import default_gallery_path
    from engine.training import deep
    from engine.training.databases import TrainingDatabase

    if arguments.action == "choose":
        status = _choose(arguments.file, arguments.convention)
    elif arguments.action == "download":
        status = _download(arguments.network)
    elif arguments.action == "learn":
        database = arguments.database and TrainingDatabase(arguments.database, arguments.root)
        gallery = arguments.gallery or default_gallery_path()
        source = database or arguments.source or ("gallery" if arguments.gallery else None)
        status = deep.learn_weights_model(source, gallery, ConsoleProgress())
    else:
        status = deep.status()
    _show(status, arguments.json)


def _choose(path: Path, convention: str | None) -> "Status":
    from engine.training import deep
    from engine.vision.features.networks import Convention

    try:
        return deep.choose_weights(path, Convention(convention) if convention else None)
    except deep.UnclearConvention as error:
        if _at_terminal() and (answer := _ask(f"{error}\nWhich is it: {_RANGE_LIST}?")) in _RANGES:
            return _choose(path, answer)
        raise InputError(f"{error} Give --convention with one of: {_RANGE_LIST}.") from error


def _download(name: str | None) -> "Status":
    from engine.systems.deep.published import PUBLISHED, RECOMMENDED
    from engine.training import deep

    published = PUBLISHED[name or RECOMMENDED]
    note("\n".join(published.facts))
    return deep.download_weights(published, ConsoleProgress())


def _show(status: "Status", as_json: bool) -> None:
    chosen = status.chosen
    if as_json:
        weights = chosen and {"name": chosen.name, **vars(chosen.weights)}
        state = {"available": status.remedy is None, "calibrated": status.calibrated, "remedy": status.remedy}
        print_json({"weights": weights, **state, "facts": status.facts})
        return
    if chosen is not None:
        print(f"{chosen.name} ({chosen.weights.convention}), SHA-256 {chosen.weights.sha256}")
    print(*status.facts or [status.remedy], sep="\n")
    if status.can_learn and not status.calibrated:
        print("liv-deep is uncalibrated until you run `liv weights learn`.")


def offer_download(arguments: argparse.Namespace) -> None:
    """At a terminal, offer to download the weights if the command names liv-deep and they are missing."""
    named = getattr(arguments, "system", None) or getattr(arguments, "kind", None)
    if "liv-deep" not in (named if isinstance(named, list) else [named]) or not _at_terminal():
        return
    from engine.systems.deep.published import PUBLISHED, RECOMMENDED
    from engine.training import deep

    published = PUBLISHED[RECOMMENDED]
    question = "\n".join(["liv-deep needs a pretrained network.", *published.facts, "Download it? [y/N]"])
    if deep.status().remedy is not None and _ask(question) in ("y", "yes"):
        deep.download_weights(published, ConsoleProgress())


def _at_terminal() -> bool:
    return all(stream is not None and stream.isatty() for stream in (sys.stdin, sys.stderr))


def _ask(question: str) -> str:
    print(question, end=" ", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower()
