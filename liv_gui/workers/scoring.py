"""One system's scoring thread. It takes the newest frame whenever it is free, so the video never waits."""

import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from engine.errors import InputError
from engine.files.media.occasion import UNKNOWN_OCCASION, Occasion
from engine.gallery import Gallery
from engine.progress import Progress
from engine.recognition.decision import DEFAULT_TOLERANCE, Identification, Tolerance, Verification
from engine.systems.registry import load_system
from engine.vision.face import Face, FaceImage
from engine.vision.regions import Region
from liv_gui.workers.child import reporter
from liv_gui.workers.frames import TrackedFrame
from liv_gui.workers.worker import Worker

if TYPE_CHECKING:
    from engine.recognition.evidence import TrackEvidence
    from engine.recognition.recogniser import Recogniser
    from engine.systems.features import Features
    from engine.vision.localiser import Localiser

# Seconds between scorings. A fast video needs the processor, and its neighbouring frames add little evidence.
_REST_IN_FAST_VIDEO = 0.06
_LONGEST_REST = 2.0  # seconds: even the slowest system's answer must not look frozen


@dataclass(frozen=True)
class Question:
    """What to ask of each face: a verification or an identification, with its settings."""

    gallery: Gallery
    claim: str | None
    """The claimed name, for verification. None asks for the identification of every face."""
    prior: float = 0.5
    """The prior probability that the claim is true or, without a claim, that a face is a stranger."""
    tolerance: Tolerance = DEFAULT_TOLERANCE
    wants_hypotheses: bool = False
    adapting: bool = False
    """Whether systems that can should adapt to the condition."""
    condition: str = "auto"


@dataclass(frozen=True, eq=False)
class LiveClaim:
    """Everything needed to score a claim again, and to explain it."""

    system: str
    question: Question
    name: str
    probe: "Features"
    frames: tuple[FaceImage, ...]
    occasion: Occasion = UNKNOWN_OCCASION


@dataclass(frozen=True)
class Finding:
    """A system's result for one tracked face, from the frames so far."""

    run: tuple[int, int | None, int]
    """Shot, track and restarts: evidence accumulates for as long as this stays the same."""
    frames: int
    answer: Verification | Identification | None
    """None until the face has had a well-fitted frame."""
    hypotheses: tuple[float, float] | None = None
    """This frame's raw log evidence for "same person" and for "different people"."""
    hidden: tuple[Region, ...] = ()
    """The regions that the system found occluded in this frame."""
    claim: LiveClaim | None = None
    """The claim that was scored. For an identification, it names the most probable person."""


@dataclass(frozen=True)
class LiveResult:
    system: str
    calibrated: bool
    can_adapt: bool
    question: Question
    shot: int
    time: float
    findings: Mapping[int | None, Finding]
    """The findings, by track."""
    seconds: float
    """The processor time that the scoring took."""


class RateMeter:
    """Events a second, over the last few seconds."""

    def __init__(self, span: float = 2.0) -> None:
        self._span = span
        self._times: deque[float] = deque()

    def tick(self) -> None:
        now = time.perf_counter()
        if self._times and now - self._times[-1] > self._span:
            self._times.clear()
        self._times.append(now)
        while len(self._times) > 2 and now - self._times[0] > self._span:
            self._times.popleft()

    @property
    def rate(self) -> float | None:
        span = self._times[-1] - self._times[0] if self._times else 0.0
        return (len(self._times) - 1) / span if span > 0 else None


