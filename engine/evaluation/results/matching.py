"""Finding the same trials in the scores of several systems."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Floats, Integers
from engine.errors import InputError
from engine.files.names import comparable
from engine.files.scores.score_set import CLAIMED, MODEL, PRESENTED, PROBE, PROBE_KEY, Column, ScoreSet

_SIDES = ((MODEL, CLAIMED), (PROBE_KEY, PROBE))
_MOST_EXAMPLES = 5

ColumnPairs = Sequence[tuple[Column, Column]]
"""Pairs of columns, one from each of two systems, that hold the same kind of id."""


@dataclass(frozen=True, eq=False)
class Matched:
    trials: ScoreSet
    """The trials common to all systems, in the first system's order, with the columns of them all."""
    scores: Floats
    """(trials, systems)."""
    left_out: Mapping[str, ScoreSet]
    """Each system's trials that another lacks, if it has any."""
    notes: tuple[str, ...]


def match_trials(systems: Mapping[str, ScoreSet]) -> Matched:
    """Match trials by their enrolled and probe ids. Without ids, the labels must be in the same order."""
    (leader, first), *others = systems.items()
    places: dict[str, Integers] = {leader: np.arange(len(first))}
    notes = []
    for name, other in others:
        places[name], remarks = _places(first, other, leader, name)
        notes += remarks
    everywhere = np.all([each >= 0 for each in places.values()], axis=0)
    if not everywhere.any():
        raise InputError(f"No trial is in all of {', '.join(systems)}. Score one list with every system.")
    common, left_out = {}, {}
    for name, scores in systems.items():
        common[name] = scores.take(places[name][everywhere])
        if (clash := common[name].genuine != common[leader].genuine).any():
            raise InputError(
                f"{leader} and {name} disagree on the label of {clash.sum():,} trials: "
                f"{_examples(common[leader].take(clash))}. Mend the labels."
            )
        unused = np.bincount(places[name][everywhere], minlength=len(scores)) == 0
        if unused.any():
            left_out[name] = unmatched = scores.take(unused)
            notes.append(
                f"Warning: {len(unmatched):,} trials of {name} are not in every system, and are left out: "
                f"{_examples(unmatched)}."
            )
    table = np.column_stack([each.scores for each in common.values()])
    return Matched(
        replace(common[leader], columns=_merged_columns(list(common.values()))), table, left_out, tuple(notes)
    )


def same_trials(first: ScoreSet, other: ScoreSet) -> bool:
    """Whether two systems scored the same trials, as far as their numbers and ids can tell."""
    scored = [~np.isnan(each.scores) for each in (first, other)]
    kinds = [
        np.bincount(each.genuine[at], minlength=2) for each, at in zip((first, other), scored, strict=True)
    ]
    if not np.array_equal(kinds[0], kinds[1]):
        return False
    ours, theirs, verdicts = _sides(first), _sides(other), []
    for sides in (theirs, theirs[::-1]) if all((*ours, *theirs)) else ():
        column_pairs = [max(product(*pair), key=_overlap) for pair in zip(ours, sides, strict=True)]
        if all(map(_overlap, column_pairs)):
            (models, their_models), (probes, their_probes) = column_pairs
            size = np.int64(len(probes.labels) + 1)
            pairs = models.codes * size + probes.codes
            their_pairs = their_models.codes_in(models) * size + their_probes.codes_in(probes)
            verdicts.append(np.array_equal(np.sort(pairs[scored[0]]), np.sort(their_pairs[scored[1]])))
    if verdicts:
        return any(verdicts)
    return not np.array_equal(first.genuine, other.genuine) or np.array_equal(scored[0], scored[1])


