"""Replaying a landmark fit, iteration by iteration."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Pixels
from engine.errors import NoFaceError
from engine.vision.face import Face
from engine.vision.localiser import Localiser
from engine.vision.scheme import pupil_distance


@dataclass(frozen=True, eq=False)
class Replay:
    image: Pixels
    face: Face
    remaining: Floats
    """For each of `face.iterations`, the mean distance to the final landmarks, in pupil distances."""


def replay_fit(localiser: Localiser, image: Pixels) -> Replay:
    """The fit of the largest face."""
    faces = localiser.locate(image)
    if not faces:
        raise NoFaceError("No face was found in this picture. Choose one that shows a face from the front.")
    face = faces[0]
    distances = np.linalg.norm(np.array(face.iterations) - face.points, axis=2)
    return Replay(image, face, distances.mean(axis=1) / pupil_distance(face.points))
