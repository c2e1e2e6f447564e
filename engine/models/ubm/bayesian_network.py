"""BNFace's network (Heusch and Marcel), with exact inference on its junction tree.

    BE      EN      NM
    | \\    /  \\    / |
    B   E       N    M
    lb rb  le re  n  m

The top nodes relate neighbouring parts, the middle nodes are the types of the parts, and the six features
are diagonal Gaussians given their part's type. The junction tree is the chain
{BE, B} - {BE, EN, E} - {EN, NM, N} - {NM, M}. An observation is (6, d), and a face has several.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np

from engine.arrays import Booleans, Floats
from engine.models.em import run_em
from engine.models.kmeans import spread_centres
from engine.models.ubm.gaussians import (
    density_coefficients,
    estimate_gaussians,
    moments,
    variance_floor,
)
from engine.progress import Progress, silent

FEATURES = ("left brow", "right brow", "left eye", "right eye", "nose", "mouth")
FEATURE_PARENTS = ("B", "B", "E", "E", "N", "M")
TOP_NODES = ("BE", "EN", "NM")
PART_PARENTS = {"B": ("BE",), "E": ("BE", "EN"), "N": ("EN", "NM"), "M": ("NM",)}
NODES = (*TOP_NODES, *PART_PARENTS)

# (4, 6): which features are children of which part.
_MEMBERSHIP = np.array([[parent == part for parent in FEATURE_PARENTS] for part in PART_PARENTS], float)
# No entry of a table is ever 0, so messages that are scaled once cannot underflow.
_PSEUDO_COUNT = 1e-6
# A client has visited a state that explains this many of their observations, or this share of them.
_VISIT_COUNT, _VISIT_SHARE = 4.0, 0.05
_OBSERVATIONS_AT_ONCE = 512  # so that their beliefs stay in the processor's cache
_STARTING_OBSERVATIONS = 4096  # enough for k-means and for the variance floor

Tables = dict[str, Floats]


class Counts(NamedTuple):
    tables: Tables
    moments: Floats
    """(6, states, 1 + 2d): the weighted sums of each Gaussian's `moments`."""


class Beliefs(NamedTuple):
    log_likelihood: Floats
    """(n,): the log-likelihood of each observation."""
    families: Tables
    """For each node, the (n, *parents, states) joint posterior of its parents and itself."""

    def marginal(self, node: str) -> Floats:
        """(n, states): the posterior of one node."""
        family = self.families[node]
        return family.reshape(len(family), -1, family.shape[-1]).sum(axis=1)


