"""What the lecturer sees while another screen shows the figure: the note, the next step and the controls."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent, QKeyEvent
from PySide6.QtWidgets import QApplication, QScrollArea, QWidget

from liv_gui.lecture.talk import Talk
from liv_gui.widgets.basics import button, column, holder, label, named, row
from liv_gui.widgets.notices import Banner


class Console(QWidget):
    def __init__(
        self, window: QWidget, talk: Talk, swap: Callable[[], object], end: Callable[[], object]
    ) -> None:
        super().__init__(window, Qt.WindowType.Window)
        self._window, self._talk, self._end = window, talk, end
        self.setWindowTitle("Lecturer's screen – LIV Studio")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.place, self.title = label(role="muted"), label(role="title", wrap=True)
        self.note, self.remarks = label(role="lecture", wrap=True), Banner()
        self.next_title, self.next_note = label(role="heading", wrap=True), label(role="muted", wrap=True)
        self.controls = column()
        self.back_button = button("Back", partial(talk.turn, -1), icon="previous", tip="Page Up")
        self.next_button = button("Next", partial(talk.turn, 1), icon="next", primary=True, tip="Page Down")
        self.swap_button, self.end_button = button("Swap the screens", swap), button("End", end, tip="Esc")
        now = column((self.title, 0), self.note, self.remarks, None, gap=4)
        words = row((now, 3), (column(self.next_title, self.next_note, None, gap=4), 2), gap=28)
        sheet = named(QScrollArea(widgetResizable=True), "Notes and controls")
        sheet.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        sheet.setWidget(holder(column(words, (self.controls, 1), gap=16)))
        bar = row(self.back_button, self.next_button, self.place, None, self.swap_button, self.end_button)
        self.setLayout(column(bar, sheet, margins=(16, 14, 16, 14)))
        talk.changed.connect(self._follow)
        talk.staging.settled.connect(self._show_remarks)
        self._follow()
        self._show_remarks()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Pass keys to the main window, so that the page's keys work from here too."""
        self._end() if event.key() == Qt.Key.Key_Escape else QApplication.sendEvent(self._window, event)

    def closeEvent(self, event: QCloseEvent) -> None:
        self._end()

    def _follow(self) -> None:
        steps, index = self._talk.lecture.steps, self._talk.index
        if steps:
            following = steps[index + 1] if index + 1 < len(steps) else None
            self.place.setText(f"{index + 1} of {len(steps)}")
            self.title.setText(steps[index].title)
            self.note.setText(steps[index].note)
            self.next_title.setText(f"Next: {following.title}" if following else "This is the last step")
            self.next_note.setText(following.note if following else "")
            self.remarks.clear()

    def _show_remarks(self) -> None:
        if remarks := self._talk.staging.remarks:
            self.remarks.show_notice(" ".join(remarks), "warning")
