"""The gallery: people, their samples, and a cache of the features that systems extract from the samples."""

import difflib
import hashlib
import os
import sqlite3
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from engine.arrays import Floats
from engine.errors import InputError, StorageError
from engine.files import cache
from engine.files.locations import data_folder
from engine.files.media.addresses import without_secrets
from engine.files.media.occasion import Occasion
from engine.gallery.database import GalleryFile, migrate, version_of
from engine.gallery.edits import Edit
from engine.gallery.packing import PackedFace, pack, pack_features, unpack, unpack_features
from engine.gallery.values import (
    Person,
    Record,
    Sample,
    checked_name,
    checked_prior,
    checked_time,
    storable,
    stored_key,
)

SUFFIX = ".livgallery"
UNDO_STEPS = 20
CACHE_KEYS = 32
AS_STORED = "/stored"
"""The suffix of cache keys whose features use a sample's latest landmarks, so a refit drops them."""
_CHECKED = "crc32/"
"""The prefix of cache keys whose vectors end in a checksum. Vectors without one are never read."""

_REVISION = "SELECT total(revision) FROM state"
_PEOPLE = "SELECT name, (SELECT count(*) FROM samples WHERE person = people.id), prior FROM people"
_SAMPLES = {
    1: "SELECT *, localiser AS placed_by, NULL AS refitted, '' AS source, NULL AS time FROM samples",
    2: "SELECT samples.*, coalesce(refits.localiser, samples.localiser) AS placed_by, points AS refitted "
    "FROM samples LEFT JOIN refits USING (id)",
}
"""By schema version, a query that gives the same columns, so that reading never needs a migration."""
_DETAILS = "origin, sitting, corrected, source, time"


def default_gallery_path() -> Path:
    return data_folder() / "galleries" / f"default{SUFFIX}"


