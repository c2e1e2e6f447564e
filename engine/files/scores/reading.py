"""Reading scores of every form. Each result says in a note how it was read."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from engine.arrays import Floats
from engine.errors import InputError
from engine.files.attacks import BONA_FIDE, as_detector_scores, attacks_set_aside
from engine.files.remarks import collecting_remarks, remark
from engine.files.scores import matrices
from engine.files.scores.cells import Cells
from engine.files.scores.choices import Read, Reading, Unlabelled
from engine.files.scores.columns import interpret, named_columns, unlabelled
from engine.files.scores.forms import POSITIONAL, recognise
from engine.files.scores.keys import Key, key_form, read_key
from engine.files.scores.labels import LABEL, read_labels
from engine.files.scores.matrices import Matrix, is_array, read_named_arrays
from engine.files.scores.score_set import CLAIMED, Column, ScoreSet
from engine.files.tables import Table
from engine.progress import Progress, silent

BY_CONTENT = Reading()
_MOST_COUNTED = 200_000_000  # impostors in a histogram, each of which takes memory


def read_scores(path: Path | str, reading: Reading = BY_CONTENT, progress: Progress = silent) -> ScoreSet:
    """Read labelled scores from a table of trials, a matrix or an array.

    Parameters
    ----------
    path : Path or str
        Text, CSV, a spreadsheet, Parquet, JSON, or a NumPy or MATLAB file.
    reading : Reading
        Options for whatever cannot be recognised from the content.
    progress : callable
        Called with each step of reading. It can stop the work by raising an exception.

    Returns
    -------
    ScoreSet
        The trials, with `notes` that say how the file was read.

    Raises
    ------
    InputError
        If the file is damaged, has no labels, or could be read in more than one way.

    Examples
    --------
    >>> from engine import read_scores
    >>> with open("scores.csv", "w") as file:
    ...     print("label,score", "1,2.5", "0,-1.5", "0,0.25", sep="\\n", file=file)
    >>> scores = read_scores("scores.csv")
    >>> scores.scores.tolist(), scores.genuine.tolist()
    ([2.5, -1.5, 0.25], [True, False, False])
    """
    with collecting_remarks() as remarks:
        scores, how = (_from_arrays if is_array(path := Path(path)) else _from_text)(path, reading, progress)
    return with_reading_note(scores.noting(*remarks), f"{path.name}: {how}", reading)


def read_score_pair(
    genuine: Path | str, impostor: Path | str, reading: Reading = BY_CONTENT, progress: Progress = silent
) -> ScoreSet:
    """Read genuine and impostor scores from two files, as pyeer writes them.

    Parameters
    ----------
    genuine, impostor : Path or str
        Text files or arrays. Without a header, the score is the last value of each row.
    reading : Reading
        Options, of which `score_column`, `histogram` and `distances` matter most here.
    progress : callable
        Called with each step of reading. It can stop the work by raising an exception.

    Returns
    -------
    ScoreSet
        The impostor trials and then the genuine ones, without ids.

    Raises
    ------
    InputError
        If a file is damaged or holds no scores.

    Examples
    --------
    >>> import numpy as np
    >>> from engine import read_score_pair
    >>> np.savetxt("genuine.txt", [2.5, 1.5])
    >>> np.savetxt("impostor.txt", [-1.5, 0.25])
    >>> read_score_pair("genuine.txt", "impostor.txt").scores.tolist()
    [-1.5, 0.25, 2.5, 1.5]
    """
    genuine, impostor = Path(genuine), Path(impostor)
    with collecting_remarks() as notes:
        genuine_scores, impostor_scores = (
            _of_one_kind(path, reading, progress) for path in (genuine, impostor)
        )
    counts = bool(((impostor_scores >= 0) & (impostor_scores == impostor_scores.round())).all())
    if reading.histogram:
        if not counts or impostor_scores.sum() > _MOST_COUNTED:
            raise InputError(
                f"{impostor} is not a histogram of up to {_MOST_COUNTED:,} impostors. "
                "Its line k, from 0, must hold the whole number of those who scored k."
            )
        impostor_scores = np.repeat(
            np.arange(len(impostor_scores), dtype=np.float64), impostor_scores.astype(np.int64)
        )
    elif counts and _may_be_counts(genuine_scores, impostor_scores, impostor):
        doubt = f"Warning: if line k of {impostor.name} counts the impostors who scored k, add --histogram."
        notes.append(doubt)
    kind = "impostors' histogram" if reading.histogram else "impostors'"
    how = f"{genuine.name} was taken as the genuine scores, and {impostor.name} as the {kind}"
    return with_reading_note(ScoreSet.of(impostor_scores, genuine_scores).noting(*notes), how, reading)


def read_bare_scores(path: Path, reading: Reading, progress: Progress) -> Floats | None:
    """The scores of a file that is a single list of numbers, or None for any other file."""
    if is_array(path):
        scores = _numbers(path, read_named_arrays(path, "scores").get("scores"))
        return scores.ravel() if scores.size in scores.shape and not reading.score_column else None
    return _of_one_kind(path, reading, progress) if recognise(Table(path)).width == 1 else None


def with_reading_note(scores: ScoreSet, how: str, reading: Reading) -> ScoreSet:
    """Flip the sign of distances, and add a note that says `how` the trials were read and counts them."""
    if reading.distances:
        scores, how = scores.flipped(), f"{how}, as distances"
    genuine, failed = np.count_nonzero(scores.genuine), np.count_nonzero(np.isnan(scores.scores))
    failures = f", of which {failed:,} have no score" if failed else ""
    counts = f"{genuine:,} genuine and {len(scores) - genuine:,} impostor trials"
    return scores.noting(f"{how}. {counts}{failures}.")


def _may_be_counts(genuine: Floats, impostor: Floats, path: Path) -> bool:
    """Whether the impostor file may be a histogram.

    A histogram has about one line for each possible score, and its counts may far exceed every score.
    """
    highest = np.fmax.reduce(genuine)
    lines = len(np.trim_zeros(impostor, "b"))
    hinted = "count" in path.name.lower() or "hist" in path.name.lower()
    whole = bool((np.isnan(genuine) | (genuine == genuine.round())).all())
    return hinted or (whole and (lines <= 2 * highest + 2 or impostor.max() > 2 * highest))


def _of_one_kind(path: Path, reading: Reading, progress: Progress) -> Floats:
    """The scores of a file that holds only genuine or only impostor trials."""
    if is_array(path):
        return _numbers(path, read_named_arrays(path, "scores").get("scores")).ravel()
    form = recognise(Table(path))
    place = form.score_column(replace(reading, label_column=""), last_by_custom=True)
    remark(*form.notes, *[f"{path.name}: scores from {form.title(place)}."] * (form.width > 1))
    return Cells(form, place, [], progress).numbers


def _from_text(path: Path, reading: Reading, progress: Progress) -> Read:
    table, chosen = Table(path), reading.score_column or reading.label_column
    if not chosen and (matrix := matrices.read_text_matrix(table, certain=bool(reading.row_labels))):
        return _from_matrix(matrix, reading, progress)
    form = recognise(table)
    place, qualities = form.score_column(reading), form.qualities(reading)
    named = reading.key or reading.label_column or {LABEL, CLAIMED} & set(form.names)
    if not (named or form.width in POSITIONAL or set(form.label_candidates()) - {place}):
        raise unlabelled(form)
    # Stored as text, a second column of fractions would double the memory, so drop it unless it may be ids.
    is_bob_layout = form.width in POSITIONAL and place == form.width - 1 and not named
    measures = {at for at in form.places if at != place and form.is_measure(at)}
    unused = {at for at in measures - qualities if not re.match("label$|probe_|bio_", form.names[at])}
    unused = set() if is_bob_layout or (reading.label_column and not reading.key) else unused
    wanted = [at for at in form.places if at not in {place, *unused} and not form.is_index(at)]
    cells = Cells(form, place, wanted, progress)
    aside = {form.names[at]: cells.texts.pop(at) for at in wanted if at in qualities & measures}
    if reading.key is None:
        scores, labels = interpret(cells, reading.label_column)
    else:
        key = _key(Path(reading.key), reading, progress)
        scores, labels = key.label(path, cells.numbers, named_columns(cells), bool(form.layout.header))
    scores = replace(scores, columns={**scores.columns, **aside}, notes=(*form.notes, *scores.notes))
    with_attacks = as_detector_scores if BONA_FIDE in form.header else attacks_set_aside
    return with_attacks(path, scores), f"scores from {form.title(place)}, {labels}"


def _key(file: Path, reading: Reading, progress: Progress) -> Key:
    if is_array(file):
        return _array_key(file, read_named_arrays(file, "labels").get("labels", [""]))
    return read_key(key_form(Table(file)), reading.label_column, progress)


def _from_arrays(path: Path, reading: Reading, progress: Progress) -> Read:
    arrays = read_named_arrays(path, name := reading.score_column or "scores", *matrices.ARRAYS)
    if {"genuine", "impostor"} <= arrays.keys():
        kinds = _numbers(path, arrays["impostor"]), _numbers(path, arrays["genuine"])
        return ScoreSet.of(*kinds), "the arrays genuine and impostor"
    scores, labels = _numbers(path, arrays.get(name)), arrays.get("labels")
    if scores.ndim == 2 and min(scores.shape) > 1:
        if labels is not None and labels.shape == scores.shape:
            return Matrix(path, scores).masked(_array_key(path, labels))
        sides = (arrays.get(name, labels) for name in ("row_labels", "column_labels"))
        rows, columns = (None if side is None else matrices.as_names(side) for side in sides)
        return _from_matrix(Matrix(path, scores, rows, columns), reading, progress)
    if scores.size != max(scores.shape):
        raise InputError(f"{path} holds an array of shape {scores.shape}. Give a list or a matrix of scores.")
    if reading.key is not None:
        return _key(Path(reading.key), reading, progress).label(path, scores.ravel(), {})
    if labels is None:
        remedy = "Give the list of trials with --key, or give it together with the file of the other kind."
        raise Unlabelled(f"{path} has {scores.size} scores, and no labels. {remedy}", path)
    return _array_key(path, labels).label(path, scores.ravel(), {})


def _from_matrix(matrix: Matrix, reading: Reading, progress: Progress) -> Read:
    """Label a matrix. The key may say who is in each row, give a label for each cell, or list the trials."""
    key, scores = reading.key and Path(reading.key), matrix.scores
    files = reading.row_labels or key, reading.column_labels
    rows, columns = (matrices.read_names(Path(file)) if file else [] for file in files)
    of_trials = len(rows) != len(scores) or (matrix.rows and len(rows[0].replace(",", " ").split()) > 1)
    if key is None or reading.row_labels or not of_trials:
        return matrix.labelled(rows, columns)
    listed = _key(key, reading, progress)
    return matrix.masked(listed) if is_array(key) and len(rows) == scores.size else matrix.listed(listed)


def _numbers(path: Path, scores: np.ndarray | None) -> Floats:
    if scores is None or scores.dtype.kind not in "iuf" or not scores.size:
        raise InputError(
            f"{path} holds no array of numbers called scores. Name the array with --score-column. "
            "Embeddings go to liv evaluate --embeddings."
        )
    return scores.astype(np.float64)


def _array_key(path: Path, labels: ArrayLike) -> Key:
    distinct, codes = np.unique(np.ravel(labels), return_inverse=True)
    column = Column(codes, pa.array(matrices.as_names(distinct)))
    genuine = read_labels(column, lambda row, problem: InputError(f"{path}, entry {row + 1}: {problem}"))
    return Key(path, ScoreSet(np.zeros(len(genuine)), genuine))
