"""Score normalisation: each score in standard deviations above what a cohort of other people gets."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.arrays import Floats
from engine.errors import InputError
from engine.files.databases.protocol import Group, ListedTemplate, Protocol
from engine.files.scores.score_set import ScoreSet

NORMS = {"none": "None", "z": "Z-norm", "t": "T-norm", "s": "S-norm", "as": "Adaptive S-norm"}
DEFAULT_TOP = 100

Scoring = Callable[[Protocol], Mapping[str, ScoreSet]]


def check_norms(norms: Sequence[str], top: int) -> None:
    if unknown := set(norms).difference(NORMS):
        raise InputError(
            f"There is no normalisation called {min(unknown)!r}. Choose from: {', '.join(NORMS)}."
        )
    if top < 2:
        raise InputError("Adaptive S-norm needs the spread of at least two scores of the cohort.")


def standardised(scores: Floats, cohort: Floats, rows: np.ndarray, top: int | None = None) -> Floats:
    """Standardise each score by the mean and deviation of the row of `cohort` that `rows` gives it.

    With `top`, only that many of a row's highest scores count. NaN in `cohort` is ignored.
    """
    if top is not None:
        cohort = -np.sort(-cohort, axis=1)[:, :top]
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a template without a face
        mean, spread = np.nanmean(cohort, axis=1), np.nanstd(cohort, axis=1)
    return (scores - mean[rows]) / np.where(spread > 0, spread, 1.0)[rows]


@dataclass(frozen=True, eq=False)
class Cohort:
    """Each picture of the training list, compared with the tested templates when a norm first needs it."""

    protocol: Protocol
    score: Scoring
    top: int = DEFAULT_TOP

    def normalised(self, groups: Mapping[str, ScoreSet], norm: str) -> dict[str, ScoreSet]:
        top = self.top if norm == "as" else None
        normalised = {}
        for name, raw in groups.items():
            claimed, probes = self.protocol.groups[name].trial_places()
            sides = [standardised(raw.scores, self._as_probes[name], claimed, top)] if norm != "t" else []
            sides += [standardised(raw.scores, self._as_models[name], probes, top)] if norm != "z" else []
            normalised[name] = replace(raw, scores=np.mean(sides, axis=0))
        return normalised

    def describe(self, norm: str) -> str:
        nearest = f"the {self.top} highest scores of " * (norm == "as" and self.top < len(self._templates))
        return f"{NORMS[norm]}, against {nearest}the {len(self._templates)} pictures of the training list"

    @cached_property
    def _templates(self) -> tuple[ListedTemplate, ...]:
        return tuple(ListedTemplate.of(replace(picture, metadata={})) for picture in self.protocol.train)

    @cached_property
    def _as_probes(self) -> dict[str, Floats]:
        """By group: (enrolled, cohort)."""
        groups = {name: Group(each.enrolled, self._templates) for name, each in self.protocol.groups.items()}
        return {name: table.T for name, table in self._tables(groups).items()}

    @cached_property
    def _as_models(self) -> dict[str, Floats]:
        """By group: (probes, cohort)."""
        groups = {name: Group(self._templates, each.probes) for name, each in self.protocol.groups.items()}
        return self._tables(groups)

    def _tables(self, groups: Mapping[str, Group]) -> dict[str, Floats]:
        """By group: the (probes, enrolled) scores.

        Genuine scores become NaN, so that a client who is in the training list is not in their own cohort.
        """
        scored = self.score(replace(self.protocol, groups=groups))
        return {
            name: np.where(each.genuine, np.nan, each.scores).reshape(len(groups[name].probes), -1)
            for name, each in scored.items()
        }
