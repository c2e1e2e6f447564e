"""The arguments of the benchmarks that measure shipped systems on the databases."""

import argparse
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path

from engine.systems.registry import list_systems
from engine.training.sources import TrainingSources


def parse_sources(
    parser: argparse.ArgumentParser, systems: Sequence[str] = ()
) -> tuple[argparse.Namespace, TrainingSources]:
    parser.add_argument("--muct", type=Path, required=True, help="the folder that holds MUCT's jpg")
    parser.add_argument("--data", type=Path, required=True, help="London and the webcam clips")
    for name in ("helen", "afw", "lfw", "lfw-colour", "cfp", "georgia-tech", "london-side"):
        parser.add_argument(f"--{name}", type=Path, help="as for liv rebuild")
    parser.add_argument(
        "systems", nargs="*", default=systems, help=f"default: {', '.join(systems) or 'every available one'}"
    )
    arguments = parser.parse_args()
    arguments.systems = arguments.systems or [each.name for each in list_systems() if each.available]
    return arguments, TrainingSources(**{x.name: getattr(arguments, x.name) for x in fields(TrainingSources)})
