"""Stored files may hold names that commands no longer accept."""

import json
import shutil

import pytest

from engine.errors import InputError
from engine.files.model_file import read_model
from engine.systems.registry import load_system
from engine.training.catalogue import make_settings, summarise_model
from liv_gui.lecture.file import read_lecture
from tests.releases.pinning import VERSIONS

FIRST, SECOND = VERSIONS[:2]


@pytest.mark.parametrize(
    ("kind", "old", "present"),
    [
        ("liv-plda", "caution", "least_component_noise"),
        ("liv-mplda", "caution", "least_component_noise"),
        ("liv-tied", "caution", "least_component_noise"),
        ("liv-tied", "factor_pull", "factor_shrinkage"),
        ("liv-tied", "noise_pull", "noise_shrinkage"),
        ("liv-deep", "caution", "shrinkage"),
    ],
)
def test_a_setting_s_old_name_is_read_from_a_model_and_refused_from_a_user(kind, old, present, liv_home):
    shutil.copytree(FIRST / "home", liv_home, dirs_exist_ok=True)
    path = FIRST / "models" / f"{kind}.livmodel"
    stored = read_model(path).settings[old]
    assert getattr(load_system(path).settings, present) == summarise_model(path).settings[present] == stored
    with pytest.raises(InputError, match=f"no setting '{old}'.*{present}"):
        make_settings(kind, {old: stored})


def test_only_a_landmark_model_of_format_1_takes_the_option_mask(tmp_path):
    path = shutil.copy(FIRST / "models" / "liv-landmarks.livmodel", tmp_path / "a+b.livmodel")
    assert load_system(f"{path}+mask").scorer.infers_mask
    with pytest.raises(InputError, match="liv-landmarks has no option 'mask'"):
        load_system("liv-landmarks+mask")


def test_a_lecture_names_the_default_system_without_its_old_option(tmp_path):
    lecture = json.loads((SECOND / "example.livlecture").read_bytes())
    controls = {"System": "liv-landmarks+mask", "Compared systems": ["liv-plda+mask", "liv-landmarks+mask"]}
    lecture["steps"] = [{"title": "", "page": "live", "controls": controls}]
    (tmp_path / "old.livlecture").write_text(json.dumps(lecture))
    (step,) = read_lecture(tmp_path / "old.livlecture").steps
    assert step.controls == {
        "system": "liv-landmarks",
        "compared_systems": ["liv-plda+mask", "liv-landmarks"],
    }