@dataclass(frozen=True, eq=False)
class BayesianNetwork:
    """The network's parameters. With one state in each top node, the parts are independent."""

    tables: Tables
    """For each of `NODES`, its (*parents, states) conditional probabilities."""
    means: Floats
    """(6, states, d): each feature's mean, given the state of its part."""
    variances: Floats
    """(6, states, d): each feature's diagonal variance, given the state of its part."""

    def __post_init__(self) -> None:
        shapes = table_shapes(len(self.tables["BE"]), self.means.shape[1])
        if any(self.tables[node].shape != shapes[node] for node in NODES):
            raise ValueError("the network's tables do not fit one another")
        if self.means.shape != self.variances.shape or len(self.means) != len(FEATURES):
            raise ValueError("the network's means and variances do not fit its features")
        if any((values <= 0).any() for values in (self.variances, *self.tables.values())):
            raise ValueError("probabilities and variances must be positive")

    @property
    def parameter_count(self) -> int:
        """As in the paper, every entry of a table counts. A node of one state has nothing to learn."""
        entries = sum(table.size for table in self.tables.values() if table.shape[-1] > 1)
        return entries + self.means.size + self.variances.size

    @cached_property
    def coefficients(self) -> Floats:
        return density_coefficients(self.means, self.variances)

    def log_likelihood(self, x: Floats, seen: Booleans | None = None) -> Floats:
        """(n,): each observation's log-likelihood, marginalising features not `seen`, (6,) or (n, 6)."""
        return _collect(self.tables, _feature_moments(x, seen) @ self.coefficients.mT).log_likelihood

    def subset_log_likelihoods(self, x: Floats, subsets: Booleans) -> Floats:
        """(k, n): the log-likelihood of each of (k, 6) subsets of the features."""
        log_densities = _feature_moments(x) @ self.coefficients.mT
        return _collect(self.tables, subsets[:, :, None, None] * log_densities).log_likelihood

    def infer(self, x: Floats, seen: Booleans | None = None) -> Beliefs:
        return _propagate(self.tables, _feature_moments(x, seen) @ self.coefficients.mT)

    def expected_features(self, beliefs: Beliefs) -> Floats:
        """(n, 6, d): each feature's mean under `beliefs`, which predicts a hidden one from the others."""
        return (_feature_posteriors(beliefs) @ self.means).swapaxes(0, 1)

    def expect(self, x: Floats, seen: Booleans | None = None) -> tuple[float, Counts]:
        """The E-step: the observations' mean log-likelihood, and their expected counts. `seen` is (n, 6)."""
        counts = {node: np.zeros_like(table) for node, table in self.tables.items()}
        sums, log_likelihood = np.zeros_like(self.coefficients), 0.0
        for start in range(0, len(x), _OBSERVATIONS_AT_ONCE):
            batch = slice(start, start + _OBSERVATIONS_AT_ONCE)
            observed = _feature_moments(x[batch], None if seen is None else seen[batch])
            beliefs = _propagate(self.tables, observed @ self.coefficients.mT)
            log_likelihood += float(beliefs.log_likelihood.sum())
            sums += _feature_posteriors(beliefs).mT @ observed
            for node, family in beliefs.families.items():
                counts[node] += family.sum(axis=0)
        return log_likelihood / len(x), Counts(counts, sums)

    def maximise(self, counts: Counts, floor: Floats, least_count: float = _PSEUDO_COUNT) -> Self:
        """The M-step. Parameters with an expected count below `least_count` keep their values."""
        tables = {
            node: np.where(
                expected.sum(axis=-1, keepdims=True) >= least_count, _normalised(expected), self.tables[node]
            )
            for node, expected in counts.tables.items()
        }
        gaussians = estimate_gaussians(
            counts.moments, self.means, self.variances, floor[:, None], least_count
        )
        return type(self)(tables, *gaussians)

    def adapted(
        self, x: Floats, alpha: float, floor: Floats, seen: Booleans | None = None, iterations: int = 1
    ) -> Self:
        """A client model: alpha times the estimate from (n, 6, d) observations, plus 1 - alpha times self."""
        expect = partial(BayesianNetwork.expect, x=x, seen=seen)
        visits = min(_VISIT_COUNT, _VISIT_SHARE * len(x))
        maximise = partial(BayesianNetwork.maximise, floor=floor, least_count=visits)
        client: BayesianNetwork = run_em(self, expect, maximise, iterations).model

        def blend(estimate: Floats, world: Floats) -> Floats:
            return alpha * estimate + (1 - alpha) * world

        return type(self)(
            {node: blend(client.tables[node], table) for node, table in self.tables.items()},
            blend(client.means, self.means),
            blend(client.variances, self.variances),
        )


class NetworkStack:
    """Several networks of one shape, stacked to score the same observations together."""

    def __init__(self, networks: Sequence[BayesianNetwork]) -> None:
        self._tables = {node: np.array([network.tables[node] for network in networks]) for node in NODES}
        self._coefficients = np.array([network.coefficients.mT for network in networks])

    def log_likelihoods(self, x: Floats, seen: Booleans | None = None) -> Floats:
        """(networks, n): the log-likelihood of each observation under each network."""
        return _collect(self._tables, _feature_moments(x, seen) @ self._coefficients).log_likelihood


def feature_shares(client: BayesianNetwork, world: BayesianNetwork, x: Floats, seen: Booleans) -> Floats:
    """(6,): the mean log-likelihood ratio of (n, 6, d) observations, shared out among the `seen` features.

    The ratio does not factor over related features, so each gets its Shapley value: what it adds to the
    others, averaged over every order of revealing them. The shares add up to the ratio.
    """
    count = len(FEATURES)
    codes, bits = np.arange(1 << count)[:, None], 1 << np.arange(count)
    members = codes & bits > 0
    ratios = client.subset_log_likelihoods(x, members & seen) - world.subset_log_likelihoods(
        x, members & seen
    )
    values = ratios.mean(axis=1)
    gains = values[codes | bits] - values[codes]
    orders = np.array([1 / (count * math.comb(count - 1, size)) for size in range(count)] + [0])
    return orders[members.sum(axis=1)] @ gains


def table_shapes(top_states: int, part_states: int) -> dict[str, tuple[int, ...]]:
    shapes: dict[str, tuple[int, ...]] = dict.fromkeys(TOP_NODES, (top_states,))
    return shapes | {
        part: (*(top_states for _ in above), part_states) for part, above in PART_PARENTS.items()
    }


