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
    """The discarded share of the genuine pairs, rising from 0. Pairs of equal quality leave together."""
    fnmr: Floats
    """The FNMR among the remaining pairs."""

    def at(self, share: ArrayLike) -> Floats:
        """The FNMR when at most `share`, a fraction or an array of them, of the pairs is discarded."""
        return self.fnmr[np.searchsorted(self.discarded, np.asarray(share) + 1e-12, "right") - 1]

    def steps(self) -> tuple[Floats, Floats]:
        """The x and y of the curve as a step line, thinned for drawing."""
        chosen = np.unique(np.linspace(0, len(self.fnmr) - 1, _MOST_POINTS).round().astype(int))
        return np.append(self.discarded[chosen].repeat(2)[1:], 1), self.fnmr[chosen].repeat(2)


def quality_columns(scores: ScoreSet) -> list[str]:
    """The columns that may hold qualities, with LIV Studio's `face_quality` last.

    Two columns that describe the two sides of a trial are listed once, by their common name.
    """
    stems = {side: stem for stem, pair in paired_columns(scores.columns).items() for side in pair}
    names = (stems.get(name, name) for name in scores.columns if is_quality(name, scores.columns[name]))
    return sorted(dict.fromkeys(names), key=OWN_QUALITY.__eq__)


def discard_curve(scores: ScoreSet, threshold: float, quality: str = "") -> DiscardCurve:
    r"""Compute FNMR at a fixed threshold as the genuine pairs of lowest quality are discarded.

    A pair has the quality of its worse side. Pairs without a quality are discarded first, and failures to
    acquire are left out.

    Parameters
    ----------
    scores : ScoreSet
        The trials, with a column of qualities.
    threshold : float
        The lowest score that is accepted.
    quality : str, optional
        The column, in which higher is better. The default is the first that looks like a quality.

    Returns
    -------
    DiscardCurve
        The `discarded` share and the `fnmr`, each of shape (distinct qualities,), and `at(share)`.

    Raises
    ------
    InputError
        If no column gives the genuine pairs a numeric quality.

    Examples
    --------
    >>> from pathlib import Path
    >>> from engine import discard_curve, read_scores
    >>> header = "bio_ref_subject_id,probe_subject_id,quality,score"
    >>> rows = ["ann,ann,0.9,3", "ann,ann,0.2,-1", "ann,bob,0.8,-2"]
    >>> _ = Path("scores.csv").write_text("\n".join([header, *rows]))
    >>> discard_curve(read_scores("scores.csv"), threshold=0).fnmr.tolist()
    [0.5, 0.0]
    """
    name = quality or next(iter(quality_columns(scores)), "")
    if not name:
        raise InputError(
            "Error versus discard needs a quality for each picture or pair. Evaluate a system on "
            "the pictures, or open scores with a column of qualities and name it with --quality."
        )
    pairs = np.flatnonzero(scores.genuine & ~np.isnan(scores.scores))
    sides = [_qualities(scores, side, pairs) for side in _both_sides(scores, name)]
    worse = np.min(sides, axis=0)
    if np.isnan(worse).all():
        raise InputError(f"The column {name} gives no quality to any genuine pair. Choose another.")
    levels, level_of, sizes = np.unique(
        np.where(np.isnan(worse), -np.inf, worse), return_inverse=True, return_counts=True
    )
    errors = np.bincount(level_of[scores.scores[pairs] < threshold], minlength=len(levels))
    left, errors_left = (counts[::-1].cumsum()[::-1] for counts in (sizes, errors))
    return DiscardCurve(1 - left / len(pairs), errors_left / left)


def _both_sides(scores: ScoreSet, name: str) -> Sequence[str]:
    names = columns_called(scores, name)
    return next((pair for pair in paired_columns(scores.columns).values() if names[0] in pair), names)


def _qualities(scores: ScoreSet, name: str, trials: np.ndarray) -> Floats:
    """The column's number for each trial. A template with a value for each picture takes their mean."""
    column, values = scores.columns[name].take(trials).compacted(), []
    for text in column.labels.tolist():
        parts = [
            np.nan if part == "unknown" else parse_number(part) for part in re.split(r"(?<=[^eE])\+", text)
        ]
        if None in parts:
            raise InputError(f"The column {name} holds {text[:40]!r}. A quality is a number: choose another.")
        values.append(sum(filter(None, parts)) / len(parts))
    return np.array(values)[column.codes]
