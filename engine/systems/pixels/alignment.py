"""A face's shift, scale and rotation as hidden variables.

A motion t is four numbers in units of `SPREADS`, so that its prior is standard normal. A search finds the
posterior's peak. Around it the picture is linear in t, and `integrate_out` sums over every t (Laplace).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import maximum_filter

from engine.arrays import Booleans, Floats, Pixels
from engine.models.liv.linear import LinearModel
from engine.models.liv.noise import BasisSpan
from engine.models.liv.nuisance import Marginal, integrate_out
from engine.systems.pixels.observation import Observation
from engine.systems.pixels.sketch import SIDE, Sketch, Sketches, shrink
from engine.systems.pixels.values import SHAPE, colour_channels
from engine.vision.face import FaceImage
from engine.vision.registration import SQUARE, warp, window_transform

SPREADS = np.array([2.0, 2.0, 0.08, 0.08])
"""The prior's standard deviations: shifts across and down in the window's pixels, log scale, and radians."""

# The centre of motion lies between the eyes and the mouth, so that shift, scale and rotation hardly interact.
_CENTRE = 34.5 + 31.5j
_MARGIN = 25  # pixels around the window that the furthest motion may reach
# The search, in standard deviations of the prior: its grid of starts, the step of its finite differences, the
# multiples of a Gauss-Newton step that it tries, the move at which it has settled, and its limit.
_STARTS = 1.2 * np.array(list(product((0, -1, 1), repeat=4)))
_STEP, _STRIDES, _SETTLED, _FURTHEST = 0.25, np.array([0.5, 1, 2, 3.5]), 0.03, 4.0
_MOST_ROUNDS = 8
_LEAST_SEEN = 0.05  # less of a face than this cannot be aligned
# The sketch treats its correlated residuals as independent, so its likelihood is tempered.
_TEMPERATURE = 8.0
# Each trial picture is scaled to a typical sketch's contrast. The floor limits the gain of a blank one.
_CONTRAST, _LEAST_CONTRAST = np.float32(0.14), np.float32(0.005)
_COLUMNS_AT_A_TIME = 100  # limits the memory that their gradients take


def _places(side: int) -> np.ndarray:
    """The centres of a grid over the window, as complex offsets from the centre of motion."""
    axis = (np.arange(side) + 0.5) * SHAPE[0] / side - 0.5
    return axis + 1j * axis[:, None] - _CENTRE


def _similarity(motion: Floats) -> tuple[np.ndarray, np.ndarray]:
    """(..., 4) motions as factors and shifts: the window's point z shows what lay at `factor z + shift`."""
    across, down, zoom, turn = (motion * SPREADS).T
    factor = np.exp(zoom + 1j * turn)
    return factor, across + 1j * down + _CENTRE * (1 - factor)


def motion_transform(motion: Floats) -> Floats:
    """The (2, 3) map from the window that the landmarks give to the window after this motion."""
    factor, shift = _similarity(motion)
    factor, shift = 1 / factor, -shift / factor
    return np.array([[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag]])


def register_moved(
    face: FaceImage, hidden: Booleans | None, motion: Floats
) -> tuple[Pixels, Booleans | None]:
    """The registered face and its mask, after a motion."""
    move = motion_transform(motion)
    transform = move @ np.vstack([window_transform(face, SQUARE), [0, 0, 1]])
    picture = warp(face.image, transform, SQUARE.width, SQUARE.height)
    if hidden is None:
        return picture, None
    mask = cv2.warpAffine(hidden.astype(np.float32), move, SHAPE[:2], borderMode=cv2.BORDER_REPLICATE)
    return picture, mask > 0.05


def _motion_gradients(columns: Floats) -> Iterator[Floats]:
    """How (LENGTH, n) pictures change with each part of a small motion."""
    down, across = np.gradient(columns.reshape(*SHAPE, -1).astype(np.float32), axis=(0, 1))
    places = _places(SHAPE[0])[..., None, None]
    for flow, spread in zip((1 + 0j, 1j, places, 1j * places), SPREADS, strict=True):
        speed = np.asarray(spread * flow, np.complex64)
        yield (across * speed.real + down * speed.imag).reshape(columns.shape)


