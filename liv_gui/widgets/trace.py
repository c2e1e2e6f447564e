"""Evidence over time, between the bounds at which a claim is accepted and rejected.

It changes with every frame, so it is painted directly, at a fraction of what a general plot costs.
"""

from collections import deque
from dataclasses import dataclass, field

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF

from engine.recognition.decision import DEFAULT_TOLERANCE, Verdict, to_log_odds
from liv_gui.palette import system_colour
from liv_gui.widgets import theme
from liv_gui.widgets.basics import PaintedWidget
from liv_gui.widgets.gauge import TICKS, on_scale
from liv_gui.widgets.overlay import round_pen
from liv_gui.widgets.verdict import type_scale, verdict_colour

_SHORTEST_SPAN, _LONGEST_SPAN = 4.0, 12.0
_FINEST_STEP = 0.06  # seconds: closer points cost painting time and show nothing


@dataclass
class _Curve:
    run: object
    start: float
    points: deque[tuple[float, float]] = field(default_factory=deque)
    """Seconds and log-odds."""


class Trace(PaintedWidget):
    def __init__(self) -> None:
        super().__init__("Evidence over time", 0, 100)
        self.tolerance = DEFAULT_TOLERANCE
        self.curves: dict[str, _Curve] = {}

    def add(self, system: str, run: object, seconds: float, log_odds: float) -> None:
        """Add a point to a system's curve, which restarts when `run` changes. `show_only` then repaints."""
        if system not in self.curves or self.curves[system].run != run:
            self.curves[system] = _Curve(run, seconds)
        points = self.curves[system].points
        if points and (
            points[-1][0] == seconds or (len(points) > 1 and seconds - points[-2][0] < _FINEST_STEP)
        ):
            points.pop()
        points.append((seconds, log_odds))
        while len(points) > 2 and points[1][0] < seconds - _LONGEST_SPAN:
            points.popleft()

    def show_only(self, systems: list[str]) -> None:
        self.curves = {system: curve for system, curve in self.curves.items() if system in systems}
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        scale = min(type_scale(self), max(self.height() / 130, 1))
        origin = min((curve.start for curve in self.curves.values()), default=0.0)
        plot = QRectF(self.rect()).adjusted(38 * scale, 1, -1, -20 * scale)
        newest = max((curve.points[-1][0] for curve in self.curves.values()), default=origin) - origin
        end = max(newest * 1.04 if newest < _LONGEST_SPAN else newest + 0.04 * _LONGEST_SPAN, _SHORTEST_SPAN)
        start = max(end - _LONGEST_SPAN, 0.0)
        with QPainter(self) as painter:
            painter.setFont(theme.font(13 * scale))
            self._paint_zones(painter, plot, scale)
            self._paint_axes(painter, plot, start, end, scale)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setClipRect(plot.adjusted(-5 * scale, 0, 0, 0))
            for system, curve in self.curves.items():
                line = [
                    QPointF(
                        plot.left() + plot.width() * (t - origin - start) / (end - start),
                        _y(plot, odds),
                    )
                    for t, odds in curve.points
                ]
                painter.setPen(QPen(QColor(system_colour(system)), 2.5 * scale))
                painter.drawPolyline(QPolygonF(line))
                painter.setPen(round_pen(system_colour(system), 10 * scale))
                painter.drawPoint(line[-1])

    def _paint_zones(self, painter: QPainter, plot: QRectF, scale: float) -> None:
        lower, upper = (_y(plot, bound) for bound in self.tolerance.bounds)
        zones = {Verdict.ACCEPT: (plot.top(), upper, upper), Verdict.REJECT: (lower, plot.bottom(), lower)}
        for verdict, (top, bottom, bound) in zones.items():
            colour, zone = verdict_colour(verdict), QRectF(plot.left(), top, plot.width(), bottom - top)
            painter.fillRect(zone, QColor(theme.mix(colour, theme.colours().surface, 0.11)))
            painter.setPen(QPen(QColor(colour), 1, Qt.PenStyle.DashLine))
            painter.drawLine(QPointF(plot.left(), bound), QPointF(plot.right(), bound))
            edge = Qt.AlignmentFlag.AlignBottom if verdict is Verdict.ACCEPT else Qt.AlignmentFlag.AlignTop
            painter.drawText(
                zone.adjusted(0, 2, -6 * scale, -2), Qt.AlignmentFlag.AlignRight | edge, verdict.value
            )

    def _paint_axes(self, painter: QPainter, plot: QRectF, start: float, end: float, scale: float) -> None:
        painter.setPen(QColor(theme.colours().muted))
        crowded = plot.height() < 110 * scale
        for text, probability in list(TICKS.items())[:: 2 if crowded else 1]:
            area = QRectF(0, _y(plot, to_log_odds(probability)) - 10 * scale, plot.left() - 7, 20 * scale)
            painter.drawText(area, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, text)
        below = QRectF(plot.left(), plot.bottom() + 3, plot.width(), 17 * scale)
        painter.drawText(below, Qt.AlignmentFlag.AlignLeft, f"{start:.0f} s")
        painter.drawText(below, Qt.AlignmentFlag.AlignHCenter, "time in view")
        painter.drawText(below, Qt.AlignmentFlag.AlignRight, f"{end:.0f} s")


def _y(plot: QRectF, log_odds: float) -> float:
    return plot.center().y() - on_scale(log_odds) * (plot.height() / 2 - 5)
