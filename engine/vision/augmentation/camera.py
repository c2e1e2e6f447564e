"""A simulated camera, which changes resolution, light, focus, noise and compression, in grey or RGB."""

from dataclasses import replace

import cv2
import numpy as np

from engine.arrays import Pixels
from engine.vision import scheme
from engine.vision.face import FaceImage

WEBCAM_PUPIL_DISTANCES = (22, 56)
_SMALLEST_SIDE = 8


def through_webcam(face: FaceImage, webcam: int, random: np.random.Generator) -> FaceImage:
    """Simulate a webcam. The seed `webcam` fixes camera and light; `random` varies each picture a little."""
    shared, (smallest, largest) = np.random.default_rng(webcam), WEBCAM_PUPIL_DISTANCES
    gains = shared.normal(0, 0.06, 3) + random.normal(0, 0.012, 3)
    coloured = face.image.ndim == 3 and bool(np.ptp(face.image[::16, ::16], axis=2).any())
    gains = np.exp(gains * coloured + random.normal(-0.1, 0.06))
    exposed = replace(face, image=np.asarray(cv2.multiply(face.image, (*gains.tolist(), 0)), np.uint8))
    nearness = np.exp(random.normal(0, 0.1))
    return filmed(exposed, shared, (smallest * nearness, largest * nearness), random)


def filmed(
    face: FaceImage,
    random: np.random.Generator,
    pupil_distances: tuple[float, float],
    grain: np.random.Generator | None = None,
) -> FaceImage:
    """Relight and record the face, reduced to a pupil distance drawn from `pupil_distances`, in pixels.

    The picture is never enlarged. `grain` is as in `recorded`.
    """
    wanted = np.exp(random.uniform(*np.log(pupil_distances)))
    before = np.array(face.image.shape[1::-1])
    factor = min(wanted / max(scheme.pupil_distance(face.points), 1.0), 1.0)
    size = np.maximum(np.rint(before * factor), np.minimum(before, _SMALLEST_SIDE)).astype(int)
    small = np.asarray(cv2.resize(face.image, size.tolist(), interpolation=cv2.INTER_AREA), np.uint8)
    points = ((face.points + 0.5) * size / before - 0.5).astype(np.float32)
    return replace(face, image=recorded(_relit(small, random), random, grain), points=points)


def recorded(image: Pixels, random: np.random.Generator, grain: np.random.Generator | None = None) -> Pixels:
    """Apply a random selection of blur, sharpening, sensor noise, skin smoothing and JPEG compression.

    The noise is drawn from `grain` if that is given, so that several pictures can share the other choices.
    """
    result: np.ndarray = image
    if (optics := random.random()) < 0.5:
        across, down = random.uniform(0.3, 1.3, 2)
        soft = cv2.GaussianBlur(result, (0, 0), across, sigmaY=down)
        result = soft if optics < 0.35 else cv2.addWeighted(result, 1.6, soft, -0.6, 0)
    if random.random() < 0.55:
        noise = (grain or random).standard_normal(image.shape, np.float32)
        noise *= np.float32(random.uniform(0.5, 2.4) ** 2)
        result = np.clip(result + noise + 0.5, 0, 255).astype(np.uint8)
    if random.random() < 0.25:
        result = cv2.bilateralFilter(result, 5, random.uniform(1, 16), 2)
    if random.random() < 0.5:
        encoded = cv2.imencode(".jpg", result, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(25, 95))])[1]
        result = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_UNCHANGED))
    return result


def _relit(image: Pixels, random: np.random.Generator) -> Pixels:
    """Light from one side, soft shadows, and another exposure, gamma and haze."""
    axis = np.linspace(-2, 2, 12, dtype=np.float32)
    direction = random.uniform(0, 2 * np.pi)
    along = axis * np.cos(direction) + axis[:, None] * np.sin(direction) + random.normal(0, 0.3)
    shading = random.normal(0, 0.35) * np.tanh(along * random.uniform(0.5, 4))
    shading += random.normal(0, random.uniform(0, 0.16), along.shape) + random.normal(-0.05, 0.3)
    gain = cv2.resize(np.exp(shading).astype(np.float32), image.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    lit = cv2.multiply(image, gain if image.ndim == 2 else cv2.merge([gain] * 3), dtype=cv2.CV_8U)
    haze = random.uniform(0, 0.6) ** 2
    curve = 255 * (np.arange(256) / 255) ** np.exp(random.normal(-0.05, 0.3)) * (1 - haze) + 150 * haze
    return np.asarray(cv2.LUT(lit, curve.astype(np.uint8)), np.uint8)
