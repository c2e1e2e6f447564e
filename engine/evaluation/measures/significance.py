"""95% intervals and tests that take trials as independent, and a bootstrap over people."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import betaincinv, ndtr, ndtri

from engine.arrays import Booleans, Floats
from engine.errors import InputError
from engine.evaluation.measures.breakdown import count_errors
from engine.evaluation.measures.verification import Rates
from engine.files.scores.score_set import CLAIMED, PRESENTED, ScoreSet

LEVEL = 0.95
_TAILS = ((1 - LEVEL) / 2, (1 + LEVEL) / 2)
_DEVIATE = float(ndtri(_TAILS[1]))
_FEW_ERRORS = 10  # with fewer errors, the normal approximation's interval is too narrow
_REPLICATES = 1000
_REPLICATES_AT_ONCE = 50


class Interval(NamedTuple):
    low: float
    high: float


def rate_interval(errors: int, trials: int) -> Interval:
    """Clopper and Pearson's exact interval, which is valid even if there are no errors."""
    return Interval(*map(float, clopper_pearson(np.asarray(errors), trials)))


def clopper_pearson(errors: np.ndarray, trials: Any) -> tuple[Floats, Floats]:
    """The ends of Clopper and Pearson's interval. The counts need not be whole numbers."""
    low = betaincinv(np.where(errors > 0, errors, 1), trials - errors + 1, _TAILS[0])
    high = betaincinv(errors + 1, np.where(errors < trials, trials - errors, 1), _TAILS[1])
    return np.where(errors > 0, low, 0.0), np.where(errors < trials, high, 1.0)


def error_variance(fmr: ArrayLike, fnmr: ArrayLike, counts: tuple[int, int], beta: ArrayLike = 0.5) -> Floats:
    """Bengio and Mariéthoz's variance of beta FMR + (1 - beta) FNMR, for (impostor, genuine) `counts`."""
    fmrs, fnmrs, weight = np.asarray(fmr), np.asarray(fnmr), np.asarray(beta)
    return weight**2 * fmrs * (1 - fmrs) / counts[0] + (1 - weight) ** 2 * fnmrs * (1 - fnmrs) / counts[1]


def error_band(
    fmr: ArrayLike, fnmr: ArrayLike, counts: tuple[int, int], beta: ArrayLike = 0.5
) -> tuple[Floats, Floats]:
    """The interval of beta FMR + (1 - beta) FNMR. The two rates' margins add in quadrature on each side.

    With many errors of both kinds, this is the normal interval that follows from `error_variance`.
    """
    fmrs, fnmrs, weight = np.asarray(fmr), np.asarray(fnmr), np.asarray(beta)
    margins = zip(_margins(fmrs, counts[0]), _margins(fnmrs, counts[1]), strict=True)
    below, above = (np.hypot(weight * one, (1 - weight) * other) for one, other in margins)
    error = weight * fmrs + (1 - weight) * fnmrs
    return np.clip(error - below, 0, 1), np.clip(error + above, 0, 1)


def _margins(rate: Floats, trials: int) -> tuple[Floats, Floats]:
    """How far a rate's interval extends below and above it: exact for few errors, otherwise normal."""
    errors = np.rint(rate * trials)
    low, high = clopper_pearson(errors, trials)
    normal, few = (
        _DEVIATE * np.sqrt(rate * (1 - rate) / trials),
        np.minimum(errors, trials - errors) < _FEW_ERRORS,
    )
    return np.where(few, rate - low, normal), np.where(few, high - rate, normal)


def hter_variance(rates: Rates) -> float:
    return float(error_variance(rates.fmr, rates.fnmr, (rates.impostors, rates.genuines)))


