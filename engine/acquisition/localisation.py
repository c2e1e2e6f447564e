"""Where an evaluation's landmarks come from, and how they are perturbed to test robustness."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from engine.acquisition.choosing import FaceRule
from engine.acquisition.given import LandmarkTable, is_usable, open_landmarks
from engine.acquisition.orientation import cut_upright
from engine.arrays import Floats, Pixels
from engine.errors import InputError, NoFaceError
from engine.files.cache import digest
from engine.vision import scheme
from engine.vision.face import FaceImage
from engine.vision.pose import Pose, to_complex, to_points
from engine.vision.registration import as_aligned
from engine.vision.shape_space import ShapeSpace

_PUPILS = [scheme.LEFT_PUPIL, scheme.RIGHT_PUPIL]
_NEIGHBOURS = 8  # shapes averaged to estimate a missing point; few, so that their poses are similar


class LocalisationMode(StrEnum):
    AUTOMATIC = "automatic"
    GIVEN = "given"
    ALIGNED = "aligned"
    EYES = "eyes"


@dataclass(frozen=True)
class Localisation:
    """How a protocol run finds the landmarks of each picture.

    Parameters
    ----------
    mode : {"automatic", "given", "aligned", "eyes"}
        Use the localiser; read the database's landmarks; take each picture as a face that is already
        aligned; or place the mean shape on the eyes that the detector finds.
    landmarks : Path, optional
        For "given": a CSV, dlib's XML or a folder of `.pts` files. By default, `.pts` beside the pictures.
    perturbation : float
        Moves each eye in a random direction by this share of the pupil distance, from 0 to below 0.5.
        The other landmarks follow by a similarity transform.
    seed : int
        The seed of the perturbation.
    faces : {"largest", "central"}, optional
        Which of a picture's several faces to take. By default the central one in LFW, and else the largest.

    Raises
    ------
    InputError
        If a value is unknown or out of range, or if aligned pictures are to be perturbed.

    Examples
    --------
    >>> from engine import Localisation
    >>> print(Localisation("automatic", perturbation=0.1))
    automatic, each eye moved by 10% of their distance
    """

    mode: LocalisationMode | str = LocalisationMode.AUTOMATIC
    landmarks: Path | None = None
    perturbation: float = 0.0
    seed: int = 0
    faces: FaceRule | str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(
            self, "landmarks", self.landmarks and Path(self.landmarks)
        )  # a script may give text
        if self.mode not in tuple(LocalisationMode):
            raise InputError(
                f"There is no localisation {self.mode!r}. Choose from: {', '.join(LocalisationMode)}."
            )
        if self.faces not in (None, *FaceRule):
            raise InputError(f"There is no face rule {self.faces!r}. Choose from: {', '.join(FaceRule)}.")
        if not 0 <= self.perturbation < 0.5:
            raise InputError("A perturbation is a share of the pupil distance, below 0.5. For 10%, give 0.1.")
        if self.perturbation and self.mode == LocalisationMode.ALIGNED:
            raise InputError("Aligned pictures have no landmarks to perturb. Choose another localisation.")

    def __str__(self) -> str:
        given = self.landmarks.name if self.landmarks else ".pts files"
        source = {
            LocalisationMode.AUTOMATIC: "automatic",
            LocalisationMode.GIVEN: f"given landmarks ({given})",
            LocalisationMode.ALIGNED: "none: the pictures are aligned faces",
            LocalisationMode.EYES: "the detector's eyes alone",
        }[LocalisationMode(self.mode)]
        moved = f", each eye moved by {100 * self.perturbation:g}% of their distance"
        return source + (moved if self.perturbation else "")

    def rule(self, path: Path) -> FaceRule:
        return FaceRule(self.faces or FaceRule.usual_for(path))

    def source(self) -> "_AutomaticLandmarks | _GivenLandmarks":
        """The object whose `face` finds a picture's face, and whose `fingerprint` hashes its other inputs."""
        return _GivenLandmarks(self) if self.mode == LocalisationMode.GIVEN else _AutomaticLandmarks(self)


class TakenFace(NamedTuple):
    """The face that was chosen in one picture."""

    face: FaceImage
    among: int = 1
    """How many faces the picture has."""
    turns: int = 0
    """The quarter turns anticlockwise that were needed to find the faces."""


def perturbed(face: FaceImage, amount: float, seed: int) -> FaceImage:
    """Move each eye by `amount` pupil distances, in a direction that the seed and the picture decide."""
    random = np.random.default_rng(int(digest(seed, face.image), 16))
    angles = random.uniform(0, 2 * np.pi, 2)
    shifts = amount * scheme.pupil_distance(face.points) * np.column_stack([np.cos(angles), np.sin(angles)])
    return replace(face, points=place_by_eyes(face.points, face.points[_PUPILS] + shifts))


