"""How probable a partition of faces into people is: a weight for each group, and a prior on their number.

Relative to its faces all showing different people, a group G of n faces has the log-weight

    w(G) = (2 + c) / (n + c) sum_{i<j} llr_ij

For two faces this is their calibrated log ratio. The factor comes from a Gaussian model whose noise has c
times the variance of its identities. Across sessions c is about 2. In one condition a further photo repeats
the errors of the others and adds little, so c is 0. In between, c is 2 times the probability that the group's
faces do not all share one condition.
"""

import math
from collections.abc import Iterable

import numpy as np
from scipy.special import logsumexp

from engine.arrays import Floats, Integers

Group = int
"""A set of faces: bit i stands for face i."""

# The fixed cost of computing a group's weight, in units of the cost for each of its faces.
_OVERHEAD = 20
_LOG_CONCENTRATIONS = np.linspace(-30, 30, 1201)


def group_of(faces: Iterable[int]) -> Group:
    return sum(1 << int(face) for face in faces)


def members(group: Group) -> Integers:
    octets = np.frombuffer(group.to_bytes((group.bit_length() + 7) // 8, "little"), np.uint8)
    return np.flatnonzero(np.unpackbits(octets, bitorder="little"))


def count_prior(faces: int) -> Floats:
    """The log prior of a partition into k groups, at index k, without each group's factor (n - 1)!.

    The prior is the Chinese restaurant process, a^k Gamma(a) / Gamma(a + N), with the concentration a
    integrated out so that the data decide it. log a has a logistic prior around log(N / 2). Two photos are
    then as likely to show one person as two, and an album may show anything from one person to N.
    """
    log_a = _LOG_CONCENTRATIONS + math.log(faces / 2)
    log_hyperprior = -2 * np.logaddexp(_LOG_CONCENTRATIONS / 4, -_LOG_CONCENTRATIONS / 4)
    rising = np.log(np.exp(log_a)[:, None] + np.arange(faces)).sum(axis=1)
    joint = np.arange(1, faces + 1)[:, None] * log_a + (log_hyperprior - logsumexp(log_hyperprior) - rising)
    return np.append(-np.inf, logsumexp(joint, axis=1))


class GroupWeights:
    """Computes and caches the log-weight of each group. Not thread-safe."""

    def __init__(self, pairs: Floats, shared: float = 1.0) -> None:
        """The arguments are the fields of `AlbumRatios`."""
        self._shared = shared
        self.pairs = pairs
        self.faces = len(pairs)
        self.count_prior: list[float] = count_prior(self.faces).tolist()
        self.work = 0
        """The cost of the weights computed so far, in a unit that does not depend on the machine."""
        self._cache: dict[Group, float] = {0: 0.0} | {1 << face: 0.0 for face in range(self.faces)}

    def __call__(self, group: Group) -> float:
        """w(G), plus the group's log (n - 1)! of the prior."""
        weight = self._cache.get(group)
        if weight is None:
            faces = members(group)
            size = len(faces)
            self.work += _OVERHEAD + size
            within = float(self.pairs[faces[:, None], faces].sum()) / 2
            noise = 2 * (1 - self._shared ** (size - 1))
            weight = (2 + noise) / (size + noise) * within + math.lgamma(size)
            self._cache[group] = weight
        return weight

    def of_partition(self, groups: Iterable[Group]) -> float:
        """The log posterior, up to a constant."""
        weights = [self(group) for group in groups]
        return sum(weights) + self.count_prior[len(weights)]
