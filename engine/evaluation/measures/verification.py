"""Verification measures with the definitions of bob.measure, as pure functions of sorted scores.

A higher score means more alike, and a score equal to the threshold is accepted. NaN is a failure to
acquire: it is left out of every rate but FTA.

"The scan" is bob.measure's search for a threshold. It tries the midpoints between scores in rising order,
until every score of one class is rejected. These functions give its result without trying every midpoint.
"""

from bisect import bisect_left
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import isotonic_regression
from scipy.special import xlogy

from engine.arrays import Floats, Integers
from engine.errors import InputError

HUGE = 1e100
"""Stands in for an infinite score, so that midpoints and means stay numbers."""
_LARGEST_COSINE = 1.001  # 1, plus an allowance for rounding


@dataclass(frozen=True)
class Rates:
    """The errors at one threshold. A rate over no trials is NaN."""

    false_matches: int
    impostors: int
    false_non_matches: int
    genuines: int
    failures: int = 0

    @property
    def trials(self) -> int:
        return self.impostors + self.genuines + self.failures

    @property
    def fmr(self) -> float:
        return _share(self.false_matches, self.impostors)

    @property
    def fnmr(self) -> float:
        return _share(self.false_non_matches, self.genuines)

    @property
    def hter(self) -> float:
        return (self.fmr + self.fnmr) / 2

    @property
    def fta(self) -> float:
        return _share(self.failures, self.trials)

    @property
    def far(self) -> float:
        return self.fmr * (1 - self.fta)

    @property
    def frr(self) -> float:
        return self.fta + self.fnmr * (1 - self.fta)


@dataclass(frozen=True, eq=False)
class Trials:
    """The impostor and genuine scores of one system, sorted for the measures. Build it with `Trials.of`.

    Attributes
    ----------
    impostor, genuine : ndarray of shape (trials of that class,)
        The scores in ascending order. A higher score means more alike.
    failures : int
        The number of trials without a score: the failures to acquire.
    failed_genuines : int
        How many of the failures were genuine trials.

    Examples
    --------
    >>> from engine import Trials
    >>> trials = Trials.of(impostor=[1, -2], genuine=[3, float("nan")])
    >>> trials.impostor.tolist(), trials.failures
    ([-2.0, 1.0], 1)
    """

    impostor: Floats
    genuine: Floats
    failures: int = 0
    failed_genuines: int = 0

    @classmethod
    def of(cls, impostor: ArrayLike, genuine: ArrayLike) -> Self:
        """Sort the scores of each class, and count the failures to acquire.

        Parameters
        ----------
        impostor, genuine : array_like
            Scores of any shape, with NaN for a failure to acquire.

        Raises
        ------
        InputError
            If a class has no score.
        """
        classes, failures = [], []
        for name, values in (("impostor", impostor), ("genuine", genuine)):
            scores = np.clip(np.asarray(values, np.float64).ravel(), -HUGE, HUGE)
            scores.sort()
            valid = int(np.searchsorted(scores, np.nan))
            if not valid:
                failed = f"Every {name} trial failed to acquire. Check the pictures and the localisation"
                absent = f"There is no {name} trial. Check the labels or ids that tell the kinds apart"
                raise InputError(f"{failed if len(scores) else absent}: rates need scores of both kinds.")
            classes.append(scores[:valid])
            failures.append(len(scores) - valid)
        return cls(classes[0], classes[1], sum(failures), failures[1])

    def errors(self, thresholds: ArrayLike) -> tuple[Integers, Integers]:
        """The numbers of false matches and of false non-matches at each threshold."""
        at = np.asarray(thresholds, np.float64)
        return len(self.impostor) - np.searchsorted(self.impostor, at), np.searchsorted(self.genuine, at)

    def error_rates(self, thresholds: ArrayLike) -> tuple[Floats, Floats]:
        """FMR and FNMR at each threshold."""
        false_matches, false_non_matches = self.errors(thresholds)
        return false_matches / len(self.impostor), false_non_matches / len(self.genuine)

    @property
    def above_all(self) -> float:
        """The lowest threshold that rejects every score."""
        return float(np.nextafter(max(self.impostor[-1], self.genuine[-1]), np.inf))

    def threshold_below(self, score: float) -> float:
        """The threshold of the scan that accepts `score` and nothing lower: midway to the score below."""
        places = [(scores, np.searchsorted(scores, score)) for scores in (self.impostor, self.genuine)]
        lower = [scores[place - 1] for scores, place in places if place > 0]
        upper = [scores[place] for scores, place in places if place < len(scores)]
        if not upper:
            return self.above_all
        if not lower:
            return float(min(upper))
        middle = (max(lower) + min(upper)) / 2
        return float(middle if middle > max(lower) else min(upper))

    @cached_property
    def hull(self) -> tuple[Integers, Integers]:
        """The false matches and non-matches at the vertices of the ROC's convex hull.

        Every weighted sum of the two errors has its minimum at one of these vertices.
        """
        false_matches, false_non_matches = self.errors(np.append(np.unique(self.genuine), np.inf))
        vertices = _hull(false_matches, false_non_matches)
        return false_matches[vertices], false_non_matches[vertices]

    @cached_property
    def scan_end(self) -> float:
        """The highest score that the scan accepts before one class is wholly rejected."""
        return float(min(self.impostor[-1], self.genuine[-1]))


