"""Scores of every row against every column, from text or from an array, and other arrays of scores."""

import re
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import scipy.io

from engine.arrays import Floats
from engine.errors import InputError
from engine.files import tables
from engine.files.guard import note_inputs
from engine.files.names import case_twins, first_spellings, name_keys, unclear_case
from engine.files.npy import parse_array, read_array
from engine.files.scores.choices import ChoiceNeeded
from engine.files.scores.labels import meaning
from engine.files.scores.score_set import CLAIMED, MODEL, PRESENTED, PROBE_KEY, Column, ScoreSet
from engine.files.table_files import TableFile, matlab_variables

_WIDEST_TABLE = 8  # with more columns of numbers alone, rows are no trials
_LINES_LOOKED_AT, _MOST_TITLES = 20, 3
_ARRAYS = {"scores", "labels", "row_labels", "column_labels", "genuine", "impostor"}


@dataclass(frozen=True, eq=False)
class Matrix:
    """Rows are probes, and columns are enrolled. Names are None where the file has none."""

    path: Path
    scores: Floats
    rows: Sequence[str] | None = None
    columns: Sequence[str] | None = None

    def sides(self) -> dict[str, Column]:
        """Of every cell, row by row: the names of its column and row, or else their numbers."""
        height, width = self.scores.shape
        rows = self.rows or [f"row {n + 1}" for n in range(height)]
        columns = self.columns or [f"column {n + 1}" for n in range(width)]
        probes, models = np.divmod(np.arange(height * width, dtype=np.int32), width)
        return {MODEL: Column.of(columns).take(models), PROBE_KEY: Column.of(rows).take(probes)}

    def labelled(self, rows: Sequence[str] | None, columns: Sequence[str] | None) -> tuple[ScoreSet, str]:
        """The trials, given who is in each row and column, and how they were found."""
        shape, given = self.scores.shape, (rows or self.rows or (), columns or rows or self.columns or ())
        exact = first_spellings([*given[0], *given[1]], keep_case=True)
        for twins in case_twins({exact[name] for name in given[0]} & {exact[name] for name in given[1]})[:1]:
            if given[0] != given[1] or all(given[0].count(name) > 1 for name in twins):
                raise unclear_case(self.path, sorted(twins), "each has genuine trials of its own")
        spelling = first_spellings(exact)
        people = [[spelling[name] for name in side] for side in given]
        if not people[0] or not set(people[0]) & set(people[1]):
            raise ChoiceNeeded(
                f"{self.path} is a matrix of {shape[0]} × {shape[1]} scores without labels. "
                "Give who is in each row and column with --row-labels and --column-labels, or give a --key.",
                self.path,
            )
        if tuple(map(len, people)) != shape:
            raise InputError(
                f"{self.path} has {shape[0]} rows and {shape[1]} columns, for {len(people[0])} and "
                f"{len(people[1])} labels. Give one for each, with --row-labels and --column-labels."
            )
        who = Matrix(self.path, self.scores, *people).sides()
        named = (self if rows else Matrix(self.path, self.scores)).sides()
        both = {**named, CLAIMED: who[MODEL], PRESENTED: who[PROBE_KEY]}
        trials = ScoreSet(self.scores.ravel(), both[CLAIMED].equals(both[PRESENTED]), both)
        if list(people[0]) != list(people[1]) or len(set(people[0])) == shape[0]:
            enrolled = set(people[1])
            strangers = [name for name in people[0] if name not in enrolled]
            if strangers and re.fullmatch(r"(?i)(grand )?(totals?|sum|mean|average):?", strangers[-1]):
                raise InputError(f"The row {strangers[-1]} of {self.path} is no probe. Remove it.")
            lone = [
                f"; no column is of {len(strangers)} rows, the last being {last}" for last in strangers[-1:]
            ]
            return trials, f"genuine where a row's label equals a column's{''.join(lone)}"
        return self.without_self_comparisons(trials, "genuine where a row's label equals a column's")

    def without_self_comparisons(self, trials: ScoreSet, words: str) -> tuple[ScoreSet, str]:
        """Where one set of samples was compared with itself."""
        size, diagonal = len(self.scores), self.scores.diagonal()
        tolerance = 1e-5 * np.nanmax(abs(self.scores), initial=0, where=np.isfinite(self.scores))
        if np.allclose(self.scores, self.scores.T, 0, tolerance, equal_nan=True):
            return trials.take(
                np.tri(size, k=-1, dtype=bool).ravel()
            ), f"{words}; symmetric, so each pair once"
        best = (diagonal >= np.fmax.reduce(self.scores, 1)).all() or (
            diagonal <= np.fmin.reduce(self.scores, 1)
        ).all()
        if best or np.allclose(diagonal, diagonal[0], 0, tolerance, equal_nan=True):
            return trials.take(~np.eye(size, dtype=bool).ravel()), f"{words}; without the diagonal"
        return trials, f"{words}; with the diagonal"


