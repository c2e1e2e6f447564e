"""Similarity transforms, with points as complex numbers x + iy: one product then turns and scales."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats
from engine.vision import scheme
from engine.vision.face import Box

Complex = NDArray[np.complexfloating[Any, Any]]

BOX_SIDE = 2.4
"""The side of a face's box, in pupil distances of a frontal face."""
BOX_EYES = np.array([-0.5 - 0.42j, 0.5 - 0.42j])
"""Where the pupils lie, in pupil distances from the centre of the box."""
_BOX_ANCHORS = np.array([*BOX_EYES, 0.65j])
_BOX_TARGETS = scheme.mean_weights([(scheme.LEFT_PUPIL,), (scheme.RIGHT_PUPIL,), tuple(scheme.OUTER_LIPS)])
_BOX_POINTS = np.flatnonzero(_BOX_TARGETS.any(axis=0))
# The least-squares fit of the anchors to the pupils and the mouth is linear in those landmarks.
_BOX_WEIGHTS = np.linalg.pinv(np.vander(_BOX_ANCHORS, 2)) @ _BOX_TARGETS[:, _BOX_POINTS]


def to_complex(points: Floats) -> Complex:
    """Points of shape (..., 2) as complex numbers of shape (...)."""
    return np.ascontiguousarray(points, np.float64).view(np.complex128)[..., 0]


def to_points(shape: Complex) -> Floats:
    return shape.astype(np.complex64, order="C")[..., None].view(np.float32)


class Pose(NamedTuple):
    """The map z -> factor * z + centre, from a face's own frame to the picture."""

    factor: complex
    centre: complex

    @classmethod
    def between(cls, source: Complex, target: Complex) -> Self:
        """The pose that takes `source` closest to `target`, in the least-squares sense."""
        source_centre, target_centre = source.sum() / len(source), target.sum() / len(target)
        centred = source - source_centre
        factor = complex(np.vdot(centred, target) / np.vdot(centred, centred).real) or 1e-6
        return cls(factor, complex(target_centre - factor * source_centre))

    @classmethod
    def of_box(cls, shape: Complex) -> Self:
        """The pose of the face's box. Its unit is a pupil distance that changes little as the head turns."""
        factor, centre = (_BOX_WEIGHTS @ shape[_BOX_POINTS]).tolist()
        return cls(factor or 1e-6, centre)

    @property
    def scale(self) -> float:
        return abs(self.factor)

    @property
    def box(self) -> Box:
        side = BOX_SIDE * self.scale
        return Box(self.centre.real - side / 2, self.centre.imag - side / 2, side, side)

    def apply(self, shape: Complex) -> Complex:
        return shape * self.factor + self.centre

    def undo(self, shape: Complex) -> Complex:
        return (shape - self.centre) / self.factor

    def after(self, first: "Pose") -> "Pose":
        """The map that applies `first`, and then this one."""
        return Pose(self.factor * first.factor, self.factor * first.centre + self.centre)

    def moved(self, shift: complex = 0, zoom: float = 1, turn: float = 0) -> "Pose":
        """Shifted within its own frame, and zoomed and turned (in radians) about its centre."""
        return Pose(
            self.factor * zoom * complex(np.cos(turn), np.sin(turn)), self.centre + self.factor * shift
        )

    def matrix(self) -> Floats:
        """(2, 3), as OpenCV takes it."""
        factor, centre = self
        return np.array([[factor.real, -factor.imag, centre.real], [factor.imag, factor.real, centre.imag]])
