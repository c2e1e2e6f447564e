"""Fitting the parts of a calibration, by the least Cllr."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.arrays import Booleans, Floats
from engine.errors import InputError
from engine.systems.calibration import CalibrationTrials, Doubt, Familiar, ScoreMap

_RIDGE = 1e-4  # keeps the fit finite when the trials separate completely, and at 0 what never varies
_KNOTS = (0.1, 0.4, 0.7, 0.9)  # quantiles of the scores
_LEAST_SLOPE = 0.02  # a higher score always counts for something, so that the curve keeps the ranking
_LEAST_SPREAD = 0.02  # of a trait, which is a logarithm
_FALSE_FOR_EACH_TRUE = 4


class Claims(NamedTuple):
    trials: CalibrationTrials
    genuine: Booleans
    weight: float = 1.0
    """Half goes to the true claims, and half to the false."""

    def against_lookalikes(self, among: int) -> "Claims":
        """With only the false claims that score highest, one `among` so many."""
        scores = self.trials.scores
        kept = self.genuine | (scores >= np.quantile(scores[~self.genuine], 1 - 1 / among))
        return Claims(self.trials.take(kept), self.genuine[kept], self.weight)

    def thinned(self) -> "Claims":
        """With false claims at even steps of their rank. All of them would add time and change nothing."""
        false = np.flatnonzero(~self.genuine)
        count = min(len(false), _FALSE_FOR_EACH_TRUE * int(self.genuine.sum()))
        ranks = ((np.arange(count) + 0.5) * len(false) / count).astype(int)
        kept = self.genuine.copy()
        kept[false[self.trials.scores[false].argsort()[ranks]]] = True
        return Claims(self.trials.take(kept), self.genuine[kept], self.weight)


class Prior(NamedTuple):
    """What is assumed before the claims speak."""

    ridge: float = _RIDGE
    least_doubt: float = 0.0
    """The lowest rate at which trust falls with a flaw."""

    @classmethod
    def for_one_database(cls, people: int) -> "Prior":
        """A few people cannot settle the cues' weights, and one place cannot show what a flaw costs."""
        return cls(max(0.3 / people, _RIDGE), 1.5)


BROAD = Prior()


def fit_map(
    groups: Sequence[Claims], curved: bool, doubt: Doubt | None = None, prior: Prior = BROAD
) -> tuple[ScoreMap, Doubt]:
    """Without a `doubt`, that is fitted too."""
    from scipy.optimize import minimize
    from scipy.special import expit

    if not groups or any(each.genuine.all() or not each.genuine.any() for each in groups):
        raise InputError(
            "Calibration needs true and false claims: two people or more, with two pictures each."
        )
    trials = CalibrationTrials.joined([each.trials for each in groups])
    sign = np.concatenate([np.where(each.genuine, 1.0, -1.0) for each in groups])
    share = np.concatenate([w * np.where(g, 1 / g.sum(), 1 / (~g).sum()) for _, g, w in groups])
    share /= share.sum()
    knots = (
        np.unique(np.quantile(trials.scores, _KNOTS, weights=share, method="inverted_cdf")).tolist() * curved
    )
    measures = np.column_stack([trials.ramps(knots), trials.cues])
    # Centred and scaled for the optimiser. The offset, which coverage multiplies too, takes the centre back.
    centre = share @ measures / max(share @ trials.coverage, 1e-9)
    measures = measures - trials.coverage[:, None] * centre
    spread = np.sqrt(share @ measures**2)
    spread = np.where(spread > 1e-9, spread, 1.0)
    terms = np.column_stack([measures / spread, trials.coverage, trials.coverage[:, None] * trials.counts])
    width, flaws, given = len(spread), trials.quality_losses.shape[-1], doubt or Doubt()
    shared, worse = trials.quality_losses.swapaxes(0, 1)
    edges = np.cumsum([width + 3, 2, flaws])
    # The overall offset is free, and an exponent needs a firmer hand than a weight.
    ridge = prior.ridge * np.concatenate([np.ones(width), [0, 1, 1, 10, 10], np.full(2 * flaws, 0.1)])

    def cost(parameters: Floats) -> tuple[float, Floats]:
        weights, growth, for_claim, against_claim = np.split(parameters, edges)
        plain = terms @ weights
        gain = np.exp(trials.counts @ growth) * Doubt(for_claim.tolist(), against_claim.tolist()).trust(
            trials.quality_losses, plain
        )
        llr = gain * plain
        pull = -sign * share * expit(-sign * llr)
        rates = -(pull * llr.clip(min=0)) @ shared, -(pull * llr.clip(max=0)) @ worse
        gradient = np.concatenate([(pull * gain) @ terms, (pull * llr) @ trials.counts, *rates])
        return float(
            share @ np.logaddexp(0, -sign * llr) + ridge @ parameters**2 / 2
        ), gradient + ridge * parameters

    rates, ramps = [*given.for_claim, *given.against_claim], len(knots) + 1
    bounds = [
        *[(_LEAST_SLOPE, None)] * ramps,
        *[(None, None)] * (width - ramps + 3),
        *[(-3, 3)] * 2,
        *[(rate, rate) if doubt else (prior.least_doubt, 6) for rate in rates],
    ]
    start = np.concatenate([np.full(ramps, 0.5), np.zeros(width - ramps + 5), rates])
    options = {"ftol": 1e-10, "gtol": 1e-7, "maxiter": 400, "maxcor": 30}
    best = minimize(cost, start, jac=True, bounds=bounds, method="L-BFGS-B", options=options).x
    linear, growth, for_claim, against_claim = np.split(best, edges)
    weights, offsets = linear[:width] / spread, linear[width:]
    offsets[0] -= weights @ centre
    fitted = ScoreMap(
        knots, weights[:ramps].tolist(), weights[ramps:].tolist(), growth.tolist(), offsets.tolist()
    )
    return fitted, Doubt(for_claim.tolist(), against_claim.tolist())


def fit_familiar(traits: Floats) -> Familiar:
    """From the (n, k) traits of faces as they came."""
    if not traits.size:
        return Familiar()
    centre = traits.mean(axis=0, dtype=np.float64)
    covariance = (traits - centre).T @ (traits - centre) / len(traits) + _LEAST_SPREAD**2 * np.eye(
        len(centre)
    )
    whitening = np.linalg.inv(np.linalg.cholesky(covariance)).T
    reach = max(float(np.quantile(np.linalg.norm((traits - centre) @ whitening, axis=1), 0.99)), 3.0)
    return Familiar(centre.tolist(), (whitening / reach).tolist())
