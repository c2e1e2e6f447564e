import json

import pytest

from engine.files.databases.samples import TRAINING_PEOPLE
from engine.systems.registry import load_system
from liv_gui.cli.main import main
from tests.staging import people_folder


def test_training_writes_a_calibrated_model_whose_likelihood_rose(att_faces, tmp_path, capsys):
    folder = people_folder(tmp_path / "lab", att_faces, {name: name for name in TRAINING_PEOPLE[:8]}, 3)
    out = tmp_path / "new" / "mine.livmodel"
    options = ["--aligned", "--set", "iterations=4", "--seed", "3", "--json"]
    assert main(["train", "liv-pixels", str(folder), "--out", str(out), *options]) == 0
    curve = [point["value"] for point in json.loads(capsys.readouterr().out)["log_likelihood"]]
    assert len(curve) >= 2
    assert curve == sorted(curve)
    system = load_system(out)
    assert (system.kind, system.calibrated, system.settings.iterations, system.settings.seed) == (
        "liv-pixels",
        True,
        4,
        3,
    )


def test_settings_are_listed(capsys):
    assert main(["train", "detector", "--settings", "--set", "tables=64"]) == 0
    assert "tables=64" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["liv-plda", "missing", "--out", "m"], "missing does not exist"),
        (["liv-plda", "--samples", "--out", "."], "Cannot write"),
        (["liv-plda", "--samples", "--out", "m", "--set", "iterations=-1"], "at least"),
        (["shape", "--samples", "--out", "m"], "no manual landmarks"),
        (["shape", ".", "--out", "m"], ".pts file"),
    ],
)
def test_bad_input_is_explained_and_writes_nothing(tmp_path, monkeypatch, capsys, arguments, cause):
    monkeypatch.chdir(tmp_path)
    assert main(["train", *arguments]) == 1
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_pictures_that_cannot_be_read_are_named(att_faces, tmp_path, capsys):
    faces = people_folder(tmp_path / "faces", att_faces, {"Ann": "s3", "Bo": "s4"}, 3)
    for name in ("broken.jpg", "raw.dng"):
        (faces / "Ann" / name).write_bytes(b"\xff\xd8")
    assert main(["train", "eigenfaces", str(faces), "--aligned", "--out", str(tmp_path / "model")]) == 0
    card = capsys.readouterr().out
    assert "Trained on 6 faces" in card and "broken.jpg" in card and "raw.dng" in card
