"""Reading score matrices from text or arrays, and reading NumPy and MATLAB files of scores."""

import io
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, product
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
import pyarrow as pa
import scipy.io

from engine.arrays import Floats
from engine.errors import InputError
from engine.files import tables
from engine.files.names import name_keys
from engine.files.npy import parse_array, read_array
from engine.files.scores.choices import ChoiceNeeded, Read
from engine.files.scores.keys import Key
from engine.files.scores.labels import label_meaning
from engine.files.scores.score_set import CLAIMED, MODEL, PRESENTED, PROBE_KEY, Column, ScoreSet
from engine.files.scores.sides import same_people
from engine.files.table_files import TableFile, matlab_variables, read_bytes

_WIDEST_TABLE = 8  # a file with more columns, all numeric, is taken as a matrix
_LINES_LOOKED_AT, _MOST_TITLES = 20, 3
ARRAYS = ("scores", "labels", "row_labels", "column_labels", "genuine", "impostor")


@dataclass(frozen=True, eq=False)
class Matrix:
    """Rows are probes, and columns are enrolled. Names are None where the file has none."""

    path: Path
    scores: Floats
    rows: Sequence[str] | None = None
    columns: Sequence[str] | None = None

    def __str__(self) -> str:
        return "a matrix of {} probes by {} enrolled".format(*self.scores.shape)

    def sides(self) -> dict[str, Column]:
        """The template and probe of each cell, row by row: its column's and row's names or numbers."""
        height, width = self.scores.shape
        rows = self.rows or [f"row {n + 1}" for n in range(height)]
        columns = self.columns or [f"column {n + 1}" for n in range(width)]
        probes, models = np.divmod(np.arange(height * width, dtype=np.int32), width)
        return {MODEL: Column.of(columns).take(models), PROBE_KEY: Column.of(rows).take(probes)}

    def labelled(self, rows: Sequence[str] | None, columns: Sequence[str] | None) -> Read:
        """Make trials, given who is in each row and column."""
        shape, people = self.scores.shape, (rows or self.rows or (), columns or rows or self.columns or ())
        probes, enrolled = (list(map(name_keys(side).get, side)) for side in people)
        if (known := set(enrolled)).isdisjoint(probes):
            remedy = "Give who is in each row and column with --row-labels and --column-labels, or a --key."
            raise ChoiceNeeded(f"{self.path} is {self}, without labels. {remedy}", self.path)
        if (len(probes), len(enrolled)) != shape:
            sizes = f"{shape[0]} rows and {shape[1]} columns, for {len(probes)} and {len(enrolled)} labels"
            raise InputError(f"{self.path} has {sizes}. Give one each in --row-labels and --column-labels.")
        who, how = Matrix(self.path, self.scores, *people).sides(), ""
        sides = (self if rows else Matrix(self.path, self.scores)).sides()
        sides |= {CLAIMED: who[MODEL], PRESENTED: who[PROBE_KEY]}
        trials = ScoreSet(self.scores.ravel(), np.zeros(self.scores.size, bool), sides)
        if probes == enrolled and len(known) < len(probes):
            trials, how = self._without_self_comparisons(trials)
        elif strangers := [name for name, key in zip(people[0], probes, strict=True) if key not in known]:
            if re.fullmatch(r"(?i)(grand )?(totals?|sum|mean|average):?", strangers[-1]):
                raise InputError(
                    f"The row {strangers[-1]} of {self.path} is a summary, not a probe. Remove it."
                )
            how = f"; rows whose label is in no column: {len(strangers)}, the last being {strangers[-1]}"
        one, other, notes = same_people(self.path.name, trials.columns[CLAIMED], trials.columns[PRESENTED])
        sides = {**trials.columns, CLAIMED: one, PRESENTED: other}
        trials = ScoreSet(trials.scores, one.equals(other), sides, tuple(notes))
        return trials, f"{self}, genuine where a row's label equals a column's{how}"

    def listed(self, key: Key) -> Read:
        """Make trials from a key that lists the cells, by name if both axes have names, else in order."""
        named = self.sides() if self.rows and self.columns else {}
        trials, how = key.label(self.path, self.scores.ravel(), named)
        return replace(trials, columns=trials.columns or self.sides()), f"{self}, {how}"

    def masked(self, key: Key) -> Read:
        """Make trials from a key that is an array with a label for each cell."""
        (trials, how), mask = self.listed(key), key.trials.genuine.reshape(self.scores.shape)
        of_itself = np.array_equal(mask, mask.T) and mask.diagonal().all() and mask.sum() > len(mask)
        trials, words = self._without_self_comparisons(trials) if of_itself else (trials, "")
        return trials, how + words

    def _without_self_comparisons(self, trials: ScoreSet) -> Read:
        """For a set compared with itself, drop mirrored pairs, and a diagonal that holds self-comparisons."""
        scores, size, diagonal = self.scores, len(self.scores), self.scores.diagonal()
        tolerance = 1e-5 * np.nanmax(abs(scores), initial=0, where=np.isfinite(scores))
        if np.allclose(scores, scores.T, 0, tolerance, equal_nan=True):
            return trials.take(np.tri(size, k=-1, dtype=bool).ravel()), "; symmetric, so each pair once"
        best = (diagonal >= np.fmax.reduce(scores, 1)).all() or (diagonal <= np.fmin.reduce(scores, 1)).all()
        if best or np.allclose(diagonal, diagonal[0], 0, tolerance, equal_nan=True):
            return trials.take(~np.eye(size, dtype=bool).ravel()), "; without the diagonal"
        return trials, "; with the diagonal"


