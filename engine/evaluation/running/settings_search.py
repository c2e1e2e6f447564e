"""Choosing a system's settings by the equal error rate on dev, as the BNFace paper did."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from engine.acquisition.cached import AUTOMATIC
from engine.acquisition.localisation import Localisation
from engine.errors import InputError
from engine.evaluation.measures import verification
from engine.evaluation.running.scoring import acquire_tested, score_protocol
from engine.files import cache
from engine.files.databases.protocol import Protocol
from engine.progress import Progress, ProgressStep, silent
from engine.systems.registry import scorer_class
from engine.systems.system import System
from engine.training.catalogue import make_settings
from engine.training.learning import train_system, training_set

Values = Mapping[str, Any]
Space = Mapping[str, Sequence[Any]]


@dataclass(frozen=True)
class SearchTrial:
    values: Values
    """The values of the settings that are searched."""
    eer: float | None = None
    min_cllr: float | None = None
    refusal: str | None = None
    """Why these settings cannot be used together, in which case there are no figures."""


@dataclass(frozen=True, eq=False)
class Search:
    attempts: tuple[SearchTrial, ...]
    best: SearchTrial
    system: System
    """Trained with the best settings, and uncalibrated."""
    failures: Mapping[str, str] = field(default_factory=dict)
    """The reason for each picture of training or dev that gave no face, by its path."""


def search_settings(
    name: str,
    protocol: Protocol,
    space: Space | None = None,
    *,
    fixed: Values | None = None,
    localisation: Localisation = AUTOMATIC,
    exhaustive: bool = False,
    progress: Progress = silent,
) -> Search:
    """Train on the training list and measure on dev. Eval is never read.

    From the defaults, changed by `fixed`, each setting of `space` in turn takes its best value. An
    `exhaustive` search tries every combination. minCllr settles a tie in EER.
    """
    fixed = fixed or {}
    space = _checked(name, space, fixed)
    searcher = _Searcher(name, protocol.only("dev"), fixed, localisation, progress)
    if exhaustive:
        rows = [dict(zip(space, row, strict=True)) for row in itertools.product(*space.values())]
        for done, values in enumerate(rows):
            progress(ProgressStep("Trying every combination", done, len(rows)))
            searcher.attempt(values)
    else:
        defaults = make_settings(name, fixed)
        start = {setting: getattr(defaults, setting) for setting in space}
        searcher.attempt(start)
        for setting, choices in space.items():
            start = dict(searcher.best[0].values) if searcher.best else start
            for done, choice in enumerate(choices):
                progress(ProgressStep(f"Trying {setting}", done, len(choices)))
                searcher.attempt({**start, setting: choice})
    cache.trim()
    if searcher.best is None:
        raise InputError(f"None of the settings could be used. {searcher.attempts[0].refusal}")
    return Search(tuple(searcher.attempts), *searcher.best, searcher.failures)


def _checked(name: str, space: Space | None, fixed: Values) -> Space:
    """The values to try, converted from text and within their ranges."""
    if not space:
        suggested = scorer_class(name).search_space
        space = {setting: choices for setting, choices in suggested.items() if setting not in fixed}
    if not space or not all(space.values()):
        raise InputError(f"There is nothing to try for {name}. Name a setting and its values.")
    if both := space.keys() & fixed.keys():
        raise InputError(f"The setting {min(both)} is both fixed and searched. Leave one of the two out.")
    return {
        setting: [getattr(make_settings(name, {**fixed, setting: choice}), setting) for choice in choices]
        for setting, choices in space.items()
    }


class _Searcher:
    def __init__(
        self, name: str, protocol: Protocol, fixed: Values, localisation: Localisation, progress: Progress
    ) -> None:
        protocol.check(training=True)
        self._name, self._protocol, self._fixed = name, protocol, fixed
        self._localisation, self._progress = localisation, progress
        self._data = training_set(protocol.train, localisation, progress)
        self.failures = {**self._data.failures, **acquire_tested(protocol, localisation, progress).reasons}
        self._latest: System | None = None
        self.attempts: list[SearchTrial] = []
        self.best: tuple[SearchTrial, System] | None = None

    def attempt(self, values: Values) -> None:
        if any(values == earlier.values for earlier in self.attempts):
            return
        try:
            self._latest = system = self._system(make_settings(self._name, {**self._fixed, **values}))
        except InputError as error:
            self.attempts.append(SearchTrial(values, refusal=str(error)))
            return
        scores = score_protocol(system, self._protocol, self._localisation, progress=self._progress)["dev"]
        trials = verification.Trials.of(*scores.split())
        attempt = SearchTrial(values, verification.eer(trials), verification.min_cllr(trials))
        self.attempts.append(attempt)
        if self.best is None or (attempt.eer, attempt.min_cllr) < (self.best[0].eer, self.best[0].min_cllr):
            self.best = attempt, system

    def _system(self, settings: Any) -> System:
        """Train a system, or reuse a trained world model if only enrolment settings differ."""
        scorer, wanted = scorer_class(self._name), asdict(settings)
        for trained in filter(None, (self._latest, self.best and self.best[1])):
            changed = {
                setting for setting, value in wanted.items() if trained.model.settings[setting] != value
            }
            if changed <= scorer.enrolment_settings:
                return System.of(replace(trained.model, settings=wanted), scorer)
        return train_system(self._name, self._data, settings, self._progress)
