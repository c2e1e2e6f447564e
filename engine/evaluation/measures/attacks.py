"""Attack success rates, as named in ISO/IEC 30107-3: IAPMR, MMPMR and a detector's APCER."""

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
    """The scores in ascending order, without the failures to acquire."""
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
    r"""The scores of the attacks on one system. Build it with `Attacks.of`.

    A score equal to the threshold is accepted. `iapmr`, `mmpmr` and `apcer` each return the `rate` and the
    counts `accepted`, `scored` and `failures`.

    Attributes
    ----------
    pooled : AttackScores
        The scores of all attack trials.
    by_type : mapping of str to AttackScores
        The scores of each attack type.
    morphs : mapping of str or None to AttackScores
        Each morph's score against its least similar contributor, by attack type. The key None has all types.
    on_detector : bool
        Whether the scores come from an attack detector rather than a recogniser.

    Examples
    --------
    >>> from pathlib import Path
    >>> from engine import Attacks, read_scores
    >>> header = "bio_ref_subject_id,probe_subject_id,probe_attack_type,score"
    >>> rows = ["ann,ann,,3", "ann,bob,,-2", "ann,ann,print,1", "ann,ann,print,-1"]
    >>> _ = Path("scores.csv").write_text("\n".join([header, *rows]))
    >>> Attacks.of(read_scores("scores.csv")).iapmr(threshold=0).rate
    0.5
    """

    pooled: AttackScores
    by_type: Mapping[str, AttackScores]
    morphs: Mapping[str | None, AttackScores]
    on_detector: bool

    @classmethod
    def of(cls, scores: ScoreSet) -> Self | None:
        """Collect the attack trials of a `ScoreSet`, or return None if it has none."""
        on_detector = {BONA_FIDE, ATTACK_TYPE} <= scores.columns.keys()
        attacks = scores.take(~scores.genuine) if on_detector else scores.attacks
        if not attacks:
            return None
        (types,) = Column.spelled_alike(attacks.columns[ATTACK_TYPE if on_detector else PROBE_ATTACK_TYPE])
        rows = {name: types.codes == code for code, name in enumerate(types.labels.tolist())}
        by_type = {name: AttackScores.of(attacks.scores[rows[name]]) for name in sorted(rows)}
        morph_types = [name for name in by_type if "morph" in name.lower() and not on_detector]
        morph_scores: dict[str | None, Floats] = {
            name: _least_contributor_scores(attacks.take(rows[name])) for name in morph_types
        }
        morph_scores |= {None: np.concatenate(list(morph_scores.values()))} if morph_types else {}
        morphs = {name: AttackScores.of(values) for name, values in morph_scores.items()}
        return cls(AttackScores.of(attacks.scores), by_type, morphs, on_detector)

    @property
    def histogram(self) -> Histogram | None:
        """The histogram of attack scores. None for a detector, whose impostor scores are the attacks."""
        scores = self.pooled.scores
        return histograms(Trials(scores, scores))[0] if len(scores) and not self.on_detector else None

    def iapmr(self, threshold: float, attack_type: str | None = None) -> Successes:
        """Count the attack trials accepted at `threshold`, of one `attack_type` or, for None, of all."""
        return (self.pooled if attack_type is None else self.by_type[attack_type]).at(threshold)

    def mmpmr(self, threshold: float, attack_type: str | None = None) -> Successes:
        """Count the morphs that match every contributor at `threshold`, of one `attack_type` or of all.

        An attack is a morph if its type has "morph" in its name.
        """
        return self.morphs[attack_type].at(threshold) if attack_type in self.morphs else Successes(0, 0, 0)

    def apcer(self, threshold: float) -> Successes:
        """Count the attacks taken as bona fide at `threshold`, for the type with the highest rate."""
        per_type = (each.at(threshold) for each in self.by_type.values())
        return max(per_type, key=lambda each: each.rate if each.scored else -1)


def _least_contributor_scores(morphs: ScoreSet) -> Floats:
    """For each morph of two or more people, the minimum over those people of their best score.

    The result is NaN for a morph if one of its contributors has no score.
    """
    people, pictures = morphs.columns.get(CLAIMED), sides_of(morphs.columns)[1]
    if people is None or pictures is None:
        return np.empty(0)
    codes = pictures.codes.astype(np.int64) * len(people.labels) + people.codes
    pairs, pair_of_trial = np.unique(codes, return_inverse=True)
    best, least = np.full(len(pairs), np.nan), np.full(len(pictures.labels), np.inf)
    np.fmax.at(best, pair_of_trial, morphs.scores)
    with np.errstate(invalid="ignore"):
        np.minimum.at(least, morph_of_pair := pairs // len(people.labels), best)
    return least[np.bincount(morph_of_pair, minlength=len(least)) > 1]
