"""The tables under the plots, with the controls of the threshold."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSignalBlocker, QTimer
from PySide6.QtWidgets import QDoubleSpinBox, QMenu, QWidget

from engine.errors import InputError
from engine.evaluation.measures.curves import score_range
from engine.evaluation.results import comparison as criteria
from engine.evaluation.results.comparison import Comparison, Criterion
from liv_gui.panels.evaluate.measure_options import MeasureOptions
from liv_gui.panels.evaluate.plot_views import fill_chooser, name_chooser
from liv_gui.panels.evaluate.table_view import TableView
from liv_gui.panels.evaluate.workbench import Workbench, WorkbenchView
from liv_gui.reports import tables
from liv_gui.reports.cells import ReportTable
from liv_gui.reports.compact import compact_table
from liv_gui.state import explain
from liv_gui.widgets import zoom
from liv_gui.widgets.basics import (
    Segmented,
    Wrapping,
    button,
    column,
    holder,
    label,
    named,
    row,
    set_tip,
    switch,
)
from liv_gui.widgets.control_state import keyed
from liv_gui.workers.worker import Worker

_SETTLE_MILLISECONDS = 150  # a dragged threshold must not start work at every step
_CRITERIA = {
    "Equal errors on dev": criteria.EQUAL_ERRORS,
    "Least HTER on dev": criteria.LEAST_HTER,
    "1% false matches on dev": criteria.at_fmr(0.01),
    "0.1% false matches on dev": criteria.at_fmr(0.001),
    "Zero: even odds for a calibrated system": criteria.fixed(0.0),
}
_TABLES = {
    "At the threshold": "The errors at the present threshold, with their counts and 95% intervals.",
    "Overall": "Measures that do not depend on the threshold.",
    "Compact": "A row for each system, as for a paper.",
    "Over people": "The interval over people, beside a bootstrap and the interval over trials.",
    "Differences": "For each two systems, how sure it is that their errors differ.",
}


class SlowTable(TableView):
    """A table that may need a pass over every trial. `fill_soon` fills it on a worker, after a pause."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench = bench
        self._pending_fill: Callable[[], ReportTable] | None = None
        self._worker = Worker(self, lambda error: self.show_message(explain(error)))
        self._timer = QTimer(self, singleShot=True, interval=_SETTLE_MILLISECONDS)
        self._timer.timeout.connect(self._start)

    def fill_now(self, fill: Callable[[], ReportTable]) -> None:
        self.forget()
        try:
            self.show_table(fill(), self._bench.colours)
        except InputError as error:
            self.show_message(str(error))

    def fill_soon(self, fill: Callable[[], ReportTable]) -> None:
        self.forget()
        self._pending_fill = fill
        self._timer.start()

    def forget(self) -> None:
        self._timer.stop()
        self._worker.discard()

    def _start(self) -> None:
        if self._pending_fill is not None:
            self._worker.submit(
                self._pending_fill, done=lambda table: self.show_table(table, self._bench.colours)
            )


class FiguresView(WorkbenchView):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.table = SlowTable(bench)
        self.tabs = Segmented(list(_TABLES), list(_TABLES.values()))
        keys = "at_the_threshold", "overall", "compact", "over_people", "differences"
        keyed(named(self.tabs, "Table"), "table", keys)
        self.tabs.changed.connect(self._show_tab)
        self._threshold_controls = holder(row(*self._make_threshold_controls(), gap=8))
        self.measures = MeasureOptions(self, bench)
        self._overall_controls = button(
            "Rates, costs and columns", tip="Choose what these measures are taken at, and which are shown."
        )
        self._overall_controls.setMenu(self.measures)
        self._overall_controls.hide()
        self.threshold.setKeyboardTracking(False)
        controls = Wrapping(
            self.tabs, holder(row(None, self._threshold_controls, self._overall_controls, gap=0))
        )
        self.setLayout(column(controls, self.table, gap=6))

    def rebuild(self, comparison: Comparison) -> None:
        fill_chooser(self.focus, [each.name for each in comparison.analyses], comparison.focused.name)
        for widget in (self.focus, self.shared):
            widget.setVisible(len(comparison.analyses) > 1)
        low, high = score_range(comparison.shown(comparison.focused).trials)
        magnitude = int(f"{high - low:e}".partition("e")[2])
        with QSignalBlocker(self.threshold):
            self.threshold.setDecimals(min(max(4 - magnitude, 0), 12))
            self.threshold.setSingleStep(10.0 ** (magnitude - 2))
        self.measures.show_options(comparison)

    def follow(self, comparison: Comparison) -> None:
        with QSignalBlocker(self.threshold), QSignalBlocker(self.shared):
            self.threshold.setValue(comparison.threshold(comparison.focused))
            self.shared.setChecked(comparison.shared)
        quick: list[Callable[[Comparison], ReportTable]] = [
            *(partial(table, both_groups=False) for table in (tables.rates_table, tables.overall_table)),
            compact_table,
        ]
        if self.tabs.index < len(quick):
            self.table.fill_now(partial(quick[self.tabs.index], comparison))
        else:
            self.table.fill_soon(
                partial((_over_people, _differences)[self.tabs.index - len(quick)], comparison)
            )

    def _make_threshold_controls(self) -> list[QWidget]:
        self.focus = name_chooser(
            "System", "The system whose threshold you move, and whose errors are shown."
        )
        self.focus.setMinimumWidth(90)  # a long name must not widen the page
        self.focus.currentIndexChanged.connect(lambda: self.bench.choose(focus=self.focus.currentData()))
        self.threshold = named(QDoubleSpinBox(minimum=-1000000000000.0, maximum=1000000000000.0), "Threshold")
        zoom.sized(self.threshold.setFixedWidth, 118)
        set_tip(self.threshold, "Scores from this value up are accepted. You can also drag it on the plots.")
        self.threshold.valueChanged.connect(lambda value: self._move(lambda current: current.moved(value)))
        self.criteria = QMenu(self)
        for text, criterion in _CRITERIA.items():
            self.criteria.addAction(text, partial(self._set_by, criterion))
        self.criteria.addAction(
            "Bayes' threshold for the prior and costs",
            lambda: self._move(lambda current: current.at(criteria.fixed(current.costs.threshold))),
        )
        set_by = button("Set by", tip="Give each system the threshold that a rule chooses.")
        set_by.setMenu(self.criteria)
        self.shared = switch(
            "Same for all",
            lambda on: self._move(lambda current: current.sharing(on)),
            tip="Give every system this threshold, and move them together. Their scores must share a scale.",
        )
        return [self.focus, label("Threshold", "muted"), self.threshold, set_by, self.shared]

    def _set_by(self, criterion: Criterion) -> None:
        self._move(lambda current: current.at(criterion))

    def _move(self, change: Callable[[Comparison], Comparison]) -> None:
        if self.bench.comparison is not None:
            self.bench.move(change(self.bench.comparison))

    def _show_tab(self, tab: int) -> None:
        self._threshold_controls.setVisible(tab not in (1, 2))
        self._overall_controls.setVisible(tab in (1, 2))
        self.table.show_message("Computing…")
        if self.bench.comparison is not None:
            self.follow(self.bench.comparison)


def _over_people(comparison: Comparison) -> ReportTable:
    return tables.bootstrap_table(comparison, comparison.bootstraps())


def _differences(comparison: Comparison) -> ReportTable:
    return tables.differences_table(comparison, comparison.bootstraps_if_named())
