"""Reading scores of every form. Each result says in a note how it was read."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from engine.arrays import Floats
from engine.errors import InputError
from engine.files.scores import matrices
from engine.files.scores.cells import read_cells
from engine.files.scores.choices import Reading, Unlabelled
from engine.files.scores.columns import interpret, named_columns, unlabelled
from engine.files.scores.forms import POSITIONAL, ScoreForm, recognise
from engine.files.scores.keys import Key, key_form, read_key
from engine.files.scores.labels import LABEL, meaning
from engine.files.scores.matrices import Matrix, is_array, read_named_arrays
from engine.files.scores.score_set import CLAIMED, Column, ScoreSet
from engine.files.scores.sides import sides_of
from engine.files.tables import Table
from engine.progress import Progress, silent

BY_CONTENT = Reading()
_ATTACK = "probe_attack_type"
_NO_ATTACK = ("", "nan", "none")
_MOST_COUNTED = 200_000_000  # impostors in a histogram, each of which takes memory

Read = tuple[ScoreSet, str]
"""The trials, and how they were read."""


def read_scores(path: Path | str, reading: Reading = BY_CONTENT, progress: Progress = silent) -> ScoreSet:
    """Read a table of trials, a matrix or an array. What could be read in two ways is refused."""
    path = Path(path)
    if is_array(path):
        scores, how = _from_arrays(path, reading, progress)
    else:
        table, chosen = Table(path), reading.score_column or reading.label_column
        if not chosen and (
            matrix := matrices.read_text_matrix(table, certain=reading.row_labels is not None)
        ):
            scores, how = _from_matrix(matrix, reading, progress)
        else:
            scores, how = _from_table(recognise(table), reading, progress)
    return told(scores, f"{path.name}: {how}", reading)


def read_score_pair(
    genuine: Path | str, impostor: Path | str, reading: Reading = BY_CONTENT, progress: Progress = silent
) -> ScoreSet:
    """Read pyeer's two files, in which the score is the last value of each row."""
    genuine, impostor = Path(genuine), Path(impostor)
    (true, true_notes), (false, false_notes) = (
        _of_one_kind(path, reading, progress) for path in (genuine, impostor)
    )
    notes, counts = [*true_notes, *false_notes], bool(((false >= 0) & (false == false.round())).all())
    if reading.histogram:
        if not counts or false.sum() > _MOST_COUNTED:
            raise InputError(
                f"{impostor} is no histogram of up to {_MOST_COUNTED:,} impostors. "
                "Its line k, from 0, must hold the whole number of those who scored k."
            )
        false = np.repeat(np.arange(len(false), dtype=np.float64), false.astype(np.int64))
    elif counts and _may_be_counts(true, false, impostor):
        notes.append(
            f"Warning: if line k of {impostor.name} counts the impostors who scored k, add --histogram."
        )
    taken = "the impostors' histogram" if reading.histogram else "the impostors'"
    how = f"{genuine.name} was taken as the genuine scores, and {impostor.name} as {taken}"
    return told(ScoreSet.of(false, true).noting(*notes), how, reading)


def read_bare_scores(path: Path, reading: Reading, progress: Progress) -> Floats | None:
    """None if the file holds more than one list of numbers."""
    if is_array(path):
        scores = _numbers(path, read_named_arrays(path, "scores"))
        return scores.ravel() if scores.size in scores.shape and not reading.score_column else None
    return _of_one_kind(path, reading, progress)[0] if recognise(Table(path)).layout.width == 1 else None


def told(scores: ScoreSet, how: str, reading: Reading) -> ScoreSet:
    """With a note on `how` they were read."""
    if reading.distances:
        scores, how = scores.flipped(), f"{how}, as distances"
    genuine, failed = np.count_nonzero(scores.genuine), np.count_nonzero(np.isnan(scores.scores))
    failures = f", of which {failed:,} have no score" if failed else ""
    return scores.noting(
        f"{how}. {genuine:,} genuine and {len(scores) - genuine:,} impostor trials{failures}."
    )