def hter_interval(rates: Rates) -> Interval:
    """Compute Bengio and Mariéthoz's 95% interval of the HTER, which takes trials as independent.

    A rate with fewer than 10 errors, or 10 successes, contributes its exact interval instead of the normal
    one.

    Parameters
    ----------
    rates : Rates
        The errors at one threshold, as `rates` returns them.

    Returns
    -------
    Interval
        The named tuple (low, high).

    Examples
    --------
    >>> from engine import Trials, hter_interval, rates
    >>> trials = Trials.of(impostor=[-1] * 80 + [1] * 20, genuine=[-1] * 20 + [1] * 80)
    >>> [round(end, 3) for end in hter_interval(rates(trials, threshold=0))]
    [0.145, 0.255]
    """
    return Interval(*map(float, error_band(rates.fmr, rates.fnmr, (rates.impostors, rates.genuines))))


def confidence_of_difference(difference: ArrayLike, variance: ArrayLike) -> Floats:
    """2 Phi(|difference| / sigma) - 1, where `variance` is the sum of the two systems' variances."""
    return 2 * ndtr(np.abs(difference) / np.sqrt(np.maximum(variance, 1e-300))) - 1


def hter_confidence(first: Rates, second: Rates) -> float:
    variance = hter_variance(first) + hter_variance(second)
    return float(confidence_of_difference(first.hter - second.hter, variance))


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """HTERs of people resampled with replacement. The same people and seed give the same draws."""

    people: tuple[str, ...]
    seed: int
    hters: Floats
    """NaN for a draw that lacks one kind of trial."""
    rates: Rates
    """The rates of all the trials, without resampling."""

    @property
    def interval(self) -> Interval:
        """The percentile interval, or the interval over trials if the draws agree, as without errors."""
        low, high = np.nanquantile(self.hters, _TAILS).tolist()
        return hter_interval(self.rates) if high - low < 1e-12 else Interval(low, high)

    def confidence_of_difference(self, other: "Bootstrap") -> float | None:
        """The confidence that two HTERs differ, from paired draws. None if the people or seeds differ."""
        if (self.people, self.seed) != (other.people, other.seed):
            return None
        differences = self.hters - other.hters
        differences = differences[~np.isnan(differences)]
        return float(abs(np.sign(differences).mean()))


def names_people(scores: ScoreSet) -> bool:
    """Whether the scores have ids on both sides, and more than one claimed id."""
    return {CLAIMED, PRESENTED} <= scores.columns.keys() and len(scores.columns[CLAIMED].labels) > 1


def bootstrap_people(scores: ScoreSet, threshold: float, seed: int = 0) -> Bootstrap:
    """A genuine trial counts as often as its person is drawn, an impostor trial as often as its pair is."""
    if not names_people(scores):
        raise InputError("A bootstrap over people needs scores that name them: 4 or 5 columns, or CSV.")
    sides = [scores.columns[name] for name in (CLAIMED, PRESENTED)]
    people = sorted({name for side in sides for name in side.labels.tolist()})
    places = {name: place for place, name in enumerate(people)}
    claimed, presented = (
        np.array([places[name] for name in side.labels.tolist()], np.int32)[side.codes] for side in sides
    )

    def pairs(chosen: Booleans) -> sparse.csr_array:
        entries = (np.ones(chosen.sum(), np.int32), (claimed[chosen], presented[chosen]))
        return sparse.csr_array(entries, shape=(len(people), len(people)))

    accepted, rejected = scores.scores >= threshold, scores.scores < threshold
    impostor = [pairs(~scores.genuine & chosen) for chosen in (accepted, accepted | rejected)]
    genuine = [pairs(scores.genuine & chosen).diagonal() for chosen in (rejected, accepted | rejected)]
    random = np.random.default_rng(seed)
    hters = []
    for _ in range(_REPLICATES // _REPLICATES_AT_ONCE):
        drawn = random.multinomial(len(people), np.full(len(people), 1 / len(people)), _REPLICATES_AT_ONCE).T
        false_matches, impostors = ((drawn * (counts @ drawn)).sum(axis=0) for counts in impostor)
        false_non_matches, genuines = (counts @ drawn for counts in genuine)
        with np.errstate(invalid="ignore"):
            hters.append((false_matches / impostors + false_non_matches / genuines) / 2)
    return Bootstrap(tuple(people), seed, np.concatenate(hters), count_errors(scores, threshold))
