"""Judging how light the skin is from contrasts within the face, as between it and the eyes' whites.

A small network does it. A linear rule takes hard light on a fair face for the shine of a dark one.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.arrays import Floats, Integers
from engine.models.liv.linear import LinearModel
from engine.systems.appearance.meanings import regression

NOISE_SPREAD = 0.16
"""Of the judged tone, between pictures of one person."""
_OWN_SPREAD = 0.2  # between people, beyond what the rest of h foretells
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
        """`contrasts` has a row for each training picture, then one for each that was `filmed` again.

        `redness` is the logarithm of the skin's red, which a lamp's colour changes least. A picture has to
        foretell that of the person's other pictures: its own would teach the network to read the light.
        """
        counts = np.bincount(people)[people]
        others = (np.bincount(people, redness)[people] - redness) / np.maximum(counts - 1, 1)
        trust = (counts - 1) / (counts + 1) / np.sqrt(counts)
        others, trust = (np.append(each, each[filmed]) for each in (others, trust))
        inputs, others, trust = contrasts[trust > 0], others[trust > 0], trust[trust > 0] / trust.sum()
        others -= trust @ others
        mean, scales, spread = trust @ inputs, inputs.std(axis=0) + 1e-3, np.sqrt(trust @ others**2) + 1e-6
        hidden, output = _fitted((inputs - mean) / scales, others / spread, trust, seed)
        hidden[:-1] /= scales[:, None]
        hidden[-1] -= mean @ hidden[:-1]
        output *= _RANGE * spread
        output[-1] += _USUAL_TONE
        return cls(hidden, output)

    def __call__(self, contrasts: Floats) -> Floats:
        units = np.maximum(contrasts @ self.hidden[:-1] + self.hidden[-1], 0)
        return np.clip(units @ self.output[:-1] + self.output[-1], *_TONES)


def tone_factors(model: LinearModel, coordinates: Floats, tones: Floats) -> Floats:
    """The tone's row of F. It stands in where a mask hides the contrasts. The last factor is its own."""
    precision = model.woodbury.precision
    identities = np.linalg.solve(precision + np.eye(len(precision)), model.encode(coordinates)[:, :-1].T).T
    return np.append(regression(identities, tones - tones.mean(), _IDENTITY_RIDGE), _OWN_SPREAD)


def _fitted(inputs: Floats, outputs: Floats, weights: Floats, seed: int) -> tuple[Floats, Floats]:
    """Rectified units, by weighted least squares with a decay of their weights."""
    from scipy.optimize import minimize

    inputs = np.column_stack([inputs, np.ones(len(inputs))])
    first = inputs.shape[1] * _UNITS
    decay = np.full(first + _UNITS + 1, _DECAY)
    decay[first - _UNITS : first] = decay[-1] = 0

    def loss(both: Floats) -> tuple[float, Floats]:
        units, output = np.maximum(inputs @ both[:first].reshape(-1, _UNITS), 0), both[first:]
        errors = units @ output[:-1] + output[-1] - outputs
        pull = weights * errors
        slopes = (inputs.T @ (np.outer(pull, output[:-1]) * (units > 0))).ravel(), pull @ units, [pull.sum()]
        return (pull @ errors + decay @ both**2) / 2, np.concatenate(slopes) + decay * both

    start = np.random.default_rng(seed).normal(0, 0.03, len(decay))
    both = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": _STEPS}).x
    return both[:first].reshape(-1, _UNITS), both[first:]
