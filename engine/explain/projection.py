"""A face's projection onto the subspace of Eigenfaces or Fisherfaces, and its reconstruction."""

from dataclasses import dataclass

from engine.arrays import Floats, Pixels
from engine.models.subspaces import Subspace
from engine.systems.baselines.lbp_faces import code_picture, grey_portrait, portrait
from engine.systems.baselines.subspace_faces import SubspaceScorer
from engine.vision.face import FaceImage
from engine.vision.registration import PORTRAIT, register

_SHAPE = (PORTRAIT.height, PORTRAIT.width)


@dataclass(frozen=True, eq=False)
class ProjectionExplanation:
    picture: Pixels
    """The registered face, in grey."""
    seen: Pixels
    """The input to the projection: the face's LBP codes, or its contrast-normalised grey levels."""
    coordinates: Floats
    reconstruction: Pixels
    """That input, rebuilt from the mean and the leading directions."""
    kept: float
    """The share of the face's squared distance from the mean that the reconstruction keeps."""


def basis_pictures(space: Subspace) -> tuple[Pixels, Floats]:
    """The mean, and the (k, height, width) directions."""
    return code_picture(space.mean.reshape(_SHAPE)), space.basis.reshape(-1, *_SHAPE)


def explain_projection(
    scorer: SubspaceScorer, space: Subspace, face: FaceImage, directions: int
) -> ProjectionExplanation:
    """Rebuild the face from the first `directions` of `space`: the scorer's, or its grey-level version."""
    seen = (portrait(face, scorer.settings) if space is scorer.space else grey_portrait(face)).ravel()
    coordinates = space.project(seen)
    rebuilt = space.reconstruct(coordinates[:directions])
    whole, part = (float(((each - space.mean) ** 2).sum()) for each in (seen, rebuilt))
    return ProjectionExplanation(
        picture=register(face, PORTRAIT, grey=True),
        seen=code_picture(seen.reshape(_SHAPE)),
        coordinates=coordinates,
        reconstruction=code_picture(rebuilt.reshape(_SHAPE)),
        kept=part / whole if whole else 1.0,
    )
