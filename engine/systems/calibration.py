"""Calibration: from a model's raw scores to calibrated log-likelihood ratios.

    llr = trust exp(growth . c) (curve(score) + weights . cues + coverage (offsets . [1, c]))

with `c = [1 - 1/n, 1 - 1/m]` for n enrolled and m probe samples. The curve rises and passes through 0.
Without evidence the score, the cues and the coverage are all 0, and so is the result. Trust falls from 1 with
the faces' quality losses, so a poor face can only move a claim towards undecided.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from engine.arrays import Booleans, Floats, Integers
from engine.systems.conditions import Condition, Conditioned
from engine.systems.contract import RawScores
from engine.vision.quality import COVERED_INDEX, MARKED, NEARLY_TOO_POOR, TOO_POOR, QualityFactor

ACCEPTED = float(np.log(9))
"""The log ratio from which a claim is accepted under the default prior and tolerances."""
# Beyond `NEARLY_TOO_POOR`, log trust also falls at this fixed rate, which leaves a third at `TOO_POOR`.
_FALL = 4.0
# The rate for shared occlusion where none is fitted. The shipped systems with cues fit about the same.
_OCCLUDED = 2.0
# An unproven calibration gives impostors in a new condition log ratios of up to about 5. Its ratios are
# scaled by `_TEMPER`, which makes those undecided, and are bounded by `_SUREST`.
_TEMPER, _SUREST = 0.4, np.log(99)


@dataclass(frozen=True, eq=False)
class CalibrationTrials:
    """The inputs of calibration for t comparisons."""

    scores: Floats
    cues: Floats
    """(t, k): the scorer's `RawScores.cues`."""
    coverage: Floats
    counts: Floats
    """(t, 2): the vectors c."""
    quality_losses: Floats
    """(t, 2, quality factors): the smaller of the two sides' losses, which both share, and the larger."""

    @classmethod
    def of(
        cls, raw: RawScores, enrolled: Integers, probes: int, quality_losses: Floats | None = None
    ) -> "CalibrationTrials":
        ones = np.ones(len(raw.llr))
        return cls(
            np.asarray(raw.llr if raw.steady is None else raw.steady, np.float64),
            np.empty((len(ones), 0)) if raw.cues is None else raw.cues,
            raw.coverage * ones,
            1 - 1 / np.array([enrolled, probes * ones]).T,
            np.zeros((len(ones), 2, len(QualityFactor))) if quality_losses is None else quality_losses,
        )

    def take(self, rows: Booleans) -> "CalibrationTrials":
        return CalibrationTrials(*(values[rows] for values in vars(self).values()))

    @classmethod
    def joined(cls, parts: Sequence["CalibrationTrials"]) -> "CalibrationTrials":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def ramps(self, knots: Sequence[float]) -> Floats:
        """(t, knots + 1): the signed length of the range from 0 to each score within each span of knots."""
        low, high = np.array([-np.inf, *knots]), np.array([*knots, np.inf])
        return self.scores[:, None].clip(low, high) - np.clip(0, low, high)


@dataclass(frozen=True)
class ScoreMap:
    """The map from raw score to log ratio for faces without quality loss, under one condition."""

    knots: Sequence[float]
    slopes: Sequence[float]
    """The slopes of the piecewise-linear curve: one more than there are knots."""
    weights: Sequence[float]
    """The weights of the first cues. Any further cues are ignored."""
    growth: Sequence[float]
    offsets: Sequence[float]

    def apply(self, trials: CalibrationTrials) -> Floats:
        return _StackedMaps([self]).apply(trials)[0]

    def scaled(self, factor: float) -> "ScoreMap":
        slopes, weights, offsets = (
            [factor * value for value in each] for each in (self.slopes, self.weights, self.offsets)
        )
        return ScoreMap(self.knots, slopes, weights, self.growth, offsets)


class _StackedMaps:
    """Several maps, applied in one matrix product over the union of their knots."""

    def __init__(self, maps: Sequence[ScoreMap]) -> None:
        knots = sorted({knot for each in maps for knot in each.knots})
        self._low, self._high = np.array([[-np.inf, *knots], [*knots, np.inf]])[..., None]
        self._origin = np.clip(0, self._low, self._high)
        self._cues = max(len(each.weights) for each in maps)
        self._growth = np.array([each.growth for each in maps], float)
        self._weights = np.array(
            [
                [
                    *np.take(each.slopes, np.searchsorted(each.knots, self._high[:, 0])),
                    *each.weights,
                    *[0.0] * (self._cues - len(each.weights)),
                    *each.offsets,
                ]
                for each in maps
            ]
        )

    def apply(self, trials: CalibrationTrials) -> Floats:
        """(maps, t)."""
        ramps = np.minimum(np.maximum(trials.scores, self._low), self._high) - self._origin
        counts, coverage = trials.counts.T, trials.coverage[None]
        terms = np.concatenate([ramps, trials.cues.T[: self._cues], coverage, coverage * counts])
        return np.exp(self._growth @ counts) * (self._weights @ terms)


