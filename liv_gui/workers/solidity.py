"""The thread that asks whether each tracked face is flat or solid. No decision waits for it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from PySide6.QtCore import QObject, Signal

from engine.recognition.presentation import Presentation, PresentationCheck, Solidity
from engine.vision.face import Face
from liv_gui.workers.frames import TrackedFrame
from liv_gui.workers.worker import Worker

_LONGEST_ABSENCE = 2.0  # seconds after which an unseen track is forgotten
_Key = tuple[int, int | None]
"""Shot and track."""


@dataclass
class _Track:
    check: PresentationCheck = field(default_factory=PresentationCheck)
    restarts: int = 0
    last_seen: float = 0.0


class SolidityWorker(Worker):
    """Call it from the GUI thread."""

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._frame: TrackedFrame | None = None
        self._presentations: dict[_Key, Presentation] = {}
        self._tracks: dict[_Key, _Track] = {}  # used only on the worker's thread

    def watch(self, frame: TrackedFrame | None, restarts: Mapping[int | None, int]) -> None:
        """`restarts` says how often another person has taken each track over."""
        self._frame = frame
        if frame is not None and frame.continuous and frame.faces:
            self.submit(self._check, frame, restarts, done=self._take)

    def of(self, face: Face | None) -> Presentation | None:
        """Whether a face is flat or solid so far. None unless the face is in a video."""
        if face is None or self._frame is None or not self._frame.continuous:
            return None
        return self._presentations.get((self._frame.shot, face.track), Presentation())

    def is_flat(self, face: Face | None) -> bool:
        return (presentation := self.of(face)) is not None and presentation.verdict is Solidity.FLAT

    def _check(self, frame: TrackedFrame, restarts: Mapping[int | None, int]) -> dict[_Key, Presentation]:
        self._tracks = {
            key: track
            for key, track in self._tracks.items()
            if key[0] == frame.shot and frame.time - track.last_seen < _LONGEST_ABSENCE
        }
        for face in frame.faces:
            track = self._tracks.setdefault((frame.shot, face.track), _Track())
            count = restarts.get(face.track, track.restarts)
            # A print held up in front of a real head must not inherit the head's verdict.
            if count > track.restarts and track.check.presentation.verdict is not Solidity.FLAT:
                track.check = PresentationCheck()
            track.restarts, track.last_seen = count, frame.time
            track.check.add(frame.image, face, frame.time)
        return {key: track.check.presentation for key, track in self._tracks.items()}

    def _take(self, presentations: dict[_Key, Presentation]) -> None:
        if presentations != self._presentations:
            self._presentations = presentations
            self.changed.emit()
