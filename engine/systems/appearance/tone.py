"""Estimating skin tone from contrasts within the face, such as that with the whites of the eyes.

The estimator is a small network, because a linear one confuses hard light on fair skin with the shine of dark
skin.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.arrays import Floats, Integers
from engine.models.liv.linear import LinearModel
from engine.systems.appearance.meanings import regression

NOISE_SPREAD = 0.16
"""The standard deviation of the estimated tone between pictures of one person."""
_RESIDUAL_SPREAD = 0.2  # the deviation between people that the rest of h does not predict
# Cameras expose dark skin lighter and fair skin darker. These two restore the tones of the London set.
_USUAL_TONE, _RANGE = -0.22, 2.0
_TONES = -1.2, 0.1
_UNITS, _DECAY, _STEPS = 8, 0.07, 80
_IDENTITY_RIDGE = 0.5


@dataclass(frozen=True, eq=False)
class ToneNetwork:
    hidden: Floats
    """(m + 1, units): the weights of `ReferenceFrame.contrasts`, and an offset."""
    output: Floats
    """(units + 1,)."""

    @classmethod
    def learn(cls, contrasts: Floats, redness: Floats, people: Integers, filmed: Integers, seed: int) -> Self:
        """Train the network. `contrasts` has a row for each picture, then one for each `filmed` copy.

        `redness` is the logarithm of the skin's red channel, which the light's colour changes least. A
        picture's target is the mean redness of the person's other pictures. Its own redness would teach the
        network to estimate the light.
        """
        counts = np.bincount(people)[people]
        others = (np.bincount(people, redness)[people] - redness) / np.maximum(counts - 1, 1)
        weights = (counts - 1) / (counts + 1) / np.sqrt(counts)
        others, weights = (np.append(each, each[filmed]) for each in (others, weights))
        inputs, others, weights = (
            contrasts[weights > 0],
            others[weights > 0],
            weights[weights > 0] / weights.sum(),
        )
        others -= weights @ others
        mean, scales, spread = (
            weights @ inputs,
            inputs.std(axis=0) + 1e-3,
            np.sqrt(weights @ others**2) + 1e-6,
        )
        hidden, output = _fitted((inputs - mean) / scales, others / spread, weights, seed)
        hidden[:-1] /= scales[:, None]
        hidden[-1] -= mean @ hidden[:-1]
        output *= _RANGE * spread
        output[-1] += _USUAL_TONE
        return cls(hidden, output)

    def __call__(self, contrasts: Floats) -> Floats:
        units = np.maximum(contrasts @ self.hidden[:-1] + self.hidden[-1], 0)
        return np.clip(units @ self.output[:-1] + self.output[-1], *_TONES)


def tone_factors(model: LinearModel, coordinates: Floats, tones: Floats) -> Floats:
    """The tone's row of F, which predicts the tone where a mask hides the contrasts.

    The last factor affects the tone alone.
    """
    precision = model.woodbury.precision
    identities = np.linalg.solve(precision + np.eye(len(precision)), model.encode(coordinates)[:, :-1].T).T
    return np.append(regression(identities, tones - tones.mean(), _IDENTITY_RIDGE), _RESIDUAL_SPREAD)


def _fitted(inputs: Floats, outputs: Floats, weights: Floats, seed: int) -> tuple[Floats, Floats]:
    """The weights of a network with one ReLU layer, by weighted least squares with weight decay."""
    from scipy.optimize import minimize

    inputs = np.column_stack([inputs, np.ones(len(inputs))])
    hidden_size = inputs.shape[1] * _UNITS
    decay = np.full(hidden_size + _UNITS + 1, _DECAY)
    decay[hidden_size - _UNITS : hidden_size] = decay[-1] = 0

    def loss(parameters: Floats) -> tuple[float, Floats]:
        units, output = (
            np.maximum(inputs @ parameters[:hidden_size].reshape(-1, _UNITS), 0),
            parameters[hidden_size:],
        )
        errors = units @ output[:-1] + output[-1] - outputs
        weighted_errors = weights * errors
        gradients = (
            (inputs.T @ (np.outer(weighted_errors, output[:-1]) * (units > 0))).ravel(),
            weighted_errors @ units,
            [weighted_errors.sum()],
        )
        return (weighted_errors @ errors + decay @ parameters**2) / 2, np.concatenate(
            gradients
        ) + decay * parameters

    start = np.random.default_rng(seed).normal(0, 0.03, len(decay))
    parameters = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": _STEPS}).x
    return parameters[:hidden_size].reshape(-1, _UNITS), parameters[hidden_size:]
