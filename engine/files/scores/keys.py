"""Keys: lists of trials that supply the labels for scores in another file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Floats, Integers
from engine.errors import InputError
from engine.files.scores.cells import Cells
from engine.files.scores.choices import Read
from engine.files.scores.columns import interpret, label_column
from engine.files.scores.forms import ScoreForm, checked_form, is_labelled, with_header
from engine.files.scores.labels import label_meaning, mostly_labels
from engine.files.scores.score_set import CLAIMED, MODEL, PRESENTED, PROBE_KEY, Column, ScoreSet
from engine.files.scores.sides import sides_of
from engine.files.tables import Table, parse_number
from engine.progress import Progress, silent


@dataclass(frozen=True, eq=False)
class Key:
    path: Path
    trials: ScoreSet
    """The labels and ids of the listed trials. Their scores are placeholders."""
    only_true_pairs: bool = False
    """Whether only genuine pairs are listed, as `query template` in pyeer's CMC files."""

    def label(self, path: Path, scores: Floats, columns: Mapping[str, Column], headed: bool = True) -> Read:
        """Label the scores from `path`.

        Trials are matched by two ids if both files have them, else by order.
        """
        key, kind = self.trials, "true pairs" if self.only_true_pairs else "labels"
        if None not in (*sides_of(columns), *sides_of(key.columns)):
            trials = self._by_ids(path, scores, columns, headed)
            return trials, f"{kind} from {self.path.name}, by the two ids"
        if len(scores) != len(key) or self.only_true_pairs:
            listed = f"{len(key)} {'pairs without labels' if self.only_true_pairs else 'trials'}"
            problem = f"{path} has {len(scores)} scores without ids, and {self.path} has {listed}."
            raise InputError(f"{problem} Give a key with a label for each score, in the same order.")
        trials = replace(key, scores=scores, columns={**columns, **key.columns})
        return trials, f"labels from {self.path.name}, by order"

    def _by_ids(self, path: Path, scores: Floats, columns: Mapping[str, Column], headed: bool) -> ScoreSet:
        """Match trials by their two ids, in whichever order of the two matches more trials.

        In a tie, a pyeer file without a header (not `headed`) is taken to have the probe first.
        """
        (one, other), (first, second), key = sides_of(columns), sides_of(self.trials.columns), self.trials
        assert one and other and first and second
        first, second = Column.spelled_alike(first, second)
        listed = _pair_codes(first.codes, second.codes, second)
        straight, crossed = (
            _places(_pair_codes(a.codes_in(first), b.codes_in(second), second), listed)
            for a, b in ((one, other), (other, one))
        )
        lead = np.count_nonzero(crossed >= 0) - np.count_nonzero(straight >= 0)
        swapped = lead > 0 or (lead == 0 and self.only_true_pairs and not headed)
        places, first_listing = crossed if swapped else straight, _places(listed, listed)
        if not (found := places >= 0).any():
            raise InputError(
                f"No trial of {path}, such as {one[0]} {other[0]}, is in {self.path}, whose first is "
                f"{first[0]} {second[0]}. Spell the ids alike."
            )
        if (clash := key.genuine != key.genuine[first_listing]).any():
            trial = int(clash.argmax())
            raise InputError(f"{self.path} lists {first[trial]} {second[trial]} with both labels. Keep one.")
        uses, notes, name = np.bincount(places[found], minlength=len(listed)), list(key.notes), self.path.name
        for gap, words, a, b in [
            (
                uses[first_listing] == 0,
                f"of the trials in {name} have no score in {path.name}",
                first,
                second,
            ),
            (~found, f"of the scores in {path.name} have no trial in {name}", one, other),
        ][: 1 if self.only_true_pairs else 2]:
            if gap[at := int(gap.argmax())]:
                notes.append(f"Warning: {gap.sum()} {words} and are left out, such as {a[at]} {b[at]}.")
        if repeats := int((uses - np.bincount(first_listing, minlength=len(listed))).clip(0).sum()):
            notes.append(f"Warning: {path.name} repeats {repeats} trials, and each counts every time.")
        sides = dict(zip((MODEL, PROBE_KEY), (other, one) if swapped else (one, other), strict=True))
        if self.only_true_pairs:
            return ScoreSet(scores, found, {**columns, **sides}, tuple(notes))
        of_key = {name: column.take(places) for name, column in key.columns.items()}
        of_scores = {name: column for name, column in columns.items() if name not in (CLAIMED, PRESENTED)}
        joined = ScoreSet(scores, key.genuine[places], {**of_scores, **of_key, **sides}, tuple(notes))
        return joined if found.all() else joined.take(found)


def read_key(form: ScoreForm, asked: str = "", progress: Progress = silent) -> Key:
    """Read rows of two ids and a label in any order, of labels alone, or of genuine pairs.

    `asked` is the user's `--label-column`, or empty.
    """
    wanted = [at for at in form.places if not form.is_index(at)]
    if len(others := [at for at in wanted if not form.is_measure(at)]) > 2:  # drop any columns of scores
        wanted = others
    cells, candidates = Cells(form, None, wanted, progress), form.label_candidates()
    if not (asked or is_labelled(form.names)):
        label = label_column(cells, candidates) if form.width == 2 else None
        if form.width == 2 and (label is None or len(cells.texts[label].labels) > 2):
            columns = {PROBE_KEY: cells.texts[wanted[0]], MODEL: cells.texts[wanted[-1]]}
            pairs = ScoreSet(cells.numbers, np.ones(len(cells.numbers), bool), columns)
            return Key(form.path, pairs.noting(*form.notes), only_true_pairs=True)
        if not candidates:
            raise form.refusal("has no column of labels", "Give rows of two ids and a label, such as 1 or 0")
    return Key(form.path, interpret(cells, asked)[0].noting(*form.notes))


def key_form(table: Table) -> ScoreForm:
    layout = table.likeliest_layout(_row_plausibility)
    if layout is None:
        raise InputError(f"{table.path} lists no trials. Give rows of two ids and a label.")
    rows = {line: row for line, row in table.head_rows(layout).items() if line >= layout.first_line}
    labels = [column for column in zip(*rows.values(), strict=True) if mostly_labels(column)]
    starts = (
        line for skipped, line in enumerate(rows) if not all(_starts_with_header(c[skipped:]) for c in labels)
    )
    first_line = next(starts, layout.first_line) or 1
    return checked_form(table, with_header(table, replace(layout, first_line=first_line)))


def _row_plausibility(cells: list[str], separator: str) -> int:
    """Score a line as a key's row: higher with several cells, with a label, and with the label at one end."""
    labels = [label_meaning(cell) is not None for cell in cells]
    return 1 + (len(cells) > 1) + 2 * any(labels) + (labels[0] or labels[-1])


def _starts_with_header(labels: Sequence[str]) -> bool:
    """Whether the first cell names the column, as "same" does above 1 and 0, or above yes and no."""
    first, *rest = (label.lower() for label in labels)
    if label_meaning(first) is None or parse_number(first) is not None or first in rest:
        return label_meaning(first) is None
    return any(
        parse_number(label) is not None or label_meaning(label) == label_meaning(first) for label in rest
    )


def _pair_codes(first: Integers, second: Integers, of_second: Column) -> Integers:
    """One integer for each pair of codes, or -1 if either code is missing."""
    return np.where((first < 0) | (second < 0), -1, first.astype(np.int64) * len(of_second.labels) + second)


def _places(wanted: Integers, listed: Integers) -> Integers:
    """The first index of each `wanted` value in `listed`, or -1."""
    return pc.index_in(wanted, pa.array(listed)).fill_null(-1).to_numpy()
