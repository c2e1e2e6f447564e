"""A short guided tour: a ring around one control after another, and a card that explains it."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, Qt
from PySide6.QtWidgets import QFrame, QWidget

from liv_gui.widgets import zoom
from liv_gui.widgets.basics import CardFrame, button, label, row

_CARD_WIDTH = 380
_MARGIN = 12


class Stop(NamedTuple):
    target: QWidget
    title: str
    text: str


class Tour(CardFrame):
    """The tour's card. It is not modal, so the user can try each control while reading about it."""

    def __init__(self, window: QWidget) -> None:
        super().__init__()
        self._window = window
        self._stops: Sequence[Stop] = ()
        self._place = 0
        self.setParent(window)
        self.setProperty("role", "banner")
        self.setAccessibleName("Guided tour")
        self._ring = QFrame(window)
        self._ring.setProperty("role", "ring")
        self._ring.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.title, self._text, self._count = label(role="heading"), label(wrap=True), label(role="caption")
        self.back_button = button("Back", lambda: self._go(self._place - 1))
        self.next_button = button("Next", lambda: self._go(self._place + 1), primary=True)
        buttons = row(self._count, None, button("Close", self.end), self.back_button, self.next_button, gap=6)
        self.add(self.title, self._text, buttons)
        self.end()

    def begin(self, stops: Sequence[Stop]) -> None:
        self._stops = [stop for stop in stops if stop.target.isVisible()]
        self._go(0)
        for stop in self._stops:
            stop.target.installEventFilter(self)
        self.next_button.setFocus()

    def end(self) -> None:
        for stop in self._stops:
            stop.target.removeEventFilter(self)
        self._stops = ()
        self._ring.hide()
        self.hide()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.Move):
            self._go(self._place)
        return False

    def _go(self, place: int) -> None:
        if place >= len(self._stops):
            self.end()
            return
        self._place, stop = place, self._stops[place]
        self.title.setText(stop.title)
        self._text.setText(stop.text)
        self._count.setText(f"{place + 1} of {len(self._stops)}")
        self.back_button.setEnabled(place > 0)
        self.next_button.setText("Next" if place + 1 < len(self._stops) else "Done")
        around = QRect(stop.target.mapTo(self._window, QPoint()), stop.target.size()).adjusted(-5, -5, 5, 5)
        self._ring.setGeometry(around & self._window.rect())
        self.resize(zoom.px(_CARD_WIDTH), self.heightForWidth(zoom.px(_CARD_WIDTH)))
        self.move(self._beside(around))
        for widget in (self._ring, self):
            widget.show()
            widget.raise_()

    def _beside(self, target: QRect) -> QPoint:
        """The first position beside the target where the card fits, or else the target's centre."""
        space = self._window.rect().adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN)
        width, height = self.width(), self.height()
        x = max(min(target.left(), space.right() - width), space.left())
        y = max(min(target.top(), space.bottom() - height), space.top())
        places = (
            QPoint(target.left() - width - _MARGIN, y)
            if target.height() > height
            else QPoint(x, target.bottom() + _MARGIN),
            QPoint(x, target.top() - height - _MARGIN),
            QPoint(target.right() + _MARGIN, y),
        )
        fitting = (place for place in places if space.contains(QRect(place, self.size())))
        return next(fitting, target.center() - self.rect().center())
