"""`bnface`: Heusch and Marcel's Bayesian network over six facial features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np

from engine.arrays import Booleans, Floats, Integers, Pixels
from engine.errors import InputError
from engine.files.model_file import Arrays
from engine.models.ubm.bayesian_network import (
    FEATURES,
    NODES,
    BayesianNetwork,
    NetworkStack,
    learn_network,
)
from engine.progress import Progress
from engine.settings import setting
from engine.systems.baselines.adapted import AdaptedScorer
from engine.systems.baselines.lbp_faces import (
    are_seen,
    extract_all,
    first_neighbour_setting,
    preprocess,
    seed_setting,
    smoothing_setting,
)
from engine.systems.capabilities import HasNetwork
from engine.systems.contract import TrainingSet
from engine.systems.vectors import VectorLayout
from engine.vision import scheme
from engine.vision.augmentation.camera import filmed
from engine.vision.face import FaceImage
from engine.vision.features.dct import block_dct
from engine.vision.registration import SQUARE, to_grey, transform_points, warp, window_transform

_FEATURE_POINTS = (
    scheme.LEFT_BROW,
    scheme.RIGHT_BROW,
    (scheme.LEFT_PUPIL,),
    (scheme.RIGHT_PUPIL,),
    (scheme.NOSE_TIP,),
    (scheme.MOUTH_CENTRE,),
)
_DIRECTIONS = np.array([(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)])
# Space around the outermost blocks for the blur and the LBP neighbours.
_BORDER = 5
# The range of pupil distances, in pixels, of faces far from the camera. A world model that is trained only on
# sharp faces finds all small faces alike.
_SMALL_FACES = (20, 40)


@dataclass(frozen=True)
class BNFaceSettings:
    block: int = setting(24, "Side of a block, in pixels", 4, 64)
    shifts: int = setting(3, "How many times each block is shifted in each of eight directions", 0, 8)
    shift_step: int = setting(2, "Length of one shift, in pixels", 1, 8)
    coefficients: int = setting(64, "DCT coefficients kept of each block", 1, 256)
    top_states: int = setting(3, "States of each top node; 1 removes the top nodes", 1, 12)
    part_states: int = setting(8, "States of each part's node", 1, 64)
    alpha: float = setting(0.4, "Weight of the client's own estimate against the world model", 0.01, 1)
    adaptations: int = setting(1, "EM iterations for the client's own estimate", 1, 20)
    pupil_distance: int = setting(65, "Scale of the face: pixels between the pupils", 20, 160)
    smoothing: float = smoothing_setting(0.0)
    first_neighbour: int = first_neighbour_setting(1)
    small_faces: float = setting(0.33, "Share of the training faces that are made small and soft", 0, 1)
    iterations: int = setting(30, "EM iterations for the world model", 1, 500)
    seed: int = seed_setting()


class Located(NamedTuple):
    """A registered face, and where its six features are."""

    picture: Pixels
    """Grey."""
    corners: Integers
    """(6, 2): the left and top of each feature's unshifted block."""
    seen: Booleans
    """(6,): false for a feature that is out of the frame or masked."""


def locate_features(face: FaceImage, settings: BNFaceSettings, context: float = 0.0) -> Located:
    """Register as much of the face as the blocks reach, and `context` pupil distances more."""
    centres = np.array([face.points[list(points)].mean(axis=0) for points in _FEATURE_POINTS])
    transform = window_transform(face, SQUARE) * (settings.pupil_distance / SQUARE.pupil_distance)
    limit = 3 * settings.pupil_distance  # keeps the picture small whatever the landmarks are
    corners = np.rint(np.clip(transform_points(centres, transform), -limit, limit) - (settings.block - 1) / 2)
    margin = settings.shifts * settings.shift_step + _BORDER + round(context * settings.pupil_distance)
    origin = corners.min(axis=0) - margin
    width, height = (corners.max(axis=0) + settings.block + margin - origin).astype(int).tolist()
    transform[:, 2] -= origin
    picture = warp(to_grey(face.image), transform, width, height)
    return Located(picture, (corners - origin).astype(int), are_seen(face, centres))


def observe(located: Located, settings: BNFaceSettings) -> Floats:
    """(shifts, 6, coefficients): one observation for each shift of all six blocks, the unshifted first."""
    lengths = settings.shift_step * np.arange(1, settings.shifts + 1)
    shifts = np.vstack([[0, 0], (lengths[:, None, None] * _DIRECTIONS).reshape(-1, 2)])
    corners = located.corners + shifts[:, None]
    codes = preprocess(located.picture, settings)
    return block_dct(codes, corners[..., 1], corners[..., 0], settings.block, settings.coefficients)


class NetworkClient(NamedTuple):
    network: BayesianNetwork
    seen: Booleans
    """(6,): the features that some enrolment picture showed."""


