"""A pixel mask of an occlusion, traced from the facial regions that were found to be occluded."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.ndimage import binary_dilation, binary_erosion, binary_opening, binary_propagation

from engine.arrays import Booleans, Floats, Pixels
from engine.vision.face import FaceImage
from engine.vision.regions import Region, outline
from engine.vision.registration import SQUARE, register, transform_points, window_transform

_ROUNDS = 3
_RIM = 2  # pixels that resampling mixes with the occlusion
_OVERHANG = 6  # pixels by which an occlusion may reach into a region that still counts as visible
_LEAST_SHARE = 0.3
_LAB_WEIGHTS = np.array([0.25, 1, 1])  # sunlight and shadow change the lightness of skin, more than its hue
_UNLIKE_SKIN = 12


def occluded_pixels(face: FaceImage, regions: Sequence[Region]) -> Booleans:
    """(70, 70): the occlusion as segmented by GrabCut, seeded with `regions` against the other regions.

    If GrabCut selects too little of `regions`, as for a skin-coloured hand, they are included whole.
    """
    points = transform_points(face.points, window_transform(face, SQUARE))
    occluded, visible = (
        _filled(points, [r for r in Region if (r in regions) == kind]) for kind in (True, False)
    )
    if not occluded.any() or not visible.any():
        return occluded
    pixels = np.atleast_3d(register(face, SQUARE)) * np.ones(3, np.uint8)
    start = occluded | _spread_by_colour(pixels, occluded, visible)
    surely_face = visible & ~binary_dilation(start, iterations=_OVERHANG)
    if not surely_face.any():
        return start
    labels = np.select([start, surely_face], [cv2.GC_PR_FGD, cv2.GC_BGD], cv2.GC_PR_BGD).astype(np.uint8)
    cv2.setRNGSeed(0)
    cv2.grabCut(
        pixels, labels, (0, 0, 0, 0), np.zeros((1, 65)), np.zeros((1, 65)), _ROUNDS, cv2.GC_INIT_WITH_MASK
    )
    traced = binary_opening(labels == cv2.GC_PR_FGD)
    traced = binary_propagation(traced & binary_erosion(occluded), mask=traced)
    if traced[occluded].mean() < _LEAST_SHARE:
        traced |= occluded
    return binary_dilation(traced, iterations=_RIM)


def _spread_by_colour(pixels: Pixels, occluded: Booleans, visible: Booleans) -> Booleans:
    """The connected pixels of the occluder's colour, if that is clearly unlike the skin."""
    colours = cv2.cvtColor(pixels, cv2.COLOR_RGB2Lab) * _LAB_WEIGHTS
    from_skin = np.linalg.norm(colours - np.median(colours[visible], axis=0), axis=2)
    unlike = occluded & (from_skin >= np.median(from_skin[occluded]))
    from_occluder = np.linalg.norm(colours - np.median(colours[unlike], axis=0), axis=2)
    alike = binary_opening((from_occluder < 0.7 * from_skin) & (from_skin > _UNLIKE_SKIN))
    return binary_propagation(alike & occluded, mask=alike)


def _filled(points: Floats, regions: Sequence[Region]) -> Booleans:
    mask = np.zeros((SQUARE.height, SQUARE.width), np.uint8)
    for region in regions:
        cv2.fillPoly(mask, [outline(region, points).round().astype(np.int32)], 1)
    return mask > 0
