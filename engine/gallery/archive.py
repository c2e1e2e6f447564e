"""Exporting and importing people as one portable file, a zip of JSON and PNG.

Entries are read by their number, and are never extracted to disk.
"""

import itertools
import json
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args

import numpy as np

from engine.errors import InputError, StorageError
from engine.files.atomic import replacing
from engine.files.databases.protocol import name_some
from engine.files.guard import note_inputs
from engine.files.media.occasion import Occasion
from engine.files.names import case_twins
from engine.gallery.packing import PackedFace, pack, unpack
from engine.gallery.store import SUFFIX as GALLERY_SUFFIX
from engine.gallery.store import Gallery
from engine.gallery.values import (
    LONGEST_NAME,
    Person,
    Sample,
    checked_name,
    checked_prior,
    checked_time,
    stored_key,
)
from engine.progress import Progress, ProgressStep, silent

FORMAT = "liv-people"
FORMAT_VERSION = 2
SUFFIX = ".livpeople"

Duplicates = Literal["refuse", "skip", "merge", "rename"]

_MANIFEST = "people.json"
_LARGEST_MANIFEST = 16 << 20
_LARGEST_DETAILS = 64 << 10
_LARGEST_PICTURE = 4 << 20
_SAMPLES_AT_ONCE = 64

_Value = TypeVar("_Value")


class DuplicateNames(InputError):
    """An import with `duplicates="refuse"` holds names that are already enrolled."""


def export_people(
    gallery: Gallery,
    path: str | os.PathLike[str],
    names: Iterable[str] | None = None,
    progress: Progress = silent,
) -> list[Person]:
    """Write the named people, or everybody, to a file that only its owner can read, and return them."""
    path = Path(path)
    if path.suffix == GALLERY_SUFFIX or (gallery.path and path.resolve() == gallery.path.resolve()):
        raise InputError(f"{path} is the name of a gallery. Export to a file that ends in {SUFFIX}.")
    people = gallery.people() if names is None else list(dict.fromkeys(map(gallery.person, names)))
    if not people:
        raise InputError("Nobody is enrolled, so there is nothing to export.")
    manifest: dict[str, Any] = {"format": FORMAT, "version": FORMAT_VERSION, "people": []}
    numbers = itertools.count(1)
    with replacing(path, private=True) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for done, person in enumerate(people):
            progress(ProgressStep("Exporting", done, len(people)))
            records = gallery.records(person.name)
            for record in records:
                _write_sample(archive, next(numbers), gallery.sample(record.id))
            manifest["people"].append({"name": person.name, "samples": len(records), "prior": person.prior})
        _write_json(archive, _MANIFEST, manifest)
    return people


def import_people(
    gallery: Gallery,
    path: str | os.PathLike[str],
    duplicates: Duplicates = "refuse",
    progress: Progress = silent,
) -> list[Person]:
    """Add the people of an export, all or none, and return them with the number of samples that each gained.

    A name that is already enrolled stops the import ("refuse"), is left out ("skip"), gains the samples
    that it lacks ("merge"), or is given a number ("rename").
    """
    if duplicates not in get_args(Duplicates):
        raise InputError(f"duplicates={duplicates!r} is unknown. Choose one of {get_args(Duplicates)}.")
    path = Path(path)
    note_inputs(path)
    with _translating_errors(path):
        archive = zipfile.ZipFile(path)
    with archive:
        with _translating_errors(path):
            version, contents = _read_manifest(archive, path)
        if duplicates == "refuse" and (taken := [one.name for one, _ in contents if one.name in gallery]):
            raise DuplicateNames(
                f"{path} holds names that are already enrolled: {name_some(taken)}. Nothing was imported. "
                "Choose whether to skip, merge or rename duplicates."
            )
        for done, (_, numbers) in enumerate(contents):
            for _ in _read_samples(archive, path, numbers, version):
                progress(ProgressStep("Checking", done, len(contents)))
        imported, twins = [], set(itertools.chain(*case_twins(person.name for person, _ in contents)))
        with gallery.batch(f"Import {path.name}"):
            for done, (person, numbers) in enumerate(contents):
                progress(ProgressStep("Importing", done, len(contents)))
                samples = _read_samples(archive, path, numbers, version)
                # An older export may hold two people whose names now count as equal. Keep them apart.
                apart = person.name in twins and not _is_enrolled_as(gallery, person.name)
                imported.append(_store(gallery, person, samples, "rename" if apart else duplicates))
    return [person for person in imported if person.samples]


def _write_json(archive: zipfile.ZipFile, name: str, value: object) -> None:
    archive.writestr(zipfile.ZipInfo(name), json.dumps(value), zipfile.ZIP_DEFLATED)


