"""Where the errors are: by a column's values, by fold, and trial by trial."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Integers
from engine.errors import InputError
from engine.evaluation.measures.groups import group_by
from engine.evaluation.measures.verification import Rates, Trials, weighted_thresholds
from engine.files.scores.score_set import FOLD, ScoreSet


def breakdown(scores: ScoreSet, column: str, threshold: float) -> dict[str, Rates]:
    """The errors for each value of a column, among the trials that `group_by` gives it."""
    parts = group_by(scores, column).places.items()
    return {value: counted(scores.bare(places), threshold) for value, places in parts}


def counted(scores: ScoreSet, threshold: float) -> Rates:
    """The errors of trials that may all be of one kind."""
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
        """Of the folds about their mean, which InsightFace prints after its ±."""
        return float(self.standard_error * np.sqrt(self.folds - 1))


def fold_accuracy(groups: Sequence[ScoreSet]) -> FoldAccuracy | None:
    """LFW's figure: each fold is decided at the threshold that is best on all the others.

    A failure to acquire is a rejection. None unless there are several folds with scores of both kinds.
    """
    if not all(FOLD in group.columns for group in groups):
        return None
    whole = ScoreSet.joined([replace(group, columns={FOLD: group.columns[FOLD]}) for group in groups])
    folds, scores, genuine = whole.columns[FOLD].codes, whole.scores, whole.genuine
    accuracies = []
    for fold in np.unique(folds):
        held = folds == fold
        try:
            others = Trials.of(scores[~held & ~genuine], scores[~held & genuine])
        except InputError:
            return None
        impostor_share = len(others.impostor) / (len(others.impostor) + len(others.genuine))
        threshold = weighted_thresholds(others, impostor_share)[0]
        accuracies.append(((scores[held] >= threshold) == genuine[held]).mean())
    spread = np.std(accuracies, ddof=1) / np.sqrt(len(accuracies))
    return FoldAccuracy(float(np.mean(accuracies)), float(spread), len(accuracies))


def hardest_trials(scores: ScoreSet, trials: Trials, *, genuine: bool, count: int) -> Integers:
    """The places of the lowest genuine or the highest impostor scores, the worst first."""
    if genuine:
        beyond = scores.scores <= trials.genuine[:count][-1]
    else:
        beyond = scores.scores >= trials.impostor[-count:][0]
    places = np.flatnonzero((beyond | np.isinf(scores.scores)) & (scores.genuine == genuine))
    ease = scores.scores[places] if genuine else -scores.scores[places]
    return places[np.argsort(ease, kind="stable")[:count]]
