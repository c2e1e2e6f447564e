"""A chart in pyqtgraph, with a threshold that the user can drag."""

import html
import time
from collections.abc import Sequence
from itertools import chain, repeat
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPoint, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QFontMetricsF,
    QKeyEvent,
    QMouseEvent,
    QPainterPath,
    QPen,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QGraphicsEllipseItem, QGraphicsItem, QGraphicsPathItem

from liv_gui.reports.chart import Band, Chart, Curve, Marks, Point, Rule, rule_places, shortened
from liv_gui.reports.styles import CORNERS, LINES, Stroke
from liv_gui.widgets import theme, zoom
from liv_gui.widgets.plots import MARGINS, Plot, line_pen

_KEY_STEPS = {Qt.Key.Key_Left: -0.01, Qt.Key.Key_Right: 0.01}
_LEFT_AXIS_PIXELS, _BOTTOM_AXIS_PIXELS, _SWATCH_PIXELS = 60, (44, 64), 36
_LEGEND_TEXT, _LEAST_TEXT_WITH_NOTES = 13, 16
_LEGEND_EMS = 24  # a legend with notes is this many times as wide as its text is high
_MOST_SHRINKAGE = 0.2  # the share of its side that a square plot may give up, to fit the legend beside it
_PAUSE_MILLISECONDS = 10


