import gc
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

from engine import load_system
from engine.files.model_file import read_model
from engine.systems import registry
from engine.systems.registry import loaded_systems


def load_others():
    for name in ("hmm", "gmm"):
        load_system(name)


def test_a_system_that_is_held_is_not_read_again():
    held = load_system("liv-plda+mask")
    load_others()
    assert load_system("liv-plda+mask") is held and held in loaded_systems()
    plain = load_system("liv-plda")
    assert plain.model is held.model and plain.name == "liv-plda"


@pytest.mark.parametrize("name", ["liv-landmarks", "liv-appearance", "liv-plda", "liv-mfa"])
def test_a_discarded_model_is_freed_without_a_collection(name, att_face, tmp_path):
    load_system(name).save(path := tmp_path / "own.livmodel")
    gc.disable()
    try:
        scorer, face = load_system(path).scorer, att_face("s1", 1)
        load_system(path).warm_up(face)
        if name == "liv-landmarks":
            model = weakref.ref(scorer.models)
        else:
            scorer.evidence_map(scorer.observe(face), scorer.observe(face))
            model = weakref.ref(scorer.model)
        del scorer
        assert model() is not None
        load_others()
        assert model() is None
    finally:
        gc.enable()


def test_threads_that_ask_at_once_share_one_reading_of_the_file(tmp_path, monkeypatch):
    load_system("hmm").save(path := tmp_path / "own.livmodel")
    readings = []

    def slowly(path):
        readings.append(path)
        time.sleep(0.05)
        return read_model(path)

    monkeypatch.setattr(registry, "read_model", slowly)
    with ThreadPoolExecutor(3) as pool:
        systems = list(pool.map(load_system, [path] * 3))
    assert len(readings) == 1 and systems[0] is systems[1] is systems[2]
