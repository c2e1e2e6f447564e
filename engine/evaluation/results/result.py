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
_TELLING = (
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
    """Where a run's pictures were. A run holds no picture itself."""

    localisation: Localisation
    paths: Mapping[str, Mapping[str, Mapping[str, str]]]
    """By group, by `MODEL` or `PROBE`, by template: the first of its pictures that gave a face."""


@dataclass(frozen=True)
class SweepPoint:
    perturbation: float
    rates: Rates
    """On the last group, at the equal-error threshold of dev under the same perturbation."""
    intervals: Intervals | None = None
    """Over people, if they are known. Older runs have none."""


@dataclass(frozen=True, eq=False)
class Result:
    name: str
    groups: Mapping[str, ScoreSet]
    """By name: "dev", and "eval" if there is one."""
    record: Mapping[str, str] = field(default_factory=dict)
    """Protocol, model, seed, version and the like, by heading."""
    notes: tuple[str, ...] = ()
    calibrated: bool | None = None
    """None where nobody knows, as for a score file."""
    failures: Mapping[str, str] = field(default_factory=dict)
    """Why each picture without a face has none."""
    pictures: TrialPictures | None = None
    sweep: tuple[SweepPoint, ...] = ()
    several_faces: int | None = None
    """How many of the tested pictures had more than one face, if that is known."""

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
    """Results of one name are told apart by how they were made, or failing that by a number."""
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

    def under(heading: str) -> list[str]:
        entries = [re.split(r"[,;] ", result.record.get(heading, "")) for result in results]
        own = ([part for part in parts if not all(part in other for other in entries)] for parts in entries)
        words = [parts[0] if parts else "" for parts in own]
        if heading == "Calibration":
            return ["trained" if "of dev" in each else "shipped" for each in words]
        if heading == "Scores, dev":
            return [Path(each).absolute().parent.name if each else "" for each in words]
        return [f"seed {each}" for each in words] if heading == "Seed" else words

    best = max(map(under, _TELLING), key=lambda words: len(set(words)))
    return best if len(set(best)) > 1 else []
