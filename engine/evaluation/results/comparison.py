"""Several systems side by side, each at a threshold: the state behind every plot and table."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from engine.arrays import Floats
from engine.errors import InputError
from engine.evaluation.measures import verification
from engine.evaluation.measures.costs import DEFAULT_COSTS, Costs
from engine.evaluation.measures.discard import DiscardCurve, discard_curve, quality_columns
from engine.evaluation.measures.groups import Grouping, group_by, grouping_columns
from engine.evaluation.measures.intervals import Bands, Intervals
from engine.evaluation.measures.significance import (
    Bootstrap,
    bootstrap_people,
    clopper_pearson,
    hter_confidence,
    names_people,
)
from engine.evaluation.measures.verification import Rates, Trials
from engine.evaluation.results.analysis import ALL_FOLDS, Analysis, GroupAnalysis, analyse, share_a_scale
from engine.evaluation.results.matching import same_trials
from engine.evaluation.results.result import BENCHMARK, Result, SweepPoint
from engine.files.databases.protocol import IJB
from engine.files.names import first_spellings
from engine.files.scores.score_set import ScoreSet

DEFAULT_FMR = 0.01
IJB_FARS = (1e-5, 1e-4, 1e-3)
MOST_CURVES = 24
# A cache of `same_trials`, which is slow on millions of trials and is needed at every move of a threshold.
_SAME_TRIALS: WeakKeyDictionary[ScoreSet, WeakKeyDictionary[ScoreSet, bool]] = WeakKeyDictionary()

Value = TypeVar("Value")


@dataclass(frozen=True)
class Criterion:
    """A way to choose a threshold from the dev scores."""

    description: str
    choose: Callable[[Trials], float]
    fmr: float | None = None
    """The target false match rate, if any."""


EQUAL_ERRORS = Criterion("equal errors on dev", verification.eer_threshold)
LEAST_HTER = Criterion(
    "the least HTER on dev", lambda dev: float(verification.weighted_thresholds(dev, 0.5)[0])
)


def at_fmr(fmr: float) -> Criterion:
    return Criterion(
        f"an FMR of {100 * fmr:g}% on dev", lambda dev: verification.fmr_threshold(dev, fmr), fmr
    )


def fixed(threshold: float) -> Criterion:
    return Criterion(f"{threshold:g}", lambda dev: threshold)


@dataclass(frozen=True, eq=False)
class Comparison:
    """One or more systems with distinct names. Immutable: every change returns a new comparison."""

    analyses: tuple[Analysis, ...]
    group: str = "eval"
    """The group on show. A system without eval shows dev."""
    thresholds: Mapping[str, float] = field(default_factory=dict)
    """By system name. A system without an entry uses its equal-error threshold."""
    origin: str = EQUAL_ERRORS.description
    """How the thresholds were set."""
    beta: float | None = None
    """The EPC's beta, if the thresholds were taken from a point on that curve."""
    focus: str = ""
    """The system whose threshold the user moves; by default the first."""
    rival: str = ""
    """The system that the focused one is tested against; by default the first other one."""
    shared: bool = False
    """Whether all systems use one threshold."""
    weighted: bool = False
    """Whether the EPC shows beta FMR + (1 - beta) FNMR in place of HTER."""
    fmrs: tuple[float, ...] = ()
    """The false match rates that the user asked about."""
    aimed_fmr: float | None = None
    """The target false match rate on dev, if the thresholds were chosen for one."""
    rank: int = 5
    costs: Costs = DEFAULT_COSTS
    over_people: bool = True
    """Whether intervals and tests are over people where those are known, or always over trials."""
    quality: str = ""
    """The column by which pairs are discarded; by default the first that is named as a quality."""
    columns: tuple[str, ...] = ()
    """The columns of the compact table; by default those that suit the scores."""
    parts: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """After `divided`: by each part's name, the system and the column value that the part came from."""
    inherited: tuple[str, ...] = ()
    """The warnings of the systems that were divided."""

    @classmethod
    def of(cls, analyses: Sequence[Analysis]) -> Self:
        return cls(tuple(analyses))

    @property
    def one_scale(self) -> bool:
        return self.shared or share_a_scale(self.analyses)

    @property
    def reported_fmrs(self) -> tuple[float, ...]:
        ijb = any(each.result.record.get(BENCHMARK) == IJB for each in self.analyses)
        return tuple(dict.fromkeys(self.fmrs)) or (IJB_FARS if ijb else (DEFAULT_FMR,))

    @property
    def focused(self) -> Analysis:
        return next((each for each in self.analyses if each.name == self.focus), self.analyses[0])

    @property
    def opponent(self) -> Analysis | None:
        others = [each for each in self.analyses if each is not self.focused]
        return next((each for each in others if each.name == self.rival), others[0] if others else None)

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(note for analysis in self.analyses for note in self.notes_on(analysis)))

    @property
    def warnings(self) -> list[str]:
        """The warnings that must accompany every table and figure of the shown trials."""
        if self.parts:
            return list(self.inherited)
        failed = [
            f"{each.name} {rates.fta:.2%} ({rates.failures:,} of {rates.trials:,})"
            for each in self.analyses
            if (rates := self.rates(each)).failures
        ]
        failures = [f"Warning: failures to acquire, left out of FMR and FNMR: {'; '.join(failed)}."]
        return [*failures * bool(failed), *(note for note in self.notes if note.startswith("Warning"))]

    @property
    def widest(self) -> Self:
        """This comparison on all folds, if dev and eval are halves of one list and dev was not asked for."""
        halved = self.group != "dev" and any(ALL_FOLDS in each.groups for each in self.analyses)
        return replace(self, group=ALL_FOLDS) if halved else self

    def notes_on(self, analysis: Analysis) -> list[str]:
        """Warnings of rates too small to measure and of differing trials, then the analysis's notes."""
        warnings, asked = [], self.fmrs or self.reported_fmrs * (self.reported_fmrs == IJB_FARS)
        for name, group in analysis.groups.items():
            aimed = [self.aimed_fmr] if self.aimed_fmr and name == "dev" else []
            warnings += _resolution_warnings(
                [*asked, *aimed], len(group.trials.impostor), "impostor trials", name
            )
            if group.open_set is not None:
                warnings += _resolution_warnings(
                    self.fmrs, len(group.open_set.strangers), "strangers' probes", name
                )
        return [*warnings, *self._different_trials(), *analysis.notes]

    def shown(self, analysis: Analysis) -> GroupAnalysis:
        return analysis.group(self.group)

    def groups(self, both: bool) -> list[tuple[Analysis, GroupAnalysis]]:
        """Each system with every one of its groups if `both`, or else with the group on show."""
        return [
            (analysis, group)
            for analysis in self.analyses
            for group in (analysis.groups.values() if both else [self.shown(analysis)])
        ]

    def threshold(self, analysis: Analysis) -> float:
        return self.thresholds.get(analysis.name, analysis.threshold)

    def rates(self, analysis: Analysis) -> Rates:
        return self.shown(analysis).rates(self.threshold(analysis))

    def intervals(self, analysis: Analysis, group: GroupAnalysis) -> Intervals:
        threshold = self.threshold(analysis)
        if self.over_people and group.people:
            return group.people.intervals(threshold)
        return Intervals.of_trials(group.rates(threshold))

    def sweep_intervals(self, point: SweepPoint) -> Intervals:
        return point.intervals if self.over_people and point.intervals else Intervals.of_trials(point.rates)

    def bands(self, analysis: Analysis) -> Bands:
        """The confidence bands of FMR and FNMR, along the error curve on show."""
        group = self.shown(analysis)
        if self.over_people and group.people_bands:
            return group.people_bands
        errors = np.array(group.trials.errors(group.errors.thresholds))
        trials = np.array([[len(group.trials.impostor)], [len(group.trials.genuine)]])
        return Bands(errors / trials, *clopper_pearson(errors, trials), np.zeros(errors.shape[1]))

    def epc_band(self, analysis: Analysis) -> tuple[Floats, Floats]:
        if self.over_people and analysis.epc_bands:
            return analysis.epc_bands.weighted(analysis.epc.betas if self.weighted else 0.5)
        return analysis.epc.band(self.weighted)

    def tests_over_people(self, *groups: GroupAnalysis) -> bool:
        return self.over_people and all(group.people for group in groups)

    def confidence(self, first: Analysis, second: Analysis) -> float:
        """The confidence that the two systems' HTERs differ."""
        one, other = self.shown(first).people, self.shown(second).people
        if self.over_people and one and other:
            return one.confidence(other, (self.threshold(first), self.threshold(second)))
        return hter_confidence(self.rates(first), self.rates(second))

    def epc_confidence(self, first: Analysis, second: Analysis) -> Floats:
        one, other = first.group().people, second.group().people
        if self.over_people and one and other:
            betas = first.epc.betas if self.weighted else np.full(len(first.epc.betas), 0.5)
            points = list(zip(first.epc.thresholds, second.epc.thresholds, betas, strict=True))
            confidences = {point: one.confidence(other, point[:2], point[2]) for point in set(points)}
            return np.array([confidences[point] for point in points])
        return first.epc.confidence_of_difference(second.epc, self.weighted)

    def quality_columns(self) -> list[str]:
        names = (name for each in self.analyses for name in quality_columns(self.shown(each).scores))
        return list(dict.fromkeys(names))

    @property
    def discarded_by(self) -> str:
        return self.quality or next(iter(self.quality_columns()), "")

    def discard_curves(self) -> dict[Analysis, DiscardCurve]:
        """The error-versus-discard curve of each system that has the quality column. Raises if none has."""
        return self._measure_each(
            lambda each: discard_curve(self.shown(each).scores, self.threshold(each), self.discarded_by)
        )

    def bootstraps(self) -> dict[str, Bootstrap]:
        return {
            each.name: bootstrap_people(self.shown(each).scores, self.threshold(each))
            for each in self.analyses
        }

    def bootstraps_if_named(self) -> dict[str, Bootstrap] | None:
        """None unless the scores of every system say who took part."""
        named = all(names_people(self.shown(each).scores) for each in self.analyses)
        return self.bootstraps() if named else None

    def moved(self, threshold: float) -> Self:
        moving = self.analyses if self.shared else (self.focused,)
        thresholds = {each.name: self.threshold(each) for each in self.analyses}
        thresholds |= {each.name: threshold for each in moving}
        return self._with_thresholds(thresholds, "a value that the user chose")

    def sharing(self, shared: bool) -> Self:
        """Switch the shared threshold on or off. When on, all systems take the focused one's threshold."""
        changed = replace(self, shared=shared)
        return changed.moved(self.threshold(self.focused)) if shared else changed

    def at_beta(self, beta: float) -> Self:
        """Set each system's threshold to minimise its weighted error on dev.

        `beta` is the weight of false matches, and is rounded to hundredths.
        """
        beta = round(min(max(beta, 0.0), 1.0), 2)
        thresholds = {each.name: each.epc.threshold_at(beta) for each in self.analyses}
        origin = f"the least weighted error on dev for beta {beta:g}"
        return replace(self._with_thresholds(thresholds, origin), beta=beta)

    def at(self, criterion: Criterion) -> Self:
        thresholds = {each.name: criterion.choose(each.group("dev").trials) for each in self.analyses}
        return replace(self._with_thresholds(thresholds, criterion.description), aimed_fmr=criterion.fmr)

    def renamed(self, names: Mapping[str, str]) -> Self:
        def new(name: str) -> str:
            return names.get(name, name)

        analyses = tuple(each.named(new(each.name)) for each in self.analyses)
        thresholds = {new(name): threshold for name, threshold in self.thresholds.items()}
        parts = {new(name): of for name, of in self.parts.items()}
        focus, rival = new(self.focus), new(self.rival)
        return replace(self, analyses=analyses, thresholds=thresholds, focus=focus, rival=rival, parts=parts)

    def grouping_columns(self) -> list[str]:
        names = (name for each in self.analyses for name in grouping_columns(self.shown(each).scores))
        return list(dict.fromkeys(names))

    def groupings(self, column: str) -> dict[Analysis, Grouping]:
        """Each system's `widest` trials, split by the values of a column, spelled alike across systems.

        Systems that lack the column are left out. Raises `InputError` if all do.
        """
        by_system = self._measure_each(lambda each: group_by(self.widest.shown(each).scores, column))
        values = [value for grouping in by_system.values() for value in grouping.places]
        distinct = all(
            len(set(first_spellings(g.places).values())) == len(g.places) for g in by_system.values()
        )
        spelling = first_spellings(values, keep_case=not distinct)
        return {
            each: replace(grouping, places={spelling[value]: at for value, at in grouping.places.items()})
            for each, grouping in by_system.items()
        }

    def divided(self, column: str) -> Self:
        """Split each system's `widest` trials by a column. Each part becomes a system of its own.

        A part keeps its system's threshold. Systems that lack the column are left out, and so are values
        that lack genuine or impostor scores.
        """
        parts, origins = [], {}
        for each, grouping in self.groupings(column).items():
            scores, prefix = self.widest.shown(each).scores, f"{each.name}: " * (len(self.analyses) > 1)
            for value, places in grouping.places.items():
                part = scores.bare(places)
                if part.has_both_kinds_scored:
                    result = Result(
                        prefix + (value or "(empty)"), {"dev": part}, {}, (), each.result.calibrated
                    )
                    origins[result.name] = each.name, value
                    parts.append((result, self.threshold(each)))
        if not 0 < len(parts) <= MOST_CURVES:
            raise InputError(
                f"{column} gives {len(parts)} curves with scores of both kinds, and a plot takes 1 to "
                f"{MOST_CURVES}. Choose another column, or fewer systems."
            )
        thresholds = {result.name: threshold for result, threshold in parts}
        ratios = {each.name: each.gives_ratios for each in self.analyses}
        analyses = tuple(
            replace(analyse(each), gives_ratios=ratios[origins[each.name][0]]) for each, _ in parts
        )
        divided = replace(self, analyses=analyses, thresholds=thresholds, shared=len(self.analyses) == 1)
        return replace(divided, parts=origins, inherited=tuple(self.widest.warnings))

    def _measure_each(self, measure: Callable[[Analysis], Value]) -> dict[Analysis, Value]:
        """`measure` of each system, omitting those for which it raises `InputError`. Raises if all do."""
        measured, refusals = {}, []
        for each in self.analyses:
            try:
                measured[each] = measure(each)
            except InputError as error:
                refusals.append(error)
        if not measured:
            raise refusals[-1]
        return measured

    def _different_trials(self) -> list[str]:
        first, *others = (self.shown(each).scores for each in self.analyses)
        alike = _SAME_TRIALS.setdefault(first, WeakKeyDictionary())
        for other in () if self.parts else others:
            if other not in alike:
                alike[other] = same_trials(first, other)
        if self.parts or all(alike[other] for other in others):
            return []
        rates = {each.name: self.rates(each) for each in self.analyses}
        counts = (f"{name} {at.genuines:,} and {at.impostors:,}" for name, at in rates.items())
        return [f"Warning: the systems rest on different trials. Genuine and impostor: {'; '.join(counts)}."]

    def _with_thresholds(self, thresholds: Mapping[str, float], origin: str) -> Self:
        shared = self.shared and len(set(thresholds.values())) == 1
        return replace(self, thresholds=thresholds, origin=origin, beta=None, aimed_fmr=None, shared=shared)


def _resolution_warnings(rates: Sequence[float], count: int, trials: str, group: str) -> list[str]:
    beyond = [rate for rate in dict.fromkeys(rates) if not verification.allowed_errors(rate, count)]
    if not beyond:
        return []
    return [
        f"Warning: the {count:,} {trials} of {group} cannot resolve a rate of "
        f"{' or '.join(f'{100 * rate:g}%' for rate in beyond)}, so that figure is for no error at all. "
        f"One error at {100 * min(beyond):g}% takes {math.ceil(round(1 / min(beyond), 6)):,} of them."
    ]
