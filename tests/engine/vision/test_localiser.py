from dataclasses import replace

import cv2
import numpy as np
import pytest
import skimage.data

from engine.errors import InputError, ModelError
from engine.files.locations import shipped_model
from engine.vision import scheme
from engine.vision.augmentation.occluders import occluded
from engine.vision.detection.detector import Detector
from engine.vision.face import FaceImage
from engine.vision.landmarks.shape_model import ShapeModel
from engine.vision.localiser import GOOD_QUALITY, Localiser, Method
from engine.vision.patches import FacePatches
from engine.vision.pose import Pose, to_complex

PUPILS = [scheme.LEFT_PUPIL, scheme.RIGHT_PUPIL]
INNER = list(scheme.ME17)
ASTRONAUT_PUPILS = np.array([[203.5, 101.0], [246.5, 103.5]])  # model-labelled
MIDDLE = 45.5 + 55.5j


def error(found, expected):
    """me17 between complex shapes."""
    return np.abs(found - expected)[INNER].mean() / abs(np.diff(expected[PUPILS])[0])


@pytest.mark.parametrize(("method", "pixels"), [(Method.REGRESSION, 2.5), (Method.SEARCH, 4.5)])
def test_both_methods_find_the_astronauts_pupils(method, pixels):
    (face,) = Localiser.shipped(method).locate(skimage.data.astronaut())
    assert np.hypot(*(face.points[PUPILS] - ASTRONAUT_PUPILS).T).max() < pixels
    assert face.quality > GOOD_QUALITY
    assert len(face.iterations) > 5
    assert np.array_equal(face.iterations[-1], face.points)


def test_the_detector_has_rough_eyes_of_its_own(localiser):
    image = skimage.data.astronaut()
    (face,) = localiser.locate(image)
    for eyes in (localiser.detector.eyes_near(image, face.points), face.iterations[0][PUPILS]):
        assert np.hypot(*(eyes - ASTRONAUT_PUPILS).T).max() < 9
    assert localiser.detector.eyes_near(np.zeros_like(image), face.points) is None


def test_every_sample_person_is_found_once_in_a_picture_that_the_face_fills(localiser, portrait):
    found = [localiser.locate(portrait(person)) for person in range(1, 41)]
    assert [len(faces) for faces in found] == [1] * 40
    assert min(faces[0].quality for faces in found) > GOOD_QUALITY


@pytest.mark.parametrize(
    "pose",
    [
        Pose(0.7, 90 + 70j),
        Pose(np.exp(0.7j), 160 + 120j),
        Pose(1.6 * np.exp(-0.6j), 150 + 120j),
        Pose(1, 24 + 120j),
    ],
    ids=["small", "tilted", "tilted back", "cut by the frame"],
)
def test_landmarks_move_with_the_picture(localiser, portrait, stage, pose):
    expected = pose.apply(to_complex(localiser.locate(portrait(1))[0].points) - MIDDLE)
    (face,) = localiser.locate(stage((portrait(1), pose)))
    assert error(to_complex(face.points), expected) < 0.04


def test_a_large_photograph_is_searched_for_large_faces_and_then_small_ones(localiser, portrait, stage):
    for zoom in (12, 0.8):
        (face,) = localiser.locate(stage((portrait(1), Pose(zoom, 2500 + 1500j)), size=(4800, 3600)))
        assert scheme.pupil_distance(face.points) == pytest.approx(35 * zoom, rel=0.15)


def test_a_large_face_does_not_end_the_search_for_the_class_behind_it(localiser, portrait, stage):
    behind = [(portrait(person), Pose(0.55, 90 * person + 80j)) for person in range(2, 22)]
    image = stage((portrait(1), Pose(9, 1500 + 1300j)), *behind, size=(3000, 2000), noise=2)
    assert len(localiser.locate(image)) == 21


def test_several_faces_come_largest_first(localiser, portrait, stage):
    faces = localiser.locate(stage((portrait(1), Pose(0.8, 60 + 100j)), (portrait(5), Pose(1.4, 220 + 120j))))
    assert [face.box.x > 130 for face in faces] == [True, False]


def test_a_face_is_found_cheek_to_cheek_with_another(localiser):
    grey = cv2.cvtColor(skimage.data.astronaut(), cv2.COLOR_RGB2GRAY)
    shape = to_complex(localiser.locate(grey)[0].points)
    own = Pose.of_box(shape)
    neighbour = shape + (shape[scheme.RIGHT_PUPIL] + own.scale - own.centre)
    assert len(localiser.confirm(grey, localiser.detector.detect(grey)[:1], known=[neighbour])) == 1


@pytest.mark.parametrize("name", ["coffee", "page", "text", "brick", "coins"])
def test_nothing_is_found_in_pictures_without_faces(localiser, name):
    assert localiser.locate(getattr(skimage.data, name)()) == []


