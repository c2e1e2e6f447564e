"""The mixture of Gaussians: identity is discrete, one library entry for each patch of the features."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from scipy.special import log_softmax, logsumexp, softmax

from engine.arrays import Booleans, Floats, Integers
from engine.errors import InputError
from engine.files.model_file import Arrays
from engine.models.kmeans import balanced_clusters
from engine.models.liv.estimator import Estimator
from engine.models.liv.labelled import Labelled
from engine.models.liv.latent import LEAST_WEIGHT, LatentModel, Parts, choose
from engine.models.liv.noise import Noise

_UNDERFLOW = 1e-250  # smaller ratios are summed again as logarithms


@dataclass(frozen=True, eq=False)
class PatchStatistics:
    log_weights: Floats
    log_likelihoods: Floats
    """(patches, entries): the log-likelihood of the pooled samples' patch under each library entry."""

    def __add__(self, other: "PatchStatistics") -> "PatchStatistics":
        return PatchStatistics(self.log_weights, self.log_likelihoods + other.log_likelihoods)

    @property
    def log_evidence(self) -> float:
        return float(logsumexp(self.log_weights + self.log_likelihoods, axis=1).sum())

    @cached_property
    def log_posterior(self) -> Floats:
        return log_softmax(self.log_weights + self.log_likelihoods, axis=1)


class StackedPatchStatistics:
    def __init__(self, log_weights: Floats, people: Sequence[PatchStatistics]) -> None:
        likelihoods = np.reshape([person.log_likelihoods for person in people], (-1, *log_weights.shape))
        self._log_lift = log_softmax(likelihoods + log_weights, axis=2) - log_weights
        self._lift = np.exp(self._log_lift)

    def log_ratios(self, probe: PatchStatistics) -> Floats:
        """The sum over patches of the log of `sum_l p(l | X) p(l | P) / p(l)`."""
        ratios = np.einsum("mpl,pl->mp", self._lift, np.exp(probe.log_posterior))
        logs = np.log(np.maximum(ratios, _UNDERFLOW))
        person, patch = np.nonzero(ratios < _UNDERFLOW)
        logs[person, patch] = np.logaddexp.reduce(
            self._log_lift[person, patch] + probe.log_posterior[patch], 1
        )
        return logs.sum(axis=1)


