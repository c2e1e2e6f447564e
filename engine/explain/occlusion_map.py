"""Occlusion sensitivity: how far any system's score falls when one square of the face is painted over.

The square has the face's mean colour. The system is given no mask, and the landmarks are not refitted.
"""

from dataclasses import dataclass, replace
from itertools import product

import cv2
import numpy as np

from engine.arrays import Floats, Pixels
from engine.explain.decomposition import picture_pixels
from engine.systems.system import System, Template
from engine.vision.face import FaceImage
from engine.vision.registration import Window, register, window_transform

HEAD = Window(120, 120, 42.0, 42.0)
"""As wide as the widest crop of any system, so that the map also shows what a system never sees."""
_SKIN = (slice(45, 85), slice(38, 82))


@dataclass(frozen=True, eq=False)
class OcclusionMap:
    corners: list[tuple[int, int]]
    """The top row and left column of each square in `HEAD`."""
    side: int
    falls: Floats
    """For each square, the raw score of the whole face less that with the square painted over."""
    whole: float
    """The raw score of the whole face."""

    @property
    def worst(self) -> tuple[int, int]:
        return self.corners[int(self.falls.argmax())]

    @property
    def by_pixel(self) -> Floats:
        """(120, 120): the mean fall of the squares that hold each pixel."""
        total, count = np.zeros((2, HEAD.height, HEAD.width))
        for (top, left), fall in zip(self.corners, self.falls, strict=True):
            total[top : top + self.side, left : left + self.side] += fall
            count[top : top + self.side, left : left + self.side] += 1
        return total / count


def occlusion_map(system: System, face: FaceImage, claimed: Template, side: int) -> OcclusionMap:
    """Slide a square of `side` pixels over the `HEAD` window, in steps of about half its side."""
    starts = np.linspace(0, HEAD.width - side, round(2 * HEAD.width / side) - 1).round().astype(int).tolist()
    corners, person, colour = list(product(starts, starts)), system.stack([claimed]), _mean_colour(face)
    whole = system.score(person, system.features(face))
    scores = [system.score(person, system.features(_painted(face, each, side, colour))) for each in corners]
    falls = whole.raw_llr[0] - np.array([each.raw_llr[0] for each in scores], np.float64)
    return OcclusionMap(corners, side, falls, float(whole.raw_llr[0]))


def with_square(face: FaceImage, corner: tuple[int, int], side: int) -> Pixels:
    """The face in the `HEAD` window, with one square painted over."""
    return register(_painted(face, corner, side, _mean_colour(face)), HEAD)


def _mean_colour(face: FaceImage) -> Floats:
    return register(face, HEAD)[_SKIN].mean(axis=(0, 1), dtype=np.float32)


def _painted(face: FaceImage, corner: tuple[int, int], side: int, colour: Floats) -> FaceImage:
    square = np.zeros((HEAD.height, HEAD.width), np.float32)
    square[corner[0] : corner[0] + side, corner[1] : corner[1] + side] = 1
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    size = face.image.shape[1::-1]
    mask = np.asarray(cv2.warpAffine(square, window_transform(face, HEAD), size, flags=flags), np.float32)
    levels = face.image.astype(np.float32)
    opacity = mask if face.image.ndim == 2 else mask[..., None]
    return replace(face, image=picture_pixels(levels + opacity * (colour - levels)))
