"""Converting iBUG's 68 landmarks, which 300-W and dlib use, to the XM2VTS scheme used here."""

import numpy as np
from scipy.interpolate import CubicSpline

from engine.arrays import Floats
from engine.vision import scheme

SHARED = {27: 36, 29: 39, 34: 42, 32: 45, 48: 48, 54: 54, 51: 51, 57: 57, 67: 30}
"""The points that both schemes define alike, from our index to iBUG's."""

_LID = 1.5
# Each entry is a curve through some iBUG points, and the position along it of each of our points, in steps
# between iBUG points. The positions are the medians of our shape model's fits to Helen's training faces, made
# symmetric.
_CURVES = (
    (range(17), dict(zip(scheme.JAW, np.linspace(0, 16, 15), strict=True))),
    (range(17, 22), {21: 0.3, 22: 1.65, 23: 2.8}),
    (range(26, 21, -1), {15: 0.3, 16: 1.65, 17: 2.8}),
    ((36, 37, 38, 39), {27: 0, 28: _LID, 29: 3}),
    ((36, 41, 40, 39), {30: _LID}),
    ((45, 44, 43, 42), {32: 0, 33: _LID, 34: 3}),
    ((45, 46, 47, 42), {35: _LID}),
    (range(31, 36), {40: 0, 41: 2, 42: 4}),
    (range(48, 55), {48: 0, 49: 1.1, 50: 2.1, 51: 3, 52: 3.9, 53: 4.9, 54: 6}),
    ((*range(54, 60), 48), {55: 0.8, 56: 1.65, 57: 3, 58: 4.35, 59: 5.2}),
    (range(60, 65), {65: 0.6, 64: 2, 63: 3.4}),
    ((60, 67, 66, 65, 64), {60: 0.6, 61: 2, 62: 3.4}),
)


def _conversion_weights() -> Floats:
    """(68, 68): each row gives one of our points from iBUG's, or is 0 if it has no counterpart."""
    weights = np.zeros((scheme.POINT_COUNT,) * 2)
    for theirs, ours in _CURVES:
        spline = CubicSpline(np.arange(len(theirs)), np.eye(len(theirs)), bc_type="natural")
        weights[np.ix_(list(ours), theirs)] = spline(list(ours.values()))
    weights[scheme.NOSE_TIP, SHARED[scheme.NOSE_TIP]] = 1
    weights[scheme.MOUTH_CENTRE, [62, 66]] = 0.5
    return weights.round(9)


_WEIGHTS = _conversion_weights()


def from_ibug(points: Floats) -> Floats:
    """Convert (68, 2) iBUG points. A point is NaN if it has no counterpart, or depends on a NaN input."""
    converted = _WEIGHTS @ np.nan_to_num(points)
    converted[~_WEIGHTS.any(axis=1) | ((_WEIGHTS != 0) @ np.isnan(points).any(axis=1))] = np.nan
    return converted.astype(np.float32)


def is_ibug(points: Floats) -> bool:
    """Whether (68, 2) points, some perhaps NaN, are in iBUG's order.

    Both orders have brows at 17-26 and lips at 48-59. Between them, theirs has the nose and then the eyes,
    and ours the eyes and then the nose.
    """
    runs = (
        np.ma.masked_invalid(points[start:end]) for start, end in ((17, 27), (27, 36), (37, 48), (48, 60))
    )
    brows, first, second, lips = (run.mean(axis=0).filled(np.nan) for run in runs)
    return bool((first - second) @ (lips - brows) > 0)
