"""DET, ROC, EPC, histogram and reliability curves, thinned so that they draw quickly."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit, ndtr, ndtri

from engine.arrays import Floats, Integers
from engine.evaluation.measures.significance import confidence_of_difference, error_band, error_variance
from engine.evaluation.measures.verification import HUGE, Trials, weighted_thresholds

_POINTS_PER_CLASS = 400
_RELIABILITY_BINS = 10


def probit(rates: ArrayLike, floor: float = 1e-12) -> Floats:
    """Convert rates to normal deviates, clipped to [floor, 1 - floor] so that 0 and 1 stay on the plot."""
    return ndtri(np.clip(rates, floor, 1 - floor))


@dataclass(frozen=True, eq=False)
class ErrorCurve:
    """FMR and FNMR by rising threshold: the points of both DET and ROC. Each point is exact."""

    thresholds: Floats
    fmr: Floats
    fnmr: Floats

    def nearest(self, across: float, up: float, floors: tuple[float, float]) -> float:
        """The threshold of the point nearest to (across, up), the FMR and FNMR deviates on a DET plot."""
        distances = np.hypot(probit(self.fmr, floors[0]) - across, probit(self.fnmr, floors[1]) - up)
        return float(self.thresholds[distances.argmin()])


def error_curve(trials: Trials) -> ErrorCurve:
    """Compute the points of the DET and ROC curves.

    A class with more than 400 scores is thinned to points that are evenly spaced on probit axes.

    Parameters
    ----------
    trials : Trials
        The impostor and genuine scores.

    Returns
    -------
    ErrorCurve
        The rising `thresholds`, and the exact `fmr` and `fnmr` at each, all of shape (points,).

    Examples
    --------
    >>> from engine import Trials, error_curve
    >>> curve = error_curve(Trials.of(impostor=[-1, 1], genuine=[0, 2]))
    >>> curve.fmr.tolist(), curve.fnmr.tolist()
    ([1.0, 0.5, 0.5, 0.0, 0.0], [0.0, 0.0, 0.5, 0.5, 1.0])
    """
    scores = np.concatenate([thinned_scores(trials.impostor), thinned_scores(trials.genuine)])
    thresholds = np.unique(np.append(scores, np.nextafter(scores, np.inf)))
    fmr, fnmr = trials.error_rates(thresholds)
    moves = np.append((np.diff(fmr) != 0) | (np.diff(fnmr) != 0), True)
    return ErrorCurve(thresholds[moves], fmr[moves], fnmr[moves])


def thinned_scores(scores: Floats) -> Floats:
    """Enough of the sorted scores to draw a curve: evenly spaced in probits, so the tails stay whole."""
    if len(scores) <= _POINTS_PER_CLASS:
        return scores
    reach = ndtri(0.25 / len(scores))
    return scores[(ndtr(np.linspace(reach, -reach, _POINTS_PER_CLASS)) * len(scores)).astype(int)]


@dataclass(frozen=True, eq=False)
class Epc:
    """The expected performance curve: errors on eval at the dev threshold that suits each beta."""

    betas: Floats
    thresholds: Floats
    fmr: Floats
    fnmr: Floats
    counts: tuple[int, int]
    """The numbers of impostor and genuine trials in the eval group."""

    def error(self, weighted: bool = False) -> Floats:
        """(points,): HTER or, if `weighted`, beta FMR + (1 - beta) FNMR."""
        return weighted_error(self.fmr, self.fnmr, self.betas if weighted else 0.5)

    def variance(self, weighted: bool = False) -> Floats:
        return error_variance(self.fmr, self.fnmr, self.counts, self.betas if weighted else 0.5)

    def band(self, weighted: bool = False) -> tuple[Floats, Floats]:
        """The lower and upper ends, each (points,), of the 95% interval of `error` over trials."""
        return error_band(self.fmr, self.fnmr, self.counts, self.betas if weighted else 0.5)

    def confidence_of_difference(self, other: "Epc", weighted: bool = False) -> Floats:
        difference = self.error(weighted) - other.error(weighted)
        return confidence_of_difference(difference, self.variance(weighted) + other.variance(weighted))

    def threshold_at(self, beta: float) -> float:
        return float(self.thresholds[self.place_of(beta)])

    def place_of(self, beta: float) -> int:
        return int(abs(self.betas - beta).argmin())

    def beta_of(self, threshold: float) -> float:
        """The beta whose threshold is nearest. A tie goes to the beta nearest to 0.5."""
        distances = abs(self.thresholds - threshold)
        nearest = self.betas[distances == distances.min()]
        return float(nearest[abs(nearest - 0.5).argmin()])


def weighted_error(fmr: ArrayLike, fnmr: ArrayLike, beta: ArrayLike) -> Floats:
    weight = np.asarray(beta, np.float64)
    return weight * np.asarray(fmr, np.float64) + (1 - weight) * np.asarray(fnmr, np.float64)


def epc(dev: Trials, test: Trials, points: int = 100) -> Epc:
    """Compute the expected performance curve (EPC).

    For each beta, the threshold minimises beta FMR + (1 - beta) FNMR on `dev`, and is applied to `test`.

    Parameters
    ----------
    dev, test : Trials
        The scores that set the thresholds, and the scores on which errors are measured.
    points : int, default 100
        The number of betas, evenly spaced from 0 to 1.

    Returns
    -------
    Epc
        `betas`, `thresholds`, `fmr` and `fnmr`, each of shape (points,). `error()` gives the HTER, and
        `band()` the ends of its 95% interval.

    Examples
    --------
    >>> from engine import Trials, epc
    >>> dev, test = Trials.of([-2, -1], [1, 2]), Trials.of([-2, 0.5], [1, 3])
    >>> float(epc(dev, test, points=3).error()[1])
    0.25
    """
    betas = np.linspace(0, 1, points)
    thresholds = weighted_thresholds(dev, betas)
    return Epc(betas, thresholds, *test.error_rates(thresholds), (len(test.impostor), len(test.genuine)))


@dataclass(frozen=True, eq=False)
class Histogram:
    edges: Floats
    density: Floats


def score_range(trials: Trials) -> tuple[float, float]:
    """A range of non-zero width that holds all scores but far outliers and infinite ones."""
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
    """The impostor and genuine histograms. Scores beyond `score_range` count in the outermost bins."""
    low, high = score_range(trials)

    def binned(scores: Floats) -> Histogram:
        edges = np.linspace(low, high, int(np.clip(3.5 * np.cbrt(len(scores)), 20, 120)) + 1)
        counts = np.diff(np.searchsorted(scores, edges[1:-1]), prepend=0, append=len(scores))
        return Histogram(edges, counts / (len(scores) * np.diff(edges)))

    return binned(trials.impostor), binned(trials.genuine)


@dataclass(frozen=True, eq=False)
class Reliability:
    """A reliability diagram in ten bins of stated probability, with both classes weighted equally."""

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