class Gallery:
    """The enrolled people and their samples, in one SQLite file or in memory.

    Each change is stored whole or not at all, and every person has at least one sample. Any thread may call
    a gallery. Other processes may share its file, and a call waits for their writes.

    Parameters
    ----------
    path : str or Path, optional
        The file, which the first enrolment creates. Without one, the gallery stays in memory.

    Raises
    ------
    StorageError
        If the file is damaged, is not a gallery, or comes from a newer version.

    Examples
    --------
    >>> from engine import FaceImage, Gallery, Localiser, Sample, read_image, sample_folder
    >>> image = read_image(sample_folder() / "s3" / "1.pgm")
    >>> face = FaceImage.cut(image, Localiser.shipped().locate(image)[0].points)
    >>> with Gallery("class.livgallery") as gallery:
    ...     ids = gallery.enrol("Ann", [Sample(face)])
    ...     gallery.rename("Ann", "Anne")
    ...     gallery.people()
    [Person(name='Anne', samples=1, prior=1.0)]
    """

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.path = None if path is None else Path(path)
        self._database = GalleryFile(self.path)
        self._edit: Edit | None = None
        self._history: deque[Edit] = deque(maxlen=UNDO_STEPS)
        self._own_revision: int | None = None
        self._by_thread = threading.local()
        self._refitters = 0
        try:
            self.revision  # noqa: B018 (refuses a damaged or newer file at once)
        except StorageError:
            self._database.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Drop the undo history and release the file. A failed scrub is tried again after the next change."""
        with suppress(StorageError):
            self.forget_undo()
        self._database.close()

    # Reading

    @property
    def revision(self) -> int:
        """A counter that rises when any process changes people or samples. Cheap enough for every frame."""
        with self._database.transaction() as connection:
            return int(connection.execute(_REVISION).fetchone()[0])

    def __contains__(self, name: str) -> bool:
        with self._database.transaction() as connection:
            return bool(_find(connection, name))

    def people(self) -> list[Person]:
        """List the enrolled people.

        Returns
        -------
        list of Person
            In order of name. Each has a `name`, a count of `samples` and a `prior` weight.
        """
        with self._database.transaction() as connection:
            return [Person(*row) for row in connection.execute(f"{_PEOPLE} ORDER BY name_key")]

    def person(self, name: str) -> Person:
        with self._database.transaction() as connection:
            found = connection.execute(f"{_PEOPLE} WHERE id = ?", (_person_id(connection, name),))
            return Person(*found.fetchone())

    def records(self, name: str | None = None) -> list[Record]:
        """The samples of one person or of everybody, by name and then in the order of enrolment."""
        with self._database.transaction() as connection:
            chosen = "" if name is None else f"WHERE person = {_person_id(connection, name)}"
            rows = connection.execute(
                f"SELECT own.id, name, placed_by, {_DETAILS} FROM people JOIN {_samples(connection)} AS own "
                f"ON person = people.id {chosen} ORDER BY name_key, position"
            ).fetchall()
        return [
            Record(row[0], row[1], row[2], row[3], row[4], bool(row[5]), _occasion(*row[6:])) for row in rows
        ]

    def sample(self, sample_id: int, *, as_enrolled: bool = False) -> Sample:
        """Load a sample with its latest landmarks, or if `as_enrolled` with its original ones."""
        landmarks = "localiser, points" if as_enrolled else "placed_by, coalesce(refitted, points)"
        with self._database.transaction() as connection:
            row = connection.execute(
                f"SELECT {landmarks}, picture, aligned, hidden, {_DETAILS} "
                f"FROM {_samples(connection)} JOIN faces USING (id) WHERE id = ?",
                (sample_id,),
            ).fetchone()
        if row is None:
            raise _missing_sample(sample_id)
        localiser, points, picture, aligned, hidden, origin, session, corrected, *occasion = row
        try:
            face = unpack(PackedFace(picture, points, aligned, hidden))
            return Sample(face, localiser, origin, session, bool(corrected), occasion=_occasion(*occasion))
        except (ValueError, TypeError) as error:
            raise self._database.damaged(f"sample {sample_id}: {error}") from error

    def check_new_name(self, name: str) -> str:
        """The name as `enrol` would store it. Raises if it is empty or taken."""
        name = checked_name(name)
        if name in self:
            raise InputError(
                f"{self.person(name).name} is already enrolled. Choose another name, or add to their samples."
            )
        return name

    # Changing

    @contextmanager
    def batch(self, label: str) -> Iterator[None]:
        """Make the changes in a `with` block one transaction and one step of undo. Other callers wait.

        Parameters
        ----------
        label : str
            The name of the undo step, such as "Enrol the class".
        """
        with self._editing(label, create=True):
            yield

    def enrol(self, name: str, samples: Iterable[Sample]) -> list[int]:
        """Add a new person.

        Parameters
        ----------
        name : str
            Up to 200 characters. Names that differ only in letter case or spaces count as one.
        samples : iterable of Sample
            At least one.

        Returns
        -------
        list of int
            The ids of the stored samples.

        Raises
        ------
        InputError
            If the name is invalid or already enrolled, or if there are no samples.
        """
        name, packed = checked_name(name), _packed(samples)
        with self._editing(f"Enrol {name}", create=True) as edit:
            person = edit.insert("people", None, self.check_new_name(name), stored_key(name), 1.0)
            return _append(edit, person, packed)

    def add_samples(self, name: str, samples: Iterable[Sample]) -> list[int]:
        """Add samples to an enrolled person.

        Parameters
        ----------
        name : str
            The person.
        samples : iterable of Sample
            At least one.

        Returns
        -------
        list of int
            The ids of the new samples.

        Raises
        ------
        InputError
            If the person is not enrolled, or if there are no samples.
        """
        packed = _packed(samples)
        with self._editing(f"Add samples to {name}") as edit:
            return _append(edit, _person_id(edit.connection, name), packed)

    def replace_sample(self, sample_id: int, sample: Sample) -> int:
        """Put `sample` in the place of another, under a new id, which is returned."""
        face = pack(sample.face)
        with self._editing("Correct a sample") as edit:
            person, position = _place(edit.connection, sample_id)
            _delete_sample(edit, sample_id)
            return _insert_sample(edit, person, position, sample, face)

    def remove_samples(self, sample_ids: Iterable[int]) -> None:
        to_remove = set(sample_ids)
        with self._editing("Remove samples") as edit:
            for person in {_place(edit.connection, sample_id)[0] for sample_id in to_remove}:
                if to_remove.issuperset(_sample_ids(edit.connection, person)):
                    raise InputError("A person needs at least one sample. Keep one, or remove the person.")
            for sample_id in to_remove:
                _delete_sample(edit, sample_id)
        cache.erase()

    def remove(self, *names: str) -> None:
        """Delete people with their pictures and features, and empty the cache of evaluation and training.

        Parameters
        ----------
        *names : str
            The people. If one is not enrolled, `InputError` is raised and nobody is removed.
        """
        with self._editing(f"Remove {names[0] if len(names) == 1 else f'{len(names)} people'}") as edit:
            for person in {_person_id(edit.connection, name) for name in names}:
                for sample_id in _sample_ids(edit.connection, person):
                    _delete_sample(edit, sample_id)
                edit.delete("people", person)
        cache.erase()

    def rename(self, name: str, new_name: str) -> None:
        """Change a person's name.

        Parameters
        ----------
        name : str
            The enrolled name.
        new_name : str
            The new name. If it is somebody else's, `InputError` is raised.
        """
        new_name = checked_name(new_name)
        with self._editing(f"Rename {name}") as edit:
            person = _person_id(edit.connection, name)
            if _find(edit.connection, new_name).keys() - {person}:
                raise InputError(f"{new_name} is already enrolled. Choose another name, or merge the two.")
            edit.update("people", person, name=new_name, name_key=stored_key(new_name))

    def merge(self, name: str, into: str) -> None:
        """Give all of one person's samples to another, and remove the first."""
        with self._editing(f"Merge {name} into {into}") as edit:
            source, target = _person_id(edit.connection, name), _person_id(edit.connection, into)
            if source == target:
                raise InputError(f"{name} cannot be merged with themselves. Name two people.")
            start = _next_position(edit.connection, target)
            for position, sample_id in enumerate(_sample_ids(edit.connection, source), start):
                edit.update("samples", sample_id, person=target, position=position)
            edit.delete("people", source)

    def set_prior(self, name: str, weight: float) -> None:
        with self._editing(f"Change the prior of {name}") as edit:
            edit.update("people", _person_id(edit.connection, name), prior=checked_prior(weight))

    # Undo

    @property
    def undo_label(self) -> str | None:
        """The label of the change that `undo` would reverse. None once somebody else has changed the file."""
        with self._database.transaction():
            self._drop_stale_history()
            return self._history[-1].label if self._history else None

    @property
    def own_change(self) -> int:
        """The revision of the last change that the calling thread made, to pass to `undo`."""
        return getattr(self._by_thread, "change", 0)

    def can_undo(self, change: int) -> bool:
        """Whether this is still the last change, as far as is known without waiting for the file."""
        return [edit.revision for edit in list(self._history)[-1:]] == [change]

    def undo(self, change: int | None = None) -> None:
        """Reverse the last change. If `change` is given and is no longer the last, raise `InputError`."""
        with self._database.lock:
            with self._database.transaction(write=True) as connection:
                if self.undo_label is None or self._edit is not None:
                    raise InputError("There is nothing to undo.")
                if change is not None and not self.can_undo(change):
                    raise InputError(
                        "Other changes have been made since. Undo them in turn on the People page."
                    )
                self._history[-1].take_back()
                revision = _advance(connection)
            self._history.pop()
            self._own_revision = revision

    def forget_undo(self) -> None:
        """Drop the undo history, and scrub the remains of deleted rows from the file's bytes."""
        with self._database.lock:
            self._history.clear()
            if self._own_revision is not None:
                self._database.scrub()

    # Landmarks from another localiser

    def stale(self, localiser: str) -> list[int]:
        """The ids of the samples whose landmarks another localiser placed, and nobody corrected."""
        with self._database.transaction() as connection:
            rows = connection.execute(
                f"SELECT id FROM {_samples(connection)} JOIN faces USING (id) "
                "WHERE placed_by NOT IN ('', ?) AND NOT corrected AND NOT aligned ORDER BY id",
                (localiser,),
            )
            return [sample_id for (sample_id,) in rows]

    def store_refits(self, localiser: str, points: Mapping[int, Floats]) -> bool:
        """Store new landmarks by sample id, beside the original ones. False if the file is unwritable."""
        rows = [
            (localiser, landmarks.astype("<f4").tobytes(), int(sample))
            for sample, landmarks in points.items()
        ]
        with self._database.lock, suppress(StorageError):
            with self._database.transaction(write=True) as connection:
                migrate(connection)
                connection.executemany(
                    "INSERT OR REPLACE INTO refits SELECT id, ?, ? FROM samples WHERE id = ?", rows
                )
                connection.executemany(
                    "DELETE FROM descriptions WHERE sample = ? AND key LIKE ?",
                    ((sample, f"%{AS_STORED}") for *_, sample in rows),
                )
            if not self.being_refitted:
                self._announce_refits()
            return True
        return False

    @property
    def being_refitted(self) -> bool:
        return self._refitters > 0

    @contextmanager
    def refitting(self) -> Iterator[None]:
        """Wrap many calls of `store_refits`, so that the revision rises only once, at the end."""
        with self._database.lock:
            self._refitters += 1
        try:
            yield
        finally:
            with self._database.lock, suppress(StorageError):
                self._refitters -= 1
                self._announce_refits()

    def _announce_refits(self) -> None:
        """Raise the revision so that readers reload, without losing the undo history."""
        with self._database.transaction(write=True) as connection:
            history_is_current, revision = self.revision == self._own_revision, _advance(connection)
        if history_is_current:
            self._own_revision = revision

    # The cache

    def features(self, key: str) -> dict[int, Floats]:
        """The read-only float32 vectors that were stored under `key`, by sample id, less any damaged ones."""
        vectors = {}
        query = "SELECT sample, CAST(vector AS BLOB) FROM descriptions WHERE key = ?"
        # Vectors after a damaged SQLite page are omitted too, so callers compute them again.
        with suppress(StorageError), self._database.transaction() as connection:
            for sample, packed in connection.execute(query, (_CHECKED + key,)):
                if (vector := unpack_features(packed, f"{key} {sample}")) is not None:
                    vectors[sample] = vector
        return vectors

    def store_features(self, key: str, vectors: Mapping[int, Floats]) -> None:
        """Cache vectors by sample id. Deleted samples are skipped, and an unwritable file is ignored."""
        if not vectors:
            return
        checked_key = _CHECKED + key
        rows = (
            (checked_key, pack_features(vector, f"{key} {sample}"), int(sample))
            for sample, vector in vectors.items()
        )
        with suppress(StorageError), self._database.transaction(write=True) as connection:
            connection.execute(
                "INSERT INTO caches VALUES (?, (SELECT coalesce(max(last_write), 0) + 1 FROM caches)) "
                "ON CONFLICT (key) DO UPDATE SET last_write = excluded.last_write",
                (checked_key,),
            )
            connection.execute(
                "DELETE FROM caches WHERE key NOT IN "
                "(SELECT key FROM caches ORDER BY last_write DESC LIMIT ?)",
                (CACHE_KEYS,),
            )
            connection.executemany(
                "INSERT OR REPLACE INTO descriptions SELECT ?, id, ? FROM samples WHERE id = ?", rows
            )

    @contextmanager
    def _editing(self, label: str, *, create: bool = False) -> Iterator[Edit]:
        with self._database.lock:
            if self._edit is not None:
                yield self._edit
                return
            try:
                with self._database.transaction(write=True, create=create) as connection:
                    migrate(connection)
                    self._drop_stale_history()
                    edit = self._edit = Edit(label, connection)
                    yield edit
                    edit.revision = _advance(connection) if edit else 0
            finally:
                self._edit = None
            self._by_thread.change = edit.revision
            if edit:
                self._history.append(edit)
                self._own_revision = edit.revision

    def _drop_stale_history(self) -> None:
        if self.revision != self._own_revision:
            self._history.clear()


