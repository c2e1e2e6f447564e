import io
import json
import zipfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from engine.errors import Cancelled, InputError, LivError, StorageError
from engine.gallery import Gallery
from engine.gallery.archive import export_people, import_people
from tests.engine.gallery.generated import contents, noise_samples


@pytest.fixture
def export(gallery, tmp_path):
    gallery.rename("Bo", "../../李 <b>")
    gallery.set_prior("Ann", 3)
    export_people(gallery, tmp_path / "class.livpeople")
    return tmp_path / "class.livpeople"


def rewrite(path, entry, change, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    entries[entry] = change(entries.get(entry))
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)


def with_fields(**fields):
    return lambda content: json.dumps(json.loads(content) | fields)


def wide_picture(_):
    content = io.BytesIO()
    Image.new("L", (50_000, 10)).save(content, "PNG")
    return content.getvalue()


def test_people_survive_the_round_trip_and_one_undo_takes_them_out(gallery, export):
    with Gallery() as other:
        assert import_people(other, export) == gallery.people()
        assert contents(other) == contents(gallery)
        other.undo()
        assert other.people() == []


def test_chosen_people_are_exported_and_never_over_a_gallery(gallery, tmp_path):
    assert [person.name for person in export_people(gallery, tmp_path / "x", ["bo", "Bo"])] == ["Bo"]
    with pytest.raises(InputError, match="name of a gallery"):
        export_people(gallery, gallery.path)


@pytest.mark.parametrize(
    ("duplicates", "expected"),
    [("skip", {"Ann": 2}), ("merge", {"Ann": 4}), ("rename", {"Ann": 2, "Ann (2)": 3})],
)
def test_duplicate_names(export, duplicates, expected):
    with Gallery() as other:
        other.enrol("Ann", noise_samples(1, 1) + noise_samples(9, 1))
        with pytest.raises(InputError, match="already enrolled: Ann"):
            import_people(other, export)
        import_people(other, export, duplicates)
        assert {p.name: p.samples for p in other.people()} == expected | {"../../李 <b>": 2}


BAD = {
    "not JSON": ("people.json", lambda _: b"\xff{"),
    "deep JSON": ("people.json", lambda _: b"[" * 100_000),
    "nobody": ("people.json", with_fields(people=[])),
    "twice": ("people.json", with_fields(people=[{"name": n, "samples": 1, "prior": 1} for n in "aA"])),
    "endless": ("people.json", with_fields(people=[{"name": "a", "samples": 10**30, "prior": 1}])),
    "empty name": ("people.json", with_fields(people=[{"name": " ", "samples": 1, "prior": 1}])),
    "prior": ("people.json", with_fields(people=[{"name": "a", "samples": 1, "prior": -1}])),
    "few points": ("samples/5.json", with_fields(points=[[1, 2]])),
    "far points": ("samples/5.json", with_fields(points=[[1e300, 2]] * 68)),
    "origin": ("samples/5.json", with_fields(origin=["x"])),
    "mask": ("samples/5.json", with_fields(hidden="00")),
    "cut picture": ("samples/5.png", lambda content: content[:300]),
    "wide picture": ("samples/5.png", wide_picture),
    "bomb": ("samples/5.png", lambda content: content + bytes(5 << 20)),
}


@pytest.mark.parametrize(("entry", "change"), BAD.values(), ids=BAD)
def test_a_bad_archive_is_named_and_makes_no_gallery(export, tmp_path, entry, change):
    rewrite(export, entry, change)
    with Gallery(tmp_path / "new") as other, pytest.raises(InputError, match=r"class\.livpeople is damaged"):
        import_people(other, export)
    assert not (tmp_path / "new").exists()


def test_entries_that_name_other_places_are_never_written(export, tmp_path, monkeypatch):
    (tmp_path / "inner").mkdir()
    monkeypatch.chdir(tmp_path / "inner")
    rewrite(export, "../escaped", lambda _: b"x")
    before = set(tmp_path.rglob("*"))
    with Gallery() as other:
        assert len(import_people(other, export)) == 2
    assert set(tmp_path.rglob("*")) == before


def test_a_newer_export_is_refused(export):
    rewrite(export, "people.json", with_fields(version=3))
    with Gallery() as other, pytest.raises(StorageError, match="newer LIV Studio"):
        import_people(other, export)


def test_a_cancelled_import_changes_nothing(export):
    def cancel(step):
        if step.stage == "Importing" and step.done == 1:
            raise Cancelled

    with Gallery() as other:
        with pytest.raises(Cancelled):
            import_people(other, export, progress=cancel)
        assert other.people() == []


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(place=st.floats(0, 1, exclude_max=True), flip=st.integers(1, 255), cut=st.booleans())
def test_damage_anywhere_imports_everything_or_nothing(gallery, export, place, flip, cut):
    content = bytearray(export.read_bytes())
    at = int(place * len(content))
    content[at] ^= flip
    damaged = export.with_name("damaged")
    damaged.write_bytes(content[:at] if cut else content)
    with Gallery() as other:
        try:
            import_people(other, damaged)
        except LivError:
            assert other.people() == []
        else:
            assert contents(other) == contents(gallery)
