"""A disk cache of arrays, keyed by a hash of their inputs. Any entry may be deleted at any time."""

import hashlib
import os
import shutil
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.errors import StorageError
from engine.files.atomic import replacing, tidy
from engine.files.locations import cache_folder
from engine.files.npy import read_arrays

VERSION = 2
"""Part of the folder's name, so that versions never read each other's entries."""
LIMIT_BYTES = 8 << 30
_CONTENTS = "contents digest"
"""The array that holds a digest of the key and the arrays' names.

A zip has a checksum for each array, but none for the list of arrays.
"""

Entry = Mapping[str, NDArray[Any]]


def digest(*parts: object) -> str:
    """A key for bytes, arrays, and values that `repr` tells apart."""
    hashed = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            hashed.update(f"{part.dtype.str}{part.shape}".encode())
            part = part.tobytes()
        content = part if isinstance(part, bytes) else ascii(part).encode()
        hashed.update(b"%d:" % len(content))
        hashed.update(content)
    return hashed.hexdigest()[:32]


def _root(version: int = VERSION) -> Path:
    return cache_folder() / f"evaluation-{version}"


@dataclass(frozen=True)
class Cache:
    """A folder of entries, which any number of threads and processes may share."""

    folder: Path

    @classmethod
    def named(cls, name: str) -> "Cache":
        return cls(_root() / name)

    def get(self, key: str) -> Entry | None:
        """None if the entry is missing or damaged."""
        path = self.folder / f"{key}.npz"
        try:
            with zipfile.ZipFile(path) as archive:
                entry = read_arrays(archive)
        except Exception:  # a damaged header can send `zipfile` into any of its decoders
            return None
        if str(entry.pop(_CONTENTS, "")) != digest(key, *sorted(entry)):
            return None
        with suppress(OSError):
            os.utime(path)
        return entry

    def put(self, key: str, entry: Mapping[str, Any]) -> None:
        """Store an entry. A full or read-only disk is ignored, so that the work continues uncached."""
        with suppress(StorageError), replacing(self.folder / f"{key}.npz", tidy_first=False) as scratch:
            np.savez(scratch, **{**entry, _CONTENTS: digest(key, *sorted(entry))})

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


def erase() -> None:
    """Remove every version's entries. Keys are hashes, so one person's entries cannot be singled out."""
    for root in cache_folder().glob("evaluation-*"):
        shutil.rmtree(root, ignore_errors=True)


def trim(limit: int = LIMIT_BYTES) -> None:
    """Remove the entries that were used longest ago, until the rest fit into `limit` bytes."""
    entries = []
    for earlier in range(1, VERSION):
        shutil.rmtree(_root(earlier), ignore_errors=True)
    for folder in _root().glob("*"):
        tidy(folder)
    for path in _root().glob("*/*"):
        with suppress(OSError):
            status = path.stat()
            entries.append((status.st_mtime_ns, status.st_size, path))
    total_bytes = 0
    for _, size, path in sorted(entries, reverse=True):
        total_bytes += size
        if total_bytes > limit:
            with suppress(OSError):
                path.unlink()
