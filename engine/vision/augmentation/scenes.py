"""Training scenes: copies of the annotated crops with random deformations, backgrounds and cameras."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from engine.arrays import Floats, Pixels
from engine.progress import Progress, ProgressStep
from engine.vision import scheme
from engine.vision.augmentation import deformations
from engine.vision.augmentation.annotated import CROP_POSE, CROP_SIDE, Example
from engine.vision.augmentation.backgrounds import Backgrounds
from engine.vision.augmentation.camera import filmed
from engine.vision.augmentation.occluders import Occluder, random_occluder
from engine.vision.face import FaceImage
from engine.vision.pose import Complex, to_complex

_UNIT = CROP_POSE.scale
_SIZE = (CROP_SIDE, CROP_SIDE)
_PUPIL_DISTANCES = (16, 90)  # from a face across a room to one that is left at the size of its crop
_WIDE_OPEN = 0.2  # pupil distances between the lips
# How often each is applied: about as often as a webcam shows it.
_DEFORMATIONS = (
    (0.12, deformations.with_lowered_lids),
    (0.07, deformations.with_open_mouth),
    (0.3, deformations.with_wider_mouth),
    (0.08, deformations.with_beard),
    (0.12, deformations.with_glasses),
    (0.85, deformations.reshaped),
)


class OcclusionRule(NamedTuple):
    chance: float
    choose: Callable[[FaceImage, np.random.Generator], Occluder]


_OCCASIONAL = OcclusionRule(0.3, random_occluder)


def make_scenes(
    faces: Sequence[Example],
    count: int,
    backgrounds: Backgrounds,
    random: np.random.Generator,
    progress: Progress,
    occlusion: OcclusionRule = _OCCASIONAL,
) -> list[Example]:
    """Make `count` scenes. A person's share grows with the square root of their number of pictures.

    Wide-open mouths are rare in photographs and common in speech, so they are oversampled.
    """
    pictures = Counter(face.person for face in faces)
    shares = [pictures[face.person] ** -0.5 * (1 + (face.mouth_opening / _WIDE_OPEN) ** 2) for face in faces]
    ends = np.cumsum(shares)
    scenes: list[Example] = []
    for index in random.permutation(np.searchsorted(ends, (np.arange(count) + 0.5) / count * ends[-1])):
        if len(scenes) % 100 == 0:
            progress(ProgressStep("Varying faces", len(scenes), count))
        scenes.append(_scene(faces[index], backgrounds, occlusion, random))
    return scenes


def _scene(
    face: Example, backgrounds: Backgrounds, occlusion: OcclusionRule, random: np.random.Generator
) -> Example:
    face = face.mirrored() if random.random() < 0.5 else face
    for chance, deform in _DEFORMATIONS:
        face = deform(face, random) if random.random() < chance else face
    if random.random() < 0.35:
        face = _with_new_background(face, backgrounds, random)
    if random.random() < occlusion.chance:
        occluder = occlusion.choose(plain := face.as_face(), random)
        face = replace(face, image=occluder.painted(plain, random).image, hidden=occluder.hides(plain))
    if random.random() < 0.1:
        face = _at_the_edge(face, random)
    if random.random() < 0.2:
        return face
    recording = filmed(face.as_face(), random, _PUPIL_DISTANCES)
    return replace(face, image=recording.image, shape=to_complex(recording.points))


def _soft_mask(outlines: Sequence[Complex], softness: int) -> Floats:
    mask = np.zeros(_SIZE, np.float32)
    for points in outlines:
        cv2.fillPoly(mask, deformations.outline(points), 1.0, shift=4)
    return np.asarray(cv2.blur(mask, (softness, softness)), np.float32)


def _blend(front: Pixels, back: Pixels, mask: Floats) -> Pixels:
    return np.asarray(cv2.blendLinear(front, back, mask, 1 - mask), np.uint8)


def _texture(backgrounds: Backgrounds, random: np.random.Generator, shade: float, contrast: float) -> Pixels:
    view = backgrounds.view(random, CROP_SIDE, (0.7, 4.0))
    return np.asarray(
        cv2.addWeighted(view, contrast, view, 0, shade - contrast * cv2.mean(view)[0]), np.uint8
    )


def _with_new_background(face: Example, backgrounds: Backgrounds, random: np.random.Generator) -> Example:
    jaw = face.shape[: len(scheme.JAW)]
    middle, across = (jaw[0] + jaw[-1]) / 2, (jaw[-1] - jaw[0]) / 2
    crown = middle + across * (np.exp(-1j * np.linspace(0, np.pi, 9)) - 1j * random.uniform(0, 0.5))
    head = np.concatenate([jaw, crown])
    parts = [middle + (head - middle) * (1.01 + random.exponential(0.06))]
    if random.random() < 0.75:
        parts.append(jaw[7] + across * np.array([-0.7 - 0.7j, 0.7 - 0.7j, 0.8 + 2j, -0.8 + 2j]))
    behind = _texture(backgrounds, random, random.uniform(10, 245), random.uniform(0.05, 1))
    return replace(face, image=_blend(face.image, behind, _soft_mask(parts, 3)))


def _at_the_edge(face: Example, random: np.random.Generator) -> Example:
    """Cut the picture close to the face, or through it on one side."""
    margins = _UNIT * random.uniform(-0.1, 0.5, 4)
    margins[random.integers(4)] = _UNIT * random.uniform(-0.5, 0)
    x, y = face.shape.real, face.shape.imag
    edges = [
        x.min() - margins[0],
        y.min() - margins[1] - 0.3 * _UNIT,
        x.max() + margins[2],
        y.max() + margins[3],
    ]
    left, top, right, bottom = np.clip(edges, 0, CROP_SIDE).astype(int)
    if min(right - left, bottom - top) < _UNIT:
        return face
    hidden = face.hidden | (x < left) | (x > right) | (y < top) | (y > bottom)
    image = face.image[top:bottom, left:right].copy()
    return replace(face, image=image, shape=face.shape - complex(left, top), hidden=hidden)
