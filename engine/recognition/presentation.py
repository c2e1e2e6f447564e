"""Whether a tracked face is a solid head or a print. A replayed video or a mask passes for a head."""

import math
from collections import deque
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

import numpy as np

from engine.arrays import Floats, Pixels
from engine.recognition.decision import Tolerance, Verification
from engine.vision.face import Face

if TYPE_CHECKING:
    from engine.recognition.surfaces import Evidence
    from engine.vision.parallax import FaceView, Flow

FLAT_BELOW, SOLID_FROM = Tolerance(false_accept=0.01, false_reject=0.001).bounds
_EVIDENCE_NAME = "presentation"
_PAUSE = 0.24  # the fewest seconds between two views: closer views add no information
_RECENT_VIEWS = 24
_VOTES = 3  # the median of this many pairs of views decides, so that a passing hand cannot
# The ideal change of landmarks between views: a turn of about 20 degrees. Beyond it, patches mismatch.
_BEST_CHANGE = 0.06


class Solidity(StrEnum):
    SOLID = "solid"
    FLAT = "flat"
    UNKNOWN = "unknown"

    @classmethod
    def of(cls, llr: float) -> "Solidity":
        return cls.SOLID if llr >= SOLID_FROM else cls.FLAT if llr < FLAT_BELOW else cls.UNKNOWN


@dataclass(frozen=True, eq=False)
class Presentation:
    """The evidence from a pair of views on whether a face is solid. Both fields are None without a pair."""

    evidence: "Evidence | None" = None
    flow: "Flow | None" = None

    @classmethod
    def between(cls, first: "FaceView", second: "FaceView") -> "Presentation":
        from engine.recognition.surfaces import weigh  # loads Numba
        from engine.vision.parallax import measure_flow

        flow = measure_flow(first, second)
        return cls(weigh(flow), flow)

    @property
    def llr(self) -> float:
        """The uncalibrated log-likelihood ratio of a solid head to a print."""
        return 0.0 if self.evidence is None else self.evidence.llr

    @property
    def verdict(self) -> Solidity:
        return Solidity.of(self.llr)


def with_presentation(verification: Verification, presentation: Presentation | None) -> Verification:
    return (
        verification if presentation is None else verification.with_evidence(_EVIDENCE_NAME, presentation.llr)
    )


def was_flat(verification: Verification) -> bool:
    return Solidity.of(verification.evidence.get(_EVIDENCE_NAME, 0.0)) is Solidity.FLAT


class PresentationCheck:
    """Checks one track for a print. Not thread-safe.

    A verdict stands until the opposite one is reached.
    Pairs of views share their frames, so their evidence is not summed.
    """

    def __init__(self) -> None:
        self.presentation = Presentation()
        self._views: deque[FaceView] = deque(maxlen=_RECENT_VIEWS)
        self._pairs = deque([self.presentation] * _VOTES, _VOTES)
        self._seconds = -math.inf

    @staticmethod
    def warm_up(mean_shape: Floats) -> None:
        """Compile or load the kernels, so that no video waits for them."""
        from engine.vision.parallax import SIDE, FaceView

        texture = np.random.default_rng(0).integers(256, size=(SIDE, SIDE), dtype=np.uint8)
        view = FaceView.of(texture, (mean_shape + 1.5) * (SIDE / 3))
        Presentation.between(view, view)

    def add(self, image: Pixels, face: Face, seconds: float) -> Presentation:
        """Take in a whole frame, with its time."""
        from engine.vision.localiser import GOOD_QUALITY  # loads Numba
        from engine.vision.parallax import FaceView

        if face.quality < GOOD_QUALITY or abs(seconds - self._seconds) < _PAUSE:
            return self.presentation
        view, self._seconds = FaceView.of(image, face.points), seconds
        if self._views:
            best = int(np.abs(view.changes_from(self._views) - _BEST_CHANGE).argmin())
            self._pairs.append(Presentation.between(self._views[best], view))
            median = sorted(self._pairs, key=lambda pair: pair.llr)[_VOTES // 2]
            if median.verdict is not Solidity.UNKNOWN or self.presentation.verdict is Solidity.UNKNOWN:
                self.presentation = median
        self._views.append(view)
        return self.presentation
