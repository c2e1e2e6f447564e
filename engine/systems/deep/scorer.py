"""`liv-deep`: PLDA on the embedding of a pretrained network.

A few hundred faces are too few to estimate an embedding's covariances, so both are shrunk towards a sphere,
under which the model ranks pairs much as their cosine does. The features begin with the embedding, in axes
where the noise is white and the identity covariance is diagonal.

A network maps kinds of face that were rare in its training close together. The cohort, a set of cluster
centres of training people, measures how densely the space around a face is populated.

A network is also trained to ignore the conditions of a picture, so its embedding shows little of what two
pictures share. The default system's textures do show it, and can give the calibration a second opinion.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from engine.arrays import Floats
from engine.errors import ModelError
from engine.files.model_file import Arrays
from engine.models.kmeans import spread_centres
from engine.models.liv.diagonal import fit_diagonal_plda
from engine.models.liv.evidence import StackedStatistics, Statistics
from engine.models.liv.labelled import check_people
from engine.models.liv.noise import LOG_TWO_PI
from engine.progress import Progress
from engine.settings import setting
from engine.systems.capabilities import ComparesLikeness, NeedsWeights, PoolsEvidence
from engine.systems.contract import RawScores, Scorer, TrainingSet
from engine.systems.deep.weights import HOW_TO_CHOOSE, Weights, require_chosen
from engine.systems.likeness import Likeness
from engine.systems.registry import load_system
from engine.systems.vectors import VectorLayout, mean_row
from engine.vision.face import FaceImage

_FEWEST_CENTRES, _MOST_CENTRES = 50, 1000
_NEIGHBOURS = 8


class DeepFeatures(NamedTuple):
    whitened: Floats
    crowding: Floats
    """(2,): the mean cosine with the nearest cohort centres, and the log of their mean distance, or zeros."""
    profile: Floats
    """The face's `Likeness.profile`."""
    second: Floats
    """The default system's features. They are empty without a second opinion."""


class _Person(NamedTuple):
    exact: Statistics
    as_one: Statistics
    mean: DeepFeatures
    second: Any


class _People(NamedTuple):
    exact: StackedStatistics
    as_one: StackedStatistics
    crowding: Floats
    profiles: Floats
    second: Any


@dataclass(frozen=True)
class DeepSettings:
    shrinkage: float = setting(
        16.0,
        "How many samples a dimension it takes to move a covariance halfway from a sphere.",
        0.001,
        1000.0,
    )
    iterations: int = setting(10, "The most rounds of EM.", 1, 1000)
    mirror: bool = setting(
        False, "Average each face's embedding with its mirror image's: a little better, in twice the time."
    )
    second_opinion: bool = setting(
        False,
        "Calibrate with the default system's cues too. The calibration's people must be new to that system.",
    )
    seed: int = setting(0, "Chooses the point that training starts from.", 0)


def fit_embeddings(
    weights: Weights, embeddings: Floats, people: Sequence[str], settings: DeepSettings, progress: Progress
) -> Arrays:
    learned = fit_diagonal_plda(
        embeddings, people, settings.shrinkage, settings.iterations, settings.seed, progress
    )
    mean, axes, gains = learned
    return {**_arrays(weights, *learned), **_cohort((embeddings - mean) @ axes, people, gains, settings.seed)}


