"""From a face's parts to the statistics of PLDA, for a whole face and for one with hidden regions.

With `M = I + G' S^-1 G = L L'`, `z = L^-1 G' S^-1 x` and `X = L^-1 G' S^-1 F`, Woodbury's identity gives

    b = F' S^-1 x - X' z,    A = F' S^-1 F - X' X,    x' C^-1 x = x' S^-1 x - z' z.

Every product with S^-1 is a sum over features, and so over regions. The sums of each region are made once.
A new pattern then costs a few additions and one Cholesky factor, whatever the number of features.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property, reduce
from typing import Any

import numpy as np
import scipy

from engine.arrays import Booleans, Floats, Integers
from engine.compact import CompactMatrices
from engine.models.liv.evidence import precision_root
from engine.models.liv.linear import LinearModel
from engine.models.liv.noise import Noise

_BAND = 100  # rows of a triangle that are added up at a time


class Encoder(ABC):
    """The model for one pattern of hidden regions. The module's docstring defines the symbols."""

    root: Floats | None = None
    """`precision_root`, where A is dense."""

    def __init__(self, mean: Floats, noise: Noise, precision: Floats, log_normaliser: float) -> None:
        self.mean, self.precision, self.log_normaliser = mean, precision, log_normaliser
        self.weights = noise.weights.astype(np.float32)
        """The diagonal of S^-1, with 0 for what is hidden."""
        self.shown = max(int(np.count_nonzero(self.weights)), 1)
        """The number of visible features."""
        self.stretch = (self.weights > 0) * np.float32(len(mean) / self.shown) ** 0.5
        """(d,): 0 for hidden features, and for the rest the scale that restores a whole face's length."""
        self._expected = float(precision.sum() if precision.ndim == 1 else precision.trace())

    @abstractmethod
    def _project(self, centred: Floats) -> tuple[Floats, Floats]:
        """The linear term b of the identity posterior, and the noise projection z, of a centred face."""

    @abstractmethod
    def pull(self, identity: Floats) -> Floats:
        """(d,): `C^-1 F h`, the gradient of `b' h` with respect to the face's features."""

    @abstractmethod
    def _quadratic(self, linear: Floats, count: int) -> float:
        """The sum over (n, k) rows of `b' (I + count A)^-1 b`, for a count of 1 or 2."""

    def encode(self, parts: Floats) -> tuple[Floats, float]:
        """The linear term b and the squared distance `x' C^-1 x` of one face's (PARTS, part_size) parts."""
        centred = np.subtract(parts.ravel(), self.mean, dtype=np.float32)
        linear, explained = self._project(centred)
        return linear, float((centred * centred) @ self.weights - explained @ explained)

    def length(self, linear: Floats) -> float:
        """A face's distance from the mean face in identity, as a multiple of the expected distance."""
        return ((self._quadratic(linear[None], 1) + 1e-9) / (self._expected + 1e-9)) ** 0.5

    def own_terms(self, linear: Floats) -> float:
        """The mean over (n, k) rows of the term in a pair's log ratio that is quadratic in one side's b."""
        return (self._quadratic(linear, 2) - self._quadratic(linear, 1)) / (2 * len(linear))


class WholeEncoder(Encoder):
    """The encoder for a face without occlusion: one product with a matrix from the model file."""

    def __init__(self, mean: Floats, variance: Floats, derived: Mapping[str, Any]) -> None:
        super().__init__(mean, Noise(variance), derived["gains"], float(derived["log_normaliser"]))
        self._rows = CompactMatrices.stored(derived, "encoder")
        self._variances = (1 / (1 + np.outer([1, 2], self.precision))).astype(np.float32)

    @staticmethod
    def derive(model: LinearModel) -> dict[str, Any]:
        """The encoder's arrays for the model file, from a model whose A is diagonal."""
        solved, noise = model.woodbury, model.noise_factors
        explaining = noise @ np.linalg.cholesky(solved.noise_covariance)
        rows = np.hstack([model.identity_factors - noise @ solved.leak, explaining]).T / model.noise_variance
        return {
            "gains": model.gains,
            "log_normaliser": np.array(solved.log_normaliser),
            **CompactMatrices(rows[None]).arrays("encoder"),
        }

    def _project(self, centred: Floats) -> tuple[Floats, Floats]:
        both = self._rows.times(centred)
        return both[: len(self.precision)], both[len(self.precision) :]

    def pull(self, identity: Floats) -> Floats:
        return identity.astype(np.float32) @ self._rows.expanded(slice(len(identity)))[0]

    def _quadratic(self, linear: Floats, count: int) -> float:
        return float(np.vdot(linear * self._variances[count - 1], linear))


