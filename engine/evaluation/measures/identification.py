"""Closed- and open-set identification from a full table of scores."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Booleans, Floats, Integers
from engine.evaluation.measures.curves import spread
from engine.evaluation.measures.verification import HUGE, Trials, fmr_threshold
from engine.files.scores.score_set import CLAIMED, MODEL, PRESENTED, PROBE, PROBE_KEY, Column, ScoreSet

_AT_ONCE = 1 << 18  # trials: all at once would take twice the memory of the scores


@dataclass(frozen=True, eq=False)
class Cmc:
    identified: Integers
    """How many probes have their own person among the best 1, 2, ... templates."""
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
    """The best score of each probe who is not enrolled, ascending."""
    own: Floats
    ranks: Integers
    """Of each other probe: the score of their own person, and its place from 1."""

    def at_rank(self, rank: int = 1) -> Trials:
        """Strangers as impostors, and as true claims the probes who are within this rank."""
        return Trials(self.strangers, np.sort(self.own[self.ranks <= rank]))

    def rates(self, thresholds: ArrayLike, rank: int = 1) -> tuple[Floats, Floats]:
        """The false alarm rate (FPIR), and the detection and identification rate (DIR)."""
        trials = self.at_rank(rank)
        alarms, missed = trials.errors(thresholds)
        return alarms / len(self.strangers), (len(trials.genuine) - missed) / len(self.own)

    def dir_at(self, fpir: float, rank: int = 1) -> float:
        return float(self.rates(fmr_threshold(self.at_rank(rank), fpir), rank)[1])

    def curve(self, rank: int = 1) -> tuple[Floats, Floats]:
        """`rates` by rising threshold, at few enough points to draw."""
        scores = np.concatenate([spread(self.strangers), spread(self.at_rank(rank).genuine)])
        return self.rates(np.unique(np.append(scores, np.nextafter(scores, np.inf))), rank)


def cmc(scores: ScoreSet) -> Cmc | None:
    """None unless every probe is named and was compared once with each template. A tie counts against."""
    return identification(scores)[0]


def open_set(scores: ScoreSet) -> OpenSet | None:
    """None unless there is a `cmc`, and some probe with a score is of nobody enrolled."""
    return identification(scores)[1]


def identification(scores: ScoreSet) -> tuple[Cmc | None, OpenSet | None]:
    columns = scores.columns
    probe, model = columns.get(PROBE) or columns.get(PROBE_KEY), columns.get(MODEL) or columns.get(CLAIMED)
    if probe is None or model is None or len(probe.labels) == len(scores):
        return None, None
    people = columns if len(columns.get(CLAIMED, model).labels) > 1 else {}  # one name is only a stand-in
    if len(probe.labels) * len(model.labels) > len(scores):  # a list of pairs, and no full table
        return None, None
    probes = _told_apart(probe, people.get(PRESENTED, probe))
    models = _told_apart(model, people.get(CLAIMED, model))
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
    for rows in (slice(start, start + _AT_ONCE) for start in range(0, len(scores), _AT_ONCE)):
        better = ~scores.genuine[rows] & (scores.scores[rows] >= best.take(probes[rows]))
        ahead += np.bincount(probes[rows][better], minlength=probe_count)
    closed = Cmc(np.bincount(ahead[scored], minlength=model_count).cumsum(), int(known.sum() - scored.sum()))
    if known.all():
        return closed, None
    strangers = _best(scores, probes, ~known.take(probes), probe_count)
    strangers = np.sort(strangers[~np.isnan(strangers)]).clip(-HUGE, HUGE)
    own = best[scored].clip(-HUGE, HUGE)
    return closed, OpenSet(strangers, own, ahead[scored] + 1) if len(strangers) else None


def _best(scores: ScoreSet, probes: Integers, chosen: Booleans, count: int) -> Floats:
    """Each probe's highest score among the chosen trials, or NaN."""
    best = np.full(count, np.nan)
    np.fmax.at(best, probes[chosen], scores.scores[chosen])
    return best


def _told_apart(names: Column, people: Column) -> Integers:
    """A number for each name, where two people may use the same name for their pictures."""
    if names is people:
        return names.codes
    owner = np.zeros(len(names.labels), people.codes.dtype)
    owner[names.codes] = people.codes
    if (owner[names.codes] == people.codes).all():
        return names.codes
    return np.unique(names.codes.astype(np.int64) * len(people.labels) + people.codes, return_inverse=True)[1]