def _may_be_counts(genuine: Floats, impostor: Floats, path: Path) -> bool:
    """A histogram has about a line for each possible score, and its counts may far exceed every score."""
    highest = np.fmax.reduce(genuine)
    lines = len(np.trim_zeros(impostor, "b"))
    hinted = "count" in path.name.lower() or "hist" in path.name.lower()
    whole = bool((np.isnan(genuine) | (genuine == genuine.round())).all())
    return hinted or (whole and (lines <= 2 * highest + 2 or impostor.max() > 2 * highest))


def _of_one_kind(path: Path, reading: Reading, progress: Progress) -> tuple[Floats, list[str]]:
    if is_array(path):
        return _numbers(path, read_named_arrays(path, "scores")).ravel(), []
    form = recognise(Table(path))
    place = form.score_column(replace(reading, label_column=""), last_by_custom=True)
    which = [f"{path.name}: scores from {form.names.title(place)}."] * (form.layout.width > 1)
    return read_cells(form.table, form.layout, place, [], progress).numbers, [*form.notes, *which]


def _from_table(form: ScoreForm, reading: Reading, progress: Progress) -> Read:
    place, width = form.score_column(reading), form.layout.width
    named = reading.key or reading.label_column or {LABEL, CLAIMED} & set(form.standard)
    if not (named or width in POSITIONAL or set(form.label_candidates()) - {place}):
        raise unlabelled(form)
    # A second measure would take as much memory as text as all the rest.
    may_name = set(range(width - 1)) if width in POSITIONAL and place == width - 1 and not named else set()
    asked = [] if reading.key or not reading.label_column else reading.label_column.split(",")
    may_name |= {
        at for at, name in enumerate(form.standard) if name == LABEL or name.startswith(("probe_", "bio_"))
    } | form.qualities(reading)
    wanted = [
        at
        for at in range(width)
        if at != place and not form.is_index(at) and (asked or at in may_name or not form.is_measure(at))
    ]
    cells = read_cells(form.table, form.layout, place, wanted, progress)
    aside = {at for at in form.qualities(reading) if at in wanted and form.is_measure(at)}
    qualities = {form.names.key(at): cells.texts.pop(at) for at in sorted(aside)}  # they name no picture
    how = f"scores from {form.names.title(place)}"
    if reading.key is not None:
        columns = named_columns(form, cells, []) | qualities
        scores, labels = _with_key(form.path, cells.numbers, columns, reading, progress, bool(form.standard))
    else:
        found = interpret(form, cells, place, reading.label_column)
        scores, labels = (
            ScoreSet(cells.numbers, found.genuine, {**found.columns, **qualities}, tuple(found.warnings)),
            found.words,
        )
    return _without_attacks(
        form.path, replace(scores, notes=(*form.notes, *scores.notes))
    ), f"{how}, {labels}"


def _without_attacks(path: Path, scores: ScoreSet) -> ScoreSet:
    columns = dict(scores.columns)
    if (attacks := columns.pop(_ATTACK, None)) is None:
        return scores
    ordinary = np.array([text.lower() in _NO_ATTACK for text in attacks.labels.tolist()])[attacks.codes]
    if not ordinary.any():
        raise InputError(f"{path} has no rows of ordinary trials, only presentation attacks.")
    note = f"{path.name}: {np.count_nonzero(~ordinary)} presentation attacks were left out."
    scores = replace(scores, columns=columns)
    return scores if ordinary.all() else scores.take(ordinary).noting(note)


def _with_key(
    path: Path,
    scores: Floats,
    columns: Mapping[str, Column],
    reading: Reading,
    progress: Progress,
    headed: bool = True,
) -> Read:
    assert reading.key is not None
    file = Path(reading.key)
    if is_array(file):
        key = Key(file, _labels(file, read_named_arrays(file, "labels").get("labels", np.empty(0))), {})
    else:
        key = read_key(key_form(Table(file)), reading.label_column, progress)
    if None in (*sides_of(columns), *sides_of(key.columns)):
        trials = key.in_order(path, scores)
        return replace(trials, columns={**columns, **trials.columns}), f"labels from {file.name}, by order"
    kind = "true pairs" if key.only_true_pairs else "labels"
    return key.by_ids(path, scores, columns, headed), f"{kind} from {file.name}, by the two ids"