def _samples(connection: sqlite3.Connection) -> str:
    return f"({_SAMPLES[version_of(connection)]})"


def _occasion(source: str, time: float | None) -> Occasion:
    """The stored occasion, without any password that an older version left in a stream's address."""
    return Occasion(without_secrets(source), time)


def _advance(connection: sqlite3.Connection) -> int:
    """Increase the revision, and return it."""
    connection.execute("UPDATE state SET revision = revision + 1")
    return int(connection.execute(_REVISION).fetchone()[0])


def _find(connection: sqlite3.Connection, name: str) -> dict[int, str]:
    """The names that match `name`, by person id.

    An older file may hold two names that now count as equal, so a match of `stored_key` takes precedence.
    """
    if exact := dict(
        connection.execute("SELECT id, name FROM people WHERE name_key = ?", (stored_key(name),))
    ):
        return exact
    from engine.files.names import name_keys  # loads Arrow

    people = dict(connection.execute("SELECT id, name FROM people"))
    keys = name_keys([name, *people.values()])
    return {person: other for person, other in people.items() if keys[other] == keys[name]}


def _person_id(connection: sqlite3.Connection, name: str) -> int:
    matches = _find(connection, name)
    if len(matches) > 1:
        raise InputError(
            f"{name} may be {' or '.join(matches.values())}. Spell it as one of them is enrolled."
        )
    if not matches:
        names = dict(connection.execute("SELECT name_key, name FROM people"))
        close = difflib.get_close_matches(stored_key(name), names, n=1)
        remedy = f"Did you mean {names[close[0]]}?" if close else "Check the name, or enrol them first."
        raise InputError(f'Nobody called "{storable(name)}" is enrolled. {remedy}')
    return next(iter(matches))