class Registration:
    """The part of a pixel system that infers the error of the landmarks' alignment."""

    def __init__(self, sketches: Sketches, model: LinearModel) -> None:
        self._model = model
        self._aligner = cache(lambda grey: _Aligner(sketches[grey]))

    def moved(
        self, face: FaceImage, given: Booleans | None, hidden: Booleans | None, grey: bool
    ) -> tuple[Floats, Pixels, Booleans | None]:
        """The most probable motion, ignoring `hidden` pixels, and the picture and `given` mask after it."""
        motion = self._aligner(grey).peak(face, hidden)
        return motion, *register_moved(face, given, motion)

    def over_motions(self, seen: Observation, peak: Floats) -> Marginal:
        assert isinstance(seen.model, LinearModel)
        gradients = (self._operators @ np.append(1, seen.model.explained(seen.values))).T
        return integrate_out(seen.model, seen.values, gradients, peak)

    @cached_property
    def _operators(self) -> Floats:
        """How the model's own picture of a face changes with a small motion, within the basis of F and G."""
        span = self._model.span
        assert isinstance(span, BasisSpan)
        columns = np.column_stack([self._model.mean.astype(np.float32), span.basis])
        blocks = np.array_split(columns, columns.shape[1] // _COLUMNS_AT_A_TIME + 1, axis=1)
        return np.concatenate(
            [[*map(span.coefficients, _motion_gradients(block))] for block in blocks], axis=2
        )


class _VisibleSketch(NamedTuple):
    """The sketch at some of its pixels, channel by channel."""

    places: np.ndarray
    mean: Floats
    """The mean face, minus its average in each channel."""
    deviation: Floats
    directions: Floats

    @classmethod
    def of(cls, sketch: Sketch, visible: Booleans) -> "_VisibleSketch":
        mean, deviation = (each[visible].T.astype(np.float32) for each in (sketch.mean, sketch.deviation))
        factors = sketch.factors[visible].swapaxes(0, 1).reshape(-1, sketch.factors.shape[-1])
        root = np.linalg.cholesky(factors.T @ factors + np.eye(factors.shape[1]))
        directions = (factors @ np.linalg.inv(root).T).astype(np.float32)
        return cls(
            (_places(SIDE) + _CENTRE)[visible], mean - mean.mean(axis=1, keepdims=True), deviation, directions
        )


@dataclass(frozen=True, eq=False)
class _Aligner:
    sketch: Sketch

    def peak(self, face: FaceImage, hidden: Booleans | None) -> Floats:
        """The most probable motion: the best of a grid, improved by Gauss-Newton steps."""
        visible = np.ones((SIDE, SIDE), bool)
        if hidden is not None:
            visible = shrink(maximum_filter(hidden, 5) * 1.0) == 0
        if visible.mean() < _LEAST_SEEN:
            return np.zeros(4)
        part = self._whole if visible.all() else _VisibleSketch.of(self.sketch, visible)
        misfit = _Misfit(part, face)
        motion = _STARTS[misfit.costs(_STARTS).argmin()]
        nearby = _STEP * np.vstack([np.zeros(4), np.eye(4), -np.eye(4)])
        for _ in range(_MOST_ROUNDS):
            errors, explained = misfit.parts(motion + nearby)
            jacobian, explained_jacobian = (
                (rows[1:5] - rows[5:]) / (2 * _STEP) for rows in (errors, explained)
            )
            curvature = (
                jacobian @ jacobian.T - explained_jacobian @ explained_jacobian.T
            ) / _TEMPERATURE + np.eye(4)
            gradient = (jacobian @ errors[0] - explained_jacobian @ explained[0]) / _TEMPERATURE + motion
            steps = np.outer([0, *_STRIDES], np.linalg.solve(curvature, -gradient))
            tried = (motion + steps).clip(-_FURTHEST, _FURTHEST)
            motion, before = tried[misfit.costs(tried).argmin()], motion
            if np.abs(motion - before).max() < _SETTLED:
                break
        return motion

    @cached_property
    def _whole(self) -> _VisibleSketch:
        return _VisibleSketch.of(self.sketch, np.ones((SIDE, SIDE), bool))


class _Misfit:
    """How badly the sketch explains the visible part of one face, after each of many motions."""

    def __init__(self, visible: _VisibleSketch, face: FaceImage) -> None:
        self._places, self._mean, self._deviation, self._directions = visible
        transform = window_transform(face, SQUARE) + np.array([[0, 0, _MARGIN]] * 2)
        wide = colour_channels(warp(face.image, transform, *[SHAPE[0] + 2 * _MARGIN] * 2))
        self._canvas = cv2.GaussianBlur(wide[..., : len(self._mean)].astype(np.float32), (0, 0), 0.7)

    def parts(self, motions: Floats) -> tuple[Floats, Floats]:
        """The whitened errors, and their projection on the factors.

        The squared Mahalanobis distance is the difference of their squared norms.
        """
        factor, shift = _similarity(motions)
        places = (np.outer(factor, self._places) + shift[:, None] + _MARGIN * (1 + 1j)).astype(np.complex64)
        grid = places.view(np.float32).reshape(*places.shape, 2)
        pixels = cv2.remap(self._canvas, grid, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        samples = np.ascontiguousarray(pixels.reshape(*places.shape, -1).swapaxes(1, 2))
        samples -= samples.mean(axis=2, keepdims=True)
        samples *= _CONTRAST / (samples[:, :1].std(axis=2, keepdims=True) + _LEAST_CONTRAST)
        errors = (samples - self._mean) / self._deviation
        errors = errors.reshape(len(motions), -1)
        return errors, errors @ self._directions

    def costs(self, motions: Floats) -> Floats:
        errors, explained = self.parts(motions)
        distance = np.einsum("nd,nd->n", errors, errors) - np.einsum("nk,nk->n", explained, explained)
        return (distance / _TEMPERATURE + (motions**2).sum(axis=1)) / 2