def rates(trials: Trials, threshold: float) -> Rates:
    """Count the errors at a threshold.

    Parameters
    ----------
    trials : Trials
        The impostor and genuine scores.
    threshold : float
        The lowest score that is accepted.

    Returns
    -------
    Rates
        The fractions `fmr`, `fnmr`, `hter` and `fta`, and the counts `false_matches`, `impostors`,
        `false_non_matches`, `genuines` and `failures`.

    Examples
    --------
    >>> from engine import Trials, rates
    >>> trials = Trials.of(impostor=[-3, -2, -1, 1], genuine=[0, 2, 3, 4])
    >>> errors = rates(trials, threshold=0)
    >>> errors.fmr, errors.fnmr, errors.hter
    (0.25, 0.0, 0.125)
    """
    false_matches, false_non_matches = map(int, trials.errors(threshold))
    return Rates(false_matches, len(trials.impostor), false_non_matches, len(trials.genuine), trials.failures)


def eer_threshold(trials: Trials) -> float:
    """Find the threshold that minimises |FMR - FNMR|.

    Parameters
    ----------
    trials : Trials
        The impostor and genuine scores.

    Returns
    -------
    float
        The threshold. As in bob.measure, it lies midway between the scores on either side.

    Examples
    --------
    >>> from engine import Trials, eer_threshold
    >>> trials = Trials.of(impostor=[-3, -2, -1, 1], genuine=[0, 2, 3, 4])
    >>> eer_threshold(trials)
    0.5
    """
    # FMR - FNMR falls from score to score, so only the scores around its change of sign can win.
    impostors, genuines = len(trials.impostor), len(trials.genuine)

    def gap(score: float) -> int:
        false_matches, false_non_matches = map(int, trials.errors(score))
        return false_matches * genuines - false_non_matches * impostors

    near = {trials.scan_end}
    for scores in (trials.impostor, trials.genuine):
        place = bisect_left(scores, True, key=lambda score: gap(score) <= 0)
        near.update(scores[max(place - 1, 0) : place + 1].tolist())
    candidates = _in_order_of_preference(trials, np.array(sorted(near)))
    return trials.threshold_below(min(candidates, key=lambda score: abs(gap(score))))


def eer(trials: Trials) -> float:
    """Compute the equal error rate (EER).

    Parameters
    ----------
    trials : Trials
        The impostor and genuine scores.

    Returns
    -------
    float
        The mean of FMR and FNMR at `eer_threshold`, without interpolation.

    Examples
    --------
    >>> from engine import Trials, eer
    >>> trials = Trials.of(impostor=[-3, -2, -1, 1], genuine=[0, 2, 3, 4])
    >>> eer(trials)
    0.25
    """
    return rates(trials, eer_threshold(trials)).hter


