"""Programs and models that were made with a release keep working. Never change the recorded files."""

import json
import shutil

import numpy as np
import pytest

import engine
from engine.files.old_names import present_settings
from tests.releases import pinning
from tests.releases.pinning import VERSIONS


def recorded(version, name):
    return json.loads((version / f"{name}.json").read_text())


def each_of(name, part):
    return [
        pytest.param(version, key, id=f"{version.name}-{key}")
        for version in VERSIONS
        for key in recorded(version, name)[part]
    ]


every_version = pytest.mark.parametrize("version", VERSIONS, ids=lambda folder: folder.name)


@pytest.mark.parametrize(("version", "model"), each_of("scores", "scores"))
def test_a_users_model_gives_the_same_raw_scores(version, model, att_faces, liv_home):
    shutil.copytree(version / "home", liv_home, dirs_exist_ok=True)
    then = recorded(version, "scores")
    now = pinning.scores(f"{version / 'models'}/{model}", pinning.fixed_faces(att_faces, then["points"]))
    np.testing.assert_allclose(
        np.array(now)[:, 1], np.array(then["scores"][model])[:, 1], rtol=1e-3, atol=1e-3
    )


_LOCATED_WITHIN = {"regression": 0.15, "search": 1.2}


@pytest.mark.parametrize(("version", "method"), each_of("scores", "located"))
def test_a_users_localiser_finds_the_same_landmarks(version, method, att_faces):
    then, models = recorded(version, "scores"), version / "models"
    start = then["located"][method]
    refitted = pinning.located(models, att_faces, method, start)
    np.testing.assert_allclose(refitted, then["refitted"][method], atol=0.05)
    # The detector samples tilted windows afresh, and the search moves in whole pixels from where it starts.
    np.testing.assert_allclose(
        pinning.located(models, att_faces, method), start, atol=_LOCATED_WITHIN[method]
    )


@every_version
def test_the_engine_exports_the_same_names(version):
    assert set(recorded(version, "interface")["exports"]) <= set(engine.__all__)


@every_version
def test_every_flag_takes_what_it_took(version):
    now, then = pinning.flags(), recorded(version, "interface")["flags"]
    assert set(then) <= set(now)
    for flag, took in then.items():
        assert now[flag]["values"] == took["values"], flag
        assert not now[flag]["choices"] or set(took["choices"] or [None]) <= set(now[flag]["choices"]), flag
    commands = {flag.removesuffix("--help") for flag in then if flag.endswith("--help")}
    demanded = [flag for flag in now if now[flag]["required"] and not then.get(flag, {}).get("required")]
    assert [flag for flag in demanded if flag.split("-")[0].split("argument")[0] in commands] == []


@pytest.mark.parametrize(("version", "kind"), each_of("interface", "settings"))
def test_every_setting_can_still_be_set_under_its_present_name(version, kind):
    defaults = pinning.settings(kind)
    for key, value in present_settings(kind, recorded(version, "interface")["settings"][kind]).items():
        tried = (not value, value) if isinstance(value, bool) else (value + 1, value - 1, value * 0.9, value)
        outputs = (pinning.liv("train", kind, "--settings", "--json", "--set", f"{key}={x}") for x in tried)
        changed = ({row["name"]: row["value"] for row in json.loads(each)} for each in outputs if each)
        assert any(each != defaults for each in changed), key


@every_version
def test_every_command_prints_the_same_json_keys(version, att_faces, tmp_path):
    (weights,) = version.glob("home/**/*.weights")
    now = pinning.json_keys(att_faces, tmp_path, shutil.copy(weights, tmp_path / "tiny.onnx"))
    then = recorded(version, "interface")["json"]
    then["train --settings"] = set(then["train --settings"]) - {"formerly"}  # gone with the old names
    assert {command: sorted(set(keys) - set(now[command])) for command, keys in then.items()} == {
        command: [] for command in then
    }