class ChartView(Plot):
    """Shows one `Chart`, with its legend and the marks of the present thresholds.

    All chart views draw one after another, with pauses for painting and input, because drawing several at
    once stalls the window.
    """

    _last_drawn = 0.0
    """When any chart view last finished drawing, by `time.perf_counter`."""
    dragged = Signal(float, float)
    """The user dragged the threshold to this (x, y), in the coordinates of the chart's axes."""

    def __init__(self) -> None:
        self.chart: Chart | None = None
        super().__init__()
        self._plot = self.getPlotItem()
        self._plot.setMouseEnabled(False, False)
        self._plot.vb.sigResized.connect(self._fit_ticks)
        self.marks = Marks()
        self._points: list[_Dot] = []
        self._line = pg.InfiniteLine(angle=90)
        self._grid = QGraphicsPathItem()
        self._rules: list[tuple[pg.InfiniteLine, pg.TextItem]] = []
        self._drawn: list[QGraphicsItem] = []
        self.legend = pg.LegendItem(verSpacing=-4, sampleType=_Swatch)
        self.legend.setParentItem(self._plot)
        self.legend.hide()
        self._labels: list[str] = []
        self._beside = self._with_notes = False
        """Whether the legend is beside the plot, and whether it has room for each operating point's rates."""
        for item, height in ((self._grid, -1), (self._line, 1)):
            item.setZValue(height)
            self._plot.vb.addItem(item, ignoreBounds=True)
        self._plot.hide()
        self._draw_timer = QTimer(self, singleShot=True)
        self._draw_timer.timeout.connect(self._draw_in_turn)
        self._plot.vb.geometryChanged.connect(self._place_legend)
        self.setMinimumSize(180, 90)

    def show_chart(self, chart: Chart, *, legend: bool = True) -> None:
        self.chart, self._with_legend, self.marks = chart, legend, Marks()
        self.setCursor(Qt.CursorShape.SizeHorCursor if chart.drag else Qt.CursorShape.ArrowCursor)
        self.setAccessibleName(f"Plot of {chart.y.label} against {chart.x.label}")
        self._draw_timer.start(0)

    @property
    def busy(self) -> bool:
        return self._draw_timer.isActive()

    def show_marks(self, marks: Marks) -> None:
        self.marks = marks
        if self.busy:
            return
        self._write_legend()
        self._show_points([point for point in marks.points if np.isfinite([point.x, point.y]).all()])
        self._line.setVisible(marks.handle is not None and not marks.rules)
        self._line.setValue(marks.handle or 0)
        if self.chart is not None:
            self._show_rules(self.chart, marks.rules)

    def restyle(self) -> None:
        super().restyle()
        if self.chart is not None:
            self._draw_timer.start(0)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if self.chart is not None and not self.busy:
            self._lay_out(self.chart)

    def pixel_of(self, x: float, y: float) -> QPoint:
        return self.mapFromScene(self._plot.vb.mapViewToScene(pg.Point(x, y)))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            place = self._plot.vb.mapSceneToView(self.mapToScene(event.position().toPoint()))
            self._drag(place.x(), place.y())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """The arrow keys move a vertical threshold line by a hundredth of the axis."""
        step = _KEY_STEPS.get(Qt.Key(event.key()))
        if step is None or self.chart is None or self.marks.handle is None:
            event.ignore()
        else:
            self._drag(self.marks.handle + step * (self.chart.x.high - self.chart.x.low), 0)

    def _show_points(self, points: Sequence[Point]) -> None:
        while len(self._points) < len(points):
            self._points.append(dot := _Dot())
            self._plot.vb.addItem(dot, ignoreBounds=True)
        for place, dot in enumerate(self._points):
            dot.setVisible(place < len(points))
        colours = theme.colours()
        for dot, point in zip(self._points, points, strict=False):
            dot.setBrush(QColor(colours.surface if point.hollow else point.colour))
            dot.setPen(line_pen(point.colour, 2.5) if point.hollow else line_pen(colours.text, 1.5))
            dot.setRect(*map(zoom.px, (-7, -7, 14, 14)))
            dot.setPos(point.x, point.y)

    def _show_rules(self, chart: Chart, rules: Sequence[Rule]) -> None:
        while len(self._rules) < len(rules):
            self._rules.append((pg.InfiniteLine(angle=90), pg.TextItem()))
            self._rules[-1][1].setFont(theme.zoomed_font(12))
            self._rules[-1][1].setZValue(3)
            self._rules[-1][1].fill = pg.mkBrush(_translucent(theme.colours().surface, 0.7))
            for item in self._rules[-1]:
                self._add(item)
        for place, items in enumerate(self._rules):
            for item in items:
                item.setVisible(place < len(rules))
        bottom, top = chart.y.padded
        for (line, text), rule, (height, left) in zip(
            self._rules, rules, rule_places(chart, rules), strict=False
        ):
            stroke, x = (
                rule.stroke or Stroke(theme.colours().text),
                min(max(rule.x, chart.x.low), chart.x.high),
            )
            line.setPen(_pen(stroke, 1.6))
            line.setValue(x)
            text.setText(rule.label, stroke.colour)
            text.setAnchor((1.03 if left else -0.03, 0.5))
            text.setPos(x, bottom + height * (top - bottom))

    def _drag(self, x: float, y: float) -> None:
        if self.chart is not None and self.chart.drag is not None:
            self.dragged.emit(min(max(x, self.chart.x.low), self.chart.x.high), y)

    def _draw_in_turn(self) -> None:
        if time.perf_counter() - ChartView._last_drawn < _PAUSE_MILLISECONDS / 1000:
            self._draw_timer.start(_PAUSE_MILLISECONDS)
        elif self.chart is not None:
            self._plot.show()  # hidden axes take no room
            self._draw(self.chart)
            ChartView._last_drawn = time.perf_counter()

    def _draw(self, chart: Chart) -> None:
        plot, legend, colours = self._plot, self.legend, theme.colours()
        for item in self._drawn:
            plot.vb.removeItem(item)
        self._drawn.clear()
        self._rules.clear()
        legend.clear()
        self._labels = []
        legend.setBrush(_translucent(colours.surface, 0.8))
        legend.setVisible(with_legend := self._with_legend and chart.legend is not None)
        self._grid.setPen(pg.mkPen(theme.mix(colours.border, colours.surface, 0.55)))
        for band in (*chart.areas, *chart.bands):
            self._add_cached(_band_item(band))
        for curve in chart.curves:
            item = self._add_cached(_curve_item(curve))
            if curve.label and with_legend:
                self._labels.append(shortened(curve.label))
                legend.addItem(item, "")
            if curve.dotted_points and curve.stroke:
                self._add(pg.ScatterPlotItem(curve.x, curve.y, size=8, brush=curve.stroke.colour, pen=None))
        self._line.setPen(line_pen(colours.text, width=2))
        plot.setLabel("left", html.escape(chart.y.label))
        plot.setLabel("bottom", html.escape(chart.x.label))
        plot.setTitle(html.escape(chart.title) or None, color=colours.text, size=f"{zoom.px(13)}px")
        plot.setRange(xRange=chart.x.padded, yRange=chart.y.padded, padding=0)
        self._lay_out(chart)
        self.show_marks(self.marks)

    def _lay_out(self, chart: Chart) -> None:
        """Set the margins. If a square plot leaves enough spare width, the legend goes there, enlarged."""
        plot, box = self._plot, self._plot.vb
        plot.getAxis("left").setWidth(zoom.px(_LEFT_AXIS_PIXELS))
        two_lines = any("\n" in text for _, text in chart.x.ticks or ())
        # The axis would work out its own height too late for this layout.
        plot.getAxis("bottom").setHeight(zoom.px(_BOTTOM_AXIS_PIXELS[two_lines]))
        left, top, right, bottom = MARGINS
        plot.setContentsMargins(*MARGINS)
        plot.setGeometry(self.sceneRect())  # the previous margins may have stopped the plot from shrinking
        plot.layout.activate()
        spare = box.width() - box.height() if chart.square else 0
        label_width = max(
            map(QFontMetricsF(theme.zoomed_font(_LEGEND_TEXT)).horizontalAdvance, self._labels), default=0
        )
        least_legend_width = label_width + zoom.px(_SWATCH_PIXELS + 2 * _LEGEND_TEXT)
        fitting_text_pixels = min(spare / _LEGEND_EMS, box.height() / max(3.4 * len(self._labels), 20))
        self._beside = (
            chart.square
            and bool(self._labels)
            and spare + _MOST_SHRINKAGE * box.height() >= least_legend_width
        )
        self._with_notes = self._beside and fitting_text_pixels >= zoom.px(_LEAST_TEXT_WITH_NOTES)
        self._text_pixels = round(fitting_text_pixels) if self._with_notes else zoom.px(_LEGEND_TEXT)
        legend_width = (
            _LEGEND_EMS * fitting_text_pixels if self._with_notes else least_legend_width * self._beside
        )
        side = max(spare - legend_width, 0) / 2
        plot.setContentsMargins(
            left + side, top, right + side + legend_width, bottom + max(legend_width - spare, 0)
        )
        plot.layout.activate()
        self._write_legend()
        self._fit_ticks()

    def _write_legend(self) -> None:
        colours, legend = theme.colours(), self.legend
        notes = [point.note for point in self.marks.points if self._with_notes and point.note]
        for (_, entry), name, note in zip(legend.items, self._labels, chain(notes, repeat("")), strict=False):
            small = f"color: {colours.muted}; font-size: {round(0.8 * self._text_pixels)}px"
            text = html.escape(name) + f"<br><span style='{small}'>{html.escape(note)}</span>" * bool(note)
            style = {"color": colours.text, "size": f"{self._text_pixels}px", "justify": "left"}
            if entry.text != text or not style.items() <= entry.opts.items():
                entry.setText(text, **style)
        legend.layout.setVerticalSpacing(0.5 * self._text_pixels if self._beside else -4)
        legend.resize(legend.layout.effectiveSizeHint(Qt.SizeHint.MinimumSize))
        self._place_legend()

    def _place_legend(self) -> None:
        legend, box = self.legend, self._plot.vb.geometry()
        if self._beside:
            legend.setPos(box.right() + self._text_pixels, box.center().y() - legend.height() / 2)
        elif self.chart is not None:
            across, down = CORNERS[self.chart.legend or "upper right"]
            free = box.adjusted(8, 8, -8 - legend.width(), -8 - legend.height())
            legend.setPos(free.left() + across * free.width(), free.top() + down * free.height())

    def _add_cached(self, item: Any) -> Any:
        """Add an item that is cached as a pixmap, so that moving the marks over it is cheap."""
        item.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
        return self._add(item)

    def _add(self, item: Any) -> Any:
        """Add an item directly to the view box: `PlotItem`'s bookkeeping costs more than the drawing."""
        self._plot.vb.addItem(item, ignoreBounds=True)
        self._drawn.append(item)
        return item

    def _fit_ticks(self) -> None:
        if self.chart is None or self.busy:
            return
        metrics, box = QFontMetricsF(theme.zoomed_font(13)), self._plot.vb
        places = []
        for side, axis, length, size in (
            ("bottom", self.chart.x, box.width(), lambda text: metrics.size(0, text).width() + 14),
            ("left", self.chart.y, box.height(), lambda text: metrics.height() + 4),
        ):
            ticks = axis.fitting_ticks(length, size)
            self._plot.getAxis(side).setTicks([ticks])
            places.append([place for place, _ in ticks])
        grid = QPainterPath()
        (left, right), (bottom, top) = self.chart.x.padded, self.chart.y.padded
        for x in places[0]:
            grid.moveTo(x, bottom)
            grid.lineTo(x, top)
        for y in places[1]:
            grid.moveTo(left, y)
            grid.lineTo(right, y)
        self._grid.setPath(grid)


