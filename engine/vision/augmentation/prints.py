"""Simulated print attacks: a printed face turned by hand before a webcam. Lengths are in pupil distances."""

from collections.abc import Callable, Iterator

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from engine.arrays import Floats, Pixels
from engine.vision.augmentation.camera import WEBCAM_PUPIL_DISTANCES, recorded
from engine.vision.face import FaceImage
from engine.vision.registration import antialiased, face_pose

Surface = Callable[[Floats, Floats], Floats]
"""The height towards the camera at (x, y) from the middle of the face."""

FRAME_RATE = 30
_FOCAL_LENGTH = 550.0  # pixels: 60 degrees across a frame of 640
_HALF_SHEET = 1.7, 2.3
_RAY_SPACING = 4  # pixels
_WALL = 120  # the background's grey level


def flat_sheet(x: Floats, y: Floats) -> Floats:
    return np.zeros_like(x)


def bent_sheet(random: np.random.Generator) -> Surface:
    """A roughly upright cylinder, of 12 to 30 cm radius for a print of life size. Most bulge outwards."""
    curvature = random.choice([1, 1, 1, -1]) / random.uniform(2, 5)
    lean = random.normal(0, 0.2)

    def height(x: Floats, y: Floats) -> Floats:
        sine = np.clip(curvature * (x * np.cos(lean) + y * np.sin(lean)), -0.8, 0.8)
        return (np.sqrt(1 - sine**2) - 1) / curvature

    return height


def turned_by_hand(
    face: FaceImage,
    surface: Surface,
    random: np.random.Generator,
    degrees: tuple[float, float] = (0, 30),
    seconds: float = 2.0,
    size: tuple[int, int] = (640, 480),
    left: int = 0,
) -> Iterator[Pixels]:
    """The frames of a smooth turn between two angles, about a roughly vertical axis.

    The hand drifts and trembles. The position, the light, the glare and the camera are random. The first
    `left` columns of each frame are cut off.
    """
    count = round(seconds * FRAME_RATE)
    pixels = float(np.exp(random.uniform(*np.log(WEBCAM_PUPIL_DISTANCES))))
    texture = FaceImage(antialiased(face.image, pixels / face_pose(face).scale), face.points)
    progress = np.clip(np.linspace(-0.2, 1.2, count), 0, 1)
    eased = progress**3 * (10 - 15 * progress + 6 * progress**2)  # a minimum-jerk path, as a hand moves
    angles = np.radians(degrees[0] + (degrees[1] - degrees[0]) * eased)
    lean, lamp, sheen = random.normal(0, 0.2), random.normal(0, 0.5), random.uniform(0, 30)
    turns = angles[:, None] * [np.sin(lean), np.cos(lean), 0] + np.radians(2) * _wobble(random, count)
    middle = random.uniform(-0.2, 0.2, 2) * size
    places = np.append(middle, _FOCAL_LENGTH) / pixels + _wobble(random, count) * [0.2, 0.2, 0.3]
    camera, previous = int(random.integers(2**31)), None
    for angle, turn, place in zip(angles, turns, places, strict=True):
        rays = _rays(surface, Rotation.from_rotvec(turn).as_matrix(), place, size)
        x, y = (each[:, left:] for each in rays)
        light = 0.45 + 0.5 * np.cos(angle - lamp), sheen * np.exp(-((x - 6 * (angle - lamp)) ** 2))
        sharp = _painted(texture, x, y, *light)
        blurred = sharp if previous is None else cv2.addWeighted(sharp, 0.8, previous, 0.2, 0)
        previous = sharp
        yield recorded(np.asarray(blurred, np.uint8), np.random.default_rng(camera), random)


def _wobble(random: np.random.Generator, count: int) -> Floats:
    """(count, 3): a slow drift plus a tremor of 8 to 10 Hz, with an amplitude of about 1."""
    hertz = random.uniform([0.1, 0.5, 8], [0.4, 1.5, 10], (3, 3))
    phases = np.arange(count)[:, None, None] / FRAME_RATE * hertz + random.random((3, 3))
    return np.sin(2 * np.pi * phases) @ [1.2, 0.4, 0.04]


def _rays(surface: Surface, rotation: Floats, place: Floats, size: tuple[int, int]) -> tuple[Floats, Floats]:
    """Where each pixel's ray meets the surface, as x and y on it."""
    across, down = (
        ((np.arange(side // _RAY_SPACING) + 0.5) * _RAY_SPACING - side / 2) / _FOCAL_LENGTH for side in size
    )
    rays = np.stack(np.broadcast_arrays(across, down[:, None], 1.0), axis=-1) @ rotation
    eye, slopes = -place @ rotation, (rays[..., :2] / rays[..., 2:]).astype(np.float32)
    height: Floats = np.zeros(slopes.shape[:2], np.float32)
    for _ in range(6):
        x, y = (float(eye[axis]) - (height + float(eye[2])) * slopes[..., axis] for axis in range(2))
        height = (0.3 * height + 0.7 * surface(x, y)).astype(np.float32)
    return cv2.resize(x, size).astype(np.float32), cv2.resize(y, size).astype(np.float32)


def _painted(face: FaceImage, x: Floats, y: Floats, gain: float, sheen: Floats) -> Pixels:
    across, down = (a * x + b * y + c for a, b, c in face_pose(face).matrix().tolist())
    sheet = cv2.remap(face.image, across, down, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    shine = sheen.astype(np.uint8)
    lit = cv2.addWeighted(sheet, gain, shine if sheet.ndim == 2 else cv2.merge([shine] * 3), 1, 8)
    inside = (np.abs(x) < _HALF_SHEET[0]) & (np.abs(y) < _HALF_SHEET[1])
    return np.asarray(cv2.copyTo(lit, inside.view(np.uint8), np.full_like(lit, _WALL)), np.uint8)
