"""A labelled horizontal bar for each of several probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPaintEvent

from engine.recognition.decision import Verdict
from liv_gui.widgets import theme
from liv_gui.widgets.basics import PaintedWidget
from liv_gui.widgets.verdict import WORDS, type_scale, verdict_colour
from liv_gui.wording import percent

_ROW_HEIGHT = 54
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


@dataclass(frozen=True)
class Bar:
    name: str
    probability: float | None
    colour: str
    verdict: Verdict | None = None
    note: str = ""
    """A few characters at the end of the bar."""


class Bars(PaintedWidget):
    def __init__(self, name: str, least_height: int = 110) -> None:
        super().__init__(name, 0, least_height)
        self.bars: Sequence[Bar] = ()

    def show_bars(self, bars: Sequence[Bar]) -> None:
        if bars != self.bars:
            self.bars = bars
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        height = min(self.height() / max(len(self.bars), 1), _ROW_HEIGHT * type_scale(self))
        scale = min(type_scale(self), height / 42)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for index, bar in enumerate(self.bars):
                top = index * height + (height - 38 * scale) / 2
                self._paint_words(painter, bar, QRectF(0, top, self.width(), 25 * scale), scale)
                self._paint_bar(painter, bar, QRectF(0, top + 28 * scale, self.width(), 8 * scale), scale)

    def _paint_words(self, painter: QPainter, bar: Bar, line: QRectF, scale: float) -> None:
        painter.setPen(QColor(theme.colours().text))
        painter.setFont(theme.font(19 * scale, bold=True))
        painter.drawText(line, _RIGHT, "–" if bar.probability is None else percent(bar.probability))
        line.setRight(line.right() - 84 * scale)
        if bar.verdict is not None:
            painter.setPen(QColor(verdict_colour(bar.verdict)))
            painter.setFont(theme.font(17 * scale, bold=True))
            painter.drawText(line, _RIGHT, WORDS[bar.verdict])
            line.setRight(line.right() - 98 * scale)
        painter.setPen(QColor(theme.colours().text))
        painter.setFont(theme.font(17 * scale))
        name = QFontMetricsF(painter.font()).elidedText(bar.name, Qt.TextElideMode.ElideMiddle, line.width())
        painter.drawText(line, _LEFT, name)

    def _paint_bar(self, painter: QPainter, bar: Bar, track: QRectF, scale: float) -> None:
        if any(each.note for each in self.bars):
            painter.setPen(QColor(theme.colours().muted))
            painter.setFont(theme.font(13 * scale))
            painter.drawText(track.adjusted(0, -6 * scale, 0, 6 * scale), _RIGHT, bar.note)
            track.setRight(track.right() - 84 * scale)
        radius = track.height() / 2
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(theme.colours().raised))
        painter.drawRoundedRect(track, radius, radius)
        track.setWidth(max(track.width() * (bar.probability or 0), track.height()))
        painter.setBrush(QColor(bar.colour))
        painter.drawRoundedRect(track, radius, radius)
