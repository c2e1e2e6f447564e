"""What a release promises, observed through its commands and its public API alone.

With a release checked out, `python -m tests.releases.pinning tests/fixtures/version-N ATT_FACES` records it.
The tests beside this file observe the present code in the same way, and compare.
"""

import argparse
import contextlib
import io
import json
import os
import shutil
import sys
import tempfile
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
from PIL import Image

import engine
from engine import FaceImage, Localiser, load_system, read_image
from liv_gui.cli.main import build_parser, main

VERSIONS = sorted((Path(__file__).parents[1] / "fixtures").glob("version-*"))
_FACTORS = "identity_factors=2 iterations=3"
TINY = {
    "liv-landmarks": "part_size=2 identity_factors=6 noise_factors=3 variations=1 chimeras=4 iterations=2",
    "liv-appearance": f"{_FACTORS} noise_factors=3 basis=6 colour_basis=3",
    "liv-pixels": "iterations=3",
    "liv-fa": _FACTORS,
    "liv-plda": f"{_FACTORS} noise_factors=3 basis=6 least_component_noise=1.5",
    "liv-mog": "library=2 patch_size=10 iterations=2",
    "liv-mfa": _FACTORS,
    "liv-mplda": f"{_FACTORS} noise_factors=2 basis=6 least_component_noise=3",
    "liv-tied": f"{_FACTORS} noise_factors=2 basis=6 turns=1 least_component_noise=20",
    "liv-deep": "iterations=3 shrinkage=2",
    "bnface": "iterations=2 shifts=1 coefficients=10 part_states=2",
    "gmm": "gaussians=4 iterations=1 overlap=0",
    "hmm": "states=4 iterations=1 alignments=1 overlap=0",
    "p2dhmm": "states=3 embedded=2 gaussians=2 iterations=1 alignments=1 overlap=0",
    "eigenfaces": "dimensions=4",
    "fisherfaces": "dimensions=3 principal=8",
    "detector": "scenes_per_face=8 windows_per_scene=8 tables=48 searches_per_face=2",
    "shape": "scenes_per_face=12 stages=2 finest=24 components=3 modes=12",
}
PICTURES = ("s3/1", "s3/2", "s3/5", "s7/1", "s7/4")
# Enrolled faces, then probe faces. The names are those of `fixed_faces`.
CLAIMS = (
    ("s3/1", "s3/2"),
    ("s3/1", "s7/1"),
    ("s3/1 s3/5", "s3/2"),
    ("s3/1 s3/5 s3/2", "s7/1 s7/4"),
    ("s3/1", "grey"),
    ("s3/1 masked", "s3/5"),
    ("s7/1", "masked"),
    ("s3/1", "aligned"),
    ("s3/1", "hand"),
)


def liv(*arguments):
    """What a command prints."""
    with contextlib.redirect_stdout(io.StringIO()) as output:
        main([str(each) for each in arguments])
    return output.getvalue()


