"""Trials grouped by a column, such as gender or lighting, and the fairness of errors across groups."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Booleans, Integers
from engine.errors import InputError
from engine.evaluation.measures.verification import Rates
from engine.files.media.images import natural_key
from engine.files.names import comparable
from engine.files.scores.score_set import (
    CLAIMED,
    FOLD,
    MODEL,
    PRESENTED,
    PROBE,
    PROBE_KEY,
    QUALITY,
    Column,
    ScoreSet,
)
from engine.files.scores.sides import paired_columns
from engine.files.tables import column_name, parse_number

MOST_VALUES = 10_000
_PROBES, _ENROLLED = "probe_", "bio_ref_"
_IDS = (CLAIMED, MODEL, PRESENTED, PROBE, PROBE_KEY)
_UNKNOWN = ("", "unknown")
_MOST_LEVELS = 24
_MOST_MISMATCHES = 0.05  # the share of genuine trials whose sides may differ in a column about people


@dataclass(frozen=True, eq=False)
class Grouping:
    places: Mapping[str, Integers]
    """The indices of each value's trials, in the natural order of the values."""
    within: bool
    """Whether the column describes people, and impostors from another group were left out."""
    left_out: int = 0
    """Genuine trials whose two sides have different values, and so are in no group."""


def is_unknown(value: str) -> bool:
    return value.strip().lower() in _UNKNOWN


def is_quality(name: str, column: Column) -> bool:
    return re.search(QUALITY, name) is not None or _is_measure(name, column)


def grouping_columns(scores: ScoreSet) -> list[str]:
    """The columns by which trials can be grouped: metadata first, then the ids of people and templates.

    A column that describes people is also listed without its side's prefix. Grouping by that name keeps only
    the impostor trials within each group.
    """
    names = [name for name, column in scores.columns.items() if 1 < len(column.labels) <= MOST_VALUES]
    names = [name for name in names if not _is_measure(name, scores.columns[name])]
    stems = {side: stem for stem, pair in paired_columns(names).items() for side in pair}
    bare = (stems.get(name) or _without_side(name) for name in names if name not in _IDS)
    of_people = [name for name in dict.fromkeys(bare) if _sides_agree(scores, name) is not None]
    repeated = [name for name in names if stems.get(name) in of_people and name == _without_side(name)]
    others = sorted((name for name in names if name not in repeated), key=lambda name: name in _IDS)
    return list(dict.fromkeys([*of_people, *others]))


def group_by(scores: ScoreSet, column: str) -> Grouping:
    """Group the trials by a column. A name with `probe_` or `bio_ref_` groups all trials by that side."""
    name = column_name(column)
    values = _values(scores, name)[0]
    if len(values.labels) > MOST_VALUES:
        raise InputError(
            f"{column} has more than {MOST_VALUES} values. Choose a column that groups the trials."
        )
    same = _sides_agree(scores, name)
    kept = np.arange(len(scores)) if same is None else np.flatnonzero(same)
    codes = values.codes[kept].astype(np.int16)  # which sorts by radix
    ends = np.bincount(codes, minlength=len(values.labels)).cumsum()
    parts = zip(values.labels.tolist(), np.split(kept[codes.argsort(kind="stable")], ends[:-1]), strict=True)
    ordered = sorted(parts, key=lambda part: natural_key(Path(part[0])))
    left_out = 0 if same is None else np.count_nonzero(scores.genuine & ~same)
    return Grouping({value: at for value, at in ordered if len(at)}, same is not None, int(left_out))


def columns_called(scores: ScoreSet, column: str) -> list[str]:
    """The column that a user's name refers to, followed by the other side's column if there is a pair."""
    name, columns = column_name(column), scores.columns
    name = f"column_{name}" if name.isdecimal() and name not in columns else name
    pairs = paired_columns(columns)
    if name in columns:
        pair = next((pair for pair in pairs.values() if name in pair and name == _without_side(name)), ())
        return [name, *(side for side in pair if side != name)]
    sides = pairs[name][::-1] if name in pairs else (_PROBES + name, _ENROLLED + name)
    if present := [side for side in sides if side in columns]:
        return present
    raise InputError(f"The scores have no column {column!r}. They have: {', '.join(columns) or 'none'}.")