def _sample_ids(connection: sqlite3.Connection, person: int) -> list[int]:
    rows = connection.execute("SELECT id FROM samples WHERE person = ? ORDER BY position", (person,))
    return [sample_id for (sample_id,) in rows]


def _place(connection: sqlite3.Connection, sample_id: int) -> tuple[int, int]:
    row = connection.execute("SELECT person, position FROM samples WHERE id = ?", (sample_id,)).fetchone()
    if row is None:
        raise _missing_sample(sample_id)
    return row[0], row[1]


def _missing_sample(sample_id: int) -> InputError:
    return InputError(f"Sample {sample_id} is not in the gallery. It may just have been removed: try again.")


def _next_position(connection: sqlite3.Connection, person: int) -> int:
    query = "SELECT coalesce(max(position), 0) + 1 FROM samples WHERE person = ?"
    return int(connection.execute(query, (person,)).fetchone()[0])


def _packed(samples: Iterable[Sample]) -> list[tuple[Sample, PackedFace]]:
    packed = [(sample, pack(sample.face)) for sample in samples]
    if not packed:
        raise InputError("There are no samples to store. Give at least one picture of the person.")
    return packed


def _append(edit: Edit, person: int, packed: list[tuple[Sample, PackedFace]]) -> list[int]:
    start = _next_position(edit.connection, person)
    return [_insert_sample(edit, person, position, *pair) for position, pair in enumerate(packed, start)]


def _insert_sample(edit: Edit, person: int, position: int, sample: Sample, face: PackedFace) -> int:
    session = sample.session or hashlib.sha256(face.picture).hexdigest()[:16]  # copies share a session
    texts = [storable(text) for text in (sample.localiser, sample.origin, session)]
    occasion = storable(without_secrets(sample.occasion.source)), checked_time(sample.occasion.time)
    sample_id = edit.insert("samples", None, person, position, *texts, sample.corrected, *occasion)
    return edit.insert("faces", sample_id, *face)


def _delete_sample(edit: Edit, sample_id: int) -> None:
    edit.delete("refits", sample_id)
    edit.delete("faces", sample_id)
    edit.delete("samples", sample_id)
