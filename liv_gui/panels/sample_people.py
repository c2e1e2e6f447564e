"""The people of the sample faces: AT&T's, such as "s8", and once downloaded London's, such as "042"."""

from pathlib import Path

from engine.errors import InputError
from engine.files.databases import london, samples

ATT_PEOPLE = samples.DEV_PEOPLE + samples.TRAINING_PEOPLE


def sample_name(person: str) -> str:
    """What the window calls them, on every page."""
    return f"Person {person.removeprefix('s')}"


def is_sample(person: object) -> bool:
    return person in ATT_PEOPLE or person in london.people()


def picture_count(person: str) -> int:
    return samples.PICTURES_EACH if person in ATT_PEOPLE else len(london.person_pictures(person))


def why_missing(person: str) -> str:
    """Empty if their pictures are here."""
    if person in ATT_PEOPLE:
        return "" if samples.samples_installed() else samples.NOT_INSTALLED
    return "" if all(map(Path.is_file, london.person_pictures(person))) else london.NOT_DOWNLOADED


def pictures_of(person: str) -> list[Path]:
    if problem := why_missing(person):
        raise InputError(problem)
    if person in ATT_PEOPLE:
        return samples.sample_pictures(samples.sample_folder(), person)
    return london.person_pictures(person)
