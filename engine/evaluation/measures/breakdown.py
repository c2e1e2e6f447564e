"""Errors broken down by a column's values, by fold, and by trial."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Integers
from engine.errors import InputError
from engine.evaluation.measures.groups import group_by
from engine.evaluation.measures.verification import Rates, Trials, weighted_thresholds
from engine.files.scores.score_set import FOLD, ScoreSet


def breakdown(scores: ScoreSet, column: str, threshold: float) -> dict[str, Rates]:
    r"""Compute the error rates for each value of a metadata column.

    Parameters
    ----------
    scores : ScoreSet
        The trials, with their metadata.
    column : str
        With the prefix `probe_` or `bio_ref_`, all trials are divided by that side's value. Without one, a
        column that describes people, such as gender, keeps only the trials whose two sides agree.
    threshold : float
        The lowest score that is accepted.

    Returns
    -------
    dict of str to Rates
        The rates for each value, as `rates` gives them.

    Raises
    ------
    InputError
        If there is no such column, or it has more than 10,000 values.

    Examples
    --------
    >>> from pathlib import Path
    >>> from engine import breakdown, read_scores
    >>> header = "bio_ref_subject_id,probe_subject_id,probe_light,score"
    >>> rows = ["ann,ann,day,3", "ann,bob,day,-2", "ann,ann,night,-1", "ann,bob,night,-3"]
    >>> _ = Path("scores.csv").write_text("\n".join([header, *rows]))
    >>> by_light = breakdown(read_scores("scores.csv"), "probe_light", threshold=0)
    >>> by_light["day"].fnmr, by_light["night"].fnmr
    (0.0, 1.0)
    """
    parts = group_by(scores, column).places.items()
    return {value: count_errors(scores.bare(places), threshold) for value, places in parts}


def count_errors(scores: ScoreSet, threshold: float) -> Rates:
    """Count the errors at a threshold. Unlike `rates`, this allows trials of only one class."""
    accepted, failed = scores.scores >= threshold, np.isnan(scores.scores)
    impostor, genuine = ~scores.genuine & ~failed, scores.genuine & ~failed
    kinds = (impostor & accepted, impostor, genuine & ~accepted, genuine, failed)
    return Rates(*(int(np.count_nonzero(kind)) for kind in kinds))


@dataclass(frozen=True)
class FoldAccuracy:
    mean: float
    standard_error: float
    folds: int

    @property
    def standard_deviation(self) -> float:
        """The standard deviation of the folds' accuracies, which InsightFace prints after its ±."""
        return float(self.standard_error * np.sqrt(self.folds - 1))


def fold_accuracy(groups: Sequence[ScoreSet]) -> FoldAccuracy | None:
    """LFW's accuracy: each fold is decided at the threshold that is best on all the other folds.

    A failure to acquire is a rejection. Returns None unless several folds have scores of both classes.
    """
    if not all(FOLD in group.columns for group in groups):
        return None
    whole = ScoreSet.joined([replace(group, columns={FOLD: group.columns[FOLD]}) for group in groups])
    folds, scores, genuine = whole.columns[FOLD].codes, whole.scores, whole.genuine
    accuracies = []
    for fold in np.unique(folds):
        held_out = folds == fold
        try:
            others = Trials.of(scores[~held_out & ~genuine], scores[~held_out & genuine])
        except InputError:
            return None
        impostor_share = len(others.impostor) / (len(others.impostor) + len(others.genuine))
        threshold = weighted_thresholds(others, impostor_share)[0]
        accuracies.append(((scores[held_out] >= threshold) == genuine[held_out]).mean())
    standard_error = np.std(accuracies, ddof=1) / np.sqrt(len(accuracies))
    return FoldAccuracy(float(np.mean(accuracies)), float(standard_error), len(accuracies))


def hardest_trials(scores: ScoreSet, trials: Trials, *, genuine: bool, count: int) -> Integers:
    """The indices of the `count` lowest genuine or highest impostor scores, the worst first."""
    if genuine:
        beyond = scores.scores <= trials.genuine[:count][-1]
    else:
        beyond = scores.scores >= trials.impostor[-count:][0]
    places = np.flatnonzero((beyond | np.isinf(scores.scores)) & (scores.genuine == genuine))
    ease = scores.scores[places] if genuine else -scores.scores[places]
    return places[np.argsort(ease, kind="stable")[:count]]
