"""Writing score files that Idiap's Bob reads."""

import re
from pathlib import Path

import numpy as np

from engine.files.atomic import replacing
from engine.files.attacks import with_attack_rows
from engine.files.scores.score_set import CLAIMED, MODEL, PRESENTED, PROBE, PROBE_KEY, SCORE, Column, ScoreSet
from engine.files.tables import as_text_cell

_ROWS_AT_ONCE = 100_000


def write_scores(path: Path | str, scores: ScoreSet) -> None:
    """Write trials as the CSV that Idiap's Bob reads, whole or not at all.

    Parameters
    ----------
    path : Path or str
        The file to write or replace.
    scores : ScoreSet
        The trials, with any attacks. If they have no subject ids, they get placeholders that are equal in
        genuine trials only.

    Raises
    ------
    StorageError
        If the file cannot be written.

    Examples
    --------
    >>> from engine import ScoreSet, read_scores, write_scores
    >>> write_scores("scores.csv", ScoreSet.of(impostor=[-2.0, 0.5], genuine=[3.0]))
    >>> read_scores("scores.csv").genuine.tolist()
    [False, False, True]
    """
    columns = _with_bob_columns(scores := with_attack_rows(scores))
    with replacing(Path(path)) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        file.write(",".join([*map(_cell, columns), SCORE]) + "\n")
        for start in range(0, len(scores), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            cells = [_cells(column, rows) for column in columns.values()]
            numbers = map(repr, scores.scores[rows].tolist())
            file.write("\n".join(map(",".join, zip(*cells, numbers, strict=True))) + "\n")


def write_labelled_scores(path: Path, scores: ScoreSet) -> None:
    """Write rows of a label (1 or -1) and a score, the two-column format of bob.measure."""
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        for start in range(0, len(scores), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            labels = np.where(scores.genuine[rows], 1, -1).tolist()
            file.writelines(map("{} {!r}\n".format, labels, scores.scores[rows].tolist()))


def _with_bob_columns(scores: ScoreSet) -> dict[str, Column]:
    columns = dict(scores.columns)
    if not {CLAIMED, PRESENTED} <= columns.keys():
        kinds = Column.of(["claimed", "other"])
        columns[CLAIMED] = kinds.take(np.zeros(len(scores), np.int8))
        columns[PRESENTED] = kinds.take((~scores.genuine).astype(np.int8))
    probe = columns.get(PROBE) or columns.get(PROBE_KEY) or columns[PRESENTED]
    stand_ins = {CLAIMED: columns[CLAIMED], MODEL: columns[CLAIMED], PRESENTED: probe, PROBE: probe}
    return {**stand_ins, PROBE_KEY: probe, **columns}


def _cells(column: Column, rows: slice) -> list[str]:
    used, places = np.unique(column.codes[rows], return_inverse=True)
    return np.array([_cell(text) for text in column.labels.take(used).tolist()], object)[places].tolist()


def _cell(text: str) -> str:
    cell = as_text_cell(re.sub(r"[\r\n]", " ", text))
    return '"{}"'.format(cell.replace('"', '""')) if re.search(r'^#|[,;"\t]', cell) else cell
