"""Simulated within-person variation, which teaches a model which changes are not identity."""

from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.vision import scheme
from engine.vision.augmentation import deformations
from engine.vision.augmentation.annotated import Example
from engine.vision.augmentation.camera import WEBCAM_PUPIL_DISTANCES, filmed
from engine.vision.face import FaceImage
from engine.vision.pose import to_complex

# How often each is applied: more often than a webcam shows it, since a studio never does.
_DEFORMATIONS = (
    (0.15, deformations.with_lowered_lids),
    (0.25, deformations.with_open_mouth),
    (0.25, deformations.with_glasses),
)
_SLIP = 0.012  # the standard deviation of the landmark errors, in pupil distances


def deformed(face: FaceImage, random: np.random.Generator) -> FaceImage:
    """A grey crop of the face, randomly with lowered eyelids, an open mouth or glasses."""
    example = Example.cropped(face.image, to_complex(face.points))
    for chance, deform in _DEFORMATIONS:
        example = deform(example, random) if random.random() < chance else example
    return example.as_face()


def refilmed(face: FaceImage, random: np.random.Generator) -> FaceImage:
    """The face through a simulated webcam, with small landmark errors."""
    return loosely_fitted(filmed(face, random, WEBCAM_PUPIL_DISTANCES), random, _SLIP)


def loosely_fitted(face: FaceImage, random: np.random.Generator, slips: Floats | float) -> FaceImage:
    """Add an error to each landmark, and one common to all. `slips` is their size, in pupil distances."""
    moves = (random.standard_normal(face.points.shape) + random.standard_normal(2)) * np.reshape(
        slips, (-1, 1)
    )
    return replace(face, points=(face.points + scheme.pupil_distance(face.points) * moves).astype(np.float32))
