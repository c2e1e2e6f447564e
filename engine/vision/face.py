"""`Face`, which the localiser returns, and `FaceImage`, which systems take as input."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import cv2
import numpy as np

from engine.arrays import Booleans, Floats, Pixels
from engine.vision.scheme import mirror_points

# A crop's side, in multiples of the landmarks' RMS distance from their centre. It leaves room to refit.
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
    """(68, 2): each landmark's x and y."""
    quality: float
    """How well the shape fits the picture, from 0 to 1."""
    iterations: tuple[Floats, ...] = ()
    """The landmarks at the start of the fit and after each of its iterations."""
    track: int | None = None
    """Stays the same for as long as a tracker follows this face."""
    confidences: Floats | None = None
    """(68,): the confidence, 0 to 1, that each landmark is visible and in place. None if not fitted."""


@dataclass(frozen=True, eq=False)
class FaceImage:
    """A picture of one face with its landmarks: what a gallery stores and what every system takes.

    Attributes
    ----------
    image : ndarray of uint8, shape (height, width, 3) or (height, width)
        The RGB or grey picture. `cut` crops it to the face and a margin.
    points : ndarray of shape (68, 2)
        The x and y of the XM2VTS landmarks, in pixels of `image`.
    aligned : bool, default False
        Whether the picture is already a registered face, so that registration only resizes it.
    hidden : ndarray of bool, shape (70, 70), optional
        A mask over the registered face, true where the face is known to be occluded.

    Examples
    --------
    >>> from engine import FaceImage, Localiser, read_image, sample_folder
    >>> image = read_image(sample_folder() / "s3" / "1.pgm")
    >>> points = Localiser.shipped().locate(image)[0].points
    >>> face = FaceImage.cut(image, points)
    >>> face.points.shape, face.hidden is None
    ((68, 2), True)
    """

    image: Pixels
    points: Floats
    aligned: bool = False
    hidden: Booleans | None = None

    @classmethod
    def cut(cls, image: Pixels, points: Floats) -> Self:
        """Crop a face with a margin, reduced to at most about 256 pixels across. Never enlarges or pads.

        Parameters
        ----------
        image : ndarray of uint8, shape (height, width, 3)
            The whole RGB picture.
        points : ndarray of shape (68, 2)
            The face's landmarks, in pixels of `image`.

        Returns
        -------
        FaceImage
            The crop, with the landmarks in its coordinates.
        """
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
    """Along one axis: where the crop begins and ends, and its length after reduction."""
    low = math.floor(min(limit - 1, max(0, middle - half)))
    high = math.ceil(min(limit, max(low + 1, middle + half)))
    return low, high, max(round((high - low) * min(1.0, _LARGEST_CUT / (2 * half))), 1)
