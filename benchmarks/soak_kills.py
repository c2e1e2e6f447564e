"""Kills a process at random moments while it enrols, imports or saves a model, and checks what it leaves.

After each kill, everything that the process had reported as stored must be there, exactly, and the one piece
of work that was under way must be there whole or not at all.
"""

import itertools
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
from report import Result, argument_parser, show

from engine.files.model_file import ModelFile, read_model
from engine.gallery import Gallery, Sample, export_people, import_people
from engine.vision.face import FaceImage

TASKS = ("enrol", "import", "model")
PEOPLE_A_STEP = {"enrol": 1, "import": 3}
LONGEST_RUN = 0.15  # seconds


def samples_of(name: str) -> list[Sample]:
    generator = np.random.default_rng(list(name.encode()))
    pictures = generator.integers(0, 256, (3, 32, 32, 3), np.uint8)
    return [
        Sample(FaceImage(each, generator.uniform(0, 32, (68, 2)).astype(np.float32))) for each in pictures
    ]


def names_of(task: str, step: int, prefix: str = "") -> list[str]:
    return [f"{prefix}{step}-{number}" for number in range(PEOPLE_A_STEP[task])]


def model_of(step: int) -> ModelFile:
    return ModelFile("soak", {"values": np.random.default_rng(step).random(20_000)}, {"step": step})


def work(task: str, folder: Path, steps: int | None = None, prefix: str = "") -> None:
    """Store one thing after another, and print a line at the start and after each."""
    with Gallery(folder / "gallery") as gallery:
        print(flush=True)
        for step in itertools.islice(itertools.count(), steps):
            if task == "model":
                model_of(step).save(folder / "model")
            elif task == "enrol":
                for name in names_of(task, step, prefix):
                    gallery.enrol(name, samples_of(name))
            else:
                with Gallery() as guest:
                    for name in names_of(task, step, prefix):
                        guest.enrol(name, samples_of(name))
                    export_people(guest, folder / f"{prefix}export")
                import_people(gallery, folder / f"{prefix}export")
            print(flush=True)


def start(task: str, folder: Path, *options: str) -> subprocess.Popen[str]:
    command = [sys.executable, __file__, "--work", task, str(folder), *options]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def whole_people(path: Path) -> set[str]:
    """The names in a gallery, after checking the file and every pixel."""
    with Gallery(path) as gallery:
        names = {person.name for person in gallery.people()}
        for name in names:
            stored = [gallery.sample(record.id).face.image for record in gallery.records(name)]
            assert np.array_equal(stored, [sample.face.image for sample in samples_of(name)]), name
        gallery.enrol("afterwards", samples_of("afterwards"))
    with closing(sqlite3.connect(path)) as raw:
        assert raw.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert raw.execute("PRAGMA foreign_key_check").fetchall() == []
    return names


def stored_steps(task: str, folder: Path) -> int:
    if task == "model":
        if not (folder / "model").exists():
            return 0
        model = read_model(folder / "model")
        assert model.fingerprint == model_of(model.settings["step"]).fingerprint
        return model.settings["step"] + 1
    names = whole_people(folder / "gallery")
    steps = len(names) // PEOPLE_A_STEP[task]
    assert names == {name for step in range(steps) for name in names_of(task, step)}
    return steps


def kill_once(task: str, folder: Path, delay: float) -> tuple[int, int, bool]:
    """The steps that were reported, those that were found stored, and whether the kill cut into a write."""
    with start(task, folder) as process:
        assert process.stdout is not None
        process.stdout.readline()
        time.sleep(delay)
        assert process.poll() is None, "the process ended by itself"
        process.kill()
        reported = len(process.stdout.readlines())
    cut = any(folder.glob(".partial-*" if task == "model" else "gallery-journal"))
    return reported, stored_steps(task, folder), cut


def soak(kills: int, seed: int) -> list[Result]:
    moments, lost, cuts = random.Random(seed), 0, 0
    for task in itertools.islice(itertools.cycle(TASKS), kills):
        with tempfile.TemporaryDirectory() as folder:
            reported, stored, cut = kill_once(task, Path(folder), moments.uniform(0, LONGEST_RUN))
        lost += stored not in (reported, reported + 1)
        cuts += cut
    return [
        Result("Kills", kills, ""),
        Result("Kills in the middle of a write", cuts, ""),
        Result("Kills that lost or half wrote anything", lost, "", "0"),
    ]


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--work", nargs=2, metavar=("TASK", "FOLDER"), help="be the process that is killed")
    parser.add_argument("--steps", type=int, help="with --work: stop after this many")
    parser.add_argument("--prefix", default="", help="with --work: what every name starts with")
    arguments = parser.parse_args()
    if arguments.work:
        work(arguments.work[0], Path(arguments.work[1]), arguments.steps, arguments.prefix)
    else:
        show(soak(arguments.kills, arguments.seed), arguments.json)
