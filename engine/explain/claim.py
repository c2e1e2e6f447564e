"""Why a claim got its verdict: each facial part's share of the score, and the score at even odds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.optimize import brentq

from engine.arrays import Floats
from engine.explain.blocks import BlockExplanation, explain_blocks
from engine.explain.network import explain_network
from engine.recognition.decision import Verification
from engine.systems.baselines.block_models import BlockScorer
from engine.systems.baselines.bnface import BNFaceScorer
from engine.systems.capabilities import WeighsParts
from engine.systems.features import Features
from engine.systems.system import StackedTemplates, System
from engine.vision.face import FaceImage
from engine.vision.regions import Region

# The largest shift of the raw score that is tried. Where a cue decides, no shift reaches even odds.
_LARGEST_SHIFT = 1e3


@dataclass(frozen=True, eq=False)
class ExplainedClaim:
    verification: Verification
    faces: tuple[FaceImage, FaceImage]
    """The first face of the latest enrolled session, and the probe's last face."""
    hidden: tuple[tuple[Region, ...], tuple[Region, ...]]
    """For the enrolled side and the probe, the regions that are occluded in every sample."""
    parts: Floats | None
    """Each part's share of the raw ratio, NaN where left out. None if the system has no parts.

    The parts are `sites.PARTS`, or the network's `FEATURES`."""
    blocks: BlockExplanation | None = None
    """The blocks of the probe's last face, if the system is a GMM or HMM."""


def explain_claim(
    system: System,
    verification: Verification,
    sessions: Sequence[Sequence[FaceImage]],
    probe: Sequence[FaceImage],
) -> ExplainedClaim:
    """Split a claim's raw score among facial parts. `probe` and each session hold one sample's frames."""
    faces, scorer = (sessions[-1][0], probe[-1]), system.scorer
    hidden: tuple[tuple[Region, ...], tuple[Region, ...]] = (), ()
    if isinstance(scorer, WeighsParts):
        parts, hidden = scorer.part_ratios(sessions, probe)
    elif isinstance(scorer, BNFaceScorer):
        network = explain_network(scorer, probe[-1], _client(system, sessions), set())
        parts = np.where(network.seen, np.asarray(network.shares), np.nan)
    elif isinstance(scorer, BlockScorer):
        blocks = explain_blocks(scorer, probe[-1], _client(system, sessions))
        return ExplainedClaim(verification, faces, hidden, None, blocks)
    else:
        return ExplainedClaim(verification, faces, hidden, None)
    if (compared := np.isfinite(parts)).any():
        # The remainder rewards agreement on an average face. It belongs to no part, so all share it equally.
        parts += (verification.raw_llr - parts[compared].sum()) / compared.sum()
    return ExplainedClaim(verification, faces, hidden, parts)


def _client(system: System, sessions: Sequence[Sequence[FaceImage]]) -> Any:
    summaries = [system.summarise(Features.joined([*map(system.features, session)])) for session in sessions]
    return system.enrol(Features.joined(summaries)).content


def even_odds(system: System, person: StackedTemplates, probe: Features) -> float | None:
    """The raw score at which this claim's calibrated ratio would be 1, if there is one."""
    raw = system.raw_scores(person, probe)

    def llr(shift: float) -> float:
        moved = replace(raw, llr=raw.llr + shift, steady=None if raw.steady is None else raw.steady + shift)
        return float(system.calibrate(moved, person, probe).llr[0])

    if (
        not system.calibrated
        or not np.all(raw.coverage)
        or not llr(-_LARGEST_SHIFT) < 0 < llr(_LARGEST_SHIFT)
    ):
        return None
    return float(raw.llr[0]) + brentq(llr, -_LARGEST_SHIFT, _LARGEST_SHIFT, xtol=1e-4)
