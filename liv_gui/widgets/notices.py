"""Messages that appear in place, without interrupting anything."""

from collections.abc import Callable

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QFrame, QPushButton, QSizePolicy, QWidget

from liv_gui.state.notices import Action, Level
from liv_gui.widgets import icons, theme, zoom
from liv_gui.widgets.basics import GAP, button, column, icon_button, label, plain_caption, row

_SIDE_MARGIN = 20
_LEVEL_COLOURS = {"info": "accent", "warning": "undecided", "error": "reject"}


class Symbol(QWidget):
    """An icon that stands alone. `colour` names a field of `palette.Colours`."""

    def __init__(self, icon: str, size: int, colour: str = "accent") -> None:
        super().__init__()
        zoom.sized(self.setFixedSize, size, size)
        self.set_icon(icon, colour)

    def set_icon(self, icon: str, colour: str = "accent") -> None:
        self._icon, self._colour = icon, colour
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colour = getattr(theme.colours(), self._colour)
        stroke = 1.9 if self.width() < 40 else 1.3
        with QPainter(self) as painter:
            icons.paint_icon(painter, self._icon, QRectF(self.rect()), colour, stroke)


class Banner(QFrame):
    """One notice, with a button if there is something to do about it. Hidden while it has none."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setProperty("role", "banner")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self._action: Action | None = None
        self._symbol = Symbol("info", 22)
        self._text = label(wrap=True)
        self._text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.action_button = button("", self._act)
        self.close_button = icon_button("close", "Dismiss", self.clear)
        buttons = self.action_button, self.close_button
        self.setLayout(row(self._symbol, (self._text, 1), *buttons, margins=(14, 3, 6, 3)))
        self.hide()

    @property
    def text(self) -> str:
        return self._text.text()

    def show_notice(self, text: str, level: Level = "info", action: Action | None = None) -> None:
        self._action = action
        self._text.setText(text)
        self._symbol.set_icon(level, _LEVEL_COLOURS[level])
        self.action_button.setText(plain_caption(action[0]) if action else "")
        self.action_button.setVisible(action is not None)
        self.setAccessibleName(text)
        self.setProperty("level", level)
        self.style().unpolish(self)
        self.style().polish(self)
        self.show()

    def clear(self) -> None:
        self._action = None
        self._text.clear()
        self.hide()

    def withdraw(self, action: Action) -> None:
        if action is self._action:
            self.clear()

    def _act(self) -> None:
        action = self._action
        self.clear()
        if action is not None:
            action[1]()


class EmptyState(QFrame):
    """What a page shows while it has nothing: what to do next, and the buttons for it."""

    def __init__(self, icon: str, title: str, text: str) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.symbol = Symbol(icon, 64)
        self.title = label(title, "title", wrap=True)
        self.text = label(text, "muted", wrap=True)
        zoom.sized(self.text.setMaximumWidth, 560)
        for line in (self.title, self.text):
            line.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._buttons = row(margins=(0, 6, 0, 0))
        centred_text = row(None, (self.text, 100), None)
        parts = row(None, self.symbol, None), self.title, centred_text, row(None, self._buttons, None)
        self.setLayout(column(None, *parts, None, gap=12, margins=(_SIDE_MARGIN, 10, _SIDE_MARGIN, 10)))

    def add_button(
        self, text: str, on_click: Callable[[], object], *, primary: bool = False, icon: str | None = None
    ) -> QPushButton:
        added = button(text, on_click, primary=primary, icon=icon)
        self._buttons.addWidget(added)
        return added

    def minimumSizeHint(self) -> QSize:
        """The buttons go one above the other where they do not fit side by side."""
        return QSize(
            max(self._button_widths(), default=0) + 2 * _SIDE_MARGIN, super().minimumSizeHint().height()
        )

    def resizeEvent(self, event: QResizeEvent) -> None:
        fits = sum(width + GAP for width in self._button_widths()) + 2 * _SIDE_MARGIN <= self.width()
        self._buttons.setDirection(
            QBoxLayout.Direction.LeftToRight if fits else QBoxLayout.Direction.TopToBottom
        )

    def _button_widths(self) -> list[int]:
        return [each.sizeHint().width() for each in self.findChildren(QPushButton) if not each.isHidden()]

    def set_text(self, title: str, text: str) -> None:
        self.title.setText(title)
        self.text.setText(text)
