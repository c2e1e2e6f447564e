"""`liv morph`."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from engine.errors import NoFaceError
from liv_gui.cli.common import Subparsers, check_writable, note

if TYPE_CHECKING:
    from engine.vision.face import FaceImage
    from engine.vision.localiser import Localiser


def add_commands(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("morph", help="blend two faces into the first one's head")
    add = parser.add_argument
    add("first", type=Path, metavar="A", help="the picture that gives the head and the background")
    add("second", type=Path, metavar="B", help="a picture of the other person")
    add("--out", type=Path, required=True, metavar="PICTURE", help="a .png or .jpg file, marked as a morph")
    add("--weight", type=_share, default=0.5, metavar="W", help="B's share, from 0 to 1 (default: 0.5)")
    parser.set_defaults(run=_morph)


def _share(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise argparse.ArgumentTypeError(f"{text} is not from 0 to 1")
    return float(text)


def _morph(arguments: argparse.Namespace) -> None:
    from engine.files.media.images import write_image
    from engine.vision.localiser import Localiser
    from engine.vision.morphing import morph

    check_writable(arguments.out)
    localiser, weight = Localiser.shipped(), arguments.weight
    first, second = (_largest_face(path, localiser) for path in (arguments.first, arguments.second))
    mark = f"A morph of two faces, with weight {weight:g}, made by LIV Studio. It shows no real person."
    write_image(arguments.out, morph(first, second, weight), mark)
    note(f"Wrote {arguments.out}.")


def _largest_face(path: Path, localiser: "Localiser") -> "FaceImage":
    from engine.acquisition.finding import NO_FACE, contenders, find_in_picture
    from engine.files.media.images import read_image
    from engine.vision.face import FaceImage

    picture = find_in_picture(read_image(path), localiser)
    if not picture.faces:
        raise NoFaceError(f"{NO_FACE} in {path}. Give a picture of one person who faces the camera.")
    if len(contenders(picture.faces)) > 1:
        note(f"{path} has several faces, and the largest was taken. Crop it to take another.")
    return FaceImage(picture.image, picture.faces[0].points)
