"""The tied model: `x = mu_k + F_k h + G_k w + e` in pose k, with the same h in every pose.

Unlike a mixture's component, the pose belongs to the sample, so a person's evidence is a sum over
every assignment of poses to their samples.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import add
from typing import Self

import numpy as np
from scipy.special import softmax

from engine.arrays import Booleans, Floats, Integers
from engine.models.liv.evidence import StackedStatistics, Statistics
from engine.models.liv.latent import LatentModel, Parts, choose
from engine.models.liv.linear import LinearModel
from engine.models.liv.mixture import mixture_parameter_count

# The sum keeps the terms that are within this many nats of the largest, and no more than this many.
_NEGLIGIBLE = 25.0
_MOST_TERMS = 32


@dataclass(frozen=True, eq=False)
class TiedStatistics:
    """The statistics under each assignment of poses, the most probable first.

    Each term's `base` includes the log prior of its assignment.
    """

    terms: tuple[Statistics, ...]

    @classmethod
    def of(cls, terms: Sequence[Statistics]) -> Self:
        if len(terms) == 1:
            return cls(tuple(terms))
        ranked = sorted(terms, key=lambda term: -term.log_evidence)[:_MOST_TERMS]
        return cls(tuple(term for term in ranked if term.log_evidence > ranked[0].log_evidence - _NEGLIGIBLE))

    def __add__(self, other: "TiedStatistics") -> "TiedStatistics":
        return TiedStatistics.of([mine + theirs for mine in self.terms for theirs in other.terms])

    @cached_property
    def log_evidence(self) -> float:
        return float(np.logaddexp.reduce([term.log_evidence for term in self.terms]))

    @property
    def log_posterior(self) -> Floats:
        return np.array([term.log_evidence for term in self.terms]) - self.log_evidence

    def posterior(self) -> Floats:
        """The posterior mean of h."""
        return np.exp(self.log_posterior) @ np.array([term.posterior() for term in self.terms])


class StackedTiedStatistics:
    def __init__(self, people: Sequence[TiedStatistics]) -> None:
        self._stacked = StackedStatistics([term for person in people for term in person.terms])
        self._log_posterior = np.concatenate([np.empty(0), *(person.log_posterior for person in people)])
        self._starts = np.cumsum([0, *(len(person.terms) for person in people)])[:-1]

    def log_ratios(self, probe: TiedStatistics) -> Floats:
        """The log of the mean ratio, under each side's own posterior over poses."""
        within = np.column_stack([self._stacked.log_ratios(term) for term in probe.terms])
        terms = np.logaddexp.reduce(within + probe.log_posterior, axis=1) + self._log_posterior
        return np.logaddexp.reduceat(terms, self._starts)


@dataclass(frozen=True, eq=False)
class TiedModel(LatentModel[TiedStatistics]):
    """`mean` and every signal are those of the middle pose, which faces the camera."""

    log_weights: Floats
    components: tuple[LinearModel, ...]
    """The linear model of each pose."""

    @classmethod
    def of(cls, weights: Floats, poses: Sequence[LinearModel]) -> Self:
        return cls(poses[len(poses) // 2].mean, np.log(weights / weights.sum()), tuple(poses))

    @property
    def frontal(self) -> LinearModel:
        return self.components[len(self.components) // 2]

    def given(self, observed: Booleans) -> Self:
        return replace(self, components=tuple(pose.given(observed) for pose in self.components))

    def restricted(self, features: Integers) -> Self:
        poses = tuple(pose.restricted(features) for pose in self.components)
        return replace(self, mean=self.mean[features], components=poses)

    def shifted(self, offset: Floats) -> Self:
        return replace(
            self, mean=self.mean + offset, components=tuple(pose.shifted(offset) for pose in self.components)
        )

    def encode(self, samples: Floats) -> Floats:
        return np.hstack([pose.encode(samples) for pose in self.components])

    def _in_each_pose(self, encoded: Floats) -> list[Statistics]:
        rows = encoded.reshape(len(self.components), 1, -1)
        pools = (pose.pool(row) for pose, row in zip(self.components, rows, strict=True))
        return [replace(pool, base=pool.base + w) for pool, w in zip(pools, self.log_weights, strict=True)]

    def pose_posterior(self, encoded: Floats) -> Floats:
        """(poses,): the posterior over poses of one encoded sample, with the identity integrated out."""
        return softmax([term.log_evidence for term in self._in_each_pose(encoded)])

    def pool(self, rows: Floats) -> TiedStatistics:
        if not len(rows):
            return TiedStatistics((self.frontal.prior,))
        return reduce(add, (TiedStatistics.of(self._in_each_pose(row)) for row in rows))

    def stacked(self, people: Sequence[TiedStatistics]) -> StackedTiedStatistics:
        return StackedTiedStatistics(people)

    def identity(self, pooled: TiedStatistics) -> Floats:
        return pooled.posterior()

    def identity_direction(self, pooled: TiedStatistics) -> Floats:
        return pooled.posterior() @ self._whitening

    @cached_property
    def _whitening(self) -> Floats:
        return np.linalg.cholesky(self.frontal.woodbury.precision + np.eye(self.frontal.draw_size))

    @property
    def parameter_count(self) -> int:
        return mixture_parameter_count(self.components)

    @property
    def draw_size(self) -> int:
        return 1 + self.frontal.draw_size

    def draw_signal(self, pooled: TiedStatistics, normals: Floats) -> Floats:
        term = pooled.terms[int(choose(pooled.log_posterior, normals[0]))]
        return self.frontal.draw_signal(term, normals[1:])

    def draw_person(self, count: int, random: np.random.Generator) -> Parts:
        identity = random.standard_normal(self.frontal.draw_size)
        poses = random.choice(len(self.components), count, p=np.exp(self.log_weights))
        drawn = [
            self.components[k].draw_person(1, random)._replace(signal=self.components[k].signal(identity))
            for k in poses
        ]
        return _joined(self.mean, self.frontal.signal(identity), drawn)

    def signal_variance(self, pooled: TiedStatistics, pose: int | None = None) -> Floats:
        model, shares = self.frontal if pose is None else self.components[pose], np.exp(pooled.log_posterior)
        means = np.array([model.signal(term.posterior()) for term in pooled.terms])
        return shares @ ((means - shares @ means) ** 2 + [model.signal_variance(t) for t in pooled.terms])

    def split(self, samples: Floats, pooled: TiedStatistics) -> Parts:
        """The mean and the signal are those of the first sample's pose."""
        poses = [self.components[self.pose_posterior(row).argmax()] for row in self.encode(samples)]
        parts = [pose.split(x[None], pooled.terms[0]) for pose, x in zip(poses, samples, strict=True)]
        return _joined(parts[0].mean, parts[0].signal, parts)


def _joined(mean: Floats, signal: Floats, parts: Sequence[Parts]) -> Parts:
    """Join the parts of samples in several poses, counting the effect of pose as structured noise."""
    structured = [one.structured + one.mean + one.signal - mean - signal for one in parts]
    return Parts(mean, signal, np.vstack(structured), np.vstack([one.residual for one in parts]))
