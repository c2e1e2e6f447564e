"""The detection cost of NIST's evaluations, and the Bayes error curves that BOSARIS draws from it."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Floats
from engine.errors import InputError
from engine.evaluation.measures.verification import Trials

_LARGEST_LOG_ODDS = 200.0  # far beyond any practical use, and too small for exp to overflow


@dataclass(frozen=True)
class Costs:
    """The parameters of the detection cost function (DCF).

    Parameters
    ----------
    p_target : float, default 0.01
        The prior probability that a claim is true, strictly between 0 and 1.
    c_miss, c_fa : float, default 1
        The positive costs of a false reject and of a false accept.

    Raises
    ------
    InputError
        If a value is out of range, or so extreme that one kind of error has no weight.

    Examples
    --------
    >>> from engine import Costs
    >>> round(Costs(p_target=0.05).threshold, 2)
    2.94
    """

    p_target: float = 0.01
    c_miss: float = 1.0
    c_fa: float = 1.0

    def __post_init__(self) -> None:
        if not (0 < self.p_target < 1 and self.c_miss > 0 and self.c_fa > 0):
            raise InputError("The prior of a true claim must lie between 0 and 1, and both costs above 0.")
        if not abs(self.log_odds) < _LARGEST_LOG_ODDS:
            raise InputError("The prior and the costs leave one kind of error no weight. Bring them closer.")

    @property
    def log_odds(self) -> float:
        """The prior log odds that lead to the same decisions at equal costs."""
        prior = math.log(self.p_target) - math.log1p(-self.p_target)
        return prior + math.log(self.c_miss) - math.log(self.c_fa)

    @property
    def threshold(self) -> float:
        """Bayes' threshold for natural-log likelihood ratios."""
        return 0.0 - self.log_odds

    def __str__(self) -> str:
        costs = f", costs {self.c_miss:g} and {self.c_fa:g}" if self.c_miss != self.c_fa else ""
        return f"prior {self.p_target:g}{costs}"


DEFAULT_COSTS = Costs()


@dataclass(frozen=True, eq=False)
class BayesError:
    """Normalised detection costs at each prior log odds. Deciding by the prior alone costs 1."""

    log_odds: Floats
    actual: Floats
    minimum: Floats


def bayes_error(trials: Trials, log_odds: ArrayLike) -> BayesError:
    """Compute the normalised Bayes error over a range of priors.

    Parameters
    ----------
    trials : Trials
        The scores, taken as natural-log likelihood ratios.
    log_odds : float or array_like of shape (n,)
        The prior log odds of a true claim.

    Returns
    -------
    BayesError
        `actual`, the cost at Bayes' threshold, `minimum`, the cost at the best threshold, and `log_odds`,
        each of shape (n,). Deciding by the prior alone costs 1.

    Examples
    --------
    >>> from engine import Trials, bayes_error
    >>> trials = Trials.of(impostor=[-3, -2, -1, 1], genuine=[0, 2, 3, 4])
    >>> bayes_error(trials, [0.0, -2.5]).actual.tolist()
    [0.25, 0.5]
    """
    odds = np.atleast_1d(np.asarray(log_odds, np.float64))
    per_false_match, per_miss = np.exp(np.maximum(-odds, 0)), np.exp(np.maximum(odds, 0))
    fmr, fnmr = trials.error_rates(-odds)
    false_matches, misses = trials.hull
    at_vertices = np.outer(per_false_match, false_matches / len(trials.impostor))
    at_vertices += np.outer(per_miss, misses / len(trials.genuine))
    return BayesError(odds, per_false_match * fmr + per_miss * fnmr, at_vertices.min(axis=1))


def min_dcf(trials: Trials, costs: Costs = DEFAULT_COSTS) -> float:
    """Compute the normalised detection cost at the threshold that is best for these trials.

    Parameters
    ----------
    trials : Trials
        The impostor and genuine scores.
    costs : Costs, optional
        The prior and the costs of errors.

    Returns
    -------
    float
        The cost, from 0 to 1. Deciding by the prior alone costs 1.

    Examples
    --------
    >>> from engine import Costs, Trials, min_dcf
    >>> trials = Trials.of(impostor=[-3, -2, -1, 1], genuine=[0, 2, 3, 4])
    >>> min_dcf(trials, Costs(p_target=0.05))
    0.25
    """
    return float(bayes_error(trials, costs.log_odds).minimum[0])


def act_dcf(trials: Trials, costs: Costs = DEFAULT_COSTS) -> float:
    """Compute the normalised detection cost at Bayes' threshold.

    Parameters
    ----------
    trials : Trials
        The scores, taken as natural-log likelihood ratios.
    costs : Costs, optional
        The prior and the costs of errors.

    Returns
    -------
    float
        The cost. It exceeds `min_dcf` by the loss from poor calibration, and may exceed 1.

    Examples
    --------
    >>> from engine import Costs, Trials, act_dcf
    >>> trials = Trials.of(impostor=[-3, -2, -1, 1], genuine=[0, 2, 3, 4])
    >>> act_dcf(trials, Costs(p_target=0.05))
    0.5
    """
    return float(bayes_error(trials, costs.log_odds).actual[0])