@dataclass(frozen=True)
class Doubt:
    """The rates at which trust in a ratio falls with the loss in each quality factor.

    A loss that both sides share can make strangers look alike, so it weakens evidence for a claim. A loss on
    either side can make one person look different, so it weakens evidence against a claim.
    """

    for_claim: Sequence[float] = tuple(_OCCLUDED * (each is QualityFactor.COVERED) for each in QualityFactor)
    against_claim: Sequence[float] = (0.0,) * len(QualityFactor)

    def trust(self, quality_losses: Floats, llr: Floats) -> Floats:
        shared, worse = quality_losses[:, 0], quality_losses[:, 1]
        learned = np.where(llr > 0, shared @ self.for_claim, worse @ self.against_claim)
        return np.exp(-learned - _FALL * np.add.reduce(np.maximum(worse - NEARLY_TOO_POOR, 0), axis=1))


@dataclass(frozen=True)
class Familiar:
    """The distribution of the calibration's faces: a Gaussian over their `System.traits`."""

    centre: Sequence[float] = ()
    whitening: Sequence[Sequence[float]] = ()
    """The matrix that maps 99% of those faces to within a distance of 1 from the centre."""

    def quality_losses(self, traits: Floats) -> Floats:
        """(n,): the loss for being unusual. It is 0 up to a whitened distance of 1, and `TOO_POOR` at 1.5."""
        if not self.centre:
            return np.zeros(len(traits))
        white = (traits - self.centre) @ self.whitening
        return 2 * TOO_POOR * np.maximum(np.sqrt(np.vecdot(white, white)) - 1, 0)


@dataclass(frozen=True)
class Calibration:
    anywhere: ScoreMap
    same: ScoreMap
    different: ScoreMap
    doubt: Doubt = field(default_factory=Doubt)
    familiar: Familiar = field(default_factory=Familiar)
    unproven: bool = False
    """True if it was fitted without shared degradations or look-alikes. Its ratios are then tempered."""

    @classmethod
    def stored(cls, values: Mapping[str, Any]) -> "Calibration":
        """From model format 3, or from the one or two linear maps of formats 1 and 2."""
        if "anywhere" in values:
            anywhere, same, different = (
                ScoreMap(**values[name]) for name in ("anywhere", "same", "different")
            )
            return cls(
                anywhere,
                same,
                different,
                Doubt(**values["doubt"]),
                Familiar(**values["familiar"]),
                values["unproven"],
            )
        same, different = (_linear_map(**values.get(name, values)) for name in ("same", "different"))
        return cls(same, same, different, unproven=True)

    @cached_property
    def _maps(self) -> _StackedMaps:
        return _StackedMaps([self.same, self.anywhere, self.different])

    def apply(
        self, trials: CalibrationTrials, shared: Floats, condition: Condition
    ) -> tuple[Floats, Conditioned]:
        """The calibrated log ratios for `condition`, and those for every condition.

        `shared` is as in `Conditioned`. Knowing that the sides share an occasion can only lower a ratio.
        """
        same, anywhere, different = self._maps.apply(trials)
        same, different = np.minimum(same, anywhere), np.maximum(different, anywhere)
        if self.unproven:
            same, anywhere, different = _SUREST * np.tanh(
                np.multiply([same, anywhere, different], _TEMPER / _SUREST)
            )
        by_condition = {Condition.SAME: same, Condition.DIFFERENT: different}
        chosen = (
            by_condition[condition] if condition in by_condition else np.where(shared > 0, same, anywhere)
        )
        trust = self.doubt.trust(trials.quality_losses, chosen)
        trust *= _saturation(trials.quality_losses[:, 0, COVERED_INDEX], trust * chosen)
        return trust * chosen, Conditioned(trust * same, trust * different, shared, trust * anywhere, trust)


def _saturation(shared_occlusion: Floats, llr: Floats) -> Floats:
    """The factor that bounds a positive log ratio when something lies over both faces.

    An overlay can raise a stranger's score without limit, so no constant share of it is safe. The bound is
    `ACCEPTED` from a `MARKED` loss on, and vanishes with the loss.
    """
    excess = np.maximum(llr * np.minimum(shared_occlusion / MARKED, 1) ** 2 / ACCEPTED, 1e-9)
    return np.tanh(excess) / excess


def _linear_map(weights: Sequence[float], slopes: Sequence[float], offsets: Sequence[float]) -> ScoreMap:
    """A map of format 1 or 2. Its offset did not grow, so it is matched at one sample and at very many."""
    grown = (offsets[0] + np.array(offsets[1:3])) * np.exp(-np.array(slopes[:2])) - offsets[0]
    return ScoreMap([], weights[:1], weights[1:], slopes[:2], [offsets[0], *grown.tolist()])
