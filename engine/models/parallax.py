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
from scipy.linalg.blas import dtrsm

from engine.arrays import Floats
from engine.kernels import kernel

_STEP = 1.6
AXES = np.arange(16) * np.pi / 16
TURNS = 0.007 * _STEP ** np.arange(11)
"""The sines of the grid's turns, from 0.4 to 50 degrees. Each is tried both ways along each axis."""
SCALES = _STEP ** np.arange(5.0)
_SHIFTS = len(TURNS) + len(SCALES) - 1
_GAINS = (TURNS[0] * _STEP ** np.arange(1.0 - len(SCALES), len(TURNS))) ** 2
"""The values of (turn / scale)^2 on the grid."""
NEARNESS = 0.1, 0.06
"""The mean and deviation of one over the distance to the camera, which is about ten pupil distances."""


class Surface(NamedTuple):
    """A Gaussian prior on depth, measured towards the camera, as a weighted sum of fields."""

    fields: Floats
    """(sites, k): each field's depth at each site."""
    means: Floats
    """(k,): the prior means of the fields' weights."""
    deviations: Floats
    """(k,): the prior standard deviations of the fields' weights."""


def log_evidence(
    places: Floats, moves: Floats, whitening: Floats, nuisances: Sequence[Floats], surfaces: Sequence[Surface]
) -> Floats:
    """(nuisances, surfaces): ln p(moves | nuisance, surface), up to one constant.

    `places` and `moves` are (sites, 2). A nuisance is the covariance of the moves x0, y0, x1, y1 and so on.
    `whitening` is (measured, 2 * sites), and maps the moves to measurements with unit noise variance.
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
    priors = [tuple(map(np.append, NEARNESS, surface[1:])) for surface in surfaces]
    for row, nuisance in zip(evidence, nuisances, strict=True):
        covariance = whitening @ nuisance @ whitening.T + np.eye(len(whitening))
        root = np.linalg.cholesky(covariance)
        white, start = dtrsm(1, root, whitened, lower=True), 1
        gram = white.T @ white
        for index, (means, deviations) in enumerate(priors):
            work = np.empty((len(means) + 2, len(means) + 2, len(AXES) * _SHIFTS))
            row[index] = _over_turns(gram, start, len(white), means, deviations, work)
            start += 2 * len(means)
        row -= np.log(root.diagonal()).sum()
    return evidence


@kernel
def _over_turns(
    gram: Floats, start: int, count: int, means: Floats, deviations: Floats, work: Floats
) -> float:
    """ln of the mean over the grid of N(y; t A m, s^2 I + t^2 A D^2 A'), where A is an axis's design.

    `gram` holds the products of y, which is first and has `count` entries, and from `start` on of the designs
    of the two pure turns. `means` is m, and `deviations` the diagonal of D. Woodbury's identity leaves the
    matrix I + (t / s)^2 D A'A D, which many points of the grid share. It is bordered by D A'y and D A'A m.
    """
    k, peak, total = len(means), -1e300, 0.0
    for axis in range(len(AXES)):
        x, y, linear, square = np.cos(AXES[axis]), np.sin(AXES[axis]), 0.0, 0.0
        lanes = range(axis * _SHIFTS, (axis + 1) * _SHIFTS)
        for i in range(k):
            right, down = gram[start + i], gram[start + k + i]
            data_product, expected = x * right[0] + y * down[0], 0.0
            for j in range(k):
                a, b = start + j, start + k + j
                product = x * x * right[a] + x * y * (right[b] + down[a]) + y * y * down[b]
                expected += product * means[j]
                if j <= i:
                    scaled, entries = deviations[i] * product * deviations[j], work[i, j, lanes.start :]
                    for shift in range(_SHIFTS):
                        entries[shift] = (i == j) + _GAINS[shift] * scaled
            linear, square = linear + means[i] * data_product, square + means[i] * expected
            for lane in lanes:
                work[k, i, lane], work[k + 1, i, lane] = (
                    deviations[i] * data_product,
                    deviations[i] * expected,
                )
        for lane in lanes:
            gain = _GAINS[lane - lanes.start]
            work[k, k, lane], work[k + 1, k, lane] = gram[0, 0] / gain, linear / gain
            work[k + 1, k + 1, lane] = square / gain
    _eliminate(work, k)
    for lane in range(work.shape[2]):
        gain, shift, determinant = _GAINS[lane % _SHIFTS], lane % _SHIFTS + 1 - len(SCALES), 1.0
        for i in range(k):
            determinant *= work[i, i, lane]
        occam, yy, ym, mm = (
            np.log(determinant) / 2,
            work[k, k, lane],
            work[k + 1, k, lane],
            work[k + 1, k + 1, lane],
        )
        for level in range(max(-shift, 0), min(len(SCALES), len(TURNS) - shift)):
            for turn in (TURNS[level + shift], -TURNS[level + shift]):
                misfit = gain * (yy - 2 * turn * ym + turn * turn * mm)
                term = -misfit / (2 * SCALES[level] ** 2) - occam - count * level * np.log(_STEP)
                if term > peak:
                    peak, total = term, total * np.exp(peak - term) + 1
                elif term > peak - 40:
                    total += np.exp(term - peak)
    return peak + np.log(total / (2 * len(AXES) * len(TURNS) * len(SCALES)))


@kernel
def _eliminate(matrices: Floats, count: int) -> None:
    """Gaussian elimination of `count` unknowns from the lower triangles of (n, n, lanes) symmetric matrices.

    The pivots stay on the diagonal, and the rest becomes the Schur complement. The lanes vectorise.
    """
    for pivot in range(count):
        ratios = matrices[0, 1]  # above the diagonal, so free
        for i in range(pivot + 1, len(matrices)):
            for lane in range(len(ratios)):
                ratios[lane] = matrices[i, pivot, lane] / matrices[pivot, pivot, lane]
            for j in range(pivot + 1, i + 1):
                target, source = matrices[i, j], matrices[j, pivot]
                for lane in range(len(ratios)):
                    target[lane] -= ratios[lane] * source[lane]