@pytest.mark.parametrize("shape", [(1, 1), (3, 500, 3), (500, 3), (23, 23), (60, 60, 3)])
def test_tiny_and_blank_pictures_hold_no_face(localiser, shape):
    assert localiser.locate(np.zeros(shape, np.uint8)) == []


@pytest.mark.parametrize(
    "array", [np.zeros((9, 9)), np.zeros((9, 9, 4), np.uint8), np.zeros((0, 9), np.uint8)]
)
def test_other_arrays_are_refused(localiser, array):
    with pytest.raises(InputError, match="8-bit grey or RGB"):
        localiser.locate(array)


def test_quality_falls_when_the_face_is_covered_and_vanishes_off_it(localiser, portrait):
    image = portrait(1)
    (face,) = localiser.locate(image)
    covered = cv2.circle(image.copy(), face.points[scheme.MOUTH_CENTRE].astype(int).tolist(), 24, 200, -1)
    assert localiser.refit(covered, face.points).quality < face.quality - 0.1
    assert localiser.refit(skimage.data.brick(), face.points).quality < 0.05


@pytest.mark.parametrize(("cover", "hidden", "shown"), [("scarf", 57, 31), ("sunglasses", 31, 51)])
def test_a_covered_face_is_fitted_on_what_shows_and_the_rest_is_doubtful(localiser, cover, hidden, shown):
    image = skimage.data.astronaut()
    (plain,) = localiser.locate(image)
    (face,) = localiser.locate(occluded(FaceImage(image, plain.points), cover).image)
    assert np.hypot(*(face.points - plain.points)[shown]) < 0.06 * scheme.pupil_distance(plain.points)
    assert face.confidences[hidden] < 0.35 < 0.6 < face.confidences[shown]
    assert plain.confidences[INNER].min() > 0.6
    assert face.quality > GOOD_QUALITY


def test_a_small_move_is_followed_quickly_and_a_large_one_is_not(localiser, portrait, stage):
    image = stage((portrait(1), Pose(1, 160 + 120j)))
    shape = to_complex(localiser.locate(image)[0].points)
    fit = localiser.follow(image, shape + 1.5)
    assert len(fit.shapes) == 3
    assert error(fit.shape, shape) < 0.02
    assert localiser.follow(image, shape + 7j) is None
    assert Localiser.shipped(Method.SEARCH).follow(image, shape) is None


def test_mirrored_patches_show_the_mirror_image(portrait):
    pose = Pose(30 * np.exp(0.2j), 44.3 + 60j)
    patches, opposite = (
        FacePatches(portrait(1), pose),
        Pose(pose.factor.conjugate(), -pose.centre.conjugate()),
    )
    np.testing.assert_allclose(
        patches.mirrored().view(opposite, 30, 40), patches.view(pose, 30, 40)[:, ::-1], atol=2
    )


@pytest.mark.parametrize("method", Method)
def test_a_pinned_landmark_stays_and_pulls_its_neighbours(portrait, method):
    localiser, image = Localiser.shipped(method), portrait(1)
    (face,) = localiser.locate(image)
    target = face.points[7] + [0, -9]
    refitted = localiser.refit(image, face.points, {7: target})
    np.testing.assert_allclose(refitted.points[7], target, atol=1e-3)
    assert refitted.points[6, 1] < face.points[6, 1] - 3
    with pytest.raises(InputError, match="finite"):
        localiser.refit(image, face.points, {7: (np.nan, 0)})


def test_the_fingerprint_follows_models_and_method(localiser):
    assert (
        Localiser.load(shipped_model("detector"), shipped_model("shape")).fingerprint == localiser.fingerprint
    )
    assert Localiser.shipped(Method.SEARCH).fingerprint != localiser.fingerprint
    file = localiser.detector.file
    other = Detector(replace(file, arrays={**file.arrays, "thresholds": file.arrays["thresholds"] - 1}))
    assert Localiser(other, localiser.shape_model).fingerprint != localiser.fingerprint
    with pytest.raises(ModelError, match="Choose a detector model"):
        Localiser.load(detector=shipped_model("shape"))


@pytest.mark.parametrize("part", [Detector, ShapeModel])
def test_a_model_with_any_array_cut_short_is_refused(part):
    file = part.shipped().file
    for name, array in file.arrays.items():
        if array.ndim and not name.startswith(("stage1", "stage2", "stage3")):
            with pytest.raises(ModelError, match="no usable"):
                part(replace(file, arrays={**file.arrays, name: array[:-1]}))


def test_a_detector_that_would_read_outside_its_window_is_refused():
    file = Detector.shipped().file
    with pytest.raises(ModelError, match="no usable"):
        Detector(replace(file, arrays={**file.arrays, "sites": file.arrays["sites"] + 20}))
