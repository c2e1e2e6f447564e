"""The posterior over all partitions of a few faces, by dynamic programming over subsets."""

import numpy as np

from engine.arrays import Floats
from engine.recognition.clustering.weights import Group, GroupWeights


def exact_posterior(weights: GroupWeights) -> tuple[dict[Group, float], Floats]:
    """The best partition's groups with their probabilities, and the posterior over the number of people."""
    everybody = (1 << weights.faces) - 1
    weight = np.array([weights(group) for group in range(everybody + 1)])
    # At [S, k], the log-sum and the maximum of the weights of the partitions of S into k groups:
    # total[S, k] = logsum over G in S with S's first face of (weight[G] + total[S - G, k - 1])
    total = np.full((everybody + 1, weights.faces + 1), -np.inf)
    total[0, 0] = 0
    best = total.copy()
    for faces in range(1, everybody + 1):
        groups = _groups_of_first(faces)
        total[faces, 1:] = np.logaddexp.reduce(weight[groups, None] + total[faces ^ groups, :-1], axis=0)
        best[faces, 1:] = (weight[groups, None] + best[faces ^ groups, :-1]).max(axis=0)

    prior = np.array(weights.count_prior)
    normaliser = np.logaddexp.reduce(prior + total[everybody])
    certainties, remaining = {}, everybody
    for others in reversed(range(int((prior + best[everybody]).argmax()))):
        groups = _groups_of_first(remaining)
        group = int(groups[(weight[groups] + best[remaining ^ groups, others]).argmax()])
        rest_total = np.logaddexp.reduce(prior[1:] + total[everybody ^ group, :-1])
        certainties[group] = min(float(np.exp(weight[group] + rest_total - normaliser)), 1.0)
        remaining ^= group
    return certainties, np.exp(prior + total[everybody] - normaliser)


def _groups_of_first(faces: Group) -> np.ndarray:
    """The subsets of `faces` that hold its first face."""
    subsets = np.arange(faces + 1)
    return subsets[(subsets & ~faces == 0) & (subsets & faces & -faces != 0)]
