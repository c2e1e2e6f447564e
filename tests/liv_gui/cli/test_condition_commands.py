"""The condition, covers and weak evidence on the command line, and what a model has seen."""

import json
import shutil

import numpy as np
import pytest
from PIL import ExifTags, Image

from engine import FaceImage, Localiser, read_image
from engine.evaluation.results.saved_runs import read_run
from engine.evaluation.running.folds import folds_of
from engine.files.databases.reading import open_database
from engine.files.databases.samples import DEV_PEOPLE
from engine.vision.augmentation.occluders import occluded
from liv_gui.cli.main import main
from tests.releases.pinning import VERSIONS
from tests.staging import people_folder, pictures


@pytest.fixture
def liv(capsys):
    def run(*arguments, as_json=True):
        assert main([*map(str, arguments), *["--json"] * as_json]) == 0
        output, errors = capsys.readouterr()
        return json.loads(output) if as_json else output, errors

    return run


def photographed(source, path, camera, time):
    exif = Image.Exif()
    exif[ExifTags.Base.Model] = camera
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.DateTimeOriginal: f"2024:05:06 {time}:00"}
    Image.open(source).save(path, exif=exif, quality=95)
    return path


def test_the_condition_comes_from_exif_unless_it_is_given(liv, att_faces, tmp_path):
    liv("enroll", "Ada", photographed(att_faces / "s3/1.pgm", tmp_path / "a.jpg", "D70", "10:00"))
    here, away = (
        photographed(att_faces / "s4/1.pgm", tmp_path / f"{name}.jpg", name, "10:20")
        for name in ("D70", "X100")
    )
    near, far = (liv("verify", "Ada", path)[0] for path in (here, away))
    assert (near["condition"]["assumed"], far["condition"]["assumed"]) == ("same", "auto")
    assert near["raw_llr"] == far["raw_llr"] and near["llr"] < far["llr"] < far["condition"]["llr_different"]
    for condition in ("same", "different"):
        told = liv("verify", "Ada", away, "--condition", condition)[0]
        assert told["llr"] == far["condition"][f"llr_{condition}"]
        found = liv("identify", away, "--condition", condition)[0]
        assert found["candidates"][0]["llr"] == pytest.approx(told["llr"])
    assert "the camera and hour of the enrolment" in liv("verify", "Ada", here, as_json=False)[0]


def test_a_cover_is_named(liv, att_faces, tmp_path):
    liv("enroll", "Ada", att_faces / "s3/1.pgm")
    image = read_image(att_faces / "s3/2.pgm")
    covered = occluded(FaceImage(image, Localiser.shipped().locate(image)[0].points), "sunglasses")
    Image.fromarray(covered.image).save(tmp_path / "covered.png")
    assert {"left_eye", "right_eye"} <= set(liv("verify", "Ada", tmp_path / "covered.png")[0]["covered"])
    assert (
        "Covered and left out: the eyes" in liv("verify", "Ada", tmp_path / "covered.png", as_json=False)[0]
    )


def test_a_model_of_one_condition_says_that_the_flag_changes_nothing(liv, att_faces, tmp_path):
    folder = people_folder(tmp_path / "people", att_faces, {name: name for name in DEV_PEOPLE[:3]}, 3)
    model = VERSIONS[0] / "models" / "eigenfaces.livmodel"
    plain, told = (liv("group", folder, "--system", model, *flag) for flag in ([], ["--condition", "same"]))
    assert plain[0] == told[0] and "changes nothing" in told[1] and "changes nothing" not in plain[1]


def test_grouping_takes_the_condition(liv, att_faces):
    files = [*pictures(att_faces, "s3", 1), *pictures(att_faces, "s4", 1)]
    same, different = (
        liv("group", *files, "--condition", name)[0]["people"]["1"] for name in ("same", "different")
    )
    assert same < different


def test_an_evaluation_takes_the_condition_and_warns_of_pictures_that_the_model_has_seen(
    liv, att_faces, tmp_path
):
    scores = {}
    for name, people, condition in (
        ("seen", ["s1", "s2"], "auto"),
        ("a", DEV_PEOPLE[:2], "same"),
        ("b", DEV_PEOPLE[:2], "different"),
    ):
        folder = people_folder(tmp_path / name, att_faces, {each: each for each in people}, 3)
        _, said = liv(
            "evaluate",
            folder,
            "--split",
            "dev",
            "--condition",
            condition,
            "--out",
            folder / ".run",
            "--no-report",
        )
        assert ("has seen 6 of the 6 pictures of dev in its calibration" in said) == (name == "seen")
        (result,) = read_run(folder / ".run" / "run.livrun")
        assert result.record["Condition"] == condition
        scores[name] = result.groups["dev"].scores
    assert (scores["a"] <= scores["b"]).all() and (scores["a"] < scores["b"])[scores["a"] < 0].all()


def test_each_fold_is_scored_by_a_model_that_never_saw_its_people(liv, att_faces, tmp_path):
    people, lines = DEV_PEOPLE[:10], ["4 1"]
    for person in people:
        (tmp_path / "lfw" / person).mkdir(parents=True)
        for number in (1, 2, 3):
            shutil.copy(
                att_faces / person / f"{number}.pgm", tmp_path / "lfw" / person / f"{person}_{number:04}.pgm"
            )
    for one, other in zip(people[:8:2], people[1:8:2], strict=True):
        lines += [f"{one} 1 2", f"{one} 1 {other} 1"]
    (tmp_path / "pairs.txt").write_text("\n".join(lines))
    for number, fold in enumerate(folds_of(open_database(tmp_path / "pairs.txt"))):
        trained, calibrated = ({each.subject for each in side} for side in (fold.train, fold.calibration))
        assert trained | calibrated == set(people) - set(people[2 * number : 2 * number + 2])
        assert len(calibrated) == 2 and not trained & calibrated
    liv(
        "evaluate",
        tmp_path / "pairs.txt",
        "--train",
        "--system",
        "eigenfaces",
        "--out",
        tmp_path / "run",
        "--no-report",
    )
    (result,) = read_run(tmp_path / "run" / "run.livrun")
    assert "each fold" in result.record["Training"]
    scores = np.concatenate([group.scores for group in result.groups.values()])
    assert (scores[::2] > scores[1::2]).all()
