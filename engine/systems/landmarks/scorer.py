"""`liv-landmarks`: PLDA on the texture around the landmarks, in the regions that show."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from threadpoolctl import threadpool_limits

from engine.arrays import Booleans, Floats
from engine.compact import CompactMatrices
from engine.files.model_file import DERIVED, Arrays
from engine.models.liv.evidence import StackedStatistics, Statistics
from engine.models.liv.linear import LinearModel
from engine.norms import unit_length
from engine.parallel import map_in_order
from engine.progress import Progress
from engine.systems.capabilities import (
    AdaptsToCondition,
    ComparesLikeness,
    FindsOcclusion,
    PoolsEvidence,
    SimulatesKin,
    WeighsParts,
)
from engine.systems.contract import RawScores, Scorer, TrainingSet
from engine.systems.landmarks.attribution import ClaimSide, part_terms
from engine.systems.landmarks.learning import PLAIN_AXES, LandmarkSettings, learn_arrays
from engine.systems.landmarks.occlusion import HIDDEN_SHARE, OcclusionDetector, occluded_shares
from engine.systems.landmarks.parts import TextureReader, coherence
from engine.systems.landmarks.stored import derived_arrays, with_derived
from engine.systems.landmarks.visible import Pattern, VisibleModels, best_pattern
from engine.systems.likeness import Likeness
from engine.systems.vectors import VectorLayout, mean_row
from engine.vision.face import FaceImage
from engine.vision.features.sites import PART_REGIONS, PARTS, SITES, SiteReader, to_parts
from engine.vision.quality import MOST_OCCLUDED, NEARLY_TOO_POOR, QualityFactor, loss_ramp
from engine.vision.regions import Region, flagged

_REGION_SHARES = (np.bincount(PART_REGIONS) / PARTS).astype(np.float32)
CONDITION_PRIOR = 4  # people vary this many times as much as conditions do
_BROAD_FACTORS = 32  # the leading factors of identity hold sex, age and ancestry
_KINSHIP = (1.0, 2.2)  # how far a family lies from the mean face, in standard deviations of people

# Print or glare over a face does not hide it, but raises its mean log odds of occlusion. The quality loss
# grows over this range.
_OVERLAY = -5.5, 0.0
_STRIPES = -2.3, -1.0  # the range of `coherence` over which the quality loss for stripes grows


class LandmarkFeatures(NamedTuple):
    """The features of a face, after its distance from the mean face was normalised."""

    linear: Floats
    """The linear term of the identity posterior, `F' C^-1 (x - mu)`."""
    base: Floats
    """The part of the log-likelihood that does not depend on the identity."""
    log_length: Floats
    """The log of the distance before normalisation. A plain or blurred face is near the mean."""
    spread: Floats
    """The log ratio that a clip's frames lose by differing from their mean. It is 0 for a picture."""
    visible: np.ndarray
    """(regions,): 1 if visible, and 0 if occluded."""
    log_noise: Floats
    """The log of the root mean square of the whitened features, which mostly measures noise."""
    texture_losses: Floats
    """As in `FaceParts`."""
    profile: Floats
    """The face's `Likeness.profile`. It is empty if the model has no likeness axes."""


class FaceParts(NamedTuple):
    parts: Floats
    """(PARTS, part_size)."""
    visible: Booleans
    """(regions,)."""
    texture_losses: Floats
    """(2,): the quality losses for an overlay, such as print or glare, and for stripes."""


class _Person(NamedTuple):
    statistics: Statistics
    as_one: Statistics
    """The same samples counted as one. Taken in one condition, they share most of their noise."""
    log_length: float
    spread: float
    seen: Booleans
    """(regions,): the regions that are visible in at least one sample."""
    profile: Floats


class _People(NamedTuple):
    stacked: StackedStatistics
    as_one: StackedStatistics
    log_lengths: Floats
    spreads: Floats
    seen: Floats
    """(m, regions): the share of the face in each region that was seen, or 0."""
    profiles: Floats