@dataclass(frozen=True)
class Fairness:
    """The widest gaps between groups at one threshold."""

    fmr_gap: float
    fnmr_gap: float

    def discrepancy_rate(self, alpha: float = 0.5) -> float:
        """De Freitas Pereira and Marcel's FDR, which is 1 for equal rates. `alpha` weights the FMR gap."""
        return 1 - (alpha * self.fmr_gap + (1 - alpha) * self.fnmr_gap)


def fairness(groups: Iterable[Rates]) -> Fairness | None:
    """Find the widest gaps in FMR and FNMR between groups.

    Parameters
    ----------
    groups : iterable of Rates
        Each group's rates at one threshold, such as the values that `breakdown` returns.

    Returns
    -------
    Fairness or None
        `fmr_gap`, `fnmr_gap` and `discrepancy_rate(alpha)`. None unless at least two groups have impostor
        trials and two have genuine trials.

    Examples
    --------
    >>> from engine import Trials, fairness, rates
    >>> first, second = Trials.of([-2, -1], [1, 2]), Trials.of([-2, 1], [1, 2])
    >>> fairness([rates(first, 0), rates(second, 0)]).discrepancy_rate(alpha=0.5)
    0.75
    """
    rates = list(groups)
    fmrs, fnmrs = (
        [group.fmr for group in rates if group.impostors],
        [group.fnmr for group in rates if group.genuines],
    )
    if min(len(fmrs), len(fnmrs)) < 2:
        return None
    return Fairness(max(fmrs) - min(fmrs), max(fnmrs) - min(fnmrs))


def _without_side(name: str) -> str:
    return name.removeprefix(_PROBES).removeprefix(_ENROLLED)


def _values(scores: ScoreSet, name: str) -> list[Column]:
    """The columns of `columns_called`, with one spelling for each value. Ids keep their case as read."""
    names = columns_called(scores, name)
    return Column.spelled_alike(*(scores.columns[each] for each in names), keep_case=names[0] in _IDS)


def _sides_agree(scores: ScoreSet, name: str) -> Booleans | None:
    """Which trials have the same value on both sides. None unless the column describes groups of people."""
    if name != _without_side(name) or name == FOLD:
        return None
    values, *other_side = _values(scores, name)
    if other_side:
        other = other_side[0].codes_in(values)
        known = _is_known(values) & _is_known(other_side[0])
    elif {CLAIMED, PRESENTED} <= scores.columns.keys():
        sides = scores.columns[PRESENTED], scores.columns[CLAIMED]
        if name in scores.columns and _holds_for_both(values, *sides):
            return np.ones(len(scores), bool)
        inferred = (_of_other_side(values, *people) for people in (sides, sides[::-1]))
        if (guess := next((each for each in inferred if each is not None), None)) is None:
            return None
        other, known = guess, _is_known(values)
    else:
        return None
    same, known_genuine = other == values.codes, scores.genuine & known
    mismatches = np.count_nonzero(known_genuine & ~same)
    return (
        same
        if mismatches <= _MOST_MISMATCHES * known_genuine.sum() and (same & ~scores.genuine).any()
        else None
    )


def _is_measure(name: str, column: Column) -> bool:
    """Whether a column is continuous: it has fractions, and many values or the name of a quality."""
    many = len(column.labels) > _MOST_LEVELS or re.search(QUALITY, name)
    return (
        name not in _IDS
        and bool(many)
        and any((parse_number(x) or 0) % 1 > 0 for x in column.labels[:5].tolist())
    )


def _is_known(values: Column) -> Booleans:
    unknown = pc.is_in(comparable(values.labels), pa.array(_UNKNOWN))
    return ~unknown.to_numpy(zero_copy_only=False)[values.codes]


def _holds_for_both(values: Column, *sides: Column) -> bool:
    """Whether each person has one value on both sides, as when a list only pairs people of one race."""
    people = Column.joined(sides)
    return _of_other_side(Column(np.tile(values.codes, 2), values.labels), people, people) is not None


def _of_other_side(values: Column, people: Column, others: Column) -> Integers | None:
    """The value of each trial's person in `others`, or -1. None if one of `people` has several values."""
    value_of_person = np.full(len(people.labels) + 1, -1, values.codes.dtype)
    value_of_person[people.codes] = values.codes
    return (
        value_of_person[others.codes_in(people)]
        if (value_of_person[people.codes] == values.codes).all()
        else None
    )