class ScoringWorker(Worker):
    """Call it from the GUI thread. After a failure it scores nothing until the question changes."""

    scored = Signal(object)
    progressed = Signal(object)
    """Emitted with progress while a large gallery is read for its first identification."""

    def __init__(self, parent: QObject, system: str, localiser: Callable[[], "Localiser"]) -> None:
        super().__init__(parent)
        self.system = system
        self.share = 1.0
        """The share of one core that the worker may use, so that several leave time for the video."""
        self.meter = RateMeter()
        self._localiser = localiser
        self._state = self._new_state()
        self._waiting: tuple[TrackedFrame, tuple[Face, ...], Question] | None = None
        self._asked: Question | None = None
        self._fast_video = False
        self._failed_on: Question | None = None
        self._rest = QTimer(self, singleShot=True)
        self._rest.timeout.connect(self._next)
        self.failed.connect(self._note_failure)

    def ask(self, frame: TrackedFrame, faces: tuple[Face, ...], question: Question) -> None:
        self._waiting, self._fast_video = (frame, faces, question), frame.pace > 1
        if not self.busy and not self._rest.isActive():
            self._next()

    def forget(self) -> None:
        """Drop the evidence so far, and any answer that is under way."""
        self.discard()
        self._waiting = self._failed_on = None
        self._state.abandoned.set()
        self._state = self._new_state()

    def stop(self) -> None:
        super().stop()
        self._state.abandoned.set()

    def retire(self) -> None:
        """End the thread. Its parent keeps the worker until then, so that closing waits for it."""
        self.stop()
        self.forget()
        self._delete_when_idle()

    def _new_state(self) -> "_ScoringState":
        return _ScoringState(self.system, self._localiser, partial(self._on_gui_thread, self.progressed.emit))

    def _delete_when_idle(self) -> None:
        if any(thread.is_alive() for thread in self._threads):
            QTimer.singleShot(200, self, self._delete_when_idle)
        else:
            self.deleteLater()

    def _next(self) -> None:
        waiting, self._waiting = self._waiting, None
        if waiting is not None and waiting[2] is not self._failed_on:
            self._asked = waiting[2]
            self.submit(self._state.score, *waiting, done=self._announce)

    def _announce(self, live_result: LiveResult) -> None:
        self.meter.tick()
        rest = min(live_result.seconds * (1 / self.share - 1), _LONGEST_REST)
        self._rest.start(round(1000 * max(rest, _REST_IN_FAST_VIDEO * self._fast_video)))
        self.scored.emit(live_result)

    def _note_failure(self, _error: Exception) -> None:
        self._failed_on = self._asked
        self._rest.start(0)


class _ScoringState:
    """The evidence accumulated for the faces in view. Only the worker's thread changes it."""

    def __init__(self, system: str, localiser: Callable[[], "Localiser"], report: Progress) -> None:
        self.abandoned = threading.Event()
        self._system, self._localiser = system, localiser
        self._progress = reporter(report, self.abandoned)
        self._prepared_revision: int | None = None
        self._recogniser: Recogniser | None = None
        self._tracks: dict[tuple[int, int | None], tuple[TrackEvidence, int]] = {}

    def score(self, frame: TrackedFrame, faces: tuple[Face, ...], question: Question) -> LiveResult:
        from engine.recognition.recogniser import Recogniser  # loads Numba

        if self._recogniser is None:
            self._recogniser = Recogniser(question.gallery, load_system(self._system), self._localiser())
        recogniser = self._recogniser
        recogniser.adapting = question.adapting
        gallery, revision = question.gallery, question.gallery.revision
        if question.claim is None and revision != self._prepared_revision:
            recogniser.prepare(self._progress)
            self._prepared_revision = revision
        started = time.thread_time()
        in_view = {(frame.shot, face.track) for face in frame.faces}
        self._tracks = {key: value for key, value in self._tracks.items() if key in in_view}
        try:
            findings = {face.track: self._score_face(recogniser, frame, face, question) for face in faces}
        except InputError:
            answerable = question.claim in gallery if question.claim else bool(gallery.people())
            if answerable and gallery.revision == revision:
                raise
            findings = {}  # another program has just changed who is enrolled, and a new question will follow
        abilities = (recogniser.system.calibrated, recogniser.can_adapt)
        seconds = time.thread_time() - started
        return LiveResult(self._system, *abilities, question, frame.shot, frame.time, findings, seconds)

    def _score_face(
        self, recogniser: "Recogniser", frame: TrackedFrame, face: Face, question: Question
    ) -> Finding:
        from engine.recognition.evidence import TrackEvidence

        key = frame.shot, face.track
        evidence, last_index = self._tracks.get(key) or (TrackEvidence(recogniser.system), -1)
        cut = FaceImage.cut(frame.image, face.points)
        if frame.index != last_index:  # a paused frame is asked about again whenever the question changes
            evidence.add(cut, face.quality if frame.continuous else 1.0, frame.occasion)
        self._tracks[key] = evidence, frame.index
        run, probe, claim = (*key, evidence.restarts), evidence.probe, question.claim
        if probe is None:
            return Finding(run, 0, None)
        hidden = () if evidence.latest is None else recogniser.system.hidden_regions(evidence.latest)
        if claim is None:
            identification = recogniser.identify(
                probe, question.prior, question.tolerance, condition=question.condition
            )
            best = [
                LiveClaim(self._system, question, candidate.name, probe, evidence.faces, frame.occasion)
                for candidate in identification.candidates[:1]
            ]
            return Finding(run, evidence.frames, identification, None, hidden, *best)
        verification = recogniser.verify(claim, probe, question.prior, question.tolerance, question.condition)
        hypotheses = recogniser.hypotheses(claim, [cut]) if question.wants_hypotheses else None
        live_claim = LiveClaim(self._system, question, claim, probe, evidence.faces, frame.occasion)
        return Finding(run, evidence.frames, verification, hypotheses, hidden, live_claim)
