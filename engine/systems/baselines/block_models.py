"""`gmm`, `hmm` and `p2dhmm`: generative models of a face's overlapping blocks, adapted from a world model."""

import dataclasses
import functools
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import cv2
import numpy as np

from engine.arrays import Booleans, Floats, Integers
from engine.files.model_file import Arrays
from engine.models.ubm.gaussians import Mixtures
from engine.models.ubm.state_models import Listed, StateModel, learn_state_model
from engine.models.ubm.topology import Embedded, Topology, TopToBottom, Unordered
from engine.progress import Progress
from engine.settings import inherited, setting
from engine.systems.baselines.adapted import AdaptedScorer
from engine.systems.baselines.lbp_faces import (
    are_seen,
    extract_all,
    first_neighbour_setting,
    portrait,
    seed_setting,
    smoothing_setting,
)
from engine.systems.capabilities import HasBlocks
from engine.systems.contract import TrainingSet, most_typical
from engine.systems.vectors import VectorLayout
from engine.vision.face import FaceImage
from engine.vision.features.dct import dct_mod2, mod2_length
from engine.vision.registration import PORTRAIT, transform_points, window_transform

BLOCK = 8


@dataclass(frozen=True)
class BlockSettings:
    gaussians: int = setting(1024, "Gaussians in each state's mixture", 1, 2048)
    overlap: int = setting(6, "Pixels that neighbouring 8x8 blocks share; 7 is 15 times the work of 4", 0, 7)
    coefficients: int = setting(15, "DCT coefficients of each block, before DCTmod2", 3, BLOCK**2)
    relevance: float = setting(2.0, "How many observations a world mean counts as, in adaptation", 0.01, 1000)
    shortlist: int = setting(6, "Gaussians scored for each observation: the world model's likeliest", 1, 64)
    smoothing: float = smoothing_setting(0.0)
    first_neighbour: int = first_neighbour_setting(0)
    observations: int = setting(300_000, "The most observations that the world model learns from", 1000)
    iterations: int = setting(10, "EM iterations for the mixtures", 1, 500)
    seed: int = seed_setting()


@dataclass(frozen=True)
class HMMSettings(BlockSettings):
    gaussians: int = inherited(BlockSettings, "gaussians", 1)
    overlap: int = inherited(BlockSettings, "overlap", 7)
    relevance: float = inherited(BlockSettings, "relevance", 8.0)
    states: int = setting(32, "States from the top of the face to the bottom", 1, 73)
    strip_overlap: int = setting(4, "Pixels that the blocks within a strip share", 0, 7)
    alignments: int = setting(4, "Baum-Welch iterations, in which the states find their places", 0, 100)


@dataclass(frozen=True)
class P2DHMMSettings(BlockSettings):
    gaussians: int = inherited(BlockSettings, "gaussians", 64)
    relevance: float = inherited(BlockSettings, "relevance", 8.0)
    states: int = setting(16, "Main states, from the top of the face to the bottom", 1, 73)
    embedded: int = setting(4, "States from left to right in each main state", 1, 57)
    alignments: int = setting(2, "Baum-Welch iterations, in which the states find their places", 0, 100)


class BlockClient(NamedTuple):
    means: Floats
    seen: Booleans
    """(rows, columns): the observations that some enrolment picture showed."""


class BlockFeatures(NamedTuple):
    codes: Floats
    """The preprocessed face."""
    shortlist: np.ndarray
    """The indices of the world model's likeliest Gaussians for each observation."""


LAYOUT = VectorLayout(BlockFeatures, (PORTRAIT.height, PORTRAIT.width), (-1,))


