"""EM for the tied model, on short vectors whose poses are known.

A few hundred people are too few to estimate every pose's F and noise freely. A conjugate prior shrinks each
pose towards one PLDA of all poses, and EM finds the most probable parameters.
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
    """(n, q): the training vectors."""
    person: Integers
    """(n,): each sample's person, counted from 0."""
    pose: Integers
    """(n,): each sample's pose, counted from 0."""
    common: LinearModel
    """The PLDA that every pose starts from and is shrunk towards."""
    factor_shrinkage: float
    """The weight of the common F in the prior, in samples."""
    noise_shrinkage: float
    """The weight of the common noise covariance in the prior, in samples."""

    def fit(self, iterations: int, progress: Progress = silent) -> list[PoseModel]:
        """Each step reports the log-likelihood plus the log prior, which never falls."""
        common = self._common

        def expect(pose_models: list[PoseModel]) -> tuple[float, tuple[Floats, Floats]]:
            evidence, means, covariances = self.expect(pose_models)
            prior = sum(self._log_prior(pose) - self._log_prior(common) for pose in pose_models)
            return evidence + prior, (means, covariances)

        def maximise(pose_models: list[PoseModel], posterior: tuple[Floats, Floats]) -> list[PoseModel]:
            return [self._maximise(k, *posterior) for k in range(len(pose_models))]

        start, stage = [common] * (int(self.pose.max()) + 1), "Learning the poses by EM"
        return run_em(start, expect, maximise, iterations, stage, progress, measure_last=True).model

    @property
    def _common(self) -> PoseModel:
        model = self.common
        noise = model.noise_factors @ model.noise_factors.T + np.diag(model.noise_variance)
        return PoseModel(model.mean, model.identity_factors, noise)

    def expect(self, pose_models: list[PoseModel]) -> tuple[float, Floats, Floats]:
        """The log-likelihood given the poses, and each person's posterior mean and covariance of h."""
        people, size = int(self.person.max()) + 1, self.common.draw_size
        precision, linear, base = np.tile(np.eye(size), (people, 1, 1)), np.zeros((people, size)), 0.0
        for k, (mean, factors, covariance) in enumerate(pose_models):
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

    def _log_prior(self, pose_model: PoseModel) -> float:
        distance = np.trace(np.linalg.solve(pose_model.covariance, self._prior_scatter(pose_model.factors)))
        return float(-(self.noise_shrinkage * np.linalg.slogdet(pose_model.covariance)[1] + distance) / 2)
