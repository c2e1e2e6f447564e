import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from engine.errors import InputError
from engine.files.media.occasion import Occasion
from engine.gallery import Gallery
from engine.gallery.archive import export_people, import_people
from tests.engine.gallery.generated import contents, noise_samples

RELEASED = Path(__file__).parents[2] / "fixtures" / "version-1" / "people.livgallery"
TODAY = Occasion("Caméra <b>'", 1_700_000_000.25)


@pytest.fixture
def old(tmp_path):
    return Path(shutil.copy(RELEASED, tmp_path))


def schema(path):
    with closing(sqlite3.connect(path)) as raw:
        tables = raw.execute("SELECT name, sql FROM sqlite_master ORDER BY name").fetchall()
        return raw.execute("PRAGMA user_version").fetchone()[0], tables


def test_reading_or_a_refused_change_leaves_version_1_as_it_is(old):
    with Gallery(old) as gallery:
        assert {record.occasion for record in gallery.records()} == {Occasion()}
        assert gallery.sample(1).occasion == Occasion()
        with pytest.raises(InputError, match="already enrolled"):
            gallery.enrol("Zoë", noise_samples(1))
    assert old.read_bytes() == RELEASED.read_bytes()


def cached_rows(path):
    with closing(sqlite3.connect(path)) as raw:
        rows = raw.execute("SELECT * FROM descriptions").fetchall()
    assert rows
    return rows


def test_the_first_change_migrates_and_keeps_everything(old, tmp_path):
    with Gallery(old) as gallery, Gallery(old) as other, Gallery(tmp_path / "new") as new:
        before, cached = contents(gallery), cached_rows(old)
        for each in (gallery, new):
            each.enrol("Ann", noise_samples(1, occasion=TODAY))
        assert [record.occasion for record in other.records("Ann")] == [TODAY, TODAY]
        gallery.undo()
        assert (contents(other), cached_rows(old)) == (before, cached)
    assert schema(old) == schema(tmp_path / "new") and schema(old)[0] == 2


def test_a_kill_during_the_migration_leaves_version_1_whole(old):
    script = (
        "import os, sys; from engine import Gallery; gallery = Gallery(sys.argv[1])\n"
        "with gallery._database.transaction() as raw: raw.execute('PRAGMA cache_size = 1')\n"
        "with gallery.batch(''): gallery.remove('Zoë'); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", script, old], check=False).returncode == 9
    with Gallery(old) as gallery:
        assert len(gallery.records()) == 4
    assert schema(old) == schema(shutil.copy(RELEASED, old.with_name("untouched")))


def test_occasions_outlast_removal_undo_and_an_export(tmp_path):
    with Gallery() as gallery, Gallery() as copy:
        gallery.enrol("Ann", [*noise_samples(1, occasion=TODAY), *noise_samples(2)])
        gallery.remove("Ann")
        gallery.undo()
        export_people(gallery, tmp_path / "a.livpeople")
        import_people(copy, tmp_path / "a.livpeople")
        assert [record.occasion for record in copy.records()] == [TODAY, TODAY, Occasion(), Occasion()]


@pytest.mark.parametrize("time", [np.nan, np.inf, -1e30, 1.7e12])
def test_an_impossible_time_is_refused(time):
    with Gallery() as gallery, pytest.raises(InputError, match="seconds since 1970"):
        gallery.enrol("Ann", noise_samples(1, occasion=Occasion("a", time)))
