"""The first rows of a score file, for a user who is to choose its columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from engine.files.scores.forms import recognise
from engine.files.scores.matrices import is_array, read_named_arrays
from engine.files.tables import Table

_MOST_ROWS, _MOST_COLUMNS = 30, 60


@dataclass(frozen=True)
class Preview:
    headings: Sequence[str]
    """Each column's heading, or "" if it has none."""
    rows: Sequence[Sequence[str]]
    choices: Sequence[str]
    """Each column's name or number, as a `Reading` takes it. Empty for a single array."""


def preview(path: Path) -> Preview:
    if not is_array(path):
        form = recognise(Table(path))
        header, rows = form.header[:_MOST_COLUMNS], [row[:_MOST_COLUMNS] for row in form.rows[:_MOST_ROWS]]
        return Preview(header, rows, [name or str(place) for place, name in enumerate(header, 1)])
    arrays = read_named_arrays(path)
    if len(arrays) == 1 and (matrix := next(iter(arrays.values()))).ndim == 2:
        corner = matrix[:_MOST_ROWS, :_MOST_COLUMNS].astype(str)
        return Preview([""] * corner.shape[1], corner.tolist(), [])
    columns = [array.ravel()[:_MOST_ROWS].astype(str).tolist() for array in arrays.values()]
    return Preview([*arrays], [*zip_longest(*columns, fillvalue="")], [*arrays] if len(arrays) > 1 else [])
