"""Fitting the parts of a calibration by minimising Cllr."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.arrays import Booleans, Floats
from engine.errors import InputError
from engine.systems.calibration import CalibrationTrials, Doubt, Familiar, ScoreMap

_RIDGE = 1e-4  # keeps the fit finite when the trials separate completely, and a constant input's weight at 0
_KNOTS = (0.1, 0.4, 0.7, 0.9)  # quantiles of the scores
_LEAST_SLOPE = 0.02  # keeps the curve strictly increasing, so that it preserves the ranking
_LEAST_SPREAD = 0.02  # a floor on the standard deviation of a trait, which is a logarithm
_FALSE_FOR_EACH_TRUE = 4


class Claims(NamedTuple):
    trials: CalibrationTrials
    genuine: Booleans
    weight: float = 1.0
    """The total weight of these claims, split equally between genuine and impostor claims."""

    def against_lookalikes(self, among: int) -> "Claims":
        """Keep the genuine claims, and the highest-scoring 1 / `among` of the impostor claims."""
        scores = self.trials.scores
        kept = self.genuine | (scores >= np.quantile(scores[~self.genuine], 1 - 1 / among))
        return Claims(self.trials.take(kept), self.genuine[kept], self.weight)

    def thinned(self) -> "Claims":
        """Subsample the impostor claims at even steps of rank. More would add time and not change the fit."""
        impostors = np.flatnonzero(~self.genuine)
        count = min(len(impostors), _FALSE_FOR_EACH_TRUE * int(self.genuine.sum()))
        ranks = ((np.arange(count) + 0.5) * len(impostors) / count).astype(int)
        kept = self.genuine.copy()
        kept[impostors[self.trials.scores[impostors].argsort()[ranks]]] = True
        return Claims(self.trials.take(kept), self.genuine[kept], self.weight)


class Prior(NamedTuple):
    """The regularisation of a calibration fit."""

    ridge: float = _RIDGE
    least_doubt: float = 0.0
    """A lower bound on the rate at which a quality loss shrinks the log ratio."""

    @classmethod
    def for_one_database(cls, people: int) -> "Prior":
        """Stronger regularisation, for one small database.

        A few people cannot determine the cues' weights, and one condition cannot show the cost of poor
        quality.
        """
        return cls(max(0.3 / people, _RIDGE), 1.5)


BROAD = Prior()


def fit_map(
    groups: Sequence[Claims], curved: bool, doubt: Doubt | None = None, prior: Prior = BROAD
) -> tuple[ScoreMap, Doubt]:
    """Fit the map from scores to log ratios. The quality rates `doubt` are fitted too, unless given.

    If `curved`, the map is piecewise linear in the score, and otherwise linear.
    """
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
    # Centred and scaled for the optimiser. The offset, which coverage also multiplies, absorbs the centre.
    centre = share @ measures / max(share @ trials.coverage, 1e-9)
    measures = measures - trials.coverage[:, None] * centre
    spread = np.sqrt(share @ measures**2)
    spread = np.where(spread > 1e-9, spread, 1.0)
    terms = np.column_stack([measures / spread, trials.coverage, trials.coverage[:, None] * trials.counts])
    width, n_factors = len(spread), trials.quality_losses.shape[-1]
    shared, worse = trials.quality_losses.swapaxes(0, 1)
    edges = np.cumsum([width + 3, 2, n_factors])
    # The overall offset is not penalised, and the exponents need stronger regularisation than the weights.
    ridge = prior.ridge * np.concatenate([np.ones(width), [0, 1, 1, 10, 10], np.full(2 * n_factors, 0.1)])

    def cost(parameters: Floats) -> tuple[float, Floats]:
        weights, growth, for_claim, against_claim = np.split(parameters, edges)
        unscaled = terms @ weights
        gain = np.exp(trials.counts @ growth) * Doubt(for_claim.tolist(), against_claim.tolist()).trust(
            trials.quality_losses, unscaled
        )
        llr = gain * unscaled
        llr_gradient = -sign * share * expit(-sign * llr)
        rates = -(llr_gradient * llr.clip(min=0)) @ shared, -(llr_gradient * llr.clip(max=0)) @ worse
        gradient = np.concatenate(
            [(llr_gradient * gain) @ terms, (llr_gradient * llr) @ trials.counts, *rates]
        )
        return float(
            share @ np.logaddexp(0, -sign * llr) + ridge @ parameters**2 / 2
        ), gradient + ridge * parameters

    rates = [*doubt.for_claim, *doubt.against_claim] if doubt else [0.0] * (2 * n_factors)
    ramps = len(knots) + 1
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
    """Fit a Gaussian to the (n, k) traits of undamaged faces, for detecting unusual ones."""
    if not traits.size:
        return Familiar()
    centre = traits.mean(axis=0, dtype=np.float64)
    covariance = (traits - centre).T @ (traits - centre) / len(traits) + _LEAST_SPREAD**2 * np.eye(
        len(centre)
    )
    whitening = np.linalg.inv(np.linalg.cholesky(covariance)).T
    reach = max(float(np.quantile(np.linalg.norm((traits - centre) @ whitening, axis=1), 0.99)), 3.0)
    return Familiar(centre.tolist(), (whitening / reach).tolist())
