"""The Active Shape Model: local models propose, the shape space constrains, coarse to fine."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from enum import StrEnum
from functools import cache
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.errors import ModelError
from engine.files.locations import shipped_model
from engine.files.model_file import Arrays, ModelFile, read_model
from engine.vision.features import gradients
from engine.vision.landmarks import lbp_search
from engine.vision.landmarks.local_models import (
    WHOLE_FACE,
    FitAssessment,
    LocalFeatures,
    LocalNetwork,
    advance,
    assess,
)
from engine.vision.patches import FacePatches
from engine.vision.pose import Complex
from engine.vision.scheme import MIRROR, POINT_COUNT
from engine.vision.shape_space import ShapeSpace

_SURE_PRESENCE = 0.9
OUTLINE_MODES = 4
"""How many modes a full fit takes over from the previous frame. More would let errors build up."""
_FOLLOW_STAGES, _FOLLOW_MODES = slice(-3, None, 2), 12
_LONGEST_FOLLOW = 0.1  # pupil distances, beyond which the fine stages do not see
_SEARCH_MODES = (4, 10, 20)  # the search's proposals are noisy, so it frees the modes gradually
_SEARCH_ITERATIONS = 4


class Method(StrEnum):
    """The local models that move the landmarks."""

    REGRESSION = "regression"
    SEARCH = "search"

    @property
    def label(self) -> str:
        return {Method.REGRESSION: "Regression (most exact)", Method.SEARCH: "LBP search (as in the paper)"}[
            self
        ]


@dataclass(frozen=True, eq=False)
class Fit:
    shapes: tuple[Complex, ...]
    """The start, and the result of every iteration."""
    assessment: FitAssessment

    @property
    def shape(self) -> Complex:
        return self.shapes[-1]


class ShapeModel:
    """Fits 68 landmarks from a starting shape. Immutable, and safe to share between threads."""

    def __init__(self, file: ModelFile) -> None:
        self.file = file
        try:
            self.space, self.stages, self.fit_estimator, self._search_models = _unpacked(file.arrays)
        except (KeyError, TypeError, ValueError) as error:
            raise ModelError(
                f"This {file.kind} model holds no usable shape model ({error}). Choose or train another."
            ) from error

    @staticmethod
    @cache
    def shipped() -> "ShapeModel":
        return ShapeModel(read_model(shipped_model("shape"), "shape"))

    @property
    def refines(self) -> bool:
        """Whether the fine stages were trained to start from a finished fit. False for format 1 models."""
        return len(self.fit_estimator.offsets) > WHOLE_FACE

    def fit(
        self,
        patches: FacePatches,
        start: Complex,
        method: Method = Method.REGRESSION,
        pinned: Mapping[int, complex] | None = None,
    ) -> Fit:
        """Fit from `start`. Landmarks that are `pinned` stay where they are put, and pull the others."""
        shapes = [self._pinned(start, pinned)]
        steps = self._regress if method is Method.REGRESSION else self._search
        for shape in steps(patches, shapes):
            shapes.append(self._pinned(shape, pinned))
        return Fit(tuple(shapes), self._assessed(patches, shapes[-1]))

    def follow(self, patches: FacePatches, start: Complex) -> Fit | None:
        """A quick fit from the last frame's shape, or None if the face has moved too far for that."""
        pose, shapes = self.space.pose(start), [self.space.constrain(start, _FOLLOW_MODES)]
        for stage in self.stages[_FOLLOW_STAGES]:
            shapes.append(self._advanced(stage, patches, shapes[-1]))
            if np.abs(shapes[-1] - start).mean() > _LONGEST_FOLLOW * pose.scale:
                return None
        return Fit(tuple(shapes), self._assessed(patches, shapes[-1]))

    def polished(self, patches: FacePatches, fit: Fit) -> Fit:
        """Rerun the two finest stages on the face and its mirror image, and average to reduce the error."""
        plain, mirrored, flipped = fit.shape, _mirrored(fit.shape), patches.mirrored()
        for stage in self.stages[-2:]:
            plain, mirrored = self._advanced(stage, patches, plain), self._advanced(stage, flipped, mirrored)
        shape = (plain + _mirrored(mirrored)) / 2
        return Fit((*fit.shapes, shape), self._assessed(patches, shape))

    def _advanced(self, stage: LocalNetwork, patches: FacePatches, shape: Complex) -> Complex:
        return self.space.constrain(advance(stage, patches, self.space.pose(shape), shape))

    def _assessed(self, patches: FacePatches, shape: Complex) -> FitAssessment:
        """Assess a fit. Sensor noise lowers the presence, so a doubtful fit is assessed again, blurred."""
        pose = self.space.pose(shape)
        first = assess(self.fit_estimator, patches, pose, shape)
        if first.presence >= _SURE_PRESENCE:
            return first
        second = assess(self.fit_estimator, patches.softened(), pose, shape)
        return second._replace(appearance=first.appearance) if second.presence > first.presence else first

    def _regress(self, patches: FacePatches, shapes: Sequence[Complex]) -> Iterator[Complex]:
        for stage in self.stages:
            yield self._advanced(stage, patches, shapes[-1])

    def _search(self, patches: FacePatches, shapes: Sequence[Complex]) -> Iterator[Complex]:
        for resolution, models, modes in zip(
            lbp_search.RESOLUTIONS, self._search_models, _SEARCH_MODES, strict=True
        ):
            view = lbp_search.CodedView(patches, self.space.pose(shapes[-1]), resolution)
            for _ in range(_SEARCH_ITERATIONS):
                yield self.space.constrain(view.best_matches(shapes[-1], models), modes)

    def _pinned(self, shape: Complex, pinned: Mapping[int, complex] | None) -> Complex:
        if not pinned:
            return shape
        return self.space.pull(shape, np.array(list(pinned)), np.array(list(pinned.values()), complex))


