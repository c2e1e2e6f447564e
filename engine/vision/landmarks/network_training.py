"""Training a `LocalNetwork` with Adam, and with dropout of whole landmarks."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from engine.arrays import Floats, Integers
from engine.kernels import kernel
from engine.vision.features import gradients
from engine.vision.landmarks.local_models import SHAPE_GAIN, LocalFeatures, LocalNetwork, floors
from engine.vision.pose import Complex
from engine.vision.scheme import POINT_COUNT

PCA_COMPONENTS = 64
"""How many principal components of each histogram are used in training. The rest are mostly noise."""
_BYTE_STEPS = 127 / 0.75  # quantisation steps per unit of a component, few of which exceed 0.75
_BATCH = 256
_FEWEST_STEPS = 150
_WARM_UP = 40  # steps in which Adam's estimates settle
_RATE = 1.5e-3
_DROPOUT = 0.1

LossGradients = Callable[[Floats, Integers], Floats]
"""From a batch's outputs and row indices to the loss's gradients with respect to those outputs."""


@dataclass(frozen=True, eq=False)
class Components:
    """A PCA of each landmark's histograms at one resolution."""

    resolution: float
    means: Floats
    """(landmarks, gradients.LENGTH)."""
    bases: Floats
    """(landmarks, gradients.LENGTH, PCA_COMPONENTS)."""
    mean_shape: Floats
    """(2 * landmarks,)."""

    @classmethod
    def learn(cls, resolution: float, histograms: Floats, mean_shape: Floats) -> Self:
        """Fit the PCA to (samples, landmarks, gradients.LENGTH) histograms."""
        means = histograms.mean(axis=0)
        centred = (histograms - means).swapaxes(0, 1)
        bases = np.linalg.eigh(centred.mT @ centred)[1][:, :, : -PCA_COMPONENTS - 1 : -1]
        return cls(resolution, means, np.ascontiguousarray(bases), mean_shape.ravel())

    def inputs(self, views: Iterable[tuple[Floats, Complex]], count: int) -> "Inputs":
        """Project and quantise `count` pairs of histograms and the upright shape at which they were taken."""
        parts, shapes = (
            np.empty((POINT_COUNT, count, PCA_COMPONENTS), np.int8),
            np.empty((count, 2 * POINT_COUNT), "f4"),
        )
        batch = np.empty((POINT_COUNT, _BATCH, gradients.LENGTH), np.float32)
        for row, (histograms, upright) in enumerate(views):
            place = row % _BATCH
            batch[:, place], shapes[row] = histograms - self.means, upright.view(np.float64)
            if place == _BATCH - 1 or row == count - 1:
                parts[:, row - place : row + 1] = np.rint(
                    batch[:, : place + 1] @ self.bases * _BYTE_STEPS
                ).clip(-127, 127)
        return Inputs(self, parts, SHAPE_GAIN * (shapes - self.mean_shape))


class Inputs(NamedTuple):
    components: Components
    parts: Integers
    """(landmarks, samples, PCA_COMPONENTS): the principal components, as int8."""
    shapes: Floats
    """(samples, 2 * landmarks)."""


class Widths(NamedTuple):
    """How many units of each landmark's layer, and then of the hidden layer, are linear and rectified."""

    local_linear: int
    local_rectified: int
    hidden_linear: int
    hidden_rectified: int