def weighted_thresholds(trials: Trials, betas: ArrayLike) -> Floats:
    """For each beta, the threshold that minimises beta FMR + (1 - beta) FNMR."""
    # Raising a threshold up to the next genuine score costs nothing, and a weighted sum is least at a
    # vertex of the convex hull. That leaves few candidates, however many scores there are.
    corners = np.unique(np.append(np.minimum(trials.genuine, trials.scan_end), trials.scan_end))
    candidates = _in_order_of_preference(trials, corners[_hull(*trials.errors(corners))])
    false_matches, false_non_matches = trials.errors(candidates)
    scaled_fmr, scaled_fnmr = false_matches * len(trials.genuine), false_non_matches * len(trials.impostor)

    def choose(beta: float) -> float:
        costs = (beta * scaled_fmr + (1 - beta) * scaled_fnmr)[:-2]
        best_in_scan = int((costs <= costs.min() * (1 + 1e-12)).argmax())
        exact = Fraction(beta)  # "strictly better" must not depend on rounding
        best = min(
            best_in_scan,
            -2,
            -1,
            key=lambda at: exact * int(scaled_fmr[at]) + (1 - exact) * int(scaled_fnmr[at]),
        )
        return trials.threshold_below(candidates[best])

    return np.array([choose(beta) for beta in np.atleast_1d(np.asarray(betas, np.float64)).tolist()])


def allowed_errors(rate: float, trials: int) -> int:
    """The most errors that stay within `rate`. If that is 0, the trials are too few to resolve the rate."""
    return int(rate * trials * (1 + 1e-12))


def fmr_threshold(trials: Trials, fmr: float) -> float:
    """Find the threshold for a target false match rate, as bob.measure does.

    Parameters
    ----------
    trials : Trials
        The impostor and genuine scores.
    fmr : float
        The target, from 0 to 1.

    Returns
    -------
    float
        The lowest impostor score at which FMR is at most `fmr`, or else a value just above them all.

    Examples
    --------
    >>> from engine import Trials, fmr_threshold
    >>> trials = Trials.of(impostor=[-3, -2, -1, 1], genuine=[0, 2, 3, 4])
    >>> fmr_threshold(trials, fmr=0.25)
    1.0
    """
    _check_rate(fmr)
    impostor = trials.impostor
    allowed = allowed_errors(fmr, len(impostor))
    if allowed >= len(impostor):
        return float(impostor[0])
    place = np.searchsorted(impostor, impostor[-allowed - 1], "right")
    return float(impostor[place] if place < len(impostor) else np.nextafter(impostor[-1], np.inf))


def fnmr_at_fmr(trials: Trials, fmr: float) -> float:
    """Compute the false non-match rate at a target false match rate.

    Parameters
    ----------
    trials : Trials
        The impostor and genuine scores.
    fmr : float
        The target, from 0 to 1.

    Returns
    -------
    float
        The FNMR at `fmr_threshold`.

    Examples
    --------
    >>> from engine import Trials, fnmr_at_fmr
    >>> trials = Trials.of(impostor=[-3, -2, -1, 1], genuine=[0, 2, 3, 4])
    >>> fnmr_at_fmr(trials, fmr=0.01)
    0.25
    """
    return rates(trials, fmr_threshold(trials, fmr)).fnmr


def tar_at_far(trials: Trials, far: float) -> float:
    """Compute the highest true accept rate (TAR) at a false accept rate (FAR) of at most `far`.

    Both rates are shares of all the trials of their class, and a failure to acquire is a rejection.

    Parameters
    ----------
    trials : Trials
        The impostor and genuine scores.
    far : float
        The target, from 0 to 1.

    Returns
    -------
    float
        The TAR, from 0 to 1.

    Examples
    --------
    >>> from engine import Trials, tar_at_far
    >>> trials = Trials.of(impostor=[-3, -2, -1, 1], genuine=[0, 2, 3, 4])
    >>> tar_at_far(trials, far=0.01)
    0.75
    """
    _check_rate(far)
    impostor, genuine = trials.impostor, trials.genuine
    allowed = allowed_errors(far, len(impostor) + trials.failures - trials.failed_genuines)
    rejected = np.searchsorted(genuine, impostor[-allowed - 1], "right") if allowed < len(impostor) else 0
    return float((len(genuine) - rejected) / (len(genuine) + trials.failed_genuines))


