"""A user's own vectors for the pictures of a database: an `.npz` with the arrays `paths` and `vectors`.

For a list of pairs or IJB, an `.npy` of vectors in the list's order is accepted too.
"""

import zipfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from engine.arrays import Floats
from engine.errors import InputError
from engine.files.databases.lists import bare_key
from engine.files.databases.protocol import name_some
from engine.files.npy import read_array
from engine.files.scores.matrices import read_named_arrays

_REMEDY = "Write it with np.savez(file, paths=np.array(paths, dtype=str), vectors=vectors)."


@dataclass(frozen=True, eq=False)
class Embeddings:
    file: Path
    paths: Sequence[str]
    vectors: Floats
    """One row for each path, shape (n, d)."""

    def of(self, keys: Sequence[str]) -> tuple[dict[str, Floats], dict[str, str]]:
        """The vector of each listed picture by its key, and the reason for each key that has none.

        The file's paths may differ from the list's in their extension, and may have extra leading folders.
        """
        wanted = {bare_key(key) for key in keys}
        matches_by_key: dict[str, list[tuple[int, int]]] = {}
        for row, path in enumerate(self.paths):
            parts = bare_key(path).split("/")
            endings = ((depth, "/".join(parts[depth:])) for depth in range(len(parts)))
            if match := next((each for each in endings if each[1] in wanted), None):
                matches_by_key.setdefault(match[1], []).append((match[0], row))
        vectors, failures = {}, {}
        for key in keys:
            if (vector := self._matching_vector(key, matches_by_key.get(bare_key(key), []))) is None:
                failures[key] = f"{self.file.name} has no vector for it."
            elif not np.isfinite(vector).all() or not vector.any():
                failures[key] = f"Its vector in {self.file.name} is zero or not finite."
            else:
                vectors[key] = vector
        if not vectors:
            raise InputError(
                f"{self.file} has no usable vector for any listed picture. The lists have {name_some(keys)}; "
                f"the file has {name_some(self.paths)}. Write the paths as the lists do."
            )
        return vectors, failures

    def _matching_vector(self, key: str, matches: Sequence[tuple[int, int]]) -> Floats | None:
        """The vector of the closest match, or None. Each match is (extra leading folders, row)."""
        exact = [row for _, row in matches if self.paths[row] == key]
        rows = exact or [row for depth, row in matches if not depth] or [row for _, row in matches]
        if any(
            not np.array_equal(self.vectors[row], self.vectors[rows[0]], equal_nan=True) for row in rows[1:]
        ):
            paths = name_some([self.paths[row] for row in rows])
            raise InputError(f"{self.file} has different vectors for {key}: {paths}. Keep one of them.")
        return self.vectors[rows[0]] if rows else None


def holds_embeddings(file: Path) -> bool:
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(file) as archive:
        return {"paths.npy", "vectors.npy"} <= set(archive.namelist())
    return False


def read_embeddings(file: Path, order: Sequence[str] = ()) -> Embeddings:
    """Read an `.npz`, or an `.npy` whose rows belong to the picture keys in `order`."""
    if file.suffix.lower() != ".npy":
        return _checked(file, *_with_paths(file))
    if not order:
        raise InputError(f"{file} has no paths, which only a list of pairs or IJB can do without. {_REMEDY}")
    vectors, places = read_named_arrays(file, "vectors")["vectors"], {key: n for n, key in enumerate(order)}
    if vectors.shape[:1] != (len(order),):
        raise InputError(
            f"{file} has the shape {vectors.shape}. Give a row for each of the list's {len(order)} pictures."
        )
    whole = _checked(file, order, vectors)
    return Embeddings(file, list(places), whole.vectors[list(places.values())])


def _with_paths(file: Path) -> tuple[list[str], Floats]:
    try:
        with zipfile.ZipFile(file) as archive:
            names = [name.removesuffix(".npy") for name in archive.namelist()]
            if not {"paths", "vectors"} <= set(names):
                raise InputError(f"{file} needs paths and vectors, and has {name_some(names, 6)}. {_REMEDY}")
            paths, vectors = read_array(archive, "paths"), read_array(archive, "vectors")
            texts = [
                each.decode() if isinstance(each, bytes) else str(each) for each in paths.ravel().tolist()
            ]
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror or error}. Check the path.") from error
    except (ValueError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{file} is not an .npz of plain arrays ({error}); pickles are never read. {_REMEDY}"
        ) from error
    return texts, vectors


def _checked(file: Path, texts: Sequence[str], vectors: Floats) -> Embeddings:
    if vectors.ndim < 2 or len(vectors) != len(texts) or not vectors.size or vectors.dtype.kind not in "iuf":
        raise InputError(
            f"{file} has {len(texts)} paths, and vectors of shape {vectors.shape} and type {vectors.dtype}. "
            "Give one row of numbers for each path."
        )
    return Embeddings(file, texts, vectors.reshape(len(vectors), -1))
