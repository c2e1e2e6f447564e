"""The claims made during a lecture, which the audience labels true or false to plot its own DET."""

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
    """Whether the claim was a presentation attack, such as a print. Attacks count only for IAPMR."""


class AttemptLog:
    """The attempts so far, held in memory only."""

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

    The files are for handing out, so names are replaced by numbers. All impostors share one id.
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
        of_system = [attempt for attempt in labelled if attempt.system == system]
        claimed = [f"person-{names.index(attempt.verification.name) + 1}" for attempt in of_system]
        # As in Bob, the probe of an attack has its victim's id.
        shows_claimed = [bool(each.genuine or each.attack) for each in of_system]
        presented = [name if same else "impostor" for name, same in zip(claimed, shows_claimed, strict=True)]
        probes = [f"attempt-{number + 1}" for number in range(len(of_system))]
        columns = {CLAIMED: Column.of(claimed), PRESENTED: Column.of(presented), PROBE: Column.of(probes)}
        if any(each.attack for each in of_system):
            columns[PROBE_ATTACK_TYPE] = Column.of([UNNAMED * each.attack for each in of_system])
        scores = np.array([each.verification.llr for each in of_system])
        write_scores(target, ScoreSet(scores, np.array(shows_claimed), columns))
    return paths
