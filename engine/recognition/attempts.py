"""The claims made before a class, which its members label true or false to plot their own DET."""

from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from engine.arrays import Floats
from engine.recognition.decision import Verification


@dataclass(frozen=True)
class Attempt:
    time: datetime
    system: str
    verification: Verification
    genuine: bool | None = None
    """Whether the claim was true, once somebody has said so."""


class AttemptLog:
    """Held in memory only."""

    def __init__(self) -> None:
        self.attempts: list[Attempt] = []

    def record(self, verification: Verification, system: str) -> Attempt:
        self.attempts.append(Attempt(datetime.now(), system, verification))
        return self.attempts[-1]

    def label(self, index: int, genuine: bool | None) -> None:
        self.attempts[index] = replace(self.attempts[index], genuine=genuine)

    def clear(self) -> None:
        self.attempts.clear()

    def labelled_scores(self) -> dict[str, tuple[Floats, Floats]]:
        """Each system's (impostor, genuine) calibrated ratios."""
        scores: dict[str, tuple[list[float], list[float]]] = {}
        for attempt in self.attempts:
            if attempt.genuine is not None:
                scores.setdefault(attempt.system, ([], []))[attempt.genuine].append(attempt.verification.llr)
        return {system: (np.array(false), np.array(true)) for system, (false, true) in scores.items()}
