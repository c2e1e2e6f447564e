"""The gallery's SQLite file: its schema, its transactions, and checks that refuse a damaged or newer file."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath
from urllib.parse import quote

from engine.errors import StorageError
from engine.files.guard import note_inputs
from engine.files.privacy import make_folder, make_private

SCHEMA_VERSION = 2
APPLICATION_ID = int.from_bytes(b"LIVg")
BUSY_SECONDS = 60.0

_VERSION_1 = f"""
CREATE TABLE state (revision INTEGER NOT NULL, needs_scrub INTEGER NOT NULL);
INSERT INTO state VALUES (0, 0);
CREATE TABLE people (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, name_key TEXT NOT NULL UNIQUE,
    prior REAL NOT NULL);
CREATE TABLE samples (
    id INTEGER PRIMARY KEY AUTOINCREMENT, person INTEGER NOT NULL REFERENCES people,
    position INTEGER NOT NULL, localiser TEXT NOT NULL, origin TEXT NOT NULL, sitting TEXT NOT NULL,
    corrected INTEGER NOT NULL);
CREATE INDEX samples_by_person ON samples (person, position);
CREATE TABLE faces (
    id INTEGER PRIMARY KEY REFERENCES samples, picture BLOB NOT NULL, points BLOB NOT NULL,
    aligned INTEGER NOT NULL, hidden BLOB);
CREATE TABLE caches (key TEXT PRIMARY KEY, last_write INTEGER NOT NULL);
CREATE TABLE descriptions (
    key TEXT NOT NULL REFERENCES caches ON DELETE CASCADE,
    sample INTEGER NOT NULL REFERENCES samples ON DELETE CASCADE,
    vector BLOB NOT NULL, PRIMARY KEY (key, sample));
CREATE INDEX descriptions_by_sample ON descriptions (sample);
PRAGMA application_id = {APPLICATION_ID}
"""
_VERSION_2 = """
ALTER TABLE samples ADD COLUMN source TEXT NOT NULL DEFAULT '';
ALTER TABLE samples ADD COLUMN time REAL;
CREATE TABLE refits (
    id INTEGER PRIMARY KEY REFERENCES samples ON DELETE CASCADE, localiser TEXT NOT NULL,
    points BLOB NOT NULL)
"""
_MIGRATIONS = (_VERSION_1, _VERSION_2)
"""Script k upgrades a file from version k to k + 1, and a new file runs them all.