def _from_arrays(path: Path, reading: Reading, progress: Progress) -> Read:
    names = (reading.score_column or "scores", "labels", "row_labels", "column_labels", "genuine", "impostor")
    arrays = read_named_arrays(path, *names)
    if {"genuine", "impostor"} <= arrays.keys():
        kinds = (_numbers(path, {"scores": arrays[name]}) for name in ("impostor", "genuine"))
        return ScoreSet.of(*kinds), "the arrays genuine and impostor"
    scores, labels = (
        _numbers(path, {"scores": arrays[names[0]]} if names[0] in arrays else {}),
        arrays.get("labels"),
    )
    if scores.ndim == 2 and min(scores.shape) > 1:
        if labels is not None and labels.shape == scores.shape:
            return _masked(Matrix(path, scores), _labels(path, labels), "its array of labels")
        sides = (arrays.get(name, labels) for name in ("row_labels", "column_labels"))
        rows, columns = (None if side is None else matrices.as_names(side) for side in sides)
        return _from_matrix(Matrix(path, scores, rows, columns), reading, progress)
    if scores.size != max(scores.shape, default=0):
        raise InputError(f"{path} holds an array of shape {scores.shape}. Give a list or a matrix of scores.")
    if reading.key is not None:
        return _with_key(path, scores.ravel(), {}, reading, progress)
    if labels is None:
        remedy = "Give the list of trials with --key, or give it together with the file of the other kind."
        raise Unlabelled(f"{path} has {scores.size} scores, and no labels. {remedy}", path)
    return Key(path, _labels(path, labels), {}).in_order(path, scores.ravel()), "the arrays scores and labels"


def _from_matrix(matrix: Matrix, reading: Reading, progress: Progress) -> Read:
    files, key = [reading.row_labels, reading.column_labels], reading.key and Path(reading.key)
    if key is not None and files[0] is None:
        names = matrices.read_names(key)
        if is_array(key) and len(names) == matrix.scores.size:
            return _masked(matrix, _labels(key, np.array(names)), key.name)
        if len(names) == len(matrix.scores) and not (
            matrix.rows and len(names[0].replace(",", " ").split()) > 1
        ):
            files[0] = key
        else:
            named = matrix.sides() if matrix.rows and matrix.columns else {}
            scores, how = _with_key(matrix.path, matrix.scores.ravel(), named, reading, progress)
            return replace(scores, columns=scores.columns or matrix.sides()), f"{_size(matrix)}, {how}"
    scores, how = matrix.labelled(*(matrices.read_names(Path(file)) if file else None for file in files))
    return scores, f"{_size(matrix)}, {how}"


def _masked(matrix: Matrix, genuine: np.ndarray, source: str) -> Read:
    trials = ScoreSet(matrix.scores.ravel(), genuine, matrix.sides())
    mask, how = genuine.reshape(matrix.scores.shape), f"{_size(matrix)}, labels from {source}"
    of_itself = np.array_equal(mask, mask.T) and mask.diagonal().all() and mask.sum() > len(mask)
    return matrix.without_self_comparisons(trials, how) if of_itself else (trials, how)


def _size(matrix: Matrix) -> str:
    return "a matrix of {} probes by {} enrolled".format(*matrix.scores.shape)


def _numbers(path: Path, arrays: Mapping[str, np.ndarray]) -> Floats:
    scores = arrays.get("scores")
    if scores is None or scores.dtype.kind not in "iuf" or not scores.size:
        raise InputError(
            f"{path} holds no array of numbers called scores. Name the array with --score-column. "
            "Embeddings go to liv evaluate --embeddings."
        )
    return scores.astype(np.float64)


def _labels(path: Path, labels: np.ndarray) -> np.ndarray:
    distinct, codes = np.unique(labels.ravel(), return_inverse=True)
    names = matrices.as_names(distinct[:20])
    meanings = [meaning(name) for name in names]
    if None in meanings or not names or {"0", "-1"} <= set(names):
        found = ", ".join(names[:5]) or "none"
        raise InputError(f"{path} has the labels {found}. Use 1 for genuine trials and 0 for all impostors.")
    return np.array(meanings, bool)[codes]
