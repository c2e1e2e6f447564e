"""The networks that read the picture around the landmarks: the regression stages and the fit estimator."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.vision.features import gradients
from engine.vision.landmarks.layer import Layer
from engine.vision.patches import FacePatches
from engine.vision.pose import Complex, Pose

# The error, in pupil distances, at which a fit's quality or a landmark's confidence is halved.
_TOLERATED_ERROR = 0.1
SHAPE_GAIN = 2.0
"""Brings the landmarks' positions to the scale of the other features."""
WHOLE_FACE = 3
"""The number of the fit estimator's first outputs: a face's log-odds, the log error, the occluded share."""


@dataclass(frozen=True, eq=False)
class LocalFeatures:
    """A network's input: each landmark's gradient histogram through a small local layer, and the shape.

    With the shape among its features, a network learns how far to trust the picture against the prior.
    """

    resolution: float
    bases: Floats
    """(landmarks, gradients.LENGTH, components)."""
    means: Floats
    """(landmarks * (components + 2),)."""
    linear: int
    """How many of each landmark's components are linear. The others are rectified."""

    def of(self, patches: FacePatches, pose: Pose, shape: Complex) -> Floats:
        upright = pose.undo(shape)
        histograms, places = gradients.describe(patches, pose, upright, self.resolution), 2 * len(shape)
        features = self._layer.apply(histograms, spare=places)
        features[-places:] = SHAPE_GAIN * upright.view(np.float64) - self.means[-places:]
        return features

    def appearance(self, features: Floats) -> Floats:
        """(landmarks, linear): a unit vector for each landmark."""
        parts = features[: -2 * len(self.bases)].reshape(len(self.bases), -1)[:, : self.linear]
        return parts / np.sqrt(np.vecdot(parts, parts) + 1e-9)[:, None]

    @cached_property
    def _layer(self) -> Layer:
        lowest = np.tile(floors(self.bases.shape[2], self.linear), len(self.bases))
        return Layer(self.bases.transpose(0, 2, 1), -self.means[: len(lowest)], lowest)


@dataclass(frozen=True, eq=False)
class LocalNetwork:
    """One hidden layer over the features of all landmarks. Its first `linear` units are not rectified."""

    features: LocalFeatures
    hidden_weights: Floats
    hidden_offsets: Floats
    linear: int
    weights: Floats
    offsets: Floats

    def outputs(self, features: Floats) -> Floats:
        return self.weights @ self._hidden.apply(features) + self.offsets

    @cached_property
    def _hidden(self) -> Layer:
        lowest = floors(len(self.hidden_offsets), self.linear)
        return Layer(self.hidden_weights[None], self.hidden_offsets, lowest)


def floors(units: int, linear: int) -> Floats:
    """Each unit's lower bound: -inf for the first `linear` units, and 0 for the rectified ones."""
    return np.where(np.arange(units) < linear, -np.inf, 0).astype(np.float32)


def advance(stage: LocalNetwork, patches: FacePatches, pose: Pose, shape: Complex) -> Complex:
    """Move the shape by one regression stage, whose outputs are x0, y0, x1, ... in the face's frame."""
    return shape + pose.factor * stage.outputs(stage.features.of(patches, pose, shape)).view(np.complex64)


class FitAssessment(NamedTuple):
    presence: float
    """The probability that the landmarks lie on a face at all."""
    error: float
    """The expected mean error of the inner landmarks, in pupil distances."""
    occluded: float
    """The expected share of the inner landmarks that are occluded or outside the picture."""
    appearance: Floats
    """(landmarks, components): a unit vector for each landmark."""
    confidences: Floats
    """(landmarks,): the probability that each is visible, lowered if it is probably misplaced."""

    def likeness(self, other: "FitAssessment") -> float:
        """The median cosine between the landmarks' appearances. A hand changes a few, another person all."""
        return float(np.sort(np.vecdot(self.appearance, other.appearance))[len(self.appearance) // 2])

    @property
    def quality(self) -> float:
        """From 0 to 1: the presence, reduced by landmark error and by heavy occlusion."""
        return self.presence * (1 - self.occluded**2) * _accuracy(self.error)


def assess(fit_estimator: LocalNetwork, patches: FacePatches, pose: Pose, shape: Complex) -> FitAssessment:
    """Run the fit estimator on a shape.

    After the first `WHOLE_FACE` outputs, it may give each landmark's log-odds of being visible, and then
    their log errors.
    """
    features = fit_estimator.features.of(patches, pose, shape)
    outputs = fit_estimator.outputs(features)
    probabilities, errors = (1 + np.tanh(outputs / 2)) / 2, np.exp(np.minimum(outputs, 3))
    presence, error, occluded = float(probabilities[0]), float(errors[1]), min(max(float(outputs[2]), 0), 1)
    if len(outputs) > WHOLE_FACE:
        confidences = probabilities[WHOLE_FACE : -len(shape)] * _accuracy(errors[-len(shape) :])
    else:
        confidences = np.full(len(shape), (1 - occluded) * _accuracy(error), np.float32)
    return FitAssessment(presence, error, occluded, fit_estimator.features.appearance(features), confidences)


def _accuracy(error: Any) -> Any:
    return 1 / (1 + (error / _TOLERATED_ERROR) ** 4)
