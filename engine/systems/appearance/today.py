"""Drawing a person as they are today, from a model of what stays the same for years."""

from dataclasses import dataclass

from engine.arrays import Floats
from engine.models.liv.evidence import Statistics
from engine.models.liv.latent import Parts
from engine.models.liv.linear import LinearModel


@dataclass(frozen=True, eq=False)
class DrawnAsToday(LinearModel):
    """Evidence is the PLDA's own. In pictures, only `noise_share` of the noise's variance is taken for noise.

    The rest, such as a beard or a year's age, is drawn with the person.
    """

    noise_share: float = 1.0

    def split(self, samples: Floats, pooled: Statistics) -> Parts:
        return super().split(samples, self._trusted(pooled))

    def draw_signal(self, pooled: Statistics, normals: Floats) -> Floats:
        return super().draw_signal(self._trusted(pooled), normals)

    def signal_variance(self, pooled: Statistics) -> Floats:
        return super().signal_variance(self._trusted(pooled))

    def _trusted(self, pooled: Statistics) -> Statistics:
        return Statistics(pooled.precision / self.noise_share, pooled.linear / self.noise_share)
