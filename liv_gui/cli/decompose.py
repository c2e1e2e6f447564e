"""`liv decompose`."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from engine.errors import InputError
from liv_gui.cli.common import (
    Subparsers,
    add_json_option,
    add_system_option,
    print_json,
)
from liv_gui.cli.faces import add_face_option, note_choices

if TYPE_CHECKING:
    from engine.explain.decomposition import Decomposition
    from engine.vision.face import FaceImage


def add_commands(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("decompose", help="split a face into mean, identity signal and noise")
    parser.add_argument(
        "files",
        nargs="+",
        type=Path,
        metavar="FILE",
        help="a picture; further pictures of the same person improve the estimate of the identity",
    )
    parser.add_argument("--out", type=Path, metavar="PICTURE", help="draw the parts into this picture")
    parser.add_argument("--arrays", type=Path, metavar="FILE.npz", help="save the parts as NumPy arrays")
    parser.add_argument(
        "--scale",
        type=int,
        choices=(128, 64, 32, 16),
        default=64,
        help="the difference in pixel value that is drawn as white (default: %(default)s)",
    )
    parser.add_argument("--aligned", action="store_true", help="take the pictures as registered faces")
    add_face_option(parser)
    add_system_option(parser, "liv-plda")
    add_json_option(parser)
    parser.set_defaults(run=_decompose)


def _decompose(arguments: argparse.Namespace) -> None:
    from engine.explain.decomposition import PART_NAMES, decompose
    from engine.systems import registry
    from engine.systems.capabilities import Generative

    system = registry.load_system(arguments.system)
    if not isinstance(system.scorer, Generative):
        generative = [
            name for name in registry.names() if issubclass(registry.scorer_class(name), Generative)
        ]
        raise InputError(
            f"{system.name} does not model pixels, so it cannot draw parts. "
            f"Use one of: {', '.join(generative)}."
        )
    faces = _read(arguments.files, arguments.aligned, arguments.face)
    parts = decompose(system.scorer, faces[0], faces[1:])
    if arguments.out:
        _draw(parts, arguments.out, arguments.scale, system.name)
    if arguments.arrays:
        parts.save(arguments.arrays)
    if arguments.json:
        shares = dict(zip(("signal", "structured", "residual"), parts.shares.tolist(), strict=True))
        print_json({"system": system.name, "pictures": len(faces), "shares": shares})
    else:
        for name, share in zip(PART_NAMES, parts.shares, strict=True):
            print(f"{name:<18}{share:6.1%}")


def _read(files: list[Path], aligned: bool, number: int | None) -> list["FaceImage"]:
    from engine.acquisition.listing import list_files
    from engine.acquisition.pictured import read_faces
    from engine.files.media.images import read_image
    from engine.vision.localiser import Localiser
    from engine.vision.registration import as_aligned

    localiser = Localiser.shipped()
    if aligned and number:
        raise InputError("An aligned picture is one face. Leave out --face or --aligned.")
    if aligned:
        listed = list_files(files, videos=False)
        if not listed.files:
            raise InputError(" ".join(map(str, listed.left_out)))
        return [as_aligned(read_image(path), localiser.mean_shape) for path in listed.files]
    # The first file is the one decomposed, so it is read alone and must show a face.
    batches = [read_faces(group, localiser, number) for group in (files[:1], files[1:]) if group]
    note_choices([f"liv: {reason}" for batch in batches for reason in batch.left_out], number)
    return [face for batch in batches for face in batch.faces]


def _draw(parts: "Decomposition", path: Path, span: int, system: str) -> None:
    from PySide6.QtWidgets import QApplication

    from engine.files.media.images import write_image
    from liv_gui.palette import LIGHT
    from liv_gui.panels.decompose.painting import render_sheet
    from liv_gui.panels.decompose.scales import Difference
    from liv_gui.panels.decompose.views.parts import parts_sheet

    if QApplication.instance() is None:
        QApplication(["liv", "-platform", "offscreen"])
    write_image(path, render_sheet(parts_sheet(parts, Difference(span), system), 1060, 560, LIGHT))
