"""The cells of an evaluation's tables. Each has words for people and plain values for scripts."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from engine.evaluation.measures import verification
from engine.evaluation.measures.breakdown import FoldAccuracy
from engine.evaluation.measures.costs import Costs, act_dcf, min_dcf
from engine.evaluation.measures.intervals import Intervals
from engine.evaluation.measures.verification import Rates
from engine.evaluation.results.analysis import Analysis, GroupAnalysis

NOTHING = "–"
_NO_RATIOS = " These scores are not log-likelihood ratios: calibrate them first."


@dataclass(frozen=True)
class Cell:
    heading: str
    text: str
    values: Mapping[str, object] = field(default_factory=dict)
    """The plain values, by their CSV and JSON keys. Rates are fractions, and an unknown value is None."""
    explanation: str = ""
    is_name: bool = False


@dataclass(frozen=True)
class ReportTable:
    title: str
    rows: Sequence[Sequence[Cell]]
    """At least one row. All rows have the same headings."""
    warnings: Sequence[str] = ()
    """Warnings that accompany the table in every output format."""

    def beside(self, other: "ReportTable") -> "ReportTable":
        return replace(
            self, rows=[[*left, *right] for left, right in zip(self.rows, other.rows, strict=True)]
        )

    def records(self) -> list[dict[str, object]]:
        return [{name: value for cell in row for name, value in cell.values.items()} for row in self.rows]


def rate_text(rate: float) -> str:
    """A rate as a percentage with two decimals, or with more if it is below 0.1%."""
    if math.isnan(rate):
        return NOTHING
    return f"{100 * rate:.{2 if not 0 < rate < 1e-3 else 1 - math.floor(math.log10(100 * rate))}f}%"


def name(heading: str, key: str, text: str, explanation: str = "") -> Cell:
    return Cell(heading, text, {key: text}, explanation, is_name=True)


def who(analysis: Analysis, group: GroupAnalysis) -> list[Cell]:
    """The cells that begin a row: the system and the group."""
    groups = (
        "Thresholds are chosen on dev. Eval shows how they do on other people. All is every fold of a list."
    )
    return [name("System", "system", analysis.name), name("Group", "group", group.name, groups)]


def rate(heading: str, key: str, value: float, explanation: str) -> Cell:
    return Cell(heading, rate_text(value), {key: known(value)}, explanation)


def number(heading: str, key: str, value: float | None, explanation: str) -> Cell:
    return Cell(heading, number_text(value, 4), {key: value}, explanation)


def number_text(value: Any, decimals: int) -> str:
    return NOTHING if value is None else f"{value:.{decimals}f}" if value < 100 else f"{value:.4g}"


def eer(value: float) -> Cell:
    meaning = "The error where false matches and false non-matches are equally frequent, on these scores."
    return rate("EER", "eer", value, meaning)


def hter(rates: Rates) -> Cell:
    return rate("HTER", "hter", rates.hter, "The half total error rate: the mean of FMR and FNMR.")


def auc(group: GroupAnalysis) -> Cell:
    return number("AUC", "auc", group.auc, "The chance that a true claim scores above an impostor's.")


def cllr(analysis: Analysis, group: GroupAnalysis) -> Cell:
    cell = number("Cllr", "cllr", group.cllr, "The cost of trusting the scores as odds. Silence costs 1.")
    return _blank_unless_ratios(cell, analysis)


def min_cllr(group: GroupAnalysis) -> Cell:
    return number("minCllr", "min_cllr", group.min_cllr, "Cllr if the scores were perfectly calibrated.")


def detection_costs(analysis: Analysis, group: GroupAnalysis, costs: Costs) -> list[Cell]:
    least = f"The detection cost at the best threshold, for {costs}. Deciding by the prior alone costs 1."
    actual = f"The same at Bayes' threshold, {costs.threshold:.4g}, which suits log-likelihood ratios only."
    cell = _blank_unless_ratios(number("actDCF", "act_dcf", act_dcf(group.trials, costs), actual), analysis)
    return [
        number("minDCF", "min_dcf", min_dcf(group.trials, costs), least),
        replace(cell, values={**cell.values, **asdict(costs)}),
    ]


def interval(heading: str, key: str, ends: tuple[float, float], explanation: str) -> Cell:
    low, high = ends
    text = NOTHING if math.isnan(low) else f"{rate_text(low)[:-1]}–{rate_text(high)[:-1]}"
    return Cell(heading, text, {f"{key}_low": known(low), f"{key}_high": known(high)}, explanation)


def interval_of(key: str, ends: tuple[float, float], over_people: bool) -> Cell:
    """The cell with the 95% interval of the rate in the cell to its left."""
    how = "over people, whose trials are not independent" if over_people else "if trials are independent"
    cell = interval("95% CI", key, ends, f"The 95% interval of the rate to the left, in percent, {how}.")
    return replace(cell, values={**cell.values, "intervals_over": "people" if over_people else "trials"})


def papers_interval(rates: Rates) -> Cell:
    meaning = "Bengio and Mariéthoz's 95% interval of HTER, which takes trials as independent."
    return interval("Bengio–Mariéthoz", "hter_bengio_mariethoz", Intervals.of_trials(rates).hter, meaning)


def fta(rates: Rates) -> Cell:
    meaning = "Failures to acquire: trials without a score. They are left out of FMR and FNMR."
    cell = counted("FTA", ("fta", "failures", "trials"), rates.failures, rates.trials, meaning)
    return replace(cell, values={**cell.values, "far": known(rates.far), "frr": known(rates.frr)})


def bare_fta(rates: Rates, heading: str = "FTA", key: str = "fta") -> Cell:
    """The failure-to-acquire rate without its counts."""
    return rate(heading, key, rates.fta, fta(rates).explanation)


def error_rates(rates: Rates, intervals: Intervals) -> list[Cell]:
    false, missed = (rates.false_matches, rates.impostors), (rates.false_non_matches, rates.genuines)
    return [
        counted("FMR", ("fmr", "false_matches", "impostors"), *false, "Impostors who were accepted."),
        interval_of("fmr", intervals.fmr, intervals.over_people),
        counted(
            "FNMR", ("fnmr", "false_non_matches", "genuines"), *missed, "True claims that were rejected."
        ),
        interval_of("fnmr", intervals.fnmr, intervals.over_people),
        hter(rates),
        interval_of("hter", intervals.hter, intervals.over_people),
        fta(rates),
    ]


def fnmr_at_fmr(group: GroupAnalysis, fmr: float) -> Cell:
    """FNMR at a target FMR. In a row with several targets, the key `fnmr_at_fmr` holds the last one's."""
    rates = group.rates(verification.fmr_threshold(group.trials, fmr))
    resolved = verification.allowed_errors(fmr, rates.impostors) > 0
    return Cell(
        f"FNMR at {100 * fmr:g}% FMR",
        f"{rate_text(rates.fnmr)} ({rates.false_non_matches}/{rates.genuines})",
        {"target_fmr": fmr, "fnmr_at_fmr": rates.fnmr, f"fnmr_at_fmr_{fmr:g}": rates.fnmr},
        "True claims rejected when at most this share of these very impostors is accepted."
        + f" Of only {rates.impostors}, that is none." * (not resolved),
    )


