"""Thin-plate splines in the plane."""

import numpy as np

from engine.arrays import Floats


def spline_weights(knots: Floats, places: Floats, smoothing: float) -> Floats:
    """(m, n): the matrix from values at the (n, 2) knots to the spline's values at the (m, 2) places."""
    count = len(knots)
    at_knots = _basis(knots, knots)
    system = np.vstack([at_knots, np.pad(at_knots[:, count:].T, ((0, 0), (0, 3)))])
    system[range(count), range(count)] += smoothing
    return _basis(places, knots) @ np.linalg.inv(system)[:, :count]


def _basis(places: Floats, knots: Floats) -> Floats:
    """`r^2 log r` of the distance to each knot, then 1, x and y."""
    squares = (np.subtract(places[:, None], knots, dtype=np.float64) ** 2).sum(axis=-1)
    return np.column_stack([squares * np.log(squares.clip(1e-300)) / 2, np.ones(len(places)), places])
