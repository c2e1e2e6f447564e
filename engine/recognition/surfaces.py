"""Three hypotheses on what two views of a face show: a flat print, a bent print or a solid head.

A turn narrows all three alike, but only a head's nose moves against its cheeks.
Lengths are in pupil distances.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.models.parallax import Surface, log_evidence
from engine.vision.head import head_depth
from engine.vision.parallax import SITES, Flow, covariance_between

# Prior standard deviations of the weights of the depth fields.
_TILT = 0.35  # the slope of any surface in the first view: about 20 degrees
_BEND = 0.2  # the weight of x squared in a bent print: a radius of 15 cm at life size
_HEAD_SCALE = 0.2  # the scale of the generic head's depth
# A head departs from the generic one by a smooth field: its deviation, length scale and number of components.
_DEPARTURE, _DEPARTURE_LENGTH, _DEPARTURES = 0.09, 0.3, 16
# Standard deviations of the motion that no turn explains: at rest, and while the expression changes.
_STRAINS = 0.003, 0.015
_LOCAL_MOVES = 0.0015, 0.006
_MOUTH_AND_BROWS = 0.015
_MOVE_LENGTH = 0.35  # the length over which that motion is correlated
_EXPRESSION_PRIOR = np.array([0.02, 0.02, 0.7])
"""The prior of a changing expression, for flat, bent and solid. Glare or a thumb can mimic one in a print."""
_LENS = 0.4  # a face at the edge of a wide picture is stretched by about this times its offset squared


class Evidence(NamedTuple):
    """The log evidence for each hypothesis, up to one constant."""

    flat: float
    bent: float
    solid: float

    @property
    def llr(self) -> float:
        """The log-likelihood ratio of a head to a print, with flat and bent prints equally likely."""
        return float(self.solid - np.logaddexp(self.flat, self.bent) + np.log(2))


def weigh(flow: Flow) -> Evidence:
    table = log_evidence(flow.places, flow.moves, flow.whitening, _nuisances(flow), _surfaces(flow.places))
    return Evidence(*np.logaddexp(*(table + np.log([1 - _EXPRESSION_PRIOR, _EXPRESSION_PRIOR]))).tolist())


def _surfaces(places: Floats) -> list[Surface]:
    x, y = places.T
    plane = [(x, 0.0, _TILT), (y, 0.0, _TILT)]
    # Paper is mostly bent about the upright axis, and nearly into a cylinder.
    shares = (x * x, 1.0), (x * y, 0.6), (y * y, 0.6), (x**3, 0.15), (y**3, 0.1)
    bent = [(field, 0.0, share * _BEND) for field, share in shares]
    return [
        Surface(*(np.array(part).T for part in zip(*rows, strict=True)))
        for rows in (plane, plane + bent, plane + _head())
    ]


def _nuisances(flow: Flow) -> list[Floats]:
    """The covariances of the motion that depth does not explain, at rest and with a changing expression.

    Shift, roll and zoom say nothing about depth, so they get a wide prior.
    """
    z = flow.places @ [1, 1j]
    free = np.array([np.ones_like(z), 1j * np.ones_like(z), z, 1j * z, _LENS * flow.stretch * z.conj()])
    strains = np.array([z.conj(), 1j * z.conj()])
    whole, strain = (fields.view(float).T @ fields.view(float) for fields in (free, strains))
    return [whole + size**2 * strain + local for size, local in zip(_STRAINS, _local_moves(), strict=True)]


@cache
def _head() -> list[tuple[Floats, float, float]]:
    depth = head_depth(SITES)
    variances, components = np.linalg.eigh(covariance_between(SITES, SITES, _DEPARTURE_LENGTH))
    fields = components[:, -_DEPARTURES:] * np.sqrt(variances[-_DEPARTURES:])
    return [(depth - depth.mean(), 1.0, _HEAD_SCALE), *((field, 0.0, _DEPARTURE) for field in fields.T)]


@cache
def _local_moves() -> tuple[Floats, Floats]:
    correlation = np.kron(covariance_between(SITES, SITES, _MOVE_LENGTH), np.eye(2))
    across, down = _bumps(0.4, 0.6, 0.35, 0.35), _bumps(0, 0.9, 0.7, 0.35) + _bumps(0.4, -0.7, 0.5, 0.25)
    expressive = _LOCAL_MOVES[1] + _MOUTH_AND_BROWS * np.c_[across, down].ravel()
    return correlation * _LOCAL_MOVES[0] ** 2, correlation * np.outer(expressive, expressive)


def _bumps(x: float, y: float, width: float, height: float) -> Floats:
    """A Gaussian bump at (x, y) and its mirror image, evaluated at the sites."""
    return np.exp(-(((np.abs(SITES[:, 0]) - x) / width) ** 2 + ((SITES[:, 1] - y) / height) ** 2) / 2)