def tinted(att_faces, picture):
    """One of AT&T's grey pictures, in colours of the person's own."""
    grey, person = read_image(att_faces / f"{picture}.pgm").astype(int), int(picture[1:].partition("/")[0])
    gains = np.array([250, 170 + 5 * (person % 7), 130 + 9 * (person % 5)])
    return (grey * (gains - np.arange(len(grey))[:, None, None] // 8 * [0, 1, person % 3]) // 256).astype(
        "u1"
    )


def fixed_faces(att_faces, points):
    faces = {name: FaceImage(tinted(att_faces, name), np.float32(points[name])) for name in PICTURES}
    face, lower = faces["s3/2"], np.indices((70, 70))[0] > 44
    behind_a_hand = face.image.copy()
    behind_a_hand[74:, 10:80] = (30, 90, 200)
    return faces | {
        "grey": replace(face, image=read_image(att_faces / "s3/2.pgm")),
        "masked": replace(face, hidden=lower),
        "aligned": FaceImage(face.image[30:100, 10:80].copy(), face.points - np.float32([10, 30]), True),
        "hand": replace(face, image=behind_a_hand),
    }


def scores(model, faces):
    """The calibrated and the raw ratio of each claim. `model` may end in options."""
    system = load_system(model)
    features = {name: system.describe(face) for name, face in faces.items()}
    sides = ([np.array([features[name] for name in side.split()]) for side in claim] for claim in CLAIMS)
    return [[float(each.llr[0]), float(each.raw_llr[0])] for each in (system.compare(*two) for two in sides)]


def located(folder, att_faces, method, start=None):
    """The landmarks that a user's own detector and shape model find in one picture, or fit from `start`."""
    localiser = Localiser.load(folder / "detector.livmodel", folder / "shape.livmodel", method)
    image = np.pad(tinted(att_faces, "s3/1"), ((24,), (24,), (0,)), "edge")
    face = localiser.locate(image)[0] if start is None else localiser.refit(image, np.array(start))
    return face.points.tolist()


def flags(parser=None, command="liv"):
    """By command and flag: how many values it takes, and its choices."""
    found = {}
    for place, action in enumerate((parser or build_parser())._actions):
        if isinstance(action, argparse._SubParsersAction):
            for name, subparser in action.choices.items():
                found |= flags(subparser, f"{command} {name}")
            continue
        if not action.option_strings:
            place = sum(not each.option_strings for each in parser._actions[:place])
        for name in action.option_strings or [f"argument {place}"]:
            takes = {"values": action.nargs, "choices": [str(each) for each in action.choices or ()]}
            found[f"{command} {name}"] = takes | {"required": action.required}
    return found


def settings(kind):
    return {row["name"]: row["value"] for row in json.loads(liv("train", kind, "--settings", "--json"))}


def people_folder(folder, att_faces, people, each):
    for person, number in ((person, number) for person in people for number in range(1, each + 1)):
        (folder / f"s{person}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(tinted(att_faces, f"s{person}/{number}")).save(folder / f"s{person}/{number}.png")
    return folder


def key_paths(value, path=""):
    """Every key of a JSON value, as `outer.inner`. A list is looked through, and numbers are data."""
    if isinstance(value, list):
        return {key for item in value for key in key_paths(item, path)}
    items = [item for item in value.items() if not item[0].isdigit()] if isinstance(value, dict) else ()
    return {key for name, item in items for key in {path + name, *key_paths(item, f"{path}{name}.")}}


def json_keys(att_faces, folder, weights):
    """The keys that each command prints, in one user's session. It fills the home folder."""
    people = people_folder(folder / "people", att_faces, range(11, 23), 3)
    one, two, run = people / "s11/1.png", people / "s11/2.png", folder / "run"
    (broken := folder / "broken.jpg").write_text("no picture")
    quick = ("--system", "eigenfaces")
    commands = {
        "systems": ["systems"],
        "landmarks": ["landmarks", one],
        "enroll": ["enroll", "Zoe", one, broken],
        "enroll --folders": ["enroll", "--folders", people_folder(folder / "two", att_faces, (3, 7), 1)],
        "verify": ["verify", "Zoe", two],
        "identify": ["identify", two],
        "people list": ["people", "list"],
        "group": ["group", one, two, people / "s12/1.png", broken],
        "decompose": ["decompose", one, "--out", folder / "parts.png"],
        "weights choose": ["weights", "choose", weights],
        "train --settings": ["train", "liv-plda", "--settings"],
        "train": ["train", "liv-pixels", people, "--set", "iterations=1", "--out", folder / "mine.livmodel"],
        "evaluate --check": ["evaluate", people, "--check"],
        "evaluate": ["evaluate", people, *quick, "--out", run, "--no-report", "--bootstrap"],
        "evaluate --sweep": ["evaluate", people, *quick, "--out", folder / "sweep", "--sweep", "0", "0.1"],
        "metrics": ["metrics", run, "--by", "probe_subject_id"],
        "metrics of two": ["metrics", run, run],
        "search": ["search", "eigenfaces", people, "--try", "dimensions=2,3"],
        "doctor": ["doctor"],
    }
    printed = {name: liv(*arguments, "--json").splitlines() for name, arguments in commands.items()}
    return {name: sorted(key_paths([json.loads(line) for line in lines])) for name, lines in printed.items()}


def _train_tiny_models(folder, att_faces, scratch):
    people = people_folder(scratch / "training", att_faces, range(11, 41), 6)
    for picture in people.glob("*/1.png"):
        annotated = shutil.copy(picture, _made(scratch / "annotated") / f"{picture.parent.name}.png")
        rows = [f"{x + 1} {y + 1}" for x, y in Localiser.shipped().locate(read_image(picture))[0].points]
        annotated.with_suffix(".pts").write_text("\n".join(["version: 1", "n_points: 68", "{", *rows, "}"]))
    for kind, changes in TINY.items():
        database = scratch / "annotated" if kind in ("detector", "shape") else people
        options = [part for change in changes.split() for part in ("--set", change)]
        liv("train", kind, database, *options, "--out", folder / f"{kind}.livmodel")


def _made(folder):
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _record(version, att_faces, scratch):
    from tests.tiny_network import write_network

    models, weights = _made(version / "models"), write_network(scratch / "tiny.onnx")
    liv("weights", "choose", weights)
    shutil.copytree(Path(os.environ["LIV_HOME"]), version / "home", ignore=shutil.ignore_patterns("cache"))
    _train_tiny_models(models, att_faces, scratch)
    points = {
        name: Localiser.shipped().locate(tinted(att_faces, name))[0].points.tolist() for name in PICTURES
    }
    faces, found = fixed_faces(att_faces, points), {}
    for system in json.loads(liv("systems", "--json")):
        offered = [each["name"] if isinstance(each, dict) else each for each in system["options"]]
        for options in (some for count in range(len(offered) + 1) for some in combinations(offered, count)):
            name = "+".join([f"{system['name']}.livmodel", *options])
            found[name] = scores(f"{models}/{name}", faces)
    landmarks = {method: located(models, att_faces, method) for method in ("regression", "search")}
    refitted = {method: located(models, att_faces, method, start) for method, start in landmarks.items()}
    interface = {
        "exports": engine.__all__,
        "flags": flags(),
        "settings": {kind: settings(kind) for kind in TINY},
        "json": json_keys(att_faces, _made(scratch / "session"), weights),
    }
    (version / "scores.json").write_text(
        json.dumps({"points": points, "scores": found, "located": landmarks, "refitted": refitted})
    )
    (version / "interface.json").write_text(json.dumps(interface, indent=1))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["LIV_HOME"] = str(Path(temporary) / "home")
        _record(Path(sys.argv[1]).resolve(), Path(sys.argv[2]), Path(temporary))