def _cohort(whitened: Floats, people: Sequence[str], gains: Floats, seed: int) -> Arrays:
    """The cohort's array, or nothing if there are few people. Centres of one or two people are dropped."""
    owners = np.unique(people, return_inverse=True)[1]
    if (count := min((owners.max() + 1) // 4, _MOST_CENTRES)) < _FEWEST_CENTRES:
        return {}
    means = np.array([whitened[owners == each].mean(axis=0) for each in range(owners.max() + 1)])
    means *= _identity_weights(gains)
    centres = spread_centres(means, count, np.random.default_rng(seed))
    sizes = np.bincount(cdist(means, centres).argmin(axis=1), minlength=count)
    return {"cohort": centres[sizes > 2].astype(np.float16)}


def _identity_weights(gains: Floats) -> Floats:
    return np.sqrt(gains / (1 + 2 * gains))


def unlearned_arrays(weights: Weights, length: int) -> Arrays:
    """The model before any faces: identity and noise are equal spheres, so pairs rank by their cosine."""
    return _arrays(weights, np.zeros(length), np.eye(length) * np.sqrt(2 * length), np.ones(length))


def _arrays(weights: Weights, mean: Floats, axes: Floats, gains: Floats) -> Arrays:
    learned = {"mean": mean, "axes": axes, "gains": gains.clip(0)}
    key = np.frombuffer(weights.key.encode(), np.uint8)
    return {"weights": key, **{name: array.astype(np.float32) for name, array in learned.items()}}


@dataclass(frozen=True, eq=False)
class DeepScorer(Scorer[_Person, _People], PoolsEvidence, ComparesLikeness, NeedsWeights):
    weights: Weights
    mean: Floats
    axes: Floats
    gains: Floats
    mirror: bool
    cohort: Floats | None
    second: Scorer | None
    """The default system's scorer, if it gives a second opinion."""

    summary = "PLDA on the embedding of a pretrained neural network: today's features, the same decisions."
    Settings = DeepSettings

    @classmethod
    def missing_requirement(cls) -> str | None:
        try:
            weights = require_chosen().weights
        except ModelError as error:
            return str(error)
        if not weights.model_path.is_file():
            return f"The model of the chosen weights is missing, so choose them again. {HOW_TO_CHOOSE}"
        return weights.missing()

    @classmethod
    def model_path(cls, name: str) -> Path:
        return require_chosen().weights.model_path

    @classmethod
    def learn(cls, data: TrainingSet, settings: DeepSettings, progress: Progress) -> Arrays:
        return cls.learn_for(require_chosen().weights, data, settings, progress)

    @staticmethod
    def learn_for(weights: Weights, data: TrainingSet, settings: DeepSettings, progress: Progress) -> Arrays:
        check_people(len(set(data.people)), len(data.people))
        embeddings = weights.network().embed_all(data.faces, progress, mirror=settings.mirror)
        return fit_embeddings(weights, embeddings, data.people, settings, progress)

    @classmethod
    def load(cls, arrays: Arrays, settings: DeepSettings) -> Self:
        mean, axes, gains = (arrays[name].astype(np.float64) for name in ("mean", "axes", "gains"))
        if axes.shape != (len(mean),) * 2 or gains.shape != mean.shape or (gains < 0).any():
            raise ValueError("its arrays do not fit each other")
        cohort = arrays["cohort"].astype(np.float32) if "cohort" in arrays else None
        weights = Weights.of_key(arrays["weights"].tobytes().decode())
        second = load_system().scorer if settings.second_opinion else None
        return cls(weights, mean, axes, gains, settings.mirror, cohort, second)

    @cached_property
    def _log_normaliser(self) -> float:
        return np.linalg.slogdet(self.axes)[1] - len(self.mean) * LOG_TWO_PI / 2

    @cached_property
    def layout(self) -> VectorLayout[DeepFeatures]:
        return VectorLayout(DeepFeatures, self.mean.shape, (2,), (self._likeness.length,), (-1,))

    @cached_property
    def _likeness(self) -> Likeness:
        """The axes are stored in order of rising gain, and `Likeness` takes them in falling order."""
        return Likeness(self.gains[::-1], len(self.gains) // 2, len(self.gains))

    def extract(self, face: FaceImage) -> Floats:
        embedding = self.weights.network().embed(face, mirror=self.mirror)
        return self.encode(embedding, self.second.extract(face) if self.second else ())

    def encode(self, embedding: Floats, second: ArrayLike = ()) -> Floats:
        centred = embedding - self.mean
        whitened, crowding = centred @ self.axes, np.zeros(2)
        if self.cohort is not None:
            weighted = (whitened * _identity_weights(self.gains))[None]
            cosines, distances = (
                np.sort(cdist(weighted, self.cohort, x)[0])[:_NEIGHBOURS] for x in ("cosine", "euclidean")
            )
            crowding = np.array([1 - cosines.mean(), np.log(distances.mean())])
        profile = self._likeness.profile(np.concatenate([whitened[::-1], centred]))
        return self.layout.pack(DeepFeatures(whitened, crowding, profile, np.asarray(second)))

    def traits(self, features: Floats) -> Floats:
        fields = self.layout.unpack(features)
        own = self._likeness.log_lengths(fields.profile)
        if isinstance(self.second, ComparesLikeness):
            return np.hstack([own, self.second.traits(fields.second)])
        return own

    def pool(self, features: Floats) -> Statistics:
        count, rows = len(features), self.layout.unpack(features).whitened.astype(np.float64)
        base = count * self._log_normaliser - float(np.vdot(rows, rows)) / 2
        return Statistics(count * self.gains, np.sqrt(self.gains) * rows.sum(axis=0), base)

    def enrol(self, features: Floats) -> _Person:
        mean = mean_row(features)
        second = self.second and self.second.enrol(self.layout.unpack(features).second)
        return _Person(self.pool(features), self.pool(mean[None]), self.layout.unpack(mean), second)

    def stack(self, templates: Sequence[_Person]) -> _People:
        exact, as_one, means, seconds = zip(*templates, strict=True)
        crowding, profiles = (
            np.array([each.crowding for each in means]),
            np.array([each.profile for each in means]),
        )
        second = self.second and self.second.stack(seconds)
        return _People(StackedStatistics(exact), StackedStatistics(as_one), crowding, profiles, second)

    def score(self, people: _People, probe: Floats) -> RawScores:
        exact, as_one, mean, _ = self.enrol(probe)
        lengths = self._likeness.log_lengths(people.profiles) + self._likeness.log_lengths(mean.profile)
        nearness = self._likeness.cues(people.profiles, mean.profile)
        cues = np.column_stack([nearness, lengths[:, 0], people.crowding + mean.crowding])
        if self.second:
            opinion = self.second.score(people.second, self.layout.unpack(probe).second)
            assert opinion.steady is not None and opinion.cues is not None
            cues = np.column_stack([cues, opinion.steady, opinion.cues])
        return RawScores(people.exact.log_ratios(exact), cues=cues, steady=people.as_one.log_ratios(as_one))

    def summarise(self, features: Floats) -> Floats:
        mean = self.layout.unpack(mean_row(features))
        if self.second:
            mean = mean._replace(second=self.second.summarise(self.layout.unpack(features).second))
        return self.layout.pack(mean)

    def warm_up(self) -> None:
        if self.second:
            self.second.warm_up()

    @property
    def parameter_count(self) -> int:
        return self.mean.size + self.axes.size + self.gains.size
