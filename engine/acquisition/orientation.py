"""Quarter turns of pictures and faces, for files that are rotated but have no orientation tag."""

from dataclasses import replace

import cv2
import numpy as np

from engine.arrays import Floats, Pixels
from engine.vision import scheme
from engine.vision.face import Box, Face, FaceImage

_ROTATIONS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


def turning_note(picture: object, turns: int) -> str:
    how = ("90° anticlockwise", "180°", "90° clockwise")[turns - 1]
    return f"{picture} was turned {how} to show a face."


def turned(image: Pixels, turns: int) -> Pixels:
    """The picture after `turns` quarter turns anticlockwise."""
    return np.asarray(cv2.rotate(image, _ROTATIONS[turns % 4]), np.uint8) if turns % 4 else image


def turned_points(points: Floats, image: Pixels, turns: int) -> Floats:
    """Where (..., 2) points of `image` lie in `turned(image, turns)`."""
    height, width = image.shape[:2]
    for _ in range(turns % 4):
        points = np.stack([points[..., 1], width - 1 - points[..., 0]], axis=-1)
        height, width = width, height
    return points


def turned_face(face: Face, image: Pixels, turns: int) -> Face:
    """A face of `image`, as it lies in `turned(image, turns)`."""
    if turns % 4 == 0:
        return face
    x, y, width, height = face.box
    corners = turned_points(np.array([[x, y], [x + width, y + height]]), image, turns)
    return replace(
        face,
        box=Box(*corners.min(axis=0).tolist(), *np.ptp(corners, axis=0).tolist()),
        points=turned_points(face.points, image, turns),
        iterations=tuple(turned_points(points, image, turns) for points in face.iterations),
    )


def cut_upright(image: Pixels, points: Floats) -> FaceImage:
    """Cut a face out, with the quarter turns that bring its eyes nearest to level."""
    across, down = points[scheme.RIGHT_PUPIL] - points[scheme.LEFT_PUPIL]
    turns = round(float(np.arctan2(down, across)) / (np.pi / 2))
    face = FaceImage.cut(image, points)
    return FaceImage(turned(face.image, turns), turned_points(face.points, face.image, turns))
