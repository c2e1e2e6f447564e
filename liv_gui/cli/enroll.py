"""`liv enroll`: from pictures, a video, or one folder per person."""

import argparse
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from engine.errors import InputError, NoFaceError
from liv_gui.cli.common import (
    ConsoleProgress,
    Subparsers,
    add_gallery_option,
    add_json_option,
    add_system_option,
    note,
    print_json,
)
from liv_gui.cli.faces import add_face_option
from liv_gui.wording import counted

if TYPE_CHECKING:
    from engine.acquisition.listing import LeftOut
    from engine.gallery import Sample
    from engine.recognition.enrolment.files import Gathered


def add_commands(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "enroll",
        aliases=["enrol"],
        help="enrol a person from pictures or a video",
        usage="%(prog)s NAME FILE... [options]\n       %(prog)s --folders FOLDER [options]",
        description="Enrol people, with their consent. An enrolment serves every system: "
        "--system chooses only the one that checks for look-alikes.",
    )
    parser.add_argument("name", nargs="?", metavar="NAME", help="the person's name")
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE", help="pictures, videos or folders")
    parser.add_argument("--folders", type=Path, metavar="FOLDER", help="enrol each subfolder under its name")
    parser.add_argument("--add", action="store_true", help="add samples if the name is already enrolled")
    add_face_option(parser)
    parser.add_argument("--keep-poor", action="store_true", help="keep dark, blurred or small pictures too")
    add_gallery_option(parser)
    add_system_option(parser)
    add_json_option(parser)
    parser.set_defaults(run=partial(_enrol, parser))


def _enrol(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> None:
    if arguments.folders is None and not arguments.files:
        parser.error("give a NAME and at least one FILE, or --folders")
    if arguments.folders and (arguments.name or arguments.face or arguments.keep_poor):
        parser.error("--folders takes no NAME, FILE, --face or --keep-poor")

    from engine.acquisition.listing import require_existing
    from engine.gallery import Gallery, default_gallery_path
    from engine.gallery.values import checked_name
    from engine.recognition.enrolment.checks import enrolment_warnings
    from engine.recognition.enrolment.files import enrol_folders, gather, store_samples
    from engine.recognition.recogniser import Recogniser
    from engine.systems.registry import load_system
    from engine.vision.localiser import Localiser

    system, localiser, progress = load_system(arguments.system), Localiser.shipped(), ConsoleProgress()
    with Gallery(arguments.gallery or default_gallery_path()) as gallery:
        if arguments.folders:
            report = enrol_folders(
                gallery, arguments.folders, localiser, add=arguments.add, progress=progress
            )
            enrolled, left_out = report.enrolled, [left for _, left in report.left_out]
            _report(left_out, report.remarks, bool(enrolled), hints=False)
        else:
            name = checked_name(arguments.name)
            if name in gallery and not arguments.add:
                raise InputError(
                    f"{name} is already enrolled. Choose another name, or give --add to add samples."
                )
            require_existing(arguments.files)
            gathered = gather(arguments.files, localiser, progress)
            samples, left_out = _chosen(gathered, arguments)
            _report(left_out, gathered.remarks, bool(samples), hints=True)
            enrolled = {name: len(store_samples(gallery, name, samples, add=arguments.add))}
        recogniser = Recogniser(gallery, system, localiser)
        warnings = [text for name in enrolled for text in enrolment_warnings(recogniser, name).sentences]
        people = [
            {"name": gallery.person(name).name, "samples": gallery.person(name).samples} for name in enrolled
        ]
    for warning in warnings:
        note(f"Warning: {warning}")
    if arguments.json:
        omitted = [{"file": str(left.path), "reason": left.reason} for left in left_out]
        who = {"people": people} if arguments.folders else people[0]
        print_json({**who, "left_out": omitted, "warnings": warnings})
    else:
        for name, gained in enrolled.items():
            print(f"Enrolled {name} with {counted(gained, 'new sample' if arguments.add else 'sample')}.")


def _chosen(gathered: "Gathered", arguments: argparse.Namespace) -> tuple[list["Sample"], list["LeftOut"]]:
    samples, left_out = list(gathered.samples), []
    for left in gathered.left_out:
        number = arguments.face if len(left.choices) > 1 else int(arguments.keep_poor)
        if number and number <= len(left.choices):
            samples += left.choices[number - 1]
        else:
            left_out.append(left)
    return samples, left_out


def _report(
    left_out: Sequence["LeftOut"], remarks: Sequence[str], any_enrolled: bool, *, hints: bool
) -> None:
    for remark in remarks:
        note(remark)
    lines = [f"{left}{_hint(len(left.choices)) if hints else ''}" for left in left_out]
    if not any_enrolled:
        raise NoFaceError(("\n" if len(lines) > 1 else " ").join(["Nobody was enrolled.", *lines]))
    for line in lines:
        note(f"Left out: {line}")


def _hint(choices: int) -> str:
    if choices > 1:
        return f" Give --face 1 to {choices}, counted from the left."
    return " Give --keep-poor to enrol it anyway." if choices else ""
