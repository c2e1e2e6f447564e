"""How often attacks succeed, by the names of ISO/IEC 30107-3: IAPMR and MMPMR, and a detector's APCER."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from engine.arrays import Floats
from engine.evaluation.measures.curves import Histogram, histograms
from engine.evaluation.measures.verification import HUGE, Trials
from engine.files.attacks import ATTACK_TYPE, BONA_FIDE, PROBE_ATTACK_TYPE
from engine.files.scores.score_set import CLAIMED, Column, ScoreSet
from engine.files.scores.sides import sides_of


class Successes(NamedTuple):
    accepted: int
    scored: int
    failures: int
    """Attacks without a score, which are left out of the rate."""

    @property
    def rate(self) -> float:
        return self.accepted / self.scored if self.scored else math.nan


@dataclass(frozen=True, eq=False)
class AttackScores:
    scores: Floats
    """Ascending."""
    failures: int

    @classmethod
    def of(cls, scores: Floats) -> Self:
        scored = scores[~np.isnan(scores)]
        return cls(np.sort(scored).clip(-HUGE, HUGE), len(scores) - len(scored))

    def at(self, threshold: float) -> Successes:
        rejected = int(np.searchsorted(self.scores, threshold))
        return Successes(len(self.scores) - rejected, len(self.scores), self.failures)


@dataclass(frozen=True, eq=False)
class Attacks:
    """The attacks on one system. A score equal to the threshold is accepted."""

    pooled: AttackScores
    by_type: Mapping[str, AttackScores]
    morphs: Mapping[str | None, AttackScores]
    """Each morph's score with the contributor whom it matches least: by type, and all under None."""
    on_detector: bool
    """Whether the system detects attacks, and recognises nobody."""

    @classmethod
    def of(cls, scores: ScoreSet) -> Self | None:
        """None if the scores hold no attack."""
        on_detector = {BONA_FIDE, ATTACK_TYPE} <= scores.columns.keys()
        attacks = scores.take(~scores.genuine) if on_detector else scores.attacks
        if not attacks:
            return None
        (types,) = Column.spelled_alike(attacks.columns[ATTACK_TYPE if on_detector else PROBE_ATTACK_TYPE])
        rows = {name: types.codes == code for code, name in enumerate(types.labels.tolist())}
        by_type = {name: AttackScores.of(attacks.scores[rows[name]]) for name in sorted(rows)}
        named = [name for name in by_type if "morph" in name.lower() and not on_detector]
        weakest: dict[str | None, Floats] = {name: _weakest_links(attacks.take(rows[name])) for name in named}
        weakest |= {None: np.concatenate(list(weakest.values()))} if named else {}
        morphs = {name: AttackScores.of(each) for name, each in weakest.items()}
        return cls(AttackScores.of(attacks.scores), by_type, morphs, on_detector)

    @property
    def histogram(self) -> Histogram | None:
        """None for a detector, whose attacks are its impostors."""
        scores = self.pooled.scores
        return histograms(Trials(scores, scores))[0] if len(scores) and not self.on_detector else None

    def iapmr(self, threshold: float, attack_type: str | None = None) -> Successes:
        """The attack trials that are accepted, of one type or of all."""
        return (self.pooled if attack_type is None else self.by_type[attack_type]).at(threshold)

    def mmpmr(self, threshold: float, attack_type: str | None = None) -> Successes:
        """The morphs that every contributor matches. Their type has "morph" in its name."""
        return self.morphs[attack_type].at(threshold) if attack_type in self.morphs else Successes(0, 0, 0)

    def apcer(self, threshold: float) -> Successes:
        """The attacks that are taken as bona fide, of the type for which their share is largest."""
        found = (each.at(threshold) for each in self.by_type.values())
        return max(found, key=lambda each: each.rate if each.scored else -1)


def _weakest_links(morphs: ScoreSet) -> Floats:
    """For each morph that claims two people or more, the least of each one's best score.

    It is NaN if one of them has no score.
    """
    people, pictures = morphs.columns.get(CLAIMED), sides_of(morphs.columns)[1]
    if people is None or pictures is None:
        return np.empty(0)
    codes = pictures.codes.astype(np.int64) * len(people.labels) + people.codes
    pairs, places = np.unique(codes, return_inverse=True)
    best, least = np.full(len(pairs), np.nan), np.full(len(pictures.labels), np.inf)
    np.fmax.at(best, places, morphs.scores)
    with np.errstate(invalid="ignore"):
        np.minimum.at(least, owners := pairs // len(people.labels), best)
    return least[np.bincount(owners, minlength=len(least)) > 1]
