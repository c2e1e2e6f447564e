"""95% intervals over people, whose trials are not independent. Where nobody is named, they are over trials.

A rate's variance follows from each person's surplus of errors: a cluster-robust estimate, in which an
impostor trial belongs to both of its people. It gives the number of independent trials that would tell as
much, and the interval is the exact one of that number, as Korn and Graubard proposed for surveys.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtr, stdtrit

from engine.arrays import Floats, Integers
from engine.errors import InputError
from engine.evaluation.measures.breakdown import counted
from engine.evaluation.measures.significance import (
    LEVEL,
    Interval,
    exact_ends,
    hter_interval,
    names_people,
    rate_interval,
)
from engine.evaluation.measures.verification import Rates, Trials, fnmr_at_fmr
from engine.files.names import comparable
from engine.files.scores.score_set import CLAIMED, PRESENTED, ScoreSet

_TRIALS_A_BLOCK, _MOST_BLOCKS, _MOST_TALLIES = 20_000, 255, 2_000_000
_SORTED_AT_ONCE = 1 << 18
_UPPER_TAIL = (1 + LEVEL) / 2


@dataclass(frozen=True)
class Intervals:
    """At one threshold."""

    fmr: Interval
    fnmr: Interval
    hter: Interval
    over_people: bool

    @classmethod
    def of_trials(cls, rates: Rates) -> Self:
        """As if trials were independent: Clopper and Pearson's, and for HTER Bengio and Mariéthoz's."""
        unknown = Interval(np.nan, np.nan)
        return cls(
            rate_interval(rates.false_matches, rates.impostors) if rates.impostors else unknown,
            rate_interval(rates.false_non_matches, rates.genuines) if rates.genuines else unknown,
            unknown if np.isnan(rates.hter) else hter_interval(rates),
            over_people=False,
        )


@dataclass(frozen=True, eq=False)
class Bands:
    """At several thresholds. The first axis of each array is FMR, then FNMR."""

    rates: Floats
    low: Floats
    high: Floats
    correlation: Floats
    """Between the two rates, at each threshold."""

    def weighted(self, beta: ArrayLike = 0.5) -> tuple[Floats, Floats]:
        """The interval of beta FMR + (1 - beta) FNMR. The two rates' reaches add as errors do."""
        weights = np.array([beta, 1 - np.asarray(beta)]).reshape(2, -1)
        below, above = (
            np.sqrt(one**2 + other**2 + 2 * self.correlation * one * other)
            for one, other in (weights * (self.rates - self.low), weights * (self.high - self.rates))
        )
        error = (weights * self.rates).sum(axis=0)
        return np.clip(error - below, 0, 1), np.clip(error + above, 0, 1)


