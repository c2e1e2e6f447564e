"""Which regions of a sample are occluded: a binary latent variable z for each square of a grid.

    p(x, z) = p(z) p(x where z = 0) prod_{r: z_r = 1} p_occluder(x_r)

The visible regions follow one factor analyser together, and p(z) is an Ising prior, which favours
contiguous occluders. Everything is in units of the analyser's noise, which is therefore standard normal.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dtrtri, dtrtrs
from scipy.special import expit

from engine.arrays import Booleans, Floats
from engine.kernels import kernel

_MOST_SWEEPS = 8  # the greedy search has nearly always converged by then
_RECTANGLE_CUTS = 6  # places along each side where a starting rectangle may begin or end


class InferredMask(NamedTuple):
    occluded: Booleans
    """(regions,): the most probable z that the search found."""
    probability: Floats
    """(regions,): the probability that each is occluded, given the sample and the other regions' z."""


class _State(NamedTuple):
    occluded: Booleans
    log_joint: float
    root: Floats
    """The Cholesky factor of the precision of the analyser's latent vector."""
    whitened_linear: Floats
    """The linear term of the latent vector's posterior, multiplied by the inverse of `root`."""


@dataclass(frozen=True, eq=False)
class OcclusionModel:
    """Samples are (regions, n) and centred. `occluder` is each region's log density if it is occluded.

    Log densities leave out the 2 pi of every feature, which is the same under each z.
    """

    factors: Floats
    """(regions, n, k), with the regions of the grid row by row."""
    grid: tuple[int, int]
    area_cost: float
    """What the log prior loses for each occluded region."""
    edge_cost: float
    """What the log prior loses for each edge between an occluded region and a visible one."""
    onset_cost: float
    """What the log prior loses once if any region is occluded."""

    def log_joint(self, sample: Floats, occluder: Floats, occluded: Booleans) -> float:
        """`log p(x, z)`, exactly, up to the prior's normaliser."""
        return self._state(sample, occluder, occluded).log_joint

    def infer(self, sample: Floats, occluder: Floats, known: Booleans, start: Booleans) -> InferredMask:
        """Flip regions greedily from `start`, by their exact gains. `known` regions stay occluded."""
        state = self._state(sample, occluder, start | known)
        odds = self._log_odds(sample, occluder, state)
        for _ in range(_MOST_SWEEPS):
            gains = np.where(known, 0, np.where(state.occluded, -odds, odds))
            if gains.max() <= 0:
                break
            # Joint flips can cancel each other's gains, so try fewer. The best one alone always gains.
            for least in (0.0, gains.max() / 2, np.nextafter(gains.max(), 0)):
                changed = self._state(sample, occluder, state.occluded ^ (gains > least))
                if changed.log_joint > state.log_joint:
                    break
            state, odds = changed, self._log_odds(sample, occluder, changed)
        if (bare := self._state(sample, occluder, known)).log_joint > state.log_joint:
            state, odds = bare, self._log_odds(sample, occluder, bare)
        return InferredMask(state.occluded, np.where(known, 1.0, expit(odds)))

    @cached_property
    def _grams(self) -> Floats:
        return self.factors.transpose(0, 2, 1) @ self.factors

    def _precision(self, occluded: Booleans) -> Floats:
        """The precision of the latent vector given the visible regions. `occluded` may have leading axes."""
        shown = (~occluded).astype(self.factors.dtype) @ self._grams.reshape(len(self._grams), -1)
        size = self.factors.shape[2]
        return np.eye(size) + shown.reshape(*occluded.shape[:-1], size, size)

    def _log_prior(self, occluded: Booleans) -> Floats:
        squares = occluded.reshape(*occluded.shape[:-1], *self.grid)
        edges = sum(np.diff(squares, axis=axis).sum(axis=(-2, -1)) for axis in (-2, -1))
        area = occluded.sum(axis=-1)
        return -self.area_cost * area - self.edge_cost * edges - self.onset_cost * (area > 0)

    def _local_terms(self, sample: Floats, occluder: Floats, occluded: Booleans) -> tuple[Floats, Floats]:
        """The terms of `log_joint` that need no factorisation, and the linear term, for one z or many."""
        region_terms = (sample[:, None].astype(self.factors.dtype) @ self.factors)[:, 0]
        local_terms = np.where(occluded, occluder, -(sample**2).sum(axis=1) / 2).sum(axis=-1)
        return local_terms + self._log_prior(occluded), (~occluded).astype(region_terms.dtype) @ region_terms

    def _state(self, sample: Floats, occluder: Floats, occluded: Booleans) -> _State:
        local_terms, linear = self._local_terms(sample, occluder, occluded)
        root = np.linalg.cholesky(self._precision(occluded))
        whitened_linear = dtrtrs(root, linear, lower=True)[0]
        return _State(
            occluded,
            float(local_terms + whitened_linear @ whitened_linear / 2 - np.log(np.diag(root)).sum()),
            root,
            whitened_linear,
        )

    @cached_property
    def _rectangles(self) -> tuple[Booleans, Floats, Floats]:
        """The starting masks: the empty one, and rectangles that occlude at most half of the grid.

        Also returns the inverse Cholesky factor of each mask's precision, and that inverse's log determinant.
        """
        spans = [
            combinations(np.unique(np.linspace(0, length, _RECTANGLE_CUTS).round().astype(int)), 2)
            for length in self.grid
        ]
        masks = [np.zeros(self.grid, bool)]
        for rows, columns in product(*spans):
            masks.append(np.zeros(self.grid, bool))
            masks[-1][slice(*rows), slice(*columns)] = True
        occluded = np.reshape(masks, (len(masks), -1))
        occluded = occluded[occluded.mean(axis=1) <= 0.5]
        inverse = np.linalg.inv(np.linalg.cholesky(self._precision(occluded)))
        log_determinants = np.log(np.diagonal(inverse, axis1=1, axis2=2)).sum(axis=1)
        return occluded, inverse.astype(self.factors.dtype), log_determinants

    def best_rectangle(self, sample: Floats, occluder: Floats, known: Booleans) -> tuple[Booleans, float]:
        """The most probable z among rectangles, with the `known` regions added, and its `log_joint`."""
        occluded, inverse, log_determinants = self._rectangles
        local_terms, linear = self._local_terms(sample, occluder, occluded)
        joint = local_terms + ((inverse @ linear[..., None]) ** 2).sum(axis=(1, 2)) / 2 + log_determinants
        best = occluded[joint.argmax()]
        if not known.any():
            return best, float(joint.max())
        starts = ((start, self.log_joint(sample, occluder, start)) for start in (best | known, known))
        return max(starts, key=lambda pair: pair[1])

    def _log_odds(self, sample: Floats, occluder: Floats, state: _State) -> Floats:
        """`log p(x, z with z_r = 1) - log p(x, z with z_r = 0)` for every region r.

        With the posterior's error e and leverage H in r, the density of r given the other visible regions
        has the distance `e' (I + sH)^-1 e`, where s is 1 if the posterior left r out and -1 if not.
        """
        size = self.factors.shape[2]
        inverse = dtrtri(state.root, lower=True)[0]
        whitened = (self.factors.reshape(-1, size) @ inverse.T.astype(self.factors.dtype)).reshape(
            self.factors.shape
        )
        sign = np.where(state.occluded, 1.0, -1.0)
        face = _conditional_densities(
            whitened, sample - whitened @ state.whitened_linear.astype(whitened.dtype), sign
        )
        around = np.pad(sign.reshape(self.grid), 1)
        agreement = around[:-2, 1:-1] + around[2:, 1:-1] + around[1:-1, :-2] + around[1:-1, 2:]
        first = state.occluded.sum() == state.occluded
        return occluder - face - self.area_cost + self.edge_cost * agreement.ravel() - self.onset_cost * first


@kernel
def _conditional_densities(whitened: Floats, errors: Floats, sign: Floats) -> Floats:
    """`-e' (I + sH)^-1 e / 2 - s log|I + sH| / 2` for each region, where H is its rows' Gram matrix."""
    regions, length, size = whitened.shape
    densities, root, solved = np.zeros(regions), np.empty((length, length)), np.empty(length)
    for region in range(regions):
        rows = whitened[region]
        for i in range(length):  # one row of the Cholesky factor, and one step of forward substitution
            rest = errors[region, i]
            for j in range(i + 1):
                product = rows.dtype.type(0)
                for k in range(size):
                    product += rows[i, k] * rows[j, k]
                entry = sign[region] * product + (i == j)
                for k in range(j):
                    entry -= root[i, k] * root[j, k]
                if j < i:
                    root[i, j] = entry / root[j, j]
                    rest -= root[i, j] * solved[j]
                else:
                    root[i, i] = np.sqrt(max(entry, 1e-12))
            solved[i] = rest / root[i, i]
            densities[region] -= solved[i] ** 2 / 2 + sign[region] * np.log(root[i, i])
    return densities
