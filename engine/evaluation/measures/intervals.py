"""95% intervals over people, whose trials are not independent. Without ids, the intervals are over trials.

A rate's variance is a cluster-robust estimate from each person's excess of errors over the average, in which
an impostor trial belongs to both of its people. That variance gives an effective number of independent
trials. The interval is Clopper and Pearson's for that number, as Korn and Graubard proposed for surveys.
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
from engine.evaluation.measures.breakdown import count_errors
from engine.evaluation.measures.significance import (
    LEVEL,
    Interval,
    clopper_pearson,
    hter_interval,
    names_people,
    rate_interval,
)
from engine.evaluation.measures.verification import Rates, Trials, fnmr_at_fmr
from engine.files.names import comparable
from engine.files.scores.score_set import CLAIMED, PRESENTED, ScoreSet

_TRIALS_PER_BLOCK, _MOST_BLOCKS, _MOST_TALLIES = 20_000, 255, 2_000_000
_SORTED_AT_ONCE = 1 << 18
_UPPER_TAIL = (1 + LEVEL) / 2


@dataclass(frozen=True)
class Intervals:
    """The 95% intervals of the error rates at one threshold."""

    fmr: Interval
    fnmr: Interval
    hter: Interval
    over_people: bool

    @classmethod
    def of_trials(cls, rates: Rates) -> Self:
        """Intervals for independent trials: Clopper and Pearson's, and for HTER Bengio and Mariéthoz's."""
        unknown = Interval(np.nan, np.nan)
        return cls(
            rate_interval(rates.false_matches, rates.impostors) if rates.impostors else unknown,
            rate_interval(rates.false_non_matches, rates.genuines) if rates.genuines else unknown,
            unknown if np.isnan(rates.hter) else hter_interval(rates),
            over_people=False,
        )


@dataclass(frozen=True, eq=False)
class Bands:
    """Rates and their intervals at several thresholds, as (2, thresholds) arrays: FMR, then FNMR."""

    rates: Floats
    low: Floats
    high: Floats
    correlation: Floats
    """(thresholds,): the correlation between FMR and FNMR."""

    def weighted(self, beta: ArrayLike = 0.5) -> tuple[Floats, Floats]:
        """The interval of beta FMR + (1 - beta) FNMR. The margins combine as correlated errors."""
        weights = np.array([beta, 1 - np.asarray(beta)]).reshape(2, -1)
        below, above = (
            np.sqrt(one**2 + other**2 + 2 * self.correlation * one * other)
            for one, other in (weights * (self.rates - self.low), weights * (self.high - self.rates))
        )
        error = (weights * self.rates).sum(axis=0)
        return np.clip(error - below, 0, 1), np.clip(error + above, 0, 1)


class PersonErrors:
    """Each person's errors at any threshold. Cumulative counts by blocks of scores make this fast."""

    def __init__(self, scores: ScoreSet) -> None:
        self._scores = scores
        sides = [scores.columns[name] for name in (CLAIMED, PRESENTED)]
        names = pa.concat_arrays([side.labels for side in sides]).dictionary_encode()
        self.people: pa.Array = comparable(names.dictionary, keep_case=True)
        numbers = np.split(names.indices.to_numpy(), [len(sides[0].labels)])
        self._sides = [(number, side.codes) for number, side in zip(numbers, sides, strict=True)]
        count = min(len(scores) // _TRIALS_PER_BLOCK, _MOST_BLOCKS, _MOST_TALLIES // len(self.people))
        sample = scores.scores[:: len(scores) // _TRIALS_PER_BLOCK + 1]
        sample = sample[abs(sample) < 1e30]
        low, high = np.quantile(sample, [0.001, 0.999]).tolist() if len(sample) else (0.0, 0.0)
        self._low, self._last = low, max(count - 1, 0)
        self._scale = self._last / (high - low) if high - low > 1e-30 and self._last else 1.0
        self._members = self._trials_by_block()
        self._below = np.cumsum([self._tally(members) for members in (np.arange(0), *self._members)], axis=0)
        self._totals = self._below[-1]
        self._trials = self._totals.sum(axis=1) / [2, 1]

    def intervals(self, threshold: float) -> Intervals:
        bands = self.bands([threshold])
        fmr, fnmr = (Interval(*ends) for ends in np.hstack([bands.low, bands.high]).tolist())
        return Intervals(fmr, fnmr, Interval(*np.concatenate(bands.weighted()).tolist()), over_people=True)

    def bands(self, thresholds: Sequence[float] | Floats) -> Bands:
        distinct, places = np.unique(thresholds, return_inverse=True)
        per_threshold = [
            (rates, excess @ excess.T) for rates, excess in map(self._rates_and_excess, distinct.tolist())
        ]
        rates, products = (np.array(part)[places] for part in zip(*per_threshold, strict=True))
        people = np.count_nonzero(self._totals, axis=1)
        with np.errstate(invalid="ignore", divide="ignore"):
            independent = rates * (1 - rates) / self._trials
            # A trial with two people counts twice in the sum of squares.
            variances = products.diagonal(axis1=1, axis2=2) * people / (people - 1) - [1, 0] * independent
            design_effect = np.fmax(np.where(independent > 0, variances / independent, 1), 1)
            student_correction = (stdtrit(people - 1, _UPPER_TAIL) / ndtri(_UPPER_TAIL)) ** 2
            effective = self._trials / np.where(people > 1, design_effect * student_correction, 1)
            correlation = products[:, 0, 1] / np.sqrt((design_effect * independent).prod(axis=1))
            low, high = np.where(np.isnan(rates), np.nan, clopper_pearson(rates * effective, effective))
        return Bands(rates.T, low.T, high.T, np.nan_to_num(correlation, posinf=0).clip(0, 1))

    def confidence(self, other: "PersonErrors", thresholds: tuple[float, float], beta: float = 0.5) -> float:
        """The confidence that two systems' weighted errors differ, by a t-test paired by person."""
        weights = np.array([beta, 1 - beta])
        (rates, excess), (other_rates, other_excess) = (
            self._rates_and_excess(thresholds[0]),
            other._rates_and_excess(thresholds[1]),
        )
        index_in_self = pc.index_in(other.people, self.people).fill_null(-1).to_numpy()
        excess, other_excess = weights @ excess, weights @ other_excess
        excess[index_in_self[index_in_self >= 0]] -= other_excess[index_in_self >= 0]
        people = max(min(int(np.count_nonzero(errors._totals[1])) for errors in (self, other)), 2)
        variance = (
            (excess @ excess + other_excess[index_in_self < 0] @ other_excess[index_in_self < 0])
            * people
            / (people - 1)
        )
        difference = abs(weights @ (rates - other_rates))
        return float(2 * stdtr(people - 1, difference / np.sqrt(max(variance, 1e-300))) - 1)

    def _rates_and_excess(self, threshold: float) -> tuple[Floats, Floats]:
        """FMR and FNMR, and (2, people): what each person's errors above the average add to each rate."""
        block = int(self._block_of(np.array([threshold]))[0])
        members = self._members[block]
        below = self._below[block] + self._tally(members[self._scores.scores.take(members) < threshold])
        errors = np.array([self._totals[0] - below[0], below[1]])
        with np.errstate(invalid="ignore"):
            rates = errors.sum(axis=1) / self._totals.sum(axis=1)
            return rates, (errors - rates[:, None] * self._totals) / self._trials[:, None]

    def _trials_by_block(self) -> list[Integers]:
        """The trial indices of each block, sorted in batches to avoid doubling the scores' memory."""
        batches = []
        for start in range(0, len(self._scores), _SORTED_AT_ONCE):
            blocks = self._block_of(self._scores.scores[start : start + _SORTED_AT_ONCE])
            order = blocks.argsort(kind="stable").astype(np.int32) + start
            batches.append(np.split(order, np.bincount(blocks, minlength=self._last + 1).cumsum()))
        return [np.concatenate([batch[block] for batch in batches]) for block in range(self._last + 1)]

    def _block_of(self, scores: Floats) -> Integers:
        """The block of each score, which rises with the score. NaN gets a block beyond the last."""
        with np.errstate(over="ignore"):
            places = scores - self._low
            places *= self._scale
        return np.fmin(places.clip(0, self._last, out=places), self._last + 1, out=places).astype(np.uint8)

    def _tally(self, trials: Integers) -> Integers:
        """(2, people): each person's numbers of impostor and of genuine trials among `trials`."""
        trials, tally = trials.astype(np.intp), np.zeros((2, len(self.people)), np.int64)
        genuine = trials[self._scores.genuine.take(trials)]
        for numbers, codes in self._sides:
            genuine_counts = np.bincount(codes.take(genuine), minlength=len(numbers))
            tally[0, numbers] += np.bincount(codes.take(trials), minlength=len(numbers)) - genuine_counts
            tally[1, numbers] += genuine_counts
        tally[1] //= 2  # a genuine trial has its person on both sides
        return tally


def fnmr_at_fmr_interval(trials: Trials, fmr: float, at_its_threshold: Intervals) -> Interval:
    """The interval of FNMR at a target FMR, allowing for the uncertainty of the threshold.

    The change in FNMR across the FMR's interval is added in quadrature to the FNMR's margins.
    """
    fnmr, (low, high) = fnmr_at_fmr(trials, fmr), at_its_threshold.fnmr
    stricter, looser = (fnmr_at_fmr(trials, end) for end in at_its_threshold.fmr)
    below, above = np.hypot(
        [fnmr - low, high - fnmr], [max(fnmr - looser, 0), max(stricter - fnmr, 0)]
    ).tolist()
    return Interval(max(fnmr - below, 0.0), min(fnmr + above, 1.0))


def intervals_of(scores: ScoreSet, threshold: float) -> Intervals:
    """The intervals over people if the scores name them, and otherwise over trials."""
    if names_people(scores):
        return PersonErrors(scores).intervals(threshold)
    return Intervals.of_trials(count_errors(scores, threshold))


def people_intervals(scores: ScoreSet, threshold: float) -> Intervals:
    r"""Compute 95% intervals of the error rates, allowing for the dependence among each person's trials.

    Parameters
    ----------
    scores : ScoreSet
        Trials that name the people on both sides.
    threshold : float
        The lowest score that is accepted.

    Returns
    -------
    Intervals
        `fmr`, `fnmr` and `hter`, each as (low, high).

    Raises
    ------
    InputError
        If the scores do not name people.

    Examples
    --------
    >>> from pathlib import Path
    >>> from engine import people_intervals, read_scores
    >>> rows = ["ann ann a1 3", "bob ann a1 1", "ann bob b1 2", "bob bob b1 -1"]
    >>> _ = Path("scores.txt").write_text("\n".join(rows))  # claimed id, true id, probe, score
    >>> low, high = people_intervals(read_scores("scores.txt"), threshold=0).fnmr
    >>> low < 0.5 < high
    True
    """
    if not names_people(scores):
        raise InputError("An interval over people needs scores that name them: 4 or 5 columns, or CSV.")
    return PersonErrors(scores).intervals(threshold)
