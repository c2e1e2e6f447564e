"""The single-feature model with mean 0, for two measurements, as curves that can be drawn."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.models.liv.evidence import Statistics, diagonal_evidence
from engine.models.liv.noise import Noise


@dataclass(frozen=True)
class Lesson:
    """`x = f h + e`, where e has the standard deviation `sigma`."""

    f: float
    sigma: float

    def log_evidence(self, *measurements: Floats | float) -> Floats:
        """The log density of measurements of one person. The arguments broadcast."""
        variance, count = np.array(self.sigma**2), len(measurements)
        base = count * Noise(variance).log_normalisers - sum(np.square(x) for x in measurements) / (
            2 * variance
        )
        return base + diagonal_evidence(count * self.f**2 / variance, sum(measurements) * self.f / variance)

    def hypotheses(self, first: Floats | float, second: Floats | float) -> tuple[Floats, Floats]:
        """The joint log densities under "same person" and under "different people"."""
        return self.log_evidence(first, second), self.log_evidence(first) + self.log_evidence(second)

    def probability(self, first: float, second: float, prior: float) -> float:
        """The posterior of "same person"."""
        same, different = self.hypotheses(first, second)
        return float(np.exp(-np.logaddexp(0, different - same + np.log((1 - prior) / prior))))

    def second_given_first(self, first: float, second: Floats | float) -> tuple[Floats, Floats]:
        """The class-conditional view: the density of the second measurement under each hypothesis."""
        same, different = self.hypotheses(first, second)
        return np.exp(same - self.log_evidence(first)), np.exp(different - self.log_evidence(first))

    def identity_density(self, h: Floats, *measurements: float) -> Floats:
        """The posterior density of h, or the prior if there are no measurements."""
        gain = self.f / self.sigma**2
        statistics = Statistics(
            np.array([len(measurements) * self.f * gain]), np.array([sum(measurements) * gain])
        )
        return np.exp(
            Noise(statistics.covariance).log_normalisers
            - (h - statistics.posterior()) ** 2 / (2 * statistics.covariance)
        )

    def contours(self) -> tuple[Floats, Floats]:
        """Each hypothesis's ellipses at one and two standard deviations: (2, points), separated by NaN."""
        angles = np.append(np.linspace(0, 2 * np.pi, 121), np.nan)
        circles = np.hstack([radius * np.array([np.cos(angles), np.sin(angles)]) for radius in (1, 2)])
        noise = self.sigma**2 * np.eye(2)
        same, different = (
            np.linalg.cholesky(self.f**2 * shared + noise) for shared in (np.ones((2, 2)), np.eye(2))
        )
        return same @ circles, different @ circles
