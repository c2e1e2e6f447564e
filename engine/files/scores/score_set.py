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
"""A regular expression for the names of columns that hold face quality."""
OWN_QUALITY = "face_quality"


@dataclass(frozen=True, eq=False)
class Column:
    """A dictionary-encoded column of text: each trial's `codes` entry indexes the distinct `labels`."""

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
        """Concatenate columns. Labels come in the order of their first appearance."""
        blocks = [pa.DictionaryArray.from_arrays(part.codes, part.labels, safe=False) for part in parts]
        return cls.coded(pa.chunked_array(blocks).combine_chunks())

    @classmethod
    def spelled_alike(cls, *columns: "Column", keep_case: bool = False) -> list["Column"]:
        """Replace texts that count as the same name with their commonest spelling across all the columns."""
        texts = pa.concat_arrays([column.labels for column in columns])
        keys = comparable(texts, keep_case=keep_case)
        if keys.equals(texts) or len(keys.unique()) == len(texts.unique()):
            return list(columns)
        uses = np.concatenate([np.bincount(each.codes, minlength=len(each.labels)) for each in columns])
        order = np.argsort(-uses, kind="stable")
        commonest, alike = texts.take(order).take(pc.index_in(keys, keys.take(order))), []
        for column in columns:
            encoded, commonest = (
                commonest[: len(column.labels)].dictionary_encode(),
                commonest[len(column.labels) :],
            )
            alike.append(cls(encoded.indices.to_numpy()[column.codes], encoded.dictionary))
        return alike

    def __getitem__(self, trial: int) -> str:
        return str(self.labels[self.codes[trial]])

    def take(self, trials: Integers | Booleans) -> Self:
        return replace(self, codes=self.codes[trials])

    def texts(self) -> list[str]:
        return self.labels.take(self.codes).tolist()

    def codes_in(self, other: "Column") -> Integers:
        """Each trial's index among the labels of `other`, or -1. An exact spelling beats a loose match."""
        places = pc.index_in(self.labels, other.labels)
        for keep_case in (True, False) if places.null_count else ():
            ours, theirs = (comparable(each.labels, keep_case=keep_case) for each in (self, other))
            found = pc.index_in(ours, theirs)
            if not keep_case:  # if two of `other`'s ids differ only in case, a third spelling matches neither
                repeated = theirs.filter(pc.not_equal(pc.index_in(theirs, theirs), np.arange(len(theirs))))
                found = pc.if_else(pc.is_in(ours, repeated), None, found)
            places = pc.coalesce(places, found)
        return places.fill_null(-1).to_numpy()[self.codes]

    def equals(self, other: "Column") -> Booleans:
        """Which trials have exactly the same text in both columns. Apply `spelled_alike` first for names."""
        return pc.index_in(self.labels, other.labels).fill_null(-1).to_numpy()[self.codes] == other.codes

    def compacted(self) -> "Column":
        """The column without the labels that no trial uses."""
        used = np.bincount(self.codes, minlength=len(self.labels)) > 0
        return Column((used.cumsum(dtype=np.int32) - 1)[self.codes], self.labels.filter(used))


@dataclass(frozen=True, eq=False)
class ScoreSet:
    """The scored trials of one system on one group, with their ids and metadata.

    Attributes
    ----------
    scores : ndarray of float, shape (n,)
        Higher means more alike. NaN is a failure to acquire.
    genuine : ndarray of bool, shape (n,)
        True for a genuine trial, and False for an impostor trial.
    columns : mapping of str to Column
        The ids and metadata, with one text for each trial. Ids have Bob's column names.
    notes : tuple of str
        How the file was read and what was set aside, in words for the user.
    attacks : ScoreSet or None
        The trials with a `probe_attack_type`. They have no part in thresholds, FMR and FNMR.

    Examples
    --------
    >>> from engine import ScoreSet
    >>> scores = ScoreSet.of(impostor=[-2.0, 0.5], genuine=[3.0])
    >>> len(scores), scores.genuine.tolist()
    (3, [False, False, True])
    >>> impostor, genuine = scores.split()
    >>> impostor.tolist(), genuine.tolist()
    ([-2.0, 0.5], [3.0])
    """

    scores: Floats
    genuine: Booleans
    columns: Mapping[str, Column] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    attacks: "ScoreSet | None" = None

    @classmethod
    def of(cls, impostor: ArrayLike, genuine: ArrayLike) -> Self:
        """Make a score set without ids.

        Parameters
        ----------
        impostor, genuine : array_like of float, shapes (n_impostor,) and (n_genuine,)
            The scores of each kind. Other shapes are flattened.

        Returns
        -------
        ScoreSet
            The impostor trials and then the genuine ones.
        """
        classes = [np.asarray(scores, np.float64).ravel() for scores in (impostor, genuine)]
        return cls(np.concatenate(classes), np.repeat([False, True], [len(scores) for scores in classes]))

    @classmethod
    def joined(cls, parts: Sequence["ScoreSet"]) -> Self:
        """Concatenate the trials, keeping the columns that all the parts have."""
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
        """Separate the scores by kind.

        Returns
        -------
        impostor, genuine : ndarray of float, shapes (n_impostor,) and (n_genuine,)
            Failures to acquire are included, as NaN.
        """
        return self.scores[~self.genuine], self.scores[self.genuine]

    def take(self, trials: Integers | Booleans) -> Self:
        columns = {name: column.take(trials).compacted() for name, column in self.columns.items()}
        return replace(self, scores=self.scores[trials], genuine=self.genuine[trials], columns=columns)

    def bare(self, trials: Integers) -> "ScoreSet":
        """Select trials with only their columns of people and folds, which is far quicker than `take`."""
        kept = {n: self.columns[n].take(trials) for n in (CLAIMED, PRESENTED, FOLD) if n in self.columns}
        return ScoreSet(self.scores[trials], self.genuine[trials], kept)

    def noting(self, *notes: str) -> Self:
        return replace(self, notes=(*self.notes, *notes))

    def flipped(self) -> Self:
        """Negate the scores, to turn distances into similarities."""
        return replace(self, scores=-self.scores, attacks=self.attacks and self.attacks.flipped())
