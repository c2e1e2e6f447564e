"""Hidden variables of one sample alone, such as its misalignment, integrated out of its statistics."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.models.liv.evidence import Statistics
from engine.models.liv.linear import LinearModel


class Marginal(NamedTuple):
    statistics: Statistics
    """The sample's statistics for identity, with the nuisance variable t integrated out."""
    mean: Floats
    """(p,): the posterior mean of t, with the identity integrated out."""
    covariance: Floats
    """(p, p): the posterior covariance of t."""


def integrate_out(model: LinearModel, sample: Floats, gradients: Floats, at: Floats) -> Marginal:
    """Integrate out t exactly, where `sample + gradients @ (t - at)` follows the model and t ~ N(0, I).

    The p columns of `gradients` are in the coordinates of the model's span.
    """
    inner, towards_identity = model.products(sample, gradients)
    to_origin = np.eye(len(inner))
    to_origin[0, 1:] = -at
    inner, towards_identity = to_origin @ inner @ to_origin.T, to_origin @ towards_identity
    precision = np.eye(len(at)) + inner[1:, 1:]
    root = np.linalg.cholesky(precision)
    identity_term, sample_term = (
        np.linalg.solve(root, towards_identity[1:]),
        np.linalg.solve(root, inner[1:, 0]),
    )
    base = (
        model.woodbury.log_normaliser
        - (inner[0, 0] - sample_term @ sample_term) / 2
        - np.log(np.diag(root)).sum()
    )
    statistics = Statistics(
        model.woodbury.precision - identity_term.T @ identity_term,
        towards_identity[0] - sample_term @ identity_term,
        float(base),
    )
    through_identity = np.linalg.solve(root.T, identity_term)
    covariance = np.linalg.inv(precision) + through_identity @ statistics.covariance @ through_identity.T
    return Marginal(
        statistics, np.linalg.solve(root.T, identity_term @ statistics.posterior() - sample_term), covariance
    )