class PersonErrors:
    """Each person's errors at any threshold. Tallies by blocks of scores make that quick among millions."""

    def __init__(self, scores: ScoreSet) -> None:
        self._scores = scores
        sides = [scores.columns[name] for name in (CLAIMED, PRESENTED)]
        names = pa.concat_arrays([side.labels for side in sides]).dictionary_encode()
        self.people: pa.Array = comparable(names.dictionary, keep_case=True)
        numbers = np.split(names.indices.to_numpy(), [len(sides[0].labels)])
        self._sides = [(number, side.codes) for number, side in zip(numbers, sides, strict=True)]
        count = min(len(scores) // _TRIALS_A_BLOCK, _MOST_BLOCKS, _MOST_TALLIES // len(self.people))
        sample = scores.scores[:: len(scores) // _TRIALS_A_BLOCK + 1]
        sample = sample[abs(sample) < 1e30]
        low, high = np.quantile(sample, [0.001, 0.999]).tolist() if len(sample) else (0.0, 0.0)
        self._low, self._last = low, max(count - 1, 0)
        self._scale = self._last / (high - low) if high - low > 1e-30 and self._last else 1.0
        self._members = self._trials_by_block()
        self._below = np.cumsum([self._tally(each) for each in (np.arange(0), *self._members)], axis=0)
        self._totals = self._below[-1]
        self._trials = self._totals.sum(axis=1) / [2, 1]

    def intervals(self, threshold: float) -> Intervals:
        bands = self.bands([threshold])
        fmr, fnmr = (Interval(*ends) for ends in np.hstack([bands.low, bands.high]).tolist())
        return Intervals(fmr, fnmr, Interval(*np.concatenate(bands.weighted()).tolist()), over_people=True)

    def bands(self, thresholds: Sequence[float] | Floats) -> Bands:
        distinct, places = np.unique(thresholds, return_inverse=True)
        found = [(rates, surplus @ surplus.T) for rates, surplus in map(self._surplus, distinct.tolist())]
        rates, products = (np.array(part)[places] for part in zip(*found, strict=True))
        people = np.count_nonzero(self._totals, axis=1)
        with np.errstate(invalid="ignore", divide="ignore"):
            independent = rates * (1 - rates) / self._trials
            # A trial with two people stands twice in the sum of squares.
            variances = products.diagonal(axis1=1, axis2=2) * people / (people - 1) - [1, 0] * independent
            widening = np.fmax(np.where(independent > 0, variances / independent, 1), 1)
            few_people = (stdtrit(people - 1, _UPPER_TAIL) / ndtri(_UPPER_TAIL)) ** 2
            effective = self._trials / np.where(people > 1, widening * few_people, 1)
            correlation = products[:, 0, 1] / np.sqrt((widening * independent).prod(axis=1))
            low, high = np.where(np.isnan(rates), np.nan, exact_ends(rates * effective, effective))
        return Bands(rates.T, low.T, high.T, np.nan_to_num(correlation, posinf=0).clip(0, 1))

    def confidence(self, other: "PersonErrors", thresholds: tuple[float, float], beta: float = 0.5) -> float:
        """That the two weighted errors differ. What a person does to both systems alike cancels."""
        weights = np.array([beta, 1 - beta])
        (rates, ours), (other_rates, theirs) = self._surplus(thresholds[0]), other._surplus(thresholds[1])
        twin = pc.index_in(other.people, self.people).fill_null(-1).to_numpy()
        ours, theirs = weights @ ours, weights @ theirs
        ours[twin[twin >= 0]] -= theirs[twin >= 0]
        people = max(min(int(np.count_nonzero(each._totals[1])) for each in (self, other)), 2)
        variance = (ours @ ours + theirs[twin < 0] @ theirs[twin < 0]) * people / (people - 1)
        difference = abs(weights @ (rates - other_rates))
        return float(2 * stdtr(people - 1, difference / np.sqrt(max(variance, 1e-300))) - 1)

    def _surplus(self, threshold: float) -> tuple[Floats, Floats]:
        """FMR and FNMR, and (2, people): what each person's errors beyond their share add to them."""
        block = int(self._block_of(np.array([threshold]))[0])
        members = self._members[block]
        below = self._below[block] + self._tally(members[self._scores.scores.take(members) < threshold])
        errors = np.array([self._totals[0] - below[0], below[1]])
        with np.errstate(invalid="ignore"):
            rates = errors.sum(axis=1) / self._totals.sum(axis=1)
            return rates, (errors - rates[:, None] * self._totals) / self._trials[:, None]

    def _trials_by_block(self) -> list[Integers]:
        """Sorted in batches, since all at once would take twice the memory of the scores."""
        batches = []
        for start in range(0, len(self._scores), _SORTED_AT_ONCE):
            blocks = self._block_of(self._scores.scores[start : start + _SORTED_AT_ONCE])
            order = blocks.argsort(kind="stable").astype(np.int32) + start
            batches.append(np.split(order, np.bincount(blocks, minlength=self._last + 1).cumsum()))
        return [np.concatenate([batch[block] for batch in batches]) for block in range(self._last + 1)]

    def _block_of(self, scores: Floats) -> Integers:
        """It never falls as the score rises. Failures get a block beyond the last."""
        with np.errstate(over="ignore"):
            places = scores - self._low
            places *= self._scale
        return np.fmin(places.clip(0, self._last, out=places), self._last + 1, out=places).astype(np.uint8)

    def _tally(self, trials: Integers) -> Integers:
        """(2, people): in how many of these impostor trials, and of these genuine ones, each takes part."""
        trials, tally = trials.astype(np.intp), np.zeros((2, len(self.people)), np.int64)
        genuine = trials[self._scores.genuine.take(trials)]
        for numbers, codes in self._sides:
            own = np.bincount(codes.take(genuine), minlength=len(numbers))
            tally[0, numbers] += np.bincount(codes.take(trials), minlength=len(numbers)) - own
            tally[1, numbers] += own
        tally[1] //= 2  # a genuine trial has its person on both sides
        return tally


def fnmr_at_fmr_interval(trials: Trials, fmr: float, at_its_threshold: Intervals) -> Interval:
    """The threshold of an FMR is uncertain too. What FNMR does across that FMR's interval adds in squares."""
    fnmr, (low, high) = fnmr_at_fmr(trials, fmr), at_its_threshold.fnmr
    stricter, looser = (fnmr_at_fmr(trials, end) for end in at_its_threshold.fmr)
    below, above = np.hypot(
        [fnmr - low, high - fnmr], [max(fnmr - looser, 0), max(stricter - fnmr, 0)]
    ).tolist()
    return Interval(max(fnmr - below, 0.0), min(fnmr + above, 1.0))


def intervals_of(scores: ScoreSet, threshold: float) -> Intervals:
    """Over people if the scores name them."""
    if names_people(scores):
        return PersonErrors(scores).intervals(threshold)
    return Intervals.of_trials(counted(scores, threshold))


def people_intervals(scores: ScoreSet, threshold: float) -> Intervals:
    """The 95% intervals over people of `.fmr`, `.fnmr` and `.hter`, each as (low, high)."""
    if not names_people(scores):
        raise InputError("An interval over people needs scores that name them: 4 or 5 columns, or CSV.")
    return PersonErrors(scores).intervals(threshold)
