"""What is known of the place of a claim, and the steps from a random impostor to the ratio that decides."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from engine.recognition.decision import Identification, Verification
from engine.systems.conditions import Condition
from liv_gui.state import Preferences
from liv_gui.widgets.basics import ElidedLabel, Segmented, column, named, set_tip, switch
from liv_gui.wording import adding_up

TITLES = {Condition.AUTO: "Infer", Condition.SAME: "Same room", Condition.DIFFERENT: "Another day"}
_TIPS = (
    "Allow for a look-alike in the same place. The enrolment's camera and hour make it stricter (D)",
    "The camera, room and light are those of the enrolment",
    "The camera, room or light differs from the enrolment's, and the impostor may be anybody",
)
_ROWS = 5


class RoomPanel(QWidget):
    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self.choice = named(Segmented(list(TITLES.values()), _TIPS), "Condition")
        self.rows = [(ElidedLabel(), ElidedLabel()) for _ in range(_ROWS)]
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
        self.setLayout(column(self.choice, (table, 1), self.adapt_switch, gap=2))
        self.show_answer(None)

    @property
    def condition(self) -> Condition:
        return list(TITLES)[self.choice.index]

    def step(self) -> str:
        self.choice.set_index((self.choice.index + 1) % len(TITLES))
        return f"Condition: {TITLES[self.condition]}"

    def show_answer(self, answer: Verification | Identification | None) -> None:
        by = answer.grounds.condition if answer and answer.grounds else None
        if by is None:
            lines = [
                ("This system is not calibrated" if answer else "A claim's steps will show here", "", "")
            ]
        else:
            *figures, total = adding_up([step.change for step in by.steps])
            lines = [
                (step.title, figure, step.reason) for step, figure in zip(by.steps, figures, strict=True)
            ]
            lines.append(("Log ratio that decides", f"= {total}", "The sum of the steps above."))
        lines += [("", "", "")] * (_ROWS - len(lines))
        for (title, figure), (words, number, tip) in zip(self.rows, lines, strict=True):
            title.setText(words)
            figure.setText(number)
            set_tip(title, tip)