The column `sitting` holds a sample's session, and the table `descriptions` holds the cached features.
"""


class GalleryFile:
    """One connection, shared by threads under a lock. A missing or empty file reads as an empty gallery.

    SQLite's rollback journal is used, since a write-ahead log would keep deleted faces in a second file.
    """

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.lock = threading.RLock()
        self._memory = _connect(":memory:")
        migrate(self._memory)
        self._file: sqlite3.Connection | None = None
        self._active: sqlite3.Connection | None = None
        self._verified = False
        self._closed = False

    @contextmanager
    def transaction(self, *, write: bool = False, create: bool = False) -> Iterator[sqlite3.Connection]:
        """Commit if the block succeeds. A transaction inside another is part of it."""
        with self.lock:
            if self._active is not None:
                yield self._active
                return
            with self._translating_errors():
                try:
                    self._active = self._begin(write, create)
                    yield self._active
                    self._active.commit()
                finally:
                    self._active = None
                    self._roll_back()

    def scrub(self) -> None:
        """Rebuild the file if anything was deleted from it.

        `secure_delete` zeroes a row where it lies, but not the copies left behind when pages were rebalanced.
        """
        with self.lock:
            with self.transaction() as connection:
                revision, needed = connection.execute("SELECT revision, needs_scrub FROM state").fetchone()
            if needed and connection is self._file:
                with self.transaction(write=True):
                    pass  # a file is verified before anything is written to it
                with self._translating_errors():
                    connection.execute("VACUUM")
                    connection.execute("UPDATE state SET needs_scrub = 0 WHERE revision = ?", (revision,))

    def close(self) -> None:
        with self.lock:
            self._closed = True
            self._memory.close()
            if self._file is not None:
                self._file.close()

    def damaged(self, cause: object) -> StorageError:
        return StorageError(
            f"{self.path} is damaged or is not a gallery ({cause}). It was left as it is. "
            "Restore it from a copy, or choose another gallery."
        )

    def _begin(self, write: bool, create: bool) -> sqlite3.Connection:
        if self._closed:
            raise StorageError("This gallery has been closed. Open it again.")
        connection = self._open_file(create)
        if connection is not None:
            connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            if self._holds_gallery(connection):
                if write:
                    self._verify(connection)
                return connection
            if create and self.path is not None:
                make_private(self.path)
                migrate(connection)
                return connection
            connection.rollback()
        self._memory.execute("BEGIN")
        return self._memory

    def _open_file(self, create: bool) -> sqlite3.Connection | None:
        if self._file is None and self.path is not None:
            if create and not self.path.exists():
                make_folder(self.path.parent, private=True)
                self.path.touch(mode=0o600)
            if self.path.is_dir():
                raise StorageError(f"{self.path} is a folder. Name a gallery file.")
            if self.path.exists():
                note_inputs(self.path)
                self._file = _connect(file_address(self.path.resolve()))
        return self._file

    def _holds_gallery(self, connection: sqlite3.Connection) -> bool:
        """False for an empty file, which is what a kill during the first enrolment leaves."""
        assert self.path is not None
        application, version, page_size = (
            connection.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("application_id", "user_version", "page_size")
        )
        size = self.path.stat().st_size
        if size == 0:
            return False
        if application != APPLICATION_ID:
            raise self.damaged("it was not written by LIV Studio")
        if version > SCHEMA_VERSION:
            raise StorageError(
                f"{self.path} was written by a newer LIV Studio (gallery format {version}; this version "
                f"reads up to {SCHEMA_VERSION}). It was left as it is. Upgrade LIV Studio to open it."
            )
        if version < 1:
            raise self.damaged("it has no version")
        if size % page_size:
            raise self.damaged("it is cut short")
        return True

    def _verify(self, connection: sqlite3.Connection) -> None:
        if not self._verified:
            verdict = connection.execute("PRAGMA quick_check(1)").fetchone()[0]
            if verdict != "ok":
                raise self.damaged(verdict.splitlines()[-1])
            self._verified = True

    def _roll_back(self) -> None:
        for connection in (self._file, self._memory):
            if connection is not None:
                with suppress(sqlite3.Error):  # SQLite then rolls back from the journal at the next read
                    connection.rollback()

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, UnicodeDecodeError) as error:
            remedy = _REMEDIES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
            if remedy is None:
                raise self.damaged(error) from error
            raise self._unusable(error, remedy) from error
        except OSError as error:
            raise self._unusable(error.strerror or error, _CHECK_ACCESS) from error

    def _unusable(self, cause: object, remedy: str) -> StorageError:
        return StorageError(f"Cannot use the gallery {self.path}: {cause}. Nothing was changed. {remedy}")


_CHECK_ACCESS = (
    "Check that it is there and that you may write to it and its folder, or choose another gallery."
)
_REMEDIES = {
    sqlite3.SQLITE_BUSY: "Another program is using it: try again when that has finished.",
    sqlite3.SQLITE_FULL: "Free some space on the disk and try again.",
    sqlite3.SQLITE_IOERR: "Check that the disk is connected and not full, and try again.",
    sqlite3.SQLITE_READONLY: _CHECK_ACCESS,
    sqlite3.SQLITE_CANTOPEN: _CHECK_ACCESS,
    sqlite3.SQLITE_PERM: _CHECK_ACCESS,
}


def file_address(path: PurePath) -> str:
    """The URI that opens a file without creating it.

    SQLite refuses hosts, so a UNC host stays in the path.
    """
    name = path.as_posix()
    return f"file://{'' if name.startswith('/') else '/'}{quote(os.fsencode(name), safe='/:')}?mode=rw"


def _connect(address: str) -> sqlite3.Connection:
    connection = sqlite3.connect(
        address, BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True
    )
    for pragma in ("foreign_keys = ON", "secure_delete = ON", "trusted_schema = OFF"):
        connection.execute(f"PRAGMA {pragma}")
    return connection


def version_of(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def migrate(connection: sqlite3.Connection) -> None:
    """Bring the file to the present version, as part of the transaction that is about to change it."""
    version = version_of(connection)
    for reached, script in enumerate(_MIGRATIONS[version:], version + 1):
        for statement in script.split(";"):  # executescript would commit the transaction first
            connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {reached}")
