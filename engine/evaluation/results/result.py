"""What an evaluation yields for one system, with the record of how it was made."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from engine.acquisition.cached import acquire
from engine.acquisition.localisation import Localisation
from engine.evaluation.measures.intervals import Intervals
from engine.evaluation.measures.verification import Rates
from engine.files.scores.score_set import MODEL, PROBE, ScoreSet
from engine.vision.face import FaceImage

FLIPPED = {"Sign": "flipped: the scores were taken as distances"}
BENCHMARK = "Benchmark"
"""The heading in a record that names the published benchmark, if the protocol is one."""
_DISTINGUISHING_HEADINGS = (
    "Column",
    "Run",
    "Seed",
    "Protocol",
    "Localisation",
    "Calibration",
    "Settings",
    "Condition",
    "Embeddings",
    "Fusion",
    "Scores, dev",
    "Date",
)


@dataclass(frozen=True)
class TrialPictures:
    """The paths of a run's pictures. A run stores no pixels."""

    localisation: Localisation
    paths: Mapping[str, Mapping[str, Mapping[str, str]]]
    """By group, by `MODEL` or `PROBE`, by template: the first of its pictures that gave a face."""


@dataclass(frozen=True)
class SweepPoint:
    perturbation: float
    rates: Rates
    """On eval, or dev if there is no eval, at dev's equal-error threshold under the same perturbation."""
    intervals: Intervals | None = None
    """The intervals over people, if the scores name them. Older runs have none."""


@dataclass(frozen=True, eq=False)
class Result:
    """One system's scores, with the record of how they were made.

    Attributes
    ----------
    name : str
        The system's name in tables and figures.
    groups : mapping of str to ScoreSet
        The scores of "dev", and of "eval" if there is one.
    record : mapping of str to str
        The protocol, model, seed, version and the like, by heading.
    notes : tuple of str
        Remarks and warnings to show with the figures.
    calibrated : bool or None
        Whether the scores are calibrated log-likelihood ratios. None if unknown, as for a score file.
    failures : mapping of str to str
        The reason for each picture that gave no face, by its path.
    pictures : TrialPictures or None
        The paths of the trials' pictures, if known.
    sweep : tuple of SweepPoint
        The error rates at each perturbation of `Plan.sweep`.
    several_faces : int or None
        How many of the tested pictures had more than one face, if known.

    Examples
    --------
    >>> from engine import Result, ScoreSet, Trials, eer
    >>> result = Result("ours", {"dev": ScoreSet.of([0.1, 0.4], [0.7, 0.9])})
    >>> eer(Trials.of(*result.groups["dev"].split()))
    0.0
    """

    name: str
    groups: Mapping[str, ScoreSet]
    record: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    calibrated: bool | None = None
    failures: Mapping[str, str] = field(default_factory=dict)
    pictures: TrialPictures | None = None
    sweep: tuple[SweepPoint, ...] = ()
    several_faces: int | None = None

    def flipped(self) -> Self:
        """With distances turned into similarities, or back."""
        record = dict(self.record)
        if record.pop("Sign", None) is None:
            record |= FLIPPED
        return replace(
            self, groups={name: each.flipped() for name, each in self.groups.items()}, record=record
        )

    def faces(self, group: str, trials: Sequence[int]) -> list[tuple[FaceImage | None, FaceImage | None]]:
        """The enrolled and the probe face of some trials, as far as their pictures can still be read."""
        if self.pictures is None:
            return [(None, None)] * len(trials)
        known, columns = self.pictures.paths[group], self.groups[group].columns
        paths = [Path(known[side][columns[side][trial]]) for trial in trials for side in (MODEL, PROBE)]
        faces = list(acquire(paths, self.pictures.localisation))
        return list(zip(faces[::2], faces[1::2], strict=True))


def with_distinct_names(results: Sequence[Result]) -> list[Result]:
    """Rename results that share a name, adding what differs in their records, or else a number."""
    names = [result.name for result in results]
    for name in set(names):
        places = [place for place, result in enumerate(results) if result.name == name]
        for place, difference in zip(places, _differences([results[at] for at in places]), strict=False):
            names[place] = f"{name} ({difference})" if difference else name
    taken: set[str] = set()
    renamed = []
    for result, wanted in zip(results, names, strict=True):
        candidates = (wanted, *(f"{wanted} ({number})" for number in range(2, len(results) + 2)))
        name = next(name for name in candidates if name.casefold() not in taken)
        taken.add(name.casefold())
        renamed.append(replace(result, name=name))
    return renamed


def _differences(results: Sequence[Result]) -> list[str]:
    """For each result, a few words from the first heading of the records that tells most of them apart."""

    def words_under(heading: str) -> list[str]:
        entries = [re.split(r"[,;] ", result.record.get(heading, "")) for result in results]
        unshared = (
            [part for part in parts if not all(part in other for other in entries)] for parts in entries
        )
        words = [parts[0] if parts else "" for parts in unshared]
        if heading == "Calibration":
            return ["trained" if "of dev" in each else "shipped" for each in words]
        if heading == "Scores, dev":
            return [Path(each).absolute().parent.name if each else "" for each in words]
        return [f"seed {each}" for each in words] if heading == "Seed" else words

    best = max(map(words_under, _DISTINGUISHING_HEADINGS), key=lambda words: len(set(words)))
    return best if len(set(best)) > 1 else []
