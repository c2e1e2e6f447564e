"""Closed- and open-set identification from a full table of scores."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Booleans, Floats, Integers
from engine.evaluation.measures.curves import thinned_scores
from engine.evaluation.measures.verification import HUGE, Trials, fmr_threshold
from engine.files.scores.score_set import CLAIMED, MODEL, PRESENTED, PROBE, PROBE_KEY, Column, ScoreSet

_TRIALS_AT_ONCE = 1 << 18  # all at once would take twice the memory of the scores


@dataclass(frozen=True, eq=False)
class Cmc:
    identified: Integers
    """How many probes have their mated template within rank 1, 2, and so on."""
    failures: int
    """Probes of enrolled people that have no genuine score, and are left out."""

    @property
    def probes(self) -> int:
        return int(self.identified[-1])

    @property
    def rates(self) -> Floats:
        return self.identified / self.probes

    def within(self, rank: int) -> int:
        return int(self.identified[min(rank, len(self.identified)) - 1])


@dataclass(frozen=True, eq=False)
class OpenSet:
    """Identification where some probes are strangers, who should raise no alarm."""

    strangers: Floats
    """The best score of each probe whose person is not enrolled, in ascending order."""
    mated: Floats
    """The genuine score of each probe whose person is enrolled."""
    ranks: Integers
    """The rank of each mated score among its probe's scores, from 1."""

    def at_rank(self, rank: int = 1) -> Trials:
        """The strangers' best scores as impostor scores, and the mated scores within `rank` as genuine."""
        return Trials(self.strangers, np.sort(self.mated[self.ranks <= rank]))

    def rates(self, thresholds: ArrayLike, rank: int = 1) -> tuple[Floats, Floats]:
        """The false alarm rate (FPIR), and the detection and identification rate (DIR)."""
        trials = self.at_rank(rank)
        alarms, missed = trials.errors(thresholds)
        return alarms / len(self.strangers), (len(trials.genuine) - missed) / len(self.mated)

    def dir_at(self, fpir: float, rank: int = 1) -> float:
        """The detection and identification rate within `rank`, at a false alarm rate of at most `fpir`."""
        return float(self.rates(fmr_threshold(self.at_rank(rank), fpir), rank)[1])

    def curve(self, rank: int = 1) -> tuple[Floats, Floats]:
        """FPIR and DIR within `rank`, each (points,), by rising threshold and thinned for drawing."""
        scores = np.concatenate([thinned_scores(self.strangers), thinned_scores(self.at_rank(rank).genuine)])
        return self.rates(np.unique(np.append(scores, np.nextafter(scores, np.inf))), rank)


def cmc(scores: ScoreSet) -> Cmc | None:
    r"""Compute the cumulative match characteristic (CMC) of closed-set identification.

    An impostor score that ties with the genuine score ranks ahead of it.

    Parameters
    ----------
    scores : ScoreSet
        Trials in which every probe is named, and was compared once with each template.

    Returns
    -------
    Cmc or None
        `rates`, of shape (templates,), is the share of probes identified within rank 1, 2, and so on. None if
        the trials do not form a full table.

    Examples
    --------
    >>> from pathlib import Path
    >>> from engine import cmc, read_scores
    >>> rows = ["ann ann a1 3", "bob ann a1 1", "ann bob b1 2", "bob bob b1 -1"]
    >>> _ = Path("scores.txt").write_text("\n".join(rows))  # claimed id, true id, probe, score
    >>> cmc(read_scores("scores.txt")).rates.tolist()
    [0.5, 1.0]
    """
    return identification(scores)[0]


def open_set(scores: ScoreSet) -> OpenSet | None:
    r"""Measure open-set identification, in which some probes show people who are not enrolled.

    Parameters
    ----------
    scores : ScoreSet
        Trials in which every probe is named, and was compared once with each template.

    Returns
    -------
    OpenSet or None
        `dir_at(fpir, rank=1)` gives the detection and identification rate, and `curve(rank=1)` the arrays of
        FPIR and DIR. None if there is no `cmc`, or no scored probe of a stranger.

    Examples
    --------
    >>> from pathlib import Path
    >>> from engine import open_set, read_scores
    >>> rows = ["ann ann a1 3", "bob ann a1 1", "ann eve e1 2", "bob eve e1 -1"]
    >>> _ = Path("scores.txt").write_text("\n".join(rows))  # claimed id, true id, probe, score
    >>> open_set(read_scores("scores.txt")).dir_at(fpir=0.01)
    1.0
    """
    return identification(scores)[1]


def identification(scores: ScoreSet) -> tuple[Cmc | None, OpenSet | None]:
    columns = scores.columns
    probe, model = columns.get(PROBE) or columns.get(PROBE_KEY), columns.get(MODEL) or columns.get(CLAIMED)
    if probe is None or model is None or len(probe.labels) == len(scores):
        return None, None
    people = columns if len(columns.get(CLAIMED, model).labels) > 1 else {}  # a lone name is a placeholder
    if len(probe.labels) * len(model.labels) > len(scores):  # a list of pairs, and no full table
        return None, None
    probes = _distinct_codes(probe, people.get(PRESENTED, probe))
    models = _distinct_codes(model, people.get(CLAIMED, model))
    probe_count, model_count = int(probes.max()) + 1, int(models.max()) + 1
    if probe_count * model_count != len(scores):
        return None, None
    compared = np.zeros((probe_count, model_count), bool)
    compared[probes, models] = True
    best, known = _best(scores, probes, scores.genuine, probe_count), np.zeros(probe_count, bool)
    known[probes[scores.genuine]] = True
    scored = ~np.isnan(best)
    if not compared.all() or not scored.any():
        return None, None
    ahead = np.zeros(probe_count, np.int64)
    for rows in (slice(start, start + _TRIALS_AT_ONCE) for start in range(0, len(scores), _TRIALS_AT_ONCE)):
        better = ~scores.genuine[rows] & (scores.scores[rows] >= best.take(probes[rows]))
        ahead += np.bincount(probes[rows][better], minlength=probe_count)
    closed = Cmc(np.bincount(ahead[scored], minlength=model_count).cumsum(), int(known.sum() - scored.sum()))
    if known.all():
        return closed, None
    strangers = _best(scores, probes, ~known.take(probes), probe_count)
    strangers = np.sort(strangers[~np.isnan(strangers)]).clip(-HUGE, HUGE)
    mated = best[scored].clip(-HUGE, HUGE)
    return closed, OpenSet(strangers, mated, ahead[scored] + 1) if len(strangers) else None


def _best(scores: ScoreSet, probes: Integers, chosen: Booleans, count: int) -> Floats:
    """Each probe's highest score among the chosen trials, or NaN."""
    best = np.full(count, np.nan)
    np.fmax.at(best, probes[chosen], scores.scores[chosen])
    return best


def _distinct_codes(names: Column, people: Column) -> Integers:
    """A code for each trial's name. A name that two people both use gets a different code for each."""
    if names is people:
        return names.codes
    owner = np.zeros(len(names.labels), people.codes.dtype)
    owner[names.codes] = people.codes
    if (owner[names.codes] == people.codes).all():
        return names.codes
    return np.unique(names.codes.astype(np.int64) * len(people.labels) + people.codes, return_inverse=True)[1]
