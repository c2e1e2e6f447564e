"""What a trial's columns say of its two sides: who was compared, and the attributes that come in pairs."""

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
    """The best names of each trial's enrolled template and of its probe."""
    return columns.get(MODEL) or columns.get(CLAIMED), columns.get(PROBE_KEY) or columns.get(PROBE)


def paired_columns(names: Collection[str]) -> dict[str, tuple[str, str]]:
    """By what they hold: the columns of the enrolled side and the probe, such as `a1` and `a2` for `a`."""
    pairs: dict[str, tuple[str, str]] = {}
    for first, second in (forms.split("/") for forms in _PAIRS):
        for match in filter(None, (re.fullmatch(first.replace("*", "(.+)"), name) for name in names)):
            if (twin := second.replace("*", match[1])) in names and (match[0], twin) not in pairs.values():
                pairs.setdefault(match[1], (match[0], twin))
    return pairs


def with_people(columns: Mapping[str, Column], genuine: Booleans) -> dict[str, Column]:
    """Ids get Bob's names for people if they are equal in just the `genuine` trials, and otherwise not."""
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
        crossing = merged[0].equals(merged[1]) & ~same
        own = set(one.take(same).compacted().labels.tolist())
        met = set(map(frozenset, zip(one.take(crossing).texts(), other.take(crossing).texts(), strict=True)))
        for pair in (pair for alike in twins for pair in combinations(alike, 2)):
            if own.issuperset(pair) and frozenset(pair) in met:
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
