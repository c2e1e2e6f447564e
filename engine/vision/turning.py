"""Estimating a head's yaw, and warping pictures from one yaw to another."""

import numpy as np

from engine.arrays import Floats
from engine.vision.face import FaceImage
from engine.vision.registration import SQUARE, transform_points, window_transform
from engine.vision.splines import spline_weights

_NOSE = [41, 46, 47, 67]
_TEMPLES = [0, 1, 2, 12, 13, 14]
# How far the nose stands before the temples, in pupil distances.
_NOSE_DEPTH = 0.7
_STIFFNESS = 30.0


def yaw(shapes: Floats) -> Floats:
    """Roughly how many degrees each of (..., 68, 2) shapes in the square window faces the picture's right."""
    across = shapes[..., 0] / SQUARE.pupil_distance
    return np.degrees(np.arctan((across[..., _NOSE].mean(-1) - across[..., _TEMPLES].mean(-1)) / _NOSE_DEPTH))


def face_yaw(points: Floats) -> float:
    """The yaw in degrees of (68, 2) landmarks anywhere in a picture."""
    face = FaceImage(np.zeros((1, 1), np.uint8), points)
    return float(yaw(transform_points(points, window_transform(face, SQUARE))))


def flow(shape: Floats, other: Floats) -> Floats:
    """(70, 70, 2): where each pixel of a face with `shape` lies in a face with the `other` shape."""
    pixels = np.indices((SQUARE.height, SQUARE.width), np.float64)[::-1].transpose(1, 2, 0)
    moves = spline_weights(shape, pixels.reshape(-1, 2), _STIFFNESS) @ (other - shape)
    return pixels + moves.reshape(pixels.shape)


def resample(columns: Floats, places: Floats) -> Floats:
    """Warp (70 * 70 * channels, n) pictures bilinearly by a `flow`. Beyond the edge, the edge repeats."""
    from scipy.sparse import csr_array

    last = np.array([SQUARE.width, SQUARE.height]) - 1
    inside = places.reshape(-1, 2).astype(np.float32).clip(0, last)
    corner = np.minimum(inside.astype(int), last - 1)
    offsets = np.array([[0, 0], [1, 0], [0, 1], [1, 1]])
    weights = (1 - np.abs((inside - corner)[:, None] - offsets)).prod(axis=2).astype(np.float32)
    sources = (corner[:, None] + offsets) @ [1, SQUARE.width]
    matrix = csr_array((weights.ravel(), sources.ravel(), 4 * np.arange(len(inside) + 1)), (len(inside),) * 2)
    return (matrix @ columns.reshape(len(inside), -1)).reshape(columns.shape)
