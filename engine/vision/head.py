"""A generic 3D head in the square window, made of an ellipsoid and a few bumps, and its shading."""

from functools import cache
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.norms import unit_length
from engine.vision.registration import FACE_FRAME, SQUARE

# Distance from the middle column, row, half width, half height and depth, in pixels.
_BUMPS = (
    (0, 38, 4.5, 4.5, 6.0),  # the tip of the nose
    (0, 29, 3.5, 9.0, 4.5),  # its bridge
    (15, 20, 7.5, 4.5, -3.5),  # the eye sockets
    (19, 35, 8.0, 7.0, 1.5),  # the cheeks
    (0, 54, 10.0, 4.0, 2.0),  # the lips
)


class Lamp(NamedTuple):
    """One distant lamp. Angles are in degrees, to the picture's right and upwards."""

    azimuth: float
    elevation: float
    ambient: float
    """The share of the light that comes from everywhere, from 0 to 1."""

    def shading(self, normals: Floats) -> Floats:
        """How bright a matt surface with these (..., 3) normals is, from 0 to 1."""
        across, up = np.radians([self.azimuth, self.elevation])
        towards = np.array([np.sin(across) * np.cos(up), -np.sin(up), np.cos(across) * np.cos(up)])
        return self.ambient + (1 - self.ambient) * (normals @ towards).clip(0)


def head_depth(places: Floats) -> Floats:
    """The head's depth at (..., 2) positions in `FACE_FRAME`. Both are in pupil distances."""
    x, y = np.moveaxis(places - [0, FACE_FRAME.eye_row], -1, 0) * SQUARE.pupil_distance
    return _depth(x + (SQUARE.width - 1) / 2, y + SQUARE.eye_row) / SQUARE.pupil_distance


def _depth(x: Floats, y: Floats) -> Floats:
    """The head's depth at (x, y). All three are in pixels of the square window."""
    side = np.abs(x - (SQUARE.width - 1) / 2)
    depth = 38 * np.sqrt(np.logaddexp(0, 8 * (1 - (side / 37) ** 2 - ((y - 28) / 62) ** 2)) / 8)
    for centre, row, width, height, size in _BUMPS:
        depth += size * np.exp(-(((side - centre) / width) ** 2 + ((y - row) / height) ** 2) / 2)
    return depth


@cache
def head_normals() -> Floats:
    """(70, 70, 3): unit vectors whose parts point right, down and at the camera."""
    y, x = np.indices((SQUARE.height, SQUARE.width), np.float64)
    depth = _depth(x, y)
    down, across = np.gradient(depth)
    normals = np.stack([-across, -down, np.ones_like(depth)], axis=-1)
    return unit_length(normals)
