"""Databases that say only who is in each picture, and how their people are split into a protocol."""

import random
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from engine.errors import InputError
from engine.files.databases import samples
from engine.files.databases.protocol import (
    Group,
    ListedPicture,
    ListedTemplate,
    Protocol,
    name_some,
    spelled_alike,
)
from engine.files.media.images import files_below, is_unread_picture, list_pictures, subfolders

People = Mapping[str, Sequence[ListedPicture]]

TRAINING, EVERYBODY = "training", "everybody"
SPLITS = {TRAINING: (50, 25, 25), EVERYBODY: (0, 50, 50), "dev": (0, 100, 0)}
"""By name: the percentages of the people in training, dev and eval."""


def read_people(folder: Path) -> dict[str, list[ListedPicture]]:
    """The pictures of each person who has a folder with any."""
    return by_person(respelled(folder, pictures_in_folders(folder))[0])


def pictures_in_folders(folder: Path) -> list[ListedPicture]:
    """The pictures below each subfolder, with the subfolder's name as their subject."""
    person_folders = subfolders(folder)
    return [
        picture
        for person_folder in person_folders
        for picture in _listed(folder, person_folder.name, list_pictures(person_folder, recursive=True))
    ]


def by_person(pictures: Iterable[ListedPicture]) -> dict[str, list[ListedPicture]]:
    people: dict[str, list[ListedPicture]] = {}
    for picture in pictures:
        people.setdefault(picture.subject, []).append(picture)
    return people


def respelled(source: Path, pictures: Sequence[ListedPicture]) -> tuple[list[ListedPicture], tuple[str, ...]]:
    """Give each person's id one spelling, and return a note on any ids that were merged."""
    spelling, notes = spelled_alike(source, pictures)
    return [replace(each, subject=spelling[each.subject]) for each in pictures], notes


def shares_of(split: str) -> tuple[int, ...]:
    """The percentages of training, dev and eval, from a split's name or from text such as "60/20/20"."""
    shares = tuple(map(int, split.split("/"))) if re.fullmatch(r"\d+/\d+/\d+", split) else SPLITS.get(split)
    if shares is None or sum(shares) != 100 or not shares[1]:
        raise InputError(
            f"{split!r} is not a split. Give {', '.join(SPLITS)}, or the percentages of training, dev and "
            "eval, such as 60/20/20."
        )
    return shares


def split_people(source: Path, people: People, split: str, seed: int, enrol: int | None = None) -> Protocol:
    """Split the people at random into training, dev and eval. A group needs two people, or is left out."""
    training, *tested_shares = shares_of(split)
    several = [name for name, pictures in people.items() if len(pictures) > 1]
    single = [name for name, pictures in people.items() if len(pictures) == 1]
    if len(several) < 2:
        raise InputError(
            f"{source} has {len(several)} people with several pictures, and evaluation needs two. "
            "Choose a folder with one folder per person, or a protocol folder with dev/for_enrolling.csv. "
            "Where the file names say who is who, give their --pattern."
        )
    generator = random.Random(seed)
    generator.shuffle(several)
    generator.shuffle(single)
    shares = {name: share for name, share in zip(("dev", "eval"), tested_shares, strict=True) if share}
    if len(several) < 4:
        shares = {"dev": shares["dev"]}
    assigned: dict[str, set[str]] = {name: set() for name in shares}
    for names, least in ((several, 2 if len(several) >= 4 else len(several)), (single, 0)):
        start = 0
        for name, share in shares.items():
            last = name == list(shares)[-1]
            size = len(names) if last and not training else max(len(names) * share // 100, least)
            end = min(start + size, len(names) - (0 if last else least))
            assigned[name].update(names[start:end])
            start = end
    groups = {
        name: enrolled_and_probed((people[one] for one in people if one in chosen), enrol)
        for name, chosen in assigned.items()
    }
    tested = set().union(*assigned.values())
    train = tuple(picture for name in people if name not in tested for picture in people[name])
    sizes = ", ".join(f"{len(chosen)} in {name}" for name, chosen in assigned.items())
    note = f"Seed {seed} put {len(people) - len(tested)} people in training, {sizes}."
    return Protocol(source.resolve().name, train, groups, (note,))


def loose_pictures(folder: Path) -> tuple[str, ...]:
    """A note on the pictures that `read_people` leaves out, if there are any."""
    loose = [picture.name for picture in list_pictures(folder)]
    return (f"Pictures in nobody's folder were left out: {name_some(loose)}.",) if loose else ()


def unread_pictures(path: Path) -> tuple[str, ...]:
    """A note on the pictures in and below a folder whose formats are not read, if there are any."""
    below = files_below(path) if path.is_dir() else ()
    unread = [file.relative_to(path) for file in below if is_unread_picture(file)]
    note = f"Raw files and other pictures that cannot be read were left out: {name_some(unread)}."
    return (note,) if unread else ()


def sample_protocol() -> Protocol:
    """AT&T's faces, with the people whom no shipped model has seen divided between dev and eval."""
    folder = samples.sample_folder()

    def pictures(person: str) -> list[ListedPicture]:
        return _listed(folder, person, samples.sample_pictures(folder, person))

    train = tuple(picture for person in samples.TRAINING_PEOPLE for picture in pictures(person))
    groups = {
        name: enrolled_and_probed(map(pictures, samples.DEV_PEOPLE[turn::2]))
        for turn, name in enumerate(("dev", "eval"))
    }
    return Protocol("AT&T samples", train, groups, (f"{samples.CREDIT}.",))


def enrolled_and_probed(people: Iterable[Sequence[ListedPicture]], enrol: int | None = None) -> Group:
    """Enrol each person's first `enrol` pictures, by default half, and make each other picture a probe.

    At least one picture is left as a probe, so a person with a single picture appears only as an impostor.
    """
    enrolled, probes = [], []
    for pictures in people:
        count = len(pictures) // 2 if enrol is None else min(enrol, len(pictures) - 1)
        enrolled += [ListedTemplate(pictures[0].subject, tuple(pictures[:count]))] if count else []
        probes += [ListedTemplate.of(picture) for picture in pictures[count:]]
    return Group(tuple(enrolled), tuple(probes))


def _listed(root: Path, subject: str, paths: Iterable[Path]) -> list[ListedPicture]:
    return [ListedPicture(path, subject, path.relative_to(root).as_posix()) for path in paths]
