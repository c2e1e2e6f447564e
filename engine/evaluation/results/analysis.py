"""The costly measures of a result, computed once so that moving a threshold afterwards is fast."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Integers
from engine.errors import InputError
from engine.evaluation.measures import curves, verification
from engine.evaluation.measures.attacks import Attacks
from engine.evaluation.measures.breakdown import FoldAccuracy, fold_accuracy, hardest_trials
from engine.evaluation.measures.identification import Cmc, OpenSet, identification
from engine.evaluation.measures.intervals import Bands, PersonErrors
from engine.evaluation.measures.significance import names_people
from engine.evaluation.measures.verification import Rates, Trials
from engine.evaluation.results.result import Result
from engine.files.scores.score_set import FOLD, ScoreSet
from engine.progress import Progress, ProgressStep, silent

HARDEST = 10
ALL_FOLDS = "all"
_BAND_POINTS = 80


@dataclass(frozen=True, eq=False)
class GroupAnalysis:
    name: str
    scores: ScoreSet
    trials: Trials
    eer_threshold: float
    auc: float
    cllr: float
    min_cllr: float
    errors: curves.ErrorCurve
    histograms: tuple[curves.Histogram, curves.Histogram]
    reliability: curves.Reliability
    cmc: Cmc | None
    open_set: OpenSet | None
    hardest_impostors: Integers
    hardest_genuines: Integers
    people: PersonErrors | None
    """None unless the scores say who took part."""
    people_bands: Bands | None
    """Confidence bands over people, at thresholds along the error curve."""
    attacks: Attacks | None

    def rates(self, threshold: float) -> Rates:
        return verification.rates(self.trials, threshold)

    @property
    def eer(self) -> float:
        return self.rates(self.eer_threshold).hter


@dataclass(frozen=True, eq=False)
class Analysis:
    result: Result
    groups: Mapping[str, GroupAnalysis]
    """Dev, eval if present, and `ALL_FOLDS` if dev and eval are the two halves of one list of folds."""
    epc: curves.Epc
    """Without an eval group, the EPC is measured on dev and is optimistic."""
    folds: FoldAccuracy | None
    looks_like_distances: bool
    """Always False for LIV Studio's systems, whose scores are known to be similarities."""
    gives_ratios: bool
    """Whether the scores can be taken as log-likelihood ratios, as Cllr and actDCF take them."""
    epc_bands: Bands | None
    """The EPC's confidence bands over people, if the scores name them."""

    @property
    def name(self) -> str:
        return self.result.name

    @property
    def threshold(self) -> float:
        """The equal-error threshold of dev."""
        return self.groups["dev"].eer_threshold

    def named(self, name: str) -> "Analysis":
        return replace(self, result=replace(self.result, name=name))

    def group(self, name: str = "eval") -> GroupAnalysis:
        """The named group. If the result lacks it, eval, or failing that dev."""
        return self.groups.get(name) or self.groups.get("eval") or self.groups["dev"]

    @property
    def notes(self) -> list[str]:
        of_scores = (note for scores in self.result.groups.values() for note in scores.notes)
        return list(dict.fromkeys([*self.result.notes, *of_scores]))


def analyse(result: Result, progress: Progress = silent) -> Analysis:
    groups, sets = {}, with_all_folds(result.groups)
    for done, (name, scores) in enumerate(sets.items()):
        progress(ProgressStep(f"Measuring {result.name}", done, len(sets)))
        try:
            groups[name] = _analyse_group(name, scores)
        except InputError as error:
            raise InputError(f"{result.name}, {name}: {error}") from error
    dev, test = groups["dev"].trials, groups.get("eval", groups["dev"])
    epc = curves.epc(dev, test.trials, points=101)
    folds = fold_accuracy(list(result.groups.values()))
    distances = result.calibrated is None and verification.looks_like_distances(dev)
    ratios = verification.looks_like_ratios(dev) if result.calibrated is None else result.calibrated
    bands = test.people.bands(epc.thresholds) if test.people else None
    return Analysis(result, groups, epc, folds, distances, ratios, bands)


def with_all_folds(groups: Mapping[str, ScoreSet]) -> dict[str, ScoreSet]:
    """The groups, plus their union as `ALL_FOLDS` if dev and eval hold different folds of one list."""
    folds = [set(each.columns[FOLD].labels.tolist()) for each in groups.values() if FOLD in each.columns]
    halves = len(folds) == 2 and folds[0].isdisjoint(folds[1])
    return {**groups, **({ALL_FOLDS: ScoreSet.joined(list(groups.values()))} if halves else {})}


def share_a_scale(analyses: Sequence[Analysis]) -> bool:
    """Whether one threshold can suit all the systems.

    It can if all are calibrated, or if their ranges of scores have similar widths and each range contains
    every system's threshold.
    """
    if all(analysis.result.calibrated for analysis in analyses):
        return True
    ranges = [curves.score_range(analysis.group("dev").trials) for analysis in analyses]
    widths = [high - low for low, high in ranges]
    inside = all(low <= analysis.threshold <= high for analysis in analyses for low, high in ranges)
    return inside and max(widths) <= 10 * min(widths)


def _analyse_group(name: str, scores: ScoreSet) -> GroupAnalysis:
    # With millions of trials, counting errors by person takes as long as all the rest.
    with ThreadPoolExecutor(1) as executor:
        tallied = executor.submit(lambda: PersonErrors(scores) if names_people(scores) else None)
        trials = Trials.of(*scores.split())
        cmc, open_set = identification(scores)
        errors, people = curves.error_curve(trials), tallied.result()
    band_places = np.linspace(0, len(errors.thresholds) - 1, _BAND_POINTS).round().astype(int)
    return GroupAnalysis(
        name=name,
        scores=scores,
        trials=trials,
        eer_threshold=verification.eer_threshold(trials),
        auc=verification.auc(trials),
        cllr=verification.cllr(trials),
        min_cllr=verification.min_cllr(trials),
        errors=errors,
        histograms=curves.histograms(trials),
        reliability=curves.reliability(trials),
        cmc=cmc,
        open_set=open_set,
        hardest_impostors=hardest_trials(scores, trials, genuine=False, count=HARDEST),
        hardest_genuines=hardest_trials(scores, trials, genuine=True, count=HARDEST),
        people=people,
        people_bands=people.bands(errors.thresholds[band_places]) if people else None,
        attacks=Attacks.of(scores),
    )
