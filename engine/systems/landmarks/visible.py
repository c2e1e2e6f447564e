"""PLDA on the visible regions of a face. The hidden ones are integrated out.

An occluder also disturbs the textures of neighbouring regions, so each hidden region adds noise factors.
Without them, two strangers in the same mask would match on its edge.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property, reduce
from operator import add
from weakref import WeakValueDictionary

import numpy as np

from engine.arrays import Floats
from engine.files.model_file import Arrays
from engine.model_caches import weak_lru_cache
from engine.models.liv.evidence import Statistics
from engine.models.liv.linear import LinearModel
from engine.systems.landmarks.encoders import Encoder, OccludedEncoder, RegionSums, WholeEncoder
from engine.systems.landmarks.stored import stored_plda
from engine.vision.features.sites import PART_REGIONS, PARTS

Pattern = bytes
"""An occlusion pattern: one byte for each region, which is true if the region is visible."""
LEAST_SHOWN = 0.25  # of a clip's frames; a region that fewer show was probably misjudged in those


def best_pattern(frames: Sequence[Pattern]) -> Pattern:
    """The pattern with the most visible regions, among those that enough of a clip's frames have."""
    counts = Counter(frames)
    needed = min(LEAST_SHOWN * len(frames), max(counts.values()))
    return max(
        (each for each in counts if counts[each] >= needed), key=lambda each: (sum(each), counts[each])
    )


class VisibleModels:
    """The PLDA's encoder for each occlusion pattern, with a cache of the most recent."""

    def __init__(self, arrays: Arrays, derived: Arrays) -> None:
        """From the stored and derived arrays of a model file. `cover_factors` are (regions, d, r)."""
        self._arrays, self._turn, self._occlusion_factors = arrays, derived["turn"], arrays["cover_factors"]
        self._mean, self._variance = arrays["mean"].astype(np.float32), arrays["noise_variance"].astype(float)
        self.plain = WholeEncoder(self._mean, self._variance, derived)
        self.encoder = weak_lru_cache(self._encoder, 16)
        self._live_encoders = WeakValueDictionary[Pattern, Encoder]()
        self._single_precisions: dict[Pattern, Floats] = {}
        self._precisions = weak_lru_cache(self._precision, 64)

    @cached_property
    def whole(self) -> LinearModel:
        return stored_plda(self._arrays).turned(self._turn)

    def statistics(self, patterns: Sequence[Pattern], count: int, linear: Floats, base: float) -> Statistics:
        """The statistics of faces with these patterns, with their summed A divided by `count`."""
        precision = self._precisions(tuple(sorted(patterns)), count)
        encoder = self._live_encoders.get(patterns[0])
        root = encoder.root if encoder is not None and encoder.precision is precision else None
        return Statistics(precision, linear, base, root)

    def warm_up(self) -> None:
        """Compute the regions' sums, load LAPACK, and prepare each pattern with one hidden region."""
        for visible in ~np.eye(len(self._occlusion_factors), dtype=bool):
            self.encoder(visible.tobytes())

    @cached_property
    def _sums(self) -> RegionSums:
        identity = self._arrays["identity_factors"].astype(np.float32) @ self._turn.astype(np.float32)
        regions = np.repeat(PART_REGIONS, len(self._mean) // PARTS)
        noise = self._arrays["noise_factors"]
        return RegionSums(identity, noise, self._occlusion_factors, self._variance, regions)

    def _encoder(self, pattern: Pattern) -> Encoder:
        visible = np.frombuffer(pattern, bool)
        encoder = self.plain if all(pattern) else OccludedEncoder(self._mean, self._sums, visible)
        encoder.precision = self._single_precisions.setdefault(pattern, encoder.precision)
        self._live_encoders[pattern] = encoder
        return encoder

    def _single_precision(self, pattern: Pattern) -> Floats:
        if pattern not in self._single_precisions:
            self.encoder(pattern)
        return self._single_precisions[pattern]

    def _precision(self, patterns: tuple[Pattern, ...], count: int) -> Floats:
        """The summed A of some faces over `count`. People with the same patterns share the one array."""
        if len(set(patterns)) == 1:
            single = self._single_precision(patterns[0])
            return single if len(patterns) == count else single * (len(patterns) / count)
        return (
            reduce(
                add, (Statistics(self._single_precision(each), np.zeros(1)) for each in patterns)
            ).precision
            / count
        )
