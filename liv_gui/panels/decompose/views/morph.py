"""From face A to face B, with the probability that the morph is each of them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from engine.arrays import Floats
from engine.explain.morphs import WEIGHTS, located_morph, range_accepted_as_both
from engine.model_caches import cached_by_model
from engine.recognition.decision import Verdict, Verification, to_log_odds
from engine.systems.features import Features
from engine.systems.system import System
from engine.vision.face import FaceImage
from engine.vision.registration import Window, register
from liv_gui.palette import system_colour
from liv_gui.panels.decompose.controls import faded
from liv_gui.panels.decompose.inputs import Side, ViewInputs
from liv_gui.panels.decompose.sheet import Sheet, picture
from liv_gui.state.systems import system_title
from liv_gui.widgets import theme
from liv_gui.widgets.basics import column, label
from liv_gui.widgets.plots import Plot, line_pen, style_plot
from liv_gui.wording import percent

_EXPLANATION = (
    "A morph blends B into A's picture, and claims to be each of them in turn. "
    "Where both claims are accepted, two people could share one passport."
)
_WINDOW = Window(256, 256, 90.0, 100.0)
_TICKS = {"0.1%": 0.001, "10%": 0.1, "90%": 0.9, "99.9%": 0.999}
_REACH = to_log_odds(0.9999)  # more extreme log odds are clipped to the plot's edge
_STYLES = {"A": Qt.PenStyle.SolidLine, "B": Qt.PenStyle.DashLine}
_Sessions = tuple[tuple[FaceImage, ...], ...]


class Morphed(NamedTuple):
    sheet: Sheet
    weight: float
    """B's share of the morph that is shown."""
    answers: dict[str, Verification]
    """The results of Live's system for the claims to be "A" and "B", at `weight`."""
    log_odds: dict[str, Floats]
    """By system, Live's first: the log odds of the claims to be A and B, of shape (2, len(WEIGHTS))."""
    bound: float
    """The log odds above which a claim is accepted."""
    stretch: tuple[float, float] | None
    """The range of weights in which Live's system accepts both claims, if there is one."""


def morphed(weight: float, inputs: ViewInputs) -> Morphed:
    prior, tolerance, condition, _ = inputs.assumptions
    claim, sources = Verification("", 0.0, 0.0, prior, tolerance), (inputs.first[0], inputs.second[0])
    sessions = _enrolled(inputs.a), _enrolled(inputs.b)
    paths = {
        system.name: _scores_along_morph(system, sources, sessions, condition)
        for system in (inputs.deciding_system, inputs.system)
    }
    log_odds = {name: llrs + claim.log_odds for name, (_, llrs) in paths.items()}
    face, bound = located_morph(*sources, weight), claim.tolerance.bounds[1]
    llrs = _llrs(inputs.deciding_system, paths[inputs.deciding_system.name][0], face, condition)
    tiles = [
        picture(register(source, _WINDOW), f"Face {name}", "enrolled itself" * (source in enrolled[0]))
        for name, source, enrolled in zip("AB", sources, sessions, strict=True)
    ]
    blend = picture(
        register(face, _WINDOW), f"The morph, with {weight:.0%} of B", outlined=True, rows=2, columns=2
    )
    answers = {name: replace(claim, llr=llr) for name, llr in zip("AB", llrs, strict=True)}
    stretch = range_accepted_as_both(log_odds[inputs.deciding_system.name], bound)
    return Morphed(Sheet(tiles, [blend], explanation=_EXPLANATION), weight, answers, log_odds, bound, stretch)


def _enrolled(side: Side) -> _Sessions:
    """The sessions to enrol. The picture used in the morph is left out, unless it is the only one."""
    others = (tuple(face for face in session if face is not side.faces[0]) for session in side.sessions)
    return tuple(filter(None, others)) or (side.faces,)


