"""Lists of trials that give their labels to scores from another file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Booleans, Floats, Integers
from engine.errors import InputError
from engine.files import tables
from engine.files.scores.cells import read_cells
from engine.files.scores.columns import interpret, named_columns
from engine.files.scores.forms import ScoreForm, form_of, with_header
from engine.files.scores.labels import LABEL, label_column, meaning, mostly_labels, read_labels
from engine.files.scores.score_set import CLAIMED, MODEL, PRESENTED, PROBE_KEY, Column, ScoreSet
from engine.files.scores.sides import sides_of, with_people
from engine.progress import Progress, silent


@dataclass(frozen=True, eq=False)
class Key:
    path: Path
    genuine: Booleans
    columns: Mapping[str, Column]
    notes: tuple[str, ...] = ()
    only_true_pairs: bool = False
    """As in pyeer's CMC files: `query template`, and every trial that is not listed is an impostor's."""

    def in_order(self, path: Path, scores: Floats) -> ScoreSet:
        if self.only_true_pairs or len(scores) != len(self.genuine):
            kind = "pairs without labels" if self.only_true_pairs else "trials"
            raise InputError(
                f"{path} has {len(scores)} scores without ids, and {self.path} has {len(self.genuine)} "
                f"{kind}. Give a key with a label for each score, in the same order."
            )
        return ScoreSet(scores, self.genuine, self.columns, self.notes)

    def by_ids(self, path: Path, scores: Floats, columns: Mapping[str, Column], headed: bool) -> ScoreSet:
        """Both files name the two sides, in any order. Unless `headed`, pyeer's probe is first."""
        (one, other), (first, second) = sides_of(columns), sides_of(self.columns)
        assert one and other and first and second
        first, second = Column.spelled_alike(first, second)
        listed = _pair_codes(first.codes, second.codes, second)
        straight, crossed = (
            _places(_pair_codes(a.codes_in(first), b.codes_in(second), second), listed)
            for a, b in ((one, other), (other, one))
        )
        lead = np.count_nonzero(crossed >= 0) - np.count_nonzero(straight >= 0)
        swapped = lead > 0 or (lead == 0 and self.only_true_pairs and not headed)
        places = crossed if swapped else straight
        found = places >= 0
        if not found.any():
            raise InputError(
                f"No trial of {path}, such as {one[0]} {other[0]}, is in {self.path}, whose first is "
                f"{first[0]} {second[0]}. Spell the ids alike."
            )
        twins = _places(listed, listed)
        if (clash := self.genuine != self.genuine[twins]).any():
            trial = int(clash.argmax())
            raise InputError(f"{self.path} lists {first[trial]} {second[trial]} with both labels. Keep one.")
        uses = np.bincount(places[found], minlength=len(listed))
        gaps = {
            f"of the trials in {self.path.name} have no score in {path.name}": (
                uses[twins] == 0,
                first,
                second,
            ),
            f"of the scores in {path.name} have no trial in {self.path.name}": (~found, one, other),
        }
        notes = [
            f"Warning: {gap.sum()} {words} and are left out, such as {a[gap.argmax()]} {b[gap.argmax()]}."
            for words, (gap, a, b) in list(gaps.items())[: 1 if self.only_true_pairs else 2]
            if gap.any()
        ]
        if again := int((uses - np.bincount(twins, minlength=len(listed))).clip(0).sum()):
            notes.append(f"Warning: {path.name} repeats {again} trials, and each counts every time.")
        sides = dict(zip((MODEL, PROBE_KEY), (other, one) if swapped else (one, other), strict=True))
        if self.only_true_pairs:
            return ScoreSet(scores, found, {**columns, **sides}, (*self.notes, *notes))
        of_key = {name: column.take(places) for name, column in self.columns.items()}
        own = {name: column for name, column in columns.items() if name not in (CLAIMED, PRESENTED)}
        joined = ScoreSet(scores, self.genuine[places], {**own, **of_key, **sides}, (*self.notes, *notes))
        return joined if found.all() else joined.take(found)


def read_key(form: ScoreForm, asked: str = "", progress: Progress = silent) -> Key:
    """Rows of two ids and a label in any order, of labels alone, or of true pairs. `asked` is a column."""
    path, notes = form.path, tuple(form.notes)
    wanted = [at for at in range(form.layout.width) if not form.is_index(at)]
    if len(others := [at for at in wanted if not form.is_measure(at)]) > 2:  # a list may bring scores along
        wanted = others
    cells = read_cells(form.table, form.layout, None, wanted, progress)
    if asked or LABEL in form.standard or {CLAIMED, PRESENTED} <= set(form.standard):
        found = interpret(form, cells, -1, asked)
        return Key(path, found.genuine, found.columns, notes)
    candidates = form.label_candidates()
    label = label_column(cells, form.names, candidates)
    if form.layout.width == 2 and (label is None or len(cells.texts[label].labels) > 2):
        columns = {PROBE_KEY: cells.texts[min(cells.texts)], MODEL: cells.texts[1]}
        return Key(path, np.ones(len(cells.texts[1].codes), bool), columns, notes, only_true_pairs=True)
    if label is None and not candidates:
        raise form.names.refusal(
            "has no column of labels", "Give rows of two ids and a label, such as 1 or 0"
        )
    label = candidates[-1] if label is None else label
    genuine = read_labels(cells, label)
    return Key(path, genuine, with_people(named_columns(form, cells, [label]), genuine), notes)


def key_form(table: tables.Table) -> ScoreForm:
    layout = table.likeliest_layout(_worth_as_row)
    if layout is None:
        raise InputError(f"{table.path} lists no trials. Give rows of two ids and a label.")
    lines = ((n, tables.without_empty_end(row, layout.width)) for n, row in table.heads[layout.separator])
    rows = {n: row for n, row in lines if n >= layout.first_line and len(row) == layout.width}
    labels = [column for column in zip(*rows.values(), strict=True) if mostly_labels(column)]
    for skipped, number in enumerate(rows if labels else ()):
        if not all(_heads(column[skipped:]) for column in labels):
            layout = replace(layout, first_line=number)
            break
    return form_of(table, with_header(table, replace(layout, first_line=layout.first_line or 1)))


def _worth_as_row(cells: list[str], separator: str) -> int:
    """A row is likelier if it has several cells and a label, and if that stands at one end."""
    if separator == " " and cells[0].endswith(","):
        return 0
    labels = [meaning(cell) is not None for cell in cells]
    return 1 + (len(cells) > 1) + 2 * any(labels) + (labels[0] or labels[-1])


def _heads(labels: Sequence[str]) -> bool:
    """Whether the first cell names the column, as "same" does above 1 and 0, or above yes and no."""
    first, *rest = (label.lower() for label in labels)
    if meaning(first) is None or tables.parse_number(first) is not None or first in rest:
        return meaning(first) is None
    return any(tables.parse_number(label) is not None or meaning(label) == meaning(first) for label in rest)


def _pair_codes(first: Integers, second: Integers, of_second: Column) -> Integers:
    return np.where((first < 0) | (second < 0), -1, first.astype(np.int64) * len(of_second.labels) + second)


def _places(wanted: Integers, listed: Integers) -> Integers:
    """Where each first stands in `listed`, or -1."""
    return pc.index_in(wanted, pa.array(listed)).fill_null(-1).to_numpy()
