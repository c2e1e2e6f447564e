"""Evidence gathered while one face is tracked.

Neighbouring frames are nearly the same sample, and multiplying their likelihoods would give certainty
within a second, right or wrong. So a track counts as one sample, the summary of its well-fitted frames:
more frames average its noise away, and a repeated frame adds nothing.
"""

from collections import deque

from engine.files.media.occasion import UNKNOWN_OCCASION, Occasion
from engine.systems.conditions import Condition
from engine.systems.features import Features
from engine.systems.system import StackedTemplates, System
from engine.vision.face import FaceImage
from engine.vision.localiser import GOOD_QUALITY

_RECENT_FRAMES = 90  # three seconds of a webcam
# The person has changed when this many frames in a row score below this log ratio against the track.
_MISMATCH_FRAMES = 3
_MISMATCH_LLR = -1.0
_TEMPLATE_FRAMES = 6  # new frames are compared with a summary that is at most this many frames old


class TrackEvidence:
    """Accumulates the features of one track under one system. Not thread-safe."""

    def __init__(self, system: System) -> None:
        self._system = system
        self._recent: deque[FaceImage] = deque(maxlen=_RECENT_FRAMES)
        self._recent_features: Features | None = None
        self._mismatches: list[tuple[FaceImage, Features]] = []
        self._template: StackedTemplates | None = None
        self.probe: Features | None = None
        """The summary of the track's recent features, or None before its first well-fitted frame."""
        self.latest: Features | None = None
        """The features of the newest well-fitted frame."""
        self.frames = 0
        """The frames taken in since the last restart."""
        self.restarts = 0
        """How often another person took the track over."""

    @property
    def faces(self) -> tuple[FaceImage, ...]:
        """The faces that `probe` summarises."""
        return tuple(self._recent)

    def add(self, face: FaceImage, quality: float = 1.0, occasion: Occasion = UNKNOWN_OCCASION) -> bool:
        """Add a frame unless it is badly fitted, and return whether it was used."""
        if quality < GOOD_QUALITY:
            return False
        self.latest = features = self._system.features(face, occasion)
        if not self._is_mismatch(features):
            self._take([(face, features)])
        elif len(self._mismatches) + 1 < _MISMATCH_FRAMES:
            self._mismatches.append((face, features))
        else:
            self._recent.clear()
            self.frames = 0
            self.restarts += 1
            self._take([*self._mismatches, (face, features)])
        return True

    def _is_mismatch(self, features: Features) -> bool:
        system = self._system
        if self.probe is None or not system.calibrated:
            return False
        if self._template is None:
            self._template = system.stack([system.enrol(self.probe)])
        return bool(system.score(self._template, features, Condition.SAME).llr[0] < _MISMATCH_LLR)

    def _take(self, frames: list[tuple[FaceImage, Features]]) -> None:
        self._mismatches = []
        rows = [features for _, features in frames]
        if self._recent and self._recent_features is not None:
            rows.insert(0, self._recent_features.take(slice(len(frames) - _RECENT_FRAMES, None)))
        self._recent.extend(face for face, _ in frames)
        self._recent_features = Features.joined(rows)
        self.frames += len(frames)
        self.probe = self._system.summarise(self._recent_features)
        if self.frames < _TEMPLATE_FRAMES or self.frames % _TEMPLATE_FRAMES == 0:
            self._template = None
