"""The curves of an evaluation, each with few enough points to draw at once, however many scores there are."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit, ndtr, ndtri

from engine.arrays import Floats, Integers
from engine.evaluation.measures.significance import confidence_of_difference, error_band, error_variance
from engine.evaluation.measures.verification import HUGE, Trials, weighted_thresholds

_POINTS_A_CLASS = 400
_RELIABILITY_BINS = 10


def probit(rates: ArrayLike, floor: float = 1e-12) -> Floats:
    """Normal deviates, with rates of 0 and 1 drawn in to `floor` so that they stay on the plot."""
    return ndtri(np.clip(rates, floor, 1 - floor))


@dataclass(frozen=True, eq=False)
class ErrorCurve:
    """FMR and FNMR by rising threshold: the points of both DET and ROC. Each point is exact."""

    thresholds: Floats
    fmr: Floats
    fnmr: Floats

    def nearest(self, across: float, up: float, floors: tuple[float, float]) -> float:
        """The threshold of the point nearest to a place on a DET plot, given in deviates."""
        distances = np.hypot(probit(self.fmr, floors[0]) - across, probit(self.fnmr, floors[1]) - up)
        return float(self.thresholds[distances.argmin()])


def error_curve(trials: Trials) -> ErrorCurve:
    """Every step for a few hundred scores. For more, steps that are evenly spread on probit axes."""
    scores = np.concatenate([spread(trials.impostor), spread(trials.genuine)])
    thresholds = np.unique(np.append(scores, np.nextafter(scores, np.inf)))
    fmr, fnmr = trials.error_rates(thresholds)
    moves = np.append((np.diff(fmr) != 0) | (np.diff(fnmr) != 0), True)
    return ErrorCurve(thresholds[moves], fmr[moves], fnmr[moves])


def spread(scores: Floats) -> Floats:
    """Enough of the sorted scores to draw a curve, with all those of the tails."""
    if len(scores) <= _POINTS_A_CLASS:
        return scores
    reach = ndtri(0.25 / len(scores))
    return scores[(ndtr(np.linspace(reach, -reach, _POINTS_A_CLASS)) * len(scores)).astype(int)]


@dataclass(frozen=True, eq=False)
class Epc:
    """The expected performance curve: errors on eval at the dev threshold that suits each beta."""

    betas: Floats
    thresholds: Floats
    fmr: Floats
    fnmr: Floats
    counts: tuple[int, int]
    """Of eval's impostor and genuine trials."""

    def error(self, weighted: bool = False) -> Floats:
        """HTER, or beta FMR + (1 - beta) FNMR."""
        return weighted_error(self.fmr, self.fnmr, self.betas if weighted else 0.5)

    def variance(self, weighted: bool = False) -> Floats:
        return error_variance(self.fmr, self.fnmr, self.counts, self.betas if weighted else 0.5)

    def band(self, weighted: bool = False) -> tuple[Floats, Floats]:
        return error_band(self.fmr, self.fnmr, self.counts, self.betas if weighted else 0.5)

    def confidence_of_difference(self, other: "Epc", weighted: bool = False) -> Floats:
        difference = self.error(weighted) - other.error(weighted)
        return confidence_of_difference(difference, self.variance(weighted) + other.variance(weighted))

    def threshold_at(self, beta: float) -> float:
        return float(self.thresholds[self.place_of(beta)])

    def place_of(self, beta: float) -> int:
        return int(abs(self.betas - beta).argmin())

    def beta_of(self, threshold: float) -> float:
        """Of the betas whose threshold is nearest, the most even-handed."""
        distances = abs(self.thresholds - threshold)
        nearest = self.betas[distances == distances.min()]
        return float(nearest[abs(nearest - 0.5).argmin()])


def weighted_error(fmr: ArrayLike, fnmr: ArrayLike, beta: ArrayLike) -> Floats:
    weight = np.asarray(beta, np.float64)
    return weight * np.asarray(fmr, np.float64) + (1 - weight) * np.asarray(fnmr, np.float64)


def epc(dev: Trials, test: Trials, points: int = 100) -> Epc:
    betas = np.linspace(0, 1, points)
    thresholds = weighted_thresholds(dev, betas)
    return Epc(betas, thresholds, *test.error_rates(thresholds), (len(test.impostor), len(test.genuine)))


@dataclass(frozen=True, eq=False)
class Histogram:
    edges: Floats
    density: Floats


def score_range(trials: Trials) -> tuple[float, float]:
    """An interval of some width that holds all but the farthest outliers and the infinite scores."""
    ends = []
    for scores in (trials.impostor, trials.genuine):
        finite = scores[np.searchsorted(scores, -HUGE, "right") : np.searchsorted(scores, HUGE)]
        if len(finite):
            inner = finite[[len(finite) // 500, -1 - len(finite) // 500]]
            ends += np.clip(finite[[0, -1]], 2 * inner[0] - inner[1], 2 * inner[1] - inner[0]).tolist()
    low, high = min(ends, default=0.0), max(ends, default=0.0)
    margin = max(abs(low), 1.0) / 2 if high - low <= 1e-12 * abs(low) else 0.0
    return low - margin, high + margin


def histograms(trials: Trials) -> tuple[Histogram, Histogram]:
    """Of impostor and genuine scores. Those beyond `score_range` count in the outermost bins."""
    low, high = score_range(trials)

    def binned(scores: Floats) -> Histogram:
        edges = np.linspace(low, high, int(np.clip(3.5 * np.cbrt(len(scores)), 20, 120)) + 1)
        counts = np.diff(np.searchsorted(scores, edges[1:-1]), prepend=0, append=len(scores))
        return Histogram(edges, counts / (len(scores) * np.diff(edges)))

    return binned(trials.impostor), binned(trials.genuine)


@dataclass(frozen=True, eq=False)
class Reliability:
    """By tenths of the stated probability, with both classes weighted equally, as even prior odds assume."""

    stated: Floats
    observed: Floats
    trials: Integers


def reliability(trials: Trials) -> Reliability:
    edges = logit(np.linspace(0, 1, _RELIABILITY_BINS + 1)[1:-1])
    counts, shares, stated = [], [], []
    for scores in (trials.impostor, trials.genuine):
        bins = np.split(scores, np.searchsorted(scores, edges))
        counts.append(np.array([len(members) for members in bins]))
        shares.append(counts[-1] / len(scores))
        stated.append(np.array([expit(members).sum() for members in bins]) / len(scores))
    filled = counts[0] + counts[1] > 0
    weight = (shares[0] + shares[1])[filled]
    return Reliability(
        (stated[0] + stated[1])[filled] / weight, shares[1][filled] / weight, (counts[0] + counts[1])[filled]
    )
