"""Linear logistic regression from the scores of one system or several to a log-likelihood ratio."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logit

from engine.arrays import Floats
from engine.errors import InputError
from engine.evaluation.measures.verification import HUGE
from engine.models.logistic import regress

# Only so that equal systems share their weight. It is too small to change any other fit.
_RIDGE = 1e-9


@dataclass(frozen=True)
class Fusion:
    """llr = weights . scores + offset. With one weight it is a calibration."""

    weights: tuple[float, ...]
    offset: float
    ranges: tuple[tuple[float, float], ...]
    """Of each system's finite scores in training. Their ends stand in for infinite scores."""
    separable: bool = False
    """Whether the training trials left no error, so that they say little about the scale."""

    def apply(self, scores: ArrayLike) -> Floats:
        """From (trials, systems) scores. A trial that one system failed on stays NaN."""
        table = _table(scores)
        if table.shape[1] != len(self.weights):
            raise InputError(f"This fusion takes {len(self.weights)} scores a trial, not {table.shape[1]}.")
        return _finite(table, np.array(self.ranges)) @ self.weights + self.offset


def fit_fusion(scores: ArrayLike, genuine: ArrayLike, prior: float = 0.5) -> Fusion:
    """Learn from (trials, systems) scores, and which trials are genuine. Trials with a NaN are left out.

    The kinds weigh `prior` and 1 - `prior`, whatever their numbers, so at 0.5 the fit minimises Cllr.
    """
    table, labels = _table(scores), np.asarray(genuine)
    if labels.shape != (len(table),) or not 0 < prior < 1:
        raise InputError("Fusion needs a label for each row of scores, and a prior between 0 and 1.")
    scored = ~np.isnan(table).any(axis=1)
    table, labels = table[scored], labels[scored] > 0
    if labels.all() or not labels.any():
        raise InputError("Fusion needs genuine and impostor trials that every system has scored.")
    finite = (column[abs(column) < HUGE] for column in table.T)
    ranges = np.array([(each.min(), each.max()) if len(each) else (-1.0, 1.0) for each in finite])
    table = _finite(table, ranges)
    centre, spread = table.mean(axis=0), np.where(ranges[:, 0] < ranges[:, 1], table.std(axis=0), 1.0)
    design = np.column_stack([(table - centre) / spread, np.ones(len(table))])
    genuines, impostors = int(labels.sum()), int((~labels).sum())
    shares = np.where(labels, prior / genuines, (1 - prior) / impostors) / min(prior, 1 - prior)
    best = regress(design, labels.astype(np.float64), shares, _RIDGE)
    fused = design @ best
    if separable := bool(fused[labels].min() >= fused[~labels].max() and np.ptp(fused) > 1):
        # The best weights are infinite. Platt's targets allow for the error that the next trial may bring.
        best = regress(design, np.where(labels, 1 - 1 / (genuines + 2), 1 / (impostors + 2)), shares, _RIDGE)
    weights = best[:-1] / spread
    offset = float(best[-1] - weights @ centre - logit(prior))
    return Fusion(tuple(weights.tolist()), offset, tuple(map(tuple, ranges.tolist())), separable)


def _table(scores: ArrayLike) -> Floats:
    table = np.asarray(scores, np.float64)
    return table[:, None] if table.ndim == 1 else table


def _finite(table: Floats, ranges: Floats) -> Floats:
    return np.where(abs(table) >= HUGE, np.clip(table, *ranges.T), table)
