"""The challenge on the Live page: its button, and its prompts across the video."""

from PySide6.QtCore import QObject, QTimer

from engine.recognition.challenge import TURNS, Challenge, Outcome, Turn
from engine.recognition.presentation import Solidity
from engine.vision.turning import face_yaw
from liv_gui.panels.live.bench import Bench
from liv_gui.panels.live.stage import LiveView
from liv_gui.widgets.basics import button
from liv_gui.workers.frames import TrackedFrame

_OUTCOME_MILLISECONDS = 5000


class Challenger(QObject):
    """Runs the head-turn challenge on one tracked face. A new source, a seek or the button ends it."""

    def __init__(self, bench: Bench, view: LiveView) -> None:
        super().__init__(view)
        self._bench, self._view = bench, view
        self.challenge: Challenge | None = None
        """The challenge whose prompts or outcome are on show, if any."""
        self._frame: TrackedFrame | None = None
        self._track: int | None = None
        tip = f"Ask for {TURNS} turns of the head in a random order, which a recording cannot foresee (H)"
        self.button = button("Challenge", self.toggle, tip=tip)
        self._outcome_timer = QTimer(self, singleShot=True, interval=_OUTCOME_MILLISECONDS)
        self._outcome_timer.timeout.connect(self.end)
        bench.changed.connect(self._follow)

    def toggle(self) -> str:
        """Start or stop a challenge. Returns a short message to show."""
        frame, face = self._bench.frame, self._bench.subject
        if self.challenge is not None and self.challenge.outcome is None:
            self.end()
            return "Challenge stopped"
        if frame is None or face is None or not frame.continuous:
            return "A challenge needs a face in a video"
        self._outcome_timer.stop()
        self.challenge, self._track = Challenge(), face.track
        self._add_frame(self.challenge, frame)
        return "Challenge"

    def end(self) -> None:
        if self.challenge is not None:
            self.challenge = self._frame = None
            self.button.setText("Challenge")
            self._view.set_caption("")

    def _follow(self) -> None:
        frame, challenge = self._bench.frame, self.challenge
        self.button.setEnabled(challenge is not None or self._bench.subject is not None)
        if challenge is None or self._frame is None or frame is self._frame:
            return
        if frame is None or frame.shot != self._frame.shot:
            self.end()
        elif challenge.outcome is None:
            self._add_frame(challenge, frame)

    def _add_frame(self, challenge: Challenge, frame: TrackedFrame) -> None:
        self._frame = frame
        face = next((face for face in frame.faces if face.track == self._track), None)
        yaw = None if face is None else face_yaw(face.points)
        presentation = self._bench.solidity.of(face)
        challenge.add(yaw, frame.time, presentation.verdict if presentation else Solidity.UNKNOWN)
        self.button.setText("Stop" if challenge.outcome is None else "Challenge")
        if challenge.outcome is None:
            self._view.set_caption(_prompt(challenge.asked, frame.mirrored), challenge.progress)
        else:
            result = "passed" if challenge.outcome is Outcome.PASSED else "failed"
            self._view.set_caption(f"Challenge {result}\n{challenge.outcome.value}")
            self._outcome_timer.start()


def _prompt(turn: Turn | None, mirrored: bool) -> str:
    """The arrow points to where the nose must go on the screen."""
    if turn is None:
        return "Look at the camera"
    words = f"Turn to your {turn.name.lower()}"
    return f"← {words}" if (turn is Turn.LEFT) == mirrored else f"{words} →"
