"""The posterior over partitions of many faces, by a seeded Markov chain.

The chain starts from the best cut of an average-linkage tree. A sweep offers each face the groups of its
nearest neighbours and a group of its own (Gibbs), and proposes to split or merge groups (Metropolis-
Hastings). The best partition after its burn-in is improved until no move or merge helps.
"""

import math
import random
from collections import Counter
from collections.abc import Iterable

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

from engine.arrays import Floats, Integers
from engine.progress import Progress, ProgressStep
from engine.recognition.clustering.weights import Group, GroupWeights, group_of, members

_REWARDS = 12
"""The tree is cut for this many rewards for a group, to start from the best cut."""
_MOST_PARTS = 6
"""A node of the tree that falls into more groups than this is not weighed whole."""
_NEIGHBOURS = 10
"""A face is offered the groups of this many nearest faces; the others are too improbable to weigh."""
_MOVES = 40_000
_WORK = 600_000
"""The chain ends after this many moves of a face or this much weighing, whichever comes first."""
_FEWEST_SWEEPS = 5  # so that some are left after the burn-in
_FACES_A_PROPOSAL = 5  # a split or merge costs more than a move, so there are fewer
_BURN_IN = 0.2  # the share of the sweeps that is dropped, as still marked by the start


def sampled_posterior(weights: GroupWeights, progress: Progress) -> tuple[dict[Group, float], Floats]:
    """The best groups found, each with its probability, and at k the probability of k people."""
    chain = _Chain(weights, _start(weights))
    met = [chain.groups()]
    while (share := max(len(met) * weights.faces / _MOVES, weights.work / _WORK)) < 1 or len(
        met
    ) < _FEWEST_SWEEPS:
        progress(ProgressStep("Searching for groups", min(int(100 * share), 99), 100))
        chain.sweep()
        met.append(chain.groups())
    kept = met[math.ceil(_BURN_IN * len(met)) :]
    best = _Chain(weights, max(kept, key=weights.of_partition))
    best.climb()
    kept.append(best.groups())
    seen = Counter(group for groups in kept for group in groups)
    counts = np.bincount([len(groups) for groups in kept], minlength=weights.faces + 1)
    # One more in the divisor, since a finite chain cannot show certainty.
    return {group: seen[group] / (len(kept) + 1) for group in kept[-1]}, counts / len(kept)


def _start(weights: GroupWeights) -> list[Group]:
    """The best cut of the tree, trying several rewards for a group in place of the prior on their number."""
    tree = linkage(squareform(weights.pairs.max() - weights.pairs, checks=False), "average")[:, :2].astype(
        int
    )
    rewards = np.diff(weights.count_prior[1:])
    cuts = [_cut(weights, tree, reward) for reward in np.linspace(rewards.min(), rewards.max(), _REWARDS)]
    return max(cuts, key=weights.of_partition)


def _cut(weights: GroupWeights, tree: Integers, reward: float) -> list[Group]:
    nodes = [(1 << face, [1 << face], reward) for face in range(weights.faces)]  # faces, best cut, its weight
    for first, second in tree:
        (left, left_cut, left_weight), (right, right_cut, right_weight) = nodes[first], nodes[second]
        both, parts, apart = left | right, left_cut + right_cut, left_weight + right_weight
        joined = weights(both) + reward if len(parts) <= _MOST_PARTS else -math.inf
        nodes.append((both, [both], joined) if joined > apart else (both, parts, apart))
    return nodes[-1][1]


