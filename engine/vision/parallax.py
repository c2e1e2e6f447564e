"""Optical flow of facial patches between two views of a face, with the uncertainty of each move.

Landmarks only say where to look. The shape model was trained on real heads and infers depth in a print too,
so the moves are measured in the pictures, by Lucas and Kanade's method.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self

import cv2
import numpy as np

from engine.arrays import Floats, Pixels
from engine.kernels import kernel
from engine.vision import scheme
from engine.vision.face import FaceImage
from engine.vision.patches import FacePatches
from engine.vision.pose import Pose, to_complex, to_points
from engine.vision.registration import face_pose
from engine.vision.shape_space import ShapeSpace
from engine.vision.splines import spline_weights

RESOLUTION, SIDE = 32, 96
"""A view's pixels per pupil distance, and its side in pixels."""
SITES = np.array(
    [
        (x, y)
        for y in np.arange(-3, 5) / 4 + 0.025
        for x in np.arange(-3, 4) / 4
        if (x / 0.85) ** 2 + ((y + 0.1) / 1.25) ** 2 < 1
    ]
)
"""(sites, 2): the patches' middles on a frontal face, in pupil distances from the middle of the face."""

_INNER = slice(len(scheme.JAW), None)
_RIGID = [*scheme.LEFT_EYE, *scheme.RIGHT_EYE, *scheme.NOSE, *scheme.NOSTRILS, scheme.NOSE_TIP]
_RADIUS = 5  # of a patch, in samples
_OFFSETS = np.mgrid[-_RADIUS : _RADIUS + 1, -_RADIUS : _RADIUS + 1][::-1].reshape(2, -1).astype(float)
_EDGE = SIDE - 1.001
_WINDOW = np.outer(*[np.exp(-((np.arange(-_RADIUS, _RADIUS + 1) / 3.5) ** 2) / 2)] * 2).ravel()
_WINDOW /= _WINDOW.sum()
_INDEPENDENT_SAMPLES = 6.0  # the effective number in a patch, whose pixels have correlated noise
_LEAST_CORRELATION = 0.6  # below it, a patch is hidden in one view or matched to something else
# pupil distances; interpolation and compression cause this error in even the sharpest patch
_LEAST_ERROR = 0.002
_GREATEST_ERROR = 0.05  # pupil distances; a less certain move only reflects where the search began


@dataclass(frozen=True, eq=False)
class FaceView:
    """A grey view of a face, upright and at a standard size."""

    grey: Floats
    points: Floats
    """(68, 2), in the view's pixels."""
    offset: complex
    """From the middle of the frame to the face, in lengths of the frame's longer side."""

    @classmethod
    def of(cls, image: Pixels, points: Floats) -> Self:
        pose, (height, width) = face_pose(FaceImage(image, points)), image.shape[:2]
        inside = to_points(pose.undo(to_complex(points))) * RESOLUTION + (SIDE - 1) / 2
        offset = (pose.centre - complex(width, height) / 2) / max(width, height)
        grey = FacePatches(image, pose).view(pose, RESOLUTION, SIDE)
        return cls(grey, inside.astype(np.float64), offset * abs(pose.factor) / pose.factor)

    def changes_from(self, others: Iterable["FaceView"]) -> Floats:
        """The root mean square move of the eyes' and the nose's landmarks, in pupil distances."""
        moves = np.array([other.points for other in others])[:, _RIGID] - self.points[_RIGID]
        return np.sqrt((moves**2).sum(axis=2).mean(axis=1)) / RESOLUTION

    @cached_property
    def sites(self) -> Floats:
        return _site_weights() @ self.points[_INNER]

    @cached_property
    def bands(self) -> tuple[Floats, Floats]:
        """Two band-pass images without the shading: the coarse detail and the fine detail."""
        fine, coarse, shading = (cv2.GaussianBlur(self.grey, (0, 0), sigma) for sigma in (0.7, 1.5, 4))
        return np.asarray(coarse - shading, np.float32), np.asarray(fine - shading, np.float32)


