"""Learning a system from labelled faces."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from engine.acquisition.cached import AUTOMATIC, Faces, acquire, require_some
from engine.acquisition.localisation import Localisation
from engine.errors import InputError
from engine.files.databases.protocol import ListedPicture
from engine.files.model_file import Arrays, Card, ModelFile
from engine.progress import Progress, silent
from engine.settings import check_ranges, settings_from
from engine.systems.contract import Scorer, TrainingSet
from engine.systems.registry import scorer_class
from engine.systems.system import System
from engine.training.face_fingerprints import with_fingerprints

Learner = Callable[[TrainingSet, Any, Progress], Arrays]


@dataclasses.dataclass(frozen=True)
class AcquiredSet(TrainingSet):
    faces: Faces
    failures: Mapping[str, str]
    """The reason for each picture that was left out, by its path."""


def training_set(
    samples: Sequence[ListedPicture], localisation: Localisation = AUTOMATIC, progress: Progress = silent
) -> AcquiredSet:
    """Acquire the samples' faces, leaving out the pictures in which none is found."""
    faces = acquire([sample.path for sample in samples], localisation, progress)
    require_some(faces)
    found = [place for place in range(len(faces)) if place not in faces.failures]
    return AcquiredSet(faces.take(found), [samples[place].subject for place in found], faces.reasons)


def check_trainable(name: str) -> type[Scorer]:
    scorer = scorer_class(name)
    if missing := scorer.missing_requirement():
        raise InputError(f"{name} cannot be trained. {missing}")
    return scorer


def train_system(
    name: str,
    data: TrainingSet,
    settings: Any = None,
    progress: Progress = silent,
    learner: Learner | None = None,
) -> System:
    """Learn an uncalibrated system. `settings` is the scorer's Settings, or a mapping of some of them."""
    scorer = scorer_class(name) if learner else check_trainable(name)
    if settings is None or isinstance(settings, Mapping):
        settings = settings_from(scorer.Settings, settings or {}, name)
    check_ranges(settings)
    if len(data.faces) != len(data.people):
        raise InputError(
            f"There are {len(data.faces)} faces but {len(data.people)} names. Give one name for each face."
        )
    people = len(set(data.people))
    if people < 2:
        raise InputError("Training needs at least two people, to learn how people differ. Add more people.")
    arrays = (learner or scorer.learn)(data, settings, progress)
    card = Card(scorer.summary, [f"Trained on {len(data.faces)} faces of {people} people."])
    card = with_fingerprints(card, "training", data.faces)
    return System.of(ModelFile(name, arrays, dataclasses.asdict(settings), card), scorer)
