"""Error versus discard: how FNMR falls at a fixed threshold, as the pairs of lowest quality are left out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Floats
from engine.errors import InputError
from engine.evaluation.measures.groups import columns_called, is_quality
from engine.files.scores.score_set import OWN_QUALITY, ScoreSet
from engine.files.scores.sides import paired_columns
from engine.files.tables import parse_number

_MOST_POINTS = 500


@dataclass(frozen=True, eq=False)
class DiscardCurve:
    discarded: Floats
    """Rising shares of the genuine pairs, from 0. Pairs of equal quality go together."""
    fnmr: Floats
    """Among the pairs that are left."""

    def at(self, share: ArrayLike) -> Floats:
        """With at most this share discarded."""
        return self.fnmr[np.searchsorted(self.discarded, np.asarray(share) + 1e-12, "right") - 1]

    def steps(self) -> tuple[Floats, Floats]:
        """As a line with few enough points to draw."""
        chosen = np.unique(np.linspace(0, len(self.fnmr) - 1, _MOST_POINTS).round().astype(int))
        return np.append(self.discarded[chosen].repeat(2)[1:], 1), self.fnmr[chosen].repeat(2)


def quality_columns(scores: ScoreSet) -> list[str]:
    """Those that are named as qualities or hold measures, a pair by its common name. Ours comes last."""
    stems = {side: stem for stem, pair in paired_columns(scores.columns).items() for side in pair}
    names = (stems.get(name, name) for name in scores.columns if is_quality(name, scores.columns[name]))
    return sorted(dict.fromkeys(names), key=OWN_QUALITY.__eq__)


def discard_curve(scores: ScoreSet, threshold: float, quality: str = "") -> DiscardCurve:
    """`quality` is a column in which higher is better. A pair has the quality of its worse side.

    Failures to acquire take no part, and a pair without a quality is discarded first.
    """
    name = quality or next(iter(quality_columns(scores)), "")
    if not name:
        raise InputError(
            "Error versus discard needs a quality for each picture or pair. Evaluate a system on "
            "the pictures, or open scores with a column of qualities and name it with --quality."
        )
    pairs = np.flatnonzero(scores.genuine & ~np.isnan(scores.scores))
    sides = [_numbers(scores, side, pairs) for side in _both_sides(scores, name)]
    worse = np.min(sides, axis=0)
    if np.isnan(worse).all():
        raise InputError(f"The column {name} gives no quality to any genuine pair. Choose another.")
    levels, level_of, sizes = np.unique(
        np.where(np.isnan(worse), -np.inf, worse), return_inverse=True, return_counts=True
    )
    errors = np.bincount(level_of[scores.scores[pairs] < threshold], minlength=len(levels))
    left, errors_left = (each[::-1].cumsum()[::-1] for each in (sizes, errors))
    return DiscardCurve(1 - left / len(pairs), errors_left / left)


def _both_sides(scores: ScoreSet, name: str) -> Sequence[str]:
    names = columns_called(scores, name)
    return next((pair for pair in paired_columns(scores.columns).values() if names[0] in pair), names)


def _numbers(scores: ScoreSet, name: str, trials: np.ndarray) -> Floats:
    """A template's pictures may each have a value, and it takes their mean."""
    column, values = scores.columns[name].take(trials).compacted(), []
    for text in column.labels.tolist():
        parts = [
            np.nan if part == "unknown" else parse_number(part) for part in re.split(r"(?<=[^eE])\+", text)
        ]
        if None in parts:
            raise InputError(f"The column {name} holds {text[:40]!r}. A quality is a number: choose another.")
        values.append(sum(filter(None, parts)) / len(parts))
    return np.array(values)[column.codes]
