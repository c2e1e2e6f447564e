"""The evidence for a surface's shape, from how its points move between two views.

A turn t, which is a vector in the picture, moves the point at x by

    t * depth(x)  -  nearness * (t . x) * x  +  scale * (nuisance(x) + noise).

Depth is a sum of fields with Gaussian weights, and a hypothesis is a prior on those weights. Given the turn
and the scale of the noise, all is linear and Gaussian, so the weights, the nearness and the nuisance are
integrated out exactly. Turn and scale are summed over a grid, with one prior for all hypotheses.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from engine.arrays import Floats
from engine.kernels import kernel

_STEP = 1.6
AXES = np.arange(16) * np.pi / 16
TURNS = 0.007 * _STEP ** np.arange(11)
"""Along each axis and against it: the sine of the angle, from 0.4 to 50 degrees."""
SCALES = _STEP ** np.arange(5.0)
NEARNESS = 0.1, 0.06
"""The mean and deviation of one over the distance to the camera, which is about ten pupil distances."""


class Surface(NamedTuple):
    """A prior on depth, towards the camera."""

    fields: Floats
    """(sites, k)."""
    means: Floats
    deviations: Floats
    """(k,) each: of the fields' weights."""


def log_evidence(
    places: Floats, moves: Floats, whitening: Floats, nuisances: Sequence[Floats], surfaces: Sequence[Surface]
) -> Floats:
    """(nuisances, surfaces): ln p(moves | nuisance, surface), up to one constant.

    `places` and `moves` are (sites, 2). A nuisance is the covariance of the moves x0, y0, x1, y1 and so on.
    `whitening` is (measured, 2 * sites), and takes those to measurements with noise of unit variance.
    """
    sites = len(places)
    if not len(whitening):
        return np.zeros((len(nuisances), len(surfaces)))
    # For each surface, the moves that its weights make in a turn to the right, and then in one downwards.
    columns = [moves.reshape(-1, 1)]
    for surface in surfaces:
        for axis in range(2):
            design = np.zeros((sites, 2, 1 + len(surface.means)))
            design[:, :, 0], design[:, axis, 1:] = -places[:, axis, None] * places, surface.fields
            columns.append(design.reshape(2 * sites, -1))
    whitened, evidence = whitening @ np.hstack(columns), np.empty((len(nuisances), len(surfaces)))
    for row, nuisance in zip(evidence, nuisances, strict=True):
        covariance = whitening @ nuisance @ whitening.T + np.eye(len(whitening))
        root = cholesky(covariance, lower=True, check_finite=False)
        white, start = solve_triangular(root, whitened, lower=True, check_finite=False), 1
        for index, surface in enumerate(surfaces):
            means, deviations = map(np.append, NEARNESS, surface[1:])
            own, seen = white[:, start : start + 2 * len(means)], white[:, 0]
            row[index] = _over_turns(own.T @ own, own.T @ seen, seen @ seen, len(seen), means, deviations)
            start += own.shape[1]
        row -= np.log(root.diagonal()).sum()
    return evidence


@kernel
def _over_turns(
    gram: Floats, pulls: Floats, energy: float, count: int, means: Floats, deviations: Floats
) -> float:
    """ln of the mean over the grid of N(y; t A m, s^2 I + t^2 A D^2 A'), where A is an axis's design.

    The arguments are A'A and A'y of the two pure turns, y'y, the length of y, m and the diagonal of D.
    Woodbury's identity leaves the matrix I + (t / s)^2 D A'A D, which many points of the grid share.
    """
    k, peak, total = len(means), -1e300, 0.0
    scaled, root, vectors, solved = np.empty((k, k)), np.empty((k, k)), np.empty((2, k)), np.empty((2, k))
    for angle in AXES:
        x, y, linear, square = np.cos(angle), np.sin(angle), 0.0, 0.0
        for i in range(k):
            pull, expected = x * pulls[i] + y * pulls[k + i], 0.0
            for j in range(k):
                crossed = gram[i, k + j] + gram[k + i, j]
                product = x * x * gram[i, j] + x * y * crossed + y * y * gram[k + i, k + j]
                scaled[i, j] = deviations[i] * product * deviations[j]
                expected += product * means[j]
            vectors[0, i], vectors[1, i] = deviations[i] * pull, deviations[i] * expected
            linear, square = linear + means[i] * pull, square + means[i] * expected
        for shift in range(1 - len(SCALES), len(TURNS)):
            gain, determinant, aa, ab, bb = (TURNS[0] * _STEP**shift) ** 2, 1.0, 0.0, 0.0, 0.0
            for i in range(k):  # Cholesky's factor, with its diagonal inverted, and forward substitution
                a, b, pivot = vectors[0, i], vectors[1, i], 1 + gain * scaled[i, i]
                for j in range(i):
                    value = gain * scaled[i, j]
                    for n in range(j):
                        value -= root[i, n] * root[j, n]
                    root[i, j] = value = value * root[j, j]
                    a, b, pivot = a - value * solved[0, j], b - value * solved[1, j], pivot - value * value
                root[i, i] = inverse = 1 / np.sqrt(pivot)
                solved[0, i], solved[1, i] = a, b = a * inverse, b * inverse
                determinant, aa, ab, bb = determinant * pivot, aa + a * a, ab + a * b, bb + b * b
            occam = np.log(determinant) / 2
            for level in range(max(-shift, 0), min(len(SCALES), len(TURNS) - shift)):
                for turn in (TURNS[level + shift], -TURNS[level + shift]):
                    misfit = (
                        energy - gain * aa - 2 * turn * (linear - gain * ab) + turn**2 * (square - gain * bb)
                    )
                    term = -misfit / (2 * SCALES[level] ** 2) - occam - count * level * np.log(_STEP)
                    if term > peak:
                        peak, total = term, total * np.exp(peak - term) + 1
                    elif term > peak - 40:
                        total += np.exp(term - peak)
    return peak + np.log(total / (2 * len(AXES) * len(TURNS) * len(SCALES)))