@dataclass(frozen=True, eq=False)
class PatchModel(LatentModel[PatchStatistics]):
    library: Floats
    """(entries, d): row l holds entry l of every patch."""
    log_weights: Floats
    """(patches, entries): the log prior of each patch's entries."""
    noise: Noise
    patch_of: Integers
    """(d,): the patch that each feature lies in, counted from 0."""

    @classmethod
    def of(cls, library: Floats, weights: Floats, noise_variance: Floats, patch_of: Integers) -> Self:
        weights = np.maximum(weights, LEAST_WEIGHT)
        weights = weights / weights.sum(axis=1, keepdims=True)
        mean = (weights[patch_of].T * library).sum(axis=0)
        return cls(mean, library, np.log(weights), Noise(noise_variance), patch_of)

    @property
    def noise_variance(self) -> Floats:
        return self.noise.variance

    @cached_property
    def _terms(self) -> tuple[Any, Any, Floats]:
        """The quadratic, linear and constant coefficients of the log-likelihood in a centred sample."""
        weights, entries = self.noise.weights, self.library - self.mean
        constant = self.noise.log_normalisers - entries**2 * weights / 2
        quadratic = self._by_patch(-weights[None] / 2)
        return quadratic, self._by_patch(entries * weights), self._by_patch(constant).sum(axis=1)

    def _by_patch(self, rows: Floats) -> Any:
        """A sparse (patches * rows, d) matrix: each row once for each patch, and 0 outside that patch."""
        lines = self.patch_of * len(rows) + np.arange(len(rows))[:, None]
        columns = np.broadcast_to(np.arange(rows.shape[1]), rows.shape)
        shape = (len(self.log_weights) * len(rows), rows.shape[1])
        return csr_array((rows.ravel(), (lines.ravel(), columns.ravel())), shape)

    def log_likelihoods(self, counts: Integers, sums: Floats, squares: Floats) -> Floats:
        """(m, patches, entries), from the sizes, centred sums and sums of squares of m sets of samples."""
        quadratic, linear, constant = self._terms
        total = (linear @ sums.T).T + np.outer(counts, constant)
        return total.reshape(-1, *self.log_weights.shape) + (quadratic @ squares.T).T[:, :, None]

    def given(self, observed: Booleans) -> Self:
        return replace(self, noise=self.noise.given(observed))

    def shifted(self, offset: Floats) -> Self:
        return replace(self, mean=self.mean + offset, library=self.library + offset)

    def encode(self, samples: Floats) -> Floats:
        centred = samples - self.mean
        rows = self.log_likelihoods(np.ones(len(samples), int), centred, centred**2)
        return rows.reshape(len(samples), self.log_weights.size)

    def pool(self, rows: Floats) -> PatchStatistics:
        total = rows.sum(axis=0, dtype=np.float64)
        return PatchStatistics(self.log_weights, total.reshape(self.log_weights.shape))

    def stacked(self, people: Sequence[PatchStatistics]) -> StackedPatchStatistics:
        return StackedPatchStatistics(self.log_weights, people)

    def identity(self, pooled: PatchStatistics) -> Floats:
        return np.exp(pooled.log_posterior).ravel()

    def assemble(self, indices: Integers) -> Floats:
        """(d,): the mosaic with these (patches,) entries."""
        return self.library[indices[self.patch_of], np.arange(len(self.mean))]

    @property
    def draw_size(self) -> int:
        return len(self.log_weights)

    def draw_signal(self, pooled: PatchStatistics, normals: Floats) -> Floats:
        return self.assemble(choose(pooled.log_posterior, normals)) - self.mean

    def draw_person(self, count: int, random: np.random.Generator) -> Parts:
        signal = self.draw_signal(self.prior, random.standard_normal(self.draw_size))
        noise = self.noise.draw(count, random)
        return Parts(self.mean, signal, np.zeros_like(noise), noise)

    def signal_variance(self, pooled: PatchStatistics) -> Floats:
        shares = np.exp(pooled.log_posterior)[self.patch_of].T
        return (shares * (self.library - (shares * self.library).sum(axis=0)) ** 2).sum(axis=0)

    def split(self, samples: Floats, pooled: PatchStatistics) -> Parts:
        return Parts.unstructured(
            samples, self.mean, self.assemble(pooled.log_posterior.argmax(axis=1)) - self.mean
        )

    def restricted(self, features: Integers) -> Self:
        patches, patch_of = np.unique(self.patch_of[features], return_inverse=True)
        library, noise = self.library[:, features], self.noise.restricted(features)
        return type(self)(self.mean[features], library, self.log_weights[patches], noise, patch_of)

    @property
    def parameter_count(self) -> int:
        return self.library.size + self.log_weights[:, 1:].size + len(self.mean)


