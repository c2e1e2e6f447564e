"""PLDA on the regions that show. The hidden ones are integrated out.

What covers a region also reaches into its neighbours' textures. Each hidden region therefore adds noise
factors of its own, or two strangers in the same mask would match on its edge.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import add

import numpy as np
from scipy.linalg.blas import strmm

from engine.arrays import Booleans, Floats
from engine.models.liv.evidence import Statistics
from engine.models.liv.linear import LinearModel
from engine.remembering import remembering
from engine.vision.features.sites import PART_REGIONS, PARTS

Pattern = bytes
"""Which regions show, as the bytes of one boolean each."""
LEAST_SHOWN = 0.25  # of a clip's frames; a region that fewer show was probably misjudged in those


def best_pattern(frames: Sequence[Pattern]) -> Pattern:
    """That of a clip's frames which shows most, unless those frames are few."""
    counts = Counter(frames)
    needed = min(LEAST_SHOWN * len(frames), max(counts.values()))
    return max(
        (each for each in counts if counts[each] >= needed), key=lambda each: (sum(each), counts[each])
    )


@dataclass(frozen=True, eq=False)
class Encoder:
    """The model for one pattern, as a single product."""

    mean: Floats
    weights: Floats
    """The diagonal of S^-1, with 0 for what is hidden."""
    columns: Floats
    """(d, k + r): `C^-1 F`, then the directions along which the noise factors explain a sample."""
    precision: Floats
    log_normaliser: float

    @classmethod
    def of(cls, model: LinearModel) -> "Encoder":
        solved = model.woodbury
        arrays = (
            model.mean,
            model.span.noise.weights,
            model.identity_factors,
            model.noise_factors,
            solved.leak,
        )
        mean, weights, identity, noise, leak = (each.astype(np.float32) for each in arrays)
        root = np.linalg.cholesky(solved.noise_covariance).astype(np.float32)
        columns = np.hstack([identity - noise @ leak, strmm(1, root.T, noise.T).T])
        columns *= weights[:, None]
        return cls(mean, weights, columns, model.precision(1), solved.log_normaliser)

    def encode(self, parts: Floats) -> tuple[Floats, float]:
        """b and the squared distance `x' C^-1 x`, of one face's (PARTS, part_size) parts."""
        centred = parts.ravel() - self.mean
        linear, explained = np.split(centred @ self.columns, [len(self.precision)])
        return linear, float(centred**2 @ self.weights - explained @ explained)

    def pull(self, identity: Floats) -> Floats:
        """(d,): `C^-1 F h`."""
        return self.columns[:, : len(identity)] @ identity

    def length(self, linear: Floats) -> float:
        """How far a face is from the mean face in identity, against what the model expects."""
        expected = (self.precision if self.precision.ndim == 1 else np.diag(self.precision)).sum()
        return float(
            np.sqrt((linear @ Statistics(self.precision, linear).posterior() + 1e-9) / (expected + 1e-9))
        )

    def own_terms(self, linear: Floats) -> float:
        """The mean over (n, k) rows of the term in a pair's log ratio that is quadratic in one side's b."""
        return float(
            np.vdot(linear @ self._own_form if self._own_form.ndim == 2 else linear * self._own_form, linear)
        ) / len(linear)

    @cached_property
    def _own_form(self) -> Floats:
        alone = Statistics(self.precision, np.zeros(len(self.precision)))
        return (((alone + alone).covariance - alone.covariance) / 2).astype(np.float32)


class VisibleModels:
    """It remembers the patterns that it met last."""

    def __init__(self, whole: LinearModel, cover_factors: Floats) -> None:
        """`cover_factors` are (regions, d, r)."""
        self.whole, self._cover_factors = whole, cover_factors
        self.encoder = remembering(self._encoder, 12)
        self._singles: dict[Pattern, Floats] = {}
        self.precision = remembering(self._precision, 64)

    def given(self, pattern: Pattern) -> LinearModel:
        visible: Booleans = np.frombuffer(pattern, bool)
        if visible.all():
            return self.whole
        noise = np.hstack([self.whole.noise_factors, *self._cover_factors[~visible]])
        observed = np.repeat(visible[PART_REGIONS], len(self.whole.mean) // PARTS)
        return replace(self.whole, noise_factors=noise).given(observed)

    def _encoder(self, pattern: Pattern) -> Encoder:
        encoder = Encoder.of(self.given(pattern))
        self._singles.setdefault(pattern, encoder.precision)
        return encoder

    def _single(self, pattern: Pattern) -> Floats:
        if pattern not in self._singles:
            self.encoder(pattern)
        return self._singles[pattern]

    def _precision(self, patterns: tuple[Pattern, ...], count: int) -> Floats:
        """The summed A of some faces over `count`. People with the same patterns share the one array."""
        if len(set(patterns)) == 1:
            own = self._single(patterns[0])
            return own if len(patterns) == count else own * (len(patterns) / count)
        return (
            reduce(add, (Statistics(self._single(each), np.zeros(1)) for each in patterns)).precision / count
        )