def is_array(path: Path) -> bool:
    """A MATLAB file is one if its variables have the names of an `.npz`'s arrays, and otherwise a table."""
    if path.suffix.lower() == ".mat":
        with suppress(Exception):  # the reader of tables names the fault
            return {name for name, _, _ in scipy.io.whosmat(path)} <= _ARRAYS
    return path.suffix.lower() in (".npy", ".npz")


def read_named_arrays(path: Path, *names: str) -> dict[str, Any]:
    """Those of the `names` that an `.npz` has, or without names all. A lone array goes by the first."""
    try:
        note_inputs(path)
        if path.suffix.lower() == ".npy":
            return {(*names, "")[0]: parse_array(path.read_bytes(), path.name)}
        if path.suffix.lower() == ".mat":
            found = {
                name: np.atleast_1d(value) for name, value in matlab_variables(path.read_bytes()).items()
            }
            return dict(zip(names, found.values(), strict=False)) if len(found) == 1 and names else found
        with zipfile.ZipFile(path) as archive:
            held = [name.removesuffix(".npy") for name in archive.namelist()]
            arrays = {name: read_array(archive, name) for name in names or held if name in held}
            return {names[0]: read_array(archive, held[0])} if len(held) == 1 and names else arrays
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}. Check the path.") from error
    except (ValueError, TypeError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{path} is damaged, or holds pickled objects ({error}). Save plain arrays."
        ) from error


def read_names(path: Path) -> list[str]:
    """One for each line, or for each entry of an array."""
    if is_array(path):
        return as_names(read_named_arrays(path, "labels").get("labels", np.empty(0)))
    with (file := TableFile(path)).open() as text:
        names = (line.strip('" \t\n\ufeff') for line in islice(text, 1 - file.first_line, None))
        return [name for name in names if name and not name.startswith("# ")]


def as_names(array: np.ndarray) -> list[str]:
    values = (
        each.decode(errors="replace") if isinstance(each, bytes) else each for each in array.ravel().tolist()
    )
    return [f"{each:.15g}" if isinstance(each, float) else str(each) for each in values]


def read_text_matrix(table: tables.Table, *, certain: bool) -> Matrix | None:
    """Numbers, with or without names above and before them. Unless `certain`, None if it may be a table."""
    for titles, (separator, head) in product(range(_MOST_TITLES + 1), table.heads.items()):
        above, rows = head[:titles], [cells for _, cells in head[titles:_LINES_LOOKED_AT]]
        rows = [cells[:-1] for cells in rows] if not any(cells[-1] for cells in rows) else rows
        titled = all(len(tables.without_empty_end(cells)) == 1 and not _numeric(cells) for _, cells in above)
        if titled and len(rows) > 1 and (shape := _shape(rows, certain)):
            header, named = shape
            start = head[titles + (bool(header) or not table.first_line)][0]
            layout = tables.TableLayout(separator, len(rows[1]), start)
            reader, names, blocks = tables.NumberReader(table.path, "the score"), [], []
            for lines, columns in table.blocks(layout):
                names += columns[0].tolist()
                numbers = reader.read(pa.concat_arrays(columns[named:]), np.tile(lines, layout.width - named))
                blocks.append(numbers.reshape(-1, len(lines)).T)
            return Matrix(table.path, np.concatenate(blocks), names if named else None, header or None)
    if certain:
        raise InputError(
            f"{table.path} is no matrix. Give a row of scores for each probe, all of one length."
        )
    return None


def _shape(lines: Sequence[list[str]], certain: bool) -> tuple[list[str], bool] | None:
    """The names of the columns, and whether each row starts with a name."""
    first, *rows = lines
    width, starts = len(rows[0]), [row[0] for row in rows]
    numeric = any(len(row) == width and _numeric(row[1:]) for row in rows[:3])
    if width < 2 or len(first) not in (width - 1, width) or not numeric:
        return None
    header = first[1 - width :]
    cornered = len(first) < width or not first[0]
    whole = not any((tables.parse_number(name) or 0) % 1 for name in header)
    crossing = (cornered or not _numeric(first[:1])) and whole and _share_a_name(header, starts)
    labels = (all(meaning(row[at]) is not None for row in rows if len(row) > at) for at in range(1, width))
    wide = width > _WIDEST_TABLE and "score" not in map(str.lower, first)
    if (crossing and (wide or not any(labels))) or (cornered and (certain or wide)):
        return header, True
    if len(first) == width and (certain or (wide and _numeric([*first, *starts]))):
        named = not _numeric(starts)
        return [] if _numeric(first[named:]) else first[named:], named
    return None


def _numeric(cells: Sequence[str]) -> bool:
    return all(tables.parse_number(cell) is not None for cell in cells)


def _share_a_name(some: Sequence[str], others: Sequence[str]) -> bool:
    return not set(name_keys(some).values()).isdisjoint(name_keys(others).values())
