"""`liv rebuild`."""

import argparse
from dataclasses import fields
from pathlib import Path

from liv_gui.cli.common import ConsoleProgress, Subparsers

_FOLDERS = {
    "lfw": "LFW's folder of people",
    "lfw-colour": "LFW's folder of deep-funnelled pictures",
    "cfp": "CFP's folder Data/Images",
    "georgia-tech": "Georgia Tech's folder of s01 to s50",
    "london-side": "the London set's side views, in folders such as neutral_left_3quarter",
}


def add_commands(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("rebuild", help="train the shipped models again, replacing them")
    parser.add_argument(
        "models", nargs="*", metavar="MODEL", help="detector, shape or a system (default: all)"
    )
    parser.add_argument(
        "--muct", type=Path, required=True, metavar="DIR", help="MUCT's folder, which holds the folder jpg"
    )
    parser.add_argument(
        "--data",
        type=Path,
        required=True,
        metavar="DIR",
        help="the folder that holds london, negatives and muct-landmarks.csv",
    )
    parser.add_argument("--dlib-weights", type=Path, metavar="FILE", help="dlib's ResNet, for liv-deep")
    for flag, name in (("--helen", "Helen's training pictures"), ("--afw", "AFW")):
        parser.add_argument(flag, type=Path, metavar="DIR", help=f"{name}, with iBUG's .pts files")
    for name, about in _FOLDERS.items():
        parser.add_argument(f"--{name}", type=Path, metavar="DIR", help=about)
    parser.set_defaults(run=_rebuild)


def _rebuild(arguments: argparse.Namespace) -> None:
    from engine.evaluation.running.card_figures import card_figures
    from engine.training.rebuild import Rebuild
    from engine.training.sources import TrainingSources

    sources = TrainingSources(
        **{each.name: getattr(arguments, each.name) for each in fields(TrainingSources)}
    )
    Rebuild(sources, card_figures, arguments.dlib_weights, ConsoleProgress()).run(arguments.models, print)
