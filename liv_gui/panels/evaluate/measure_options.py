"""The rates, rank, prior and costs that the measures are taken at, and the compact table's columns."""

import re
from contextlib import suppress
from dataclasses import astuple
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QDoubleSpinBox, QGridLayout, QLineEdit, QMenu, QSpinBox, QWidget, QWidgetAction

from engine.evaluation.measures.costs import Costs
from engine.evaluation.results.comparison import Comparison
from liv_gui.panels.evaluate.forms import chooser, form, select
from liv_gui.panels.evaluate.workbench import Workbench
from liv_gui.reports.compact import compact_columns
from liv_gui.reports.styles import COMPACT_COLUMNS
from liv_gui.widgets.basics import column, holder, label, set_tip, switch

_INTERVALS = {"Over people": True, "Over trials (Bengio–Mariéthoz)": False}


class _PositiveBox(QDoubleSpinBox):
    """A spin box for a positive number of any magnitude, shown without trailing zeros."""

    def __init__(self, most: float) -> None:
        super().__init__(decimals=6, minimum=1e-6, maximum=most)
        self.setKeyboardTracking(False)
        self.setStepType(QDoubleSpinBox.StepType.AdaptiveDecimalStepType)

    def textFromValue(self, value: float) -> str:
        return super().textFromValue(value).rstrip("0").removesuffix(self.locale().decimalPoint())


class MeasureOptions(QMenu):
    """A form in a drop-down menu. Each change is applied at once."""

    def __init__(self, parent: QWidget, bench: Workbench) -> None:
        super().__init__(parent)
        self._bench = bench
        self.fmr = QLineEdit()
        set_tip(self.fmr, "Where to report FNMR, TAR and DIR. Give several as in 1 0.1 0.01.")
        self.fmr.editingFinished.connect(self._take_fmrs)
        self.rank = QSpinBox(minimum=1, maximum=9999)
        self.rank.setKeyboardTracking(False)
        self.rank.valueChanged.connect(lambda rank: bench.choose(rank=rank))
        self.costs = [_PositiveBox(0.999999), _PositiveBox(100_000), _PositiveBox(100_000)]
        for box in self.costs:
            box.valueChanged.connect(lambda: bench.choose(costs=Costs(*(b.value() for b in self.costs))))
        self.intervals = chooser(
            _INTERVALS, "One person's trials are not independent. Where nobody is named, both agree."
        )
        self.intervals.activated.connect(lambda: bench.choose(over_people=self.intervals.currentData()))
        self.columns = {name: switch(title) for name, title in COMPACT_COLUMNS.items()}
        grid = QGridLayout()
        for place, tick in enumerate(self.columns.values()):
            tick.clicked.connect(self._take_columns)
            grid.addWidget(tick, *divmod(place, 3))
        names = ("Prior of a true claim", "Cost of a false non-match", "Cost of a false match")
        fields = (
            ("False match rates (%)", self.fmr),
            ("Rank", self.rank),
            *zip(names, self.costs, strict=True),
            ("Intervals and tests", self.intervals),
        )
        action = QWidgetAction(self)
        action.setDefaultWidget(
            holder(
                column(
                    form(*fields),
                    label("Columns of the compact table", "muted"),
                    grid,
                    margins=(10, 8, 10, 8),
                )
            )
        )
        self.addAction(action)
        self.aboutToShow.connect(self.fmr.setFocus)

    def show_options(self, comparison: Comparison) -> None:
        self.fmr.setText(" ".join(f"{100 * rate:g}" for rate in comparison.reported_fmrs))
        select(self.intervals, comparison.over_people)
        for name, tick in self.columns.items():
            tick.setChecked(name in compact_columns(comparison))
        boxes: list[Any] = [self.rank, *self.costs]
        for box, value in zip(boxes, (comparison.rank, *astuple(comparison.costs)), strict=True):
            with QSignalBlocker(box):
                box.setValue(value)

    def _take_columns(self) -> None:
        self._bench.choose(columns=tuple(name for name, tick in self.columns.items() if tick.isChecked()))

    def _take_fmrs(self) -> None:
        """Parse the typed percentages, and rewrite the field with the rates in use.

        A comma between digits is a decimal comma, unless the text also contains a point.
        """
        text = self.fmr.text()
        words = re.findall(r"[^\s;,%]+", text if "." in text else re.sub(r"(?<=\d),(?=\d)", ".", text))
        with suppress(ValueError):
            rates = tuple(float(f"{float(word) / 100:.12g}") for word in words)
            if self.fmr.isModified() and all(0 < rate < 1 for rate in rates):
                self._bench.choose(fmrs=rates)
        if self._bench.comparison is not None:
            self.show_options(self._bench.comparison)
