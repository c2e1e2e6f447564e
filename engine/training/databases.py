"""Training a system on a database, and calibrating it on people who were kept out of that training."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from engine.acquisition.cached import AUTOMATIC
from engine.acquisition.localisation import Localisation, LocalisationMode
from engine.errors import InputError
from engine.files.databases import samples as att
from engine.files.databases.people import read_people, unread_pictures
from engine.files.databases.protocol import ListedPicture, Protocol, name_some
from engine.files.databases.reading import is_protocol_folder, open_database
from engine.files.model_file import ModelFile
from engine.files.remarks import collecting_remarks
from engine.progress import Progress, silent
from engine.training.learning import check_trainable
from engine.training.recipe import HeldOut, Recipe, Trained

FEWEST_TO_SPLIT = 8
"""If fewer people than this have several pictures, all of a folder of people is used for training."""

_SAME_CONDITION = "They come from the same database, so expect more impostors to pass in another room."


@dataclass(frozen=True)
class TrainingDatabase:
    """A protocol folder or one folder per person. Without a `path`, the sample faces."""

    path: Path | None = None
    root: Path | None = None
    localisation: Localisation = AUTOMATIC
    seed: int = 0
    """Splits a folder of people into training, dev and eval, as an evaluation with this seed does."""
    everybody: bool = False
    """Train on the dev and eval people too."""


def train_on_database(
    name: str, database: TrainingDatabase, settings: Any = None, progress: Progress = silent
) -> ModelFile:
    """Train a system, calibrate it if there are held-out people, and record both steps in its card."""
    check_trainable(name)
    with collecting_remarks() as remarks:
        title, train, dev = divide(database)
    Protocol(title, tuple(train), {}).check(training=True)
    held_out = _held_out(train, dev, database.localisation)
    trained = Recipe(name, settings).train(train, held_out, database.localisation, progress)
    faces, people = len(trained.data.faces), len(set(trained.data.people))
    facts = [
        f"Trained on {faces} faces of {people} people of {title}.",
        f"Localisation: {database.localisation}.",
    ]
    facts += [*remarks, *trained.data.faces.notes]
    used = set(trained.data.faces.paths)
    if lost := [picture.key for picture in train if picture.path not in used]:
        facts.append(f"{len(lost)} of the {len(train)} training pictures gave no face: {name_some(lost)}.")
    facts += unread_pictures(database.path) if database.path else ()
    terms = [f"{att.CREDIT}." if database.path is None else f"The terms of {title} apply to this model."]
    card = replace(trained.system.card, data=[*facts, _calibration_sentence(trained)], terms=terms)
    return trained.system.with_card(card).model


def divide(database: TrainingDatabase) -> tuple[str, Sequence[ListedPicture], Sequence[ListedPicture]]:
    """The database's name, the samples to train on, and those of other people to calibrate on."""
    if database.path is None:
        title, train, dev = "the AT&T faces", _att_samples(att.TRAINING_PEOPLE), _att_samples(att.DEV_PEOPLE)
        return (title, train + dev, []) if database.everybody else (title, train, dev)
    path = database.path
    if path.is_dir() and not is_protocol_folder(path) and not (path / "pairs.txt").is_file():
        people = read_people(path)
        if not people:
            raise InputError(
                f"{path} has no folders of pictures. Give one folder per person, or a protocol folder."
            )
        if database.everybody or sum(len(pictures) > 1 for pictures in people.values()) < FEWEST_TO_SPLIT:
            return path.resolve().name, [sample for pictures in people.values() for sample in pictures], []
    protocol = open_database(path, database.root, database.seed)
    tested = [sample for group in protocol.groups.values() for sample in group.samples]
    train = _distinct([*protocol.train, *(tested if database.everybody else ())])
    trained = {sample.subject for sample in train}
    return (
        protocol.name,
        train,
        [s for s in _distinct(protocol.groups["dev"].samples) if s.subject not in trained],
    )


def _calibration_sentence(trained: Trained) -> str:
    if trained.held_out is not None:
        return f"Calibrated on {trained.held_out_people} {trained.held_out.words}"
    refusal = trained.refusal.rstrip(".")
    reason = f"calibration failed ({refusal})" if refusal else "nobody was left to calibrate on"
    return (
        f"Uncalibrated, since {reason}: its probabilities are overconfident. "
        "Train it on a database with dev people, or install the sample faces."
    )


def _held_out(
    train: Sequence[ListedPicture], dev: Sequence[ListedPicture], localisation: Localisation
) -> Iterator[HeldOut]:
    """The sets of people to calibrate on, in order of preference."""
    if dev:
        yield HeldOut([dev], localisation, f"dev people, who took no part in training. {_SAME_CONDITION}")
    if att.samples_installed() and not _holds_att_faces(train):
        how = localisation if localisation.mode == LocalisationMode.ALIGNED else AUTOMATIC
        yield HeldOut([_att_samples(att.TRAINING_PEOPLE)], how, f"people of {att.CREDIT}.")


def _att_samples(people: Sequence[str]) -> list[ListedPicture]:
    folder = att.sample_folder()
    return [
        ListedPicture(path, person, path.name)
        for person in people
        for path in att.sample_pictures(folder, person)
    ]


def _holds_att_faces(train: Sequence[ListedPicture]) -> bool:
    """Whether any training picture is a copy of one that calibration would use."""
    att_files = {sample.path.read_bytes() for sample in _att_samples(att.TRAINING_PEOPLE)}
    return any(
        sample.path.suffix.lower() == ".pgm" and sample.path.read_bytes() in att_files for sample in train
    )


def _distinct(samples: Sequence[ListedPicture]) -> list[ListedPicture]:
    return list({sample.path: sample for sample in samples}.values())
