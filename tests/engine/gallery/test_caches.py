"""What is cached of a face is noticed when it is damaged, and goes when its person is removed."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest

from engine.acquisition.cached import acquire
from engine.errors import StorageError
from engine.files.cache import Cache
from engine.files.locations import cache_folder
from engine.gallery import Gallery, Sample
from engine.recognition.recogniser import Recogniser
from engine.systems.registry import load_system
from tests.engine.gallery.generated import noise_samples

DAMAGE = {
    "a bit": lambda blob: blob[:43] + bytes([blob[43] ^ 0x40]) + blob[44:],
    "a block": lambda blob: blob[:512] + bytes(512) + blob[1024:],
    "all zeros": lambda blob: bytes(len(blob)),
    "cut short": lambda blob: blob[:-7],
    "a number": lambda _: 7,
}


def change(path, statement, function=None):
    with closing(sqlite3.connect(path)) as raw, raw:
        raw.create_function("damaged", 1, function)
        raw.execute(statement)


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_vector_is_computed_again(tmp_path, att_face, damage):
    system = load_system("liv-fa")
    probe = system.describe(att_face("s3", 2))
    with Gallery(tmp_path / "g") as gallery:
        for name in ("s3", "s4"):
            gallery.enrol(name, [Sample(att_face(name, 1))])

        def answer():
            found = Recogniser(gallery, system).identify(probe)
            with closing(sqlite3.connect(gallery.path)) as raw:
                cached = raw.execute("SELECT * FROM descriptions ORDER BY sample").fetchall()
            return [(each.name, each.llr) for each in found.candidates], cached

        before = answer()
        change(
            gallery.path, "UPDATE descriptions SET vector = damaged(vector) WHERE sample = 1", DAMAGE[damage]
        )
        assert answer() == before and len(before[1]) == 2


def test_one_persons_vector_never_stands_for_another(tmp_path):
    with Gallery(tmp_path / "g") as gallery:
        first, second = gallery.enrol("Ana", noise_samples(1))
        gallery.store_features("k", {first: np.ones(4)})
        change(gallery.path, f"UPDATE descriptions SET sample = {second}")
        assert gallery.features("k") == {}


def test_a_zeroed_page_of_the_cache_leaves_the_gallery_usable(tmp_path):
    with Gallery(tmp_path / "g") as gallery:
        gallery.store_features("k", {gallery.enrol("Ana", noise_samples(1))[0]: np.full(9000, 1.5)})
    content = bytearray((tmp_path / "g").read_bytes())
    page = (content.index(np.full(1000, 1.5, "<f4").tobytes()) // 4096 + 2) * 4096
    content[page : page + 4096] = bytes(4096)
    (tmp_path / "g").write_bytes(content)
    with Gallery(tmp_path / "g") as gallery:
        assert gallery.features("k") == {} and len(gallery.records()) == 2


def test_a_bad_bit_in_a_stored_picture_is_named(tmp_path):
    with Gallery(tmp_path / "g") as gallery:
        first, _ = gallery.enrol("Ana", noise_samples(1))
        flip = lambda png: png[:-14] + bytes([png[-14] ^ 1]) + png[-13:]  # noqa: E731
        change(gallery.path, "UPDATE faces SET picture = damaged(picture)", flip)
        with pytest.raises(StorageError, match="damaged"):
            gallery.sample(first)


def test_no_bad_bit_changes_an_entry_of_the_evaluation_cache():
    cache = Cache.named("descriptions")
    cache.put("key", {"features": np.arange(3.0), "turns": np.array(2)})
    (path,) = cache.folder.iterdir()
    sound, answers = path.read_bytes(), set()
    for place, byte in enumerate(sound):
        for bit in (1, 8, 128):
            path.write_bytes(sound[:place] + bytes([byte ^ bit]) + sound[place + 1 :])
            entry = cache.get("key")
            answers.add(entry and str({name: each.tolist() for name, each in entry.items()}))
    assert answers == {None, "{'features': [0.0, 1.0, 2.0], 'turns': 2}"}


@pytest.mark.parametrize("whole_person", [True, False])
def test_removing_erases_the_faces_from_the_cache(tmp_path, att_faces, whole_person):
    faces = acquire([att_faces / "s3" / "1.pgm"])
    (cache_folder() / "evaluation-1").mkdir()
    (cache_folder() / "evaluation-1" / "face.npz").touch()
    with Gallery(tmp_path / "g") as gallery:
        samples = gallery.enrol("Ana", [Sample(faces[0]), *noise_samples(1)])
        assert len(list(cache_folder().rglob("*.npz"))) == 2
        gallery.remove("Ana") if whole_person else gallery.remove_samples(samples[:1])
    assert list(cache_folder().rglob("*.npz")) == []
