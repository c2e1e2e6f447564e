"""The Room tab: the choice of condition, and the terms of the log ratio that lead to the probability."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from engine.recognition.decision import Identification, Verification, to_log_odds
from engine.recognition.grounds import RatioTerm
from engine.systems.conditions import Condition
from liv_gui.state import Preferences
from liv_gui.widgets.basics import ElidedLabel, Segmented, column, label, named, set_tip, switch
from liv_gui.widgets.control_state import keyed
from liv_gui.wording import adding_up, adding_up_to_odds, percent

TITLES = {Condition.AUTO: "Infer", Condition.SAME: "Same room", Condition.DIFFERENT: "Another day"}
_TIPS = (
    "Allow for a look-alike in the same place. The enrolment's camera and hour make it stricter (D)",
    "The camera, room and light are those of the enrolment",
    "The camera, room or light differs from the enrolment's, and the impostor may be anybody",
)
_ROWS = 7


class ConditionPanel(QWidget):
    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self.choice = keyed(named(Segmented(list(TITLES.values()), _TIPS), "Condition"), "condition", TITLES)
        self.rows = [(ElidedLabel(), label()) for _ in range(_ROWS)]
        table = QGridLayout()
        table.setVerticalSpacing(0)
        table.setColumnStretch(0, 3)
        table.setColumnStretch(1, 1)
        for row, (title, figure) in enumerate(self.rows):
            figure.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            table.addWidget(title, row, 0)
            table.addWidget(figure, row, 1)
        self.adapt_switch = switch(
            "Adapt to this room",
            partial(preferences.set, "adapt to the room"),
            checked=preferences.get("adapt to the room", False),
            tip="Take out what the other enrolled people share, as the mark of this camera and light. It "
            "needs two people or more who were enrolled here, and a system that can adapt. (A)",
        )
        self.setLayout(column(self.choice, (table, 1), keyed(self.adapt_switch, "adapt"), gap=2))
        self.show_answer(None)

    @property
    def condition(self) -> Condition:
        return list(TITLES)[self.choice.index]

    def step(self) -> str:
        """Choose the next condition. Returns a short message to show."""
        self.choice.set_index((self.choice.index + 1) % len(TITLES))
        return f"Condition: {TITLES[self.condition]}"

    def enlarge(self, pixels: int | None) -> None:
        """Set the font size of the terms, for presenting. None restores the usual size."""
        self.setStyleSheet("" if pixels is None else f"QLabel {{ font-size: {pixels}px }}")

    def show_answer(self, answer: Verification | Identification | None) -> None:
        lines = _lines(answer)
        lines += [("", "", "")] * (_ROWS - len(lines))
        for (title, figure), (words, number, tip) in zip(self.rows, lines, strict=True):
            title.setText(words)
            figure.setText(number)
            set_tip(title, tip)


def _lines(answer: Verification | Identification | None) -> list[tuple[str, str, str]]:
    """The rows of the table, each as (title, figure, tooltip)."""
    calibration = answer.grounds.condition if answer and answer.grounds else None
    if calibration is None:
        return [("This system is not calibrated" if answer else "A claim's steps will show here", "", "")]
    steps = calibration.steps
    if isinstance(answer, Verification):
        before = "The log odds before the face is seen: ln(p / (1 − p))."
        steps.append(RatioTerm(f"Prior of {percent(answer.prior)}", before, to_log_odds(answer.prior)))
        *figures, total = adding_up_to_odds([step.change for step in steps])
        ends = [
            ("Log odds, x", f"= {total}", "The sum of the steps above."),
            ("Probability, 1 / (1 + e^−x)", percent(answer.probability), "The figure on the dial."),
        ]
    else:
        *figures, total = adding_up([step.change for step in steps], 2)
        ends = [("Log ratio of the best match", f"= {total}", "The sum of the steps above.")]
    return [(step.title, figure, step.reason) for step, figure in zip(steps, figures, strict=True)] + ends
