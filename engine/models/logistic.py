"""Logistic regression."""

from collections.abc import Sequence

import numpy as np
import scipy

from engine.arrays import Floats


def regress(design: Floats, targets: Floats, shares: Floats, ridge: Floats | float) -> Floats:
    """Fit ridge logistic regression by Newton's method. `shares` weights the rows of `design`."""

    def cost(weights: Floats) -> tuple[float, Floats]:
        odds = design @ weights
        loss = shares @ (np.logaddexp(0, odds) - targets * odds) + (ridge * weights) @ weights / 2
        return float(loss), (shares * (scipy.special.expit(odds) - targets)) @ design + ridge * weights

    def curvature(weights: Floats) -> Floats:
        probability = scipy.special.expit(design @ weights)
        return (design.T * (shares * probability * (1 - probability))) @ design + ridge * np.eye(len(weights))

    start = np.zeros(design.shape[1])
    return scipy.optimize.minimize(
        cost, start, jac=True, hess=curvature, method="trust-exact", options={"gtol": 1e-9}
    ).x


def fit_log_ratio(yes: Sequence[Floats], no: Sequence[Floats], ridge: float) -> Floats:
    """Fit a linear log-likelihood ratio of class `yes` to class `no`. Returns d weights, then the offset.

    Each class is a list of (n, d) groups of rows. The classes have equal weight, as do the groups in a class.
    """
    rows = np.concatenate([*yes, *no])
    shares = np.concatenate([np.full(len(g), 0.5 / len(kind) / len(g)) for kind in (yes, no) for g in kind])
    targets = 1.0 * (np.arange(len(rows)) < sum(map(len, yes)))
    ridges = np.append(np.full(rows.shape[1], ridge), 0)
    return regress(np.column_stack([rows, np.ones(len(rows))]), targets, shares, ridges)
