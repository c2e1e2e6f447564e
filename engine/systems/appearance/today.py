"""Drawing a person as they are today, from a model of what stays the same for years."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from engine.arrays import Floats
from engine.models.liv.evidence import Statistics
from engine.models.liv.latent import Parts
from engine.models.liv.linear import LinearModel

HAIR_SPREAD = 0.15
"""Of the hair's factors in the model, against their spread in pictures."""


@dataclass(frozen=True, eq=False)
class DrawnAsToday(LinearModel):
    """Evidence is the PLDA's own. Pictures also give the person their hair, beard and age of today."""

    noise_share: float = 1.0
    """Of the noise's variance, which pictures take for noise."""
    hair: Floats | None = None
    """(k, m): the axes of h that hold the hair. Pictures widen their prior."""

    def turned(self, turn: Floats) -> Self:
        return replace(super().turned(turn), hair=None if self.hair is None else turn.T @ self.hair)

    def split(self, samples: Floats, pooled: Statistics) -> Parts:
        return super().split(samples, self._trusted(pooled))

    def draw_signal(self, pooled: Statistics, normals: Floats) -> Floats:
        return super().draw_signal(self._trusted(pooled), normals)

    def signal_variance(self, pooled: Statistics) -> Floats:
        return super().signal_variance(self._trusted(pooled))

    def _trusted(self, pooled: Statistics) -> Statistics:
        """The wider prior moves the posterior's mean, by Woodbury's identity, and leaves its spread."""
        trusted = Statistics(pooled.precision / self.noise_share, pooled.linear / self.noise_share)
        if self.hair is None:
            return trusted
        covariance = trusted.covariance
        solved = covariance @ self.hair if covariance.ndim == 2 else covariance[:, None] * self.hair
        inner = np.eye(self.hair.shape[1]) / (1 - HAIR_SPREAD**2) - self.hair.T @ solved
        pull = self.hair @ np.linalg.solve(inner, trusted.linear @ solved)
        return replace(trusted, linear=trusted.linear + pull)