class NetworkClients(NamedTuple):
    networks: NetworkStack
    seen: Booleans
    """(m, 6): each client's `NetworkClient.seen`."""


class NetworkFeatures(NamedTuple):
    observations: Floats
    """(shifts, 6, coefficients)."""
    seen: np.ndarray
    """(6,): 1 for each feature that is visible, and 0 otherwise."""


@dataclass(frozen=True, eq=False)
class BNFaceScorer(AdaptedScorer[NetworkClient, NetworkClients], HasNetwork):
    """The raw score is the log-likelihood ratio of one observation, averaged over all that the probe has."""

    world: BayesianNetwork
    floor: Floats
    """(6, coefficients): the least variances."""
    settings: BNFaceSettings

    summary = "BNFace: a Bayesian network that relates the brows, the eyes, the nose and the mouth."
    Settings = BNFaceSettings
    enrolment_settings = frozenset({"alpha", "adaptations"})
    search_space: ClassVar[Mapping[str, Sequence[float]]] = {
        "block": (16, 24, 32),
        "shifts": (1, 2, 3, 4),
        "coefficients": (36, 64, 100),
        "top_states": (2, 3, 5),
        "part_states": (4, 8, 16),
        "alpha": (0.2, 0.3, 0.4, 0.5, 0.6),
    }

    @classmethod
    def learn(cls, data: TrainingSet, settings: BNFaceSettings, progress: Progress) -> Arrays:
        if settings.coefficients > settings.block**2:
            raise InputError(
                f"A block of side {settings.block} has only {settings.block**2} DCT coefficients. "
                "Use fewer coefficients or larger blocks."
            )
        rng = np.random.default_rng(settings.seed)

        def extract(face: FaceImage) -> Floats:
            shown = filmed(face, rng, _SMALL_FACES) if rng.random() < settings.small_faces else face
            return observe(locate_features(shown, settings), settings)

        x = extract_all(data.faces, extract, progress)
        world, floor = learn_network(
            x.reshape(-1, *x.shape[2:]),
            settings.top_states,
            settings.part_states,
            settings.iterations,
            rng,
            progress,
        )
        return {**world.tables, "means": world.means, "variances": world.variances, "floor": floor}

    @classmethod
    def load(cls, arrays: Arrays, settings: BNFaceSettings) -> Self:
        shape = (len(FEATURES), settings.part_states, settings.coefficients)
        tables = {node: arrays[node] for node in NODES}
        world = BayesianNetwork(tables, arrays["means"].reshape(shape), arrays["variances"])
        return cls(world, arrays["floor"].reshape(len(FEATURES), settings.coefficients), settings)

    @cached_property
    def layout(self) -> VectorLayout[NetworkFeatures]:
        shifts = 1 + len(_DIRECTIONS) * self.settings.shifts
        return VectorLayout(NetworkFeatures, (shifts, *self.floor.shape), (len(FEATURES),))

    def extract(self, face: FaceImage) -> Floats:
        located = locate_features(face, self.settings)
        return self.layout.pack(NetworkFeatures(observe(located, self.settings), located.seen))

    def _unpacked(self, features: Floats) -> tuple[Floats, Booleans]:
        """All the (n, 6, d) observations of some faces, and (n, 6) flags of the features visible in each."""
        x, seen = self.layout.unpack(features)
        return x.reshape(-1, *x.shape[2:]), np.repeat(seen > 0, x.shape[1], axis=0)

    def enrol(self, features: Floats) -> NetworkClient:
        x, seen = self._unpacked(features)
        network = self.world.adapted(x, self.settings.alpha, self.floor, seen, self.settings.adaptations)
        return NetworkClient(network, np.logical_or.reduce(seen))

    def stack(self, templates: Sequence[NetworkClient]) -> NetworkClients:
        seen = np.array([client.seen for client in templates], bool).reshape(-1, len(FEATURES))
        return NetworkClients(NetworkStack([self.world, *(client.network for client in templates)]), seen)

    def _log_likelihoods(self, people: NetworkClients, probe: Floats) -> tuple[Floats, Floats]:
        x, seen = self._unpacked(probe)
        coverage = people.seen @ seen.mean(axis=0) / len(FEATURES)
        return people.networks.log_likelihoods(x, seen).mean(axis=1), coverage

    def summarise(self, features: Floats) -> Floats:
        """One face's observations, each shift taken from a different frame with the most visible features."""
        x, seen = self.layout.unpack(features)
        fullest = seen[seen.sum(axis=1).argmax()]
        x, shifts = x[(seen == fullest).all(axis=1)], np.arange(x.shape[1])
        return self.layout.pack(NetworkFeatures(x[shifts * len(x) // len(shifts), shifts], fullest))

    @property
    def client_parameter_count(self) -> int:
        return self.parameter_count

    @property
    def parameter_count(self) -> int:
        return self.world.parameter_count
