"""The plots and tables of the systems that are open."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QStackedWidget, QTabBar

from engine.evaluation.comparison import Comparison
from liv_gui.panels.evaluate.detail_views import BreakdownView, RecordView
from liv_gui.panels.evaluate.errors_view import ErrorsView
from liv_gui.panels.evaluate.figures_view import FiguresView
from liv_gui.panels.evaluate.plot_views import AttacksView, DiscardView, EpcView, Overview, PlotView
from liv_gui.panels.evaluate.workbench import Workbench, WorkbenchView
from liv_gui.reports.plots import KINDS
from liv_gui.widgets import zoom
from liv_gui.widgets.basics import CardFrame, column, named, plain_tip

_TABLE_MARGIN, _ROW_HEIGHT, _MOST_ROWS = 100, 27, 4
_OWN_VIEWS: dict[str, Callable[[Workbench], WorkbenchView]] = {
    "epc": EpcView,
    "discard": DiscardView,
    "iapmr": AttacksView,
}


def _plot(kind: str) -> tuple[str, str, Callable[[Workbench], WorkbenchView]]:
    return (
        KINDS[kind].title,
        KINDS[kind].explanation,
        _OWN_VIEWS.get(kind, partial(PlotView, kind=kind)),
    )


_VIEWS = (
    ("Overview", "Drag the threshold on any of the three plots, and it moves on all.", Overview),
    *map(_plot, ("det", "epc", "roc", "cmc", "dir", "hist", "reliability", "bayes")),
    ("Errors", "The worst false accepts and false rejects, as pairs of faces.", ErrorsView),
    ("Breakdown", "The errors for each value of a column, such as the light or the person.", BreakdownView),
    *map(_plot, ("discard", "iapmr", "sweep")),
    ("Record", "Protocol, models, seed and version, and the pictures that gave no face.", RecordView),
)


class ResultsView(WorkbenchView):
    """Each view is built when it is first shown."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.views: dict[str, WorkbenchView] = {}
        self.figures = FiguresView(bench)
        self.tabs = named(QTabBar(expanding=False, drawBase=False), "View")
        for title, tip, _ in _VIEWS:
            self.tabs.setTabToolTip(self.tabs.addTab(title), plain_tip(tip))
        self.tabs.currentChanged.connect(self._turn)
        self._stack = QStackedWidget()
        self._rows = 0
        upper, lower = CardFrame(), CardFrame()
        upper.add(self.tabs, (self._stack, 1))
        upper.body.setSpacing(0)
        upper.body.setContentsMargins(12, 4, 12, 8)
        lower.body.addWidget(self.figures)
        lower.body.setContentsMargins(12, 8, 12, 8)
        self._splitter = QSplitter(Qt.Orientation.Vertical, handleWidth=8, childrenCollapsible=False)
        for card in (upper, lower):
            self._splitter.addWidget(card)
        self._splitter.setStretchFactor(0, 1)
        self.setLayout(column(self._splitter))

    @property
    def breakdown_column(self) -> str:
        """The column that the user is looking at, if any."""
        view = self._stack.currentWidget()
        return (view.column.currentData() or "") if isinstance(view, BreakdownView) else ""

    @property
    def plot_kind(self) -> str:
        """The plot that the user is looking at, or else the DET."""
        title = _VIEWS[self.tabs.currentIndex()][0]
        return next((key for key, kind in KINDS.items() if kind.title == title), "det")

    def show_view(self, title: str) -> WorkbenchView:
        self.tabs.setCurrentIndex([entry[0] for entry in _VIEWS].index(title))
        self._turn()
        return self.views[title]

    def rebuild(self, comparison: Comparison) -> None:
        attacked = any(group.attacks for _, group in comparison.groups(both=True))
        self.tabs.setTabVisible([entry[0] for entry in _VIEWS].index(KINDS["iapmr"].title), attacked)
        self._turn()
        if (rows := min(len(comparison.analyses), _MOST_ROWS)) != self._rows:
            self._rows = rows
            table = zoom.px(_TABLE_MARGIN + rows * _ROW_HEIGHT)
            self._splitter.setSizes([max(self.height() - table, table), table])

    def _turn(self) -> None:
        title, _, build = _VIEWS[self.tabs.currentIndex()]
        if title not in self.views:
            self.views[title] = build(self.bench)
            self._stack.addWidget(self.views[title])
        self._stack.setCurrentWidget(self.views[title])