class NetworkTrainer:
    """Trains a network. With `freeze_components`, the local linear units stay the principal components."""

    def __init__(
        self,
        inputs: Inputs,
        widths: Widths,
        offsets: Floats,
        random: np.random.Generator,
        *,
        freeze_components: bool = False,
    ) -> None:
        self._inputs, self._widths, self._random = inputs, widths, random
        self._frozen = widths.local_linear if freeze_components else 0
        local, hidden = sum(widths[:2]), sum(widths[2:])
        self._local_floors, self._floors = (
            floors(local, widths.local_linear),
            floors(hidden, widths.hidden_linear),
        )
        # Both kinds of input reach the layers with about unit spread.
        self._gain = np.float32(1 / (inputs.parts[:, :2000, :24].std() + 1e-3))
        self._shape_gain = np.float32(1 / (inputs.shapes[:2000].std() + 1e-3))
        bases = random.normal(0, 1.5 * PCA_COMPONENTS**-0.5, (POINT_COUNT, PCA_COMPONENTS, local))
        bases[..., : widths.local_linear] = np.eye(PCA_COMPONENTS, widths.local_linear)
        length = POINT_COUNT * (local + 2)
        starts = (
            bases,
            np.zeros((POINT_COUNT, 1, local)),
            random.normal(0, 0.7 * length**-0.5, (length, hidden)),
            np.zeros(hidden),
            random.normal(0, 0.01, (hidden, len(offsets))),
            offsets,
        )
        self._parameters = [np.array(start, np.float32) for start in starts]

    def fit(
        self, loss_gradients: LossGradients, epochs: float, decay: float, report: Callable[[int, int], None]
    ) -> None:
        count = len(self._inputs.shapes)
        steps = max(int(epochs * count / _BATCH), _FEWEST_STEPS)
        moments = [np.zeros((2, parameter.size), np.float32) for parameter in self._parameters]
        # A wide layer's units add up many small changes, so its weights move more slowly.
        rate_factors, decays = (2, 1, 0.25, 1, 1, 1), (decay, 0, 4 * decay, 0, decay, 0)
        for step in range(steps):
            if step % 20 == 0:
                report(step, steps)
            parameter_gradients = self._backward(
                np.sort(self._random.integers(count, size=_BATCH)), loss_gradients
            )
            rate = _RATE * (1 - step / steps) * min((step + 1) / _WARM_UP, 1)
            for parameter, gradient, moment, rate_factor, weight_decay in zip(
                self._parameters, parameter_gradients, moments, rate_factors, decays, strict=True
            ):
                _adam(
                    parameter.reshape(-1),
                    gradient.reshape(-1),
                    moment[0],
                    moment[1],
                    rate_factor * rate,
                    weight_decay,
                )
            self._parameters[0][..., : self._frozen] = np.eye(PCA_COMPONENTS, self._frozen)
            self._parameters[1][..., : self._frozen] = 0

    def outputs(self) -> Floats:
        """The network's outputs for every training sample, without dropout."""
        rows = np.arange(len(self._inputs.shapes))
        return np.concatenate([self._forward(some, 1)[-1] for some in np.split(rows, rows[_BATCH::_BATCH])])

    def network(self, unit: float = 1.0) -> LocalNetwork:
        """The trained network, with the PCA folded into its first layer and its outputs scaled by `unit`."""
        pca, gain = self._inputs.components, self._gain * _BYTE_STEPS
        local, local_offsets, hidden, hidden_offsets, weights, offsets = self._parameters
        bases = (pca.bases @ local).astype(np.float16).astype(np.float32)  # as they will be stored
        means = np.append(pca.means[:, None] @ bases - local_offsets / gain, SHAPE_GAIN * pca.mean_shape)
        gains = np.repeat([gain, self._shape_gain], [local_offsets.size, 2 * POINT_COUNT])
        features = LocalFeatures(pca.resolution, bases, means.astype(np.float32), self._widths.local_linear)
        last = (np.ascontiguousarray(np.float32(unit) * each) for each in (weights.T, offsets))
        return LocalNetwork(
            features, hidden.T * gains.astype("f4"), hidden_offsets, self._widths.hidden_linear, *last
        )

    def _forward(self, rows: Integers, dropout_mask: Floats | float) -> tuple[Floats, ...]:
        bases, local_offsets, hidden_weights, hidden_offsets, weights, offsets = self._parameters
        parts = np.take(self._inputs.parts, rows, axis=1).astype(np.float32)
        local = parts @ (bases * self._gain)
        local += local_offsets
        np.maximum(local, self._local_floors, out=local)
        local *= dropout_mask
        features = np.hstack(
            [local.swapaxes(0, 1).reshape(len(rows), -1), self._shape_gain * self._inputs.shapes[rows]]
        )
        hidden = np.maximum(features @ hidden_weights + hidden_offsets, self._floors)
        return parts, local, features, hidden, hidden @ weights + offsets

    def _backward(self, rows: Integers, loss_gradients: LossGradients) -> list[Floats]:
        _, _, hidden_weights, _, weights, _ = self._parameters
        dropout_mask = (self._random.random((POINT_COUNT, len(rows), 1), np.float32) > _DROPOUT) / np.float32(
            1 - _DROPOUT
        )
        parts, local, features, hidden, outputs = self._forward(rows, dropout_mask)
        last = (loss_gradients(outputs, rows) / len(rows)).astype(np.float32)
        middle = (last @ weights.T) * (hidden > self._floors)
        first = (
            (middle @ hidden_weights[: -2 * POINT_COUNT].T).reshape(len(rows), POINT_COUNT, -1).swapaxes(0, 1)
        )
        first *= dropout_mask * (local > self._local_floors)
        return [
            (parts.mT @ first) * self._gain,
            np.ones((1, len(rows)), np.float32) @ first,
            features.T @ middle,
            middle.sum(axis=0),
            hidden.T @ last,
            last.sum(axis=0),
        ]


@kernel
def _adam(
    values: Floats, gradient: Floats, first_moments: Floats, second_moments: Floats, rate: float, decay: float
) -> None:
    step, shrinkage = np.float32(rate), np.float32(1 - rate * decay)
    for i in range(len(values)):
        first_moments[i] += np.float32(0.1) * (gradient[i] - first_moments[i] + np.float32(1e-20))
        second_moments[i] += np.float32(0.01) * (
            gradient[i] * gradient[i] - second_moments[i] + np.float32(1e-20)
        )
        values[i] = shrinkage * values[i] - step * first_moments[i] / (
            np.sqrt(second_moments[i]) + np.float32(1e-8)
        )