def auc(trials: Trials) -> float:
    """Compute the area under the ROC curve.

    Parameters
    ----------
    trials : Trials
        The impostor and genuine scores.

    Returns
    -------
    float
        The probability that a genuine score exceeds an impostor score. A tie counts half.

    Examples
    --------
    >>> from engine import Trials, auc
    >>> trials = Trials.of(impostor=[-3, -2, -1, 1], genuine=[0, 2, 3, 4])
    >>> auc(trials)
    0.9375
    """
    below = np.searchsorted(trials.impostor, trials.genuine, "left").sum()
    up_to = np.searchsorted(trials.impostor, trials.genuine, "right").sum()
    return float((below + up_to) / (2 * len(trials.impostor) * len(trials.genuine)))


def cllr(trials: Trials) -> float:
    """Compute the log-likelihood-ratio cost, Cllr.

    Parameters
    ----------
    trials : Trials
        The scores, taken as natural-log likelihood ratios.

    Returns
    -------
    float
        The cost in bits. A system whose scores are all 0 costs 1.

    Examples
    --------
    >>> from engine import Trials, cllr
    >>> round(cllr(Trials.of(impostor=[-2, -2], genuine=[2, 2])), 3)
    0.183
    """
    nats = _mean_softplus(-trials.genuine[::-1]) + _mean_softplus(trials.impostor)
    return float(nats / (2 * np.log(2)))


def min_cllr(trials: Trials) -> float:
    """Compute Cllr after the best monotone recalibration, with tied scores pooled.

    Parameters
    ----------
    trials : Trials
        The impostor and genuine scores.

    Returns
    -------
    float
        The cost in bits, from 0 to 1. It depends only on the order of the scores.

    Examples
    --------
    >>> from engine import Trials, min_cllr
    >>> trials = Trials.of(impostor=[-3, -2, -1, 1], genuine=[0, 2, 3, 4])
    >>> round(min_cllr(trials), 3)
    0.25
    """
    false_matches, false_non_matches = trials.hull
    impostor = -np.diff(false_matches) / len(trials.impostor)
    genuine = np.diff(false_non_matches) / len(trials.genuine)
    both = impostor + genuine
    nats = -(xlogy(genuine, genuine / both) + xlogy(impostor, impostor / both)).sum()
    return float(abs(nats) / (2 * np.log(2)))


def looks_like_distances(trials: Trials) -> bool:
    """Whether genuine scores lie below the impostors' by more than chance explains."""
    impostors, genuines = len(trials.impostor), len(trials.genuine)
    chance_spread = np.sqrt((impostors + genuines + 1) / (12 * impostors * genuines))
    return bool(auc(trials) < 0.5 - min(3 * chance_spread, 0.3))


def looks_like_ratios(trials: Trials) -> bool:
    """Whether scores may be log-likelihood ratios. Cosines, probabilities and distances are not."""
    lowest = min(trials.impostor[0], trials.genuine[0])
    return bool(lowest < 0 < trials.above_all and max(-lowest, trials.above_all) > _LARGEST_COSINE)


def _mean_softplus(ascending: Floats) -> float:
    """The mean of log(1 + e^x). From x = 40, that term equals x in double precision."""
    small, large = np.split(ascending, [np.searchsorted(ascending, 40.0)])
    terms = np.exp(small)
    return float((np.log1p(terms, out=terms).sum() + large.sum()) / len(ascending))


def _check_rate(fmr: float) -> None:
    if not 0 <= fmr <= 1:
        raise InputError(f"A false match rate lies between 0 and 1, and {fmr} does not. For 1%, give 0.01.")


def _share(count: int, total: int) -> float:
    return count / total if total else float("nan")


def _in_order_of_preference(trials: Trials, scores: Floats) -> Floats:
    """Order ascending candidates, each a lowest accepted score, so that the scan's choice wins a tie.

    Within the scan, a tie goes to the higher threshold. Two more candidates come last, and so win only if
    strictly better: one just beyond the scan's end, and one above every score.
    """
    beyond = [np.nextafter(trials.scan_end, np.inf), trials.above_all]
    return np.append(scores[scores <= trials.scan_end][::-1], beyond)


def _hull(false_matches: Integers, false_non_matches: Integers) -> Integers:
    """Which operating points, given by rising threshold, are vertices of their convex hull."""
    if len(false_matches) < 3:
        return np.arange(len(false_matches))
    genuine = np.diff(false_non_matches)
    both = genuine - np.diff(false_matches)
    return np.asarray(isotonic_regression(genuine / both, weights=both).blocks)
