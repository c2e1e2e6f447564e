"""The detection cost of NIST's evaluations, and the Bayes error curves that BOSARIS draws from it."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Floats
from engine.errors import InputError
from engine.evaluation.measures.verification import Trials

_LONGEST_ODDS = 200.0  # natural logarithm; far beyond any use, and short of overflow


@dataclass(frozen=True)
class Costs:
    """An application: how likely a claim is to be true, and what a miss and a false accept cost."""

    p_target: float = 0.01
    c_miss: float = 1.0
    c_fa: float = 1.0

    def __post_init__(self) -> None:
        if not (0 < self.p_target < 1 and self.c_miss > 0 and self.c_fa > 0):
            raise InputError("The prior of a true claim must lie between 0 and 1, and both costs above 0.")
        if not abs(self.log_odds) < _LONGEST_ODDS:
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
    """Costs by prior log odds, where deciding by the prior alone costs 1."""

    log_odds: Floats
    actual: Floats
    minimum: Floats


def bayes_error(trials: Trials, log_odds: ArrayLike) -> BayesError:
    odds = np.atleast_1d(np.asarray(log_odds, np.float64))
    per_false_match, per_miss = np.exp(np.maximum(-odds, 0)), np.exp(np.maximum(odds, 0))
    fmr, fnmr = trials.error_rates(-odds)
    false_matches, misses = trials.hull
    at_vertices = np.outer(per_false_match, false_matches / len(trials.impostor))
    at_vertices += np.outer(per_miss, misses / len(trials.genuine))
    return BayesError(odds, per_false_match * fmr + per_miss * fnmr, at_vertices.min(axis=1))


def min_dcf(trials: Trials, costs: Costs = DEFAULT_COSTS) -> float:
    """The normalised detection cost at the best threshold for these very trials."""
    return float(bayes_error(trials, costs.log_odds).minimum[0])


def act_dcf(trials: Trials, costs: Costs = DEFAULT_COSTS) -> float:
    """The normalised detection cost at Bayes' threshold, with the scores as log-likelihood ratios."""
    return float(bayes_error(trials, costs.log_odds).actual[0])
