"""The systems on show and their thresholds, as a lecture's step keeps them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, replace
from functools import lru_cache, partial
from typing import Any

from PySide6.QtCore import QObject

from engine.errors import InputError
from engine.evaluation.measures.costs import Costs
from engine.evaluation.results.analysis import Analysis, analyse
from engine.evaluation.results.result import Result
from engine.evaluation.results.shipped_runs import SHIPPED_RUNS
from engine.files.databases import london
from engine.files.databases.samples import NOT_INSTALLED, samples_installed
from liv_gui.panels.evaluate.results_view import ResultsView
from liv_gui.panels.evaluate.work import score_named
from liv_gui.reports.styles import COMPACT_COLUMNS
from liv_gui.state import explain
from liv_gui.widgets.control_state import Control, StatefulPart
from liv_gui.workers.child import reporter
from liv_gui.workers.jobs import ProcessJob

_PLAIN = {
    "group": str,
    "origin": str,
    "shared": bool,
    "weighted": bool,
    "rank": int,
    "over_people": bool,
    "quality": str,
}
_OPTIONAL = ("beta", "aimed_fmr")
_Named = tuple[str, tuple[str, ...]]
_analyse = lru_cache(maxsize=32)(analyse)


class _NamedScoring(ProcessJob):
    """A shipped run is only read and analysed, which takes less time than starting a process."""

    def _perform(self, work: Any) -> Any:
        if work.args[0] in SHIPPED_RUNS:
            return work(progress=reporter(self._report, self._cancel))
        return super()._perform(work)


class ResultState(QObject):
    """A step holds scores, or names faces and systems, as `score_named` takes them. Others are hidden."""

    def __init__(self, parent: QObject, view: ResultsView) -> None:
        super().__init__(parent)
        self._view, self._bench = view, view.bench
        self.job = _NamedScoring(self)
        self._evaluated: dict[_Named, list[Analysis] | str] = {}
        """Or else why not."""
        self._waiting: list[_Named] = []
        self._brought: set[int] = set()
        self._wanted: Sequence[Analysis] = ()
        self.job.finished.connect(self._take)
        self.job.failed.connect(lambda error: self._take(explain(error)))
        self.job.cancelled.connect(lambda: self._take("The evaluation was cancelled."))

    def parts(self) -> list[StatefulPart]:
        view = self._view
        results = {"results": Control(self._read_results, self._write_results, resets=False)}
        if self._bench.comparison is None:
            return [results]
        settings = Control(self._read_settings, self._write_settings, resets=False)
        return [results, view.tabs, view.figures.tabs, view.views.get(view.key) or {}, {"measures": settings}]

    def remember(self) -> Callable[[], object]:
        """What the user opens meanwhile stays open."""
        bench, before, self._brought = self._bench, self._bench.remember(), set()

        def restore() -> None:
            if all(each in self._brought for each in _identities(bench.analyses)[count:]):
                before()
            else:
                bench.remove(self._names_of(self._brought))

        count = len(bench.analyses)
        return restore

    def load_ahead(self, values: Mapping[str, Any]) -> list[Callable[[], object]]:
        kept = values.get("results") or []
        if isinstance(kept, Mapping):
            self._ask_for(_named(kept))
            return []
        return [partial(_analyse, result) for result in kept]

    def _names_of(self, identities: set[int]) -> list[str]:
        return [each.name for each in self._bench.analyses if id(each.result.groups) in identities]

    def _read_results(self) -> Any:
        shown = self._bench.comparison.analyses if self._bench.comparison else ()
        for (faces, systems), analyses in self._evaluated.items():
            if not isinstance(analyses, str) and _identities(analyses) == _identities(shown):
                return {faces: list(systems)}
        return [each.result for each in shown]

    def _write_results(self, kept: Any) -> None:
        self._wanted = ()
        if isinstance(kept, Mapping):
            self._wanted = self._of_named(_named(kept))
        elif all(isinstance(each, Result) for each in kept):
            self._wanted = [_analyse(result) for result in kept]
        else:
            raise TypeError(kept)
        bench, wanted = self._bench, _identities(self._wanted)
        if not wanted:
            return
        if earlier := self._names_of(self._brought - set(wanted)):  # they would take names and colours
            bench.remove(earlier)
        present = _identities(bench.analyses)
        if lacking := [each for each in self._wanted if id(each.result.groups) not in present]:
            bench.add(lacking)
            self._brought |= set(_identities(lacking))
        for each in sorted(bench.analyses, key=lambda each: id(each.result.groups) not in wanted):
            if (shown := id(each.result.groups) in wanted) == (each.name in bench.hidden):
                bench.set_shown(each.name, shown)

    def _read_settings(self) -> dict[str, Any]:
        """Systems go by their places, since their names depend on what else is open."""
        now = self._bench.comparison
        assert now is not None
        return {name: getattr(now, name) for name in (*_PLAIN, *_OPTIONAL)} | {
            "thresholds": [now.thresholds.get(each.name) for each in now.analyses],
            "focus": now.analyses.index(now.focused) + 1,
            "rival": now.analyses.index(now.opponent or now.focused) + 1,
            "fmrs": list(now.fmrs),
            "columns": list(now.columns),
            "costs": list(astuple(now.costs)),
        }

    def _write_settings(self, kept: Mapping[str, Any]) -> None:
        """What it does not name is as in a new comparison."""
        now = self._bench.comparison
        if now is None or not self._wanted:
            raise InputError("")
        open_as = {id(each.result.groups): each.name for each in now.analyses}
        names = [open_as[identity] for identity in _identities(self._wanted)]
        places = zip(names, kept.get("thresholds", ()), strict=False)
        fields: dict[str, Any] = {name: kind(kept[name]) for name, kind in _PLAIN.items() if name in kept}
        fields |= {name: float(kept[name]) for name in _OPTIONAL if kept.get(name) is not None}
        fields |= {name: names[kept[name] - 1] for name in ("focus", "rival") if name in kept}
        fields["thresholds"] = {name: float(value) for name, value in places if value is not None}
        fields["fmrs"] = tuple(map(float, kept.get("fmrs", ())))
        fields["columns"] = tuple(name for name in kept.get("columns", ()) if name in COMPACT_COLUMNS)
        fields["costs"] = Costs(*kept.get("costs", ()))
        wanted = replace(now.of(now.analyses), **fields)
        if (
            wanted.group not in ("dev", "eval", "all")
            or wanted.rank < 1
            or not all(0 < r < 1 for r in wanted.fmrs)
        ):
            raise ValueError(kept)
        self._bench.choose(**{name: value for name, value in vars(wanted).items() if name != "analyses"})

    def _of_named(self, named: _Named) -> list[Analysis]:
        self._ask_for(named)
        outcome = self._evaluated.get(named, "The faces are still being evaluated.")
        if isinstance(outcome, str):
            raise InputError(outcome)
        return outcome

    def _ask_for(self, named: _Named) -> None:
        if named[0] == "samples" and not samples_installed():
            self._evaluated[named] = NOT_INSTALLED
        elif named[0] == "london" and not london.is_downloaded():
            self._evaluated[named] = london.NOT_DOWNLOADED
        elif self._evaluated.get(named) in (None, london.NOT_DOWNLOADED) and named not in self._waiting:
            self._evaluated.pop(named, None)
            self._waiting.append(named)
            self._start()

    def _start(self) -> None:
        if self._waiting and not self.job.running:
            self.job.start(score_named, *self._waiting[0])

    def _take(self, outcome: list[Analysis] | str) -> None:
        self._evaluated[self._waiting.pop(0)] = outcome
        self._start()


def _named(kept: Mapping[str, Any]) -> _Named:
    ((faces, systems),) = kept.items()
    return faces, tuple(map(str, systems))


def _identities(analyses: Sequence[Analysis]) -> list[int]:
    """Renaming a system leaves its scores the same object."""
    return [id(each.result.groups) for each in analyses]
