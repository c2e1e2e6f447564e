"""The title and note of the step on show, above the page."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QSizePolicy, QToolButton

from liv_gui.lecture.steps import LectureStep
from liv_gui.widgets import zoom
from liv_gui.widgets.basics import ElidedLabel, column, holder, icon_button, label, row, set_tip
from liv_gui.widgets.notices import Banner

_NOTE_HEIGHTS = 42, 84  # at least two lines, so that the page does not jump, and at most four


class Caption(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.title, self.note = ElidedLabel(role="title"), label(role="lecture", wrap=True)
        self.note.setAlignment(Qt.AlignmentFlag.AlignTop)
        zoom.sized(self.note.setMinimumHeight, _NOTE_HEIGHTS[0])
        zoom.sized(self.note.setMaximumHeight, _NOTE_HEIGHTS[1])
        self.state, self.place, self.remarks = label(role="caption"), label(role="muted"), Banner()
        self._buttons: list[QToolButton] = []
        self._row, self._words = row(gap=0), holder(column(self.note, self.remarks, gap=0))
        heading = row((self.title, 1), self.state, self.place, self._row)
        self.setLayout(column(heading, self._words, gap=0, margins=(16, 4, 10, 4)))
        self.hide()

    def add_button(self, icon: str, tip: str, act: Callable[[], object]) -> None:
        self._buttons.append(icon_button(icon, tip, act))
        self._row.addWidget(self._buttons[-1])

    def set_bare(self, bare: bool, *, title_only: bool) -> None:
        for control in (self.state, *self._buttons):
            control.setHidden(bare)
        self._words.setHidden(title_only)

    def show_step(self, step: LectureStep, number: int, count: int) -> None:
        self.title.setText(step.title)
        self.note.setText(step.note)
        for part in (self.title, self.note):
            set_tip(part, step.note)
        self.place.setText(f"{number} of {count}")
        self.show()

    def show_remarks(self, remarks: list[str]) -> None:
        self.remarks.show_notice(" ".join(remarks), "warning") if remarks else self.remarks.clear()
