"""Scored trials with what is known about each, held compactly enough for tens of millions."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from engine.arrays import Booleans, Floats, Integers
from engine.files.names import comparable

# Bob's names for the columns that say who and what was compared.
CLAIMED = "bio_ref_subject_id"
MODEL = "bio_ref_template_id"
PRESENTED = "probe_subject_id"
PROBE = "probe_template_id"
PROBE_KEY = "probe_key"
SCORE = "score"
FOLD = "fold"
QUALITY = r"quality|fiqa|^q_?[12]?$"
"""The names of columns that say how well a face shows."""
OWN_QUALITY = "face_quality"


@dataclass(frozen=True, eq=False)
class Column:
    """A text for each trial, as places in the array of distinct texts."""

    codes: Integers
    labels: pa.Array

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Column":
        return cls.coded(pa.array(texts, pa.string()).dictionary_encode())

    @classmethod
    def coded(cls, texts: pa.DictionaryArray) -> "Column":
        return cls(texts.indices.to_numpy(), texts.dictionary)

    @classmethod
    def joined(cls, parts: Iterable["Column"]) -> "Column":
        """Labels come in the order of their first appearance."""
        blocks = [pa.DictionaryArray.from_arrays(part.codes, part.labels, safe=False) for part in parts]
        return cls.coded(pa.chunked_array(blocks).combine_chunks())

    @classmethod
    def spelled_alike(cls, *columns: "Column", keep_case: bool = False) -> list["Column"]:
        """With the commonest spelling, in any of them, for all the texts that are one name."""
        texts = pa.concat_arrays([column.labels for column in columns])
        keys = comparable(texts, keep_case=keep_case)
        if keys.equals(texts) or len(keys.unique()) == len(texts.unique()):
            return list(columns)
        uses = np.concatenate([np.bincount(each.codes, minlength=len(each.labels)) for each in columns])
        order = np.argsort(-uses, kind="stable")
        usual, alike = texts.take(order).take(pc.index_in(keys, keys.take(order))), []
        for column in columns:
            own, usual = usual[: len(column.labels)].dictionary_encode(), usual[len(column.labels) :]
            alike.append(cls(own.indices.to_numpy()[column.codes], own.dictionary))
        return alike

    def __getitem__(self, trial: int) -> str:
        return str(self.labels[self.codes[trial]])

    def take(self, trials: Integers | Booleans) -> Self:
        return replace(self, codes=self.codes[trials])

    def texts(self) -> list[str]:
        return self.labels.take(self.codes).tolist()

    def codes_in(self, other: "Column") -> Integers:
        """Each trial's name as a place among the labels of `other`, or -1. Its own spelling comes first."""
        places = pc.index_in(self.labels, other.labels)
        for keep_case in (True, False) if places.null_count else ():
            ours, theirs = (comparable(each.labels, keep_case=keep_case) for each in (self, other))
            found = pc.index_in(ours, theirs)
            if not keep_case:  # where `other` tells ids apart by their case, a third spelling is neither
                repeated = theirs.filter(pc.not_equal(pc.index_in(theirs, theirs), np.arange(len(theirs))))
                found = pc.if_else(pc.is_in(ours, repeated), None, found)
            places = pc.coalesce(places, found)
        return places.fill_null(-1).to_numpy()[self.codes]

    def equals(self, other: "Column") -> Booleans:
        """To the letter: see `spelled_alike`."""
        return pc.index_in(self.labels, other.labels).fill_null(-1).to_numpy()[self.codes] == other.codes

    def compacted(self) -> "Column":
        """Without the labels that no trial has."""
        used = np.bincount(self.codes, minlength=len(self.labels)) > 0
        return Column((used.cumsum(dtype=np.int32) - 1)[self.codes], self.labels.filter(used))


@dataclass(frozen=True, eq=False)
class ScoreSet:
    """The trials of one system on one group. A score of NaN is a failure to acquire."""

    scores: Floats
    genuine: Booleans
    columns: Mapping[str, Column] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    """How the file was read and what was set aside, in words for the user."""
    attacks: "ScoreSet | None" = None
    """Trials with a `probe_attack_type`. They have no part in thresholds, FMR and FNMR."""

    @classmethod
    def of(cls, impostor: ArrayLike, genuine: ArrayLike) -> Self:
        classes = [np.asarray(scores, np.float64).ravel() for scores in (impostor, genuine)]
        return cls(np.concatenate(classes), np.repeat([False, True], [len(scores) for scores in classes]))

    @classmethod
    def joined(cls, parts: Sequence["ScoreSet"]) -> Self:
        """The trials of all, with the columns that all have."""
        shared = [name for name in parts[0].columns if all(name in part.columns for part in parts)]
        columns = {name: Column.joined(part.columns[name] for part in parts) for name in shared}
        scores, genuine = zip(*((part.scores, part.genuine) for part in parts), strict=True)
        return cls(np.concatenate(scores), np.concatenate(genuine), columns)

    def __len__(self) -> int:
        return len(self.scores)

    @property
    def has_both_kinds(self) -> bool:
        return bool(self.genuine.any() and not self.genuine.all())

    @property
    def has_both_kinds_scored(self) -> bool:
        scored = self.genuine[~np.isnan(self.scores)]
        return bool(scored.any() and not scored.all())

    def split(self) -> tuple[Floats, Floats]:
        """The impostor and the genuine scores."""
        return self.scores[~self.genuine], self.scores[self.genuine]

    def take(self, trials: Integers | Booleans) -> Self:
        columns = {name: column.take(trials).compacted() for name, column in self.columns.items()}
        return replace(self, scores=self.scores[trials], genuine=self.genuine[trials], columns=columns)

    def bare(self, trials: Integers) -> "ScoreSet":
        """Some trials without any column but their people and folds, which is far quicker than `take`."""
        kept = {n: self.columns[n].take(trials) for n in (CLAIMED, PRESENTED, FOLD) if n in self.columns}
        return ScoreSet(self.scores[trials], self.genuine[trials], kept)

    def noting(self, *notes: str) -> Self:
        return replace(self, notes=(*self.notes, *notes))

    def flipped(self) -> Self:
        """Distances as similarities."""
        return replace(self, scores=-self.scores, attacks=self.attacks and self.attacks.flipped())
