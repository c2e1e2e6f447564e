import numpy as np
import pytest

from engine.acquisition.localisation import Localisation
from engine.errors import InputError
from engine.files.databases import samples
from engine.files.media.images import list_pictures, write_image
from engine.training.catalogue import make_settings, summarise_model, user_model_path
from engine.training.databases import TrainingDatabase, train_on_database
from engine.training.localiser import PARTS, Annotations, train_on_annotations
from engine.vision.localiser import Localiser
from tests.staging import annotated_folder, people_folder, scene

ALIGNED = Localisation("aligned")


@pytest.fixture(autouse=True)
def one_copy_of_the_samples(att_faces, monkeypatch):
    monkeypatch.setattr(samples, "sample_folder", lambda: att_faces)


def att_people(folder, att_faces, count, each):
    return people_folder(folder, att_faces, {name: name for name in samples.TRAINING_PEOPLE[:count]}, each)


def trained(folder, **options):
    path = folder.parent / "out.livmodel"
    train_on_database("eigenfaces", TrainingDatabase(folder, localisation=ALIGNED, **options)).save(path)
    model = summarise_model(path)
    return model.calibrated, " ".join(model.card.data)


def test_dev_people_calibrate_and_never_train(att_faces, tmp_path):
    folder = att_people(tmp_path / "lab", att_faces, 8, 3)
    (folder / "s1" / "broken.png").write_text("no picture")
    calibrated, card = trained(folder)
    assert calibrated
    assert "12 faces of 4 people of lab" in card
    assert "Calibrated on 2 dev people" in card


def test_a_model_is_never_calibrated_on_the_sample_faces_that_trained_it(att_faces, tmp_path):
    calibrated, card = trained(att_people(tmp_path / "lab", att_faces, 8, 2), everybody=True)
    assert not calibrated
    assert "16 faces of 8 people" in card
    assert "Uncalibrated" in card


def test_without_dev_people_the_sample_faces_calibrate_if_they_are_installed(tmp_path, monkeypatch):
    for number, picture in enumerate(np.random.default_rng(0).integers(0, 256, (9, 20, 20, 3), np.uint8)):
        write_image(tmp_path / "lab" / f"p{number % 3}" / f"{number}.png", picture)
    monkeypatch.setattr(samples, "TRAINING_PEOPLE", samples.TRAINING_PEOPLE[:3])
    calibrated, card = trained(tmp_path / "lab")
    assert calibrated
    assert "Calibrated on 3 people of The AT&T" in card
    monkeypatch.setattr(samples, "samples_installed", lambda: False)
    assert not trained(tmp_path / "lab")[0]


@pytest.mark.parametrize(
    ("people", "each", "cause"), [(1, 3, "one person"), (3, 1, "one picture a person"), (0, 0, "no folders")]
)
def test_too_little_data_is_explained(att_faces, tmp_path, people, each, cause):
    with pytest.raises(InputError, match=cause):
        trained(att_people(tmp_path, att_faces, people, each))


def test_bad_settings_and_names_are_explained():
    for refused, cause in [
        (lambda: make_settings("shape", {"colour": "1"}), "no setting 'colour'"),
        (lambda: make_settings("detector", {"tables": "many"}), "whole number"),
        (lambda: make_settings("nothing", {}), "no system"),
        (lambda: user_model_path("../up"), "name"),
        (lambda: user_model_path("liv-plda"), "shipped"),
    ]:
        with pytest.raises(InputError, match=cause):
            refused()


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("shape", {"scenes_per_face": 2, "stages": 2, "components": 4}),
        ("detector", {"scenes_per_face": 2, "tables": 16, "searches_per_face": 0.2}),
    ],
)
def test_a_part_of_the_localiser_is_trained_from_pts_files_and_put_in_place(
    att_faces, tmp_path, kind, settings
):
    annotations = Annotations(annotated_folder(tmp_path, att_faces))
    model = train_on_annotations(kind, annotations, make_settings(kind, settings))
    assert "6 annotated pictures" in model.card.data[0]
    shipped = Localiser.shipped()
    own = PARTS[kind].fit_into(shipped, model)
    assert own.fingerprint != shipped.fingerprint
    image = scene(att_faces / "s1" / "1.pgm")
    points = shipped.locate(image)[0].points
    assert np.abs(own.refit(image, points).points - points).mean() < 8


def test_a_picture_that_cannot_be_read_is_named_and_does_not_end_training(att_faces, tmp_path):
    folder, scenery = annotated_folder(tmp_path / "faces", att_faces), tmp_path / "scenery"
    write_image(scenery / "wall.png", np.full((200, 200, 3), 90, np.uint8))
    damaged = [list_pictures(folder, recursive=True)[0], scenery / "cut.jpg", scenery / "raw.nef"]
    for path in damaged:
        path.write_bytes(b"\xff\xd8")
    settings = make_settings("shape", {"scenes_per_face": 2, "stages": 1, "components": 3})
    card = " ".join(train_on_annotations("shape", Annotations(folder, negatives=scenery), settings).card.data)
    assert "5 annotated pictures" in card and all(path.name in card for path in damaged)
    for path in list_pictures(folder, recursive=True):
        path.write_bytes(b"")
    with pytest.raises(InputError):
        train_on_annotations("shape", Annotations(folder), settings)
