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

_REMEMBERED_FRAMES = 90  # three seconds of a webcam
# The person has changed when this many frames in a row each speak this strongly against the track so far.
_STRANGE_FRAMES = 3
_STRANGE_LLR = -1.0
_STEADY_FRAMES = 6  # new frames are compared with a summary that is at most this old


class TrackEvidence:
    """One for each track and system. Use it from one thread."""

    def __init__(self, system: System) -> None:
        self._system = system
        self._recent: deque[FaceImage] = deque(maxlen=_REMEMBERED_FRAMES)
        self._rows: Features | None = None
        """Those of the recent faces."""
        self._strange: list[tuple[FaceImage, Features]] = []
        self._so_far: StackedTemplates | None = None
        self.probe: Features | None = None
        """What stands for the track, once it has a well-fitted frame."""
        self.latest: Features | None = None
        """The newest well-fitted frame's own features."""
        self.frames = 0
        """The frames taken in since the last restart."""
        self.restarts = 0
        """How often another person took the track over."""

    @property
    def faces(self) -> tuple[FaceImage, ...]:
        """The frames that `probe` stands for."""
        return tuple(self._recent)

    def add(self, face: FaceImage, quality: float = 1.0, occasion: Occasion = UNKNOWN_OCCASION) -> bool:
        """Take in a frame, unless it is badly fitted."""
        if quality < GOOD_QUALITY:
            return False
        self.latest = features = self._system.features(face, occasion)
        if not self._looks_strange(features):
            self._take([(face, features)])
        elif len(self._strange) + 1 < _STRANGE_FRAMES:
            self._strange.append((face, features))
        else:
            self._recent.clear()
            self.frames = 0
            self.restarts += 1
            self._take([*self._strange, (face, features)])
        return True

    def _looks_strange(self, features: Features) -> bool:
        system = self._system
        if self.probe is None or not system.calibrated:
            return False
        if self._so_far is None:
            self._so_far = system.stack([system.enrol(self.probe)])
        return bool(system.score(self._so_far, features, Condition.SAME).llr[0] < _STRANGE_LLR)

    def _take(self, frames: list[tuple[FaceImage, Features]]) -> None:
        self._strange = []
        rows = [features for _, features in frames]
        if self._recent and self._rows is not None:
            rows.insert(0, self._rows.take(slice(len(frames) - _REMEMBERED_FRAMES, None)))
        self._recent.extend(face for face, _ in frames)
        self._rows = Features.joined(rows)
        self.frames += len(frames)
        self.probe = self._system.summarise(self._rows)
        if self.frames < _STEADY_FRAMES or self.frames % _STEADY_FRAMES == 0:
            self._so_far = None