@dataclass(frozen=True, eq=False)
class Flow:
    """The patches' moves between two views. Positions are in pupil distances from the middle of the face."""

    first: FaceView
    second: FaceView
    places: Floats
    """(sites, 2): the patches' positions in the first view."""
    moves: Floats
    """(sites, 2): the moves to the second view, less the shift, roll and zoom of the whole face."""
    weights: Floats
    """(sites, 2, 2): each move's error axes as rows, divided by their standard deviations. 0 if unmatched."""

    @property
    def whitening(self) -> Floats:
        """(measured, 2 * sites): takes x0, y0, x1, y1 and so on to measurements with unit noise."""
        sites = len(self.places)
        rows = self.weights[:, :, None] * np.eye(sites)[:, None, :, None]
        return rows[self.weights.any(axis=2)].reshape(-1, 2 * sites)

    @property
    def stretch(self) -> complex:
        """The change between the views in the radial stretch that a wide lens gives an off-centre face."""
        return self.second.offset**2 - self.first.offset**2


def measure_flow(first: FaceView, second: FaceView) -> Flow:
    places = np.rint(first.sites).clip(2 * _RADIUS + 2, SIDE - 2 * _RADIUS - 3)
    design = np.c_[places, np.ones(len(places))]
    affine = np.linalg.lstsq(design, second.sites + places - first.sites, rcond=None)[0]

    def match(band: int, starts: Floats, steps: int) -> tuple[Floats, Floats, Floats]:
        images, stride = (first.bands[band].ravel(), second.bands[band].ravel()), 2 - band
        linear = np.ascontiguousarray(stride * affine[:2].T)
        results = np.empty((len(places), 2)), np.empty(len(places)), np.empty((len(places), 2, 2))
        offsets, work = np.array([stride * _OFFSETS, linear @ _OFFSETS]), np.empty((3, *_OFFSETS.shape))
        _match(*images, places, starts, offsets, linear, steps, _WINDOW, work, *results)
        return results

    coarse, correlations, _ = match(0, design @ affine, 3)
    votes = correlations.clip(0.1)[:, None] ** 4
    affine = np.linalg.lstsq(votes * design, votes * coarse, rcond=None)[0]
    # One starting point suits a flat print and the other a head. Each patch keeps the better match.
    as_flat, as_solid = match(1, design @ affine, 4), match(1, (coarse + second.sites) / 2, 4)
    better = as_solid[1] > as_flat[1]
    matched, correlations, structure = as_flat
    matched[better], correlations[better], structure[better] = (each[better] for each in as_solid)

    strengths, axes = np.linalg.eigh(structure)
    trust = ((correlations - _LEAST_CORRELATION) / (1 - _LEAST_CORRELATION)).clip(0)
    sharpness = _INDEPENDENT_SAMPLES * RESOLUTION**2 * trust / (2 * (1 - correlations).clip(1e-4))
    strengths = strengths.clip(0) * sharpness[:, None]
    strengths /= 1 + strengths * _LEAST_ERROR**2
    weights = axes.transpose(0, 2, 1) * np.sqrt(strengths * (strengths > _GREATEST_ERROR**-2))[..., None]
    start, end = (to_complex(each - (SIDE - 1) / 2) / RESOLUTION for each in (places, matched))
    moves = Pose.between(start, end).undo(end) - start
    return Flow(first, second, to_points(start).astype(float), to_points(moves).astype(float), weights)


def covariance_between(places: Floats, others: Floats, length: float) -> Floats:
    """(places, others): the squared-exponential covariance, with unit variance and scale `length`."""
    return np.exp(-(np.abs(to_complex(places)[:, None] - to_complex(others)) ** 2) / (2 * length**2))


@cache
def _site_weights() -> Floats:
    """(sites, inner landmarks): a thin-plate spline from the mean face to any other."""
    mean = ShapeSpace.shipped().mean
    frontal = to_points(face_pose(FaceImage(np.zeros((1, 1), np.uint8), mean)).undo(to_complex(mean)))[_INNER]
    return spline_weights(frontal, SITES, smoothing=0.05)


