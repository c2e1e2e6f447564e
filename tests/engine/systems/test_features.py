import numpy as np
import pytest

from engine import InputError, Occasion, load_system
from engine.systems.features import Features, on_one_occasion
from engine.vision.quality import QualityFactor

NOON = 1.8e9


def at(occasion):
    return Features.of_face(np.arange(3.0), dict.fromkeys(QualityFactor, 0.25), occasion)


@pytest.mark.parametrize("name", ["liv-landmarks", "eigenfaces"])
def test_a_described_vector_is_the_packed_features(name, att_face):
    system, face, occasion = load_system(name), att_face("s3", 1), Occasion("camera 0", NOON)
    features, again = system.features(face, occasion), Features.of(system.describe(face, occasion))
    np.testing.assert_array_equal(features.embeddings[0], system.scorer.extract(face))
    np.testing.assert_equal(vars(again), vars(features))


def test_features_cannot_be_changed():
    with pytest.raises(ValueError, match="read-only"):
        at(Occasion()).embeddings[0, 0] = 1


def test_no_faces_are_an_error():
    for make in (lambda: Features.of(np.empty((0, 30))), lambda: Features.joined([])):
        with pytest.raises(InputError, match="no face"):
            make()


@pytest.mark.parametrize(
    ("first", "second", "one"),
    [
        (Occasion("camera 0", NOON), Occasion("camera 0", NOON + 3400), True),
        (Occasion("camera 0", NOON), Occasion("camera 0", NOON + 4000), False),
        (Occasion("camera 0", NOON), Occasion("Nikon D70", NOON), False),
        (Occasion("Nikon D70"), Occasion("Nikon D70"), False),
        (Occasion("video 12"), Occasion("video 12"), True),
        (Occasion("video 12"), Occasion("video 34"), False),
        (Occasion("", NOON), Occasion("", NOON), False),
    ],
)
def test_one_occasion_is_one_video_or_one_camera_within_the_hour(first, second, one):
    assert on_one_occasion(at(first).occasions, at(second).occasions).tolist() == [[one]]