@dataclass(frozen=True, eq=False)
class LandmarkScorer(
    Scorer[_Person, _People],
    PoolsEvidence,
    AdaptsToCondition,
    FindsOcclusion,
    WeighsParts,
    ComparesLikeness,
    SimulatesKin,
):
    reader: TextureReader
    site_means: Floats
    site_directions: CompactMatrices
    """As in `SiteProjection`."""
    occlusions: OcclusionDetector
    models: VisibleModels
    stored_numbers: int
    axes: CompactMatrices | None
    """(1, whitened + plain, d): the projection onto the coordinates that `Likeness` takes."""

    summary = "PLDA on texture histograms around the landmarks. The default for decisions."
    Settings = LandmarkSettings
    takes_masks = True

    @classmethod
    def learn(cls, data: TrainingSet, settings: LandmarkSettings, progress: Progress) -> Arrays:
        return with_derived(learn_arrays(data, settings, progress))

    @classmethod
    def load(cls, arrays: Arrays, settings: LandmarkSettings) -> Self:
        derived = derived_arrays(arrays)
        frontal, basis, means, site_weights, region_weights = (
            np.asarray(arrays[name], np.float32)
            for name in ("frontal", "histogram_basis", "site_means", "site_weights", "region_weights")
        )
        return cls(
            TextureReader(SiteReader(frontal), basis),
            means,
            CompactMatrices.stored(derived, "sites"),
            OcclusionDetector(site_weights, region_weights),
            VisibleModels(arrays, derived),
            sum(x.size for name, x in arrays.items() if not name.startswith((DERIVED, "likeness_axes"))),
            CompactMatrices.stored(derived, "likeness") if "likeness_axes" in arrays else None,
        )

    def warm_up(self) -> None:
        self.models.warm_up()

    @property
    def model(self) -> LinearModel:
        return self.models.whole

    @property
    def parameter_count(self) -> int:
        return self.stored_numbers

    @cached_property
    def layout(self) -> VectorLayout[LandmarkFeatures]:
        return VectorLayout(
            LandmarkFeatures, self.models.plain.precision.shape, (), (), (), (len(Region),), (), (2,), (-1,)
        )

    @cached_property
    def _likeness(self) -> Likeness:
        assert self.axes is not None
        gains, plain = self.models.plain.precision, min(PLAIN_AXES, self.axes.shape[1] // 2)
        return Likeness(np.pad(gains, (0, self.axes.shape[1] - plain - len(gains))), len(gains), plain)

    def read(self, face: FaceImage) -> FaceParts:
        textures = self.reader.read(face)
        log_odds = self.occlusions.log_odds(textures)
        visible = log_odds < 0
        if face.hidden is not None:
            visible &= occluded_shares(face, face.hidden) < HIDDEN_SHARE
        departures = textures - self.site_means
        texture_losses = (
            loss_ramp(float(log_odds.sum()) / len(Region), *_OVERLAY),
            loss_ramp(coherence(departures), *_STRIPES),
        )
        parts = unit_length(to_parts(self.site_directions.times(departures).reshape(2, SITES, -1)))
        return FaceParts(parts, visible, np.minimum(texture_losses, NEARLY_TOO_POOR))

    def extract(self, face: FaceImage) -> Floats:
        return self.encode(self.read(face))

    def extract_all(self, faces: Sequence[FaceImage], stage: str, progress: Progress) -> list[Floats]:
        return self._encode_all(map_in_order(self.read, faces, stage, progress))

    def _encode_all(self, faces: Sequence[FaceParts]) -> list[Floats]:
        """Encode in order of occlusion pattern, since preparing a new pattern costs as much as ten faces."""
        order = sorted(range(len(faces)), key=lambda row: faces[row].visible.tobytes())
        with threadpool_limits(1):  # the products are small
            encoded = {row: self.encode(faces[row]) for row in order}
        return [encoded[row] for row in range(len(faces))]

    def encode(self, face: FaceParts) -> Floats:
        parts, visible, texture_losses = face
        encoder = self.models.encoder(visible.tobytes())
        linear, distance = encoder.encode(parts)
        length = encoder.length(linear)
        base = encoder.log_normaliser - distance / length**2 / 2
        profile = np.empty(0, np.float32)
        if self.axes is not None:
            centred = np.subtract(parts.ravel(), encoder.mean, dtype=np.float32) * encoder.stretch
            profile = self._likeness.profile(self.axes.times(centred))
        log_noise = math.log(max(distance, 1e-9) / encoder.shown) / 2
        fields = linear / length, base, math.log(length), 0.0, visible, log_noise, texture_losses, profile
        return self.layout.pack(LandmarkFeatures(*map(np.asarray, fields)))

    def hidden_regions(self, features: Floats) -> tuple[Region, ...]:
        return flagged(self.layout.unpack(features).visible < 0.5)

    def summarise(self, features: Floats) -> Floats:
        """The mean of the frames that have the clip's `best_pattern`.

        A mean has less noise than the single pictures of the calibration, which would raise impostors' scores
        too. Subtracting its `spread` makes it score as its frames do on average.
        """
        patterns = self._patterns(features)
        best = best_pattern(patterns)
        frames = features if len(set(patterns)) == 1 else features[[each == best for each in patterns]]
        summary = mean_row(frames).copy()
        mean = self.layout.unpack(summary)
        departures = self.layout.unpack(frames).linear - mean.linear
        mean.spread[...] -= self.models.encoder(best).own_terms(departures)
        return summary

    def pool(self, features: Floats) -> Statistics:
        return self._pooled(features, 1)

    def enrol(self, features: Floats) -> _Person:
        pooled, mean = self.pool(features), self.layout.unpack(mean_row(features))
        as_one = pooled if len(features) == 1 else self._pooled(features, len(features))
        seen = mean.visible > 0.5 / len(features)
        return _Person(pooled, as_one, float(mean.log_length), float(mean.spread), seen, mean.profile)

    def stack(self, templates: Sequence[_Person]) -> _People:
        statistics, as_one, log_lengths, spreads, seen, profiles = zip(*templates, strict=True)
        exact = StackedStatistics(statistics, np.float32)
        alike = all(person.as_one is person.statistics for person in templates)
        steady = exact if alike else StackedStatistics(as_one, np.float32)
        return _People(
            exact,
            steady,
            np.array(log_lengths),
            np.array(spreads),
            np.array(seen) * _REGION_SHARES,
            np.array(profiles),
        )

    def score(self, people: _People, probe: Floats) -> RawScores:
        person = self.enrol(probe)
        coverage = people.seen @ person.seen.astype(np.float32)
        exact = people.stacked.log_ratios(person.statistics)
        alike = people.as_one is people.stacked and len(probe) == 1
        steady = exact if alike else people.as_one.log_ratios(person.as_one)
        lengths, compared = people.log_lengths + person.log_length, coverage > 0
        spreads = people.spreads + person.spread
        if self.axes is None:
            # Without the other cues, a face near the mean must not be favoured.
            cues = lengths.clip(0)[:, None]
        else:
            hidden = 1 - people.seen.sum(axis=1), 1 - _REGION_SHARES @ person.seen
            nearness = self._likeness.cues(people.profiles, person.profile)
            cues = np.array([lengths, *nearness.T, np.minimum(*hidden), np.maximum(*hidden)]).T
        cues *= coverage[:, None]
        return RawScores((exact - spreads) * compared, coverage, cues, (steady - spreads) * compared)

    def texture_losses(self, face: FaceImage, embedding: Floats | None = None) -> dict[QualityFactor, float]:
        measured = self.read(face) if embedding is None else self.layout.unpack(embedding)
        overlay, stripes = measured.texture_losses.tolist()
        hidden = float(_REGION_SHARES @ (measured.visible < 0.5))
        return {
            QualityFactor.COVERED: max(overlay, loss_ramp(hidden, 0, MOST_OCCLUDED)),
            QualityFactor.PATTERNED: stripes,
        }

    def traits(self, features: Floats) -> Floats:
        fields = self.layout.unpack(features)
        return np.array([fields.log_length, fields.log_noise]).T

    def as_kin(
        self, people: Sequence[Sequence[FaceImage]], families: int, random: np.random.Generator
    ) -> list[list[Floats]]:
        measured, broad = (
            [[*map(self.read, faces)] for faces in people],
            self.model.identity_factors[:, :_BROAD_FACTORS],
        )
        offsets = (
            random.standard_normal((families, broad.shape[1]))
            @ broad.T
            * random.uniform(*_KINSHIP, (families, 1))
        )
        return [
            [
                np.array([self.encode(x._replace(parts=unit_length(x.parts + shared))) for x in faces])
                for faces in measured
            ]
            for shared in offsets.reshape(families, PARTS, -1).astype(np.float32)
        ]

    def without_condition(self, features: Floats, others: Floats) -> Floats:
        """Subtract the posterior mean of an offset in h that everybody in a condition shares."""
        shared = sum(self.pool(row[None]).posterior() for row in others) / (len(others) + CONDITION_PRIOR)
        gains = self.models.plain.precision
        offset = shared * (1 + 1 / np.maximum(gains, 1e-3))  # as it was before the prior shrank it
        moved = features.copy()
        for row in moved:
            precision = self.pool(row[None]).precision
            self.layout.unpack(row).linear[:] -= (
                precision * offset if precision.ndim == 1 else precision @ offset
            )
        return moved

    def part_ratios(
        self, sessions: Sequence[Sequence[FaceImage]], probe: Sequence[FaceImage]
    ) -> tuple[Floats, tuple[tuple[Region, ...], tuple[Region, ...]]]:
        sides = [
            [ClaimSide.of(self.models, [self.read(each)[:2] for each in frames]) for frames in side]
            for side in (sessions, [probe])
        ]
        enrolled_hidden, probe_hidden = (
            flagged(~np.any([sample.visible for sample in side], axis=0)) for side in sides
        )
        return part_terms(*sides), (enrolled_hidden, probe_hidden)

    def _pooled(self, features: Floats, count: int) -> Statistics:
        total = self.layout.unpack(np.add.reduce(features, dtype=np.float64) / count)
        return self.models.statistics(self._patterns(features), count, total.linear, float(total.base))

    def _patterns(self, features: Floats) -> list[Pattern]:
        flags = (self.layout.unpack(features).visible > 0.5).tobytes()
        return [flags[start : start + len(Region)] for start in range(0, len(flags), len(Region))]