@kernel
def _sample(image: Floats, x: float, y: float, offsets: Floats, window: Floats, patch: Floats) -> None:
    """Fill `patch` from around (x, y) in a flat view, with zero mean and unit variance under the window."""
    for index in range(len(patch)):
        u, v = min(max(x + offsets[0, index], 0.0), _EDGE), min(max(y + offsets[1, index], 0.0), _EDGE)
        left, top = np.int32(u), np.int32(v)
        at = np.uint32(top * SIDE + left)
        upper = image[at] + (u - left) * (image[at + 1] - image[at])
        lower = image[at + SIDE] + (u - left) * (image[at + SIDE + 1] - image[at + SIDE])
        patch[index] = upper + (v - top) * (lower - upper)
    mean = square = 0.0
    for index in range(len(patch)):
        mean += window[index] * patch[index]
        square += window[index] * patch[index] * patch[index]
    scale = 1 / np.sqrt(max(square - mean * mean, 0.0) + 1e-3)
    for index in range(len(patch)):
        patch[index] = (patch[index] - mean) * scale


@kernel
def _gradients(patch: Floats, window: Floats, gradients: Floats) -> None:
    """Fill the (2, samples) gradients, less the part that a change of brightness or contrast explains."""
    side = 2 * _RADIUS + 1
    for axis in range(2):
        mean = along = 0.0
        step, gradient = side if axis else 1, gradients[axis]
        ahead, inner = patch[2 * step :], gradient[step:]
        for index in range(len(ahead)):
            inner[index] = (ahead[index] - patch[index]) / 2
        for line in range(side):  # its ends have one neighbour each
            first = line if axis else line * side
            last = first + (side - 1) * step
            gradient[first], gradient[last] = (
                patch[first + step] - patch[first],
                patch[last] - patch[last - step],
            )
        for index in range(len(patch)):
            mean += window[index] * gradient[index]
            along += window[index] * gradient[index] * patch[index]
        for index in range(len(patch)):
            gradient[index] -= mean + along * patch[index]


@kernel
def _inner(one: Floats, other: Floats, window: Floats) -> float:
    total = 0.0
    for index in range(len(window)):
        total += window[index] * one[index] * other[index]
    return total


@kernel
def _match(
    first: Floats,
    second: Floats,
    places: Floats,
    starts: Floats,
    offsets: Floats,
    linear: Floats,
    steps: int,
    window: Floats,
    work: Floats,
    matched: Floats,
    correlations: Floats,
    structure: Floats,
) -> None:
    """Where each patch of `first` lies in `second`, its correlation there, and its structure tensor.

    The tensor multiplies one view's gradients by the other's, so that noise does not pass for texture.
    `offsets` are those of a patch's samples in each view, and `linear` maps a step into the second view.
    """
    template, patch, template_gradients, patch_gradients = work[0, 0], work[0, 1], work[1], work[2]
    upright, slanted = offsets[0], offsets[1]
    for site in range(len(places)):
        _sample(first, places[site, 0], places[site, 1], upright, window, template)
        _gradients(template, window, template_gradients)
        xx, yy = (
            _inner(template_gradients[0], template_gradients[0], window) + 1e-3,
            _inner(template_gradients[1], template_gradients[1], window) + 1e-3,
        )
        xy, x, y = (
            _inner(template_gradients[0], template_gradients[1], window),
            starts[site, 0],
            starts[site, 1],
        )
        _sample(second, x, y, slanted, window, patch)
        for _ in range(steps):
            pull_x, pull_y = (
                _inner(template_gradients[0], patch, window),
                _inner(template_gradients[1], patch, window),
            )
            scale = -1 / ((xx * yy - xy * xy) * max(_inner(template, patch, window), 0.5))
            across, down = scale * (yy * pull_x - xy * pull_y), scale * (xx * pull_y - xy * pull_x)
            length = np.sqrt(across * across + down * down)
            if length < 0.02:
                break
            x += (linear[0, 0] * across + linear[0, 1] * down) / max(length, 1.0)
            y += (linear[1, 0] * across + linear[1, 1] * down) / max(length, 1.0)
            _sample(second, x, y, slanted, window, patch)
        _gradients(patch, window, patch_gradients)
        matched[site, 0], matched[site, 1], correlations[site] = x, y, _inner(template, patch, window)
        for a in range(2):
            for b in range(2):
                crossed = _inner(template_gradients[a], patch_gradients[b], window) + _inner(
                    template_gradients[b], patch_gradients[a], window
                )
                structure[site, a, b] = crossed / 2
