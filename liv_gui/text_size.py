"""The size of the window's text: the user's choice, enlarged in full screen, and limited to what fits."""

from PySide6.QtCore import QObject, QSize
from PySide6.QtWidgets import QWidget

from liv_gui.state import Notices, Preferences
from liv_gui.widgets import theme, zoom

LEAST_WINDOW = QSize(960, 540)
"""The smallest window that every page fits, with the text at 100%."""
_PROJECTED = QSize(1280, 720)  # full screen is laid out at this size, and then scaled up
_STEPS = (0.8, 0.9, 1.0, 1.1, 1.2, 4 / 3, 1.5, 1.75, 2.0, 2.5, 3.0, 4.0)
_KEY = "text size"


class TextSize(QObject):
    def __init__(self, window: QWidget, preferences: Preferences, notices: Notices) -> None:
        super().__init__(window)
        self._window, self._preferences, self._notices = window, preferences, notices
        self.captioned = False
        """Whether a lecture's caption is shown. A small full screen then shrinks the text below 100%."""

    def apply(self) -> None:
        wanted = self._preferences.get(_KEY, 1.0) * self._default_factor()
        theme.set_zoom(round(max(min(wanted, self._largest_factor()), _STEPS[0]), 3))
        if not self._window.isFullScreen() and not self._window.isMaximized() and zoom.factor() > 1:
            self._window.resize(self._window.size().expandedTo(LEAST_WINDOW * zoom.factor()))

    def enlarge(self) -> None:
        self._choose(next((step for step in _STEPS if step > zoom.factor() + 0.01), _STEPS[-1]))

    def reduce(self) -> None:
        self._choose(next((step for step in _STEPS[::-1] if step < zoom.factor() - 0.01), _STEPS[0]))

    def reset(self) -> None:
        self._choose(self._default_factor())

    def _choose(self, factor: float) -> None:
        largest = self._largest_factor()
        self._preferences.set(_KEY, min(factor, largest) / self._default_factor())
        self.apply()
        limit = ", the largest that fits this screen" if factor > largest + 0.01 else ""
        self._notices.notify(f"Text at {zoom.factor():.0%}{limit}. Ctrl+0 puts it back.")

    def _default_factor(self) -> float:
        least = _STEPS[0] if self.captioned else 1.0
        return _scale_to_fit(_PROJECTED, self._window.size(), least) if self._window.isFullScreen() else 1.0

    def _largest_factor(self) -> float:
        return _scale_to_fit(
            LEAST_WINDOW, self._window.size().expandedTo(self._window.screen().availableSize())
        )


def _scale_to_fit(size: QSize, available: QSize, least: float = 1.0) -> float:
    return max(min(available.width() / size.width(), available.height() / size.height()), least)
