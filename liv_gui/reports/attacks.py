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
    """Of recognisers and of detectors, as far as there are any: a row for all attacks, and one a type."""
    rows: dict[str, list[list[Cell]]] = {}
    attacked = [(each, at, at.attacks) for each, at in comparison.groups(both_groups) if at.attacks]
    with_morphs = any(attacks.morphs for _, _, attacks in attacked)
    for analysis, group, attacks in attacked:
        threshold = comparison.threshold(analysis)
        rates, types = group.rates(threshold), list(attacks.by_type)
        for kind in [None, *types] if len(types) > 1 else types:
            if attacks.on_detector:
                key, figures = "detection", _of_detector(attacks, threshold, kind, rates)
            else:
                key, figures = "attacks", _of_recogniser(attacks, threshold, kind, rates, with_morphs)
            name = kind or ("worst type" if attacks.on_detector else "all")
            named = Cell("Attack", name, {"attack_type": kind}, is_name=True)
            failed = _failed(attacks.iapmr(threshold, kind))
            rows.setdefault(key, []).append([*cells.who(analysis, group), named, *figures, failed])
    titles = {"attacks": "Attacks accepted", "detection": "Attack detection"}
    at = f"with the threshold at {comparison.origin}"
    return {key: ReportTable(f"{titles[key]} {at}", each, comparison.warnings) for key, each in rows.items()}


def attack_figures(group: GroupAnalysis, threshold: float) -> dict[str, Any]:
    """For a group's JSON. Every group has `iapmr`."""
    if (attacks := group.attacks) is None:
        return {"iapmr": None}
    rates = group.rates(threshold)
    by_type = {kind: cells.known(attacks.iapmr(threshold, kind).rate) for kind in attacks.by_type}
    if attacks.on_detector:
        measure, row = "apcer", _of_detector(attacks, threshold, None, rates)
    else:
        measure, row = "iapmr", _of_recogniser(attacks, threshold, None, rates, with_morphs=True)
    (figures,) = ReportTable("", [[*row, _failed(attacks.iapmr(threshold))]]).records()
    return {"iapmr": None, **figures, f"{measure}_by_type": by_type}


def _of_recogniser(
    attacks: Attacks, threshold: float, kind: str | None, rates: Rates, with_morphs: bool
) -> list[Cell]:
    return [
        _share("IAPMR", "attacks", attacks.iapmr(threshold, kind)),
        *[_share("MMPMR", "morphs", attacks.mmpmr(threshold, kind))] * with_morphs,
        cells.rate("FNMR", "fnmr", rates.fnmr, "True claims that were rejected at the same threshold."),
    ]


def _of_detector(attacks: Attacks, threshold: float, kind: str | None, rates: Rates) -> list[Cell]:
    missed = attacks.apcer(threshold) if kind is None else attacks.iapmr(threshold, kind)
    keys, alarms = ("bpcer", "rejected_bona_fide", "bona_fide"), (rates.false_non_matches, rates.genuines)
    return [
        _share("APCER", "attacks", missed),
        cells.counted("BPCER", keys, *alarms, "Bona fide presentations that were taken as attacks."),
        cells.rate("ACER", "acer", (missed.rate + rates.fnmr) / 2, "The mean of APCER and BPCER."),
    ]


def _share(measure: str, what: str, found: Successes) -> Cell:
    keys = (measure.lower(), f"accepted_{what}", what)
    return cells.counted(measure, keys, found.accepted, found.scored, _MEANINGS[measure])


def _failed(found: Successes) -> Cell:
    share, meaning = found.failures / (found.failures + found.scored), "Attacks without a score, left out."
    return cells.rate("FTA", "attack_fta", share, meaning)
