"""Errors by a column of the scores, and the record of how each result was made."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPlainTextEdit

from engine.evaluation.results.analysis import Analysis
from engine.evaluation.results.comparison import Comparison
from engine.files.scores.score_set import CLAIMED, MODEL, PRESENTED, PROBE, PROBE_KEY
from liv_gui.panels.evaluate.chart_view import ChartView
from liv_gui.panels.evaluate.figures_view import SlowTable
from liv_gui.panels.evaluate.plot_views import fill_chooser, name_chooser
from liv_gui.panels.evaluate.workbench import Workbench, WorkbenchView
from liv_gui.panels.sample_people import as_called
from liv_gui.reports.cells import Cell, ReportTable
from liv_gui.reports.group_bars import MOST_BARS, group_bars
from liv_gui.reports.plots import det, strokes_of
from liv_gui.reports.tables import group_tables
from liv_gui.state import explain
from liv_gui.widgets.basics import ElidedLabel, Segmented, column, holder, label, named, row, stack
from liv_gui.widgets.control_state import keyed
from liv_gui.workers.worker import Worker

_BREAKDOWNS = {
    "Errors": "Each group's own EER, and its errors at the threshold.",
    "DET": "A curve for each group.",
    "Fairness": "The widest gaps between the groups at the threshold, and the fairness discrepancy rate.",
    "Bars": "The chosen system's errors in each group at the threshold, with their intervals.",
}
_ID_TITLES = {
    CLAIMED: "Claimed person",
    PRESENTED: "Person shown",
    MODEL: "Enrolment",
    PROBE: "Probe",
    PROBE_KEY: "Probe's picture",
}


class BreakdownView(WorkbenchView):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.table, self.chart = SlowTable(bench), ChartView()
        self.column = name_chooser(
            "Column",
            "Any column of the lists or the scores. With probe_ or bio_ref_, it takes all impostors.",
        )
        self.shown, self.title = (
            Segmented(list(_BREAKDOWNS), list(_BREAKDOWNS.values())),
            ElidedLabel(role="caption"),
        )
        self.title.setAlignment(Qt.AlignmentFlag.AlignVCenter)
        self.bars = ChartView(), ChartView()
        self._bars = holder(row(*self.bars))
        self._stack, self._breakdown_worker = (
            stack(self.table, self.chart, self._bars),
            Worker(self, self._show_error),
        )
        self.table.filled.connect(self.title.setText)
        for changed in (self.column.currentIndexChanged, self.shown.changed):
            changed.connect(self._follow)
        keyed(self.column, "column")
        keyed(named(self.shown, "Breakdown"), "breakdown", ("errors", "det", "fairness", "bars"))
        self.options = holder(row(label("By", "muted"), self.column, self.shown, (self.title, 1)))
        self.setLayout(column(self.options, self._stack, gap=6))

    def rebuild(self, comparison: Comparison) -> None:
        """List the columns that can group the trials.

        The chosen column stays chosen, unless it is only an id and the list of columns has changed.
        """
        columns, shown = comparison.grouping_columns(), self.column.currentData()
        columns_changed = columns != [self.column.itemData(place) for place in range(self.column.count())]
        fill_chooser(self.column, columns, "" if columns_changed and shown in _ID_TITLES else shown)
        for name, words in _ID_TITLES.items():
            self.column.setItemText(self.column.findData(name), words)
        self.column.setEnabled(self.column.count() > 0)
        self._show_message("Computing…")

    def follow(self, comparison: Comparison) -> None:
        self.table.forget()
        self._breakdown_worker.discard()
        by = self.column.currentData()
        if not self.column.count():
            self._show_message(
                "These scores have no column that groups them. Open a CSV with further columns."
            )
        elif self.shown.index == 1:
            self._breakdown_worker.submit(comparison.divided, by, done=self._draw)
        elif self.shown.index == 3:
            self._breakdown_worker.submit(
                _table, comparison, by, "by", done=partial(self._draw_bars, comparison)
            )
        else:
            self._stack.setCurrentWidget(self.table)
            self.table.fill_soon(partial(_table, comparison, by, "fairness" if self.shown.index else "by"))

    def _draw(self, divided: Comparison) -> None:
        (chart,) = det(divided, strokes_of(divided, self.bench.strokes))
        self.chart.show_chart(replace(chart, drag=None))
        self.chart.show_marks(chart.marks(divided))
        self.title.clear()
        self._stack.setCurrentWidget(self.chart)

    def _draw_bars(self, comparison: Comparison, table: ReportTable) -> None:
        name = comparison.focused.name
        if not (charts := group_bars(table, name, self.bench.colours[name])):
            self._show_message(
                f"The scores of {name} lack this column. Choose another system under the plot."
            )
            return
        for view, chart in zip(self.bars, charts, strict=True):
            view.show_chart(chart)
        truncated = sum(row[0].text == name for row in table.rows) > MOST_BARS
        self.title.setText(f"{name}: {table.title}{f'. The first {MOST_BARS} groups' * truncated}")
        self._stack.setCurrentWidget(self._bars)

    def _show_error(self, error: Exception) -> None:
        self._show_message(explain(error))

    def _show_message(self, text: str) -> None:
        self.title.clear()
        self.table.show_message(text)
        self._stack.setCurrentWidget(self.table)


def _table(comparison: Comparison, by: str, kind: str) -> ReportTable:
    def with_display_name(cell: Cell) -> Cell:
        if by not in (CLAIMED, PRESENTED) or "value" not in cell.values:
            return cell
        name = as_called(cell.text, comparison.focused.result.record)
        return replace(cell, heading=_ID_TITLES[by], text=name, values={**cell.values, "value": name})

    table = group_tables(comparison, by)[f"{kind}-{by}"]
    title = table.title.replace(by, _ID_TITLES[by].lower()) if by in _ID_TITLES else table.title
    return replace(table, title=title, rows=[[*map(with_display_name, row)] for row in table.rows])


class RecordView(WorkbenchView):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.text = QPlainTextEdit(readOnly=True, tabChangesFocus=True, tabStopDistance=130)
        self.text.setAccessibleName("How each result was made")
        self.setLayout(column(self.text))

    def rebuild(self, comparison: Comparison) -> None:
        self.text.setPlainText("\n\n".join([*comparison.notes, *map(_record, comparison.analyses)]))


def _record(analysis: Analysis) -> str:
    record = (f"    {heading}\t{text}" for heading, text in analysis.result.record.items())
    failures = (f"    No face\t{path}: {reason}" for path, reason in analysis.result.failures.items())
    return "\n".join([analysis.name, *record, *failures])
