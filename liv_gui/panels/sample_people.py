"""Names and pictures of the sample people: AT&T's, such as "s8", and London's, such as "042"."""

from collections.abc import Mapping
from pathlib import Path

from engine.errors import InputError
from engine.files.databases import london, samples

ATT_PEOPLE = samples.DEV_PEOPLE + samples.TRAINING_PEOPLE


def sample_name(person: str) -> str:
    """The name that every page shows for a sample person."""
    return f"Person {person.removeprefix('s')}"


def as_called(subject: str, record: Mapping[str, str]) -> str:
    """The name to show for a subject of a run: the id, unless the run's `record` names a sample protocol."""
    on_samples = record.get("Protocol", "").startswith(("AT&T samples,", "london,"))
    return sample_name(subject) if on_samples and is_sample(subject) else subject


def is_sample(person: object) -> bool:
    return person in ATT_PEOPLE or person in london.people()


def picture_count(person: str) -> int:
    return samples.PICTURES_EACH if person in ATT_PEOPLE else len(london.person_pictures(person))


def why_missing(person: str) -> str:
    """A message on why the person's pictures are missing, or an empty string if they are present."""
    if person in ATT_PEOPLE:
        return "" if samples.samples_installed() else samples.NOT_INSTALLED
    return "" if all(map(Path.is_file, london.person_pictures(person))) else london.NOT_DOWNLOADED


def pictures_of(person: str) -> list[Path]:
    if problem := why_missing(person):
        raise InputError(problem)
    if person in ATT_PEOPLE:
        return samples.sample_pictures(samples.sample_folder(person), person)
    return london.person_pictures(person)
