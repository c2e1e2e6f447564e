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
"""How many values of the reward per group are tried when the tree is cut for the chain's start."""
_MOST_PARTS = 6
"""A node of the tree whose best cut has more groups than this is not considered as one group."""
_NEIGHBOURS = 10
"""A face is offered the groups of this many nearest faces; the others are too improbable to weigh."""
_MOVES = 40_000
_WORK = 600_000
"""The chain ends after `_MOVES` moves of a face or this much `GroupWeights.work`, whichever is first."""
_FEWEST_SWEEPS = 5  # so that some are left after the burn-in
_FACES_PER_PROPOSAL = 5  # a split or merge costs more than a move, so there are fewer
_BURN_IN = 0.2  # the share of the sweeps that is dropped because it depends on the start


def sampled_posterior(weights: GroupWeights, progress: Progress) -> tuple[dict[Group, float], Floats]:
    """The best groups found with their probabilities, and the posterior over the number of people."""
    chain = _Chain(weights, _start(weights))
    visited = [chain.groups()]
    while (share := max(len(visited) * weights.faces / _MOVES, weights.work / _WORK)) < 1 or len(
        visited
    ) < _FEWEST_SWEEPS:
        progress(ProgressStep("Searching for groups", min(int(100 * share), 99), 100))
        chain.sweep()
        visited.append(chain.groups())
    retained = visited[math.ceil(_BURN_IN * len(visited)) :]
    best = _Chain(weights, max(retained, key=weights.of_partition))
    best.climb()
    retained.append(best.groups())
    occurrences = Counter(group for groups in retained for group in groups)
    counts = np.bincount([len(groups) for groups in retained], minlength=weights.faces + 1)
    # One more in the divisor, since a finite chain cannot show certainty.
    return {group: occurrences[group] / (len(retained) + 1) for group in retained[-1]}, counts / len(retained)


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
        for _ in range(math.ceil(self._weights.faces / _FACES_PER_PROPOSAL)):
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
        weights, bit, current = self._weights, 1 << face, self._group_of[face]
        rest = current ^ bit
        offered = dict.fromkeys([0, *(self._group_of[other] & ~bit for other in self._neighbours[face])])
        if rest not in offered and not greedy:
            return  # the face could not move back, which would break detailed balance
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
            self._replace([current, host], [rest, host | bit])

    def _merge_gain(self, first: Group, second: Group, count_apart: int) -> float:
        weights = self._weights
        prior = weights.count_prior[count_apart - 1] - weights.count_prior[count_apart]
        return weights(first | second) - weights(first) - weights(second) + prior

    def _split_or_merge(self) -> None:
        """Draw two faces, favouring similar ones. Propose to split their group or to merge their two."""
        face = self._random.randrange(self._weights.faces)
        other = int(self._ranked[face, int(self._weights.faces ** self._random.random()) - 1])
        first, second = self._group_of[face], self._group_of[other]
        log_uniform = -self._random.expovariate(1)
        if first == second:
            part, log_chance = self._allocate(first, face, other, None)
            if -self._merge_gain(part, first ^ part, self._count + 1) - log_chance > log_uniform:
                self._replace([first], [part, first ^ part])
            return
        gain = self._merge_gain(first, second, self._count)
        if gain > log_uniform and gain + self._allocate(first | second, face, other, first)[1] > log_uniform:
            self._replace([first, second], [first | second])

    def _allocate(self, group: Group, face: int, other: int, outcome: Group | None) -> tuple[Group, float]:
        """Split a group by assigning each other member in turn to the part of `face` or of `other`.

        The assignment is random, unless `outcome` gives the part of `face`. Returns that part and the
        log-probability of the assignment.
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
