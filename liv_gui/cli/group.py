"""`liv group`: which of these photos show the same person?"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from engine.errors import InputError
from liv_gui.cli.common import (
    ConsoleProgress,
    Subparsers,
    add_condition_option,
    add_json_option,
    add_system_option,
    note,
    note_calibration_limits,
    print_json,
)
from liv_gui.wording import counted, percent

if TYPE_CHECKING:
    from engine.recognition.clustering.partition import Clustering

_LEAST_PRINTED_PROBABILITY = 0.005


def add_commands(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("group", help="which of these photos show the same person?")
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="pictures, or folders of them")
    add_condition_option(parser)
    add_system_option(parser)
    add_json_option(parser)
    parser.set_defaults(run=_group)


def _group(arguments: argparse.Namespace) -> None:
    from engine.acquisition.finding import NO_FACE
    from engine.acquisition.listing import require_existing
    from engine.recognition.clustering.album import Album
    from engine.systems.registry import load_system
    from engine.vision.localiser import Localiser

    require_existing(arguments.files)
    system, progress = load_system(arguments.system), ConsoleProgress()
    note_calibration_limits(system, arguments.condition, "its groups are unreliable")
    album = Album().adding(arguments.files, Localiser.shipped(), progress)
    if not album.photos and all(left.reason != NO_FACE for left in album.left_out):
        raise InputError(" ".join(str(left) for left in album.left_out[:5]))
    for remark in (*album.left_out, *album.remarks):
        note(str(remark))
    clustering = album.clustered(system, progress, arguments.condition)
    files = list(map(str, album.photos))
    groups = [[files[index] for index in group] for group in clustering.groups]
    if not arguments.json:
        _print(clustering, groups)
        return
    print_json(
        {
            "groups": groups,
            "certainties": clustering.certainties,
            "people": {str(count): chance for count, chance in enumerate(clustering.people) if chance > 0},
            "exact": clustering.exact,
            "left_out": [{"file": str(left.path), "reason": left.reason} for left in album.left_out],
        }
    )


def _print(clustering: "Clustering", groups: list[list[str]]) -> None:
    if not groups:
        print("No photo shows a face, so there is nobody to group.")
        return
    for number, (files, certainty) in enumerate(zip(groups, clustering.certainties, strict=True), 1):
        print(f"Person {number}: {counted(len(files), 'photo')}, probability {percent(certainty)}")
        print(*(f"  {file}" for file in files), sep="\n")
    print("How many people" + (":" if clustering.exact else ", estimated:"))
    for count, chance in enumerate(clustering.people):
        if chance >= _LEAST_PRINTED_PROBABILITY:
            print(f"{count:>5}  {percent(chance):>6}")
