"""What `soak_kills.py` interrupts. Each task stores step after step, and tells how many are there whole."""

import itertools
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from engine.errors import InputError
from engine.files.atomic import replacing_folder, tidy
from engine.files.model_file import ModelFile, read_model
from engine.gallery import Gallery, Sample
from engine.gallery.archive import export_people, import_people
from engine.gallery.database import SCHEMA_VERSION, version_of
from engine.vision.face import FaceImage

VERSION_1 = Path(__file__).resolve().parents[1] / "tests/fixtures/version-1/people.livgallery"
PEOPLE_A_STEP = {"enrol": 1, "import": 3}
OLD_GALLERIES = 200  # more than can be migrated before the kill


class Task(NamedTuple):
    work: Callable[[Path, str], Iterator[None]]
    """Yields when it is ready, and after each step."""
    stored_steps: Callable[[Path], int]


def samples_of(name: str) -> list[Sample]:
    generator = np.random.default_rng(list(name.encode()))
    pictures = generator.integers(0, 256, (3, 32, 32, 3), np.uint8)
    return [
        Sample(FaceImage(each, generator.uniform(0, 32, (68, 2)).astype(np.float32))) for each in pictures
    ]


def names_of(task: str, step: int, prefix: str = "") -> list[str]:
    return [f"{prefix}{step}-{number}" for number in range(PEOPLE_A_STEP[task])]


def enrol(folder: Path, prefix: str) -> Iterator[None]:
    with Gallery(folder / "gallery") as gallery:
        for step in itertools.count():
            yield
            for name in names_of("enrol", step, prefix):
                gallery.enrol(name, samples_of(name))


def export_and_import(folder: Path, prefix: str) -> Iterator[None]:
    with Gallery(folder / "gallery") as gallery:
        for step in itertools.count():
            yield
            with Gallery() as guest:
                for name in names_of("import", step, prefix):
                    guest.enrol(name, samples_of(name))
                export_people(guest, folder / f"{prefix}export")
            import_people(gallery, folder / f"{prefix}export")


def whole_people(path: Path) -> set[str]:
    """The names in a gallery, after checking the file and every pixel."""
    with Gallery(path) as gallery:
        names = {person.name for person in gallery.people()}
        for name in names:
            _check_person(gallery, name)
        gallery.enrol("afterwards", samples_of("afterwards"))
    _check_file(path)
    return names


def enrolled_steps(task: str, folder: Path) -> int:
    tidy(folder)
    names = whole_people(folder / "gallery")
    steps = len(names) // PEOPLE_A_STEP[task]
    assert names == {name for step in range(steps) for name in names_of(task, step)}
    return steps


def _check_person(gallery: Gallery, name: str) -> None:
    stored = [gallery.sample(record.id).face.image for record in gallery.records(name)]
    assert np.array_equal(stored, [sample.face.image for sample in samples_of(name)]), name


def _check_file(path: Path) -> None:
    with closing(sqlite3.connect(path)) as raw:
        assert raw.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert raw.execute("PRAGMA foreign_key_check").fetchall() == []


def migrate_galleries(folder: Path, _prefix: str) -> Iterator[None]:
    """A gallery of version 1 is migrated by its first enrolment, or by its first refit."""
    for step in range(OLD_GALLERIES):
        (folder / f"old-{step}").write_bytes(VERSION_1.read_bytes())
    for step in range(OLD_GALLERIES):
        yield
        with Gallery(folder / f"old-{step}") as gallery:
            if step % 2:
                assert gallery.store_refits("new", {each.id: np.ones((68, 2)) for each in gallery.records()})
            else:
                gallery.enrol("new", samples_of("new"))