def _write_sample(archive: zipfile.ZipFile, number: int, sample: Sample) -> None:
    face = pack(sample.face)
    details = {
        "points": sample.face.points.tolist(),
        "aligned": face.aligned,
        "hidden": None if face.hidden is None else face.hidden.hex(),
        "localiser": sample.localiser,
        "origin": sample.origin,
        "sitting": sample.session,
        "corrected": sample.corrected,
        "source": sample.occasion.source,
        "time": sample.occasion.time,
    }
    archive.writestr(zipfile.ZipInfo(f"samples/{number}.png"), face.picture)
    _write_json(archive, f"samples/{number}.json", details)


@contextmanager
def _translating_errors(path: Path) -> Iterator[None]:
    """Turn any error from reading a damaged export into an `InputError`."""
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the path.") from None
    except (
        *(OSError, EOFError, zipfile.BadZipFile, zlib.error, RuntimeError),
        *(LookupError, TypeError, ValueError, ArithmeticError),
    ) as error:
        raise InputError(
            f"{path} is damaged or is not an export of people ({str(error).rstrip('.')}). "
            "Nothing was imported. Export the people again."
        ) from error


def _read_entry(archive: zipfile.ZipFile, name: str, limit: int) -> bytes:
    entry = archive.getinfo(name)
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or entry.file_size > limit:
        raise ValueError(f"{name} is too large or is packed in an unknown way")
    with archive.open(entry) as stream:
        return stream.read(limit + 1)


def _field(fields: Any, name: str, kind: type[_Value]) -> _Value:
    if type(fields[name]) is not kind:
        raise ValueError(f"{name} is not of type {kind.__name__}")
    return fields[name]


def _read_manifest(archive: zipfile.ZipFile, path: Path) -> tuple[int, list[tuple[Person, range]]]:
    """The format's version, and each person with the range of their samples' numbers."""
    manifest = json.loads(_read_entry(archive, _MANIFEST, _LARGEST_MANIFEST))
    if manifest["format"] != FORMAT:
        raise ValueError("it is in another format")
    if _field(manifest, "version", int) > FORMAT_VERSION:
        raise StorageError(
            f"{path} was written by a newer LIV Studio (export format {manifest['version']}; this version "
            f"reads up to {FORMAT_VERSION}). Upgrade LIV Studio to import it."
        )
    contents, first = [], 1
    for entry in _field(manifest, "people", list):
        name, count = checked_name(_field(entry, "name", str)), _field(entry, "samples", int)
        if count < 1:
            raise ValueError(f"{name} has no samples")
        contents.append((Person(name, count, checked_prior(entry["prior"])), range(first, first + count)))
        first += count
    if len({stored_key(person.name) for person, _ in contents}) < max(len(contents), 1):
        raise ValueError("it lists nobody, or somebody twice")
    return manifest["version"], contents


def _read_samples(archive: zipfile.ZipFile, path: Path, numbers: range, version: int) -> Iterator[Sample]:
    for number in numbers:
        with _translating_errors(path), np.errstate(over="raise"):
            details = json.loads(_read_entry(archive, f"samples/{number}.json", _LARGEST_DETAILS))
            if version < 2:
                details |= {"source": "", "time": None}
            face = PackedFace(
                _read_entry(archive, f"samples/{number}.png", _LARGEST_PICTURE),
                np.array(details["points"], "<f4").tobytes(),
                _field(details, "aligned", bool),
                None if details["hidden"] is None else bytes.fromhex(details["hidden"]),
            )
            localiser, origin, session = (_field(details, n, str) for n in ("localiser", "origin", "sitting"))
            occasion = Occasion(_field(details, "source", str), checked_time(details["time"]))
            corrected = _field(details, "corrected", bool)
            sample = Sample(unpack(face), localiser, origin, session, corrected, occasion=occasion)
        yield sample


def _is_enrolled_as(gallery: Gallery, name: str) -> bool:
    return stored_key(name) in {stored_key(person.name) for person in gallery.people()}


def _store(gallery: Gallery, person: Person, samples: Iterator[Sample], duplicates: Duplicates) -> Person:
    """Store one person, and return them with the number of samples that were added."""
    name, gained = person.name, 0
    taken = name in gallery
    if taken and duplicates == "skip":
        return Person(name, 0, person.prior)
    if taken and duplicates == "merge":
        picture_hashes = {
            hash(gallery.sample(record.id).face.image.tobytes()) for record in gallery.records(name)
        }
        samples = (sample for sample in samples if hash(sample.face.image.tobytes()) not in picture_hashes)
    else:
        if taken and duplicates == "rename":
            numbered = (f"{person.name[: LONGEST_NAME - 10]} ({n})" for n in itertools.count(2))
            name = next(candidate for candidate in numbered if candidate not in gallery)
        gained = len(gallery.enrol(name, [next(samples)]))
        gallery.set_prior(name, person.prior)
    while chunk := list(itertools.islice(samples, _SAMPLES_AT_ONCE)):
        gained += len(gallery.add_samples(name, chunk))
    stored = gallery.person(name)
    return Person(stored.name, gained, stored.prior)
