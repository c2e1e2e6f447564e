"""The pointer at the edge of the screen, which asks for the controls."""

import time

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QAbstractSpinBox, QApplication, QLineEdit, QWidget

REST_SECONDS = 5.0
_EDGE, _LOOK_MILLISECONDS = 4, 80


class EdgeWatch(QObject):
    """It polls, since a filter on every event of the application would slow the video."""

    reached = Signal()
    """The pointer has moved to an edge. One that merely lies there does not count."""
    rested = Signal()
    """Since then it has been left alone for a while."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window, self._place = window, QCursor.pos()
        self._used: float | None = None
        self._timer = QTimer(self, interval=_LOOK_MILLISECONDS)
        self._timer.timeout.connect(self._look)

    def watch(self, on: bool) -> None:
        self.forget()
        self._timer.start() if on else self._timer.stop()

    def forget(self) -> None:
        self._place, self._used = QCursor.pos(), None

    def _look(self) -> None:
        before, self._place, now = self._place, QCursor.pos(), time.monotonic()
        inner = self._window.rect().adjusted(_EDGE, _EDGE, -_EDGE, -_EDGE)
        moved = self._place != before
        if self._used is None:
            if moved and not _pressed() and not inner.contains(self._window.mapFromGlobal(self._place)):
                self._used = now
                self.reached.emit()
        elif moved or _pressed() or _answering():
            self._used = now
        elif now > self._used + REST_SECONDS:
            self._used = None
            self.rested.emit()


def _pressed() -> bool:
    return QApplication.mouseButtons() != Qt.MouseButton.NoButton


def _answering() -> bool:
    """In a menu, a dialog or a field."""
    typing = isinstance(QApplication.focusWidget(), QLineEdit | QAbstractSpinBox)
    return typing or bool(QApplication.activePopupWidget() or QApplication.activeModalWidget())