def migrated_steps(folder: Path) -> int:
    original = VERSION_1.read_bytes()
    for step in range(OLD_GALLERIES):
        path = folder / f"old-{step}"
        with Gallery(path) as gallery, closing(sqlite3.connect(path)) as raw:
            if version_of(raw) != SCHEMA_VERSION:
                assert path.read_bytes() == original, "it was not rolled back to the byte"
                return step
            if step % 2:
                assert all((gallery.sample(each.id).face.points == 1).all() for each in gallery.records())
            else:
                _check_person(gallery, "new")
            raw.execute("ATTACH ? AS old", (str(VERSION_1),))
            for table in ("people", "samples", "faces", "caches", "descriptions"):
                columns = ", ".join(row[1] for row in raw.execute(f"PRAGMA old.table_info({table})"))
                gone = f"SELECT {columns} FROM old.{table} EXCEPT SELECT {columns} FROM main.{table}"
                assert raw.execute(gone).fetchall() == [], table
        _check_file(path)
    return OLD_GALLERIES


def model_of(step: int) -> ModelFile:
    return ModelFile("soak", {"values": np.random.default_rng(step).random(20_000)}, {"step": step})


def save_models(folder: Path, _prefix: str) -> Iterator[None]:
    for step in itertools.count():
        yield
        model_of(step).save(folder / "model")


def saved_models(folder: Path) -> int:
    tidy(folder)
    if not (folder / "model").exists():
        return 0
    model = read_model(folder / "model")
    assert model.fingerprint == model_of(model.settings["step"]).fingerprint
    return model.settings["step"] + 1


def groups_of(step: int) -> tuple[str, ...]:
    return ("dev",) if step % 3 == 2 else ("dev", "eval")


def systems_of(step: int) -> tuple[str, ...]:
    return "one", ("two", "three")[step % 2]


def write_runs(folder: Path, _prefix: str, *, from_inside: bool = False) -> Iterator[None]:
    """Run over run, as `liv evaluate` writes them. Every score of a run is its step."""
    from engine.evaluation.results.result import Result
    from engine.evaluation.results.saved_runs import RUN_FILE, export_scores, save_run
    from engine.files.scores.score_set import ScoreSet

    (folder / "run").mkdir()
    (folder / "run/notes.txt").write_text("the user's own")
    if from_inside:
        os.chdir(folder / "run")
    for step in itertools.count():
        scores = ScoreSet.of([step] * 90, [step] * 10)
        results = [Result(name, dict.fromkeys(groups_of(step), scores)) for name in systems_of(step)]
        yield
        with replacing_folder(folder / "run", list(folder.glob("run/*/scores-*.csv"))) as staged:
            export_scores(staged, results)
            save_run(staged / RUN_FILE, results)


def stored_runs(folder: Path) -> int:
    from engine.evaluation.results.opening import open_results
    from engine.evaluation.results.saved_runs import RUN_FILE, read_run
    from engine.files.scores.reading import read_scores

    def steps_by_file() -> dict[str, set[float]]:
        files = [*run.glob(RUN_FILE), *run.glob("[!.]*/*.csv")]
        return {path.relative_to(run).as_posix(): steps_in(path) for path in files}

    def steps_in(path: Path) -> set[float]:
        if path.name == RUN_FILE:
            sets = [each.scores for result in read_run(path) for each in result.groups.values()]
        else:
            sets = [read_scores(path).scores]
        assert all(len(scores) == 100 for scores in sets), path
        return set(np.concatenate(sets).tolist())

    run = folder / "run"
    assert len(set().union(*steps_by_file().values())) <= 1, "two runs stand together"
    with suppress(InputError):  # there may be none yet
        open_results([run])
    tidy(folder)
    assert (run / "notes.txt").read_text() == "the user's own"
    if not (found := steps_by_file()):
        return 0
    (step,) = map(int, set().union(*found.values()))
    assert set(found) == {
        RUN_FILE,
        *(f"{s}/scores-{group}.csv" for s in systems_of(step) for group in groups_of(step)),
    }
    return step + 1


TASKS = {
    "enrol": Task(enrol, partial(enrolled_steps, "enrol")),
    "import": Task(export_and_import, partial(enrolled_steps, "import")),
    "migrate": Task(migrate_galleries, migrated_steps),
    "model": Task(save_models, saved_models),
    "run": Task(write_runs, stored_runs),
    "run, from inside its folder": Task(partial(write_runs, from_inside=True), stored_runs),
}
