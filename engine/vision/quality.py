"""How well a picture shows a face: the one scale on which enrolment, calibration and the verdict judge it."""

import math
from enum import Enum
from typing import NamedTuple

import cv2
import numpy as np

from engine.arrays import Floats
from engine.vision import scheme
from engine.vision.face import FaceImage
from engine.vision.registration import Window, register, transform_points, window_transform

# About the size of a distant face, so that near and far faces are judged on the same detail.
_INNER_FACE = Window(40, 44, 24.0, 10.0)
# Three Gaussian blurs as matrices, which at this size are quicker than filters.
_BLURS_DOWN, _BLURS_ACROSS = (
    np.array([cv2.GaussianBlur(np.eye(side, dtype=np.float32), size, sigma) for sigma in (0.6, 1.2, 3.6)])
    for side, size in ((_INNER_FACE.height, (1, 0)), (_INNER_FACE.width, (0, 1)))
)
_LIPS = np.array(scheme.OUTER_LIPS)
MARKED, NEARLY_TOO_POOR, TOO_POOR = 0.35, 0.75, 1.0
"""A shortfall that is worth a word, one that makes every system doubt, and the most that enrolment allows."""
MOST_OCCLUDED = 0.9


class QualityFactor(Enum):
    """Each name is a word of the commands' JSON."""

    SMALL = "the face is small"
    BLURRED = "the face is blurred"
    TURNED = "the head is turned"
    DARK = "the face is dark"
    WASHED_OUT = "the face is washed out"
    PATTERNED = "lines or glare lie across the face"
    COVERED = "the face is partly covered"
    UNUSUAL = "the face is unlike those that the system was calibrated on"


class Quality(NamedTuple):
    thumbnail: Floats
    """The inner face, in grey."""
    pupil_distance: float
    sharpness: float
    """Fine detail against coarse detail, which does not depend on brightness or contrast."""
    shadow: float
    median: float
    highlight: float
    """Light is judged by this 95th percentile, since a mean would hold dark skin against a well-lit face."""
    pose: Floats
    """Turn, nod, mouth width and mouth opening, in pupil distances."""

    @classmethod
    def of(cls, face: FaceImage) -> "Quality":
        grey = inner_face(face)
        blurred = _BLURS_DOWN @ (grey - grey[0, 0]) @ _BLURS_ACROSS  # a flat picture stays exactly flat
        fine, coarse = (cv2.meanStdDev(band)[1].item() for band in blurred[:-1] - blurred[1:])
        sharpness = fine / (coarse + 1e-3)
        shadow, median, highlight = np.sort(grey, axis=None)[
            [grey.size // 20, grey.size // 2, -grey.size // 20]
        ].tolist()
        return cls(
            grey, scheme.pupil_distance(face.points), sharpness, shadow, median, highlight, _pose(face)
        )

    def quality_losses(self, covered: float = 0.0) -> dict[QualityFactor, float]:
        """Each is 0 for none of a flaw and `TOO_POOR` at its limit. The share `covered` is hidden.

        Only a calibration can tell what is unusual, so here nothing is.
        """
        return {
            QualityFactor.SMALL: beyond(math.log(self.pupil_distance + 1e-3), math.log(32), math.log(16)),
            QualityFactor.BLURRED: beyond(
                self.sharpness, 0.36, 0.235
            ),  # a Gaussian of 8% of the pupil distance
            QualityFactor.TURNED: beyond(
                abs(float(self.pose[0])), 0.2, 0.45
            ),  # the nose is nearly under one eye
            QualityFactor.DARK: beyond(math.log(self.highlight + 1), math.log(81), math.log(37)),
            QualityFactor.WASHED_OUT: beyond(self.median, 230, 250),
            QualityFactor.PATTERNED: beyond(self.sharpness, 0.54, 0.9),
            QualityFactor.COVERED: beyond(covered, 0, MOST_OCCLUDED),
            QualityFactor.UNUSUAL: 0.0,
        }

    @property
    def score(self) -> float:
        """From 0 to 1: sharpness, less for every shortfall. It ranks faces, and is no probability."""
        return min(self.sharpness / 0.54, 1.0) * math.exp(-sum(self.quality_losses().values()))


def beyond(value: float, fine: float, limit: float) -> float:
    return min(max((value - fine) / (limit - fine), 0.0), 3.0)


def inner_face(face: FaceImage) -> Floats:
    return register(face, _INNER_FACE, grey=True).astype(np.float32)


def _pose(face: FaceImage) -> Floats:
    upright = transform_points(face.points, window_transform(face, _INNER_FACE)) / _INNER_FACE.pupil_distance
    nose = upright[scheme.NOSE_TIP] - (upright[scheme.LEFT_PUPIL] + upright[scheme.RIGHT_PUPIL]) / 2
    lips = upright.take(_LIPS, axis=0)
    return np.concatenate([nose, np.maximum.reduce(lips) - np.minimum.reduce(lips)])
