"""The log-likelihood of the training data, iteration by iteration."""

from PySide6.QtWidgets import QComboBox, QWidget

from engine.progress import ProgressStep
from liv_gui.palette import system_colour
from liv_gui.widgets import theme, zoom
from liv_gui.widgets.basics import column, label, named, row, set_tip
from liv_gui.widgets.control_state import left_out
from liv_gui.widgets.plots import Plot, line_pen

_TIP = "How well the model explains its training data. EM never lowers it, and a flat curve has converged."


class LikelihoodCurve(QWidget):
    """One curve for each stage of training. It follows the newest unless the user has chosen another."""

    def __init__(self) -> None:
        super().__init__()
        self.stages: dict[str, dict[int, float]] = {}
        self.chooser = left_out(named(QComboBox(), "Stage of training"))
        self.chooser.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.chooser.currentIndexChanged.connect(self._draw)
        self._latest = label(role="muted", tip=_TIP)
        self.plot = Plot("EM iteration", "Log-likelihood")
        self.plot.setMouseEnabled(False, False)
        set_tip(self.plot, _TIP)
        self.line = self.plot.plot(symbol="o", symbolSize=7, symbolPen=None)
        header = row(label("Log-likelihood", "heading", tip=_TIP), self.chooser, None, self._latest)
        self.setLayout(column(header, self.plot, gap=4))
        self.chooser.hide()
        theme.follow(self, self._draw)

    def begin(self, kind: str) -> None:
        self.stages = {}
        self.chooser.clear()
        self.chooser.hide()
        self.line.setPen(line_pen(system_colour(kind), width=2.5))
        self.line.setSymbolBrush(system_colour(kind))
        self._draw()

    def add(self, step: ProgressStep) -> None:
        if step.log_likelihood is None:
            return
        new = step.stage not in self.stages
        self.stages.setdefault(step.stage, {})[step.done] = step.log_likelihood
        if new:
            following = self.chooser.currentIndex() == self.chooser.count() - 1
            self.chooser.addItem(step.stage)
            self.chooser.setVisible(len(self.stages) > 1)
            if following:
                self.chooser.setCurrentIndex(self.chooser.count() - 1)
        self._draw()

    def _draw(self) -> None:
        values = self.stages.get(self.chooser.currentText(), {})
        self.line.setData(list(values), list(values.values()))
        last = max(values, default=0)
        self._latest.setText(f"{values[last]:,.2f} at iteration {last}" if values else "")
        self.plot.getAxis("left").setWidth(zoom.px(96))
        self.plot.setXRange(0, max(last, 5))
        self.plot.getAxis("bottom").setTickSpacing(levels=[(max(last // 10, 1), 0)])
