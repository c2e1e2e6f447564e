"""The tables of an evaluation, with their counts and intervals."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

from engine.errors import InputError
from engine.evaluation.measures import verification
from engine.evaluation.measures.breakdown import count_errors, fold_accuracy
from engine.evaluation.measures.groups import fairness, is_unknown
from engine.evaluation.measures.intervals import Intervals, intervals_of
from engine.evaluation.measures.significance import Bootstrap, hter_confidence
from engine.evaluation.measures.verification import Rates, Trials
from engine.evaluation.results.comparison import Comparison
from engine.files.scores.score_set import FOLD
from liv_gui.reports import cells
from liv_gui.reports.attacks import attack_tables
from liv_gui.reports.cells import Cell, ReportTable

_DISCARDED = (0, 0.05, 0.1, 0.2, 0.3)


def rates_table(comparison: Comparison, *, both_groups: bool = True) -> ReportTable:
    """The errors at the threshold.

    The Evaluate page turns `both_groups` off, which also leaves Bengio and Mariéthoz's interval to
    `bootstrap_table`.
    """
    rows, groups = [], comparison.groups(both_groups)
    over_people = [comparison.tests_over_people(group) for _, group in groups]
    for analysis, group in groups:
        threshold = comparison.threshold(analysis)
        explanation = "Scores from this value up are accepted."
        at = Cell("Threshold", f"{threshold:.5g}", {"threshold": threshold}, explanation)
        rates = group.rates(threshold)
        errors = cells.error_rates(rates, comparison.intervals(analysis, group))
        papers = [cells.papers_interval(rates)] if both_groups and any(over_people) else []
        rows.append([*cells.who(analysis, group), at, *errors, *papers])
    title = f"Errors with the threshold at {comparison.origin}; {intervals_text(over_people)}"
    return ReportTable(title, rows, comparison.warnings)


def intervals_text(over_people: Sequence[bool]) -> str:
    if not any(over_people):
        return "intervals over trials"
    return "intervals over people" + " where they are known" * (not all(over_people))


def overall_table(comparison: Comparison, *, both_groups: bool = True) -> ReportTable:
    rows, groups, rates = [], comparison.groups(both_groups), comparison.reported_fmrs
    for analysis, group in groups:
        row = [
            *cells.who(analysis, group),
            cells.eer(group.eer),
            cells.bare_fta(group.rates(0)),
            *[cells.accuracy(analysis.folds)] * any(other.folds for other in comparison.analyses),
            *(cells.fnmr_at_fmr(group, fmr) for fmr in rates),
            *(cells.tar_at_far(group, far) for far in rates),
            cells.auc(group),
            cells.cllr(analysis, group),
            cells.min_cllr(group),
            *cells.detection_costs(analysis, group, comparison.costs),
        ]
        if any(other.cmc for _, other in groups):
            row += [cells.rank(group, rank) for rank in sorted({1, comparison.rank})]
        if any(other.open_set for _, other in groups):
            row += [cells.detected(group, fpir) for fpir in rates]
        rows.append(row)
    return ReportTable(
        f"Measures over all thresholds, with DCF at {comparison.costs}", rows, comparison.warnings
    )


def differences_table(
    comparison: Comparison, bootstraps: Mapping[str, Bootstrap] | None = None
) -> ReportTable:
    if len(comparison.analyses) < 2:
        raise InputError("A test of difference needs two systems. Evaluate or open another.")
    meaning = "How sure it is that the two error rates really differ. From 0.95 up counts as significant."
    rows, pairs = [], list(combinations(comparison.analyses, 2))
    over_people = [comparison.tests_over_people(*map(comparison.shown, pair)) for pair in pairs]
    for first, second in pairs:
        one, other = comparison.rates(first), comparison.rates(second)
        difference = one.hter - other.hter
        row = [
            cells.name("System", "system", first.name),
            cells.name("Against", "against", second.name),
            Cell(
                "HTER difference",
                f"{100 * difference:+.2f} points",
                {"hter_difference": difference},
                "The first system's HTER minus the second's. Below zero, the first is better.",
            ),
            cells.number("Confidence", "confidence", comparison.confidence(first, second), meaning),
        ]
        if any(over_people):
            theirs = f"{meaning} Their test takes trials as independent."
            confidence = hter_confidence(one, other)
            row.append(cells.number("Bengio–Mariéthoz", "bengio_mariethoz_confidence", confidence, theirs))
        if bootstraps is not None:
            paired = bootstraps[first.name].confidence_of_difference(bootstraps[second.name])
            drawn = f"{meaning} The same people are drawn again for both systems."
            row.append(cells.number("Bootstrap", "bootstrap_confidence", paired, drawn))
        rows.append([*row, cells.bare_fta(one), cells.bare_fta(other, "FTA against", "against_fta")])
    title = f"Do the systems differ? {intervals_text(over_people).replace('intervals', 'Tests')}"
    return ReportTable(title, rows, comparison.warnings)


def bootstrap_table(comparison: Comparison, bootstraps: Mapping[str, Bootstrap]) -> ReportTable:
    meaning = "95% interval from drawing the people again 1,000 times."
    rows = []
    for analysis, group in comparison.groups(both=False):
        drawn, rates = bootstraps[analysis.name], comparison.rates(analysis)
        intervals, people = comparison.intervals(analysis, group), len(drawn.people)
        rows.append(
            [
                *cells.who(analysis, group),
                Cell("People", str(people), {"people": people}, "How many were tested."),
                cells.hter(rates),
                cells.interval_of("hter", intervals.hter, intervals.over_people),
                cells.interval("Bootstrap", "bootstrap", drawn.interval, meaning),
                cells.papers_interval(rates),
                cells.bare_fta(rates),
            ]
        )
    return ReportTable("HTER with a bootstrap over people", rows, comparison.warnings)


def group_tables(comparison: Comparison, column: str) -> dict[str, ReportTable]:
    """The errors for each value of a column, and their fairness. Systems that lack it are left out."""
    rows, gaps, groupings, widest = [], [], comparison.groupings(column), comparison.widest
    within, warnings = [grouping.within for grouping in groupings.values()], widest.warnings
    with_folds = any(each.folds for each in groupings) and column.strip().lower() != FOLD
    for analysis, grouping in groupings.items():
        group, threshold = widest.shown(analysis), comparison.threshold(analysis)
        who, rates = cells.who(analysis, group), {}
        for value, places in grouping.places.items():
            part = group.scores.bare(places)
            rates[value] = at = count_errors(part, threshold)
            eer = cells.eer(
                verification.eer(Trials.of(*part.split())) if part.has_both_kinds_scored else math.nan
            )
            eer = replace(eer, values={**eer.values, "within_group": grouping.within})
            intervals = intervals_of(part, threshold) if comparison.over_people else Intervals.of_trials(at)
            rows.append([*who, cells.name(column, "value", value), eer, *cells.error_rates(at, intervals)])
            if with_folds:
                rows[-1].append(cells.accuracy(analysis.folds and fold_accuracy([part])))
        known = [at for value, at in rates.items() if not is_unknown(value)]
        gaps.append([*who, *_fairness_cells(known), cells.bare_fta(group.rates(threshold))])
        if grouping.left_out:
            lost = f"{grouping.left_out:,} genuine trials of {analysis.name}"
            warnings.append(f"Warning: {lost} have two values of {column}, and are in no group.")
    pairs = ", with impostor pairs within each group" + " where both sides are known" * (not all(within))
    return {
        f"by-{column}": ReportTable(f"Errors by {column}{pairs * any(within)}", rows, warnings),
        f"fairness-{column}": ReportTable(f"Fairness over {column}, at the threshold", gaps, warnings),
    }


def _fairness_cells(groups: Sequence[Rates]) -> list[Cell]:
    measures = fairness(groups)
    gaps = {
        "FMR": measures.fmr_gap if measures else math.nan,
        "FNMR": measures.fnmr_gap if measures else math.nan,
    }
    meaning = "The fairness discrepancy rate: 1 minus the mean of the two gaps. At 1 all groups fare alike."
    return [
        *(
            cells.rate(f"{of} gap", f"{of.lower()}_gap", gap, "Highest minus lowest.")
            for of, gap in gaps.items()
        ),
        cells.number("FDR", "fdr", measures.discrepancy_rate() if measures else None, meaning),
    ]


def discard_table(comparison: Comparison) -> ReportTable:
    rows, meaning = [], "True claims rejected, once at most this share of them is discarded for low quality."
    for analysis, curve in comparison.discard_curves().items():
        errors = (
            cells.rate(
                f"{share:.0%} discarded", f"fnmr_at_discard_{share:g}", float(curve.at(share)), meaning
            )
            for share in _DISCARDED
        )
        who = cells.who(analysis, comparison.shown(analysis))
        rows.append([*who, *errors, cells.bare_fta(comparison.rates(analysis))])
    title = f"FNMR as pairs of low {comparison.discarded_by} are discarded, at {comparison.origin}"
    return ReportTable(title, rows, comparison.warnings)


def sweep_table(comparison: Comparison) -> ReportTable:
    rows = [
        [
            cells.name("System", "system", analysis.name),
            Cell("Eyes moved by", f"{100 * point.perturbation:g}%", {"perturbation": point.perturbation}),
            *cells.error_rates(point.rates, comparison.sweep_intervals(point)),
        ]
        for analysis in comparison.analyses
        for point in analysis.result.sweep
    ]
    return ReportTable("Errors against localisation error", rows, comparison.warnings)


def standard_tables(
    comparison: Comparison, bootstraps: Mapping[str, Bootstrap] | None = None
) -> dict[str, ReportTable]:
    """Every table that these results can fill, by a short name."""
    tables = {"rates": rates_table(comparison), "overall": overall_table(comparison)}
    if bootstraps is not None:
        tables["bootstrap"] = bootstrap_table(comparison, bootstraps)
    if len(comparison.analyses) > 1:
        tables["differences"] = differences_table(comparison, bootstraps)
    if any(analysis.result.sweep for analysis in comparison.analyses):
        tables["sweep"] = sweep_table(comparison)
    return tables | attack_tables(comparison)
