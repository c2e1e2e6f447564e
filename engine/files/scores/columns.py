"""What the columns of a score file mean, decided once all its rows are read."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from engine.arrays import Booleans
from engine.files import tables
from engine.files.scores.cells import Cells
from engine.files.scores.choices import ChoiceNeeded, Unlabelled
from engine.files.scores.forms import FILE_NAME, POSITIONAL, ScoreForm
from engine.files.scores.labels import LABEL, in_words, label_column, read_labels
from engine.files.scores.score_set import CLAIMED, MODEL, PRESENTED, PROBE_KEY, SCORE, Column
from engine.files.scores.sides import same_people, sides_of, with_people

_ENROLLED = re.compile(r"enrol|ref|gallery|template|model")
_PROBED = re.compile(r"probe|test|query")
_FRACTION = r"^[-+]?\d*[.,]\d+([eE][-+]?\d+)?$"


@dataclass(frozen=True, eq=False)
class Meaning:
    genuine: Booleans
    columns: Mapping[str, Column]
    words: str
    """What told the kinds apart, for the user."""
    warnings: Sequence[str] = ()


def interpret(form: ScoreForm, cells: Cells, score: int, asked: str) -> Meaning:
    """`asked` is the user's column of labels, or their two columns of ids."""
    names, standard = form.names, form.standard
    if asked:
        parts = [asked] if tables.column_name(asked) in names.header else asked.split(",", 1)
        places = [names.place(part, "--label-column") for part in parts]
        if score in places or len(set(places)) < len(places):
            raise names.refusal("cannot give one column two meanings", "Choose different ones")
        return _by_ids(form, cells, *places) if len(places) == 2 else _by_label(form, cells, places[0])
    if {CLAIMED, PRESENTED} <= set(standard):
        return _by_ids(form, cells, standard.index(CLAIMED), standard.index(PRESENTED))
    if LABEL in standard:
        return _by_label(form, cells, standard.index(LABEL))
    width, candidates = form.layout.width, [at for at in form.label_candidates() if at != score]
    positional = width in POSITIONAL and score == width - 1 and {0, width - 3} <= cells.texts.keys()
    ids = (0, width - 3) if positional else ()
    if ids and set(ids) <= set(candidates) and not form.layout.header and _share_names(cells, *ids):
        candidates = [at for at in candidates if at not in ids]  # people who are called 0 and 1
    label = label_column(cells, names, candidates)
    if label is not None and not (ids and _means_ids(form, cells, label, *ids)):
        return _by_label(form, cells, label)
    if known := {CLAIMED, PRESENTED} & set(standard):
        problem = f"the header lacks {({CLAIMED, PRESENTED} - known).pop()}. Add or rename that column."
        raise tables.line_error(form.path, form.layout.first_line - 1, problem)
    if ids and not _names_files(cells.texts[0]) and not _is_measure(cells.texts.get(width - 2), form):
        return _by_ids(form, cells, *ids)
    if candidates and (width == 2 or in_words(cells.texts[candidates[0]])):
        return _by_label(form, cells, candidates[0])  # of one kind, or with a fault that it will name
    raise unlabelled(form)


def unlabelled(form: ScoreForm) -> ChoiceNeeded:
    return form.names.refusal(
        "has scores, but nothing that tells genuine trials from impostors",
        "Give it together with the file of the other kind, give a list of trials with --key, or name the "
        "labels, or two columns of ids as in 1,2, with --label-column",
        Unlabelled,
    )


def named_columns(form: ScoreForm, cells: Cells, used: Sequence[int]) -> dict[str, Column]:
    """Those that are not `used`. The two that name what was compared also get Bob's names."""
    standard = form.standard or [""] * form.layout.width
    rest = {at: column for at, column in cells.texts.items() if at not in used}
    named = {standard[at] or form.names.key(at): column for at, column in rest.items()}
    named.pop(SCORE, None)
    sides = dict(zip((MODEL, PROBE_KEY), _compared(form, rest), strict=False))
    if not sides or None not in sides_of(named):
        return named
    unnamed = {form.names.key(at) for at in sides.values() if not standard[at]}
    kept = {name: column for name, column in named.items() if name not in unnamed}
    return {**kept, **{name: rest[at] for name, at in sides.items()}}


