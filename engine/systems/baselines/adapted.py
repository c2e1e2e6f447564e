"""The base class of the systems whose client models are adapted from a world model."""

from abc import abstractmethod

import numpy as np

from engine.arrays import Floats
from engine.models.liv.evidence import Hypotheses
from engine.systems.capabilities import AdaptsClients
from engine.systems.contract import Many, One, RawScores, Scorer


class AdaptedScorer(Scorer[One, Many], AdaptsClients):
    """The raw score is log p(probe | client) - log p(probe | world). Hidden parts are marginalised out."""

    takes_masks = True

    @abstractmethod
    def _log_likelihoods(self, people: Many, probe: Floats) -> tuple[Floats, Floats]:
        """The probe's (1 + m,) log-likelihoods, under the world and then each person, and (m,) coverage."""

    def score(self, people: Many, probe: Floats) -> RawScores:
        logs, coverage = self._log_likelihoods(people, probe)
        return RawScores(np.where(coverage > 0, logs[1:] - logs[0], 0.0), coverage)

    def hypotheses(self, gallery: Floats, probe: Floats) -> Hypotheses:
        """The probe's log-likelihood under the client's model, and under the world's."""
        (world, client), (coverage,) = self._log_likelihoods(self.stack([self.enrol(gallery)]), probe)
        return Hypotheses(float(client if coverage > 0 else world), float(world))
