"""A new model's error on held-out people, beside the shipped model's."""

from PySide6.QtWidgets import QWidget

from engine.evaluation.running.held_out import SHIPPED, YOURS, Tested
from liv_gui.widgets.basics import column, fill, holder, label, row


class HeldOutErrors(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._figures, self.whom = QWidget(), label(role="muted", wrap=True)
        self._body = column(self._figures, self.whom, gap=2)
        self.setLayout(self._body)

    def show_test(self, tested: Tested) -> None:
        lines = column(gap=2)
        for measure, errors in tested.errors.items():
            line = row((label(measure, "heading", wrap=True), 1), gap=8)
            for name in (YOURS, SHIPPED):
                if name in errors:
                    fill(line, label(name, "muted"), label(f"{errors[name]:.1%}", "figure"))
            lines.addLayout(line)
        old, self._figures = self._figures, holder(lines)
        self._body.replaceWidget(old, self._figures)
        old.setParent(None)
        self.whom.setText(tested.whom)
