"""`liv verify` and `liv identify`."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from engine.errors import InputError
from liv_gui.cli.common import (
    Subparsers,
    add_condition_option,
    add_gallery_option,
    add_json_option,
    add_system_option,
    note,
    note_calibration_limits,
    print_json,
    probability,
)
from liv_gui.cli.faces import add_face_option, note_choices
from liv_gui.wording import percent

if TYPE_CHECKING:
    from engine.recognition.decision import Tolerance
    from engine.recognition.grounds import Grounds
    from engine.recognition.presentation import Presentation
    from engine.recognition.probes import Probe
    from engine.recognition.recogniser import Recogniser

_PRESENTATIONS = {
    "solid": "The face is solid: it turns as a real head does.",
    "flat": "The face is a flat picture, whoever it shows.",
    "unknown": "The face turned too little to tell a real head from a picture.",
}


def add_commands(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("verify", help="is this the named person?")
    parser.add_argument("name", metavar="NAME", help="the claimed name")
    _add_probe_options(parser, "that the claim is true")
    parser.set_defaults(run=_verify)

    parser = subparsers.add_parser("identify", help="which enrolled person is this, if any?")
    _add_probe_options(parser, "that this is somebody enrolled")
    parser.set_defaults(run=_identify)


def _add_probe_options(parser: argparse.ArgumentParser, hypothesis: str) -> None:
    parser.add_argument(
        "files", nargs="+", type=Path, metavar="FILE", help="pictures, videos or folders of one person"
    )
    parser.add_argument(
        "--prior",
        type=probability,
        default=0.5,
        metavar="P",
        help=f"the prior probability {hypothesis} (default: 0.5)",
    )
    for error in ("accept", "reject"):
        parser.add_argument(
            f"--false-{error}", type=probability, metavar="RATE", help=f"the tolerated rate of false {error}s"
        )
    parser.add_argument(
        "--adapt", action="store_true", help="adapt to this room, estimated from the other enrolled people"
    )
    add_condition_option(parser)
    add_face_option(parser)
    add_gallery_option(parser)
    add_system_option(parser)
    add_json_option(parser)


@contextmanager
def _claim_inputs(
    arguments: argparse.Namespace, name: str | None = None
) -> Iterator[tuple["Recogniser", "Probe", "Tolerance"]]:
    """The recogniser, the probe and the tolerance that the arguments describe."""
    from engine.acquisition.listing import require_existing
    from engine.gallery import Gallery, default_gallery_path
    from engine.recognition.decision import Tolerance
    from engine.recognition.probes import read_probe
    from engine.recognition.recogniser import Recogniser
    from engine.systems.registry import load_system
    from engine.vision.localiser import Localiser

    tolerance = Tolerance(
        arguments.false_accept or Tolerance.false_accept, arguments.false_reject or Tolerance.false_reject
    )
    with Gallery(arguments.gallery or default_gallery_path()) as gallery:
        if name is not None:
            gallery.person(name)  # refuses an unknown name before the files are read
        elif not gallery.people():
            note("Nobody is enrolled in this gallery. Enrol someone with `liv enroll`.")
        system, localiser = load_system(arguments.system), Localiser.shipped()
        note_calibration_limits(system, arguments.condition, "its probabilities are overconfident")
        recogniser = Recogniser(gallery, system, localiser)
        recogniser.adapting = arguments.adapt
        if arguments.adapt and not recogniser.can_adapt:
            raise InputError(f"{system.name} cannot adapt to a room. Leave out --adapt.")
        require_existing(arguments.files)
        probe = read_probe(arguments.files, system, localiser, arguments.face)
        note_choices(probe.notes, arguments.face)
        yield recogniser, probe, tolerance


def _verify(arguments: argparse.Namespace) -> None:
    with _claim_inputs(arguments, arguments.name) as (recogniser, probe, tolerance):
        result = recogniser.verify(
            arguments.name, probe.features, arguments.prior, tolerance, arguments.condition
        )
    if arguments.json:
        print_json(
            {
                "name": result.name,
                "llr": result.llr,
                "raw_llr": result.raw_llr,
                "probability": result.probability,
                "decision": result.verdict.value,
                **_grounds_json(result.grounds),
                "presentation": _presentation_json(probe.presentation),
            }
        )
    else:
        chance = percent(result.probability)
        print(f"{result.verdict.capitalize()}: the probability that this is {result.name} is {chance}.")
        if probe.presentation is not None:
            print(_PRESENTATIONS[probe.presentation.verdict])
        print(f"Log-likelihood ratio {result.llr:.2f}, raw {result.raw_llr:.2f}.")
        _print_grounds(result.grounds)


def _identify(arguments: argparse.Namespace) -> None:
    with _claim_inputs(arguments) as (recogniser, probe, tolerance):
        result = recogniser.identify(
            probe.features, 1 - arguments.prior, tolerance, None, arguments.condition
        )
    if arguments.json:
        candidates = [
            {"name": each.name, "probability": each.probability, "llr": each.llr}
            for each in result.candidates
        ]
        print_json(
            {
                "name": result.name,
                "unknown": result.unknown,
                "candidates": candidates,
                "decision": result.verdict.value,
                **_grounds_json(result.grounds),
                "presentation": _presentation_json(probe.presentation),
            }
        )
        return
    rows = [(each.probability, each.name) for each in result.candidates[:10]]
    for share, name in sorted([*rows, (result.unknown, "(a stranger)")], reverse=True):
        print(f"{percent(share):>7}  {name}")
    for sentence in result.grounds.sentences if result.grounds else ():
        note(sentence)
    if probe.presentation is not None:
        note(_PRESENTATIONS[probe.presentation.verdict])


def _presentation_json(presentation: "Presentation | None") -> dict[str, object] | None:
    return None if presentation is None else {"verdict": presentation.verdict.value, "llr": presentation.llr}


def _print_grounds(grounds: "Grounds | None") -> None:
    if grounds is None:
        return
    if (condition := grounds.condition) is not None:
        print(
            condition.sentence,
            f"The ratio would be {condition.same:.2f} in one room, "
            f"and {condition.different:.2f} across days.",
        )
    for sentence in grounds.sentences:
        print(sentence)


def _grounds_json(grounds: "Grounds | None") -> dict[str, object]:
    condition = grounds and grounds.condition
    return {
        "condition": condition
        and {
            "assumed": condition.assumed,
            "shared": condition.shared,
            "llr_same": condition.same,
            "llr_different": condition.different,
        },
        "covered": [region.name.lower() for region in grounds.hidden] if grounds else [],
        "weak": [
            *(factor.name.lower() for factor in grounds.poor_factors),
            *["poor_enrolment"] * bool(grounds.enrolled_poor_factors),
        ]
        if grounds
        else [],
    }
