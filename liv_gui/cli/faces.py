"""`liv landmarks` and `liv systems`."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from liv_gui.cli.common import Subparsers, add_json_option, note, print_json

if TYPE_CHECKING:
    from engine.vision.face import Face


def add_commands(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("landmarks", help="find faces and their 68 landmarks")
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="pictures, videos or folders")
    parser.add_argument(
        "--method",
        choices=("regression", "search"),
        default="regression",
        help="the local models: regression, or the paper's LBP search (default: %(default)s)",
    )
    parser.add_argument("--detector", type=Path, metavar="FILE", help="a detector from `liv train`")
    parser.add_argument("--shape-model", type=Path, metavar="FILE", help="a shape model from `liv train`")
    parser.add_argument("--pts", type=Path, metavar="DIR", help="also write a .pts file for each face here")
    add_json_option(parser)
    parser.set_defaults(run=_landmarks)

    parser = subparsers.add_parser("systems", help="list the recognition systems")
    add_json_option(parser)
    parser.set_defaults(run=_systems)


def add_face_option(parser: argparse.ArgumentParser) -> None:
    def number(text: str) -> int:
        if int(text) < 1:
            raise argparse.ArgumentTypeError("faces are counted from 1")
        return int(text)

    parser.add_argument(
        "--face", type=number, metavar="N", help="in a picture with several faces, take the Nth from the left"
    )


def add_faces_option(parser: argparse.ArgumentParser) -> None:
    words = "which face to take from a picture with several (default: central in LFW, else largest)"
    parser.add_argument("--faces", choices=("largest", "central"), help=words)


def note_choices(notes: Sequence[str], number: int | None) -> None:
    """Print the notes from reading files. Where one of several faces was chosen, mention --face."""
    from engine.acquisition.finding import FROM_THE_LEFT

    for text in notes:
        note(f"{text} --face N takes another." if number is None and FROM_THE_LEFT in text else text)


def _landmarks(arguments: argparse.Namespace) -> int:
    from engine.acquisition.finding import find_in_file
    from engine.acquisition.given import PtsWriter
    from engine.acquisition.listing import LeftOut, list_files
    from engine.acquisition.orientation import turning_note
    from engine.errors import as_file_failure
    from engine.vision.localiser import Localiser, Method

    localiser = Localiser.load(arguments.detector, arguments.shape_model, Method(arguments.method))
    lists = [list_files([path]) for path in arguments.files]  # a file that is named twice is printed twice
    files = [file for listed in lists for file in listed.files]
    for left in (left for listed in lists for left in listed.left_out):
        note(f"liv: {left}")
    status = 0 if files else 1
    writer = PtsWriter(arguments.pts, arguments.files) if arguments.pts else None
    for path in files:
        try:
            for picture in find_in_file(path, localiser):
                faces = [picture.as_given(face) for face in picture.faces]
                if picture.turns:
                    note(turning_note(path, picture.turns))
                if arguments.json:
                    where = {
                        "file": str(path),
                        "frame": picture.frame,
                        **({"turned": 90 * picture.turns} if picture.turns else {}),
                    }
                    print_json({**where, "faces": list(map(_face_json, faces))})
                else:
                    text = "; ".join(map(_face_text, faces)) or "no face"
                    print(f"{path}, frame {picture.frame}: {text}")
                if writer is not None:
                    writer.write(
                        path, picture.frame, [face.points for face in sorted(faces, key=lambda f: f.box.x)]
                    )
        except OSError:  # an error in writing the output, such as a closed pipe
            raise
        except Exception as error:  # one bad file must not stop the others
            note(f"liv: {LeftOut.of(path, as_file_failure(error))}")
            status = 1
    return status


def _face_json(face: "Face") -> dict[str, Any]:
    return {
        "box": [round(float(value), 2) for value in face.box],
        "points": face.points.astype(float).round(2).tolist(),
        "quality": round(float(face.quality), 3),
        "track": face.track,
        "confidences": None if face.confidences is None else face.confidences.astype(float).round(3).tolist(),
    }


def _face_text(face: "Face") -> str:
    x, y, width, height = face.box
    return f"{width:.0f}x{height:.0f} face at ({x:.0f}, {y:.0f}), fit quality {face.quality:.2f}"


def _systems(arguments: argparse.Namespace) -> None:
    from engine.systems.registry import list_systems

    listings = list_systems()
    if arguments.json:
        print_json(
            [
                {
                    "name": listing.name,
                    "available": listing.available,
                    "summary": listing.summary,
                    "remedy": listing.remedy,
                    "options": [option.name for option in listing.options],
                    "takes_masks": listing.takes_masks,
                }
                for listing in listings
            ]
        )
        return
    for listing in listings:
        print(f"{listing.name:<17} {listing.summary}")
        if not listing.available:
            print(f"{'':<18}Unavailable. {listing.remedy}")
        for option in listing.options:
            print(f"  +{option.name:<15}{option.explanation}")
