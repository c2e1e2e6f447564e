"""The claims made before a class, which its members label true or false to plot their own DET."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import numpy as np

from engine.arrays import Floats
from engine.errors import InputError
from engine.recognition.decision import Verification


@dataclass(frozen=True)
class Attempt:
    time: datetime
    system: str
    verification: Verification
    genuine: bool | None = None
    """Whether the claim was true, once somebody has said so."""
    attack: bool = False
    """A false claim that was made with a likeness of the person. It counts for IAPMR alone."""


class AttemptLog:
    """Held in memory only."""

    def __init__(self) -> None:
        self.attempts: list[Attempt] = []

    def record(self, verification: Verification, system: str) -> Attempt:
        self.attempts.append(Attempt(datetime.now(), system, verification))
        return self.attempts[-1]

    def label(self, index: int, genuine: bool | None, attack: bool = False) -> None:
        self.attempts[index] = replace(self.attempts[index], genuine=genuine, attack=attack)

    def clear(self) -> None:
        self.attempts.clear()

    def labelled_scores(self) -> dict[str, tuple[Floats, Floats]]:
        """Each system's (impostor, genuine) calibrated ratios."""
        scores: dict[str, tuple[list[float], list[float]]] = {}
        for attempt in self.attempts:
            if attempt.genuine is not None and not attempt.attack:
                scores.setdefault(attempt.system, ([], []))[attempt.genuine].append(attempt.verification.llr)
        return {system: (np.array(false), np.array(true)) for system, (false, true) in scores.items()}

    def attack_scores(self, system: str) -> Floats:
        return np.array([x.verification.llr for x in self.attempts if x.attack and x.system == system])


def save_attempts(path: Path, attempts: Sequence[Attempt]) -> list[Path]:
    """Write the labelled attempts as Bob's CSV: to `path`, or to a file beside it for each system.

    The files are for handing out, so numbers stand for the names. Who made a false claim is not known.
    """
    from engine.files.attacks import PROBE_ATTACK_TYPE, UNNAMED  # loads PyArrow
    from engine.files.scores.score_set import CLAIMED, PRESENTED, PROBE, Column, ScoreSet
    from engine.files.scores.writing import write_scores

    labelled = [attempt for attempt in attempts if attempt.genuine is not None]
    names = list(dict.fromkeys(attempt.verification.name for attempt in labelled))
    systems = list(dict.fromkeys(attempt.system for attempt in labelled))
    paths = [path] if len(systems) == 1 else [path.with_stem(f"{path.stem}-{system}") for system in systems]
    if taken := [each.name for each in paths if each != path and each.exists()]:
        raise InputError(f"{taken[0]} exists already, and was left as it is. Choose another name.")
    for system, target in zip(systems, paths, strict=True):
        own = [attempt for attempt in labelled if attempt.system == system]
        claimed = [f"person-{names.index(attempt.verification.name) + 1}" for attempt in own]
        shown = [bool(each.genuine or each.attack) for each in own]  # as in Bob, an attack shows its victim
        presented = [name if same else "impostor" for name, same in zip(claimed, shown, strict=True)]
        probes = [f"attempt-{number + 1}" for number in range(len(own))]
        columns = {CLAIMED: Column.of(claimed), PRESENTED: Column.of(presented), PROBE: Column.of(probes)}
        if any(each.attack for each in own):
            columns[PROBE_ATTACK_TYPE] = Column.of([UNNAMED * each.attack for each in own])
        scores = np.array([each.verification.llr for each in own])
        write_scores(target, ScoreSet(scores, np.array(shown), columns))
    return paths
