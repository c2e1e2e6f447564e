"""Storing the page's systems, thresholds and options in a lecture's step, and restoring them."""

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

_SETTING_TYPES = {
    "group": str,
    "origin": str,
    "shared": bool,
    "weighted": bool,
    "rank": int,
    "over_people": bool,
    "quality": str,
}
_OPTIONAL_FLOATS = ("beta", "aimed_fmr")
_Request = tuple[str, tuple[str, ...]]
"""The name of a set of faces and the names of systems, as `score_named` takes them."""
_analyse = lru_cache(maxsize=32)(analyse)


class _NamedScoring(ProcessJob):
    """Runs `score_named` in a child process, except for a shipped run, which is read sooner without one."""

    def _perform(self, work: Any) -> Any:
        if work.args[0] in SHIPPED_RUNS:
            return work(progress=reporter(self._report, self._cancel))
        return super()._perform(work)


class ResultState(QObject):
    """The controls through which a lecture reads and restores the page's results.

    A step either holds scores, or names the faces and systems to evaluate. Restoring a step hides all other
    open systems.
    """

    def __init__(self, parent: QObject, view: ResultsView) -> None:
        super().__init__(parent)
        self._view, self._bench = view, view.bench
        self.job = _NamedScoring(self)
        self._evaluated: dict[_Request, list[Analysis] | str] = {}
        """The analyses of each finished request, or the message that says why it failed."""
        self._waiting: list[_Request] = []
        self._opened_by_lecture: set[int] = set()
        """The `_identities` of the systems that the lecture has opened."""
        self._step_analyses: Sequence[Analysis] = ()
        self.job.finished.connect(self._finish_request)
        self.job.failed.connect(lambda error: self._finish_request(explain(error)))
        self.job.cancelled.connect(lambda: self._finish_request("The evaluation was cancelled."))

    def parts(self) -> list[StatefulPart]:
        view = self._view
        results = {"results": Control(self._read_results, self._write_results, resets=False)}
        if self._bench.comparison is None:
            return [results]
        settings = Control(self._read_settings, self._write_settings, resets=False)
        return [results, view.tabs, view.figures.tabs, view.views.get(view.key) or {}, {"measures": settings}]

    def remember(self) -> Callable[[], object]:
        """Return a function that undoes the lecture's changes. Systems that the user opens stay open."""
        bench, restore_bench, self._opened_by_lecture = self._bench, self._bench.remember(), set()

        def restore() -> None:
            if all(each in self._opened_by_lecture for each in _identities(bench.analyses)[count:]):
                restore_bench()
            else:
                bench.remove(self._names_of(self._opened_by_lecture))

        count = len(bench.analyses)
        return restore

    def load_ahead(self, values: Mapping[str, Any]) -> list[Callable[[], object]]:
        stored = values.get("results") or []
        if isinstance(stored, Mapping):
            self._ask_for(_request_of(stored))
            return []
        return [partial(_analyse, result) for result in stored]

    def _names_of(self, identities: set[int]) -> list[str]:
        return [each.name for each in self._bench.analyses if id(each.result.groups) in identities]

    def _read_results(self) -> Any:
        shown = self._bench.comparison.analyses if self._bench.comparison else ()
        for (faces, systems), analyses in self._evaluated.items():
            if not isinstance(analyses, str) and _identities(analyses) == _identities(shown):
                return {faces: list(systems)}
        return [each.result for each in shown]

    def _write_results(self, stored: Any) -> None:
        self._step_analyses = ()
        if isinstance(stored, Mapping):
            self._step_analyses = self._analyses_for(_request_of(stored))
        elif all(isinstance(each, Result) for each in stored):
            self._step_analyses = [_analyse(result) for result in stored]
        else:
            raise TypeError(stored)
        bench, wanted = self._bench, _identities(self._step_analyses)
        if not wanted:
            return
        # Close the systems of earlier steps, which would otherwise use up names and colours.
        if earlier := self._names_of(self._opened_by_lecture - set(wanted)):
            bench.remove(earlier)
        present = _identities(bench.analyses)
        if lacking := [each for each in self._step_analyses if id(each.result.groups) not in present]:
            bench.add(lacking)
            self._opened_by_lecture |= set(_identities(lacking))
        for each in sorted(bench.analyses, key=lambda each: id(each.result.groups) not in wanted):
            if (shown := id(each.result.groups) in wanted) == (each.name in bench.hidden):
                bench.set_shown(each.name, shown)

    def _read_settings(self) -> dict[str, Any]:
        """Systems are stored by position, since their names depend on what else is open."""
        comparison = self._bench.comparison
        assert comparison is not None
        return {name: getattr(comparison, name) for name in (*_SETTING_TYPES, *_OPTIONAL_FLOATS)} | {
            "thresholds": [comparison.thresholds.get(each.name) for each in comparison.analyses],
            "focus": comparison.analyses.index(comparison.focused) + 1,
            "rival": comparison.analyses.index(comparison.opponent or comparison.focused) + 1,
            "fmrs": list(comparison.fmrs),
            "columns": list(comparison.columns),
            "costs": list(astuple(comparison.costs)),
        }

    def _write_settings(self, stored: Mapping[str, Any]) -> None:
        """Restore the comparison's settings. Those that `stored` lacks take their defaults."""
        comparison = self._bench.comparison
        if comparison is None or not self._step_analyses:
            raise InputError("")
        open_as = {id(each.result.groups): each.name for each in comparison.analyses}
        names = [open_as[identity] for identity in _identities(self._step_analyses)]
        thresholds = zip(names, stored.get("thresholds", ()), strict=False)
        fields: dict[str, Any] = {
            name: kind(stored[name]) for name, kind in _SETTING_TYPES.items() if name in stored
        }
        fields |= {name: float(stored[name]) for name in _OPTIONAL_FLOATS if stored.get(name) is not None}
        fields |= {name: names[stored[name] - 1] for name in ("focus", "rival") if name in stored}
        fields["thresholds"] = {name: float(value) for name, value in thresholds if value is not None}
        fields["fmrs"] = tuple(map(float, stored.get("fmrs", ())))
        fields["columns"] = tuple(name for name in stored.get("columns", ()) if name in COMPACT_COLUMNS)
        fields["costs"] = Costs(*stored.get("costs", ()))
        wanted = replace(comparison.of(comparison.analyses), **fields)
        if (
            wanted.group not in ("dev", "eval", "all")
            or wanted.rank < 1
            or not all(0 < r < 1 for r in wanted.fmrs)
        ):
            raise ValueError(stored)
        self._bench.choose(**{name: value for name, value in vars(wanted).items() if name != "analyses"})

    def _analyses_for(self, request: _Request) -> list[Analysis]:
        self._ask_for(request)
        outcome = self._evaluated.get(request, "The faces are still being evaluated.")
        if isinstance(outcome, str):
            raise InputError(outcome)
        return outcome

    def _ask_for(self, request: _Request) -> None:
        if request[0] == "samples" and not samples_installed():
            self._evaluated[request] = NOT_INSTALLED
        elif request[0] == "london" and not london.is_downloaded():
            self._evaluated[request] = london.NOT_DOWNLOADED
        elif self._evaluated.get(request) in (None, london.NOT_DOWNLOADED) and request not in self._waiting:
            self._evaluated.pop(request, None)
            self._waiting.append(request)
            self._start()

    def _start(self) -> None:
        if self._waiting and not self.job.running:
            self.job.start(score_named, *self._waiting[0])

    def _finish_request(self, outcome: list[Analysis] | str) -> None:
        self._evaluated[self._waiting.pop(0)] = outcome
        self._start()


def _request_of(stored: Mapping[str, Any]) -> _Request:
    ((faces, systems),) = stored.items()
    return faces, tuple(map(str, systems))


def _identities(analyses: Sequence[Analysis]) -> list[int]:
    """An id for each system that survives renaming: the `id` of its scores."""
    return [id(each.result.groups) for each in analyses]
