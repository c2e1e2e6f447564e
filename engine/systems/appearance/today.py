"""Drawing a person's current look with a model whose identity is only what stays the same for years."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from engine.arrays import Floats
from engine.models.liv.evidence import Statistics
from engine.models.liv.latent import Parts
from engine.models.liv.linear import LinearModel

HAIR_SPREAD = 0.15
"""The deviation of the hair factors in the model, as a share of their deviation in drawn pictures."""


@dataclass(frozen=True, eq=False)
class DrawnAsToday(LinearModel):
    """Scores as the plain PLDA does, but draws the current hair, beard and age as part of the identity."""

    noise_share: float = 1.0
    """The share of the noise variance that drawing still treats as noise."""
    hair: Floats | None = None
    """(k, m): the axes of h that describe the hair. Drawing widens their prior."""

    def turned(self, turn: Floats) -> Self:
        return replace(super().turned(turn), hair=None if self.hair is None else turn.T @ self.hair)

    def split(self, samples: Floats, pooled: Statistics) -> Parts:
        return super().split(samples, self._for_drawing(pooled))

    def draw_signal(self, pooled: Statistics, normals: Floats) -> Floats:
        return super().draw_signal(self._for_drawing(pooled), normals)

    def signal_variance(self, pooled: Statistics) -> Floats:
        return super().signal_variance(self._for_drawing(pooled))

    def _for_drawing(self, pooled: Statistics) -> Statistics:
        """The statistics with less noise and a wider prior on the hair.

        The wider prior is applied to the posterior mean only, by Woodbury's identity.
        """
        trusted = Statistics(pooled.precision / self.noise_share, pooled.linear / self.noise_share)
        if self.hair is None:
            return trusted
        covariance = trusted.covariance
        solved = covariance @ self.hair if covariance.ndim == 2 else covariance[:, None] * self.hair
        inner = np.eye(self.hair.shape[1]) / (1 - HAIR_SPREAD**2) - self.hair.T @ solved
        pull = self.hair @ np.linalg.solve(inner, trusted.linear @ solved)
        return replace(trusted, linear=trusted.linear + pull)
