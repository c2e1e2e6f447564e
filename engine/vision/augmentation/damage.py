"""Simulated damage that a camera, a screen or an occlusion does to many faces alike, for calibration.

Each kind draws its strength and pattern from the generator `shared`, so that different people can get the
same damage. Only sensor noise is drawn from `per_face`.
"""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from engine.arrays import Floats
from engine.vision import scheme
from engine.vision.augmentation.camera import through_webcam
from engine.vision.augmentation.occluders import lower_occluder, random_occluder, spectacles
from engine.vision.face import FaceImage

Damage = Callable[[FaceImage, Generator, Generator], FaceImage]


def _with_image(face: FaceImage, image: np.ndarray) -> FaceImage:
    return replace(face, image=np.clip(image + np.float32(0.5), 0, 255).astype(np.uint8))


def _log_uniform(random: Generator, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def _pupil_distance(face: FaceImage) -> float:
    return max(scheme.pupil_distance(face.points), 1.0)


def _over_channels(face: FaceImage, values: Floats) -> Floats:
    return values[..., None] if face.image.ndim == 3 else values


def _exposed(face: FaceImage, shared: Generator, per_face: Generator) -> FaceImage:
    """Dimmed or overexposed, tinted and hazy."""
    tint = np.exp(shared.normal(0, 0.15, 3)) if face.image.ndim == 3 else 1
    haze = shared.uniform(0, 0.7) ** 2
    return _with_image(face, face.image * (tint * _log_uniform(shared, 0.2, 1.7) * (1 - haze)) + 150 * haze)


def _blurred(face: FaceImage, shared: Generator, per_face: Generator) -> FaceImage:
    spread, stretch = _log_uniform(shared, 0.025, 0.2) * _pupil_distance(face), np.exp(shared.normal(0, 0.25))
    return _with_image(face, cv2.GaussianBlur(face.image, (0, 0), spread * stretch, sigmaY=spread / stretch))


def _noisy(face: FaceImage, shared: Generator, per_face: Generator) -> FaceImage:
    spread = _log_uniform(shared, 0.15, 1.0) * _pupil_distance(face)
    return _with_image(
        face, face.image + spread * _over_channels(face, per_face.standard_normal(face.image.shape[:2], "f"))
    )


def _compressed(face: FaceImage, shared: Generator, per_face: Generator) -> FaceImage:
    """Reduced, saved as a poor JPEG, and enlarged again."""
    factor, size = min(_log_uniform(shared, 10, 45) / _pupil_distance(face), 1), face.image.shape[1::-1]
    small = cv2.resize(
        face.image, [max(round(factor * side), 8) for side in size], interpolation=cv2.INTER_AREA
    )
    encoded = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, int(_log_uniform(shared, 8, 60))])[1]
    return _with_image(face, cv2.resize(np.asarray(cv2.imdecode(encoded, cv2.IMREAD_UNCHANGED)), size))


def _striped(face: FaceImage, shared: Generator, per_face: Generator) -> FaceImage:
    """Stripes, as from a filmed screen or a flickering lamp."""
    angle = shared.choice([0, np.pi / 2, shared.uniform(0, np.pi)])
    period = max(_log_uniform(shared, 0.06, 0.5) * _pupil_distance(face), 2.5)
    y, x = np.indices(face.image.shape[:2], np.float32)
    waves = np.sin((x * np.cos(angle) + y * np.sin(angle)) * (2 * np.pi / period))
    return _with_image(face, face.image * _over_channels(face, 1 + _log_uniform(shared, 0.04, 0.3) * waves))


def _watermarked(face: FaceImage, shared: Generator, per_face: Generator) -> FaceImage:
    side, height = 256, shared.uniform(0.6, 1.8)
    ink, top = np.zeros((side, side), np.uint8), int(shared.uniform(20, 60))
    for row in range(top, side, int(shared.uniform(35, 60) * height)):
        text = "".join(map(chr, shared.integers(ord("A"), ord("Z"), 24)))
        cv2.putText(ink, text, (0, row), cv2.FONT_HERSHEY_SIMPLEX, height, 255, round(2.5 * height))
    turn = cv2.getRotationMatrix2D((side / 2, side / 2), shared.choice([0, shared.uniform(-45, 45)]), 1)
    mark = cv2.resize(
        cv2.warpAffine(ink, turn, ink.shape), face.image.shape[1::-1], interpolation=cv2.INTER_AREA
    )
    opacity = _over_channels(face, mark / 255 * shared.uniform(0.2, 0.7))
    return _with_image(face, face.image * (1 - opacity) + opacity * shared.choice([255, 255, 0]))


def _shadowed(face: FaceImage, shared: Generator, per_face: Generator) -> FaceImage:
    """Patchy shadows, as from a lamp behind leaves or a blind."""
    knots = shared.standard_normal(shared.integers(3, 14, 2)).astype(np.float32)
    field = cv2.resize(knots, face.image.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    shade = np.tanh(field * _log_uniform(shared, 0.7, 8)) * shared.uniform(0.2, 0.6)
    return _with_image(face, face.image * _over_channels(face, np.exp(shade - 0.3)))


def _warped(face: FaceImage, shared: Generator, per_face: Generator) -> FaceImage:
    """A smooth distortion, as from a wide lens or a high or low camera. It makes face shapes more alike."""
    size = face.image.shape[1::-1]
    moves = cv2.resize(shared.standard_normal((5, 5, 2), "f"), size, interpolation=cv2.INTER_CUBIC)
    moves = moves * np.float32(shared.uniform(0.03, 0.09) * _pupil_distance(face))
    y, x = np.indices(size[::-1], np.float32)
    image = cv2.remap(
        face.image, x + moves[..., 0], y + moves[..., 1], cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT
    )
    columns, rows = face.points.clip(0, np.subtract(size, 1)).astype(int).T
    return replace(_with_image(face, image), points=face.points - moves[rows, columns])


DAMAGE: dict[str, Damage] = {
    "webcam": lambda face, shared, per_face: through_webcam(face, int(shared.integers(1 << 30)), per_face),
    "exposure": _exposed,
    "blur": _blurred,
    "noise": _noisy,
    "compression": _compressed,
    "stripes": _striped,
    "watermark": _watermarked,
    "shadow": _shadowed,
    "lens": _warped,
    "spectacles": lambda face, shared, per_face: spectacles(shared).painted(face, shared),
    "mask": lambda face, shared, per_face: lower_occluder(face, shared).painted(face, shared),
    "cover": lambda face, shared, per_face: random_occluder(face, shared).painted(face, shared),
}
