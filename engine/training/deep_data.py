"""The data on which the PLDA and calibration for a user's network weights can be trained."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from engine.errors import InputError
from engine.files.databases import london, samples
from engine.files.model_file import ModelFile
from engine.gallery import Gallery
from engine.progress import Progress
from engine.systems.contract import TrainingSet
from engine.systems.deep.weights import SYSTEM
from engine.training.calibration_trials import calibrate
from engine.training.databases import TrainingDatabase, train_on_database
from engine.training.learning import train_system

FEWEST_ENROLLED = 20
"""The fewest people with two sessions. Half calibrate, and fewer would give under 100 impostor pairs."""
# the gallery is used only on request: its people consented to recognition, not to training
_PUBLIC = "london", "samples"
_MOST_PEOPLE, _MOST_SESSIONS = 1000, 10  # their faces are held in memory


class LearningSource(NamedTuple):
    why_unusable: Callable[[Path | None], str | None]
    """From the gallery's path to the reason why this source cannot be used, or None if it can."""
    train: Callable[[Path | None, Progress], ModelFile]


def train_on_best(gallery: Path | None, only: str | None, progress: Progress) -> ModelFile:
    """Train on the source named `only`, or the first usable public one. The card notes any skipped."""
    passed_over: list[str] = []
    for name in [only] if only else _PUBLIC:
        if (reason := SOURCES[name].why_unusable(gallery)) is None:
            model = SOURCES[name].train(gallery, progress)
            return replace(model, card=replace(model.card, data=[*model.card.data, *passed_over]))
        passed_over.append(reason)
    raise InputError(" ".join(["There is nothing to learn from.", *passed_over, "Or name a database."]))


def _sessions(gallery: Gallery) -> list[list[int]]:
    """For each person with several sessions, one sample id from each, since a clip's frames are too alike."""
    people: dict[str, dict[str | int, int]] = {}
    for record in gallery.records():
        people.setdefault(record.person, {}).setdefault(record.session or record.id, record.id)
    return [list(sessions.values())[:_MOST_SESSIONS] for sessions in people.values() if len(sessions) > 1][
        :_MOST_PEOPLE
    ]


def _gallery_unusable(path: Path | None) -> str | None:
    with Gallery(path) as gallery:
        count = len(_sessions(gallery))
    if count >= FEWEST_ENROLLED:
        return None
    return f"The gallery would serve with {FEWEST_ENROLLED} people who have two sessions; it has {count}."


def _train_on_gallery(path: Path | None, progress: Progress) -> ModelFile:
    with Gallery(path) as gallery:
        people = _sessions(gallery)
        learning, held_out = (
            TrainingSet(
                [gallery.sample(sample).face for person in half for sample in people[person]],
                [str(person) for person in half for _ in people[person]],
            )
            for half in np.array_split(np.random.default_rng(0).permutation(len(people)), 2)
        )
    system = calibrate(train_system(SYSTEM, learning, progress=progress), [held_out], progress)
    facts = [
        f"Trained on {len(learning.faces)} faces of {len(set(learning.people))} people of the gallery.",
        f"Calibrated on {len(set(held_out.people))} others of it, with one face from each session.",
    ]
    terms = ["It holds statistics of enrolled people's faces, also after they are removed from the gallery."]
    return system.with_card(replace(system.card, data=facts, terms=terms)).model


def _london_unusable(_gallery: Path | None) -> str | None:
    whole = all(original.path.is_file() for original in london.originals())
    return None if whole else "The London faces, which are in colour, are not downloaded (File menu)."


def _train_on_london(_gallery: Path | None, progress: Progress) -> ModelFile:
    model = train_on_database(SYSTEM, TrainingDatabase(london.london_folder()), progress=progress)
    return replace(model, card=replace(model.card, terms=[f"{london.CREDIT}."]))


SOURCES = {
    "gallery": LearningSource(_gallery_unusable, _train_on_gallery),
    "london": LearningSource(_london_unusable, _train_on_london),
    "samples": LearningSource(
        lambda _: None if samples.samples_installed() else "The sample faces are not installed.",
        lambda _, progress: train_on_database(SYSTEM, TrainingDatabase(), progress=progress),
    ),
}
"""Best first: the user's camera and people, a hundred people in colour, and forty in grey."""
