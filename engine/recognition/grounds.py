"""The grounds of a decision: the assumed condition, occluded regions, and reasons for weak evidence."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from engine.systems.conditions import Condition
from engine.systems.features import Features
from engine.systems.system import Scores, System
from engine.vision.quality import MARKED, QualityFactor
from engine.vision.regions import Region, in_words

WEAK = math.log(30)
"""A log ratio nearer 0 than this is weak evidence."""
_SENTENCES = {
    (Condition.AUTO, Condition.AUTO): "Judged against a look-alike in the same place.",
    (Condition.AUTO, Condition.SAME): "Known: the camera and hour of the enrolment.",
    (Condition.SAME, Condition.SAME): "As told: the same camera, room and light.",
    (Condition.DIFFERENT, Condition.DIFFERENT): "As told: another camera, room or light.",
}


class RatioTerm(NamedTuple):
    """One term of a calibrated log ratio."""

    title: str
    reason: str
    change: float


@dataclass(frozen=True)
class ByCondition:
    """The fields of `Conditioned` for one claim, with the condition that was `asked` for."""

    asked: Condition
    same: float
    different: float
    shared: float
    anywhere: float
    trust: float

    @property
    def assumed(self) -> Condition:
        return Condition.SAME if self.asked is Condition.AUTO and self.shared > 0 else self.asked

    @property
    def sentence(self) -> str:
        return _SENTENCES[self.asked, self.assumed]

    @property
    def steps(self) -> list[RatioTerm]:
        """The terms that add up to the calibrated log ratio."""
        ratios = {
            Condition.DIFFERENT: self.different,
            Condition.AUTO: self.anywhere,
            Condition.SAME: self.same,
        }
        anybody, lookalike, same_condition = (ratio / self.trust for ratio in ratios.values())
        steps = [RatioTerm("Against anybody", "If the impostor were a random face.", anybody)]
        if self.assumed is not Condition.DIFFERENT:
            steps.append(
                RatioTerm(
                    "Look-alikes", "Strangers share ancestry, spectacles and lamps.", lookalike - anybody
                )
            )
        if self.assumed is Condition.SAME:
            steps.append(
                RatioTerm(
                    "One room", "Here the right person would look much the same.", same_condition - lookalike
                )
            )
        quality_discount = ratios[self.assumed] * (1 - 1 / self.trust)
        return [
            *steps,
            RatioTerm("Picture quality", "A poor or unusual face says less either way.", quality_discount),
        ]


@dataclass(frozen=True)
class Grounds:
    condition: ByCondition | None = None
    """None from an uncalibrated system."""
    hidden: tuple[Region, ...] = ()
    """The regions of the probe that were left out."""
    poor_factors: tuple[QualityFactor, ...] = ()
    """The probe's poor quality factors. Empty unless the evidence is weak."""
    enrolled_poor_factors: tuple[QualityFactor, ...] = ()
    """The quality factors that are poor in the enrolled faces only. Empty unless the evidence is weak."""

    @property
    def sentences(self) -> list[str]:
        """Sentences for the user about occluded regions and weak evidence."""
        reasons = [
            *(factor.value for factor in self.poor_factors),
            *(f"as enrolled, {factor.value}" for factor in self.enrolled_poor_factors),
        ]
        return [
            *([f"Covered and left out: {in_words(self.hidden)}."] if self.hidden else []),
            *([f"The evidence is weak: {'; '.join(reasons)}."] if reasons else []),
        ]


def grounds_of(
    system: System, enrolled: Features, probe: Features, scores: Scores, asked: Condition
) -> Grounds:
    """The grounds for the `scores` of one person's enrolled features against a probe."""
    hidden = system.hidden_regions(probe)
    if scores.conditioned is None:
        return Grounds(hidden=hidden)
    condition = ByCondition(asked, *(float(values[0]) for values in scores.conditioned))
    if abs(scores.llr[0]) >= WEAK:
        return Grounds(condition, hidden)
    poor_in_enrolled, poor_in_probe = (
        dict(zip(QualityFactor, system.quality_losses(side) > MARKED, strict=True))
        for side in (enrolled, probe)
    )
    poor_in_probe[QualityFactor.COVERED] |= bool(hidden)
    poor_factors = tuple(factor for factor in QualityFactor if poor_in_probe[factor])
    return Grounds(
        condition,
        hidden,
        poor_factors,
        tuple(factor for factor in QualityFactor if poor_in_enrolled[factor] and not poor_in_probe[factor]),
    )
