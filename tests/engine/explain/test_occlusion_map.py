from types import SimpleNamespace

import numpy as np
import pytest

from engine.explain.occlusion_map import HEAD, occlusion_map, with_square
from engine.systems.registry import SCORERS, load_system
from engine.systems.system import Scores
from engine.vision.registration import register

EYE = np.s_[38:46, 34:44]


def test_a_system_that_sees_one_eye_is_mapped_to_that_eye(att_face):
    def score(person, probe):
        distance = np.array([-np.abs(person - probe).mean()])
        return Scores(distance / 10, distance)

    system = SimpleNamespace(
        features=lambda face: register(face, HEAD)[EYE].astype(float), stack=np.array, score=score
    )
    face = att_face("s3", 1)
    found = occlusion_map(system, face, system.features(face), 24)
    row, column = np.unravel_index(found.by_pixel.argmax(), found.by_pixel.shape)
    assert abs(row - 42) <= 12 and abs(column - 39) <= 12
    assert not found.by_pixel[75:].any() and not found.by_pixel[:, 75:].any()
    painted = with_square(face, found.worst, 24)[EYE]
    assert found.falls.max() == pytest.approx(np.abs(painted - system.features(face)).mean())
    assert found.whole == 0


@pytest.mark.parametrize("name", [name for name in SCORERS if name not in ("liv-deep", "liv-appearance")])
def test_every_system_relies_on_the_face_more_than_on_the_corners(name, att_face):
    system, face = load_system(name), att_face("s3", 1)
    falls = occlusion_map(system, face, system.enrol(system.describe(face)), 40).falls.reshape(5, 5)
    assert falls[1:4, 1:4].mean() > max(falls[::4, ::4].mean(), 0)


def test_the_appearance_model_relies_on_the_eyes_more_than_on_the_wall_beside_the_neck(att_face):
    system, face = load_system("liv-appearance"), att_face("s4", 1)
    falls = occlusion_map(system, face, system.enrol(system.describe(face)), 40).falls.reshape(5, 5)
    assert falls[1, 1:4].mean() > 2 * max(falls[4, ::4].mean(), 0)
