"""The two sides of a trial, enrolled and probe: their ids, and the attributes that come in paired columns."""

import re
from collections.abc import Collection, Mapping
from itertools import combinations, product

import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Booleans
from engine.files.names import case_twins, comparable, listed_twins, unclear_case
from engine.files.scores.score_set import CLAIMED, MODEL, PRESENTED, PROBE, PROBE_KEY, Column

_SIDES = ("bio_ref", "enrol", "enroll", "ref", "gallery", "template"), ("probe", "test", "query")
_PAIRS = [
    *(f"{a}_*/{b}_*" for a, b in [*product(*_SIDES), ("left", "right")]),
    *(f"*_{a}/*_{b}" for a, b in [*product(*_SIDES), ("left", "right"), ("1", "2"), ("a", "b"), ("x", "y")]),
    "*1/*2",
]
_PEOPLE = re.compile(r"ids?|(subject|person|identity|speaker|name)(_id)?")
_MOST_SPELLINGS = 200_000


def sides_of(columns: Mapping[str, Column]) -> tuple[Column | None, Column | None]:
    """The columns that best identify each trial's enrolled template and its probe, or None where missing."""
    return columns.get(MODEL) or columns.get(CLAIMED), columns.get(PROBE_KEY) or columns.get(PROBE)


def paired_columns(names: Collection[str]) -> dict[str, tuple[str, str]]:
    """Map each attribute to its columns for the enrolled side and the probe, as `a` to (`a1`, `a2`)."""
    pairs: dict[str, tuple[str, str]] = {}
    for first, second in (forms.split("/") for forms in _PAIRS):
        for match in filter(None, (re.fullmatch(first.replace("*", "(.+)"), name) for name in names)):
            if (twin := second.replace("*", match[1])) in names and (match[0], twin) not in pairs.values():
                pairs.setdefault(match[1], (match[0], twin))
    return pairs


def with_people(columns: Mapping[str, Column], genuine: Booleans) -> dict[str, Column]:
    """Give Bob's names for subjects to a pair of id columns that are equal in exactly the genuine trials.

    If there is no such pair, columns that already have those names become `claimed` and `presented`.
    """
    named = dict(columns)
    pairs = [pair for stem, pair in paired_columns(named).items() if _PEOPLE.fullmatch(stem)]
    for first, second in pairs:
        for keep_case in (False, True):
            one, other = Column.spelled_alike(named[first], named[second], keep_case=keep_case)
            if (one.equals(other) == genuine).all():
                return {**named, CLAIMED: one, PRESENTED: other}
    if {CLAIMED, PRESENTED} <= named.keys():
        named["claimed"], named["presented"] = named.pop(CLAIMED), named.pop(PRESENTED)
    return named


def same_people(source: str, claimed: Column, presented: Column) -> tuple[Column, Column, list[str]]:
    """Both sides with one spelling for each person, and notes on the ids that look alike."""
    one, other = Column.spelled_alike(claimed, presented, keep_case=True)
    names = pa.concat_arrays([one.labels, other.labels]).unique()
    notes = []
    if len(comparable(names).unique()) < len(names):
        twins, same = case_twins(names.tolist()), one.equals(other)
        merged = Column.spelled_alike(one, other)
        equal_but_for_case = merged[0].equals(merged[1]) & ~same
        with_genuine_trials = set(one.take(same).compacted().labels.tolist())
        compared_pairs = set(
            map(
                frozenset,
                zip(
                    one.take(equal_but_for_case).texts(), other.take(equal_but_for_case).texts(), strict=True
                ),
            )
        )
        for pair in (pair for alike in twins for pair in combinations(alike, 2)):
            if with_genuine_trials.issuperset(pair) and frozenset(pair) in compared_pairs:
                raise unclear_case(source, pair, "each has genuine trials of its own")
        one, other = merged
        notes.append(f"In {source}, these ids were taken as one person: {listed_twins(twins)}.")
    if len(names) <= _MOST_SPELLINGS:  # a spreadsheet drops leading zeros
        numbers: dict[str, list[str]] = {}
        for name in names.filter(pc.match_substring_regex(names, r"^\d+(\.0)?$")).tolist():
            numbers.setdefault(name.removesuffix(".0").lstrip("0"), []).append(name)
        if alike := [each for each in numbers.values() if len(each) > 1]:
            warning = f"Warning: in {source}, these ids count as different people: {listed_twins(alike)}."
            notes.append(f"{warning} If they are one, spell them alike.")
    return one, other, notes
