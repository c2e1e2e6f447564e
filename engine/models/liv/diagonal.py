"""PLDA for embeddings, in the axes where the noise is white and the identity's covariance is diagonal."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import eigh

from engine.arrays import Floats
from engine.models.liv.plda import PLDA
from engine.progress import Progress


def fit_diagonal_plda(
    embeddings: Floats,
    people: Sequence[str],
    shrinkage: float,
    iterations: int,
    seed: int,
    progress: Progress,
) -> tuple[Floats, Floats, Floats]:
    """Fit PLDA, and return the mean (d,), the axes (d, d) and the identity variance (d,) along each axis.

    Both covariances are shrunk towards a sphere: halfway, if they have `shrinkage` samples per dimension.
    """
    length, count = embeddings.shape[1], len(set(people))
    plda = PLDA(length, length, max_iter=iterations, random_state=seed)
    plda.fit(embeddings.astype(np.float64), people, progress=progress)
    between = plda.identity_factors_ @ plda.identity_factors_.T
    within = plda.noise_factors_ @ plda.noise_factors_.T + np.diag(plda.noise_variance_)
    gains, axes = eigh(
        _towards_sphere(between, count - 1, shrinkage),
        _towards_sphere(within, len(people) - count, shrinkage),
    )
    return plda.mean_, axes, gains.clip(0)


def _towards_sphere(covariance: Floats, degrees_of_freedom: int, shrinkage: float) -> Floats:
    length = len(covariance)
    weight = degrees_of_freedom / (degrees_of_freedom + shrinkage * length)
    return weight * covariance + (1 - weight) * np.trace(covariance) / length * np.eye(length)
