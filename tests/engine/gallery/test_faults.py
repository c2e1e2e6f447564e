"""Kills, a full disk and two instances. benchmarks/soak_kills.py repeats the kills 1,000 times."""

import importlib
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from engine.errors import StorageError
from engine.files.model_file import ModelFile
from engine.gallery import Gallery
from engine.gallery.archive import export_people, import_people
from tests.engine.gallery.generated import contents, noise_samples

ROOT = Path(__file__).resolve().parents[3]


@pytest.fixture
def soak(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    return importlib.import_module("soak_kills")


@contextmanager
def disk_full_beyond(size):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize(
    "task", ["enrol", "import", "migrate", "model", "run", "run, from inside its folder"]
)
def test_a_kill_loses_nothing_and_leaves_nothing_half_written(soak, tmp_path, task):
    reported, stored, _ = soak.kill_once(task, tmp_path, delay=0.1)
    assert stored in (reported, reported + 1)


def test_a_change_that_had_already_reached_the_file_is_rolled_back(gallery, tmp_path):
    before, size = contents(gallery), gallery.path.stat().st_size
    with gallery.batch("More than SQLite keeps in memory"):
        gallery.remove("Ann")
        gallery.enrol("Cy", noise_samples(3, 16, side=256))
        for suffix in ("", "-journal"):  # the files as a kill at this moment would leave them
            (tmp_path / f"killed{suffix}").write_bytes(Path(f"{gallery.path}{suffix}").read_bytes())
    assert (tmp_path / "killed").stat().st_size > size
    with Gallery(tmp_path / "killed") as killed:
        assert contents(killed) == before


def test_two_processes_create_and_fill_one_gallery(soak, tmp_path):
    tasks = importlib.import_module("kill_tasks")
    jobs = {"a": "enrol", "b": "import"}
    processes = [soak.start(task, tmp_path, "--steps=8", f"--prefix={key}") for key, task in jobs.items()]
    assert [(process.communicate()[0].count("\n"), process.returncode) for process in processes] == [
        (9, 0)
    ] * 2
    expected = {n for key, task in jobs.items() for step in range(8) for n in tasks.names_of(task, step, key)}
    assert tasks.whole_people(tmp_path / "gallery") == expected


@pytest.mark.parametrize("room", [-50_000, 0, 10_000])
def test_a_full_disk_leaves_the_gallery_as_it_was(gallery, tmp_path, room):
    large = noise_samples(3, side=100)
    with Gallery() as guest:
        guest.enrol("Di", large)
        export_people(guest, tmp_path / "export")
    before = contents(gallery)
    for change in (lambda: gallery.enrol("Cy", large), lambda: import_people(gallery, tmp_path / "export")):
        with pytest.raises(StorageError, match="full"), disk_full_beyond(gallery.path.stat().st_size + room):
            change()
        assert contents(gallery) == before
    assert gallery.undo_label == "Enrol Bo"
    assert len(gallery.enrol("Cy", large)) == 2


def test_a_full_disk_at_the_first_enrolment(tmp_path):
    with Gallery(tmp_path / "g") as gallery:
        with pytest.raises(StorageError, match="full"), disk_full_beyond(5000):
            gallery.enrol("Ann", noise_samples(1))
        assert gallery.people() == []
        assert len(gallery.enrol("Ann", noise_samples(1))) == 2


def test_a_full_disk_leaves_the_earlier_export_and_model(gallery, tmp_path):
    model, old = (
        ModelFile("noise", {"values": np.random.default_rng(0).random(1000)}),
        tmp_path / "out" / "old",
    )
    old.parent.mkdir()
    old.write_text("earlier")
    for write in (lambda: export_people(gallery, old), lambda: model.save(old)):
        with pytest.raises(StorageError, match="Free some space"), disk_full_beyond(2000):
            write()
        assert [(path.name, path.read_text()) for path in old.parent.iterdir()] == [("old", "earlier")]
