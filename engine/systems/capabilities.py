"""What some scorers can do beyond the contract. A scorer inherits those that it has."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.arrays import Floats
from engine.models.liv.evidence import Hypotheses, Pooled
from engine.vision.face import FaceImage
from engine.vision.quality import QualityFactor
from engine.vision.regions import Region

if TYPE_CHECKING:
    from engine.models.liv.latent import LatentModel
    from engine.systems.pixels.observation import EvidenceMap, Observation


class HasLikelihoods(ABC):
    """A scorer whose raw score is the difference of two log-likelihoods."""

    @abstractmethod
    def hypotheses(self, gallery: Floats, probe: Floats) -> Hypotheses:
        """The two log-likelihoods, for the (n, d) features of each side."""


class PoolsEvidence(HasLikelihoods):
    """A scorer with a latent identity model, which gives the evidence that any set of faces is one person."""

    @abstractmethod
    def pool(self, features: Floats) -> Pooled:
        """The sufficient statistics of one person's identity, from (n, d) features. They can be added."""

    def hypotheses(self, gallery: Floats, probe: Floats) -> Hypotheses:
        return Hypotheses.of(self.pool(gallery), self.pool(probe))


class AdaptsClients(HasLikelihoods):
    """A scorer whose template is a copy of a world model, adapted to one person's faces."""

    @property
    @abstractmethod
    def client_parameter_count(self) -> int:
        """How many of the parameters adaptation changes."""


class AdaptsToCondition(ABC):
    @abstractmethod
    def without_condition(self, features: Floats, others: Floats) -> Floats:
        """The (n, d) features, less what the (k, d) features of k other people in that condition share."""


class FindsOcclusion(ABC):
    """A scorer that always detects occluded regions and leaves them out."""

    @abstractmethod
    def hidden_regions(self, features: Floats) -> tuple[Region, ...]:
        """The regions that are occluded, from one face's (d,) features."""

    @abstractmethod
    def texture_losses(self, face: FaceImage, embedding: Floats | None = None) -> dict[QualityFactor, float]:
        """The quality losses that show in a face's texture, which `Quality` may miss.

        `embedding` is this scorer's `extract` of the face, if known, and saves computing it again.
        """


class ComparesLikeness(ABC):
    """A scorer that gives `Likeness` cues, and can detect a face unlike those of its calibration."""

    @abstractmethod
    def traits(self, features: Floats) -> Floats:
        """(n, k): the log magnitudes of the identity and the noise in each row of (n, d) features."""


class SimulatesKin(ABC):
    @abstractmethod
    def as_kin(
        self, people: Sequence[Sequence[FaceImage]], families: int, random: np.random.Generator
    ) -> list[list[Floats]]:
        """Simulate relatives: for each family, each person's (n, d) features with a shared offset added."""


class WeighsParts(ABC):
    @abstractmethod
    def part_ratios(
        self, sessions: Sequence[Sequence[FaceImage]], probe: Sequence[FaceImage]
    ) -> tuple[Floats, tuple[tuple[Region, ...], tuple[Region, ...]]]:
        """The term of each of `sites.PARTS` in the raw ratio, NaN if left out, and what each side hides."""


class Generative(ABC):
    """A scorer whose model can draw faces, so that they can be decomposed and shown."""

    @property
    @abstractmethod
    def model(self) -> "LatentModel[Any]": ...

    @abstractmethod
    def observe(self, face: FaceImage) -> "Observation":
        """The face as the model sees it, with the hidden variables of the options that are on."""

    @abstractmethod
    def average(self) -> "Observation":
        """The mean face, with the canvas for drawing faces that come from no picture."""

    @abstractmethod
    def evidence_map(self, gallery: "Observation", probe: "Observation") -> "EvidenceMap": ...


class HasDirections(Generative):
    """A scorer whose model is a `LinearModel`, or a mixture of them."""


class NamesNoise(Generative):
    """A scorer with named directions of noise, such as turn and smile.

    Its methods return changes to add to a face's values.
    """

    @abstractmethod
    def identity_steps(self, count: int) -> Floats:
        """(at most count, d): the directions of identity that change a face most, one deviation long."""

    @property
    @abstractmethod
    def noise_names(self) -> tuple[str, ...]: ...

    @abstractmethod
    def named_noise(self, amounts: Floats) -> Floats:
        """The change for an amount of each named noise, in standard deviations of the training faces."""

    @abstractmethod
    def named_part(self, seen: "Observation", signal: Floats) -> Floats:
        """The part of a face's noise that the named directions explain, given its identity signal."""

    @abstractmethod
    def drawn_noise(self, random: np.random.Generator) -> Floats:
        """The change for random amounts of named noise, such as a photograph might have."""

    @abstractmethod
    def turned(self, degrees: float) -> Floats:
        """The change when a frontal head turns by `degrees` towards the picture's right."""


class HasLibrary(Generative):
    """A scorer whose model is a `PatchModel`."""


class Infers(Generative):
    """A scorer with the options that infer a face's occlusion, registration and light."""


class HasPoses(Generative):
    """A scorer whose model is a `TiedModel`."""

    pose_yaws: Floats
    """(poses,): each pose's rough turn in degrees, towards the picture's right."""


class HasNetwork:
    """A scorer that uses BNFace's network, which `explain.network` shows."""


class HasBlocks:
    """A scorer that applies a state model to a grid of blocks, which `explain.blocks` shows."""


class HasSubspace:
    """A scorer that projects the whole face on a subspace, which `explain.projection` shows."""


class NeedsWeights:
    """A scorer that needs a pretrained network, which is offered for download when the system is chosen."""
