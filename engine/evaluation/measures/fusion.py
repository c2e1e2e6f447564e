"""Linear logistic regression from the scores of one system or several to a log-likelihood ratio."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logit

from engine.arrays import Floats
from engine.errors import InputError
from engine.evaluation.measures.verification import HUGE
from engine.models.logistic import regress

# The ridge makes identical systems share their weight equally. It is too small to change any other fit.
_RIDGE = 1e-9


@dataclass(frozen=True)
class Fusion:
    """llr = weights . scores + offset. With one weight it is a calibration."""

    weights: tuple[float, ...]
    offset: float
    ranges: tuple[tuple[float, float], ...]
    """Each system's lowest and highest finite training score, which replace its infinite scores."""
    separable: bool = False
    """Whether the training trials were perfectly separated, so that they say little about the scale."""

    def apply(self, scores: ArrayLike) -> Floats:
        """Fuse (trials, systems) scores into (trials,) log ratios. A trial with a NaN score stays NaN."""
        table = _table(scores)
        if table.shape[1] != len(self.weights):
            raise InputError(f"This fusion takes {len(self.weights)} scores a trial, not {table.shape[1]}.")
        return _finite(table, np.array(self.ranges)) @ self.weights + self.offset


def fit_fusion(scores: ArrayLike, genuine: ArrayLike, prior: float = 0.5) -> Fusion:
    """Learn a linear fusion of several systems' scores, or a calibration of one, by logistic regression.

    Parameters
    ----------
    scores : array_like of shape (trials, systems) or (trials,)
        The training scores. Trials with a NaN are left out.
    genuine : array_like of bool, shape (trials,)
        Which trials are genuine.
    prior : float, default 0.5
        The total weight of the genuine trials, whatever their number. At 0.5 the fit minimises Cllr.

    Returns
    -------
    Fusion
        `weights`, one for each system, `offset`, and `apply(scores)`, which gives log-likelihood ratios.

    Raises
    ------
    InputError
        If the shapes differ, the prior is not between 0 and 1, or a class has no fully scored trial.

    Examples
    --------
    >>> from engine import fit_fusion
    >>> scores = [[-2, -1], [-1, 1], [1, -2], [2, 1], [1, -1], [-1, 2]]
    >>> fusion = fit_fusion(scores, genuine=[False, False, False, True, True, True])
    >>> (fusion.apply([[3, 3], [-3, -3]]) > 0).tolist()
    [True, False]
    """
    table, labels = _table(scores), np.asarray(genuine)
    if labels.shape != (len(table),) or not 0 < prior < 1:
        raise InputError("Fusion needs a label for each row of scores, and a prior between 0 and 1.")
    scored = ~np.isnan(table).any(axis=1)
    table, labels = table[scored], labels[scored] > 0
    if labels.all() or not labels.any():
        raise InputError("Fusion needs genuine and impostor trials that every system has scored.")
    finite = (column[abs(column) < HUGE] for column in table.T)
    ranges = np.array([(values.min(), values.max()) if len(values) else (-1.0, 1.0) for values in finite])
    table = _finite(table, ranges)
    centre, spread = table.mean(axis=0), np.where(ranges[:, 0] < ranges[:, 1], table.std(axis=0), 1.0)
    design = np.column_stack([(table - centre) / spread, np.ones(len(table))])
    genuines, impostors = int(labels.sum()), int((~labels).sum())
    trial_weights = np.where(labels, prior / genuines, (1 - prior) / impostors) / min(prior, 1 - prior)
    coefficients = regress(design, labels.astype(np.float64), trial_weights, _RIDGE)
    fused = design @ coefficients
    if separable := bool(fused[labels].min() >= fused[~labels].max() and np.ptp(fused) > 1):
        # The best weights are infinite. Platt's soft targets keep them finite, allowing for unseen errors.
        coefficients = regress(
            design, np.where(labels, 1 - 1 / (genuines + 2), 1 / (impostors + 2)), trial_weights, _RIDGE
        )
    weights = coefficients[:-1] / spread
    offset = float(coefficients[-1] - weights @ centre - logit(prior))
    return Fusion(tuple(weights.tolist()), offset, tuple(map(tuple, ranges.tolist())), separable)


def _table(scores: ArrayLike) -> Floats:
    table = np.asarray(scores, np.float64)
    return table[:, None] if table.ndim == 1 else table


def _finite(table: Floats, ranges: Floats) -> Floats:
    return np.where(abs(table) >= HUGE, np.clip(table, *ranges.T), table)
