"""The table for a paper: a row for each system, with the columns that the user chooses."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from engine.evaluation.measures import verification
from engine.evaluation.measures.intervals import Intervals, fnmr_at_fmr_interval
from engine.evaluation.results.analysis import ALL_FOLDS, Analysis, GroupAnalysis
from engine.evaluation.results.comparison import Comparison
from engine.evaluation.results.result import BENCHMARK
from liv_gui.reports import cells
from liv_gui.reports.cells import NOTHING, Cell, ReportTable
from liv_gui.reports.tables import intervals_text

_ALWAYS_IN_SCRIPTS = ("hter", "fnmr", "min-dcf", "act-dcf", "cllr")


class _Row(NamedTuple):
    comparison: Comparison
    analysis: Analysis
    group: GroupAnalysis
    """All the folds of a list of pairs, or else the group that is shown."""
    with_intervals: bool

    def cells_of(self, columns: Sequence[str]) -> list[Cell]:
        """The cells of these columns. Each column is made by the method of the same name."""
        return [cell for name in columns for cell in getattr(self, name.replace("-", "_"))()]

    def eer(self) -> list[Cell]:
        return [_percent(cells.eer(self.group.eer)), *self._hter_interval("eer", self.group.eer_threshold)]

    def hter(self) -> list[Cell]:
        """HTER on the group that is shown. All folds would include those that set the threshold."""
        shown = self._replace(group=self.comparison.shown(self.analysis))
        rates, threshold = self.comparison.rates(self.analysis), self.comparison.threshold(self.analysis)
        return [_percent(cells.hter(rates)), *shown._hter_interval("hter", threshold)]

    def fnmr(self) -> list[Cell]:
        row = []
        for fmr in self.comparison.reported_fmrs:
            row.append(_percent(cells.fnmr_at_fmr(self.group, fmr), f"FNMR@{100 * fmr:g}%"))
            if self.with_intervals:
                row.append(self._cell(f"fnmr_at_fmr_{fmr:g}", self._fnmr_interval(fmr)))
        return row

    def tar(self) -> list[Cell]:
        """TAR at each FAR. Its interval is that of FNMR, mirrored."""
        row, trials = [], self.group.trials
        for far in self.comparison.reported_fmrs:
            row.append(_percent(cells.tar_at_far(self.group, far), f"TAR@{100 * far:g}%"))
            if self.with_intervals:
                total = verification.tar_at_far(trials, far) + verification.fnmr_at_fmr(trials, far)
                low, high = self._fnmr_interval(far)
                row.append(self._cell(f"tar_at_far_{far:g}", (max(total - high, 0), min(total - low, 1))))
        return row

    def accuracy(self) -> list[Cell]:
        return [_percent(cells.accuracy(self.analysis.folds), "Accuracy")]

    def auc(self) -> list[Cell]:
        return [cells.auc(self.group)]

    def rank(self) -> list[Cell]:
        return [_percent(cells.rank(self.group, 1))]

    def min_dcf(self) -> list[Cell]:
        return [_three_decimals(cells.detection_costs(self.analysis, self.group, self.comparison.costs)[0])]

    def act_dcf(self) -> list[Cell]:
        return [_three_decimals(cells.detection_costs(self.analysis, self.group, self.comparison.costs)[1])]

    def cllr(self) -> list[Cell]:
        return [_three_decimals(cells.cllr(self.analysis, self.group))]

    def min_cllr(self) -> list[Cell]:
        return [_three_decimals(cells.min_cllr(self.group))]

    def _intervals(self, threshold: float) -> Intervals:
        at = replace(self.comparison, thresholds={self.analysis.name: threshold})
        return at.intervals(self.analysis, self.group)

    def _hter_interval(self, key: str, threshold: float) -> list[Cell]:
        return [self._cell(key, self._intervals(threshold).hter)] if self.with_intervals else []

    def _fnmr_interval(self, fmr: float) -> tuple[float, float]:
        trials = self.group.trials
        return fnmr_at_fmr_interval(trials, fmr, self._intervals(verification.fmr_threshold(trials, fmr)))

    def _cell(self, key: str, ends: tuple[float, float]) -> Cell:
        return cells.interval_of(key, ends, self.comparison.tests_over_people(self.group))


def compact_columns(comparison: Comparison) -> tuple[str, ...]:
    """The columns that the user chose, or else those that papers usually report for such scores."""
    if set(comparison.columns) - {"intervals"}:
        return comparison.columns
    analyses = comparison.analyses
    folds, ratios = any(each.folds for each in analyses), any(each.gives_ratios for each in analyses)
    if folds or any(BENCHMARK in each.result.record for each in analyses):
        fnmr = ["fnmr"] * (len(comparison.reported_fmrs) == 1)  # with more, it would not fit a page
        return (
            *["accuracy"] * folds,
            "tar",
            *fnmr,
            "eer",
            "auc",
            *["cllr"] * ratios,
            *comparison.columns,
        )
    ranked = any(comparison.shown(each).cmc for each in analyses)
    costs = ["min-dcf", *["act-dcf", "cllr"] * ratios]
    return ("eer", "hter", "fnmr", *["rank"] * ranked, *costs, *comparison.columns)


def compact_table(comparison: Comparison) -> ReportTable:
    """A row for each system. The failure-to-acquire rate is always the last column."""
    chosen, widest, rows = compact_columns(comparison), comparison.widest, []
    measured = [name for name in dict.fromkeys(chosen) if name != "intervals"]
    groups = [widest.shown(each) for each in comparison.analyses]
    names = sorted({group.name for group in groups})
    for analysis, group in zip(comparison.analyses, groups, strict=True):
        row = _Row(comparison, analysis, group, "intervals" in chosen)
        failures = _percent(cells.bare_fta(group.rates(0)))
        if not comparison.columns:  # CSV and JSON get these columns for every kind of scores
            plain = row._replace(with_intervals=False).cells_of(_ALWAYS_IN_SCRIPTS)
            failures = replace(
                failures, values={k: v for cell in (*plain, failures) for k, v in cell.values.items()}
            )
        rows.append([*cells.who(analysis, group)[: len(names)], *row.cells_of(measured), failures])
    return ReportTable(_title(comparison, chosen, groups), rows, widest.warnings)


def _title(comparison: Comparison, chosen: Sequence[str], groups: Sequence[GroupAnalysis]) -> str:
    names = sorted({"all folds" if group.name == ALL_FOLDS else group.name for group in groups})
    elsewhere = f" on {comparison.group}" * (comparison.widest.group != comparison.group)
    parts = {
        "accuracy": "accuracy with its standard error over the folds",
        "tar": "TAR at a FAR as the ROC is usually read",
        "hter": f"HTER{elsewhere} at {comparison.origin}",
        "min-dcf": f"DCF at {comparison.costs}",
        "act-dcf": f"DCF at {comparison.costs}",
        "intervals": f"95% {intervals_text([comparison.tests_over_people(group) for group in groups])}",
    }
    phrases = dict.fromkeys(text for name, text in parts.items() if name in chosen)
    return "; ".join([f"On {' and '.join(names)}, rates in percent", *phrases])


def _percent(cell: Cell, heading: str = "") -> Cell:
    """The cell with the percent sign and the counts removed from its text."""
    return replace(cell, heading=heading or cell.heading, text=cell.text.partition(" (")[0].replace("%", ""))


def _three_decimals(cell: Cell) -> Cell:
    key, value = next(iter(cell.values.items()))
    if cell.text == NOTHING:
        return replace(cell, values={**cell.values, key: None})
    return replace(cell, text=cells.number_text(value, 3))
