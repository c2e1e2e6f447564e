"""The scoring workers of the Live page, and their latest results for the faces in view."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QObject, Signal

from engine.progress import ProgressStep
from engine.vision.face import Face
from liv_gui.state import Localisers, Notices, Systems, explain
from liv_gui.workers.frames import TrackedFrame
from liv_gui.workers.scoring import Finding, LiveResult, Question, ScoringWorker
from liv_gui.workers.solidity import SolidityWorker

_CORE_SHARE = 0.8  # of one core, for all workers together: the video needs the rest


class Bench(QObject):
    """Sends each frame and the current question to one worker per system, and holds their results.

    A result is used only while its question, its shot and its face are still the current ones.
    """

    scored = Signal(object)
    changed = Signal()

    def __init__(self, systems: Systems, localisers: Localisers, notices: Notices, parent: QObject) -> None:
        super().__init__(parent)
        self.workers: dict[str, ScoringWorker] = {}
        self.question: Question | None = None
        self.frame: TrackedFrame | None = None
        self.subject: Face | None = None
        """The face that makes the claim: the one that was clicked, or the largest when it came into view."""
        self.picked = False
        """Whether the user has clicked `subject`."""
        self.live_results: dict[str, LiveResult] = {}
        self.problems: dict[str, str] = {}
        self.step: ProgressStep | None = None
        """The progress of a worker that is preparing the gallery and cannot answer yet."""
        self.solidity = SolidityWorker(self)
        self.solidity.changed.connect(self.changed)
        self._localisers, self._notices = localisers, notices
        localisers.changed.connect(self.start_afresh)
        systems.listed.connect(self.start_afresh)  # a model may have been trained again under its name

    @property
    def several_faces(self) -> bool:
        return self.frame is not None and len(self.frame.faces) > 1

    def picked_track(self) -> int | None:
        return self.subject.track if self.picked and self.subject else None

    def set_systems(self, systems: Sequence[str]) -> None:
        old = self.workers
        self.workers = {name: old.pop(name) if name in old else self._make_worker(name) for name in systems}
        for system, worker in old.items():
            worker.retire()
            self.live_results.pop(system, None)
            self.problems.pop(system, None)
        for worker in self.workers.values():
            worker.share = 1.0 if len(self.workers) == 1 else _CORE_SHARE / len(self.workers)
        self._request_scores()

    def set_question(self, question: Question | None) -> None:
        """None stops the scoring and discards the accumulated evidence."""
        old, self.question = self.question, question
        self.problems = {}
        if old is None or question is None or old.gallery is not question.gallery:
            self.start_afresh()
            return
        if old.claim != question.claim:
            self.live_results = {}
        self._request_scores()

    def start_afresh(self) -> None:
        self.live_results, self.problems, self.step = {}, {}, None
        for worker in self.workers.values():
            worker.forget()
        self._request_scores()

    def set_frame(self, frame: TrackedFrame | None) -> None:
        same_shot = frame is not None and self.frame is not None and frame.shot == self.frame.shot
        faces = frame.faces if frame is not None else ()
        track = self.subject.track if same_shot and self.subject is not None else -1
        followed = next((face for face in faces if face.track == track), None)
        self.frame, self.subject = frame, followed or next(iter(faces), None)
        self.picked = self.picked and followed is not None
        if not same_shot:
            self.live_results = {}
        leading = self.live_results.get(next(iter(self.workers), ""))
        findings = leading.findings if leading else {}
        self.solidity.watch(frame, {track: finding.run[2] for track, finding in findings.items()})
        self._request_scores()

    def pick(self, index: int) -> None:
        if self.frame is not None and index < len(self.frame.faces):
            self.subject, self.picked = self.frame.faces[index], True
            self._request_scores()

    def finding(self, system: str, face: Face | None) -> Finding | None:
        live_result = self.live_results.get(system)
        return None if live_result is None or face is None else live_result.findings.get(face.track)

    def _make_worker(self, system: str) -> ScoringWorker:
        worker = ScoringWorker(self, system, self._localisers.load)
        worker.scored.connect(self._accept_result)
        worker.progressed.connect(self._note_progress)
        worker.failed.connect(partial(self._fail, system))
        return worker

    def _request_scores(self) -> None:
        frame, question = self.frame, self.question
        if frame is not None and question is not None and self.subject is not None:
            for worker in self.workers.values():
                worker.ask(frame, frame.faces if question.claim is None else (self.subject,), question)
        self.changed.emit()

    def _note_progress(self, step: ProgressStep) -> None:
        self.step = step
        self.changed.emit()

    def _accept_result(self, live_result: LiveResult) -> None:
        self.step = None
        same_shot = self.frame is not None and live_result.shot == self.frame.shot
        if same_shot and live_result.question == self.question:
            self.live_results[live_result.system] = live_result
            self.scored.emit(live_result)
            self.changed.emit()

    def _fail(self, system: str, error: Exception) -> None:
        self.live_results.pop(system, None)
        self.problems[system] = explain(error)
        self._notices.notify(self.problems[system], "error")
        self.changed.emit()
