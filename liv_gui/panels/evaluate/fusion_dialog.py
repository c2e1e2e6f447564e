"""The dialog that asks which of the open systems to fuse, or which one to calibrate."""

from PySide6.QtWidgets import QDialog, QDoubleSpinBox, QLineEdit, QWidget

from engine.evaluation.results.fused import fused_name
from engine.evaluation.results.result import Result
from liv_gui.panels.evaluate.forms import TickList, form
from liv_gui.panels.evaluate.workbench import Workbench
from liv_gui.widgets import zoom
from liv_gui.widgets.basics import button, fill, label, page_layout, row, set_tip

_ABOUT = (
    "Logistic regression learns a weight for each system on dev, and gives a new system whose scores are "
    "log-likelihood ratios. Trials are matched by their ids. One system alone is calibrated."
)


class FusionDialog(QDialog):
    def __init__(self, parent: QWidget, bench: Workbench) -> None:
        super().__init__(parent)
        self.setWindowTitle("Fuse or calibrate")
        self._results = {each.name: each.result for each in bench.analyses}
        self.systems = TickList("Systems")
        for name, result in self._results.items():
            self.systems.add(name, name, ticked=name not in bench.hidden and "Fusion" not in result.record)
        self.name = QLineEdit()
        self.prior = QDoubleSpinBox(decimals=3, minimum=0.001, maximum=0.999, singleStep=0.05, value=0.5)
        set_tip(self.prior, "The weight of the true claims in the fit. At 0.5 it minimises Cllr.")
        self.fuse_button = button("Fuse", self.accept, primary=True)
        self.fuse_button.setDefault(True)
        self.systems.itemChanged.connect(self._show_selection)
        fields = form(("Name", self.name), ("Prior", self.prior, None))
        buttons = row(None, button("Cancel", self.reject), self.fuse_button)
        fill(page_layout(self), label(_ABOUT, "muted", wrap=True), self.systems, fields, buttons)
        self.resize(zoom.px(480), zoom.px(380))
        self._show_selection()

    def chosen(self) -> list[Result]:
        return [self._results[name] for name in self.systems.ticked()]

    def _show_selection(self) -> None:
        chosen = self.chosen()
        self.fuse_button.setEnabled(bool(chosen))
        self.fuse_button.setText("Calibrate" if len(chosen) == 1 else "Fuse")
        self.name.setPlaceholderText(fused_name(chosen) if chosen else "")
