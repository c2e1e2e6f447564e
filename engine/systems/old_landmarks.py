"""The scorer for `liv-landmarks` models of format 1: PLDA on LBP histograms around 39 sites."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from typing import NamedTuple, Self

import cv2
import numpy as np

from engine.arrays import Booleans, Floats
from engine.files.model_file import Arrays
from engine.model_caches import weak_lru_cache
from engine.models.liv.evidence import StackedStatistics, Statistics
from engine.models.liv.linear import LinearModel
from engine.norms import unit_length
from engine.progress import Progress
from engine.systems.capabilities import AdaptsToCondition, PoolsEvidence
from engine.systems.contract import Option, RawScores, Scorer, TrainingSet
from engine.systems.landmarks.learning import LandmarkSettings
from engine.systems.landmarks.parts import SiteProjection
from engine.systems.landmarks.scorer import CONDITION_PRIOR, LandmarkScorer
from engine.systems.landmarks.stored import stored_plda
from engine.systems.landmarks.visible import LEAST_SHOWN
from engine.systems.vectors import VectorLayout
from engine.vision.face import FaceImage
from engine.vision.features.site_histograms import SIDE_SITES, SITES, site_histograms, site_positions
from engine.vision.features.sites import joined_views
from engine.vision.registration import SQUARE, transform_points, window_transform

PARTS = SITES + SIDE_SITES
_PART_REACH = 7.0  # pixels of the square window: the spread of what a part sees
_HIDDEN_SHARE = 0.3  # a part is hidden when this much of what it sees is occluded
# Occluders are larger than a part, so neighbours pool their evidence over this many pixels of the window.
_OCCLUDER_REACH = 6.0
_OCCLUSION_LOG_ODDS = -2.0  # the prior: most parts of most faces are visible


class _Person(NamedTuple):
    statistics: Statistics
    as_one: Statistics
    """The same samples counted as one. Taken in one condition, they share most of their noise."""
    seen: Booleans
    """(PARTS,): which parts some sample shows."""


class _People(NamedTuple):
    stacked: StackedStatistics
    as_one: StackedStatistics
    seen: Floats
    """(m, PARTS)."""


class PartFeatures(NamedTuple):
    values: Floats
    """(PARTS, part_size), 0 where hidden."""
    visible: np.ndarray
    """(PARTS,): 1 or 0."""


class _PartModels:
    """The PLDA with different parts integrated out. All sets of options share its caches."""

    def __init__(self, whole: LinearModel) -> None:
        self.whole, self.part_size = whole, len(whole.mean) // PARTS
        self.layout = VectorLayout(PartFeatures, (PARTS, self.part_size), (PARTS,))
        self._model_of = weak_lru_cache(self._restricted, 64)
        # On video, one face is the probe of several comparisons in a row.
        self._statistics_of = weak_lru_cache(self._statistics, 8)

    def pool(self, features: Floats) -> Statistics:
        return reduce(add, (self._statistics_of(row.tobytes()) for row in features.astype(np.float32)))

    def _statistics(self, features: bytes) -> Statistics:
        values, visible = self.layout.unpack(np.frombuffer(features, np.float32))
        return self._model_of((visible > 0.5).tobytes()).statistics(values.reshape(1, -1))

    def _restricted(self, visible: bytes) -> LinearModel:
        parts = np.frombuffer(visible, bool)
        return self.whole if parts.all() else self.whole.given(np.repeat(parts, self.part_size))


@dataclass(frozen=True, eq=False)
class LbpScorer(Scorer[_Person, _People], PoolsEvidence, AdaptsToCondition):
    code_basis: Floats
    """(scales, codes, components): the main ways in which a cell's histogram varies."""
    projection: SiteProjection
    cover_weights: Floats
    """(SITES, t + 1): the log-likelihood ratio for "occluded" is affine in a site's texture."""
    models: _PartModels
    stored_numbers: int
    infers_mask: bool = False

    summary = LandmarkScorer.summary
    Settings = LandmarkSettings
    takes_masks = True
    offered_options = (
        Option(
            "mask", "Find what is covered", "Infers which parts of the face are covered, and leaves them out."
        ),
    )

    @classmethod
    def learn(cls, data: TrainingSet, settings: LandmarkSettings, progress: Progress) -> Arrays:
        return LandmarkScorer.learn(data, settings, progress)

    @classmethod
    def load(cls, arrays: Arrays, settings: LandmarkSettings) -> Self:
        single = {name: array.astype(np.float32) for name, array in arrays.items()}
        projection = SiteProjection(single["site_means"], single["site_directions"])
        models = _PartModels(stored_plda(arrays, PARTS).diagonalised())
        count = sum(array.size for array in arrays.values())
        return cls(single["code_basis"], projection, single["cover_weights"], models, count)

    @property
    def model(self) -> LinearModel:
        return self.models.whole

    @property
    def parameter_count(self) -> int:
        return self.stored_numbers

    def with_options(self, options: frozenset[str]) -> Self:
        return replace(self, infers_mask="mask" in options)

    def extract(self, face: FaceImage) -> Floats:
        textures = (site_histograms(face) @ self.code_basis).reshape(2, SITES, -1)
        positions = transform_points(site_positions(face.points), window_transform(face, SQUARE))
        visible = np.ones(PARTS, bool)
        if face.hidden is not None:
            visible &= _to_parts(1.0 * _occluded_sites(positions, face.hidden)[..., None])[:, 0] == 0
        if self.infers_mask:
            visible &= self._occlusion_log_odds(_to_parts(positions), textures) < 0
        values = unit_length(_to_parts(self.projection.views(textures[None])))[0] * visible[:, None]
        return VectorLayout.pack(PartFeatures(values, visible))

    def summarise(self, features: Floats) -> Floats:
        """Each part's mean over the frames that show it. A part that few frames show stays hidden."""
        total, shown = self.models.layout.unpack(features.sum(axis=0))
        visible = shown >= LEAST_SHOWN * len(features)
        return VectorLayout.pack(PartFeatures(total * (visible / np.maximum(shown, 1))[:, None], visible))

    def pool(self, features: Floats) -> Statistics:
        return self.models.pool(features)

    def enrol(self, features: Floats) -> _Person:
        visible, pooled, count = (
            self.models.layout.unpack(features).visible > 0.5,
            self.pool(features),
            len(features),
        )
        as_one = pooled if count == 1 else Statistics(pooled.precision / count, pooled.linear / count)
        if count > 1 and visible.all():  # people with the same precision array are scored as one block
            as_one = replace(as_one, precision=self.model.precision(1))
        return _Person(pooled, as_one, visible.max(axis=0))

    def stack(self, templates: Sequence[_Person]) -> _People:
        seen = np.array([person.seen for person in templates], np.float32)
        exact = StackedStatistics([person.statistics for person in templates])
        alike = all(person.as_one is person.statistics for person in templates)
        return _People(
            exact, exact if alike else StackedStatistics([person.as_one for person in templates]), seen
        )

    def score(self, people: _People, probe: Floats) -> RawScores:
        person = self.enrol(probe)
        coverage = (people.seen @ person.seen.astype(np.float32)) / PARTS
        exact = people.stacked.log_ratios(person.statistics)
        alike = people.as_one is people.stacked and len(probe) == 1
        steady = exact if alike else people.as_one.log_ratios(person.as_one)
        return RawScores(exact * (coverage > 0), coverage, steady=steady * (coverage > 0))

    def without_condition(self, features: Floats, others: Floats) -> Floats:
        """Subtract the posterior mean of an offset that everybody in a condition shares."""
        other_values, shown = self.models.layout.unpack(others)
        centred = (other_values - self.model.mean.reshape(PARTS, -1)) * shown[..., None]
        offset = centred.sum(axis=0) / (shown.sum(axis=0) + CONDITION_PRIOR)[:, None]
        values, visible = self.models.layout.unpack(moved := features.copy())
        values -= offset * visible[..., None]
        return moved

    def _occlusion_log_odds(self, positions: Floats, textures: Floats) -> Floats:
        ratios = np.einsum("vst,st->vs", textures, self.cover_weights[:, :-1]) + self.cover_weights[:, -1]
        nearness = np.exp(-((positions[:, None] - positions) ** 2).sum(axis=-1) / (2 * _OCCLUDER_REACH**2))
        return nearness @ _to_parts(ratios[..., None])[:, 0] / nearness.sum(axis=1) + _OCCLUSION_LOG_ODDS


def _to_parts(views: Floats) -> Floats:
    return joined_views(views, SIDE_SITES)


def _occluded_sites(positions: Floats, hidden: Booleans) -> Booleans:
    """(2, SITES): which sites a (70, 70) mask hides. Beyond the window, its edge continues."""
    shares = cv2.GaussianBlur(hidden.astype(np.float32), (0, 0), _PART_REACH, borderType=cv2.BORDER_REPLICATE)
    x, y = np.rint(positions).clip(0, SQUARE.width - 1).astype(int).transpose(2, 0, 1)
    return shares[y, x] > _HIDDEN_SHARE
