"""A low-resolution pixel model with identity marginalised out, for the occlusion and alignment searches."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from engine.arrays import Floats
from engine.models.liv.linear import LinearModel
from engine.systems.pixels.values import SHAPE

SIDE = 30
"""Three pixels for each square of the occlusion grid."""
_DIRECTIONS = 96  # a search's time grows with the square of this number
# Standard deviations of the noise floor and of exposure, each for brightness and the two colour differences,
# and of contrast. They are wide, since an occluder biases a picture's normalisation.
_LEAST_NOISE = np.array([0.02, 0.018, 0.018])
_EXPOSURE = np.array([0.2, 0.05, 0.05])
_CONTRAST = 0.4


def shrink(picture: Floats) -> Floats:
    """(70, 70, ...) to (SIDE, SIDE, ...), by averaging."""
    weights = cv2.resize(np.eye(SHAPE[0], dtype=np.float32), (SHAPE[0], SIDE), interpolation=cv2.INTER_AREA)
    rows = weights @ picture.reshape(SHAPE[0], -1).astype(np.float32)
    return (weights @ rows.reshape(SIDE, SHAPE[1], -1)).reshape(SIDE, SIDE, *picture.shape[2:])


@dataclass(frozen=True, eq=False)
class Sketch:
    """`(x - mean) / deviation = factors @ c + e`, with c and e standard normal. Grey has one channel."""

    mean: Floats
    """(SIDE, SIDE, channels)."""
    deviation: Floats
    factors: Floats
    """(SIDE, SIDE, channels, k): the model's leading directions, then changes of exposure and contrast."""

    @classmethod
    def of(cls, model: LinearModel, channels: int) -> Self:
        columns = np.hstack([model.identity_factors, model.noise_factors])
        small = shrink(model.span.expand(columns).reshape(*SHAPE, -1))[:, :, :channels]
        flat = small.reshape(-1, small.shape[-1]).astype(np.float64)
        leading = small @ np.linalg.eigh(flat.T @ flat)[1][:, : -_DIRECTIONS - 1 : -1]
        left_out = (small**2).sum(axis=-1) - (leading**2).sum(axis=-1)
        deviation = np.sqrt(left_out.clip(0) + _LEAST_NOISE[:channels] ** 2)
        mean = shrink(model.mean.reshape(SHAPE))[..., :channels]
        exposure = np.broadcast_to(np.diag(_EXPOSURE[:channels]), (*mean.shape, channels))
        contrast = _CONTRAST * (mean - mean.mean(axis=(0, 1)))[..., None]
        return cls(mean, deviation, np.concatenate([leading, exposure, contrast], -1) / deviation[..., None])

    @property
    def channels(self) -> int:
        return self.mean.shape[2]


class Sketches(dict[bool, Sketch]):
    """A model's sketch, by whether it is for grey pictures. Each is made at first use."""

    def __init__(self, model: LinearModel) -> None:
        self._model = model

    def __missing__(self, grey: bool) -> Sketch:
        return self.setdefault(grey, Sketch.of(self._model, 1 if grey else 3))
