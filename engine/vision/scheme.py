"""The 68 landmarks of XM2VTS, counted from 0. Left and right are as seen in the picture."""

from collections.abc import Mapping, Sequence

import numpy as np

from engine.arrays import Floats

POINT_COUNT = 68

JAW = tuple(range(15))
RIGHT_BROW = tuple(range(15, 21))
LEFT_BROW = tuple(range(21, 27))
LEFT_EYE = (27, 28, 29, 30)
LEFT_PUPIL = 31
RIGHT_EYE = (32, 33, 34, 35)
RIGHT_PUPIL = 36
NOSE = tuple(range(37, 46))
NOSTRILS = (46, 47)
OUTER_LIPS = tuple(range(48, 60))
INNER_LIPS = tuple(range(60, 66))
MOUTH_OPENING = (64, 61)
"""The middles of the lips' inner edges."""
MOUTH_CENTRE = 66
NOSE_TIP = 67

ME17 = (31, 36, 48, 54, 21, 24, 18, 15, 27, 29, 34, 32, 67, 46, 47, 51, 57)

OPEN_CONTOURS = (JAW, NOSE)
CLOSED_CONTOURS = (RIGHT_BROW, LEFT_BROW, LEFT_EYE, RIGHT_EYE, OUTER_LIPS, INNER_LIPS)

# MIRROR[i] is the point that takes the place of point i when the picture is flipped.
MIRROR = (
    *range(14, -1, -1),
    *LEFT_BROW,
    *RIGHT_BROW,
    *range(32, 37),
    *range(27, 32),
    *range(45, 36, -1),
    *(47, 46),
    *range(54, 47, -1),
    *range(59, 54, -1),
    *(62, 61, 60, 65, 64, 63),
    *(MOUTH_CENTRE, NOSE_TIP),
)


Mix = Sequence[int] | Mapping[int, float]
"""A place on a face: the mean of some landmarks, or their sum with given weights."""


def mean_weights(places: Sequence[Mix]) -> Floats:
    """(places, 68): a matrix that gives these places when multiplied by the landmarks."""
    weights = np.zeros((len(places), POINT_COUNT))
    for row, mix in zip(weights, places, strict=True):
        np.add.at(row, list(mix), list(mix.values()) if isinstance(mix, Mapping) else 1 / len(mix))
    return weights


def pupil_distance(points: Floats) -> float:
    return float(np.hypot(*(points[RIGHT_PUPIL] - points[LEFT_PUPIL])))


def mirror_points(points: Floats, width: int) -> Floats:
    """The landmarks of the same face after its picture, `width` pixels wide, is flipped."""
    mirrored = points[list(MIRROR)]
    mirrored[:, 0] = width - 1 - mirrored[:, 0]
    return mirrored
