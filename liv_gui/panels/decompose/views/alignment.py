"""The posterior over a face's shift, scale and rotation."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QSize, Qt

from engine.arrays import Floats
from engine.explain.hidden_variables import MotionBelief, misaligned, motion_belief
from engine.systems.pixels.plda import REGISTRATION
from engine.vision.registration import SQUARE, register
from liv_gui.panels.decompose.board import Board
from liv_gui.panels.decompose.controls import ValueSlider, faded
from liv_gui.panels.decompose.inputs import ViewInputs
from liv_gui.panels.decompose.sheet import Sheet, picture
from liv_gui.panels.decompose.view import Job, View
from liv_gui.panels.decompose.views.claim import infer_with, raw_ratios, system_with_option
from liv_gui.widgets import theme
from liv_gui.widgets.basics import button, column, label, row, set_tip
from liv_gui.widgets.control_state import keyed
from liv_gui.widgets.plots import Plot, line_pen


class _Part(NamedTuple):
    name: str
    unit: str
    factor: float
    """Converts the engine's unit to `unit`."""
    reach: float
    """Sets the ranges of the slider (±0.8 reach) and of the plot (±1.2 reach), in `unit`."""
    start: float


_PARTS = (
    _Part("Across", "px", 1, 6, 3),
    _Part("Down", "px", 1, 6, -2),
    _Part("Size", "%", 100, 24, 8),
    _Part("Tilt", "°", 180 / np.pi, 15, -7),
)
_PLOT_TIP = (
    "Grey is the prior and the filled curve is the posterior, each scaled to the same height. The dashed "
    "line is the error that you added; the landmarks had a small one of their own."
)


class AlignmentView(View):
    explanation = (
        "Landmarks can be off, so shift, size and tilt are hidden variables, and the evidence is summed over "
        "them. Spoil the landmarks with the sliders, and watch the posterior follow."
    )
    takes_second = True

    def __init__(self) -> None:
        super().__init__()
        self.board = Board()
        self.board.least_area = QSize(800, 180)
        self.sliders = [
            ValueSlider(
                p.name, -0.8 * p.reach, 0.8 * p.reach, p.start, "An error to add.", "{:+.1f} " + p.unit
            )
            for p in _PARTS
        ]
        for slider, key in zip(self.sliders, ("across", "down", "size", "tilt"), strict=True):
            keyed(slider, key)
        self.plots = [Plot(f"{part.name}, {part.unit}") for part in _PARTS]
        self.readings = [label(tip="The posterior's mean and standard deviation.") for _ in _PARTS]
        self._belief: MotionBelief | None = None
        for part, plot, slider, reading in zip(_PARTS, self.plots, self.sliders, self.readings, strict=True):
            plot.setMouseEnabled(False, False)
            plot.hideAxis("left")
            plot.setRange(xRange=(-1.2 * part.reach, 1.2 * part.reach), yRange=(0, 1.05), padding=0)
            set_tip(plot, _PLOT_TIP)
            reading.setAlignment(Qt.AlignmentFlag.AlignCenter)
            slider.changed.connect(self.changed)
        parts = [
            column(*widgets, gap=2) for widgets in zip(self.readings, self.plots, self.sliders, strict=True)
        ]
        self.setLayout(column((self.board, 6), (row(*((part, 1) for part in parts), gap=16), 5)))
        self.tools.append(button("Reset the sliders", self._clear, icon="undo"))
        theme.follow(self, self._draw)

    def job(self) -> Job[tuple[Sheet, MotionBelief]]:
        return partial(
            _aligned, np.array([s.value / p.factor for s, p in zip(self.sliders, _PARTS, strict=True)])
        )

    def present(self, result: tuple[Sheet, MotionBelief]) -> None:
        self.board.show_sheet(result[0])
        self._belief = result[1]
        self._draw()

    def _clear(self) -> None:
        for slider in self.sliders:
            slider.set_value(0)

    def _draw(self) -> None:
        if (belief := self._belief) is None:
            return
        colours = theme.colours()
        for index, (part, plot) in enumerate(zip(_PARTS, self.plots, strict=True)):
            values, prior, posterior = belief.densities(index, 1.2 * part.reach / part.factor)
            shown, pen = values * part.factor, line_pen(colours.accent, width=2)
            plot.clear()
            plot.plot(shown, prior, pen=line_pen(colours.muted, width=2))
            plot.plot(shown, posterior, pen=pen, fillLevel=0, brush=faded(colours.accent, 90))
            dashes = line_pen(colours.text, style=Qt.PenStyle.DashLine)
            plot.addItem(pg.InfiniteLine(self.sliders[index].value, pen=dashes))
            mean, spread = belief.mean[index] * part.factor, belief.spread[index] * part.factor
            self.readings[index].setText(f"{mean:+.2f} ± {spread:.2f} {part.unit}".replace("-", "−"))


def _aligned(error: Floats, inputs: ViewInputs) -> tuple[Sheet, MotionBelief]:
    face = misaligned(inputs.first[0], error)
    observation = infer_with(inputs, REGISTRATION, face)
    without_alignment, with_alignment = (
        system_with_option(inputs, REGISTRATION, False),
        system_with_option(inputs, REGISTRATION, True),
    )
    first, second = raw_ratios(
        inputs,
        [("Trusting the landmarks", without_alignment, face), ("Summing over all", with_alignment, face)],
    )
    sheet = Sheet(
        [
            picture(register(face, SQUARE), "As the landmarks say"),
            first,
            picture(observation.level.picture(observation.values), "Most probable", outlined=True),
            second,
        ]
    )
    return sheet, motion_belief(observation)
