"""Deciding which columns of a score file or a key hold labels and ids, once all its rows are read."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow.compute as pc

from engine.files.scores.cells import Cells
from engine.files.scores.choices import ChoiceNeeded, Read, Unlabelled
from engine.files.scores.forms import FILE_NAME, POSITIONAL, ScoreForm
from engine.files.scores.labels import LABEL, label_meaning, read_labels
from engine.files.scores.score_set import CLAIMED, MODEL, PRESENTED, PROBE_KEY, SCORE, Column, ScoreSet
from engine.files.scores.sides import same_people, sides_of, with_people
from engine.files.tables import column_name, line_error, parse_number

_ENROLLED = re.compile(r"enrol|ref|gallery|template|model")
_PROBED = re.compile(r"probe|test|query")
_MOST_SPELLINGS = 1000
_MOST_INVALID_SHARE = 0.1  # the largest share of invalid cells with which a column still counts as labels


def interpret(cells: Cells, asked: str) -> Read:
    """Label the trials from a column of labels or two columns of ids.

    `asked` is the user's `--label-column`. If it is empty, the columns are inferred.
    """
    form, width, names = cells.form, cells.form.width, cells.form.names
    if asked:
        parts = [asked] if column_name(asked) in form.header else asked.split(",", 1)
        places = [form.place(part, "--label-column") for part in parts]
        if cells.numeric in places or len(set(places)) < len(places):
            raise form.refusal("cannot give one column two meanings", "Choose different ones")
        return _by_ids(cells, *places) if len(places) == 2 else _by_label(cells, places[0])
    if {CLAIMED, PRESENTED} <= set(names):
        return _by_ids(cells, names.index(CLAIMED), names.index(PRESENTED))
    if LABEL in names:
        return _by_label(cells, names.index(LABEL))
    candidates = [at for at in form.label_candidates() if at in cells.texts]
    positional = width in POSITIONAL and cells.numeric == width - 1 and {0, width - 3} <= cells.texts.keys()
    ids = (0, width - 3) if positional else ()
    if ids and set(ids) <= set(candidates) and not form.layout.header:
        one, other = (set(cells.texts[at].labels[:4].tolist()) for at in ids)
        candidates = [at for at in candidates if at not in ids or one != other]  # people called 0 and 1
    label = label_column(cells, candidates)
    if label is not None and not (ids and _means_ids(cells, label, *ids)):
        return _by_label(cells, label)
    if known := {CLAIMED, PRESENTED} & set(names):
        problem = f"the header lacks {({CLAIMED, PRESENTED} - known).pop()}. Add or rename that column."
        raise line_error(form.path, form.layout.first_line - 1, problem)
    if ids and not _names_files(cells.texts[0]) and (probes := cells.texts.get(width - 2)):
        second_score = form.has_fractions(width - 2) and len(probes.labels) > 0.6 * len(probes.codes)
        if not second_score:
            return _by_ids(cells, *ids)
    if sure := [at for at in candidates if width == 2 or cells.numeric is None or _in_words(cells.texts[at])]:
        return _by_label(cells, sure[-1])  # all of one kind, or with an invalid label to report
    raise unlabelled(form)


def unlabelled(form: ScoreForm) -> ChoiceNeeded:
    return form.refusal(
        "has scores, but nothing that tells genuine trials from impostors",
        "Give it together with the file of the other kind, give a list of trials with --key, or name the "
        "labels, or two columns of ids as in 1,2, with --label-column",
        Unlabelled,
    )


def label_column(cells: Cells, candidates: Sequence[int]) -> int | None:
    """The candidate that has labels of both kinds and little else, or None. Raises if candidates disagree."""
    signs_by_column: dict[int, np.ndarray] = {}
    for place in (at for at in candidates if len(cells.texts[at].labels) <= _MOST_SPELLINGS):
        signs = [
            {True: 1, False: -1, None: 0}[label_meaning(text)] for text in cells.texts[place].labels.tolist()
        ]
        kinds = np.array(signs, np.int8)[cells.texts[place].codes]
        if {1, -1} <= set(signs) and np.count_nonzero(kinds == 0) <= max(_MOST_INVALID_SHARE * len(kinds), 1):
            signs_by_column[place] = kinds
    places, form = (
        [place for place in signs_by_column if signs_by_column[place].all()] or list(signs_by_column),
        cells.form,
    )
    if any((signs_by_column[place] != signs_by_column[places[0]]).any() for place in places[1:]):
        raise form.refusal(f"may have its labels in {form.either(places)}", "Choose with --label-column")
    return places[0] if places else None


def named_columns(cells: Cells, label: int | None = None) -> dict[str, Column]:
    """The text columns by name, without `label`. Those of template and probe also get Bob's names."""
    form, rest = cells.form, {at: column for at, column in cells.texts.items() if at != label}
    named = {form.names[at]: column for at, column in rest.items() if form.names[at] != SCORE}
    if None in sides_of(named):
        for side, at in zip((MODEL, PROBE_KEY), _template_and_probe_columns(form, rest), strict=False):
            named[side] = rest[at] if form.header[at] else named.pop(form.names[at])
    return named


