"""Labels, buttons and layouts in the program's style. Text given to them is never read as markup."""

import html
from collections.abc import Callable, Sequence
from typing import Self, TypeVar

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QButtonGroup,
    QCheckBox,
    QDialog,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QSizePolicy,
    QStackedWidget,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from liv_gui.widgets import icons, zoom

GAP = 10

Item = QWidget | QLayout | tuple[QWidget | QLayout, int] | None
"""An item of a layout: a widget or layout, a pair of one and its stretch factor, or None for a spacer."""
Margins = tuple[int, int, int, int]
Named = TypeVar("Named", bound=QWidget)
Box = TypeVar("Box", bound=QBoxLayout)


def plain_tip(text: str) -> str:
    """A tooltip that shows `text` as it is, wrapped."""
    return "<qt>" + html.escape(text).replace("\n", "<br>") + "</qt>" if text else ""


def plain_caption(text: str) -> str:
    """Text for a button, tab or menu, where a single ampersand would mark a shortcut."""
    return text.replace("&", "&&")


def elided(widget: QWidget, text: str, width: int) -> str:
    return widget.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, width)


def set_tip(widget: QWidget, text: str) -> None:
    widget.setToolTip(plain_tip(text))
    widget.setAccessibleDescription(text)


def named(widget: Named, name: str) -> Named:
    """Give the widget its name for screen readers, and return it."""
    widget.setAccessibleName(name)
    return widget


def label(text: str = "", role: str | None = None, *, wrap: bool = False, tip: str = "") -> QLabel:
    """`role` is "title", "heading", "caption", "muted" or "figure"."""
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setProperty("role", role)
    set_tip(widget, tip)
    return widget


class ElidedLabel(QLabel):
    """One line that is cut short where it does not fit, and never widens its layout."""

    def __init__(self, text: str = "", role: str | None = None) -> None:
        super().__init__(text, textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.contentsRect()
        with QPainter(self) as painter:
            shown = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, area.width())
            painter.drawText(area, self.alignment() | Qt.TextFlag.TextSingleLine, shown)


def button(
    text: str,
    on_click: Callable[[], object] | None = None,
    *,
    icon: str | None = None,
    primary: bool = False,
    tip: str = "",
) -> QPushButton:
    widget = QPushButton(plain_caption(text))
    widget.setProperty("role", "primary" if primary else None)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if icon is not None:
        widget.setIcon(icons.icon(icon, "on_accent" if primary else "text"))
        zoom.sized(widget.setIconSize, 22 if text else 18, 18)
    if on_click is not None:
        widget.clicked.connect(lambda: on_click())
    set_tip(widget, tip)
    return widget


def icon_button(icon: str, tip: str, on_click: Callable[[], object] | None = None) -> QToolButton:
    """The tip is also its name for screen readers."""
    widget = named(QToolButton(), tip)
    widget.setProperty("role", "flat")
    widget.setIcon(icons.icon(icon))
    zoom.sized(widget.setIconSize, 20, 20)
    zoom.sized(widget.setFixedSize, 34, 34)
    widget.setToolTip(plain_tip(tip))
    if on_click is not None:
        widget.clicked.connect(lambda: on_click())
    return widget


def switch(text: str, on_toggle: object = None, *, checked: bool = False, tip: str = "") -> QCheckBox:
    """`on_toggle` is a function or a signal."""
    widget = QCheckBox(text)
    widget.setChecked(checked)
    if on_toggle is not None:
        widget.toggled.connect(on_toggle)
    set_tip(widget, tip)
    return widget


def show_dialog(dialog: QDialog, accepted: Callable[[], object]) -> None:
    """Open a dialog without a nested event loop, so that the video goes on and the window can be closed."""
    dialog.accepted.connect(accepted)
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()


def row(*items: Item, gap: int = GAP, margins: Margins = (0, 0, 0, 0)) -> QHBoxLayout:
    """Widgets and layouts side by side."""
    return _filled(QHBoxLayout(), items, gap, margins)