class _Dot(QGraphicsEllipseItem):
    """The marker of an operating point. It moves much faster than a scatter plot's symbol."""

    def __init__(self) -> None:
        super().__init__()
        self.setFlag(QGraphicsItem.GraphicsItemFlag.ItemIgnoresTransformations)
        self.setZValue(2)

    def paint(self, painter: Any, *rest: Any) -> None:
        painter.setRenderHint(painter.RenderHint.Antialiasing)
        super().paint(painter, *rest)


class _Swatch(pg.ItemSample):
    """A legend's sample: a horizontal line that is long enough to show its dashes."""

    def __init__(self, item: Any) -> None:
        super().__init__(item)
        self.setFixedWidth(zoom.px(_SWATCH_PIXELS))
        self.setMaximumHeight(zoom.px(100))

    def boundingRect(self) -> QRectF:
        return self.rect()

    def paint(self, painter: Any, *_: object) -> None:
        painter.setPen(self.item.opts["pen"])
        middle = self.height() / 2
        painter.drawLine(QLineF(2, middle, self.width() - 2, middle))


def _translucent(colour: str, opacity: float) -> QColor:
    mixed = QColor(colour)
    mixed.setAlphaF(opacity)
    return mixed


def _pen(stroke: Stroke, width: float) -> QPen:
    pen = line_pen(stroke.colour, width)
    if dashes := LINES[stroke.line]:
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
        pen.setDashPattern(dashes)
    return pen


def _curve_item(curve: Curve) -> Any:
    width = 1 if curve.stroke is None else 1.5 if curve.thin else 2.4
    return pg.PlotCurveItem(
        curve.x, curve.y, pen=_pen(curve.stroke or Stroke(theme.colours().muted, "dashed"), width)
    )


def _band_item(band: Band) -> QGraphicsPathItem:
    outline = pg.arrayToQPath(np.append(band.x, band.x[::-1]), np.append(band.low, band.high[::-1]))
    item = QGraphicsPathItem(outline)
    item.setPen(pg.mkPen(None))
    item.setBrush(_translucent(band.colour, 0.2))
    return item