def learn_network(
    x: Floats,
    top_states: int,
    part_states: int,
    iterations: int,
    rng: np.random.Generator,
    progress: Progress = silent,
) -> tuple[BayesianNetwork, Floats]:
    """Learn a world model from (n, 6, d) observations by EM. Returns it and its (6, d) variance floor."""
    sample = x[rng.permutation(len(x))[:_STARTING_OBSERVATIONS]].astype(np.float64)
    means = np.empty((len(FEATURES), part_states, x.shape[2]))
    for members in _MEMBERSHIP.astype(bool):
        centres = spread_centres(sample[:, members].reshape(len(sample), -1), part_states, rng)
        means[members] = centres.reshape(part_states, -1, x.shape[2]).swapaxes(0, 1)
    floor = variance_floor(sample)
    variances = np.repeat(np.maximum(sample.var(axis=0), floor)[:, None], part_states, axis=1)
    # Random tables break the symmetry: EM never separates top states that start equal.
    shapes = table_shapes(top_states, part_states)
    tables = {node: _normalised(rng.gamma(3.0, size=shape)) for node, shape in shapes.items()}
    expect, maximise = partial(BayesianNetwork.expect, x=x), partial(BayesianNetwork.maximise, floor=floor)
    start = BayesianNetwork(tables, means, variances)
    return run_em(start, expect, maximise, iterations, "Learning the world model", progress).model, floor


def _normalised(counts: Floats) -> Floats:
    smoothed = counts + _PSEUDO_COUNT
    return smoothed / smoothed.sum(axis=-1, keepdims=True)


def _feature_moments(x: Floats, seen: Booleans | None = None) -> Floats:
    """(6, n, 1 + 2d) `moments`. A hidden feature's are 0, so it has density 1 and no effect on EM."""
    values = moments(x.astype(np.float64).swapaxes(0, 1))
    if seen is not None:
        values[~np.broadcast_to(seen, x.shape[:2]).T] = 0
    return values


def _feature_posteriors(beliefs: Beliefs) -> Floats:
    """(6, n, states): the posterior of each feature's parent."""
    return np.array([beliefs.marginal(parent) for parent in FEATURE_PARENTS])


class _Collected(NamedTuple):
    """The junction tree after its messages have passed from {BE, B} to {NM, M}."""

    log_likelihood: Floats
    evidence: Tables
    """Each part's (n, states) likelihood, scaled to a largest value of 1."""
    summed: Tables
    """The (n, *parents) likelihood of each part's features, with the part summed out."""
    messages: Tables
    """The (n, states) message over each separator, which includes that top node's prior."""


def _collect(tables: Tables, log_densities: Floats) -> _Collected:
    """Pass messages from (..., 6, n, states) log densities. The tables may have the same leading axes."""
    *leading, features, n, states = log_densities.shape
    logs = (_MEMBERSHIP @ log_densities.reshape(*leading, features, -1)).reshape(*leading, -1, n, states)
    scales = logs.max(axis=-1, keepdims=True)
    evidence = dict(zip(PART_PARENTS, np.moveaxis(np.exp(logs - scales), -3, 0), strict=True))
    summed, top = {}, tables["BE"].shape[-1]
    for part, parents in PART_PARENTS.items():
        rows = tables[part].reshape(*tables[part].shape[: -1 - len(parents)], -1, states)
        summed[part] = (evidence[part] @ rows.mT).reshape(*leading, n, *(top for _ in parents))
    be = tables["BE"][..., None, :] * summed["B"]
    en = tables["EN"][..., None, :] * np.einsum("...a,...ab->...b", be, summed["E"])
    nm = tables["NM"][..., None, :] * np.einsum("...a,...ab->...b", en, summed["N"])
    log_likelihood = np.log((nm * summed["M"]).sum(axis=-1)) + scales.sum(axis=-3)[..., 0]
    return _Collected(log_likelihood, evidence, summed, {"BE": be, "EN": en, "NM": nm})


def _propagate(tables: Tables, log_densities: Floats) -> Beliefs:
    """Collect, then distribute back from {NM, M}: each clique's potential becomes its posterior."""
    log_likelihood, evidence, summed, messages = _collect(tables, log_densities)

    def rescaled(potential: Floats, separator: Floats) -> Floats:
        return potential * (separator / potential.sum(axis=1))[:, None]

    nm = messages["NM"] * summed["M"]
    nm /= nm.sum(axis=1, keepdims=True)
    en_nm = rescaled(messages["EN"][:, :, None] * summed["N"], nm)
    en = en_nm.sum(axis=2)
    be_en = rescaled(messages["BE"][:, :, None] * summed["E"], en)
    be = be_en.sum(axis=2)
    families = {"BE": be, "EN": en, "NM": nm}
    for part, parents in zip(PART_PARENTS, (be, be_en, en_nm, nm), strict=True):
        likelihood = np.expand_dims(evidence[part], tuple(range(1, parents.ndim)))
        families[part] = (parents / summed[part])[..., None] * tables[part] * likelihood
    return Beliefs(log_likelihood, families)
