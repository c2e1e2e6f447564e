"""What the six latent identity systems on pixels share: everything but the model."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.files.model_file import Arrays
from engine.models.labelled import check_people
from engine.models.latent import LatentModel
from engine.progress import Progress, Step
from engine.systems.generative import EvidenceMap, Observation, pooled, regional_ratios
from engine.systems.pixel_features import (
    BRIGHTNESS,
    LENGTH,
    USUAL_GREY_LEVEL,
    USUAL_LEVEL,
    pixel_values,
)
from engine.systems.scorer import RawScores, Scorer, TrainingSet, setting
from engine.vision.face import FaceImage
from engine.vision.registration import SQUARE, register

_REGION_SIZE = 10


def noise_floor(default: float) -> Any:
    text = "The least standard deviation of a pixel's noise, where 1 is black to white."
    return setting(default, text, 0.001, 1.0)


@dataclass(frozen=True)
class PixelSettings:
    iterations: int = setting(10, "The most rounds of EM.", 1, 1000)
    least_noise: float = noise_floor(0.04)
    seed: int = setting(0, "Chooses the point that training starts from.", 0)


def em_parameters(settings: PixelSettings) -> dict[str, Any]:
    return {
        "max_iter": settings.iterations,
        "min_noise": settings.least_noise**2,
        "random_state": settings.seed,
    }


def singles(**arrays: Floats) -> Arrays:
    return {name: array.astype(np.float32) for name, array in arrays.items()}


def doubles(arrays: Arrays, *names: str) -> list[Floats]:
    return [arrays[name].astype(np.float64) for name in names]


class PixelScorer(Scorer):
    """A description is the model's row for the face, then 1 if the face is grey and 0 if not."""

    def __init__(self, arrays: Arrays, settings: Any) -> None:
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise ValueError("it holds infinite values")
        if not (arrays["noise_variance"] > 0).all():
            raise ValueError("its noise variances are not all positive")
        self.model = self._build(arrays)
        self._knows_colour = bool(arrays["knows_colour"])
        self.model.statistics(np.zeros((1, LENGTH)))  # arrays of the wrong shape fail here, not at first use

    @classmethod
    @abstractmethod
    def _fit(cls, samples: Floats, people: Sequence[str], settings: Any, progress: Progress) -> Arrays:
        """The model's arrays, with `noise_variance` among them."""

    @abstractmethod
    def _build(self, arrays: Arrays) -> LatentModel: ...

    @classmethod
    def learn(cls, data: TrainingSet, settings: Any, progress: Progress) -> Arrays:
        check_people(len(set(data.people)), len(data.people))
        samples, knows_colour = np.empty((len(data.faces), LENGTH), np.float32), False
        for row, face in enumerate(data.faces):
            progress(Step("Registering faces", row, len(samples)))
            samples[row], _, grey = pixel_values(register(face, SQUARE))
            knows_colour |= not grey
        return {**cls._fit(samples, data.people, settings, progress), "knows_colour": np.array(knows_colour)}

    @cached_property
    def grey_model(self) -> LatentModel:
        return self.model.given(BRIGHTNESS)

    def average(self) -> Observation:
        level = USUAL_LEVEL if self._knows_colour else USUAL_GREY_LEVEL
        return Observation(self.model.mean, self.model, level, not self._knows_colour)

    def evidence_map(self, gallery: Observation, probe: Observation) -> EvidenceMap:
        return EvidenceMap(regional_ratios(gallery, probe, _REGION_SIZE), _REGION_SIZE, additive=False)

    def observe(self, face: FaceImage) -> Observation:
        values, level, grey = pixel_values(register(face, SQUARE), grey=not self._knows_colour)
        return Observation(values, self.grey_model if grey else self.model, level, grey)

    def describe(self, face: FaceImage) -> Floats:
        seen = self.observe(face)
        return np.append(seen.model.describe(seen.values[None]), seen.grey).astype(np.float32)

    def enrol(self, descriptions: Floats) -> Any:
        rows, grey = descriptions[:, :-1], descriptions[:, -1] > 0
        pools = [self.grey_model.pool(rows[grey])] if grey.any() else []
        return reduce(add, pools if grey.all() else [*pools, self.model.pool(rows[~grey])])

    def stack(self, templates: Sequence[Any]) -> Any:
        return self.model.crowd(templates)

    def score(self, people: Any, probe: Floats) -> RawScores:
        return RawScores(people.log_ratios(self.enrol(probe)))

    def log_evidence(self, descriptions: Floats) -> float:
        return self.enrol(descriptions).log_evidence

    def hypotheses(self, gallery: Sequence[FaceImage], probe: Sequence[FaceImage]) -> tuple[float, float]:
        known, claimed = (pooled([self.observe(face) for face in faces]) for faces in (gallery, probe))
        return (known + claimed).log_evidence, known.log_evidence + claimed.log_evidence

    def summarise(self, descriptions: Floats) -> Floats:
        """The mean frame, of those in colour or of those in grey, whichever are more."""
        grey = descriptions[:, -1] > 0
        return descriptions[grey == (grey.mean() > 0.5)].mean(axis=0, dtype=np.float64)
