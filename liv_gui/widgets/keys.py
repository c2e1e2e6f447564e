"""A page's shortcut keys for presenting, which work wherever the focus is, unless text is being typed."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QTextEdit,
    QWidget,
)

from liv_gui.widgets.basics import elided
from liv_gui.workers.feed import Feed, State

KeyMap = Mapping[int, Callable[[], str]]
"""A function for each key. It performs the action, and returns a few words on what it did."""

_ARROWS = {Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_Home}
_IGNORED_MODIFIERS = Qt.KeyboardModifier.KeypadModifier | Qt.KeyboardModifier.ShiftModifier
_ECHO_MILLISECONDS = 2000


def source_keys(feed: Feed) -> KeyMap:
    """The keys that control the source: Space plays or pauses, Left and Right step, and Home rewinds."""

    def toggle() -> str:
        if feed.info is None or feed.info.length == 1:
            return "There is nothing to play"
        feed.toggle()
        return "Playing" if feed.state is State.PLAYING else "Paused"

    def go(step: int) -> str:
        if feed.latest is None or feed.info is None or feed.info.live:
            return "There is nothing to step through"
        feed.step(step) if step else feed.seek(0)
        index, length = max(feed.latest.index + step, 0) if step else 0, feed.info.length
        what = "Frame" if feed.info.continuous else "Picture"
        return f"{what} {min(index + 1, length):,} of {length:,}" if length else f"{what} {index + 1:,}"

    moves = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_Home: 0}
    return {Qt.Key.Key_Space: toggle, **{key: partial(go, step) for key, step in moves.items()}}


class Echo(QLabel):
    """A label that briefly shows what a key did, at the foot of a picture."""

    def __init__(self, picture: QWidget) -> None:
        super().__init__(picture, textFormat=Qt.TextFormat.PlainText)
        self._picture = picture
        self.setProperty("role", "echo")
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._timer = QTimer(self, singleShot=True, interval=_ECHO_MILLISECONDS)
        self._timer.timeout.connect(self.hide)
        self.hide()

    def say(self, words: str) -> None:
        space = self._picture.size()
        self.ensurePolished()
        self.setText(elided(self, words, round(0.85 * space.width())))
        self.adjustSize()
        self.move((space.width() - self.width()) // 2, max(space.height() - self.height() - 8, 0))
        self.show()
        self.raise_()
        self._timer.start()


class PresentingKeys(QObject):
    """Sends key presses to the page's `KeyMap`, before the focused control sees them.

    A control that was reached by Tab still gets Space and the arrows, so that it can be used by keyboard.
    """

    def __init__(self, window: QWidget, keys: Callable[[], KeyMap], say: Callable[[str], object]) -> None:
        super().__init__(window)
        self.tabbing = False
        """True from a press of Tab until the next click."""
        self._window, self._keys, self._say = window, keys, say
        self._watched: QWidget | None = None
        window.installEventFilter(self)
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._follow_focus)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if kind == QEvent.Type.MouseButtonPress:
            self.tabbing = False
        if (
            kind != QEvent.Type.KeyPress
            or not isinstance(event, QKeyEvent)
            or event.modifiers() & ~_IGNORED_MODIFIERS
        ):
            return False
        self.tabbing |= event.key() in (Qt.Key.Key_Tab, Qt.Key.Key_Backtab)
        act = self._keys().get(event.key())
        if act is None or (watched is not self._window and self._control_needs_key(watched, event.key())):
            return False
        self._say(act())
        return True

    def _control_needs_key(self, control: QObject, key: int) -> bool:
        if isinstance(control, QLineEdit | QTextEdit | QPlainTextEdit):
            return not control.isReadOnly()
        if isinstance(control, QComboBox) and control.isEditable():
            return True
        if key in _ARROWS:
            return self.tabbing or isinstance(control, QAbstractSpinBox | QAbstractSlider)
        return self.tabbing and key == Qt.Key.Key_Space

    def _follow_focus(self, _old: QWidget | None, new: QWidget | None) -> None:
        if QApplication.mouseButtons() != Qt.MouseButton.NoButton:
            self.tabbing = False
        if self._watched is not None:
            with suppress(RuntimeError):  # the widget has been deleted
                self._watched.removeEventFilter(self)
        self._watched = new if new is not None and new is not self._window is new.window() else None
        if self._watched is not None:
            self._watched.installEventFilter(self)