def column(*items: Item, gap: int = GAP, margins: Margins = (0, 0, 0, 0)) -> QVBoxLayout:
    return _filled(QVBoxLayout(), items, gap, margins)


def page_layout(page: QWidget) -> QVBoxLayout:
    return _filled(QVBoxLayout(page), (), GAP, (16, 14, 16, 14))


def _filled(layout: Box, items: Sequence[Item], gap: int, margins: Margins) -> Box:
    layout.setContentsMargins(*margins)
    layout.setSpacing(gap)
    fill(layout, *items)
    return layout


def fill(layout: QBoxLayout, *items: Item) -> None:
    for item in items:
        part, share = item if isinstance(item, tuple) else (item, 0)
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part, share)
        else:
            layout.addWidget(part, share)


class PaintedWidget(QWidget):
    """A view that paints itself, and takes all the room that it is given."""

    def __init__(self, name: str, least_width: int, least_height: int) -> None:
        super().__init__()
        self.setAccessibleName(name)
        zoom.sized(self.setMinimumSize, least_width, least_height)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)


class _Stack(QStackedWidget):
    """A stack whose minimum size is that of its current view alone."""

    def __init__(self) -> None:
        super().__init__()
        self.currentChanged.connect(self.updateGeometry)

    def minimumSizeHint(self) -> QSize:
        view = self.currentWidget()
        return QSize(0, 0) if view is None else view.minimumSizeHint().expandedTo(view.minimumSize())


def stack(*views: QWidget) -> QStackedWidget:
    stacked = _Stack()
    for view in views:
        stacked.addWidget(view)
    return stacked


class Wrapping(QWidget):
    """Two parts at the ends of a row, or one above the other where that is too narrow."""

    def __init__(self, first: QWidget, second: QWidget) -> None:
        super().__init__()
        self._parts = first, second
        self._box = row(first, None, second, gap=4)
        self._box.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        self.setLayout(self._box)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    def minimumSizeHint(self) -> QSize:
        return QSize(max(self._widths()), super().minimumSizeHint().height())

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest):
            fits, direction = sum(self._widths()) + GAP <= self.width(), QBoxLayout.Direction
            self._box.setDirection(direction.LeftToRight if fits else direction.TopToBottom)
        return super().event(event)

    def _widths(self) -> list[int]:
        return [part.minimumSizeHint().width() for part in self._parts]


def holder(layout: QLayout) -> QWidget:
    """A plain widget round a layout, so that its parts can be sized, hidden or disabled together."""
    widget = QWidget()
    widget.setLayout(layout)
    return widget


class CardFrame(QFrame):
    """A raised panel. Its content goes into `body`."""

    def __init__(self, title: str = "") -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.body = column(gap=8, margins=(14, 12, 14, 12))
        self.setLayout(self.body)
        if title:
            self.add(label(title, "heading"))

    def add(self, *items: Item) -> Self:
        fill(self.body, *items)
        return self


class Segmented(QFrame):
    """A row of buttons of which exactly one is checked. `tips` are their tooltips."""

    changed = Signal(int)

    def __init__(self, choices: Sequence[str], tips: Sequence[str] = ()) -> None:
        super().__init__()
        self.setProperty("role", "segmented")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self._group = QButtonGroup(self)
        self.buttons = [button(choice) for choice in choices]
        for index, segment in enumerate(self.buttons):
            segment.setProperty("role", "segment")
            segment.setCheckable(True)
            segment.setChecked(index == 0)
            set_tip(segment, tips[index] if tips else "")
            self._group.addButton(segment, index)
        self.setLayout(row(*self.buttons, gap=2, margins=(2, 2, 2, 2)))
        self._group.idToggled.connect(self._announce)

    @property
    def index(self) -> int:
        return self._group.checkedId()

    @property
    def text(self) -> str:
        return self.buttons[self.index].text()

    def set_index(self, index: int) -> None:
        self.buttons[index].setChecked(True)

    def _announce(self, index: int, checked: bool) -> None:
        if checked:
            self.changed.emit(index)