def detected(group: GroupAnalysis, fpir: float) -> Cell:
    open_set = group.open_set
    share = open_set.dir_at(fpir) if open_set else math.nan
    return Cell(
        f"DIR at {100 * fpir:g}% FPIR",
        rate_text(share),
        {
            f"dir_at_fpir_{fpir:g}": known(share),
            "stranger_probes": len(open_set.strangers) if open_set else 0,
        },
        "Probes of enrolled people who come first and pass, when at most this share of strangers passes.",
    )


def rank(group: GroupAnalysis, rank: int) -> Cell:
    keys = (f"rank_{rank}", f"rank_{rank}_probes", "ranked_probes")
    counts = (group.cmc.within(rank), group.cmc.probes) if group.cmc else (0, 0)
    meaning = f"Probes whose own person is among the best {rank} of everyone enrolled, of those with a face."
    cell = counted(f"Rank {rank}", keys, *counts, meaning)
    return replace(cell, values={**cell.values, "unranked_probes": group.cmc and group.cmc.failures})


def tar_at_far(group: GroupAnalysis, far: float) -> Cell:
    meaning = (
        "The usual reading of the ROC: the most true claims accepted at this false accept rate or below. "
        "A failure to acquire is a rejection."
    )
    return rate(
        f"TAR at {100 * far:g}% FAR",
        f"tar_at_far_{far:g}",
        verification.tar_at_far(group.trials, far),
        meaning,
    )


def accuracy(folds: FoldAccuracy | None) -> Cell:
    return Cell(
        "Accuracy over folds",
        f"{rate_text(folds.mean)} ± {100 * folds.standard_error:.2f}" if folds else NOTHING,
        {
            "fold_accuracy": folds and folds.mean,
            "fold_standard_error": folds and folds.standard_error,
            "fold_standard_deviation": folds and folds.standard_deviation,
        },
        "Mean and standard error over all the folds, each at the best threshold of the others.",
    )


def known(value: float) -> float | None:
    """The value, or None in place of NaN, which JSON cannot hold."""
    return None if math.isnan(value) else value


def counted(heading: str, keys: tuple[str, str, str], count: int, total: int, explanation: str) -> Cell:
    share = count / total if total else math.nan
    values = dict(zip(keys, (known(share), count, total), strict=True))
    return Cell(heading, f"{rate_text(share)} ({count}/{total})" if total else NOTHING, values, explanation)


def _blank_unless_ratios(cell: Cell, analysis: Analysis) -> Cell:
    """Blank the cell's text unless the scores are log-likelihood ratios.

    Scripts still get the number, as they do from Bob, with the flag `likelihood_ratios`.
    """
    flagged = replace(cell, values={**cell.values, "likelihood_ratios": analysis.gives_ratios})
    if analysis.gives_ratios:
        return flagged
    return replace(flagged, text=NOTHING, explanation=cell.explanation + _NO_RATIOS)
