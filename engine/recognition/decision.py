"""From log-likelihood ratios and priors to probabilities and verdicts."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import TYPE_CHECKING

import numpy as np

from engine.arrays import Floats
from engine.errors import InputError

if TYPE_CHECKING:
    from engine.recognition.grounds import Grounds


class Verdict(StrEnum):
    ACCEPT = "accept"
    REJECT = "reject"
    UNDECIDED = "undecided"


def to_log_odds(probability: float) -> float:
    if not 0 < probability < 1:
        raise InputError(f"A prior must lie strictly between 0 and 1, not {probability}.")
    return math.log(probability) - math.log1p(-probability)


def to_probability(log_odds: float) -> float:
    return math.exp(-np.logaddexp(0.0, -log_odds))


@dataclass(frozen=True)
class Tolerance:
    """The tolerated error rates, from which Wald's sequential test derives the bounds of a decision.

    A claim whose posterior log odds lie between the two `bounds` is undecided.

    Parameters
    ----------
    false_accept, false_reject : float, default 0.1
        The rates, each above 0 and at most 0.5.

    Raises
    ------
    InputError
        If a rate is out of range.

    Examples
    --------
    >>> from engine import Tolerance
    >>> [round(bound, 2) for bound in Tolerance(false_accept=0.01).bounds]
    [-2.29, 4.5]
    """

    false_accept: float = 0.1
    false_reject: float = 0.1

    def __post_init__(self) -> None:
        if not (0 < self.false_accept <= 0.5 and 0 < self.false_reject <= 0.5):
            raise InputError("A tolerated error rate must be above 0 and at most 0.5.")

    @property
    def bounds(self) -> tuple[float, float]:
        """The log-odds below which a claim is rejected, and from which it is accepted."""
        return (
            math.log(self.false_reject / (1 - self.false_accept)),
            math.log((1 - self.false_reject) / self.false_accept),
        )

    def verdict(self, log_odds: float) -> Verdict:
        lower, upper = self.bounds
        if log_odds >= upper:
            return Verdict.ACCEPT
        return Verdict.REJECT if log_odds < lower else Verdict.UNDECIDED


DEFAULT_TOLERANCE = Tolerance()


@dataclass(frozen=True)
class Verification:
    """The answer to "is this `name`?". Ratios are natural logarithms."""

    name: str
    llr: float
    raw_llr: float
    prior: float = 0.5
    tolerance: Tolerance = DEFAULT_TOLERANCE
    grounds: "Grounds | None" = None
    evidence: Mapping[str, float] = field(default_factory=dict, hash=False)
    """Other log ratios by name, such as the presentation check's. They never change the verdict."""

    def with_evidence(self, name: str, llr: float) -> "Verification":
        return replace(self, evidence={**self.evidence, name: llr})

    def __post_init__(self) -> None:
        to_log_odds(self.prior)

    @property
    def log_odds(self) -> float:
        return self.llr + to_log_odds(self.prior)

    @property
    def probability(self) -> float:
        return to_probability(self.log_odds)

    @property
    def raw_probability(self) -> float:
        """The model's own posterior, Equation 6 of Prince et al. It is overconfident."""
        return to_probability(self.raw_llr + to_log_odds(self.prior))

    @property
    def verdict(self) -> Verdict:
        return self.tolerance.verdict(self.log_odds)


@dataclass(frozen=True)
class Candidate:
    name: str
    probability: float
    llr: float


@dataclass(frozen=True)
class Identification:
    """The answer to "who is this?"."""

    name: str | None
    """The most probable person, or None if "nobody enrolled" is more probable still."""
    unknown: float
    """The probability of "nobody enrolled"."""
    candidates: tuple[Candidate, ...]
    """Most probable first."""
    verdict: Verdict
    """Accept: it is `name`. Reject: it is nobody enrolled."""
    grounds: "Grounds | None" = None
    """The grounds of the comparison with the best-matching person."""


def identify(
    names: Sequence[str],
    llr: Floats,
    weights: Floats,
    unknown_prior: float,
    tolerance: Tolerance,
    most: int | None,
) -> Identification:
    """Apply Bayes' rule to the enrolled people and the hypothesis "nobody enrolled".

    The people share the prior `1 - unknown_prior` in proportion to their `weights`.
    """
    enrolled_odds = -to_log_odds(unknown_prior)
    if len(names) == 0 or weights.sum() <= 0:
        return Identification(None, 1.0, (), Verdict.REJECT)
    with np.errstate(divide="ignore"):
        odds = llr + enrolled_odds + np.log(weights / weights.sum())  # each person against nobody
    peak = max(float(odds.max()), 0.0)
    shares, nobody = np.exp(odds - peak), math.exp(-peak)
    total = float(shares.sum()) + nobody
    best = np.arange(len(odds)) if most is None or most >= len(odds) else np.argpartition(-odds, most)[:most]
    best = best[np.argsort(-odds[best], kind="stable")]
    candidates = tuple(Candidate(names[i], float(shares[i]) / total, float(llr[i])) for i in best)
    lower, upper = (to_probability(bound) for bound in tolerance.bounds)
    if candidates[0].probability >= upper:
        verdict = Verdict.ACCEPT
    else:
        verdict = Verdict.REJECT if 1 - nobody / total < lower else Verdict.UNDECIDED
    return Identification(
        candidates[0].name if odds[best[0]] >= 0 else None, nobody / total, candidates, verdict
    )