class RegionSums:
    """`W' S^-1 W` within each region, where W holds the regions' occlusion factors, then G, then F."""

    def __init__(
        self, identity: Floats, noise: Floats, occlusions: Floats, variance: Floats, regions: Integers
    ) -> None:
        """`occlusions` are (regions, d, r), and `regions` says to which each of the d features belongs."""
        self.variance, self.regions = variance, regions
        self.factors = np.hstack([*occlusions, noise, identity], dtype=np.float32)
        self.identity_size, self._occlusion_size = identity.shape[1], occlusions.shape[2]
        whitened = self.factors / np.sqrt(variance, dtype=np.float32)[:, None]
        self._sums = [
            rows.T @ rows for rows in (whitened[regions == region] for region in range(len(occlusions)))
        ]
        self._total = reduce(np.add, self._sums)

    def noise_columns(self, visible: Booleans) -> Integers:
        """The columns of W that act as noise: the occlusion factors of the hidden regions, and G."""
        used = np.ones(self.factors.shape[1] - self.identity_size, bool)
        used[: len(visible) * self._occlusion_size] = np.repeat(~visible, self._occlusion_size)
        return np.flatnonzero(used)

    def over(self, visible: Booleans) -> tuple[Floats, Floats, Floats]:
        """Three blocks of `W' S^-1 W` over the visible regions: noise by noise, noise by F, and F by F.

        Only the upper triangle of the first is filled.
        """
        start, end = len(visible) * self._occlusion_size, self.factors.shape[1] - self.identity_size
        columns = self.noise_columns(visible)
        occlusions = columns[: len(columns) - (end - start)]
        size, count = len(columns), len(occlusions)
        noise, crossed = np.empty((size, size), np.float32), np.empty((size, self.identity_size), np.float32)
        identity = np.empty((self.identity_size,) * 2, np.float32)
        occlusion_rows = np.empty((count, self.factors.shape[1]), np.float32)
        self._add_up(visible, (occlusions,), occlusion_rows)
        noise[:count], crossed[:count] = occlusion_rows[:, columns], occlusion_rows[:, end:]
        for top in range(start, end, _BAND):
            bottom = min(top + _BAND, end)
            rows = noise[count + top - start : count + bottom - start]
            self._add_up(visible, np.s_[top:bottom, top:end], rows[:, count + top - start :])
        self._add_up(visible, np.s_[start:end, end:], crossed[count:])
        self._add_up(visible, np.s_[end:, end:], identity)
        return noise, crossed, identity

    def _add_up(self, visible: Booleans, block: tuple[Any, ...], out: Floats) -> None:
        """Sum a block over the visible regions, or subtract the hidden ones from the total if fewer."""
        from_total = 2 * visible.sum() > len(visible)
        partial, step = (self._total[block], np.subtract) if from_total else (np.float32(0), np.add)
        for region in np.flatnonzero(visible != from_total):
            partial = step(partial, self._sums[region][block], out=out)
        if partial is not out:
            out[:] = partial


class OccludedEncoder(Encoder):
    def __init__(self, mean: Floats, sums: RegionSums, visible: Booleans) -> None:
        self._factors, self._columns = sums.factors, sums.noise_columns(visible)
        gram, crossed, precision = sums.over(visible)
        np.einsum("kk->k", gram)[:] += 1
        # LAPACK reads by column, so it works on the transposes: this is L, and then X'.
        self._noise_root, failure = scipy.linalg.lapack.spotrf(
            gram.T, lower=True, clean=False, overwrite_a=True
        )
        if failure:
            raise np.linalg.LinAlgError("M is not positive definite.")
        self._leak = scipy.linalg.blas.strsm(
            1, self._noise_root, crossed.T, side=1, lower=True, trans_a=True, overwrite_b=True
        ).T
        precision -= self._leak.T @ self._leak
        noise = Noise(sums.variance, visible[sums.regions])
        normaliser = noise.log_normalisers.sum() - np.log(self._noise_root.diagonal(), dtype=np.float64).sum()
        super().__init__(mean, noise, precision, float(normaliser))
        self.root = precision_root(precision)

    def _project(self, centred: Floats) -> tuple[Floats, Floats]:
        along = (centred * self.weights) @ self._factors
        explained = scipy.linalg.blas.strsv(self._noise_root, along[self._columns], lower=True)
        return along[-len(self.precision) :] - explained @ self._leak, explained

    def pull(self, identity: Floats) -> Floats:
        latent = np.zeros(self._factors.shape[1], np.float32)
        latent[-len(identity) :] = identity
        leaked = self._leak @ latent[-len(identity) :]
        latent[self._columns] = -scipy.linalg.blas.strsv(self._noise_root, leaked, lower=True, trans=True)
        return (self._factors @ latent) * self.weights

    def _quadratic(self, linear: Floats, count: int) -> float:
        root = self.root if count == 1 else self._pair_root
        whitened = scipy.linalg.blas.dtrsm(1, root, linear.T, lower=True).ravel("K")
        return float(whitened @ whitened)

    @cached_property
    def _pair_root(self) -> Floats:
        return precision_root(2 * self.precision)