class _Chain:
    def __init__(self, weights: GroupWeights, groups: Iterable[Group]) -> None:
        self._weights = weights
        self._random = random.Random(0)
        self._ranked = np.argsort(
            np.diag(np.full(weights.faces, np.inf)) - weights.pairs, axis=1, kind="stable"
        )
        self._neighbours = self._ranked[:, : min(_NEIGHBOURS, weights.faces - 1)].tolist()
        self._group_of = [0] * weights.faces
        self._count = 0
        self._replace([], list(groups))

    def groups(self) -> list[Group]:
        return list(dict.fromkeys(self._group_of))

    def sweep(self) -> None:
        for face in range(self._weights.faces):
            self._move(face, greedy=False)
        for _ in range(math.ceil(self._weights.faces / _FACES_A_PROPOSAL)):
            self._split_or_merge()

    def climb(self) -> None:
        before = -math.inf
        while (now := self._weights.of_partition(self.groups())) > before:
            before = now
            for face, neighbours in enumerate(self._neighbours):
                self._move(face, greedy=True)
                for other in neighbours:
                    first, second = self._group_of[face], self._group_of[other]
                    if first != second and self._merge_gain(first, second, self._count) > 0:
                        self._replace([first, second], [first | second])

    def _replace(self, old: list[Group], new: list[Group]) -> None:
        self._count += sum(map(bool, new)) - sum(map(bool, old))
        for group in new:
            for face in members(group):
                self._group_of[face] = group

    def _move(self, face: int, *, greedy: bool) -> None:
        weights, bit, own = self._weights, 1 << face, self._group_of[face]
        rest = own ^ bit
        offered = dict.fromkeys([0, *(self._group_of[other] & ~bit for other in self._neighbours[face])])
        if rest not in offered and not greedy:
            return  # it could not move back, so the chain would lose its balance
        hosts, others = list({rest: None} | offered), self._count - (rest == 0)
        gains = [
            weights(host | bit) - weights(host) + weights.count_prior[others + (host == 0)] for host in hosts
        ]
        top = max(gains)
        if greedy:
            host = hosts[gains.index(top)]
        else:
            host = self._random.choices(hosts, [math.exp(gain - top) for gain in gains])[0]
        if host != rest:
            self._replace([own, host], [rest, host | bit])

    def _merge_gain(self, first: Group, second: Group, count_apart: int) -> float:
        weights = self._weights
        prior = weights.count_prior[count_apart - 1] - weights.count_prior[count_apart]
        return weights(first | second) - weights(first) - weights(second) + prior

    def _split_or_merge(self) -> None:
        """Two faces, near ones more often, decide which: their groups merge, or their one group splits."""
        face = self._random.randrange(self._weights.faces)
        other = int(self._ranked[face, int(self._weights.faces ** self._random.random()) - 1])
        first, second = self._group_of[face], self._group_of[other]
        bar = -self._random.expovariate(1)
        if first == second:
            part, log_chance = self._deal(first, face, other, None)
            if -self._merge_gain(part, first ^ part, self._count + 1) - log_chance > bar:
                self._replace([first], [part, first ^ part])
            return
        gain = self._merge_gain(first, second, self._count)
        if gain > bar and gain + self._deal(first | second, face, other, first)[1] > bar:
            self._replace([first, second], [first | second])

    def _deal(self, group: Group, face: int, other: int, outcome: Group | None) -> tuple[Group, float]:
        """Deal a group out between two of its faces, at random or to a given outcome for the first.

        Returns the first face's part and the log-probability of that deal.
        """
        pairs, rest = self._weights.pairs, members(group ^ group_of([face, other])).tolist()
        self._random.shuffle(rest)
        self._weights.work += len(rest)
        parts, sums, log_chance = ([face], [other]), [pairs[face].copy(), pairs[other].copy()], 0.0
        for next_face in rest:
            first, second = (sums[k][next_face] / len(parts[k]) + math.log(len(parts[k])) for k in (0, 1))
            normaliser = max(first, second) + math.log1p(math.exp(-abs(first - second)))
            to_first = (
                self._random.random() < math.exp(first - normaliser)
                if outcome is None
                else outcome >> next_face & 1
            )
            log_chance += (first if to_first else second) - normaliser
            parts[not to_first].append(next_face)
            sums[not to_first] += pairs[next_face]
        return group_of(parts[0]), log_chance
