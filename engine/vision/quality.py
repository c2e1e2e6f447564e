"""Face image quality, on the one scale that enrolment, calibration and verdicts all use."""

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
"""Levels of quality loss: worth reporting, lowering every system's confidence, and enrolment's limit."""
MOST_OCCLUDED = 0.9


class QualityFactor(Enum):
    """A way in which a face can be poor. The members' names appear in the commands' JSON."""

    SMALL = "the face is small"
    BLURRED = "the face is blurred"
    TURNED = "the head is turned"
    DARK = "the face is dark"
    WASHED_OUT = "the face is washed out"
    PATTERNED = "lines or glare lie across the face"
    COVERED = "the face is partly covered"
    UNUSUAL = "the face is unlike those that the system was calibrated on"


COVERED_INDEX, UNUSUAL_INDEX = map(list(QualityFactor).index, (QualityFactor.COVERED, QualityFactor.UNUSUAL))
"""These factors' places in an array of quality losses."""


class Quality(NamedTuple):
    thumbnail: Floats
    """The inner face, in grey."""
    pupil_distance: float
    sharpness: float
    """Fine detail against coarse detail, which does not depend on brightness or contrast."""
    shadow: float
    median: float
    highlight: float
    """The 95th percentile of brightness. It measures the light, since a mean would penalise dark skin."""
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

    def quality_losses(self) -> dict[QualityFactor, float]:
        """Each factor's loss: 0 for none and `TOO_POOR` at its limit.

        `COVERED` and `UNUSUAL` are always 0 here, because only a scorer and a calibration can measure them.
        """
        return {
            QualityFactor.SMALL: loss_ramp(math.log(self.pupil_distance + 1e-3), math.log(32), math.log(16)),
            # The limit of sharpness is that of a Gaussian blur of 8% of the pupil distance.
            QualityFactor.BLURRED: loss_ramp(self.sharpness, 0.36, 0.235),
            # At the limit of the turn, the nose is nearly under one eye.
            QualityFactor.TURNED: loss_ramp(abs(float(self.pose[0])), 0.2, 0.45),
            QualityFactor.DARK: loss_ramp(math.log(self.highlight + 1), math.log(81), math.log(37)),
            QualityFactor.WASHED_OUT: loss_ramp(self.median, 230, 250),
            QualityFactor.PATTERNED: loss_ramp(self.sharpness, 0.54, 0.9),
            QualityFactor.COVERED: 0.0,
            QualityFactor.UNUSUAL: 0.0,
        }

    @property
    def score(self) -> float:
        """From 0 to 1: sharpness, reduced by every quality loss. It ranks faces, and is not a probability."""
        return min(self.sharpness / 0.54, 1.0) * math.exp(-sum(self.quality_losses().values()))


def loss_ramp(value: float, fine: float, limit: float) -> float:
    """A quality loss that rises linearly from 0 at `fine` to 1 at `limit`, and is capped at 3."""
    return min(max((value - fine) / (limit - fine), 0.0), 3.0)


def inner_face(face: FaceImage) -> Floats:
    return register(face, _INNER_FACE, grey=True).astype(np.float32)


def _pose(face: FaceImage) -> Floats:
    upright = transform_points(face.points, window_transform(face, _INNER_FACE)) / _INNER_FACE.pupil_distance
    nose = upright[scheme.NOSE_TIP] - (upright[scheme.LEFT_PUPIL] + upright[scheme.RIGHT_PUPIL]) / 2
    lips = upright.take(_LIPS, axis=0)
    return np.concatenate([nose, np.maximum.reduce(lips) - np.minimum.reduce(lips)])