def _places(first: ScoreSet, other: ScoreSet, *names: str) -> tuple[Integers, list[str]]:
    """The index in `other` of each trial of `first`, or -1 if it is absent, and any warnings."""
    ours, theirs = _sides(first), _sides(other)
    if not all((*ours, *theirs)):
        unnamed, both = names[all(ours)], " and ".join(names)
        if not np.array_equal(first.genuine, other.genuine):
            raise InputError(
                f"The trials of {unnamed} have no ids, and the labels of {both} are not in one order. "
                "Name the enrolled side and the probe in every row."
            )
        return np.arange(len(first)), [
            f"Warning: {unnamed} names no trials, so {both} were matched by order."
        ]
    people = [
        (first.columns[name], other.columns[name])
        for name in (CLAIMED, PRESENTED)
        if name in first.columns and name in other.columns
    ]
    best, repeats = np.full(len(first), -1), 0
    for sides in (theirs, theirs[::-1]):  # a file without a header may have its probe first
        column_pairs = [max(product(*pair), key=_overlap) for pair in zip(ours, sides, strict=True)]
        places, repeated = _joined(column_pairs)
        if repeated and people:  # two people may use one name for their pictures
            places, repeated = _joined([*column_pairs, *people])
        if np.count_nonzero(places >= 0) > np.count_nonzero(best >= 0):
            best, repeats = places, repeated
        if (best >= 0).all():
            break
    if (best < 0).all():
        raise InputError(
            f"No trial of {names[0]}, such as {_name(first, 0)}, is in {names[1]}, whose first is "
            f"{_name(other, 0)}. Spell the ids alike, and give dev, then eval, of each system."
        )
    either = " or ".join(names)
    warning = f"Warning: {repeats:,} trials of {either} have the ids of another, and were matched by order."
    return best, [warning] * bool(repeats)


def _sides(scores: ScoreSet) -> list[list[Column]]:
    """The id columns that the scores have for the enrolled side, and those for the probe side."""
    return [[scores.columns[name] for name in side if name in scores.columns] for side in _SIDES]


def _overlap(columns: tuple[Column, Column]) -> int:
    """How many of the first column's distinct values are also in the second."""
    return int(pc.sum(pc.is_in(*(comparable(each.labels) for each in columns))).as_py())


def _joined(column_pairs: ColumnPairs) -> tuple[Integers, int]:
    """Each first-system trial's index in the second system, or -1, and the number of repeated trials.

    Among trials with equal ids, the nth of one system is matched with the nth of the other.
    """
    count = len(column_pairs[0][0].codes)
    # An id that the first system lacks gets the code 0, which no id of the first system has.
    parts = [np.append(ours.codes, theirs.codes_in(ours)) + 1 for ours, theirs in column_pairs]
    codes = reduce(_combined, parts)
    occurrences = [_occurrences(side) for side in np.split(codes, [count])]
    known = np.all([part[count:] > 0 for part in parts], axis=0)
    repeats = max(np.count_nonzero(occurrences[0]), np.count_nonzero(occurrences[1][known]))
    ours, theirs = np.split(_combined(codes, np.concatenate(occurrences)), [count])
    return pc.index_in(ours, pa.array(theirs)).fill_null(-1).to_numpy(), int(repeats)


def _combined(one: Integers, other: Integers) -> Integers:
    """A compact integer code for each distinct pair of codes."""
    return (
        pa.array(one.astype(np.int64) * (int(other.max()) + 1) + other).dictionary_encode().indices.to_numpy()
    )


def _occurrences(codes: Integers) -> Integers:
    """How often each code has come before."""
    order, counts = np.argsort(codes, kind="stable"), np.empty(len(codes), np.int64)
    counts[order] = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    return counts


def _merged_columns(sets: Sequence[ScoreSet]) -> dict[str, Column]:
    """The columns of the system that identifies its trials best, plus the others' further metadata."""
    ranked = sorted(sets, key=lambda each: not {CLAIMED, PRESENTED} <= each.columns.keys())
    ids = {name for side in _SIDES for name in side} | {PRESENTED}
    named = next((each for each in ranked if all(_sides(each))), ranked[0])
    further = {name: column for each in sets for name, column in each.columns.items() if name not in ids}
    return {
        **named.columns,
        **{name: column for name, column in further.items() if name not in named.columns},
    }


def _name(scores: ScoreSet, trial: int) -> str:
    return " ".join(side[0][trial] for side in _sides(scores) if side) or f"trial {trial + 1}"


def _examples(scores: ScoreSet) -> str:
    names = "; ".join(_name(scores, trial) for trial in range(min(len(scores), _MOST_EXAMPLES)))
    return names + f"; and {len(scores) - _MOST_EXAMPLES:,} more" * (len(scores) > _MOST_EXAMPLES)
