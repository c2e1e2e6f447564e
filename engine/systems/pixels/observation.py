"""A face as a pixel model sees it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from operator import add
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from engine.arrays import Booleans, Floats, Integers
from engine.model_caches import cached_by_model
from engine.models.liv.evidence import Hypotheses
from engine.models.liv.latent import LatentModel
from engine.models.liv.nuisance import Marginal
from engine.systems.canvas import Canvas
from engine.systems.pixels.values import SHAPE, patch_grid

if TYPE_CHECKING:
    from engine.systems.pixels.lighting import Light
    from engine.systems.pixels.occlusion import Occlusion


@dataclass(frozen=True, eq=False)
class Observation:
    """`occlusion`, `light` and `over_motions` are hidden variables, each None unless a part infers it."""

    values: Floats
    """(LENGTH,)."""
    model: LatentModel[Any]
    """The model of this face: whatever is missing from it is integrated out."""
    level: Canvas
    """The canvas that turns values back into the picture's colours."""
    grey: bool
    hidden: Booleans | None = None
    """(70, 70): the pixels that are missing."""
    occlusion: "Occlusion | None" = None
    light: "Light | None" = None
    over_motions: Marginal | None = None
    """The sum over shifts, scales and rotations. `values` are the picture at the posterior's peak."""
    known: Any = field(default=None, kw_only=True)
    """The statistics, if they were already computed while observing the face."""

    @cached_property
    def statistics(self) -> Any:
        if self.known is not None:
            return self.known
        return self.over_motions.statistics if self.over_motions else self.model.statistics(self.values[None])


def pooled(observations: Sequence[Observation]) -> Any:
    """The summed identity statistics of one or more faces of a person."""
    return reduce(add, (observation.statistics for observation in observations))


class EvidenceMap(NamedTuple):
    ratios: Floats
    """(rows, columns): the raw log-likelihood ratio of each square of a grid."""
    cell: int
    """The width of a square in pixels."""
    additive: bool
    """Whether the squares add up to the ratio of the whole face. If not, each is a marginal ratio."""
    side: int = SHAPE[0]

    @property
    def by_pixel(self) -> Floats:
        """(side, side): the ratio of the square that each pixel lies in."""
        return self.ratios.repeat(self.cell, axis=0).repeat(self.cell, axis=1)[: self.side, : self.side]


def regional_ratios(gallery: Observation, probe: Observation, size: int) -> Floats:
    """The exact ratio of each square, with the rest of both faces integrated out."""
    first, second = (
        [model.statistics(seen.values[None, features]) for features, model in _regions(seen.model, size)]
        for seen in (gallery, probe)
    )
    ratios = [Hypotheses.of(*pair).log_ratio for pair in zip(first, second, strict=True)]
    return np.reshape(ratios, (-(-SHAPE[0] // size), -1))


@cached_by_model
def _regions(model: LatentModel[Any], size: int) -> list[tuple[Integers, LatentModel[Any]]]:
    grid = patch_grid(size)
    squares = (np.flatnonzero(grid == square) for square in range(grid.max() + 1))
    return [(features, model.restricted(features)) for features in squares]