@dataclass(eq=False)
class MixtureOfGaussians(Estimator[PatchModel]):
    """A discrete identity model: each patch of a person's signal is one entry of that patch's library.

    Parameters
    ----------
    n_components : int, default 16
        The number of entries in each library. It is reduced if there are too few people for `min_people`.
    patches : array_like of shape (d,), optional
        Each feature's patch label. By default all features form one patch.
    min_people : int, default 1
        The fewest people over whom an entry is averaged.
    max_iter, tol, min_noise, random_state, normalise_length
        Keyword-only settings of the fit, described in the base class `Estimator` with the common attributes.

    Attributes
    ----------
    means_ : ndarray of shape (entries, d)
        The library. Row l holds entry l of every patch.
    weights_ : ndarray of shape (patches, entries)
        The prior of each entry, with the patches in the order of their sorted labels.
    noise_variance_ : ndarray of shape (d,)
        The variance of the noise.

    Examples
    --------
    >>> import numpy as np
    >>> from engine import MixtureOfGaussians
    >>> random = np.random.default_rng(0)
    >>> y = np.repeat(np.arange(40), 4)
    >>> X = random.normal(size=(40, 6))[y] + random.normal(scale=0.3, size=(160, 6))
    >>> model = MixtureOfGaussians(n_components=4, patches=[0, 0, 1, 1, 2, 2]).fit(X, y)
    >>> model.means_.shape, model.weights_.shape
    ((4, 6), (3, 4))
    """

    n_components: int = 16
    _: KW_ONLY
    patches: ArrayLike | None = None
    min_people: int = 1

    _whole_numbers: ClassVar[dict[str, int]] = {"n_components": 1, "min_people": 1}

    @property
    def means_(self) -> Floats:
        return self.model_.library

    @property
    def weights_(self) -> Floats:
        return np.exp(self.model_.log_weights)

    @property
    def noise_variance_(self) -> Floats:
        return self.model_.noise_variance

    def _arrays(self) -> Arrays:
        learned = {"means": self.means_, "weights": self.weights_, "noise_variance": self.noise_variance_}
        return {**learned, "patch_of": self.model_.patch_of}

    def _restored(self, arrays: Arrays) -> PatchModel:
        return PatchModel.of(*(arrays[name] for name in ("means", "weights", "noise_variance", "patch_of")))

    def _start(self, data: Labelled, random: np.random.Generator) -> PatchModel:
        people, features = data.sums.shape
        labels = np.zeros(features) if self.patches is None else np.asarray(self.patches)
        if labels.shape != (features,):
            raise InputError(
                f"patches has shape {labels.shape}. Give one label for each of {features} features."
            )
        if people < self.min_people:
            raise InputError(f"There are {people} people, fewer than min_people. Lower it or add people.")
        patch_of = np.unique(labels, return_inverse=True)[1]
        count, means = min(self.n_components, people // self.min_people), data.means
        scaled, library = means / np.sqrt(data.within_variance), np.empty((count, features))
        for in_patch in _features_by_patch(patch_of):
            members = np.eye(count)[balanced_clusters(scaled[:, in_patch], count, self.min_people)]
            library[:, in_patch] = (members / members.sum(axis=0)).T @ means[:, in_patch]
        return PatchModel.of(library, np.ones((patch_of.max() + 1, count)), data.within_variance, patch_of)

    def _expect(self, model: PatchModel, data: Labelled) -> tuple[Floats, Floats]:
        sums = data.sums - np.outer(data.counts, model.mean)
        squares = data.squares - (data.sums + sums) * model.mean
        joint = model.log_likelihoods(data.counts, sums, squares) + model.log_weights
        return logsumexp(joint, axis=2).sum(axis=1), softmax(joint, axis=2)

    def _maximise(self, model: PatchModel, posterior: Floats, data: Labelled) -> PatchModel:
        """An entry with too few people keeps its value, so the likelihood still cannot fall."""
        library, scatter = model.library.copy(), data.squares.sum(axis=0)
        for patch, in_patch in enumerate(_features_by_patch(model.patch_of)):
            shares = np.where(posterior[:, patch] > LEAST_WEIGHT, posterior[:, patch], 0)
            sizes, sums = data.counts @ shares, shares.T @ data.sums[:, in_patch]
            popular = (sizes > 0) & (sizes >= self.min_people * (shares.T * data.counts).max(axis=1))
            library[np.ix_(popular, in_patch)] = sums[popular] / sizes[popular, None]
            scatter[in_patch] += sizes @ library[:, in_patch] ** 2 - 2 * (library[:, in_patch] * sums).sum(
                axis=0
            )
        variance = np.maximum(scatter / len(data.samples), data.least_noise)
        return PatchModel.of(library, posterior.mean(axis=0), variance, model.patch_of)


def _features_by_patch(patch_of: Integers) -> list[Integers]:
    return np.split(np.argsort(patch_of, kind="stable"), np.cumsum(np.bincount(patch_of))[:-1])
