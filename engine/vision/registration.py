"""Bringing a face to a standard position, size and tilt."""

from dataclasses import dataclass
from operator import mul

import cv2
import numpy as np

from engine.arrays import Floats, Pixels
from engine.vision import scheme
from engine.vision.face import FaceImage
from engine.vision.pose import Pose

# Where the eyes and the mouth belong, in pupil distances from the point between the pupils.
_ANCHORS = -0.5 + 0j, 0.5 + 0j, 1.07j
_ANCHOR_WEIGHTS = scheme.mean_weights(
    [(*scheme.LEFT_EYE, scheme.LEFT_PUPIL), (*scheme.RIGHT_EYE, scheme.RIGHT_PUPIL), scheme.OUTER_LIPS]
)


@dataclass(frozen=True)
class Window:
    """A registered picture's size, and where its pupils lie: centred, at `eye_row` pixels from the top."""

    width: int
    height: int
    pupil_distance: float
    eye_row: float


SQUARE = Window(70, 70, 32.0, 20.0)
"""The window of the latent identity models' colour faces."""
PORTRAIT = Window(64, 80, 33.0, 25.0)
"""The window of the grey faces that BNFace's baselines use."""
FACE_FRAME = Window(1, 1, 1.0, -0.45)
"""The face's frame: coordinates in pupil distances from the middle of the face."""


def to_grey(image: Pixels) -> Pixels:
    return image if image.ndim == 2 else np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), np.uint8)


def window_transform(face: FaceImage, window: Window) -> Floats:
    """The (2, 3) map from the face's picture to the window: the best similarity for eyes and mouth."""
    if face.aligned:
        across, down = window.width / face.image.shape[1], window.height / face.image.shape[0]
        return np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2]])
    return _to_window(face.points, window).matrix()


def _to_window(points: Floats, window: Window) -> Pose:
    """The least-squares similarity to the window. Python scalars are faster than arrays for three anchors."""
    anchors = [complex(x, y) for x, y in (_ANCHOR_WEIGHTS @ points).tolist()]
    middle = sum(anchors) / len(anchors)
    centred = [(anchor - middle).conjugate() for anchor in anchors]
    spread = max(sum(abs(each) ** 2 for each in centred), 1e-12)
    factor = window.pupil_distance * sum(map(mul, centred, _ANCHORS)) / spread
    origin = complex((window.width - 1) / 2, window.eye_row)
    return Pose(factor, origin + sum(_ANCHORS) / len(anchors) * window.pupil_distance - factor * middle)


def face_pose(face: FaceImage) -> Pose:
    """The map from `FACE_FRAME` to the face's picture.

    It uses the landmarks even for an aligned picture, which `window_transform` would stretch.
    """
    to_face = _to_window(face.points, FACE_FRAME)
    factor = 1 / (to_face.factor or 1e-6)
    return Pose(factor, -factor * to_face.centre)


def transform_points(points: Floats, transform: Floats) -> Floats:
    return points @ transform[:, :2].T + transform[:, 2]


def antialiased(image: Pixels, scale: float) -> Pixels:
    """Blur the picture enough to resample it at `scale` without aliasing."""
    if scale >= 0.85:
        return image
    return np.asarray(cv2.GaussianBlur(image, (0, 0), 0.4 * np.sqrt(max(scale, 0.02) ** -2 - 1)), np.uint8)


def warp(image: Pixels, transform: Floats, width: int, height: int) -> Pixels:
    """Resample without aliasing. Beyond the picture's edge, the edge repeats."""
    (a, b), (c, d) = transform[:, :2].tolist()
    source = antialiased(image, abs(a * d - b * c) ** 0.5)
    warped = cv2.warpAffine(source, transform, (width, height), borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(warped, np.uint8)


def register(face: FaceImage, window: Window, *, grey: bool = False) -> Pixels:
    image = to_grey(face.image) if grey else face.image
    return warp(image, window_transform(face, window), window.width, window.height)


def as_aligned(image: Pixels, mean_shape: Floats) -> FaceImage:
    """Treat a picture as an already registered face, and give it the mean shape's landmarks."""
    in_square = transform_points(mean_shape, window_transform(FaceImage(image, mean_shape), SQUARE))
    stretch = np.array([image.shape[1] / SQUARE.width, image.shape[0] / SQUARE.height])
    return FaceImage(image, ((in_square + 0.5) * stretch - 0.5).astype(np.float32), aligned=True)
