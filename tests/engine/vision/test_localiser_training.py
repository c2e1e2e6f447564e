"""Small models are trained on AT&T's pictures, with the shipped model's landmarks as their annotations."""

import numpy as np
import pytest

from engine.errors import Cancelled, InputError
from engine.files.databases.samples import TRAINING_PEOPLE
from engine.files.media.images import read_image
from engine.files.model_file import Card
from engine.progress import silent
from engine.vision import ibug, scheme
from engine.vision.augmentation import deformations
from engine.vision.augmentation.annotated import AnnotatedImage, load_examples
from engine.vision.detection.settings import DetectorSettings
from engine.vision.detection.training import train_detector
from engine.vision.landmarks.shape_model import ShapeModel
from engine.vision.landmarks.training import ShapeSettings, train_shape_model
from engine.vision.localiser import Localiser
from engine.vision.pose import to_points

SMALL_DETECTOR = DetectorSettings(scenes_per_face=6, windows_per_scene=8, tables=64, searches_per_face=1)
SMALL_SHAPE = ShapeSettings(scenes_per_face=8, stages=3, finest=28, components=10)


@pytest.fixture(scope="module")
def faces(localiser, att_faces):
    paths = [att_faces / person / "1.pgm" for person in TRAINING_PEOPLE]
    return [
        AnnotatedImage(path, localiser.locate(read_image(path))[0].points, path.parent.name) for path in paths
    ]


def test_models_trained_on_twenty_pictures_locate_other_people(faces, localiser, portrait, tmp_path):
    card, steps = Card(data=["AT&T"]), []
    train_detector(faces, [], SMALL_DETECTOR, card=card, progress=steps.append).save(tmp_path / "detector")
    train_shape_model(faces, [], SMALL_SHAPE, card=card, progress=steps.append).save(tmp_path / "shape")
    trained = Localiser.load(tmp_path / "detector", tmp_path / "shape")
    errors = []
    for person in (3, 4, 7, 9, 13, 15, 18, 19):
        expected = localiser.locate(portrait(person))[0].points
        for face in trained.locate(portrait(person))[:1]:
            errors.append(np.hypot(*(face.points - expected).T).mean() / scheme.pupil_distance(expected))
    assert len(errors) >= 6
    assert np.median(errors) < 0.09
    assert trained.detector.file.card.data == trained.shape_model.file.card.data == ["AT&T"]
    assert all(0 <= step.done <= step.total for step in steps)


@pytest.mark.parametrize(
    ("train", "settings"),
    [
        (train_detector, lambda seed: DetectorSettings(scenes_per_face=1, tables=8, seed=seed)),
        (train_shape_model, lambda seed: ShapeSettings(1, 1, stages=1, components=2, seed=seed)),
    ],
)
def test_the_seed_decides_the_model_and_training_can_be_cancelled(faces, train, settings):
    first, again, other = (train(faces[:5], [], settings(seed)).fingerprint for seed in (1, 1, 2))
    assert first == again != other

    def cancel(step):
        raise Cancelled

    with pytest.raises(Cancelled):
        train(faces, [], settings(0), progress=cancel)


def test_a_shape_model_learns_from_ibugs_points_alone(faces, localiser, portrait):
    carried = [AnnotatedImage(face.path, face.points + 0 * ibug.from_ibug(face.points)) for face in faces]
    assert all(np.isnan(face.points).any() for face in carried)
    trained = Localiser(localiser.detector, ShapeModel(train_shape_model(carried, [], SMALL_SHAPE)))
    expected = localiser.locate(portrait(3))[0].points
    errors = np.hypot(*(trained.refit(portrait(3), expected + 2).points - expected).T)
    assert errors.mean() < 0.1 * scheme.pupil_distance(expected)


def test_hidden_landmarks_are_filled_in(faces):
    points = faces[0].points.copy()
    points[[15, 44]] = np.nan
    filled, whole = load_examples([AnnotatedImage(faces[0].path, points), *faces[:8]], silent)[:2]
    assert np.abs(filled.shape - whole.shape).max() < 1


@pytest.mark.parametrize(
    "disguise",
    [
        deformations.reshaped,
        deformations.with_open_mouth,
        deformations.with_lowered_lids,
        deformations.with_wider_mouth,
    ],
)
def test_landmarks_follow_a_disguise(faces, localiser, disguise):
    random, stayed, followed = np.random.default_rng(0), 0, 0
    for example in load_examples(faces[:8], silent):
        changed = disguise(example, random)
        found = localiser.refit(changed.image, to_points(changed.shape)).points @ [1, 1j]
        moved = np.abs(changed.shape - example.shape) > 1
        stayed += np.abs(found - example.shape)[moved].sum()
        followed += np.abs(found - changed.shape)[moved].sum()
    assert followed < 0.6 * stayed


def test_unusable_training_input_is_explained(faces):
    with pytest.raises(InputError, match="at least 5 pictures"):
        train_detector(faces[:2], [])
    with pytest.raises(InputError, match="has 5 landmarks"):
        train_shape_model([AnnotatedImage(faces[0].path, np.ones((5, 2)))], [])
    with pytest.raises(InputError, match="coincide"):
        train_shape_model([AnnotatedImage(faces[0].path, np.ones((68, 2)))], [])
    with pytest.raises(InputError, match="stages must be at least 1"):
        ShapeSettings(stages=0)
