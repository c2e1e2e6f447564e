"""One kind of plot with its explanation and options, and the overview of three."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QComboBox

from engine.errors import InputError
from engine.evaluation.results.comparison import Comparison
from liv_gui.panels.evaluate.chart_view import ChartView
from liv_gui.panels.evaluate.forms import naming_fields
from liv_gui.panels.evaluate.table_view import TableView
from liv_gui.panels.evaluate.workbench import Workbench, WorkbenchView
from liv_gui.reports.attacks import attack_tables
from liv_gui.reports.chart import shortened
from liv_gui.reports.plots import KINDS
from liv_gui.widgets.basics import column, fill, holder, label, named, row, set_tip, switch
from liv_gui.widgets.control_state import left_out


def name_chooser(name: str, tip: str) -> QComboBox:
    box = named(QComboBox(), name)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
    set_tip(box, tip)
    return box


def fill_chooser(box: QComboBox, names: list[str], chosen: str) -> None:
    with QSignalBlocker(box):
        box.clear()
        for name in names:
            box.addItem(shortened(name, 22), name)
        box.setCurrentIndex(max(box.findData(chosen), 0))


class PlotView(WorkbenchView):
    """The charts of one kind of plot. If `brief`, only one chart is shown, under a heading."""

    def __init__(self, bench: Workbench, kind: str, *, brief: bool = False, legend: bool = True) -> None:
        super().__init__(bench)
        self.kind, self._brief, self._legend = KINDS[kind], brief, legend
        self.charts: list[ChartView] = []
        self.refusal = label(role="muted", wrap=True)
        self.refusal.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.refusal.setContentsMargins(60, 0, 60, 0)
        if brief:
            heading = label(self.kind.title, "heading", tip=self.kind.explanation)
            heading.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        else:
            heading = label(self.kind.explanation, "caption", wrap=True)
        self.header = row((heading, 1))
        self.options = holder(self.header)
        self._row = row(self.refusal)  # the page is wide and low, so charts stand side by side
        self.setLayout(column(self.options, (self._row, 1), gap=0))

    def rebuild(self, comparison: Comparison) -> None:
        try:
            charts = self.kind.charts(comparison, self.bench.strokes)
            if self._brief:
                charts = [chart for chart in charts if chart.system in ("", comparison.focused.name)][:1]
        except InputError as error:
            charts = []
            self.refusal.setText(naming_fields(str(error)))
        self.refusal.setVisible(not charts)
        while len(self.charts) < len(charts):
            self.charts.append(view := ChartView())
            view.dragged.connect(partial(self._drag, view))
            self._row.addWidget(view)
        for place, view in enumerate(self.charts):
            view.setVisible(place < len(charts))
        for view, chart in zip(self.charts, charts, strict=False):
            view.show_chart(chart, legend=self._legend)
            self._row.setStretchFactor(view, chart.height + 1)

    def follow(self, comparison: Comparison) -> None:
        for view in self.charts:
            if view.chart is not None and not view.isHidden():
                view.show_marks(view.chart.marks(comparison))

    def _drag(self, view: ChartView, x: float, y: float) -> None:
        if self.bench.comparison and view.chart and view.chart.drag:
            self.bench.move(view.chart.drag(self.bench.comparison, x, y))


class EpcView(PlotView):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench, "epc")
        self.weighted = switch(
            "Weighted error",
            lambda on: bench.choose(weighted=on),
            tip="Plot β FMR + (1 − β) FNMR in place of the plain mean of the two.",
        )
        self.rival = name_chooser("Test against", "The system that the chosen one is tested against.")
        self.rival.currentIndexChanged.connect(lambda: bench.choose(rival=self.rival.currentData()))
        self._against = label("Test against", "muted")
        self.header.setSpacing(10)
        # A lecture stores these two with the comparison's settings, under "measures".
        fill(self.header, left_out(self.weighted), self._against, left_out(self.rival))

    def rebuild(self, comparison: Comparison) -> None:
        super().rebuild(comparison)
        others = [each.name for each in comparison.analyses if each is not comparison.focused]
        fill_chooser(self.rival, others, comparison.rival)
        self.weighted.setChecked(comparison.weighted)
        for widget in (self._against, self.rival):
            widget.setVisible(len(others) > 1)


class DiscardView(PlotView):
    """Error versus discard. The curves depend on the threshold, so they are redrawn when it moves."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench, "discard")
        self.quality = name_chooser("Quality", "Our own measure of each face, or a column of yours.")
        self.quality.currentIndexChanged.connect(lambda: bench.choose(quality=self.quality.currentData()))
        self.header.setSpacing(10)
        fill(self.header, left_out(self.quality))

    def rebuild(self, comparison: Comparison) -> None:
        fill_chooser(self.quality, comparison.quality_columns(), comparison.discarded_by)
        self.quality.setVisible(self.quality.count() > 1)

    def follow(self, comparison: Comparison) -> None:
        super().rebuild(replace(comparison, quality=self.quality.currentData() or ""))


class AttacksView(PlotView):
    """The plot of presentation attacks, beside a table of their rates at the threshold."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench, "iapmr")
        self.table = TableView()

    def rebuild(self, comparison: Comparison) -> None:
        super().rebuild(comparison)
        self._row.addWidget(self.table, 5)

    def follow(self, comparison: Comparison) -> None:
        super().follow(comparison)
        tables = attack_tables(comparison, both_groups=False)
        attacks = comparison.shown(comparison.focused).attacks
        self.table.setVisible(bool(tables))
        if tables:
            preferred = tables.get("detection" if attacks and attacks.on_detector else "attacks")
            self.table.show_table(preferred or next(iter(tables.values())), self.bench.colours)


class Overview(WorkbenchView):
    """The three plots on which the threshold can be dragged."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        kinds = ("hist", "det", "epc")
        self.plots = {kind: PlotView(bench, kind, brief=True, legend=kind == "det") for kind in kinds}
        self.setLayout(row(*zip(self.plots.values(), (7, 9, 6), strict=True), gap=4))