def _template_and_probe_columns(form: ScoreForm, columns: Mapping[int, Column]) -> list[int]:
    """The indices of the columns that name the template and the probe, or [] if no two columns can.

    They are chosen by their headers, or else as the two with the most distinct values.
    """
    trials = max((len(column.codes) for column in columns.values()), default=0)
    sizes = {at: len(column.labels) for at, column in columns.items()}
    if len(sizes) > 2 and sizes.get(0) == trials and form.counts(0):
        del sizes[0]
    ranked = sorted(sizes, key=lambda at: -sizes[at])
    probes = [at for at in ranked if _PROBED.search(form.header[at])]
    models = [at for at in ranked if _ENROLLED.search(form.header[at]) and at not in probes]
    two = models[:1] + probes[:1] if models and probes else sorted(ranked[:2], key=lambda n: (n in probes, n))
    return two if len(two) == 2 and 2 * sizes[two[0]] * sizes[two[1]] >= trials else []


def _by_label(cells: Cells, place: int) -> Read:
    genuine = read_labels(cells.texts[place], cells.error)
    columns = with_people(named_columns(cells, place), genuine)
    return ScoreSet(cells.numbers, genuine, columns), f"labels from {cells.form.title(place)}"


def _by_ids(cells: Cells, claimed: int, presented: int) -> Read:
    form, width, people = cells.form, cells.form.width, (cells.texts[claimed], cells.texts[presented])
    for side in people:
        if (empty := pc.index(side.labels, "").as_py()) >= 0:
            raise cells.error(int((side.codes == empty).argmax()), "a subject's id is empty. Fill it in.")
    columns = {form.names[at]: column for at, column in cells.texts.items() if form.names[at] != SCORE}
    if width in POSITIONAL and (claimed, presented, cells.numeric) == (0, width - 3, width - 1):
        bob_columns = {POSITIONAL[width][at]: column for at, column in cells.texts.items()}
        columns = columns if CLAIMED in columns else bob_columns | (columns if form.layout.header else {})
    one, other, notes = same_people(form.path.name, *people)
    trials = ScoreSet(cells.numbers, one.equals(other), columns | {CLAIMED: one, PRESENTED: other})
    return trials.noting(*notes), f"genuine where {form.title(claimed)} equals {form.title(presented)}"


def _means_ids(cells: Cells, label: int, claimed: int, presented: int) -> bool:
    """Whether four or five columns are Bob's layout of ids, although column `label` looks like labels.

    Raises `ChoiceNeeded` if both readings are plausible.
    """
    same = Column.equals(*Column.spelled_alike(cells.texts[claimed], cells.texts[presented]))
    if same.all() or not same.any() or _in_words(cells.texts[label]):
        return False
    if label in (claimed, presented):
        if _names_files(cells.texts[claimed + presented - label]):
            return False
    elif len(cells.texts[label].labels) != 2:
        return not _names_files(cells.texts[claimed]) and same.sum() > 1
    else:
        genuine = read_labels(cells.texts[label], cells.error)
        if genuine[same].all():  # equal ids may just be a file compared with itself, which is genuine
            return bool((genuine == same).all())
        if 0.2 < genuine[same].mean() < 0.8 and not _names_files(cells.texts[claimed]):
            return True  # too many equal ids would be impostors, so the "labels" number the probes
    form, ids = cells.form, f"{claimed + 1},{presented + 1}"
    raise form.refusal(
        f"may have labels in {form.title(label)}, or ids in columns {ids} that are equal in genuine trials",
        f"Choose with --label-column {label + 1} or --label-column {ids}",
    )


def _in_words(column: Column) -> bool:
    return parse_number(column[0]) is None


def _names_files(column: Column) -> bool:
    return bool(pc.all(pc.match_substring_regex(column.labels[:100], FILE_NAME)).as_py())