@cached_by_model  # the scores along the morph do not depend on the slider
def _scores_along_morph(
    system: System, sources: tuple[FaceImage, FaceImage], people: tuple[_Sessions, ...], condition: str
) -> tuple[list[Features], Floats]:
    """The enrolled features of A and B, and the log ratios of their claims, (2, len(WEIGHTS))."""
    enrolled = [
        Features.joined(
            [system.summarise(Features.joined([*map(system.features, faces)])) for faces in sessions]
        )
        for sessions in people
    ]
    morphs = (located_morph(*sources, weight) for weight in WEIGHTS.tolist())
    return enrolled, np.transpose([_llrs(system, enrolled, face, condition) for face in morphs])


def _llrs(system: System, enrolled: list[Features], face: FaceImage, condition: str) -> list[float]:
    probe = system.features(face)
    return [float(system.compare(features, probe, condition).llr[0]) for features in enrolled]


class MorphTrace(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.shown: Morphed | None = None
        self.verdict, self.working = label(role="heading"), label(role="muted", wrap=True)
        self._plot = plot = Plot("B's share of the morph", "Probability")
        plot.setMouseEnabled(False, False)
        plot.setRange(xRange=(0, 1), yRange=(-_REACH, _REACH), padding=0.05)
        plot.getAxis("left").setTicks([[(to_log_odds(chance), text) for text, chance in _TICKS.items()]])
        plot.getAxis("bottom").setTicks([[(share, f"{share:.0%}") for share in WEIGHTS[::2]]])
        item = plot.getPlotItem()
        item.legend = pg.LegendItem(colCount=2, verSpacing=-6)
        item.layout.addItem(item.legend, 4, 1)  # under the axis, where it covers no curve
        self.setLayout(column(self.verdict, self.working, (plot, 1), gap=2))
        theme.follow(self, self._draw)

    def show_path(self, shown: Morphed) -> None:
        self.shown = shown
        accepted = [name for name, answer in shown.answers.items() if answer.verdict is Verdict.ACCEPT]
        chances = ", ".join(f"{name} {percent(answer.probability)}" for name, answer in shown.answers.items())
        self.verdict.setText(
            f"Passes for {'both' if accepted[1:] else ''.join(accepted) or 'neither'}: {chances}"
        )
        span = "never accepts both"
        if shown.stretch is not None:
            span = "accepts both from {:.0%} to {:.0%}".format(*shown.stretch)
        self.working.setText(f"Live's system, {system_title(next(iter(shown.log_odds)))}, {span}.")
        self._draw()

    def _draw(self) -> None:
        if (shown := self.shown) is None:
            return
        colours = theme.colours()
        self._plot.clear()
        if shown.stretch is not None:
            band = pg.LinearRegionItem(shown.stretch, movable=False, brush=faded(colours.reject, 55))
            self._plot.addItem(band)
            for line in band.lines:
                line.setPen(None)
            self._write("both accepted", colours.reject, float(np.mean(shown.stretch)), -_REACH, 0.5)
        self._plot.addLine(y=shown.bound, pen=line_pen(colours.accept, 1, Qt.PenStyle.DotLine))
        self._write("accepted", colours.accept, 0, shown.bound, 0)
        self._plot.addLine(x=shown.weight, pen=line_pen(colours.text, 2))
        for system, rows in shown.log_odds.items():
            for (name, style), row in zip(_STYLES.items(), rows, strict=True):
                pen, title = line_pen(system_colour(system), 2.5, style), system_title(system)
                self._plot.plot(WEIGHTS, row.clip(-_REACH, _REACH), pen=pen, name=f"{name}, {title}")
        style_plot(self._plot.getPlotItem())

    def _write(self, text: str, colour: str, x: float, y: float, anchor: float) -> None:
        item = pg.TextItem(text, colour, anchor=(anchor, 1))
        item.setFont(theme.zoomed_font(14, bold=True))
        item.setPos(x, y)
        self._plot.addItem(item)
