"""EM for the tied model, on short vectors whose poses are known.

A few hundred people cannot settle every pose's F and noise freely. A conjugate prior draws each pose
towards one PLDA of all of them, and EM finds the most probable parameters.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Integers
from engine.models.em import run_em
from engine.models.liv.linear import LinearModel
from engine.models.liv.noise import LOG_TWO_PI
from engine.progress import Progress, silent


class PoseModel(NamedTuple):
    """One pose: `x = mean + factors @ h + noise`, where the noise has a full covariance."""

    mean: Floats
    factors: Floats
    covariance: Floats


@dataclass(frozen=True, eq=False)
class TiedLearner:
    samples: Floats
    """(n, q)."""
    person: Integers
    """(n,): counted from 0, like `pose`."""
    pose: Integers
    common: LinearModel
    """The PLDA that every pose starts from and is drawn towards."""
    factor_shrinkage: float
    """How many samples the common F is worth."""
    noise_shrinkage: float
    """How many samples the common noise is worth."""

    def fit(self, iterations: int, progress: Progress = silent) -> list[PoseModel]:
        """Each step reports the log-likelihood plus the log prior, which never falls."""
        common = self._common

        def expect(appearances: list[PoseModel]) -> tuple[float, tuple[Floats, Floats]]:
            evidence, means, covariances = self.expect(appearances)
            prior = sum(self._log_prior(each) - self._log_prior(common) for each in appearances)
            return evidence + prior, (means, covariances)

        def maximise(appearances: list[PoseModel], posterior: tuple[Floats, Floats]) -> list[PoseModel]:
            return [self._maximise(k, *posterior) for k in range(len(appearances))]

        start, stage = [common] * (int(self.pose.max()) + 1), "Learning the poses by EM"
        return run_em(start, expect, maximise, iterations, stage, progress, measure_last=True).model

    @property
    def _common(self) -> PoseModel:
        model = self.common
        noise = model.noise_factors @ model.noise_factors.T + np.diag(model.noise_variance)
        return PoseModel(model.mean, model.identity_factors, noise)

    def expect(self, appearances: list[PoseModel]) -> tuple[float, Floats, Floats]:
        """The log-likelihood given the poses, and each person's posterior mean and covariance of h."""
        people, size = int(self.person.max()) + 1, self.common.draw_size
        precision, linear, base = np.tile(np.eye(size), (people, 1, 1)), np.zeros((people, size)), 0.0
        for k, (mean, factors, covariance) in enumerate(appearances):
            centred, owners = self.samples[self.pose == k] - mean, self.person[self.pose == k]
            inverse = np.linalg.inv(covariance)
            precision += np.bincount(owners, minlength=people)[:, None, None] * (
                factors.T @ inverse @ factors
            )
            np.add.at(linear, owners, centred @ (inverse @ factors))
            normaliser = np.linalg.slogdet(covariance)[1] + len(mean) * LOG_TWO_PI
            base -= (np.vdot(centred @ inverse, centred) + len(centred) * normaliser) / 2
        covariances = np.linalg.inv(precision)
        means = (covariances @ linear[..., None])[..., 0]
        return (
            float(base + (np.vdot(means, linear) - np.linalg.slogdet(precision)[1].sum()) / 2),
            means,
            covariances,
        )

    def _maximise(self, k: int, means: Floats, covariances: Floats) -> PoseModel:
        """Regress the pose's samples on h."""
        common, owners = self._common, self.person[self.pose == k]
        samples, identities = self.samples[self.pose == k], means[owners]
        x, h = samples - samples.mean(axis=0), identities - identities.mean(axis=0)
        uncertainty = np.tensordot(np.bincount(owners, minlength=len(means)), covariances, 1)
        moments = h.T @ h + uncertainty + self.factor_shrinkage * np.eye(h.shape[1])
        factors = np.linalg.solve(moments, h.T @ x + self.factor_shrinkage * common.factors.T).T
        errors = x - h @ factors.T
        scatter = errors.T @ errors + factors @ uncertainty @ factors.T + self._prior_scatter(factors)
        mean = samples.mean(axis=0) - factors @ identities.mean(axis=0)
        return PoseModel(mean, factors, scatter / (len(samples) + self.noise_shrinkage))

    def _prior_scatter(self, factors: Floats) -> Floats:
        common = self._common
        apart = factors - common.factors
        return self.noise_shrinkage * common.covariance + self.factor_shrinkage * apart @ apart.T

    def _log_prior(self, appearance: PoseModel) -> float:
        distance = np.trace(np.linalg.solve(appearance.covariance, self._prior_scatter(appearance.factors)))
        return float(-(self.noise_shrinkage * np.linalg.slogdet(appearance.covariance)[1] + distance) / 2)