def place_by_eyes(shape: Floats, eyes: Floats) -> Floats:
    """Shift, turn and scale a shape so that its pupils fall on `eyes`, the picture's left one first."""
    points = to_complex(shape)
    return to_points(Pose.between(points[_PUPILS], to_complex(eyes)).apply(points))


def fill_hidden(points: Floats, whole_shapes: Floats) -> Floats:
    """Estimate each NaN point from the (n, 68, 2) complete shapes that best match the visible points."""
    shape, shapes = to_complex(points), to_complex(whole_shapes)
    visible = ~np.isnan(shape)
    centre = shape[visible].mean()
    shapes = shapes - shapes[:, visible].mean(axis=1, keepdims=True)
    factors = (
        shapes[:, visible].conj() @ (shape[visible] - centre) / (abs(shapes[:, visible]) ** 2).sum(axis=1)
    )
    fitted = shapes * factors[:, None] + centre
    nearest = np.argsort((abs(fitted[:, visible] - shape[visible]) ** 2).sum(axis=1))[:_NEIGHBOURS]
    return to_points(np.where(visible, shape, fitted[nearest].mean(axis=0)))


class _AutomaticLandmarks:
    """Landmarks from the shipped localiser, for every mode but "given"."""

    def __init__(self, localisation: Localisation) -> None:
        from engine.vision.localiser import Localiser  # loads Numba, which reading scores does not need

        self._mode, self._rule, self._localiser = localisation.mode, localisation.rule, Localiser.shipped()

    def fingerprint(self, path: Path) -> str:
        aligned = self._mode == LocalisationMode.ALIGNED
        return digest(self._localiser.mean_shape) if aligned else self._localiser.fingerprint

    def face(self, path: Path, image: Pixels) -> TakenFace:
        from engine.acquisition.finding import NO_FACE, find_in_picture

        if self._mode == LocalisationMode.ALIGNED:
            return TakenFace(as_aligned(image, self._localiser.mean_shape))
        sighting = find_in_picture(image, self._localiser)
        if not sighting.faces:
            raise NoFaceError(f"{NO_FACE}.")
        chosen = sighting.faces[self._rule(path).pick([face.box for face in sighting.faces], sighting.image)]
        face = FaceImage.cut(sighting.image, chosen.points)
        by_eyes = self._mode == LocalisationMode.EYES
        return TakenFace(
            self._by_detected_eyes(face) if by_eyes else face, len(sighting.faces), sighting.turns
        )

    def _by_detected_eyes(self, face: FaceImage) -> FaceImage:
        """Place the mean shape on the detector's rough eyes, as the BNFace paper crops its baselines."""
        eyes = self._localiser.detector.eyes_near(face.image, face.points)
        if eyes is None:
            raise NoFaceError("The detector found no eyes.")
        return replace(face, points=place_by_eyes(self._localiser.mean_shape, eyes))


class _GivenLandmarks:
    """Landmarks from the database's files."""

    def __init__(self, localisation: Localisation) -> None:
        self._rule, self._given = localisation.rule, open_landmarks(localisation.landmarks)

    def fingerprint(self, path: Path) -> str:
        return digest(*self._faces(path))

    def face(self, path: Path, image: Pixels) -> TakenFace:
        faces = self._faces(path)
        points = faces[self._rule(path).pick([Pose.of_box(to_complex(shape)).box for shape in faces], image)]
        centre = points.mean(axis=0)
        if (centre < 0).any() or (centre >= image.shape[1::-1]).any() or scheme.pupil_distance(points) < 1:
            raise NoFaceError("Its given landmarks are not those of a face inside the picture.")
        return TakenFace(cut_upright(image, points), len(faces))

    @cached_property
    def _space(self) -> ShapeSpace:
        from engine.vision.localiser import Localiser

        return Localiser.shipped().shape_model.space

    def _faces(self, path: Path) -> list[Floats]:
        given = self._given.faces(path)
        if not given:
            raise NoFaceError(self._given.absence(path))
        faces = [self._completed(points) for points in given if len(points) == 2 or is_usable(points)]
        if not faces:
            raise NoFaceError("Its hidden landmarks cannot be estimated from the others.")
        return faces

    def _completed(self, points: Floats) -> Floats:
        """Estimate missing points from the table's complete shapes if any, or else from the shape model."""
        if len(points) == 2:
            return place_by_eyes(self._space.mean, points[np.argsort(points[:, 0])])
        if not np.isnan(points).any():
            return points
        if isinstance(self._given, LandmarkTable) and len(self._given.whole_shapes):
            return fill_hidden(points, self._given.whole_shapes)
        shape, mean = to_complex(points), self._space.mean_shape
        visible = np.flatnonzero(np.isfinite(shape))
        return to_points(
            self._space.pull(Pose.between(mean[visible], shape[visible]).apply(mean), visible, shape[visible])
        )
