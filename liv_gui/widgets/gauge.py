"""The probability of a claim on a dial."""

import math

from PySide6.QtCore import QEasingCurve, QPointF, QRectF, Qt, QVariantAnimation
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF

from engine.recognition.decision import DEFAULT_TOLERANCE, Verdict, Verification, to_log_odds
from liv_gui.palette import DARK
from liv_gui.widgets import theme
from liv_gui.widgets.basics import PaintedWidget
from liv_gui.widgets.verdict import verdict_colour
from liv_gui.wording import percent

FULL_SCALE = 7.5
"""The log-odds at either end. Probabilities near 0 and 1 matter most, so the scale is even in log-odds."""
TICKS = {"1%": 0.01, "10%": 0.1, "50%": 0.5, "90%": 0.9, "99%": 0.99}

# Drawn on a canvas of this size, and scaled to the widget.
_WIDTH, _HEIGHT = 340, 204
_CENTRE, _RADIUS, _THICKNESS = QPointF(170, 161), 128, 17
_HALF_SWEEP = 104  # degrees


def on_scale(log_odds: float) -> float:
    """The position of the log-odds on the dial, from -1 to 1."""
    return min(max(log_odds / FULL_SCALE, -1.0), 1.0)


class Gauge(PaintedWidget):
    def __init__(self) -> None:
        super().__init__("Probability that the claim is true", 200, 110)
        self.verification: Verification | None = None
        self.tolerance = DEFAULT_TOLERANCE
        self.shows_raw = False
        self.caption = "that the claim is true"
        self._needle = 0.0
        self._animation = QVariantAnimation(self, duration=280)
        self._animation.setEasingCurve(QEasingCurve.Type.OutCubic)
        self._animation.valueChanged.connect(self._move_needle)

    def show_verification(self, verification: Verification | None) -> None:
        self.verification = verification
        if verification is not None:
            target = on_scale(verification.log_odds)
            if self._animation.state() == QVariantAnimation.State.Running:
                self._animation.setEndValue(target)
            elif abs(target - self._needle) > 0.15:
                start = self._needle
                self._animation.setKeyValues([(0.0, start), (1.0, target)])
                self._animation.start()
            else:
                self._needle = target
        self.update()

    def _move_needle(self, position: float) -> None:
        self._needle = position
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        scale = min(self.width() / _WIDTH, self.height() / _HEIGHT)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.translate((self.width() - scale * _WIDTH) / 2, (self.height() - scale * _HEIGHT) / 2)
            painter.scale(scale, scale)
            self._paint_dial(painter)
            self._paint_figure(painter)
            if self.verification is not None:
                self._paint_markers(painter, self.verification)

    def _paint_dial(self, painter: QPainter) -> None:
        colours = theme.colours()
        lower, upper = (on_scale(bound) for bound in self.tolerance.bounds)
        zones = {
            Verdict.REJECT: (-1.0, lower),
            Verdict.UNDECIDED: (lower, upper),
            Verdict.ACCEPT: (upper, 1.0),
        }
        circle = QRectF(_CENTRE - QPointF(_RADIUS, _RADIUS), _CENTRE + QPointF(_RADIUS, _RADIUS))
        for verdict, (start, end) in zones.items():
            lit = self.verification is not None and self.verification.verdict is verdict
            colour = theme.mix(verdict_colour(verdict, DARK), colours.surface, 1.0 if lit else 0.3)
            painter.setPen(QPen(QColor(colour), _THICKNESS, c=Qt.PenCapStyle.FlatCap))
            sweep = max((end - start) * _HALF_SWEEP - 1.4, 0)
            painter.drawArc(circle, round(16 * (89.3 - start * _HALF_SWEEP)), -round(16 * sweep))
        painter.setPen(QColor(colours.muted))
        painter.setFont(theme.font(13))
        for text, probability in TICKS.items():
            position = on_scale(to_log_odds(probability))
            place = _place(position, _RADIUS + 24 + 7 * abs(position))
            painter.drawText(
                QRectF(place.x() - 24, place.y() - 9, 48, 18), Qt.AlignmentFlag.AlignCenter, text
            )

    def _paint_figure(self, painter: QPainter) -> None:
        colours, centred = theme.colours(), Qt.AlignmentFlag.AlignCenter
        painter.setPen(QColor(colours.border if self.verification is None else colours.text))
        painter.setFont(theme.font(52, bold=True))
        figure = "–" if self.verification is None else percent(self.verification.probability)
        painter.drawText(QRectF(0, 102, _WIDTH, 66), centred, figure)
        painter.setPen(QColor(colours.muted))
        painter.setFont(theme.font(15))
        painter.drawText(QRectF(0, 166, _WIDTH, 22), centred, self.caption)

    def _paint_markers(self, painter: QPainter, verification: Verification) -> None:
        colours = theme.colours()
        if self.shows_raw:
            raw = on_scale(verification.raw_llr + to_log_odds(verification.prior))
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colours.accent))
            tip = _place(raw, _RADIUS - 13)
            painter.drawPolygon(
                QPolygonF([tip, _place(raw - 0.045, _RADIUS - 28), _place(raw + 0.045, _RADIUS - 28)])
            )
        painter.setPen(QPen(QColor(colours.surface), 4))
        painter.setBrush(QColor(colours.text))
        painter.drawEllipse(_place(self._needle, _RADIUS), 13, 13)


def _place(position: float, radius: float) -> QPointF:
    angle = math.radians(position * _HALF_SWEEP)
    return _CENTRE + QPointF(radius * math.sin(angle), -radius * math.cos(angle))
