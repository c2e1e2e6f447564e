"""The line under the verdict that says whether the face is flat or solid, with the ways to test it."""

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from engine.recognition.decision import Verdict
from engine.recognition.presentation import Solidity
from liv_gui.panels.live.bench import Bench
from liv_gui.panels.live.challenging import Challenger
from liv_gui.panels.live.relief import ReliefInset
from liv_gui.panels.live.stage import LiveView
from liv_gui.widgets.basics import ElidedLabel, row, set_tip, switch
from liv_gui.widgets.control_state import keyed
from liv_gui.widgets.verdict import type_scale, verdict_colour

_ANSWERS = {
    Solidity.SOLID: ("A real head", Verdict.ACCEPT),
    Solidity.FLAT: ("A flat picture", Verdict.REJECT),
    Solidity.UNKNOWN: ("Turn your head", None),
}


def unless_flat(text: str, verdict: Verdict, name: str | None, flat: bool) -> tuple[str, Verdict]:
    """A verdict's words and colour. A picture of the right person is not shown as accepted."""
    if flat and verdict is Verdict.ACCEPT:
        return f"Picture of {name}" if name else "Only a picture", Verdict.UNDECIDED
    return text, verdict


class SolidityLine(QWidget):
    """Visible only while the source is a camera or a video."""

    def __init__(self, bench: Bench, view: LiveView) -> None:
        super().__init__()
        self._bench, self._style = bench, ""
        self.answer = ElidedLabel()
        set_tip(
            self.answer,
            "When a head turns, its nose moves against its cheeks, and a picture's does not. This leaves the "
            "probability as it is. A replayed video or a mask passes for a real head.",
        )
        self.inset, self.challenger = ReliefInset(view), Challenger(bench, view)
        self.depth_switch = switch(
            "Depth", self.refresh, tip="Show the movement that a flat picture could not have made (X)"
        )
        self.setLayout(
            row((self.answer, 1), keyed(self.depth_switch, "depth"), self.challenger.button, gap=6)
        )
        self.hide()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        frame, presentation = self._bench.frame, self._bench.solidity.of(self._bench.subject)
        self.setVisible(frame is not None and frame.continuous)
        words, verdict = ("", None) if presentation is None else _ANSWERS[presentation.verdict]
        self.answer.setText(words)
        size = round(18 * type_scale(self))
        style = f"color: {verdict_colour(verdict)}; font-size: {size}px; font-weight: 600"
        if style != self._style:
            self._style = style
            self.answer.setStyleSheet(f"QLabel {{ {style} }}")
        self.inset.show_presentation(presentation if self.depth_switch.isChecked() else None, frame)
