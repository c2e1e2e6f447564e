"""Databases that are lists of pairs, and the reader for plain rows of two pictures and a label."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from engine.arrays import Booleans, Integers
from engine.errors import InputError
from engine.files.databases.lists import PictureFinder, bare_key
from engine.files.databases.protocol import (
    Group,
    ListedPicture,
    ListedTemplate,
    Protocol,
    name_some,
    parts_of,
)
from engine.files.names import first_spellings
from engine.files.scores.keys import key_form, read_key
from engine.files.scores.score_set import CLAIMED, FOLD, PRESENTED
from engine.files.scores.sides import sides_of
from engine.files.tables import Table

FOLDS = 10


@dataclass(frozen=True)
class PairList:
    """Pairs of pictures. `first` and `second` hold the pictures' keys, and `columns` each pair's metadata."""

    first: Sequence[str]
    second: Sequence[str]
    genuine: Sequence[bool]
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    people: Mapping[str, str] | None = None
    """Who is in each picture, if the list says so."""

    def protocol(
        self, name: str, find: Callable[[str], Path], parts: Mapping[str, Sequence[int]] | None = None
    ) -> Protocol:
        """Make a protocol. `parts` gives the row indices of dev and eval; by default all rows are dev."""
        people, notes = (self.people, []) if self.people else self._inferred_people(name)
        pictures = {key: ListedPicture(find(key), subject, key) for key, subject in people.items()}
        groups = {part: self._group(pictures, rows) for part, rows in (parts or {"dev": self._rows}).items()}
        order = tuple(key for pair in zip(self.first, self.second, strict=True) for key in pair)
        return Protocol(name, (), groups, tuple(notes), order=order)

    @property
    def _rows(self) -> range:
        return range(len(self.genuine))

    def _group(self, pictures: Mapping[str, ListedPicture], rows: Sequence[int]) -> Group:
        sides, places = [], []
        for keys in (self.first, self.second):
            numbers: dict[str, int] = {}
            places.append([numbers.setdefault(keys[row], len(numbers)) for row in rows])
            sides.append(tuple(ListedTemplate.of(pictures[key]) for key in numbers))
        columns = {name: tuple(values[row] for row in rows) for name, values in self.columns.items()}
        labels = tuple(self.genuine[row] for row in rows)
        implied = all(
            (pictures[self.first[n]].subject == pictures[self.second[n]].subject) == self.genuine[n]
            for n in rows
        )
        pairs = tuple(zip(*places, strict=True))
        return Group(sides[0], sides[1], pairs, columns, None if self.people and implied else labels)

    def _inferred_people(self, name: str) -> tuple[Mapping[str, str], list[str]]:
        """Infer each picture's subject, and return notes on how.

        Folders or file names are used if they agree with every label, and otherwise the genuine pairs' links.
        """
        keys = list(dict.fromkeys(key for pair in zip(self.first, self.second, strict=True) for key in pair))
        for source, pattern in (("folders", r"/[^/]*$"), ("file names", r"_\d+$")):
            people = {key: re.sub(pattern, "", bare_key(key)) for key in keys}
            if all((people[self.first[n]] == people[self.second[n]]) == self.genuine[n] for n in self._rows):
                return people, [f"The people of {name} were taken from its {source}."]
        places = {key: place for place, key in enumerate(keys)}
        first, second = (np.array([places[key] for key in side]) for side in (self.first, self.second))
        genuine = np.array(self.genuine)
        owners = joined_by(first, second, genuine, len(keys))
        notes = [f"{name} names no people, so pictures that genuine pairs join count as one."]
        if clashes := [
            f"{self.first[n]} {self.second[n]}"
            for n in np.flatnonzero((owners[first] == owners[second]) & ~genuine).tolist()
        ]:
            notes.append(
                f"Warning: genuine pairs join the two sides of these impostor pairs: {name_some(clashes)}."
            )
        return {key: keys[owner] for key, owner in zip(keys, owners.tolist(), strict=True)}, notes


def joined_by(first: Integers, second: Integers, genuine: Booleans, count: int) -> Integers:
    """For each of `count` items, the lowest index in its connected component of genuine pairs."""
    links = coo_array((genuine[genuine], (first[genuine], second[genuine])), (count, count))
    components = connected_components(links, directed=False)[1]
    return np.unique(components, return_index=True)[1][components]


def consecutive_folds(count: int, folds: int = FOLDS) -> list[str]:
    """Fold labels from "1" for `count` rows. The first folds take any remainder, as in sklearn's KFold."""
    return [str(fold) for fold, rows in enumerate(np.array_split(range(count), folds), 1) for _ in rows]


def halves(folds: Sequence[str]) -> dict[str, list[int]]:
    """The rows of the first half of the folds as dev, and the rest as eval."""
    names = list(dict.fromkeys(folds))
    later = set(names[(len(names) + 1) // 2 :])
    return parts_of(["test" if fold in later else "dev" for fold in folds])


def labelled_pairs(table: Table) -> tuple[PairList, tuple[str, ...]]:
    """Read rows of two pictures and a label, and return notes on how they were read."""
    refusal = InputError(
        f"{table.path} is not a database. Give rows of two pictures and a label, a table with the columns "
        "path and subject_id, or the list of a benchmark such as LFW's pairs.txt."
    )
    form = key_form(table)
    if form.width < 3 or not form.label_candidates():
        raise refusal
    key = read_key(form).trials
    first, second = sides_of(key.columns)
    if first is None or second is None:
        raise refusal
    sides, people = (first.texts(), second.texts()), None
    further = {name: each.texts() for name, each in key.columns.items() if each not in (first, second)}
    if {CLAIMED, PRESENTED} <= further.keys():
        subjects = [*further.pop(CLAIMED), *further.pop(PRESENTED)]
        spelling = first_spellings(subjects, keep_case=True)
        people = {
            name: spelling[subject] for name, subject in zip([*sides[0], *sides[1]], subjects, strict=True)
        }
    return PairList(*sides, key.genuine.tolist(), further, people), key.notes


def read_pairs(table: Table, root: Path) -> Protocol:
    """Read a list of pairs. All are dev, unless a column says dev and eval, or gives folds to be halved."""
    pairs, notes = labelled_pairs(table)
    parts = next(filter(None, map(parts_of, pairs.columns.values())), None)
    parts = parts or (halves(pairs.columns[FOLD]) if FOLD in pairs.columns else {})
    tested = {name: rows for name, rows in parts.items() if name != "train"}
    return pairs.protocol(table.path.stem, PictureFinder(root).find, tested).noting(*notes)
