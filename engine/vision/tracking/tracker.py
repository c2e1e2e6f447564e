"""Following faces from frame to frame. The result depends on the frames alone, never on their timing."""

import itertools
from dataclasses import dataclass

from engine.arrays import Pixels
from engine.vision.detection.detector import Detection, same_face
from engine.vision.face import Face
from engine.vision.landmarks.shape_model import OUTLINE_MODES, Fit
from engine.vision.localiser import (
    Localiser,
    as_face,
    check_picture,
    is_face,
    largest_first,
    overlap,
    promising,
)
from engine.vision.pose import Complex, Pose
from engine.vision.tracking.search_plan import SearchPlan
from engine.vision.tracking.smoothing import smoothed

_TRACKED_PRESENCE = 0.3  # a face that is already tracked needs less presence than a new one
_SURE_QUALITY = 0.8  # below it, a quick fit may be drifting, so all stages start again from the outline
_SAME_APPEARANCE = 0.88  # the least likeness of one face in neighbouring frames
_LONGEST_ABSENCE = 5  # frames after which a lost face is forgotten
_REFUSAL_FRAMES = 6  # for how long a false alarm is not tried again
_CANDIDATES_PER_FRAME = 2


@dataclass
class _Track:
    number: int
    fit: Fit
    shown: Complex
    score: float
    """The detector's score when the face was first found."""
    velocity: complex = 0
    absence: int = 0

    @property
    def pose(self) -> Pose:
        return Pose.of_box(self.fit.shape)

    def likeness(self, fit: Fit) -> float:
        return self.fit.assessment.likeness(fit.assessment)

    def follow(self, fit: Fit) -> None:
        self.velocity = complex((fit.shape - self.fit.shape).mean()) / (self.absence + 1)
        self.fit, self.absence = fit, 0
        self.shown = smoothed(self.shown, fit.shape, self.pose.scale)


class Tracker:
    """Tracks the faces of one video. Use it from one thread.

    A face keeps its track number while it is followed, and through a few frames out of sight. It gets a new
    one when it comes back later, or when its appearance jumps, as at a cut to someone else.
    """

    def __init__(self, localiser: Localiser, max_faces: int = 4) -> None:
        self.localiser, self.max_faces = localiser, max_faces
        self._numbers = itertools.count(1)
        self.reset()

    def reset(self) -> None:
        """Forget every face, as after a seek. Track numbers are not used again."""
        self._tracks: list[_Track] = []
        self._refused: list[tuple[int, Detection]] = []
        self._plan = SearchPlan(self.localiser.detector)
        self._frame = 0
        self._size: tuple[int, ...] = ()

    def update(self, image: Pixels, pace: int = 1) -> list[Face]:
        """The faces in the next frame, largest first. `pace` frames make a thirtieth of a second."""
        check_picture(image)
        fresh = image.shape[:2] != self._size
        if fresh:
            self.reset()
            self._size = image.shape[:2]
        lost = self._follow(image)
        if len(self._visible()) < self.max_faces and (lost or self._frame % pace == 0):
            candidates = self._plan.candidates(image, urgent=lost, empty=not self._visible())
            self._try_candidates(image, candidates, thorough=fresh or lost)
        self._tracks = [track for track in self._tracks if track.absence <= _LONGEST_ABSENCE]
        self._frame += 1
        return largest_first(as_face(track.fit, track.shown, track.number) for track in self._visible())

    def _visible(self) -> list[_Track]:
        return [track for track in self._tracks if track.absence == 0]

    def _follow(self, image: Pixels) -> bool:
        """Fit every track from its last shape. Returns whether a face went missing in this frame."""
        fits = [(track, self._refit(image, track)) for track in self._tracks]
        taken: list[Pose] = []
        lost = False
        # When two tracks land on one face, it belongs to the track that it resembles more.
        for track, fit in sorted(fits, key=lambda pair: -pair[0].likeness(pair[1])):
            pose = Pose.of_box(fit.shape)
            free = len(taken) < self.max_faces and not any(overlap(pose, other) for other in taken)
            if free and self._continues(track, fit, image):
                track.follow(fit)
                taken.append(pose)
            else:
                lost |= track.absence == 0
                track.absence += 1
        return lost

    def _refit(self, image: Pixels, track: _Track) -> Fit:
        quick = None if track.absence else self.localiser.follow(image, track.fit.shape + track.velocity)
        if (
            quick is not None
            and quick.assessment.quality >= _SURE_QUALITY
            and self._continues(track, quick, image)
        ):
            return quick
        start = self.localiser.shape_model.space.constrain(track.fit.shape, OUTLINE_MODES)
        fit = self.localiser.fit(image, start + track.velocity * (track.absence + 1))
        if track.absence or self._continues(track, fit, image):
            return fit
        return self.localiser.fit(image, start)  # the face may have stopped moving

    def _continues(self, track: _Track, fit: Fit, image: Pixels) -> bool:
        return is_face(fit, image, _TRACKED_PRESENCE) and track.likeness(fit) >= _SAME_APPEARANCE

    def _try_candidates(self, image: Pixels, candidates: list[Detection], thorough: bool) -> None:
        """Adopt the candidates that prove to be new faces. Unless `thorough`, try only the strongest."""
        visible = self._visible()
        self._refused = [] if thorough else [entry for entry in self._refused if entry[0] > self._frame]
        poses = [track.pose for track in visible]
        clearest = 0.0 if thorough else max((track.score for track in visible), default=0.0)
        candidates = [
            candidate
            for candidate in promising(candidates, clearest)
            if not any(overlap(candidate.pose, pose) for pose in poses) and not self._was_refused(candidate)
        ]
        candidates = candidates[: None if thorough else _CANDIDATES_PER_FRAME + self.max_faces - len(visible)]
        fits = self.localiser.confirm(image, candidates, [track.fit.shape for track in visible])
        found = [Pose.of_box(fit.shape) for fit in fits]
        self._refused += [
            (self._frame + _REFUSAL_FRAMES, candidate)
            for candidate in candidates
            if not any(overlap(candidate.pose, pose) for pose in found)
        ]
        fits.sort(key=lambda fit: -Pose.of_box(fit.shape).scale)
        for fit in fits[: self.max_faces - len(visible)]:
            self._adopt(fit, candidates)

    def _was_refused(self, candidate: Detection) -> bool:
        """A false alarm that has grown much stronger may be a face that has just appeared."""
        return any(
            same_face(candidate.pose, refused.pose) and candidate.score < 2 * refused.score
            for _, refused in self._refused
        )

    def _adopt(self, fit: Fit, candidates: list[Detection]) -> None:
        """Hand a found face back to the missing track that it resembles, or start a new one."""
        pose = Pose.of_box(fit.shape)
        missing = [
            track
            for track in self._tracks
            if track.absence and abs(track.pose.centre - pose.centre) < 3 * pose.scale
        ]
        best = max(missing, key=lambda track: track.likeness(fit), default=None)
        if best is not None and best.likeness(fit) >= _SAME_APPEARANCE:
            best.follow(fit)
        else:
            score = max((each.score for each in candidates if overlap(each.pose, pose)), default=0.0)
            self._tracks.append(_Track(next(self._numbers), fit, fit.shape, score))
