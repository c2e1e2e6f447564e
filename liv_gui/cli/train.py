"""`liv train`: a system on a database, or the detector or shape model on annotated pictures."""

import argparse
import dataclasses
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.errors import InputError
from liv_gui.cli.common import (
    ConsoleProgress,
    Subparsers,
    add_json_option,
    assignment,
    check_writable,
    print_json,
)
from liv_gui.cli.faces import add_faces_option

if TYPE_CHECKING:
    from engine.files.model_file import ModelFile
    from engine.progress import Progress, ProgressStep


def add_commands(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("train", help="train a system, the detector or the shape model")
    add = parser.add_argument
    add("kind", metavar="SYSTEM", help="a name from `liv systems`, or `detector` or `shape`")
    add(
        "database",
        nargs="?",
        type=Path,
        metavar="DATABASE",
        help="a protocol folder, a folder of people or of annotated pictures, or dlib's XML",
    )
    add("--out", type=Path, metavar="MODEL", help="the model file to write, such as mine.livmodel")
    add("--samples", action="store_true", help="train on the sample faces in place of a DATABASE")
    add("--root", type=Path, metavar="DIR", help="the folder that a protocol's paths start from")
    add("--set", action="append", default=[], type=assignment, metavar="NAME=VALUE", help="change a setting")
    add("--settings", action="store_true", help="list the settings, and train nothing")
    add("--seed", type=int, help="the random seed of the training and the split (default: 0)")
    add("--everybody", action="store_true", help="train on the dev and eval people too")
    add("--negatives", type=Path, metavar="DIR", help="pictures without faces, for detector and shape")
    faces = parser.add_mutually_exclusive_group()
    faces.add_argument("--aligned", action="store_true", help="take the pictures as registered faces")
    faces.add_argument(
        "--landmarks",
        type=Path,
        metavar="PATH",
        help="given landmarks: a CSV, dlib's XML or a folder of .pts",
    )
    faces.add_argument(
        "--pts", action="store_true", help="given landmarks, in a .pts file beside each picture"
    )
    add_faces_option(parser)
    add_json_option(parser)
    parser.set_defaults(run=partial(_train, parser))


def _train(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> None:
    if not arguments.settings and (
        arguments.out is None or (arguments.database is None) != arguments.samples
    ):
        parser.error("give a DATABASE (or --samples) and --out MODEL")

    from engine.training.catalogue import make_settings

    seed = {} if arguments.seed is None else {"seed": arguments.seed}
    settings = make_settings(arguments.kind, seed | dict(arguments.set))
    if arguments.settings:
        _list_settings(settings, arguments.json)
        return
    check_writable(arguments.out)
    console, curve = ConsoleProgress(), []

    def progress(step: "ProgressStep") -> None:
        console(step)
        if step.log_likelihood is not None:
            curve.append({"stage": step.stage, "iteration": step.done, "value": float(step.log_likelihood)})

    model = _model(arguments, settings, progress)
    model.save(arguments.out)
    if arguments.json:
        where = {"model": str(arguments.out), "kind": model.kind, "settings": asdict(settings)}
        print_json({**where, "card": dataclasses.asdict(model.card), "log_likelihood": curve})
    else:
        figures = [f"{name}: {value}" for name, value in model.card.figures.items()]
        print(*model.card.data, *figures, f"Saved {arguments.out}.", sep="\n")


def _model(arguments: argparse.Namespace, settings: Any, progress: "Progress") -> "ModelFile":
    from engine.acquisition.localisation import Localisation
    from engine.training.databases import TrainingDatabase, train_on_database
    from engine.training.localiser import PARTS, Annotations, train_on_annotations

    path, root, landmarks = arguments.database, arguments.root, arguments.landmarks
    if arguments.kind in PARTS:
        if path is None:
            raise InputError(
                "The sample faces have no manual landmarks. Give a folder of annotated pictures."
            )
        annotations = Annotations(path, root, landmarks, arguments.negatives)
        return train_on_annotations(arguments.kind, annotations, settings, progress)
    mode = "aligned" if arguments.aligned else "given" if landmarks or arguments.pts else "automatic"
    database = TrainingDatabase(
        path, root, Localisation(mode, landmarks, faces=arguments.faces), settings.seed, arguments.everybody
    )
    return train_on_database(arguments.kind, database, settings, progress)


def _list_settings(settings: Any, as_json: bool) -> None:
    rows = [
        {"name": field.name, "value": getattr(settings, field.name), **field.metadata}
        for field in dataclasses.fields(settings)
    ]
    if as_json:
        print_json(rows)
        return
    lines = [f"{row['name']}={row['value']}" for row in rows]
    for line, row in zip(lines, rows, strict=True):
        print(f"{line:<{max(map(len, lines))}}  {row.get('explanation', '')}")
