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
"""The names of a linear model's stored arrays, in the order of the arguments of `LinearModel.of`."""


@dataclass(eq=False)
class FactorAnalyser(Estimator[LinearModel]):
    """The factor analyser `x = mean + F h + e`, with an identity h for each person and independent noise e.

    Parameters
    ----------
    n_identity : int, optional
        The length k of h. The default and the limit are the most that the data support.
    max_iter, tol, min_noise, random_state, normalise_length
        Keyword-only settings of the fit, described in the base class `Estimator` with the common attributes.

    Attributes
    ----------
    identity_factors_ : ndarray of shape (d, k)
        F, the directions in which people differ.
    noise_variance_ : ndarray of shape (d,)
        The variance of e.
    gains_ : ndarray of shape (k,)
        The signal-to-noise ratio of each dimension of h, in descending order.

    Examples
    --------
    >>> import numpy as np
    >>> from engine import FactorAnalyser
    >>> random = np.random.default_rng(0)
    >>> y = np.repeat(np.arange(40), 4)
    >>> X = random.normal(size=(40, 6))[y] + random.normal(scale=0.3, size=(160, 6))
    >>> FactorAnalyser(n_identity=3).fit(X, y).transform(X).shape
    (160, 3)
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
    """Probabilistic linear discriminant analysis: `x = mean + F h + G w + e`.

    The identity h is shared by a person's samples. The structured noise w and the independent noise e are new
    for every sample.

    Parameters
    ----------
    n_identity : int, optional
        The length k of h. The default and the limit are the most that the data support.
    n_noise : int, optional
        The length r of w. The default and the limit are the most that the data support.
    max_iter, tol, min_noise, random_state, normalise_length
        Keyword-only settings of the fit, described in the base class `Estimator` with the common attributes.

    Attributes
    ----------
    identity_factors_ : ndarray of shape (d, k)
        F, the directions in which people differ.
    noise_variance_ : ndarray of shape (d,)
        The variance of e.
    gains_ : ndarray of shape (k,)
        The signal-to-noise ratio of each dimension of h, in descending order.
    noise_factors_ : ndarray of shape (d, r)
        G, the directions in which one person's samples differ.

    Examples
    --------
    >>> import numpy as np
    >>> from engine import PLDA
    >>> random = np.random.default_rng(0)
    >>> y = np.repeat(np.arange(40), 4)
    >>> X = random.normal(size=(40, 6))[y] + random.normal(scale=0.3, size=(160, 6))
    >>> model = PLDA(n_noise=1).fit(X, y)
    >>> model.log_ratio(X[0], X[1]) > 0 > model.log_ratio(X[0], X[4])
    True
    """

    n_noise: int | None = None

    _whole_numbers: ClassVar[dict[str, int]] = {"n_identity": 1, "n_noise": 0}

    @property
    def noise_factors_(self) -> Floats:
        return self.model_.noise_factors

    def _start(self, data: Labelled, random: np.random.Generator) -> LinearModel:
        return linear_em.start(data, self.n_identity, self.n_noise, random)
