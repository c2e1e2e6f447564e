"""The plots and tables of the systems that are open."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QSplitter, QStackedWidget, QTabBar, QWidget

from engine.evaluation.measures.groups import MOST_VALUES
from engine.evaluation.results.comparison import Comparison
from liv_gui.panels.evaluate.detail_views import BreakdownView, RecordView
from liv_gui.panels.evaluate.errors_view import ErrorsView
from liv_gui.panels.evaluate.figures_view import FiguresView
from liv_gui.panels.evaluate.plot_views import AttacksView, DiscardView, EpcView, Overview, PlotView
from liv_gui.panels.evaluate.workbench import Workbench, WorkbenchView
from liv_gui.reports.plots import KINDS
from liv_gui.widgets import zoom
from liv_gui.widgets.basics import CardFrame, Segmented, column, holder, named, plain_tip, row
from liv_gui.widgets.control_state import keyed

_TABLE_MARGIN, _ROW_HEIGHT, _MOST_ROWS = 100, 27, 4
_GROUPS = {
    "Verification": "How often claims are judged wrongly.",
    "Identification": "How often the right person is found among many.",
    "Calibration": "Whether the probabilities can be believed.",
    "Details": "Where the errors lie, and how the scores were made.",
}
_VERIFICATION, _IDENTIFICATION, _CALIBRATION, _DETAILS = range(len(_GROUPS))


class _Tab(NamedTuple):
    group: int
    title: str
    tip: str
    build: Callable[[Workbench], WorkbenchView]
    has_data: Callable[[Comparison], object] = lambda _: True


def _plot(
    group: int,
    kind: str,
    has_data: Callable[[Comparison], object] = lambda _: True,
    build: Callable[[Workbench], WorkbenchView] | None = None,
) -> tuple[str, _Tab]:
    build = build or partial(PlotView, kind=kind)
    return kind, _Tab(group, KINDS[kind].title, KINDS[kind].explanation, build, has_data)


def _has_groups(comparison: Comparison) -> bool:
    """Whether any column could group the trials. `grouping_columns` would need a pass over every trial."""
    columns = (x for each in comparison.analyses for x in comparison.shown(each).scores.columns.values())
    return any(1 < len(each.labels) <= MOST_VALUES for each in columns)


_OVERVIEW = "Drag the threshold on any of the three plots, and it moves on all."
_ERRORS = "The worst false matches and false non-matches, as pairs of faces."
_BREAKDOWN = "The errors for each value of a column, such as the light or the person."
_RECORD = "Protocol, models, seed and version, and the pictures that gave no face."
# The keys are stored in lectures.
_TABS = dict(
    [
        ("overview", _Tab(_VERIFICATION, "Overview", _OVERVIEW, Overview)),
        _plot(_VERIFICATION, "det"),
        _plot(_VERIFICATION, "roc"),
        _plot(_VERIFICATION, "epc", build=EpcView),
        _plot(_VERIFICATION, "hist"),
        _plot(_VERIFICATION, "iapmr", lambda c: any(g.attacks for _, g in c.groups(both=True)), AttacksView),
        _plot(_IDENTIFICATION, "cmc", lambda c: any(c.shown(each).cmc is not None for each in c.analyses)),
        _plot(_IDENTIFICATION, "dir", lambda c: any(c.shown(each).open_set for each in c.analyses)),
        _plot(_CALIBRATION, "reliability"),
        _plot(_CALIBRATION, "bayes"),
        ("errors", _Tab(_DETAILS, "Errors", _ERRORS, ErrorsView)),
        ("breakdown", _Tab(_DETAILS, "Breakdown", _BREAKDOWN, BreakdownView, _has_groups)),
        _plot(_DETAILS, "discard", Comparison.quality_columns, DiscardView),
        _plot(_DETAILS, "sweep", lambda c: any(each.result.sweep for each in c.analyses)),
        ("record", _Tab(_DETAILS, "Record", _RECORD, RecordView)),
    ]
)


class ResultsView(WorkbenchView):
    """One group's tabs show at a time, and only those that the scores can fill. Views are built on demand."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.views: dict[str, WorkbenchView] = {}
        self.figures = FiguresView(bench)
        self.groups = named(Segmented(list(_GROUPS), list(_GROUPS.values())), "Kind of view")
        self.tabs = keyed(named(QTabBar(expanding=False, drawBase=False), "View"), "view", _TABS)
        for tab in _TABS.values():
            self.tabs.setTabToolTip(self.tabs.addTab(tab.title), plain_tip(tab.tip))
        self._available, self._rows = list(_TABS), 0
        self._last_key_of_group: dict[int, str] = {}
        self.tabs.currentChanged.connect(self._show_current_tab)
        self.groups.changed.connect(self._open_group)
        self._stack = QStackedWidget()
        self._choices = named(holder(row(self.groups, (self.tabs, 1), gap=18, margins=(0, 4, 0, 2))), "Views")
        upper, self._lower = CardFrame(), named(CardFrame(), "Tables and threshold")
        upper.add(self._choices, (self._stack, 1))
        upper.body.setSpacing(0)
        upper.body.setContentsMargins(12, 4, 12, 8)
        self._lower.body.addWidget(self.figures)
        self._lower.body.setContentsMargins(12, 8, 12, 8)
        self._splitter = QSplitter(Qt.Orientation.Vertical, handleWidth=8, childrenCollapsible=False)
        for card in (upper, self._lower):
            self._splitter.addWidget(card)
        self._splitter.setStretchFactor(0, 1)
        self.setLayout(column(self._splitter))

    @property
    def key(self) -> str:
        return list(_TABS)[self.tabs.currentIndex()]

    @property
    def title(self) -> str:
        return _TABS[self.key].title

    @property
    def breakdown_column(self) -> str:
        """The column that the user is looking at, if any."""
        view = self._stack.currentWidget()
        return (view.column.currentData() or "") if isinstance(view, BreakdownView) else ""

    @property
    def plot_kind(self) -> str:
        """The plot that the user is looking at, or else the DET."""
        return self.key if self.key in KINDS else "det"

    def surroundings(self) -> dict[str, QWidget]:
        options = self.views[self.key].options if self.key in self.views else None
        parts = {} if options is None else {"options": named(options, "Explanation and options")}
        return {"view": self._choices, **parts, "figures": self._lower}

    def show_view(self, title: str) -> WorkbenchView:
        """Show the view with this title. If the scores cannot fill it, the view says what it needs."""
        self._show(next(key for key, tab in _TABS.items() if tab.title == title))
        return self.views[self.key]

    def rebuild(self, comparison: Comparison) -> None:
        before, self._available = (
            self._available,
            [key for key, tab in _TABS.items() if tab.has_data(comparison)],
        )
        self._show("overview" if self.key in before and self.key not in self._available else self.key)
        if (rows := min(len(comparison.analyses), _MOST_ROWS)) != self._rows:
            self._rows = rows
            self.fit_table()

    def fit_table(self) -> None:
        table = zoom.px(_TABLE_MARGIN + self._rows * _ROW_HEIGHT)
        self._splitter.setSizes([max(self.height() - table, table), table])

    def _open_group(self, group: int) -> None:
        keys = [key for key in self._available if _TABS[key].group == group]
        self._show(self._last_key_of_group[group] if self._last_key_of_group.get(group) in keys else keys[0])

    def _show_current_tab(self) -> None:
        self._show(self.key)

    def _show(self, key: str) -> None:
        group, offered = _TABS[key].group, {key, *self._available}
        self._last_key_of_group[group] = key
        with QSignalBlocker(self.tabs), QSignalBlocker(self.groups):
            for place, (each, tab) in enumerate(_TABS.items()):
                # Qt forgets to lay the tabs out again if the last call changed nothing.
                if (visible := tab.group == group and each in offered) != self.tabs.isTabVisible(place):
                    self.tabs.setTabVisible(place, visible)
            self.tabs.setCurrentIndex(list(_TABS).index(key))
            self.groups.set_index(group)
        for place, button in enumerate(self.groups.buttons):
            button.setVisible(any(_TABS[each].group == place for each in offered))
        if key not in self.views:
            self.views[key] = _TABS[key].build(self.bench)
            self._stack.addWidget(self.views[key])
        self._stack.setCurrentWidget(self.views[key])
