"""Why a claim got its verdict: what each part of the faces said, and where even odds lie."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq

from engine.arrays import Floats
from engine.recognition.decision import Verification
from engine.systems.capabilities import WeighsParts
from engine.systems.features import Features
from engine.systems.system import Enrolled, System
from engine.vision.face import FaceImage
from engine.vision.regions import Region

_FARTHEST = 1e3  # where a cue decides, the raw score hardly moves the probability, and has no such place


@dataclass(frozen=True, eq=False)
class ExplainedClaim:
    verification: Verification
    faces: tuple[FaceImage, FaceImage]
    """A face of the latest session, and the probe's latest."""
    hidden: tuple[tuple[Region, ...], tuple[Region, ...]]
    """What no sample of each side shows."""
    parts: Floats | None
    """Each part's share of the raw ratio, NaN where left out. None if the system has no parts."""


def explain_claim(
    system: System,
    verification: Verification,
    sessions: Sequence[Sequence[FaceImage]],
    probe: Sequence[FaceImage],
) -> ExplainedClaim:
    """`probe` and each of the `sessions` are the frames of one sample."""
    faces, scorer = (sessions[-1][0], probe[-1]), system.scorer
    if not isinstance(scorer, WeighsParts):
        return ExplainedClaim(verification, faces, ((), ()), None)
    parts, hidden = scorer.part_ratios(sessions, probe)
    if (compared := np.isfinite(parts)).any():
        # The rest belongs to no part: it is what agreeing on an average face is worth.
        parts += (verification.raw_llr - parts[compared].sum()) / compared.sum()
    return ExplainedClaim(verification, faces, hidden, parts)


def even_odds(system: System, person: Enrolled, probe: Features) -> float | None:
    """The raw score at which this claim's calibrated ratio would be 1, if there is one."""
    raw = system.raw_scores(person, probe)

    def llr(shift: float) -> float:
        moved = replace(raw, llr=raw.llr + shift, steady=None if raw.steady is None else raw.steady + shift)
        return float(system.calibrate(moved, person, probe).llr[0])

    if not system.calibrated or not np.all(raw.coverage) or not llr(-_FARTHEST) < 0 < llr(_FARTHEST):
        return None
    return float(raw.llr[0]) + brentq(llr, -_FARTHEST, _FARTHEST, xtol=1e-4)
