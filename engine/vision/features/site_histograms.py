"""Histograms of local binary patterns around places on a face, at three scales.

A site is a landmark, or the mean of a few. Sites on the right of the face are read as left ones of the
mirrored picture, so that one model serves both.
"""

import cv2
import numpy as np

from engine.arrays import Floats, Integers
from engine.kernels import kernel
from engine.vision import scheme
from engine.vision.face import FaceImage
from engine.vision.features.lbp import UNIFORM
from engine.vision.registration import Window, to_grey, transform_points, warp, window_transform

_BROW = ((21,), (22, 23, 25, 26), (24,))
_EYE = ((27,), (31,), (29,), (31, 31, 39))
_NOSE_AND_MOUTH = ((38,), (39, 40), (48,))
_CHEEK_AND_JAW = ((39, 2, 48), (48, 5), (0, 21), (1,), (3,), (5,))
_LEFT = (*_BROW, *_EYE, *_NOSE_AND_MOUTH, *_CHEEK_AND_JAW)
_MIDDLE = ((24, 18, 37, 45), (37, 45, 67), (67, 46, 47), (51,), (57,), (57, 7), (7,))

SIDE_SITES = len(_LEFT)
SITES = len(_LEFT) + len(_MIDDLE)
"""The sites of one view: the left ones, then those on the middle line."""
PUPIL_DISTANCES = (40, 27, 18)
CELLS = 3
"""A site has CELLS x CELLS histograms at each scale."""
CODES = 59
_CELL_PIXELS = 4.8

_SITE_WEIGHTS = scheme.mean_weights(_LEFT + _MIDDLE)
_GAMMA = np.sqrt(np.arange(256, dtype=np.float32) + 4)
# A bin for each uniform code, and the last for all the others.
_BINS = np.where(UNIFORM, np.cumsum(UNIFORM) - 1, CODES - 1).astype(np.uint8)


def site_positions(points: Floats) -> Floats:
    """(2, SITES, 2): where the sites of the plain and of the mirrored view lie among `points`."""
    return _SITE_WEIGHTS @ np.stack([points, points[list(scheme.MIRROR)]])


def site_histograms(face: FaceImage) -> Floats:
    """(2 views, SITES, scales, cells, CODES): square roots of the normalised LBP histograms.

    Each pixel's vote is weighted by its local contrast, so flat skin, where noise decides the code, counts
    little.
    """
    grey, positions = to_grey(face.image), site_positions(face.points)
    counts = np.empty((2, SITES, len(PUPIL_DISTANCES), CELLS * CELLS, CODES), np.float32)
    # Use the landmarks even for an aligned picture, which these wider windows would stretch.
    to_unit = window_transform(FaceImage(face.image, face.points), Window(1, 1, 1.0, 0.0))
    for scale, distance in enumerate(PUPIL_DISTANCES):
        width, height = 3 * distance, round(3.3 * distance)
        transform = distance * to_unit
        transform[:, 2] += (width - 1) / 2, distance
        image = cv2.GaussianBlur(_GAMMA[warp(grey, transform, width, height)], (0, 0), 0.55)
        plain, mirrored = transform_points(positions, transform)
        mirrored[:, 0] = width - 1 - mirrored[:, 0]
        for view, (picture, centres) in enumerate(((image, plain), (cv2.flip(image, 1), mirrored))):
            votes = _vote(np.asarray(picture, np.float32), centres, _BINS, CELLS, _CELL_PIXELS)
            counts[view, :, scale] = votes[:, 1:-1, 1:-1].reshape(SITES, -1, CODES)
    # Halfway between normalising each cell and the whole site, which keeps some of their relative contrast.
    totals = counts.sum(axis=-1, keepdims=True) + 1e-6
    return np.sqrt(counts / np.sqrt(totals * totals.mean(axis=-2, keepdims=True)))


@kernel
def _vote(image: Floats, centres: Floats, bins: Integers, cells: int, cell_pixels: float) -> Floats:
    """(sites, cells + 2, cells + 2, CODES): each pixel shares its vote among the four nearest cells."""
    height, width = image.shape
    codes = np.zeros((height, width), np.uint8)
    contrast = np.zeros((height, width), np.float32)
    # A diagonal neighbour at distance 1 is interpolated from the corner and the two sides.
    corner, side = np.float32(0.5), np.float32(0.5**0.5 - 0.5)
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            centre = image[y, x]
            east, south = image[y, x + 1] - centre, image[y + 1, x] - centre
            west, north = image[y, x - 1] - centre, image[y - 1, x] - centre
            ring = (
                east,
                corner * (image[y + 1, x + 1] - centre) + side * (east + south),
                south,
                corner * (image[y + 1, x - 1] - centre) + side * (south + west),
                west,
                corner * (image[y - 1, x - 1] - centre) + side * (west + north),
                north,
                corner * (image[y - 1, x + 1] - centre) + side * (north + east),
            )
            code, total = 0, np.float32(0)
            for bit in range(8):
                code |= (ring[bit] > 0) << bit
                total += abs(ring[bit])
            codes[y, x], contrast[y, x] = bins[code], total

    votes = np.zeros((len(centres), cells + 2, cells + 2, CODES), np.float32)
    span = (cells + 1) * cell_pixels
    for site in range(len(centres)):
        left, top = centres[site, 0] - span / 2, centres[site, 1] - span / 2
        for y in range(max(int(top) + 1, 0), min(int(top + span) + 1, height)):
            down = (y - top) / cell_pixels
            row = min(int(down), cells)
            for x in range(max(int(left) + 1, 0), min(int(left + span) + 1, width)):
                across = (x - left) / cell_pixels
                column, code = min(int(across), cells), codes[y, x]
                lower = contrast[y, x] * (down - row)
                upper, right = contrast[y, x] - lower, across - column
                votes[site, row, column, code] += upper * (1 - right)
                votes[site, row, column + 1, code] += upper * right
                votes[site, row + 1, column, code] += lower * (1 - right)
                votes[site, row + 1, column + 1, code] += lower * right
    return votes