@dataclass(frozen=True, eq=False)
class BlockScorer(AdaptedScorer[BlockClient, Sequence[BlockClient]], HasBlocks):
    """The raw score is the log-likelihood ratio of one whole face, averaged over the probe's faces."""

    world: StateModel
    settings: BlockSettings

    enrolment_settings = frozenset({"relevance"})
    search_space: ClassVar[Mapping[str, Sequence[float]]] = {
        "coefficients": (10, 15, 21),
        "smoothing": (0, 0.5, 1),
        "relevance": (1, 2, 4, 8, 16),
    }
    strips: ClassVar[bool] = False
    """Whether a whole row of blocks is one observation."""

    @classmethod
    @abstractmethod
    def _topology(cls, settings: Any) -> Topology: ...

    @classmethod
    def corners(cls, settings: Any) -> tuple[Integers, Integers]:
        """The tops and the lefts of the blocks."""
        across = settings.strip_overlap if cls.strips else settings.overlap
        return _starts(PORTRAIT.height, settings.overlap), _starts(PORTRAIT.width, across)

    @classmethod
    def _grid(cls, preprocessed: Floats, settings: Any) -> Floats:
        grid = dct_mod2(preprocessed, *cls.corners(settings), BLOCK, settings.coefficients)
        return grid.reshape(len(grid), 1, -1) if cls.strips else grid

    @classmethod
    def learn(cls, data: TrainingSet, settings: Any, progress: Progress) -> Arrays:
        world = learn_state_model(
            extract_all(data.faces, lambda face: cls._grid(portrait(face, settings), settings), progress),
            cls._topology(settings),
            settings.gaussians,
            even_iterations=settings.iterations,
            iterations=settings.alignments if isinstance(settings, HMMSettings | P2DHMMSettings) else 0,
            observations=settings.observations,
            rng=np.random.default_rng(settings.seed),
            progress=progress,
        )
        return {**dataclasses.asdict(world.mixtures), **world.topology.transitions}

    @classmethod
    def load(cls, arrays: Arrays, settings: Any) -> Self:
        even = cls._topology(settings)
        topology = type(even)(
            **{name: arrays[name].reshape(like.shape) for name, like in even.transitions.items()}
        )
        mixtures = Mixtures(*(arrays[name].astype(np.float32) for name in ("weights", "means", "variances")))
        length = mod2_length(settings.coefficients) * (len(cls.corners(settings)[1]) if cls.strips else 1)
        if mixtures.means.shape[1:] != (settings.gaussians, length):
            raise ValueError("the mixtures do not fit the settings")
        return cls(StateModel(mixtures, topology), settings)

    def _seen(self, face: FaceImage) -> Booleans:
        tops, lefts = self.corners(self.settings)
        centres = np.stack(np.meshgrid(lefts, tops), axis=-1) + (BLOCK - 1) / 2
        back = np.asarray(cv2.invertAffineTransform(window_transform(face, PORTRAIT)), np.float64)
        seen = are_seen(face, transform_points(centres, back))
        return seen.mean(axis=1, keepdims=True) >= 0.5 if self.strips else seen

    def extract(self, face: FaceImage) -> Floats:
        preprocessed = portrait(face, self.settings)
        listed = self.world.listed(
            self._grid(preprocessed, self.settings), self.settings.shortlist, self._seen(face)
        )
        return LAYOUT.pack(BlockFeatures(preprocessed, listed.shortlist))

    def unpacked(self, features: Floats) -> Listed:
        codes, shortlist = LAYOUT.unpack(features)
        grid = self._grid(codes, self.settings)
        return Listed(grid, shortlist.astype(np.int32).reshape(*grid.shape[:2], -1))

    def enrol(self, features: Floats) -> BlockClient:
        faces = [self.unpacked(row) for row in features]
        statistics = functools.reduce(np.add, map(self.world.statistics, faces))
        means = self.world.adapted_means(statistics, self.settings.relevance)
        return BlockClient(means, np.logical_or.reduce([face.seen for face in faces]))

    def stack(self, templates: Sequence[BlockClient]) -> Sequence[BlockClient]:
        return tuple(templates)

    def _log_likelihoods(self, people: Sequence[BlockClient], probe: Floats) -> tuple[Floats, Floats]:
        faces = [self.unpacked(row) for row in probe]
        models = [self.world.mixtures.means, *(client.means for client in people)]
        logs = [[self.world.listed_log_likelihood(face, means) for means in models] for face in faces]
        seen = np.mean([face.seen for face in faces], axis=0)
        return np.mean(logs, axis=0), np.array([(seen * client.seen).mean() for client in people])

    def summarise(self, features: Floats) -> Floats:
        """The frame with the most typical codes. A blend of frames would look like no picture at all."""
        return features[most_typical(LAYOUT.unpack(features).codes.reshape(len(features), -1))]

    @property
    def parameter_count(self) -> int:
        mixtures, transitions = self.world.mixtures, self.world.topology.transitions.values()
        weights = mixtures.weights.size if self.settings.gaussians > 1 else 0
        return weights + 2 * mixtures.means.size + sum(stay[..., :-1].size for stay in transitions)

    @property
    def client_parameter_count(self) -> int:
        return self.world.mixtures.means.size


class GMMScorer(BlockScorer):
    summary = "GMM: a mixture of Gaussians over the face's small blocks, wherever they lie."
    Settings = BlockSettings

    @classmethod
    def _topology(cls, settings: BlockSettings) -> Topology:
        return Unordered()


class HMMScorer(BlockScorer):
    summary = "HMM: a hidden Markov model that reads the face in strips, from top to bottom."
    Settings = HMMSettings
    strips = True

    @classmethod
    def _topology(cls, settings: HMMSettings) -> Topology:
        return TopToBottom.even(settings.states)


class P2DHMMScorer(BlockScorer):
    summary = "Pseudo-2D HMM: states run down the face, and each reads its rows from left to right."
    Settings = P2DHMMSettings

    @classmethod
    def _topology(cls, settings: P2DHMMSettings) -> Topology:
        return Embedded.even(settings.states, settings.embedded)


def _starts(length: int, overlap: int) -> Integers:
    step = BLOCK - overlap
    return np.arange((length - BLOCK) % step // 2, length - BLOCK + 1, step)
