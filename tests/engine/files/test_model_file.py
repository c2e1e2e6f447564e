import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from engine.errors import ModelError
from engine.files.locations import resources_folder
from engine.files.model_file import DERIVED, Card, ModelFile, read_model

MODEL = ModelFile(
    "toy",
    {"basis": np.arange(12, dtype=np.float16).reshape(3, 4).T, "count": np.array(3)},
    {"seed": 1},
    Card("Zoë's <b>model</b>", ["data"], ["terms"], {"HTER": "1%"}),
    {"calibrations": {}},
)


def test_a_model_round_trips_to_the_same_bytes(tmp_path):
    MODEL.save(tmp_path / "a")
    read = read_model(tmp_path / "a", "toy")
    read.save(tmp_path / "b")
    assert (read.card, read.settings, read.fingerprint) == (MODEL.card, MODEL.settings, MODEL.fingerprint)
    np.testing.assert_array_equal(read.arrays["basis"], MODEL.arrays["basis"])
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_the_fingerprint_follows_the_numbers_and_not_the_card():
    assert replace(MODEL, card=Card()).fingerprint == MODEL.fingerprint
    assert replace(MODEL, arrays={**MODEL.arrays, f"{DERIVED}x": np.ones(2)}).fingerprint == MODEL.fingerprint
    assert replace(MODEL, settings={"seed": 2}).fingerprint != MODEL.fingerprint
    assert replace(MODEL, arrays={**MODEL.arrays, "count": np.array(4)}).fingerprint != MODEL.fingerprint


def test_newer_foreign_and_nan_models_are_refused(tmp_path):
    path = tmp_path / "model"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("model.json", json.dumps({"format": "liv-model", "version": 99}))
    with pytest.raises(ModelError, match="newer LIV Studio"):
        read_model(path)
    MODEL.save(path)
    with pytest.raises(ModelError, match="holds a toy model"):
        read_model(path, "shape")
    replace(MODEL, arrays={"mean": np.array([np.nan])}).save(path)
    with pytest.raises(ModelError, match="holds NaN"):
        read_model(path)


def test_nan_is_told_from_infinity_in_half_precision(tmp_path):
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    ModelFile("toy", {"x": halves[~np.isnan(halves)]}).save(tmp_path / "model")
    read_model(tmp_path / "model")
    for bits in (0x7C01, 0xFC01, 0xFFFF):
        ModelFile("toy", {"x": halves[[0, bits]]}).save(tmp_path / "model")
        with pytest.raises(ModelError, match="holds NaN"):
            read_model(tmp_path / "model")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(st.floats(0, 0.999), st.integers(1, 255), st.booleans())
def test_damage_is_named_or_harmless(tmp_path, place, bits, cut):
    path = tmp_path / "model"
    MODEL.save(path)
    content = bytearray(path.read_bytes())
    index = int(place * len(content))
    content[index] ^= bits
    path.write_bytes(content[:index] if cut else content)
    try:
        assert read_model(path).fingerprint == MODEL.fingerprint
    except ModelError as error:
        assert str(path) in str(error)


def test_shipped_models_have_cards_and_keep_to_their_budget():
    paths = list((resources_folder() / "models").glob("*.livmodel"))
    sizes = [path.stat().st_size for path in paths]
    assert sum(sizes) < 80e6 and max(sizes) < 20e6
    for path in paths:
        card = read_model(path).card
        assert card.summary and card.data and card.terms and card.figures, path.name
