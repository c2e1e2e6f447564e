import shutil
from dataclasses import replace

import pytest

import engine
from engine.evaluation.running import held_out
from engine.files.databases.samples import DEV_PEOPLE, TRAINING_PEOPLE
from engine.files.locations import shipped_model
from engine.files.model_file import read_model
from engine.training.databases import TrainingDatabase
from engine.training.localiser import PARTS, Annotations
from tests.staging import annotated_folder, people_folder


def test_both_errors_are_those_of_an_evaluation_on_the_eval_people(att_faces, tmp_path):
    folder = people_folder(tmp_path / "class", att_faces, {name: name for name in TRAINING_PEOPLE[:12]}, 4)
    tested = held_out.train_and_test_system("liv-pixels", TrainingDatabase(folder))
    tested.model.save(path := tmp_path / "mine.livmodel")
    results = engine.evaluate(engine.Plan(folder, systems=[str(path), "liv-pixels"]))
    expected = [engine.eer(engine.Trials.of(*each.groups["eval"].split())) for each in results]
    assert tested.errors == {"Equal error rate": dict(zip(("Yours", "Shipped"), expected, strict=True))}
    assert (
        "eval people of class" in tested.whom
        and "shipped model saw some of them in its calibration" in tested.whom
    )
    assert tested.whom in engine.load_system(path).card.figures.values()


def test_a_model_is_never_tested_on_faces_that_it_learned_from(att_faces, tmp_path):
    folder = people_folder(tmp_path / "class", att_faces, {name: name for name in DEV_PEOPLE[:4]}, 3)
    tested = held_out.train_and_test_system("liv-pixels", TrainingDatabase(folder))
    assert not tested.errors and "Nobody was held out" in tested.whom


def test_a_tenth_of_the_annotated_pictures_test_a_part_and_do_not_train_it(att_faces, tmp_path, monkeypatch):
    for original in list(annotated_folder(tmp_path, att_faces).iterdir()):
        for copy in range(3):
            shutil.copy(original, original.with_stem(f"{original.stem}-{copy}"))
    learned = []

    def train(faces, *_, **__):
        learned.extend(faces)
        return read_model(shipped_model("shape"))

    monkeypatch.setitem(PARTS, "shape", replace(PARTS["shape"], train=train))
    tested = held_out.train_and_test_part("shape", Annotations(tmp_path))
    assert len(learned) == 22 and tested.whom.startswith("On 2 faces")
    for errors in tested.errors.values():  # the annotations are the shipped model's own fits
        assert errors == pytest.approx({"Yours": 0, "Shipped": 0}, abs=1e-3)
