"""The GMM, the HMM and the pseudo-2D HMM: a topology whose states emit from mixtures of Gaussians.

A face is a (rows, columns, d) grid of observations. A client is the world model with other means.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array

from engine.arrays import Booleans, Floats, Integers
from engine.models.em import EMResult, run_em
from engine.models.kmeans import spread_centres
from engine.models.ubm.gaussians import Mixtures, variance_floor
from engine.models.ubm.topology import Topology
from engine.progress import Progress, silent

# An observation that a state explains with less probability than this is left out of that state's sums.
_LEAST_POSTERIOR = 1e-5
_GRIDS_AT_ONCE = 32  # bounds the memory of their posteriors


class Listed(NamedTuple):
    """A face with each observation's shortlist: its likeliest Gaussians under the world model."""

    grid: Floats
    """(rows, columns, d): the observations."""
    shortlist: Integers
    """(rows, columns, c): indices of Gaussians, or -1 throughout for a missing observation."""

    @property
    def seen(self) -> Booleans:
        return self.shortlist[..., 0] >= 0


@dataclass(frozen=True, eq=False)
class StateModel:
    mixtures: Mixtures
    topology: Topology

    def __post_init__(self) -> None:
        if len(self.mixtures.weights) != self.topology.state_count:
            raise ValueError("the mixtures and the transitions differ in their number of states")

    def emissions(self, grid: Floats) -> Floats:
        """(rows, columns, states): log densities, from every Gaussian."""
        return self.mixtures.log_emissions(_flat(grid)).reshape(*grid.shape[:2], -1)

    def log_likelihood(self, grid: Floats) -> float:
        """The exact log-likelihood, summed over every path and every Gaussian."""
        return self.topology.log_likelihood(self.emissions(grid))

    def listed(self, grid: Floats, length: int, seen: Booleans | None = None) -> Listed:
        """Keep each observation's likeliest Gaussians, given the whole face, or what is `seen` of it."""
        states, gaussians = self.mixtures.weights.shape
        x = _flat(grid)
        missing = np.zeros(len(x), bool) if seen is None else ~seen.ravel()
        if states == 1:
            chosen, logs = np.zeros((len(x), 1), int), self.mixtures.log_joint(x, 0)
        else:
            chosen, logs = self._likely_states(grid, missing, min(length, states))
        places = _largest(logs, min(length, logs.shape[1]))
        shortlist = np.take_along_axis(chosen, places // gaussians, axis=1) * gaussians + places % gaussians
        shortlist[missing] = -1
        return Listed(grid, shortlist.astype(np.int32).reshape(*grid.shape[:2], -1))

    def _likely_states(self, grid: Floats, missing: Booleans, count: int) -> tuple[Integers, Floats]:
        """Each observation's likeliest states, and the (n, count * k) log posteriors of their Gaussians."""
        x, emissions = _flat(grid), self.emissions(grid)
        _flat(emissions)[missing] = 0
        posteriors = _flat(self.topology.occupancy(emissions).posteriors)
        all_rows, path = np.arange(len(x)), self.topology.best_path(emissions).ravel()
        priorities = np.log(posteriors + 1e-30)
        offsets = priorities - _flat(emissions)
        # The best path is always listed, so that some path through the listed states exists.
        priorities[all_rows, path] = np.inf
        chosen = _largest(priorities, count)
        logs = np.empty((*chosen.shape, self.mixtures.weights.shape[1]), self.mixtures.means.dtype)
        for state in np.unique(chosen):
            members, places = np.nonzero(chosen == state)
            logs[members, places] = self.mixtures.log_joint(x[members], state) + offsets[members, state, None]
        on_path = (chosen == path[:, None]).argmax(axis=1)
        logs[all_rows, on_path, logs[all_rows, on_path].argmax(axis=1)] = np.inf
        return chosen, logs.reshape(len(x), -1)

    def listed_emissions(self, face: Listed, means: Floats) -> Floats:
        """(rows, columns, states): log densities from the listed Gaussians, under a client's `means`."""
        emissions, _ = self.mixtures.listed_emissions(_flat(face.grid), _flat(face.shortlist), means)
        return emissions.reshape(*face.grid.shape[:2], -1)

    def listed_log_likelihood(self, face: Listed, means: Floats) -> float:
        return self.topology.log_likelihood(self.listed_emissions(face, means))

    def listed_alignment(self, face: Listed, means: Floats) -> tuple[Integers, Floats]:
        """The (rows, columns) best path, and each observation's log density in its state on that path."""
        emissions = self.listed_emissions(face, means)
        path = self.topology.best_path(emissions)
        return path, np.take_along_axis(emissions, path[..., None], axis=-1)[..., 0]

    def statistics(self, face: Listed) -> Floats:
        """(states * k, 1 + d): each Gaussian's expected count of observations, then their weighted sum."""
        x, shortlist = _flat(face.grid), _flat(face.shortlist)
        emissions, joint = self.mixtures.listed_emissions(x, shortlist, self.mixtures.means)
        occupancy = self.topology.occupancy(emissions.reshape(*face.grid.shape[:2], -1))
        gaussians = np.maximum(shortlist, 0)
        cells = np.arange(len(x))[:, None], gaussians // self.mixtures.weights.shape[1]
        shares = _flat(occupancy.posteriors)[cells] * np.exp(joint - emissions[cells])
        starts = np.arange(len(x) + 1) * shortlist.shape[1]
        table = csc_array((shares.ravel(), gaussians.ravel(), starts), (self.mixtures.weights.size, len(x)))
        return table @ np.column_stack([np.ones(len(x)), x])

    def adapted_means(self, statistics: Floats, relevance: float) -> Floats:
        """The MAP means for summed `statistics`: the world's means count as `relevance` observations each."""
        world = _flat(self.mixtures.means)
        means = (statistics[:, 1:] + relevance * world) / (statistics[:, :1] + relevance)
        return means.astype(world.dtype).reshape(self.mixtures.means.shape)


def learn_state_model(
    grids: Floats,
    topology: Topology,
    gaussians: int,
    *,
    even_iterations: int,
    iterations: int,
    observations: int,
    rng: np.random.Generator,
    progress: Progress = silent,
) -> StateModel:
    """Learn a world model from (n, rows, columns, d) grids.

    The mixtures start with `even_iterations` of EM on at most `observations` blocks, with every face divided
    evenly among the states. Then `iterations` of Baum-Welch align the states, on as many faces as hold that
    many blocks.
    """
    path = topology.even_path(*grids.shape[1:3])
    members = []
    for state in range(topology.state_count):
        blocks = _flat(grids[:, path == state])
        members.append(
            blocks[rng.permutation(len(blocks))[: max(observations // topology.state_count, gaussians)]]
        )
    floor = variance_floor(np.concatenate(members))

    def expect(mixtures: Mixtures) -> tuple[float, Floats]:
        results = [
            mixtures.sum_moments(blocks, state, np.ones(len(blocks))) for state, blocks in enumerate(members)
        ]
        return sum(log_likelihood for _, log_likelihood in results) / sum(map(len, members)), np.array(
            [sums for sums, _ in results]
        )

    start, maximise = (
        _first_mixtures(members, gaussians, floor, rng),
        partial(Mixtures.reestimated, floor=floor),
    )
    mixtures = run_em(start, expect, maximise, even_iterations, "Learning the mixtures", progress).model
    visits = np.bincount(path.ravel()).astype(float)
    model = StateModel(mixtures, topology.reestimated(visits, 1, path.shape[1]))
    sample = grids[rng.permutation(len(grids))[: max(observations // path.size, 1)]]
    return baum_welch(model, sample, floor, iterations, progress).model


def _first_mixtures(
    members: Sequence[Floats], gaussians: int, floor: Floats, rng: np.random.Generator
) -> Mixtures:
    means = np.array([spread_centres(blocks, gaussians, rng) for blocks in members])
    variances = np.array(
        [np.tile(np.maximum(blocks.var(axis=0) / 2, floor), (gaussians, 1)) for blocks in members]
    )
    return Mixtures(np.full(means.shape[:2], 1 / gaussians, means.dtype), means, variances)


def baum_welch(
    start: StateModel, grids: Floats, floor: Floats, iterations: int, progress: Progress = silent
) -> EMResult[StateModel]:
    """EM on whole faces. Its log-likelihoods are per observation."""

    def maximise(model: StateModel, sums: Floats) -> StateModel:
        moved = model.topology.reestimated(sums[..., 0].sum(axis=1), len(grids), grids.shape[2])
        return StateModel(model.mixtures.reestimated(sums, floor), moved)

    expect = partial(_expected_moments, grids=grids)
    return run_em(start, expect, maximise, iterations, "Aligning the states", progress)


def _expected_moments(model: StateModel, grids: Floats) -> tuple[float, Floats]:
    mixtures, topology = model.mixtures, model.topology
    sums = np.zeros((*mixtures.weights.shape, 1 + 2 * grids.shape[-1]))
    log_likelihood = 0.0
    for start in range(0, len(grids), _GRIDS_AT_ONCE):
        batch = grids[start : start + _GRIDS_AT_ONCE]
        occupancies = [topology.occupancy(model.emissions(grid)) for grid in batch]
        log_likelihood += sum(occupancy.log_likelihood for occupancy in occupancies)
        x, posteriors = (
            _flat(batch),
            np.concatenate([_flat(occupancy.posteriors) for occupancy in occupancies]),
        )
        for state, shares in enumerate(posteriors.T.copy()):
            members = np.flatnonzero(shares > _LEAST_POSTERIOR)
            sums[state] += mixtures.sum_moments(x[members], state, shares[members])[0]
    return log_likelihood / len(_flat(grids)), sums


def _flat(array: np.ndarray) -> np.ndarray:
    return array.reshape(-1, array.shape[-1])


def _largest(values: Floats, count: int) -> Integers:
    """(n, count): where each row's largest values are, in no order."""
    return np.argpartition(values, -count, axis=1)[:, -count:]
