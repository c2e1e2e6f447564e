"""`eigenfaces` and `fisherfaces`: the whole face, projected on a subspace and compared by angle."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from engine.arrays import Floats
from engine.files.model_file import Arrays
from engine.models.subspaces import Subspace, fisher_subspace, principal_subspace
from engine.norms import unit_length
from engine.progress import Progress, ProgressStep
from engine.settings import setting
from engine.systems.baselines.lbp_faces import (
    Preprocessing,
    extract_all,
    first_neighbour_setting,
    grey_portrait,
    portrait,
    seed_setting,
    smoothing_setting,
)
from engine.systems.capabilities import HasSubspace
from engine.systems.contract import RawScores, Scorer, TrainingSet
from engine.vision.face import FaceImage
from engine.vision.registration import PORTRAIT

# The decomposition takes cubic time, and gains little from more faces than this.
_MOST_FACES = 5000
_ARRAYS = ("mean", "basis", "scales")
_TEXTBOOK, _MOST_SHOWN = "grey_", 150


@dataclass(frozen=True)
class EigenfaceSettings:
    dimensions: int = setting(300, "How many eigenfaces are kept", 1, 2000)
    whitening: float = setting(1.0, "0 keeps each eigenface's own spread; 1 makes them all count alike", 0, 1)
    smoothing: float = smoothing_setting(0.5)
    first_neighbour: int = first_neighbour_setting(0)
    seed: int = seed_setting()


@dataclass(frozen=True)
class FisherfaceSettings:
    dimensions: int = setting(149, "How many discriminants are kept: fewer than there are people", 1, 2000)
    principal: int = setting(400, "How many principal components the discriminants are sought in", 1, 4000)
    shrinkage: float = setting(0.3, "How far the scatter within people is drawn towards a sphere", 0, 1)
    smoothing: float = smoothing_setting(0.5)
    first_neighbour: int = first_neighbour_setting(0)
    seed: int = seed_setting()


@dataclass(frozen=True, eq=False)
class SubspaceScorer(Scorer[Floats, Floats], HasSubspace):
    """The features are a face's coordinates, and the raw score is a cosine."""

    space: Subspace
    settings: Preprocessing
    textbook: Subspace | None
    """The same method on grey levels, for display only. Models of format 1 lack it."""

    @classmethod
    @abstractmethod
    def _fit(cls, x: Floats, people: Sequence[str], settings: Any) -> Subspace: ...

    @classmethod
    def learn(cls, data: TrainingSet, settings: Any, progress: Progress) -> Arrays:
        both = extract_all(
            data.faces, lambda face: np.stack([portrait(face, settings), grey_portrait(face)]), progress
        )
        chosen = np.random.default_rng(settings.seed).permutation(len(both))[:_MOST_FACES]
        people = [data.people[index] for index in chosen]
        arrays: dict[str, np.ndarray] = {}
        for kind, (prefix, most) in enumerate((("", None), (_TEXTBOOK, _MOST_SHOWN))):
            progress(ProgressStep("Finding the subspace", kind, 2))
            space = cls._fit(both[chosen, kind].reshape(len(chosen), -1), people, settings)
            stored = space.mean, space.basis[:most].astype(np.float16), space.scales[:most]
            arrays |= {prefix + name: array for name, array in zip(_ARRAYS, stored, strict=True)}
        progress(ProgressStep("Finding the subspace", 2, 2))
        return arrays

    @classmethod
    def load(cls, arrays: Arrays, settings: Any) -> Self:
        def space(prefix: str) -> Subspace:
            mean, basis, scales = (arrays[prefix + name].astype(np.float32) for name in _ARRAYS)
            return Subspace(mean.reshape(PORTRAIT.height * PORTRAIT.width), basis, scales)

        return cls(space(""), settings, space(_TEXTBOOK) if f"{_TEXTBOOK}mean" in arrays else None)

    def extract(self, face: FaceImage) -> Floats:
        return self.space.project(portrait(face, self.settings).ravel())

    def enrol(self, features: Floats) -> Floats:
        return unit_length(unit_length(features).mean(axis=0))

    def stack(self, templates: Sequence[Floats]) -> Floats:
        return np.array(templates).reshape(len(templates), len(self.space.scales))

    def score(self, people: Floats, probe: Floats) -> RawScores:
        return RawScores(people @ self.enrol(probe))

    def summarise(self, features: Floats) -> Floats:
        """The mean, since the projection is linear."""
        return features.mean(axis=0)

    @property
    def parameter_count(self) -> int:
        return self.space.mean.size + self.space.basis.size + self.space.scales.size


class EigenfaceScorer(SubspaceScorer):
    summary = "Eigenfaces: the whole face, compared along the directions in which faces vary most."
    Settings = EigenfaceSettings
    search_space: ClassVar[Mapping[str, Sequence[float]]] = {
        "dimensions": (100, 200, 300),
        "whitening": (0, 0.5, 1),
        "smoothing": (0, 0.5, 1),
    }

    @classmethod
    def _fit(cls, x: Floats, people: Sequence[str], settings: EigenfaceSettings) -> Subspace:
        space = principal_subspace(x, settings.dimensions)
        return Subspace(space.mean, space.basis, space.scales**settings.whitening)


class FisherfaceScorer(SubspaceScorer):
    summary = "Fisherfaces: the whole face, compared along the directions that tell people apart best."
    Settings = FisherfaceSettings
    search_space: ClassVar[Mapping[str, Sequence[float]]] = {
        "principal": (200, 400, 800),
        "shrinkage": (0.1, 0.3, 0.6, 0.9),
        "smoothing": (0, 0.5, 1),
    }

    @classmethod
    def _fit(cls, x: Floats, people: Sequence[str], settings: FisherfaceSettings) -> Subspace:
        labels = np.unique(people, return_inverse=True)[1]
        return fisher_subspace(x, labels, settings.principal, settings.dimensions, settings.shrinkage)
