"""Detecting the pointer at the edge of the screen, which brings back the controls in a presentation."""

import time

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QAbstractSpinBox, QApplication, QLineEdit, QWidget

REST_SECONDS = 5.0
_EDGE, _POLL_MILLISECONDS = 4, 80


class EdgeWatch(QObject):
    """Polls the pointer, since a filter on every event of the application would slow the video."""

    reached = Signal()
    """The pointer has moved to an edge. One that merely lies there does not count."""
    rested = Signal()
    """The pointer has been idle for `REST_SECONDS` since it reached an edge."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window, self._position = window, QCursor.pos()
        self._last_activity: float | None = None
        self._timer = QTimer(self, interval=_POLL_MILLISECONDS)
        self._timer.timeout.connect(self._poll)

    def watch(self, on: bool) -> None:
        self.forget()
        self._timer.start() if on else self._timer.stop()

    def forget(self) -> None:
        self._position, self._last_activity = QCursor.pos(), None

    def _poll(self) -> None:
        before, self._position, now = self._position, QCursor.pos(), time.monotonic()
        inner = self._window.rect().adjusted(_EDGE, _EDGE, -_EDGE, -_EDGE)
        moved = self._position != before
        if self._last_activity is None:
            if moved and not _pressed() and not inner.contains(self._window.mapFromGlobal(self._position)):
                self._last_activity = now
                self.reached.emit()
        elif moved or _pressed() or _entering_input():
            self._last_activity = now
        elif now > self._last_activity + REST_SECONDS:
            self._last_activity = None
            self.rested.emit()


def _pressed() -> bool:
    return QApplication.mouseButtons() != Qt.MouseButton.NoButton


def _entering_input() -> bool:
    """Whether the user is in a menu, a dialog or a text field."""
    typing = isinstance(QApplication.focusWidget(), QLineEdit | QAbstractSpinBox)
    return typing or bool(QApplication.activePopupWidget() or QApplication.activeModalWidget())