def _mirrored(shape: Complex) -> Complex:
    return -shape[list(MIRROR)].conj()


def packed(
    space: ShapeSpace, stages: Sequence[LocalNetwork], fit_estimator: LocalNetwork, search_models: Floats
) -> Arrays:
    """The arrays of a model file: large ones in half precision. The fit estimator is stored as "judge"."""
    parts = {
        "space": space,
        "judge": fit_estimator,
        **{f"stage{index}": stage for index, stage in enumerate(stages)},
    }
    arrays = {"search": search_models}
    for name, part in parts.items():
        arrays |= _flattened(name, part)
    return {
        name: array.astype(np.float16 if array.size > 10_000 else np.float32)
        for name, array in arrays.items()
    }


def _flattened(name: str, part: Any) -> dict[str, Floats]:
    arrays: dict[str, Floats] = {}
    for field in fields(part):
        key, value = f"{name}.{field.name}", getattr(part, field.name)
        arrays |= _flattened(key, value) if isinstance(value, LocalFeatures) else {key: np.asarray(value)}
    return arrays


def _unpacked(arrays: Arrays) -> tuple[ShapeSpace, list[LocalNetwork], LocalNetwork, Floats]:
    def read(name: str, *shape: int, precision: type = np.float32) -> Floats:
        """An array of this shape, where -1 allows any length."""
        array: Floats = arrays[name].astype(precision, order="C", copy=False)
        if array.size == 0 or array.reshape(shape).shape != array.shape or not np.isfinite(array).all():
            raise ValueError(f"{name} is malformed")
        return array

    def features(name: str) -> LocalFeatures:
        bases = read(f"{name}.features.bases", POINT_COUNT, gradients.LENGTH, -1, precision=np.float16)
        resolution = float(read(f"{name}.features.resolution"))
        if not 4 <= resolution <= 256:
            raise ValueError(f"{name} has a resolution of {resolution}")
        means = read(f"{name}.features.means", POINT_COUNT * (bases.shape[2] + 2))
        return LocalFeatures(
            resolution, bases, means, int(arrays.get(f"{name}.features.linear", bases.shape[2]))
        )

    def network(name: str, *lengths: int) -> LocalNetwork:
        """Read a network whose number of outputs must be one of `lengths`."""
        inputs, offsets = features(name), read(f"{name}.offsets", -1)
        if len(offsets) not in lengths:
            raise ValueError(f"{name} has {len(offsets)} outputs")
        if f"{name}.hidden_weights" not in arrays:  # a plain linear map
            weights = read(f"{name}.weights", len(offsets), len(inputs.means))
            return LocalNetwork(
                inputs, weights, offsets, len(offsets), np.eye(len(offsets), dtype="f4"), 0 * offsets
            )
        hidden = read(f"{name}.hidden_weights", -1, len(inputs.means), precision=np.float16)
        first = hidden, read(f"{name}.hidden_offsets", len(hidden)), int(arrays.get(f"{name}.linear", 0))
        return LocalNetwork(inputs, *first, read(f"{name}.weights", len(offsets), len(hidden)), offsets)

    modes = read("space.modes", -1, 2 * POINT_COUNT)
    deviations, limit = read("space.deviations", len(modes)), float(read("space.limit"))
    space = ShapeSpace(read("space.mean", POINT_COUNT, 2), modes, deviations, limit)
    if deviations.min() <= 0 or space.mean.std() == 0:
        raise ValueError("its shape space is flat")
    stage_count = sum(name.startswith("stage") and name.endswith(".weights") for name in arrays)
    stages = [network(f"stage{index}", 2 * POINT_COUNT) for index in range(stage_count)]
    fit_estimator = network("judge", WHOLE_FACE, WHOLE_FACE + 2 * POINT_COUNT)
    search = read("search", len(lbp_search.RESOLUTIONS), POINT_COUNT, lbp_search.LENGTH)
    return space, stages, fit_estimator, search
