"""The view of the LIV model with one scalar measurement, whose densities can be plotted in full."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt

from engine.models.liv.lesson import Lesson
from liv_gui.panels.decompose.controls import ValueSlider, faded
from liv_gui.panels.decompose.view import View
from liv_gui.widgets import theme
from liv_gui.widgets.basics import column, label, row
from liv_gui.widgets.control_state import Control, keyed
from liv_gui.widgets.plots import Plot, line_pen, style_plot
from liv_gui.wording import percent

_REACH = 5.0
_GRID = np.linspace(-_REACH, _REACH, 401)


class LessonView(View):
    """The curves take microseconds to compute, so this view has no job for the worker thread."""

    explanation = (
        "One number for each picture: x = f h + noise, where h is the person and the noise has spread σ. "
        "Drag the two measurements. Agreement counts for more where few people are."
    )
    faces_needed = 0
    follows_faces = False

    def __init__(self) -> None:
        super().__init__()
        self.f = ValueSlider("f", 0, 3, 1.5, "How much people differ: the spread of the signal.")
        self.sigma = ValueSlider("σ", 0.1, 3, 0.5, "How much one person's measurements differ.")
        self.prior = ValueSlider(
            "Prior", 0.01, 0.99, 0.5, "The belief in one person before measuring.", "{:.0%}"
        )
        self.verdict = label(role="figure", tip="The posterior probability that both measure one person.")
        self.working = label(role="muted", tip="The density of the pair under each hypothesis.")
        self._build_plots()
        left = column(self.verdict, self.working, self._joint, gap=2)
        plots = row((left, 4), (column(self._conditional, self._identity, gap=2), 5), gap=16)
        self.setLayout(column(plots, row(self.f, self.sigma, self.prior, gap=20), gap=6))
        for key, slider in {"f": self.f, "sigma": self.sigma, "prior": self.prior}.items():
            keyed(slider, key).changed.connect(self._redraw)
        self.point.sigPositionChanged.connect(self._redraw)
        for line in self.lines:
            line.sigDragged.connect(lambda: self.point.setPos(*(each.value() for each in self.lines)))
        theme.follow(self, self._restyle)
        self._restyle()

    def own_controls(self) -> dict[str, Control]:
        def place(pair: list[float]) -> None:
            first, second = map(float, pair)
            self.point.setPos(first, second)

        return {"measurements": Control(lambda: [round(each, 2) for each in self.point.pos()], place)}

    def _build_plots(self) -> None:
        self._joint = Plot("First measurement, x₁", "Second measurement, x₂")
        self._conditional = Plot("Measurement", "Density of x₂, given x₁")
        self._identity = Plot("Identity, h", "Posterior density")
        self._joint.setYRange(-_REACH, _REACH, padding=0)
        for plot in (self._joint, self._conditional, self._identity):
            plot.setXRange(-_REACH, _REACH, padding=0)
            plot.setMouseEnabled(False, False)
            plot.addLegend(offset=(6, 2), verSpacing=-6)
        names = "Same person", "Different people"
        self._contours = [self._joint.plot(name=name, connect="finite") for name in names]
        self._densities = [self._conditional.plot(name=name) for name in names]
        self._areas = [self._conditional.plot(pen=None, fillLevel=0) for _ in names]
        self._posteriors = [self._identity.plot(name=name) for name in ("From both", "From each alone")]
        self._posteriors.append(self._identity.plot())
        self.point = pg.TargetItem((1.4, 2.0), size=18, symbol="o")
        self._joint.addItem(self.point)
        self.lines = [
            pg.InfiniteLine(
                movable=True, bounds=(-_REACH, _REACH), label=name, labelOpts={"position": height}
            )
            for name, height in (("x₁", 0.14), ("x₂", 0.36))
        ]
        for line in self.lines:
            line.setCursor(Qt.CursorShape.SizeHorCursor)
            self._conditional.addItem(line)

    def _restyle(self) -> None:
        colours = theme.colours()
        pens = (
            line_pen(colours.accent, width=2.5),
            line_pen(colours.reject, width=2, style=Qt.PenStyle.DashLine),
        )
        for curves in (self._contours, self._densities, self._posteriors):
            for index, curve in enumerate(curves):
                curve.setPen(pens[index > 0])
        for curve, name in zip(self._areas, (colours.accent, colours.reject), strict=True):
            curve.setBrush(faded(name, 45))
        self.point.setPen(pg.mkPen(colours.surface, width=2))
        self.point.setBrush(colours.text)
        self.point.setHoverBrush(colours.accent)
        for line in self.lines:
            line.setPen(line_pen(colours.text, width=3))
            line.setHoverPen(line_pen(colours.accent, width=5))
            line.label.setColor(colours.text)
            line.label.setFont(theme.zoomed_font(17, bold=True))
            line.label.fill = pg.mkBrush(colours.raised)
        for plot in (self._joint, self._conditional, self._identity):
            style_plot(plot.getPlotItem())
        self._redraw()

    def _redraw(self, *_: Any) -> None:
        first, second = np.clip(tuple(self.point.pos()), -_REACH, _REACH).tolist()
        self.point.setPos(first, second)
        lesson = Lesson(self.f.value, self.sigma.value)
        for line, value in zip(self.lines, (first, second), strict=True):
            line.setValue(value)
        for curve, points in zip(self._contours, lesson.contours(), strict=True):
            curve.setData(*points, connect="finite")
        for curve, density in zip(
            self._densities + self._areas, 2 * lesson.second_given_first(first, _GRID), strict=True
        ):
            curve.setData(_GRID, density)
        for curve, known in zip(self._posteriors, ((first, second), (first,), (second,)), strict=True):
            curve.setData(_GRID, lesson.identity_density(_GRID, *known))
        same, different = np.exp(lesson.hypotheses(first, second))
        self.verdict.setText(f"Same person: {percent(lesson.probability(first, second, self.prior.value))}")
        self.working.setText(f"Density {same:.3g} if the same, {different:.3g} if different")
