"""The interface of a latent identity model whose parameters are known."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, Protocol, Self, TypeVar

import numpy as np
import scipy

from engine.arrays import Booleans, Floats, Integers
from engine.models.liv.evidence import Hypotheses, Pooled

LEAST_WEIGHT = 1e-12
"""The floor under a component's weight. Smaller values would slow products as denormal numbers."""
Pool = TypeVar("Pool", bound=Pooled)
Pool_contra = TypeVar("Pool_contra", contravariant=True)


class Parts(NamedTuple):
    """The most probable split of n samples of one person: `x = mean + signal + structured + residual`."""

    mean: Floats
    """(d,): the same for everybody."""
    signal: Floats
    """(d,): what this person's identity adds."""
    structured: Floats
    """(n, d): the correlated noise, G w. It is zero in models without G."""
    residual: Floats
    """(n, d): the independent noise e."""

    @classmethod
    def unstructured(cls, samples: Floats, mean: Floats, signal: Floats) -> "Parts":
        return cls(mean, signal, np.zeros(samples.shape), samples - mean - signal)


class Candidates(Protocol[Pool_contra]):
    """Many people's statistics, stacked for scoring against a probe."""

    def log_ratios(self, probe: Pool_contra) -> Floats: ...


@dataclass(frozen=True, eq=False)
class LatentModel(ABC, Generic[Pool]):
    """A model's immutable parameters. Samples are (n, d) arrays, and several always show one person.

    `encode` turns samples into rows, and `pool` turns rows into sufficient statistics. Statistics can be
    added, even if they come from models `given` different masks.
    """

    mean: Floats
    """(d,): the mean sample."""

    @abstractmethod
    def given(self, observed: Booleans) -> Self:
        """The same model with the features outside the (d,) mask integrated out, whatever their values."""

    @abstractmethod
    def encode(self, samples: Floats) -> Floats:
        """(n, s): the sufficient statistics of each sample, as a row."""

    @abstractmethod
    def pool(self, rows: Floats) -> Pool:
        """The `Pooled` statistics of (n, s) encoded samples. With no rows, they represent the prior."""

    @abstractmethod
    def stacked(self, people: Sequence[Pool]) -> Candidates[Pool]:
        """Arrange many people's pools for scoring."""

    @abstractmethod
    def identity(self, pooled: Pool) -> Floats:
        """The posterior mean of the identity variable, as a vector. Discrete parts give probabilities."""

    @property
    @abstractmethod
    def draw_size(self) -> int:
        """How many standard normal numbers `draw_signal` takes."""

    @abstractmethod
    def draw_signal(self, pooled: Pool, normals: Floats) -> Floats:
        """(d,): the signal of one identity drawn from the posterior."""

    def draw_signals(self, pooled: Pool, normals: Floats) -> Floats:
        """(n, d): `draw_signal` for each row of normals."""
        return np.array([self.draw_signal(pooled, row) for row in normals])

    @abstractmethod
    def draw_person(self, count: int, random: np.random.Generator) -> Parts:
        """The parts of `count` samples of a new person."""

    @abstractmethod
    def signal_variance(self, pooled: Pool) -> Floats:
        """(d,): the posterior variance of the signal."""

    @abstractmethod
    def split(self, samples: Floats, pooled: Pool) -> Parts:
        """The parts of samples, under the most probable identity given `pooled`, which includes them."""

    @abstractmethod
    def restricted(self, features: Integers) -> Self:
        """The model of these features alone, which takes samples of that length."""

    @abstractmethod
    def shifted(self, offset: Floats) -> Self:
        """The model of the same samples with a (d,) offset added."""

    @property
    @abstractmethod
    def parameter_count(self) -> int:
        """How many numbers were learned."""

    def identity_direction(self, pooled: Pool) -> Floats:
        """The identity as a vector from the mean, for cosine scoring. Empty if angles have no meaning."""
        return np.empty(0)

    def statistics(self, samples: Floats) -> Pool:
        return self.pool(self.encode(samples))

    @property
    def prior(self) -> Pool:
        return self.statistics(np.empty((0, len(self.mean))))

    def log_ratio(self, gallery: Floats, probe: Floats) -> float:
        return Hypotheses.of(self.statistics(gallery), self.statistics(probe)).log_ratio


def choose(log_probabilities: Floats, normals: Floats) -> Integers:
    """Draw a category along the last axis, using one standard normal number for each draw."""
    below = np.cumsum(np.exp(log_probabilities[..., :-1]), axis=-1)
    return (below < scipy.special.ndtr(normals)[..., None]).sum(axis=-1)
