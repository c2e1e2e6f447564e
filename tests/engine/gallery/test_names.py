"""Enrolled names follow the rule for all ids, and those that an earlier release told apart stay apart."""

import sqlite3
from contextlib import closing

import pytest

from engine.errors import InputError
from engine.gallery import Gallery
from engine.gallery.archive import export_people, import_people
from tests.engine.files.test_names import NAME, every_spelling
from tests.engine.gallery.generated import noise_samples


def sizes(gallery):
    return {person.name: person.samples for person in gallery.people()}


@pytest.fixture
def twins(gallery):
    with closing(sqlite3.connect(gallery.path)) as raw, raw:
        for old, new in (("Ann", "Anna Berg"), ("Bo", "AnnaBerg")):
            raw.execute("UPDATE people SET name = ?, name_key = ? WHERE name = ?", (new, new.lower(), old))
    with Gallery(gallery.path) as reopened:
        yield reopened


@every_spelling
def test_another_spelling_is_the_same_person(gallery, other):
    gallery.rename("Ann", NAME)
    assert gallery.person(other).name == NAME and len(gallery.records(other)) == 3
    with pytest.raises(InputError, match="already enrolled"):
        gallery.enrol(other, noise_samples(3))
    with pytest.raises(InputError, match="already enrolled"):
        gallery.rename("Bo", other)
    gallery.rename(NAME, other)
    assert sizes(gallery) == {other: 3, "Bo": 2}


def test_two_stored_names_that_are_one_now_stay_two_people(twins):
    assert sizes(twins) == {"Anna Berg": 3, "AnnaBerg": 2}
    assert [twins.person(name).samples for name in ("anna berg", "ANNABERG")] == [3, 2]
    with pytest.raises(InputError, match="may be Anna Berg or AnnaBerg"):
        twins.remove("Anna Berg.")
    twins.merge("AnnaBerg", "Anna Berg")
    assert sizes(twins) == {"Anna Berg": 5}


@pytest.mark.parametrize("duplicates", ["refuse", "skip", "merge", "rename"])
def test_their_export_is_imported_whole(twins, tmp_path, duplicates):
    export_people(twins, tmp_path / "both.livpeople")
    with Gallery() as other:
        import_people(other, tmp_path / "both.livpeople", duplicates)
        assert sizes(other) == {"Anna Berg": 3, "AnnaBerg (2)": 2}
    assert import_people(twins, tmp_path / "both.livpeople", "merge") == []
