"""Pictures with manual landmarks, and the upright crops that training starts from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from engine.arrays import Booleans, Floats, Pixels
from engine.errors import InputError
from engine.files.media.images import read_image
from engine.progress import Progress, ProgressStep
from engine.vision import scheme
from engine.vision.face import FaceImage
from engine.vision.pose import Complex, Pose, to_complex, to_points
from engine.vision.registration import to_grey, warp
from engine.vision.shape_space import ShapeSpace

CROP_SIDE = 216
CROP_POSE = Pose(52.0, (1 + 1j) * (CROP_SIDE - 1) / 2)
"""Where the face's box lies in a crop."""
FEWEST_FACES = 5
# complete shapes needed to learn to fill in landmarks; with fewer, the shipped shape space is used
_ENOUGH_WHOLE = 200


@dataclass(frozen=True, eq=False)
class AnnotatedImage:
    path: Path
    points: Floats
    """(68, 2), with NaN for a landmark that is missing."""
    person: str = ""


@dataclass(frozen=True, eq=False)
class Example:
    """A grey picture of one face, with all its landmarks."""

    image: Pixels
    shape: Complex
    person: str = ""
    known: Booleans = field(default_factory=lambda: np.ones(scheme.POINT_COUNT, bool))
    """Which landmarks the annotation gave. The others are estimates."""
    hidden: Booleans = field(default_factory=lambda: np.zeros(scheme.POINT_COUNT, bool))
    """Which landmarks lie behind something, or outside the picture."""

    @property
    def occluded(self) -> float:
        """The share of the inner landmarks that are hidden."""
        return float(self.hidden[len(scheme.JAW) :].mean())

    @property
    def mouth_opening(self) -> float:
        """The gap between the lips, in pupil distances."""
        return (
            float(abs(np.subtract(*self.shape[list(scheme.MOUTH_OPENING)]))) / Pose.of_box(self.shape).scale
        )

    @classmethod
    def cropped(cls, image: Pixels, shape: Complex, person: str = "") -> "Example":
        """Crop a face so that it is upright, with its box at `CROP_POSE`."""
        to_crop = Pose.between(shape, CROP_POSE.apply(Pose.of_box(shape).undo(shape)))
        return cls(warp(to_grey(image), to_crop.matrix(), CROP_SIDE, CROP_SIDE), to_crop.apply(shape), person)

    def as_face(self) -> FaceImage:
        return FaceImage(self.image, to_points(self.shape))

    def mirrored(self) -> "Example":
        points = scheme.mirror_points(to_points(self.shape), self.image.shape[1])
        image, order = np.ascontiguousarray(self.image[:, ::-1]), list(scheme.MIRROR)
        return Example(image, to_complex(points), self.person, self.known[order], self.hidden[order])


def load_examples(faces: Sequence[AnnotatedImage], progress: Progress) -> list[Example]:
    """Crop every face to `CROP_POSE`, and estimate its missing landmarks from the others."""
    examples = []
    for done, (face, shape) in enumerate(zip(faces, _completed_shapes(faces), strict=True)):
        progress(ProgressStep("Reading faces", done, len(faces)))
        example = Example.cropped(read_image(face.path), shape, face.person or str(face.path))
        examples.append(replace(example, known=np.isfinite(to_complex(face.points))))
    return examples


def _completed_shapes(faces: Sequence[AnnotatedImage]) -> list[Complex]:
    shapes = [_checked_shape(face) for face in faces]
    if len(shapes) < FEWEST_FACES:
        raise InputError(
            f"Training needs at least {FEWEST_FACES} pictures with landmarks, and there are {len(shapes)}. "
            "Add annotated pictures."
        )
    whole = [shape for shape in shapes if np.isfinite(shape).all()]
    space = (
        ShapeSpace.learn(np.array(whole), 60, 3.0) if len(whole) >= _ENOUGH_WHOLE else ShapeSpace.shipped()
    )
    return [space.completed(shape) for shape in shapes]


def _checked_shape(face: AnnotatedImage) -> Complex:
    if np.shape(face.points) != (scheme.POINT_COUNT, 2):
        raise InputError(
            f"{face.path} has {len(face.points)} landmarks. Give the {scheme.POINT_COUNT} points of XM2VTS."
        )
    shape = to_complex(face.points)
    known = shape[np.isfinite(shape)]
    if len(known) < scheme.POINT_COUNT // 2 or known.std() < 2:
        raise InputError(
            f"Most landmarks of {face.path} are missing or coincide. Correct them or leave it out."
        )
    return shape