def is_array(path: Path) -> bool:
    """Whether a file holds arrays and not a table.

    A MATLAB file does if all its variables are in `ARRAYS`.
    """
    if path.suffix.lower() == ".mat":
        with suppress(Exception):  # the table reader will report the damage
            return {name for name, _, _ in scipy.io.whosmat(path)} <= set(ARRAYS)
    return path.suffix.lower() in (".npy", ".npz")


def read_named_arrays(path: Path, *names: str) -> dict[str, Any]:
    """The arrays with these `names`, or all if none are given. A file's only array gets the first name."""
    content, suffix = read_bytes(path), path.suffix.lower()
    try:
        if suffix == ".npz":
            archive = ZipFile(io.BytesIO(content))
            stored_names = [name.removesuffix(".npy") for name in archive.namelist()]
            if len(stored_names) > 1:
                return {
                    name: read_array(archive, name) for name in names or stored_names if name in stored_names
                }
            content = archive.read(archive.namelist()[0])
        arrays = matlab_variables(content) if suffix == ".mat" else {"": parse_array(content, "the array")}
    except Exception as error:  # each library has errors of its own for a damaged file
        raise InputError(f"{path} is damaged, or has pickled objects: {error}. Save plain arrays.") from error
    keys = names[:1] if len(arrays) == 1 and names else arrays
    return dict(zip(keys, map(np.atleast_1d, arrays.values()), strict=True))


def read_names(path: Path) -> list[str]:
    """Read a name from each line of a text file, or from each entry of an array."""
    if is_array(path):
        return as_names(read_named_arrays(path, "labels").get("labels", np.empty(0)))
    with (file := TableFile(path)).open() as text:
        names = (line.strip('" \t\n\ufeff') for line in islice(text, 1 - file.first_line, None))
        return [name for name in names if name and not name.startswith("# ")]


def as_names(array: np.ndarray) -> list[str]:
    values = (x.decode(errors="replace") if isinstance(x, bytes) else x for x in array.ravel().tolist())
    return [f"{each:.15g}" if isinstance(each, float) else str(each) for each in values]


def read_text_matrix(table: tables.Table, *, certain: bool) -> Matrix | None:
    """Read a matrix with optional row and column names. Unless `certain`, None if it may be a table."""
    for titles, (separator, head) in product(range(_MOST_TITLES + 1), table.heads.items()):
        above, rows = head[:titles], [cells for _, cells in head[titles:_LINES_LOOKED_AT]]
        rows = [cells[:-1] for cells in rows] if not any(cells[-1] for cells in rows) else rows
        titled = all(len(tables.without_empty_end(cells)) == 1 and not _numeric(cells) for _, cells in above)
        if titled and len(rows) > 1 and (shape := _matrix_layout(rows, certain)):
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
        raise InputError(f"{table.path} is not a matrix. Give equally long rows of scores, one per probe.")
    return None


def _matrix_layout(lines: Sequence[list[str]], certain: bool) -> tuple[list[str], bool] | None:
    """The column names, and whether each row starts with a name. None if the lines are not a matrix."""
    first, *rows = lines
    width, starts = len(rows[0]), [row[0] for row in rows]
    numeric = any(len(row) == width and _numeric(row[1:]) for row in rows[:3])
    if width < 2 or len(first) not in (width - 1, width) or not numeric:
        return None
    header = first[1 - width :]
    empty_corner = len(first) < width or not first[0]
    whole = not any((tables.parse_number(name) or 0) % 1 for name in header)
    shared = set(name_keys(header).values()) & set(name_keys(starts).values())
    names_recur = (empty_corner or not _numeric(first[:1])) and whole and shared
    labels = (
        all(label_meaning(row[at]) is not None for row in rows if len(row) > at) for at in range(1, width)
    )
    wide = width > _WIDEST_TABLE and "score" not in map(str.lower, first)
    if (names_recur and (wide or not any(labels))) or (empty_corner and (certain or wide)):
        return header, True
    if len(first) == width and (certain or (wide and _numeric([*first, *starts]))):
        named = not _numeric(starts)
        return [] if _numeric(first[named:]) else first[named:], named
    return None


def _numeric(cells: Sequence[str]) -> bool:
    return all(tables.parse_number(cell) is not None for cell in cells)
