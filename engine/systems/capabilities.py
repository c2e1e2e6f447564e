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
    """Its raw score is the difference of two log-likelihoods."""

    @abstractmethod
    def hypotheses(self, gallery: Floats, probe: Floats) -> Hypotheses:
        """Both of them, for the (n, d) features of each side."""


class PoolsEvidence(HasLikelihoods):
    """It has the evidence function of a latent identity model, so it can weigh any set of faces."""

    @abstractmethod
    def pool(self, features: Floats) -> Pooled:
        """What (n, d) features of one person say about their identity. Pools add up."""

    def hypotheses(self, gallery: Floats, probe: Floats) -> Hypotheses:
        return Hypotheses.of(self.pool(gallery), self.pool(probe))


class AdaptsClients(HasLikelihoods):
    """A person is a copy of a world model, adapted to their faces."""

    @property
    @abstractmethod
    def client_parameter_count(self) -> int:
        """How many of the parameters adaptation changes."""


class AdaptsToCondition(ABC):
    @abstractmethod
    def without_condition(self, features: Floats, others: Floats) -> Floats:
        """The (n, d) features, less what the (k, d) features of k other people in that condition share."""


class FindsOcclusion(ABC):
    """It always looks for what covers a face, and leaves that out."""

    @abstractmethod
    def hidden_regions(self, features: Floats) -> tuple[Region, ...]:
        """Of one face's (d,) features."""

    @abstractmethod
    def hidden_share(self, features: Floats) -> float: ...


class ComparesLikeness(ABC):
    """Its cues say where a likeness lies, and it can tell a face that is unlike those of its calibration."""

    @abstractmethod
    def traits(self, features: Floats) -> Floats:
        """(n, k): logarithms of how much identity and how much noise each of (n, d) faces has."""

    @abstractmethod
    def texture_losses(self, face: FaceImage, embedding: Floats | None = None) -> dict[QualityFactor, float]:
        """The shortfalls that show in a face's texture, and that `Quality` may miss. Its own embedding of
        the face may save it work."""


class SimulatesKin(ABC):
    @abstractmethod
    def as_kin(
        self, people: Sequence[Sequence[FaceImage]], families: int, random: np.random.Generator
    ) -> list[list[Floats]]:
        """For each family, each person's (n, d) features with the family's broad looks added."""


class WeighsParts(ABC):
    @abstractmethod
    def part_ratios(
        self, sessions: Sequence[Sequence[FaceImage]], probe: Sequence[FaceImage]
    ) -> tuple[Floats, tuple[tuple[Region, ...], tuple[Region, ...]]]:
        """The term of each of `sites.PARTS` in the raw ratio, NaN if left out, and what each side hides."""


class Generative(ABC):
    """Its model can draw faces, and so can be taken apart and shown."""

    @property
    @abstractmethod
    def model(self) -> "LatentModel[Any]": ...

    @abstractmethod
    def observe(self, face: FaceImage) -> "Observation":
        """The face as the model sees it, with the hidden variables of the options that are on."""

    @abstractmethod
    def average(self) -> "Observation":
        """The mean face, which also carries the level for pictures of nobody in particular."""

    @abstractmethod
    def evidence_map(self, gallery: "Observation", probe: "Observation") -> "EvidenceMap": ...


class HasDirections(Generative):
    """Its model is a `LinearModel`, or a mixture of them."""


class NamesNoise(Generative):
    """It knows what some directions of its noise mean. Its methods give a change of values."""

    @abstractmethod
    def identity_steps(self, count: int) -> Floats:
        """(at most count, d): the directions of identity that change a face most, one deviation long."""

    @property
    @abstractmethod
    def noise_names(self) -> tuple[str, ...]: ...

    @abstractmethod
    def named_noise(self, amounts: Floats) -> Floats:
        """For an amount of each, in standard deviations of the training faces."""

    @abstractmethod
    def named_part(self, seen: "Observation", signal: Floats) -> Floats:
        """For the amounts that a face has, given its signal."""

    @abstractmethod
    def drawn_noise(self, random: np.random.Generator) -> Floats:
        """For random amounts, such as a photograph might have."""

    @abstractmethod
    def turned(self, degrees: float) -> Floats:
        """For a frontal head that turns towards the picture's right."""


class HasLibrary(Generative):
    """Its model is a `PatchModel`."""


class Infers(Generative):
    """It offers the options that infer a face's occlusion, registration and light."""


class HasPoses(Generative):
    """Its model is a `TiedModel`."""

    pose_yaws: Floats
    """(poses,): each pose's rough turn in degrees, towards the picture's right."""


class HasNetwork:
    """It scores with BNFace's network, which `explain.network` shows."""


class HasBlocks:
    """It scores a grid of blocks with a state model, which `explain.blocks` shows."""


class HasSubspace:
    """It projects the whole face, which `explain.projection` shows."""


class NeedsWeights:
    """It runs on a pretrained network, which is offered for download where the system is chosen."""
