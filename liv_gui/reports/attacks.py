"""The tables and the JSON of attacks on recognisers and on attack detectors."""

from typing import Any

from engine.evaluation.measures.attacks import Attacks, Successes
from engine.evaluation.measures.verification import Rates
from engine.evaluation.results.analysis import GroupAnalysis
from engine.evaluation.results.comparison import Comparison
from liv_gui.reports import cells
from liv_gui.reports.cells import Cell, ReportTable

NO_ATTACKS = (
    "These scores hold no attack. Give probes an attack_type in for_probing.csv, or open scores with "
    "a column probe_attack_type, or a detector's with is_bonafide."
)
_MEANINGS = {
    "IAPMR": "Attack trials that were accepted, of those with a score.",
    "MMPMR": "Morphs that every contributor matches, of those that were compared with two people or more.",
    "APCER": "Attacks that were taken as bona fide. The figure to report is that of the worst type.",
}


def attack_tables(comparison: Comparison, *, both_groups: bool = True) -> dict[str, ReportTable]:
    """A table for recognisers and one for detectors, if any, with rows for all attacks and for each type."""
    rows: dict[str, list[list[Cell]]] = {}
    attacked = [(each, at, at.attacks) for each, at in comparison.groups(both_groups) if at.attacks]
    with_morphs = any(attacks.morphs for _, _, attacks in attacked)
    for analysis, group, attacks in attacked:
        threshold = comparison.threshold(analysis)
        rates, types = group.rates(threshold), list(attacks.by_type)
        for kind in [None, *types] if len(types) > 1 else types:
            if attacks.on_detector:
                key, figures = "detection", _detector_cells(attacks, threshold, kind, rates)
            else:
                key, figures = "attacks", _recogniser_cells(attacks, threshold, kind, rates, with_morphs)
            name = kind or ("worst type" if attacks.on_detector else "all")
            named = Cell("Attack", name, {"attack_type": kind}, is_name=True)
            failed = _fta_cell(attacks.iapmr(threshold, kind))
            rows.setdefault(key, []).append([*cells.who(analysis, group), named, *figures, failed])
    titles = {"attacks": "Attacks accepted", "detection": "Attack detection"}
    at = f"with the threshold at {comparison.origin}"
    return {key: ReportTable(f"{titles[key]} {at}", each, comparison.warnings) for key, each in rows.items()}


def attack_figures(group: GroupAnalysis, threshold: float) -> dict[str, Any]:
    """The figures on attacks in a group's JSON. The key `iapmr` is always there."""
    if (attacks := group.attacks) is None:
        return {"iapmr": None}
    rates = group.rates(threshold)
    by_type = {kind: cells.known(attacks.iapmr(threshold, kind).rate) for kind in attacks.by_type}
    if attacks.on_detector:
        measure, row = "apcer", _detector_cells(attacks, threshold, None, rates)
    else:
        measure, row = "iapmr", _recogniser_cells(attacks, threshold, None, rates, with_morphs=True)
    (figures,) = ReportTable("", [[*row, _fta_cell(attacks.iapmr(threshold))]]).records()
    return {"iapmr": None, **figures, f"{measure}_by_type": by_type}


def _recogniser_cells(
    attacks: Attacks, threshold: float, kind: str | None, rates: Rates, with_morphs: bool
) -> list[Cell]:
    return [
        _success_cell("IAPMR", "attacks", attacks.iapmr(threshold, kind)),
        *[_success_cell("MMPMR", "morphs", attacks.mmpmr(threshold, kind))] * with_morphs,
        cells.rate("FNMR", "fnmr", rates.fnmr, "True claims that were rejected at the same threshold."),
    ]


def _detector_cells(attacks: Attacks, threshold: float, kind: str | None, rates: Rates) -> list[Cell]:
    missed = attacks.apcer(threshold) if kind is None else attacks.iapmr(threshold, kind)
    keys, alarms = ("bpcer", "rejected_bona_fide", "bona_fide"), (rates.false_non_matches, rates.genuines)
    return [
        _success_cell("APCER", "attacks", missed),
        cells.counted("BPCER", keys, *alarms, "Bona fide presentations that were taken as attacks."),
        cells.rate("ACER", "acer", (missed.rate + rates.fnmr) / 2, "The mean of APCER and BPCER."),
    ]


def _success_cell(measure: str, what: str, successes: Successes) -> Cell:
    keys = (measure.lower(), f"accepted_{what}", what)
    return cells.counted(measure, keys, successes.accepted, successes.scored, _MEANINGS[measure])


def _fta_cell(successes: Successes) -> Cell:
    share, meaning = (
        successes.failures / (successes.failures + successes.scored),
        "Attacks without a score, left out.",
    )
    return cells.rate("FTA", "attack_fta", share, meaning)
