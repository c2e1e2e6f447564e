"""Collecting one person's samples from a clip, with prompts for the person before the camera."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from engine.acquisition.finding import contenders
from engine.arrays import Pixels
from engine.errors import NoFaceError
from engine.files.media.occasion import UNKNOWN_OCCASION, Occasion
from engine.gallery import Sample
from engine.recognition.enrolment.quality import Assessment, FailureToEnrol, Obstacle, advice_on, assess
from engine.recognition.presentation import PresentationCheck, Solidity
from engine.vision.face import Face, FaceImage

MOST_SAMPLES = 12
PROMPTS = (
    "Look at the camera",
    "Turn a little to your left",
    "Turn a little to your right",
    "Look at the camera and smile",
    "Relax, and nod slowly",
)
SECONDS_A_PROMPT = 2.0

# Two frames are different samples if they are this far apart in pose (in pupil distances) or in time.
_NEW_POSE = 0.08
_NEW_MOMENT = 0.25
_SAME_PICTURE = 0.25  # a mean difference in grey levels below this is a repeated frame with compression noise
_LONGEST_FRAME = 0.5  # the most seconds that one frame counts for, so that a stall does not skip prompts


@dataclass(frozen=True)
class Advice:
    """What to show after a frame."""

    prompt: str
    skipped: Obstacle | None
    kept: int
    progress: float
    """From 0 to 1. It advances only while the face is usable."""

    @property
    def done(self) -> bool:
        return self.progress >= 1


@dataclass(frozen=True, eq=False)
class _Frame:
    assessment: Assessment
    seconds: float


class Collector:
    """Keeps the sharpest, best fitted and most varied frames of one clip. For one thread at a time.

    `localiser` is the fingerprint of what placed the landmarks. Unless the frames are `continuous`, they are
    taken as separate photos, each a session of its own.
    """

    def __init__(
        self,
        localiser: str,
        origin: str = "",
        occasion: Occasion = UNKNOWN_OCCASION,
        *,
        continuous: bool = True,
    ) -> None:
        self.skipped: Counter[Obstacle] = Counter()
        self.usable = 0
        self.flat = False
        """Whether a face that was being collected was found to be a flat picture."""
        self._checks: dict[int | None, PresentationCheck] = defaultdict(PresentationCheck)
        self._localiser, self._origin, self._continuous = localiser, origin, continuous
        self._occasion = occasion
        self._kept: list[_Frame] = []
        self._elapsed = 0.0
        self._last_seconds: float | None = None

    def offer(self, image: Pixels, faces: Sequence[Face], seconds: float, track: int | None = None) -> Advice:
        """Consider a frame. `seconds` is its time, and `track` the face that the user picked, if any."""
        subjects = [face for face in faces if track is not None and face.track == track]
        subjects = subjects or contenders(faces)
        skipped: Obstacle | None = FailureToEnrol.SEVERAL if subjects else FailureToEnrol.NO_FACE
        if len(subjects) == 1:
            assessment = assess(image, subjects[0])
            if self._continuous:
                self.flat |= (
                    self._checks[subjects[0].track].add(image, subjects[0], seconds).verdict is Solidity.FLAT
                )
            skipped = assessment.fault or self._use(_Frame(assessment, seconds))
        self._last_seconds = seconds
        if skipped is not None:
            self.skipped[skipped] += 1
        step = self._elapsed / SECONDS_A_PROMPT
        prompt = PROMPTS[min(int(step), len(PROMPTS) - 1)]
        return Advice(prompt, skipped, len(self._kept), min(step / len(PROMPTS), 1.0))

    @property
    def faces(self) -> tuple[FaceImage, ...]:
        """The faces collected so far."""
        return tuple(kept.assessment.face for kept in self._kept)

    @property
    def obstacle(self) -> Obstacle:
        """The commonest reason why frames were unusable. It is NO_FACE only if there is no other."""
        reasons = [
            obstacle
            for obstacle, _ in self.skipped.most_common()
            if obstacle not in (FailureToEnrol.SIMILAR, FailureToEnrol.NO_FACE)
        ]
        return reasons[0] if reasons else FailureToEnrol.NO_FACE

    def samples(self) -> list[Sample]:
        if not self._kept:
            raise NoFaceError(f"Nothing could be enrolled. {advice_on(self.obstacle)}.")
        # Named by content, so that a clip enrolled twice is still one session.
        session = hashlib.sha256(self.faces[0].image.tobytes()).hexdigest()[:16] if self._continuous else ""
        return [
            Sample(face, self._localiser, self._origin, session, occasion=self._occasion)
            for face in self.faces
        ]

    def _use(self, new: _Frame) -> FailureToEnrol | None:
        self.usable += 1
        if self._last_seconds is not None:
            self._elapsed += min(max(new.seconds - self._last_seconds, 0.0), _LONGEST_FRAME)
        nearest = min(self._kept, key=lambda old: self._distance(old, new), default=None)
        if nearest is not None and self._distance(nearest, new) < 1:
            if new.assessment.merit <= nearest.assessment.merit:
                return FailureToEnrol.SIMILAR
            # The better frame inherits the old one's time, or an ever improving face would give one sample.
            self._kept[self._kept.index(nearest)] = _Frame(new.assessment, nearest.seconds)
            return None
        self._kept.append(new)
        if len(self._kept) > MOST_SAMPLES:
            closest = min(combinations(self._kept, 2), key=lambda pair: _pose_distance(*pair))
            self._kept.remove(min(closest, key=lambda kept: kept.assessment.merit))
        return None if new in self._kept else FailureToEnrol.SIMILAR

    def _distance(self, old: _Frame, new: _Frame) -> float:
        """A distance in pose and time, which is under 1 for frames that count as the same sample."""
        if np.abs(old.assessment.thumbnail - new.assessment.thumbnail).mean() < _SAME_PICTURE:
            return 0.0
        moments = abs(new.seconds - old.seconds) / _NEW_MOMENT if self._continuous else 1.0
        return max(_pose_distance(old, new), moments)


def _pose_distance(first: _Frame, second: _Frame) -> float:
    return float(np.linalg.norm(first.assessment.pose - second.assessment.pose)) / _NEW_POSE
