"""The base class of the latent identity systems on pixels. Each subclass supplies a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.models.liv.evidence import Pooled
from engine.models.liv.latent import Candidates, LatentModel
from engine.norms import unit_length
from engine.systems.capabilities import Generative, PoolsEvidence
from engine.systems.contract import RawScores, Scorer
from engine.systems.pixels.encoding import Encoding, OwnPrecisions, SharedPrecisions
from engine.systems.pixels.observation import EvidenceMap, Observation, regional_ratios
from engine.systems.pixels.observer import Observer
from engine.systems.pixels.values import USUAL_GREY_LEVEL, USUAL_LEVEL
from engine.vision.face import FaceImage

_REGION_SIZE = 10  # pixels: about an eye


class PixelTemplate(NamedTuple):
    pool: Pooled
    coverage: float
    identity_direction: Floats
    """The direction of the identity estimate, as a unit vector, or 0 if nothing was visible."""


class PixelTemplates(NamedTuple):
    stacked: Candidates[Any]
    coverages: Floats
    identity_directions: Floats


@dataclass(frozen=True, eq=False)
class PixelScorer(Scorer[PixelTemplate, PixelTemplates], PoolsEvidence, Generative):
    observer: Observer

    takes_masks = True
    features_version = 2

    @property
    def model(self) -> LatentModel[Any]:
        return self.observer.models.whole

    @property
    def parameter_count(self) -> int:
        return self.model.parameter_count

    def observe(self, face: FaceImage) -> Observation:
        return self.observer.observe(face)

    def average(self) -> Observation:
        grey = not self.observer.knows_colour
        return Observation(self.model.mean, self.model, USUAL_GREY_LEVEL if grey else USUAL_LEVEL, grey)

    def evidence_map(self, gallery: Observation, probe: Observation) -> EvidenceMap:
        return EvidenceMap(regional_ratios(gallery, probe, _REGION_SIZE), _REGION_SIZE, additive=False)

    def extract(self, face: FaceImage) -> Floats:
        return self._encoding.encode(self.observe(face))

    def pool(self, features: Floats) -> Pooled:
        return self._encoding.pool(features)

    def summarise(self, features: Floats) -> Floats:
        return self._encoding.summarise(features)

    def enrol(self, features: Floats) -> PixelTemplate:
        pool = self.pool(features)
        identity_direction = self.model.identity_direction(pool)
        return PixelTemplate(pool, self._encoding.coverage(features), unit_length(identity_direction))

    def stack(self, templates: Sequence[PixelTemplate]) -> PixelTemplates:
        return PixelTemplates(
            self.model.stacked([each.pool for each in templates]),
            np.array([each.coverage for each in templates]),
            np.array([each.identity_direction for each in templates]),
        )

    def score(self, people: PixelTemplates, probe: Floats) -> RawScores:
        """The raw ratios, with the cosine between the identity estimates as a cue.

        The cue helps with an unusual picture, which a Gaussian model rejects even for the right person.
        """
        claimed = self.enrol(probe)
        shared, length = people.coverages * claimed.coverage, len(claimed.identity_direction)
        cues = (
            people.identity_directions.reshape(-1, length) @ claimed.identity_direction[:, None]
            if length
            else None
        )
        return RawScores(np.where(shared > 0, people.stacked.log_ratios(claimed.pool), 0), shared, cues)

    @cached_property
    def _encoding(self) -> Encoding:
        searches = self.observer.occlusion or self.observer.registration
        return OwnPrecisions(self.model.draw_size) if searches else SharedPrecisions(self.observer.models)
