"""A face as it was found in a picture, and as it is handed to a system."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import cv2
import numpy as np

from engine.arrays import Booleans, Floats, Pixels
from engine.vision.scheme import mirror_points

# A cut-out is this many times the spread of its landmarks across, which leaves room to fit it again.
_CUT_SPREADS = 4.8
_LARGEST_CUT = 256


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True, eq=False)
class Face:
    """A located face, in pixels of the upright picture, with (0, 0) the centre of its top left pixel."""

    box: Box
    points: Floats
    """(68, 2): x then y."""
    quality: float
    """How well the shape fits the picture, from 0 to 1."""
    iterations: tuple[Floats, ...] = ()
    """The landmarks at the start of the fit and after each of its iterations."""
    track: int | None = None
    """Stays the same for as long as a tracker follows this face."""
    confidences: Floats | None = None
    """(68,): from 0 to 1, how sure it is that each landmark shows and is in place. None for given ones."""


@dataclass(frozen=True, eq=False)
class FaceImage:
    """One face with a margin, and its landmarks: what a gallery stores and what every system starts from."""

    image: Pixels
    points: Floats
    aligned: bool = False
    """The picture is already a registered face, so registration only resizes it."""
    hidden: Booleans | None = None
    """(70, 70) in the square window of `registration`: true where the face is known to be occluded."""

    @classmethod
    def cut(cls, image: Pixels, points: Floats) -> Self:
        """Cut a face out of an RGB picture, reducing it if it is large. Never enlarges or pads."""
        centre = np.add.reduce(points) / len(points)
        spread = math.sqrt(np.vdot(points - centre, points - centre) / len(points))
        half = max(_CUT_SPREADS * spread / 2, 4.0)
        (left, right, width), (top, bottom, height) = (
            _span(centre.item(axis), half, image.shape[1 - axis]) for axis in range(2)
        )
        reduced = cv2.resize(image[top:bottom, left:right], (width, height), interpolation=cv2.INTER_AREA)
        moved = (points - (left - 0.5, top - 0.5)) * (width / (right - left), height / (bottom - top)) - 0.5
        return cls(np.asarray(reduced, np.uint8), moved.astype(np.float32))

    def mirrored(self) -> Self:
        return replace(
            self,
            image=np.ascontiguousarray(self.image[:, ::-1]),
            points=mirror_points(self.points, self.image.shape[1]),
            hidden=None if self.hidden is None else self.hidden[:, ::-1],
        )


def _span(middle: float, half: float, limit: int) -> tuple[int, int, int]:
    """Along one axis: where a cut-out begins and ends, and its length once it is reduced."""
    low = math.floor(min(limit - 1, max(0, middle - half)))
    high = math.ceil(min(limit, max(low + 1, middle + half)))
    return low, high, max(round((high - low) * min(1.0, _LARGEST_CUT / (2 * half))), 1)