def _compared(form: ScoreForm, columns: Mapping[int, Column]) -> list[int]:
    """The enrolled side and the probe's: by their headers, or else the two columns that tell most apart."""
    trials = max((len(column.codes) for column in columns.values()), default=0)
    sizes = {at: len(column.labels) for at, column in columns.items()}
    counting = [at for at in sizes if sizes[at] == trials and all(map(str.isdecimal, form.cells(at)))]
    if len(sizes) > 2 and counting[:1] == [0]:
        del sizes[0]
    ranked = sorted(sizes, key=lambda at: -sizes[at])
    header = form.layout.header or [""] * form.layout.width
    probes = [at for at in ranked if _PROBED.search(header[at])]
    models = [at for at in ranked if _ENROLLED.search(header[at]) and at not in probes]
    two = (
        [models[0], probes[0]] if models and probes else sorted(ranked[:2], key=lambda at: (at in probes, at))
    )
    return two if len(two) == 2 and 2 * sizes[two[0]] * sizes[two[1]] >= trials else []


def _by_label(form: ScoreForm, cells: Cells, place: int) -> Meaning:
    genuine = read_labels(cells, place)
    columns = with_people(named_columns(form, cells, [place]), genuine)
    return Meaning(genuine, columns, f"labels from {form.names.title(place)}")


def _by_ids(form: ScoreForm, cells: Cells, claimed: int, presented: int) -> Meaning:
    people = cells.texts[claimed], cells.texts[presented]
    for side in people:
        if (empty := pc.index(side.labels, "").as_py()) >= 0:
            raise cells.error(int((side.codes == empty).argmax()), "a subject's id is empty. Fill it in.")
    width, standard = form.layout.width, form.standard or [""] * form.layout.width
    columns = {standard[at] or form.names.key(at): column for at, column in cells.texts.items()}
    if width in POSITIONAL and (claimed, presented, cells.numeric) == (0, width - 3, width - 1):
        bobs = {POSITIONAL[width][at]: column for at, column in cells.texts.items()}
        columns = columns if CLAIMED in columns else bobs | (columns if form.layout.header else {})
    one, other, notes = same_people(form.path.name, *people)
    columns |= {CLAIMED: one, PRESENTED: other}
    columns.pop(SCORE, None)
    words = f"genuine where {form.names.title(claimed)} equals {form.names.title(presented)}"
    return Meaning(one.equals(other), columns, words, notes)


def _means_ids(form: ScoreForm, cells: Cells, label: int, claimed: int, presented: int) -> bool:
    """Whether four or five columns are Bob's although one of them could be labels. Raises if they may be."""
    same = Column.equals(*Column.spelled_alike(cells.texts[claimed], cells.texts[presented]))
    if same.all() or not same.any() or in_words(cells.texts[label]):
        return False
    if label in (claimed, presented):
        if _names_files(cells.texts[claimed + presented - label]):
            return False
    else:
        genuine = read_labels(cells, label) if len(cells.texts[label].labels) == 2 else None
        if genuine is None:
            return not _names_files(cells.texts[claimed]) and same.sum() > 1
        if (genuine == same).all():
            return True
        if genuine[same].all():  # a file is compared with itself now and then, and that is genuine
            return False
        if 0.2 < genuine[same].mean() < 0.8 and not _names_files(cells.texts[claimed]):
            return True  # nobody calls so many comparisons with oneself impostors: it numbers the probes
    names, ids = form.names, f"{claimed + 1},{presented + 1}"
    raise names.refusal(
        f"may have labels in {names.title(label)}, or ids in columns {ids} that are equal in genuine trials",
        f"Choose with --label-column {label + 1} or --label-column {ids}",
    )


def _share_names(cells: Cells, one: int, other: int) -> bool:
    names = [set(cells.texts[at].labels[:4].tolist()) for at in (one, other)]
    return names[0] == names[1]


def _names_files(column: Column) -> bool:
    return bool(pc.all(pc.match_substring_regex(column.labels[:100], FILE_NAME)).as_py())


def _is_measure(column: Column | None, form: ScoreForm) -> bool:
    """Whether what should name the probes is a second score."""
    if column is None:
        return True
    seldom_repeats = len(column.labels) > 0.6 * len(column.codes)
    return seldom_repeats and np.mean(pc.match_substring_regex(column.labels[:100], _FRACTION).tolist()) > 0.5
