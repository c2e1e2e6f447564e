"""The preprocessing that BNFace and its baselines share: a registered grey face, each pixel an LBP code."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import cv2
import numpy as np

from engine.arrays import Booleans, Floats, Pixels
from engine.progress import Progress, ProgressStep
from engine.settings import setting
from engine.vision.face import FaceImage
from engine.vision.features.lbp import lbp_codes
from engine.vision.registration import PORTRAIT, SQUARE, register, transform_points, window_transform

# Codes are centred and scaled to about unit spread, so that single precision is enough for their squares.
_MIDDLE_CODE = 127.5
_CODE_SPREAD = 64.0


class Preprocessing(Protocol):
    @property
    def smoothing(self) -> float: ...

    @property
    def first_neighbour(self) -> int: ...


def smoothing_setting(default: float) -> Any:
    return setting(
        default, "Blur before LBP, in pixels, so that sensor noise does not decide the codes", 0, 4
    )


def first_neighbour_setting(default: int) -> Any:
    """The last bits weigh most in a code, so this chooses the direction of the edges that show best."""
    return setting(
        default, "The neighbour that gives an LBP code's lowest bit, anticlockwise from the right", 0, 7
    )


def seed_setting() -> Any:
    return setting(0, "Seed of the random start", 0)


def preprocess(grey: Pixels, settings: Preprocessing) -> Floats:
    smooth = grey.astype(np.float32)
    if settings.smoothing:
        cv2.GaussianBlur(smooth, (0, 0), settings.smoothing, dst=smooth)
    codes = lbp_codes(smooth, first=settings.first_neighbour)
    return (codes.astype(np.float32) - _MIDDLE_CODE) / _CODE_SPREAD


def code_picture(preprocessed: Floats) -> Pixels:
    """Preprocessed values as grey levels."""
    return np.clip(np.rint(preprocessed * _CODE_SPREAD + _MIDDLE_CODE), 0, 255).astype(np.uint8)


def portrait(face: FaceImage, settings: Preprocessing) -> Floats:
    """(80, 64): the preprocessed face of the baselines."""
    return preprocess(register(face, PORTRAIT, grey=True), settings)


def grey_portrait(face: FaceImage) -> Floats:
    """(80, 64): grey levels at one brightness and contrast, on the scale of preprocessed values."""
    grey = register(face, PORTRAIT, grey=True).astype(np.float32)
    return (grey - grey.mean()) / (1.4 * grey.std() + 1)


def are_seen(face: FaceImage, points: Floats) -> Booleans:
    """Which of (..., 2) points of the face's picture lie inside it, and outside any mask."""
    height, width = face.image.shape[:2]
    seen = np.logical_and.reduce((points >= -0.5) & (points <= (width - 0.5, height - 0.5)), axis=-1)
    if face.hidden is not None:
        places = np.rint(transform_points(points, window_transform(face, SQUARE)))
        places = np.clip(places, 0, (SQUARE.width - 1, SQUARE.height - 1)).astype(int)
        seen &= ~face.hidden[places[..., 1], places[..., 0]]
    return seen


def extract_all(
    faces: Sequence[FaceImage], extract: Callable[[FaceImage], Floats], progress: Progress
) -> Floats:
    """Every face's features in one array, made in one pass over the faces."""
    first = extract(faces[0])
    features = np.empty((len(faces), *first.shape), np.float32)
    features[0] = first
    for index in range(1, len(faces)):
        progress(ProgressStep("Extracting features", index, len(faces)))
        features[index] = extract(faces[index])
    return features
