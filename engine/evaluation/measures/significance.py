"""95% intervals and tests that take trials as independent, and a bootstrap over people."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import betaincinv, ndtr, ndtri

from engine.arrays import Booleans, Floats
from engine.errors import InputError
from engine.evaluation.measures.breakdown import counted
from engine.evaluation.measures.verification import Rates
from engine.files.scores.score_set import CLAIMED, PRESENTED, ScoreSet

LEVEL = 0.95
_TAILS = ((1 - LEVEL) / 2, (1 + LEVEL) / 2)
_DEVIATE = float(ndtri(_TAILS[1]))
_FEW = 10  # errors, below which the normal approximation is too narrow
_REPLICATES = 1000
_REPLICATES_AT_ONCE = 50


class Interval(NamedTuple):
    low: float
    high: float


def rate_interval(errors: int, trials: int) -> Interval:
    """Clopper and Pearson's exact interval, which stays honest where no error was seen."""
    return Interval(*map(float, exact_ends(np.asarray(errors), trials)))


def exact_ends(errors: np.ndarray, trials: Any) -> tuple[Floats, Floats]:
    """The numbers need not be whole."""
    low = betaincinv(np.where(errors > 0, errors, 1), trials - errors + 1, _TAILS[0])
    high = betaincinv(errors + 1, np.where(errors < trials, trials - errors, 1), _TAILS[1])
    return np.where(errors > 0, low, 0.0), np.where(errors < trials, high, 1.0)


def error_variance(fmr: ArrayLike, fnmr: ArrayLike, counts: tuple[int, int], beta: ArrayLike = 0.5) -> Floats:
    """Of beta FMR + (1 - beta) FNMR over independent (impostor, genuine) trials: Bengio and Mariéthoz."""
    across, down, weight = np.asarray(fmr), np.asarray(fnmr), np.asarray(beta)
    return weight**2 * across * (1 - across) / counts[0] + (1 - weight) ** 2 * down * (1 - down) / counts[1]


def error_band(
    fmr: ArrayLike, fnmr: ArrayLike, counts: tuple[int, int], beta: ArrayLike = 0.5
) -> tuple[Floats, Floats]:
    """The interval of beta FMR + (1 - beta) FNMR. The two rates' reaches add in squares, down and up.

    With many errors of both kinds that is the normal interval of `error_variance`.
    """
    across, down, weight = np.asarray(fmr), np.asarray(fnmr), np.asarray(beta)
    reaches = zip(_reaches(across, counts[0]), _reaches(down, counts[1]), strict=True)
    below, above = (np.hypot(weight * one, (1 - weight) * other) for one, other in reaches)
    error = weight * across + (1 - weight) * down
    return np.clip(error - below, 0, 1), np.clip(error + above, 0, 1)


def _reaches(rate: Floats, trials: int) -> tuple[Floats, Floats]:
    errors = np.rint(rate * trials)
    low, high = exact_ends(errors, trials)
    normal, few = _DEVIATE * np.sqrt(rate * (1 - rate) / trials), np.minimum(errors, trials - errors) < _FEW
    return np.where(few, rate - low, normal), np.where(few, high - rate, normal)


def hter_variance(rates: Rates) -> float:
    return float(error_variance(rates.fmr, rates.fnmr, (rates.impostors, rates.genuines)))


def hter_interval(rates: Rates) -> Interval:
    return Interval(*map(float, error_band(rates.fmr, rates.fnmr, (rates.impostors, rates.genuines))))


def confidence_of_difference(difference: ArrayLike, variance: ArrayLike) -> Floats:
    """2 Phi(|difference| / sigma) - 1, where `variance` is the sum of the two systems' variances."""
    return 2 * ndtr(np.abs(difference) / np.sqrt(np.maximum(variance, 1e-300))) - 1


def hter_confidence(first: Rates, second: Rates) -> float:
    variance = hter_variance(first) + hter_variance(second)
    return float(confidence_of_difference(first.hter - second.hter, variance))


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """HTER over people drawn again with replacement. Equal people and seeds give equal draws."""

    people: tuple[str, ...]
    seed: int
    hters: Floats
    """NaN for a draw that lacks one kind of trial."""
    rates: Rates
    """Of all the trials."""

    @property
    def interval(self) -> Interval:
        """Draws that agree, as they do without errors, show nothing: the trials' own interval stands in."""
        low, high = np.nanquantile(self.hters, _TAILS).tolist()
        return hter_interval(self.rates) if high - low < 1e-12 else Interval(low, high)

    def confidence_of_difference(self, other: "Bootstrap") -> float | None:
        """From draws of the same people for both systems, or None if they were tried on different people."""
        if (self.people, self.seed) != (other.people, other.seed):
            return None
        differences = self.hters - other.hters
        differences = differences[~np.isnan(differences)]
        return float(abs(np.sign(differences).mean()))


def names_people(scores: ScoreSet) -> bool:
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
    return Bootstrap(tuple(people), seed, np.concatenate(hters), counted(scores, threshold))
