"""The factor analyser and probabilistic linear discriminant analysis."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from engine.arrays import Floats
from engine.files.model_file import Arrays
from engine.models.liv import linear_em
from engine.models.liv.estimator import Estimator
from engine.models.liv.labelled import Labelled
from engine.models.liv.linear import LinearModel

LINEAR_ARRAYS = ("mean", "identity_factors", "noise_factors", "noise_variance")
"""In the order of `LinearModel.of`."""


@dataclass(eq=False)
class FactorAnalyser(Estimator[LinearModel]):
    """`x = mean + F h + e`: identity moves features together, and their noise is independent.

    `n_identity` is the length of h: by default, and at most, all that the data support. After `fit`:
    `identity_factors_` (d, k), `noise_variance_` (d,), and `gains_` (k,), the falling signal-to-noise ratios
    of h's dimensions.
    """

    n_identity: int | None = None

    _whole_numbers: ClassVar[dict[str, int]] = {"n_identity": 1}

    @property
    def identity_factors_(self) -> Floats:
        return self.model_.identity_factors

    @property
    def noise_variance_(self) -> Floats:
        return self.model_.noise_variance

    @property
    def gains_(self) -> Floats:
        return self.model_.gains

    def _arrays(self) -> Arrays:
        return {name: getattr(self.model_, name) for name in LINEAR_ARRAYS}

    def _restored(self, arrays: Arrays) -> LinearModel:
        return LinearModel.of(*(arrays[name] for name in LINEAR_ARRAYS))

    def _start(self, data: Labelled, random: np.random.Generator) -> LinearModel:
        return linear_em.start(data, self.n_identity, 0, random)

    def _expect(self, model: LinearModel, data: Labelled) -> tuple[Floats, linear_em.Posterior]:
        return linear_em.expect(model, data)

    def _maximise(self, model: LinearModel, posterior: linear_em.Posterior, data: Labelled) -> LinearModel:
        return linear_em.maximise(model, posterior, data, np.ones(len(data.counts)))


@dataclass(eq=False)
class PLDA(FactorAnalyser):
    """`x = mean + F h + G w + e`: the noise has directions too, with a new w for every sample.

    `n_noise` is the length of w, with the same default and limit. After `fit`, `noise_factors_` is (d, r).
    """

    n_noise: int | None = None

    _whole_numbers: ClassVar[dict[str, int]] = {"n_identity": 1, "n_noise": 0}

    @property
    def noise_factors_(self) -> Floats:
        return self.model_.noise_factors

    def _start(self, data: Labelled, random: np.random.Generator) -> LinearModel:
        return linear_em.start(data, self.n_identity, self.n_noise, random)
