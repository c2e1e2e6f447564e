"""A verdict in words, with a sign and a colour that repeat them."""

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from engine.recognition.decision import Verdict
from liv_gui.palette import DARK, Colours
from liv_gui.widgets import icons, theme, zoom

WORDS = {Verdict.ACCEPT: "Accepted", Verdict.REJECT: "Rejected", Verdict.UNDECIDED: "Undecided"}
_SIGNS = {Verdict.ACCEPT: "check", Verdict.REJECT: "close", Verdict.UNDECIDED: "question"}
_USUAL_WIDTH = 350


def verdict_colour(verdict: Verdict | None, colours: Colours | None = None) -> str:
    colours = colours or theme.colours()
    return colours.muted if verdict is None else getattr(colours, verdict.value)


def type_scale(widget: QWidget) -> float:
    """The factor for a readout's text size. It grows with the widget's width, as in full screen."""
    return min(max(widget.width() / _USUAL_WIDTH, 0.85 * zoom.factor()), 2.2 * zoom.factor())


class VerdictBar(QWidget):
    """The verdict on a bright bar, in either theme. Without a verdict, it says what it is waiting for."""

    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.text = ""
        self.verdict: Verdict | None = None

    def show_verdict(self, text: str, verdict: Verdict | None = None) -> None:
        if (text, verdict) != (self.text, self.verdict):
            self.text, self.verdict = text, verdict
            self.setAccessibleName(text)
            self.update()

    def sizeHint(self) -> QSize:
        return QSize(_USUAL_WIDTH, round(54 * type_scale(self)))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.updateGeometry()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, area, scale = theme.colours(), QRectF(self.rect()), type_scale(self)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(
                QColor(colours.raised if self.verdict is None else verdict_colour(self.verdict, DARK))
            )
            painter.drawRoundedRect(area, 9, 9)
            if self.verdict is None:
                painter.setPen(QColor(colours.text))
                painter.setFont(theme.font(17 * scale))
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self.text)
                return
            painter.setPen(QColor(DARK.on_accent))
            painter.setFont(theme.font(30 * scale, bold=True))
            sign, metrics = 30 * scale, QFontMetricsF(painter.font())
            text = metrics.elidedText(self.text, Qt.TextElideMode.ElideRight, area.width() - 2.2 * sign)
            left = (area.width() - metrics.horizontalAdvance(text) - 1.3 * sign) / 2
            sign_area = QRectF(left, (area.height() - sign) / 2, sign, sign)
            icons.paint_icon(painter, _SIGNS[self.verdict], sign_area, DARK.on_accent, 3)
            painter.drawText(area.adjusted(left + 1.3 * sign, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, text)
