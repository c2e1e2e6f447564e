"""The parallax that remains after the best planar fit: a real nose stands out, and a print is blank."""

from typing import NamedTuple

import cv2
import numpy as np

from engine.arrays import Floats, Pixels
from engine.models.parallax import SCALES
from engine.norms import unit_length
from engine.vision.parallax import RESOLUTION, SIDE, Flow, covariance_between

# the standard deviation and correlation length of the parallax prior, in pupil distances
_SIZE, _LENGTH = 0.03, 0.25
_GRID = 24


class Relief(NamedTuple):
    face: Pixels
    """(side, side): the earlier view, grey."""
    left_over: Floats
    """(side, side): the motion that no plane explains, in pupil distances.

    It is the component along the direction in which the face's middle moves. When a head turns, it is
    proportional to each point's height above the plane.
    """


def relief_of(flow: Flow) -> Relief:
    """The posterior mean of a smooth field added to a free homography. It is 0 far from any measurement."""
    (x, y), count = flow.places.T, len(flow.places)
    one, zero = np.ones(count), np.zeros(count)
    # A homography near the identity is linear in its eight parameters.
    across, down = [one, x, y, zero, zero, zero, x * x, x * y], [zero, zero, zero, one, x, y, x * y, y * y]
    plane = np.stack([across, down], axis=-1).reshape(8, -1)
    field = _SIZE**2 * np.kron(covariance_between(flow.places, flow.places, _LENGTH), np.eye(2))
    whitening = flow.whitening / np.median(SCALES)  # each patch's estimated error is only a lower bound
    covariance = whitening @ (plane.T @ plane + field) @ whitening.T + np.eye(len(whitening))
    coefficients = whitening.T @ np.linalg.solve(covariance, whitening @ flow.moves.ravel())
    grid = ((np.indices((_GRID, _GRID))[::-1].reshape(2, -1).T + 0.5) / _GRID - 0.5) * SIDE / RESOLUTION
    moves = _SIZE**2 * covariance_between(grid, flow.places, _LENGTH) @ coefficients.reshape(-1, 2)
    middle = covariance_between(np.zeros((1, 2)), grid, _LENGTH)[0] @ moves
    along = (moves @ unit_length(middle)).reshape(_GRID, _GRID)
    fine = cv2.resize(along, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
    return Relief(flow.first.grey.astype(np.uint8), np.asarray(fine, np.float64))
