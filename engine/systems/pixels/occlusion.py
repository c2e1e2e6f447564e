"""Finding what occludes a face, on a grid of 10 x 10 squares."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from scipy.ndimage import binary_dilation, binary_opening
from scipy.special import logsumexp

from engine.arrays import Booleans, Floats, Pixels
from engine.models.liv.occlusion import OcclusionModel
from engine.systems.pixels.sketch import SIDE, Sketch, Sketches, shrink
from engine.systems.pixels.values import MIDDLE, SHAPE, colour_channels

GRID = 10
# The prior's costs of area, edge and onset, by the number of channels. Grey pictures say less.
_COSTS = {1: (-2.0, 4.0, 60.0), 3: (-3.0, 7.0, 120.0)}
# An occluder's square is a colour, a slope and grain. These are standard deviations, for each channel.
_COLOUR = np.array([0.7, 0.25, 0.25])
_SLOPE = np.array([0.02, 0.004, 0.004])
_GRAIN = np.array([0.025, 0.018, 0.018])
_ROUGHNESS = (1.5, 4.0, 11.0)  # multiples of slope and grain: plastic, cloth, and hair or fingers
_CONTRASTS = (0.85, 1.3)  # an occluder biases the contrast normalisation, so two contrasts are tried
# The deviation of brightness within the dark and the light class, for a typical face and for a blank one.
_USUAL_SPREAD, _LEAST_SPREAD = 0.078, 0.006
# An occluder's outline is traced if its colour is `_UNLIKE_SKIN` from the skin's, it covers `_LEAST_BLOT` of
# the window, and `_ONE_COLOUR` of it has that colour. A square stays wholly hidden if more than `_MOSTLY` of
# it is inside the outline.
_UNLIKE_SKIN, _LEAST_BLOT, _ONE_COLOUR, _MOSTLY = 0.25, 0.12, 0.7, 0.55


def squares(picture: np.ndarray) -> np.ndarray:
    """(side, side, ...) to (GRID * GRID, pixels of a square, ...)."""
    size, rest = len(picture) // GRID, picture.shape[2:]
    return picture.reshape(GRID, size, GRID, size, *rest).swapaxes(1, 2).reshape(GRID**2, size**2, *rest)


def by_pixel(regions: np.ndarray) -> np.ndarray:
    """One value for each square, expanded to (70, 70)."""
    size = SHAPE[0] // GRID
    return regions.reshape(GRID, GRID).repeat(size, axis=0).repeat(size, axis=1)


def _levelled(channels: Floats, known: Booleans) -> Floats:
    """A (70, 70, channels) face minus its median, at the usual contrast, with 0 in the `known` squares.

    An occluder much darker or brighter than the skin would inflate the standard deviation. So the pixels are
    split into two classes of brightness by Otsu's criterion, and the deviation within the classes is used.
    """
    unknown = ~by_pixel(known)
    used = channels[unknown & MIDDLE if (unknown & MIDDLE).any() else unknown]
    brightness = np.sort(used[:, 0] - used[:, 0].mean())
    darker = np.arange(1, len(brightness))
    between = (np.cumsum(brightness)[:-1] ** 2 / (darker * darker[::-1])).max()
    spread = np.sqrt(max(brightness.var() - between, _LEAST_SPREAD**2))
    return (channels - np.median(channels[unknown], axis=0)) * unknown[..., None] * (_USUAL_SPREAD / spread)


def _outline(face: Floats, occluded: Booleans) -> Booleans:
    """(70, 70): the occluded squares, with a large occluder's rim traced by its colour where that is plain.

    Squares are too coarse at the rim: they hide good pixels, or leave a strip that is mistaken for brows.
    """
    inside = by_pixel(occluded)
    if not _LEAST_BLOT < occluded.mean() < 1:
        return inside
    face = face - np.median(face[~inside], axis=0)
    unlikeness = np.linalg.norm(face[inside], axis=1)
    colour = np.median(face[inside][unlikeness >= np.median(unlikeness)], axis=0)
    distance = np.linalg.norm(colour)
    alike = np.linalg.norm(face - colour, axis=2) < distance / 3
    enough = max(_LEAST_BLOT * alike.size, _ONE_COLOUR * np.count_nonzero(unlikeness > distance / 2))
    if distance < _UNLIKE_SKIN or np.count_nonzero(alike & inside) < enough:
        return inside
    blot = binary_dilation(binary_opening(alike & by_pixel(_grown(occluded))), iterations=2)
    shares = squares(blot).mean(axis=1)
    return blot | by_pixel(occluded & ((shares > _MOSTLY) | ~_grown(shares > 0)))


def _grown(regions: Booleans) -> Booleans:
    return binary_dilation(regions.reshape(GRID, GRID)).ravel()


class Occlusion(NamedTuple):
    probability: Floats
    """(70, 70): the probability that each pixel's square is occluded, given the other squares' states."""
    hidden: Booleans
    """(70, 70): what to leave out, the given mask included."""


class _Material(NamedTuple):
    whitening: Floats
    """(channels, pixels, pixels)."""
    log_normaliser: float


class _ContrastFit(NamedTuple):
    """A face at one contrast, and the rectangle that explains it best."""

    sample: Floats
    occluder: Floats
    start: Booleans
    log_joint: float


class OcclusionSearch:
    """The part of a pixel system that finds what is in front of a face."""

    def __init__(self, sketches: Sketches) -> None:
        self._finder = cache(lambda grey: _Finder(sketches[grey]))

    def find(self, picture: Pixels, hidden: Booleans | None, grey: bool) -> Occlusion:
        return self._finder(grey).find(picture, hidden)


@dataclass(frozen=True, eq=False)
class _Finder:
    sketch: Sketch

    def find(self, picture: Pixels, hidden: Booleans | None) -> Occlusion:
        """The occlusion of a registered face. Squares that `hidden` touches take no part in the search."""
        given_mask = np.zeros(SHAPE[:2], bool) if hidden is None else hidden
        known = np.count_nonzero(squares(given_mask), axis=1) > 0
        if known.all():
            return Occlusion(given_mask * 1.0, given_mask)
        face = _levelled(colour_channels(picture)[..., : self.sketch.channels], known)
        small = shrink(face)
        occluder = self._occluder_density(small)
        fits = [self._fit_at_contrast(small, occluder, known, contrast) for contrast in _CONTRASTS]
        best = max(fits, key=lambda fit: fit.log_joint)
        inferred = self._model.infer(best.sample, best.occluder, known, best.start)
        probability = np.where(by_pixel(known), given_mask, by_pixel(inferred.probability))
        return Occlusion(probability, given_mask | _outline(face, inferred.occluded & ~known))

    def _fit_at_contrast(
        self, small: Floats, occluder: Floats, known: Booleans, contrast: float
    ) -> _ContrastFit:
        """The best occluding rectangle with the face scaled by `contrast`.

        The Jacobian of the scaling is included, so that the occluder's density does not depend on it.
        """
        sketch = self.sketch
        sample = squares((contrast * small + self._usual - sketch.mean) / sketch.deviation).reshape(
            GRID**2, -1
        )
        log_jacobian = sample.shape[1] * np.log(contrast)
        occluder = np.where(known, 0, occluder - log_jacobian)
        start, log_joint = self._model.best_rectangle(sample, occluder, known)
        return _ContrastFit(sample, occluder, start, log_joint + np.count_nonzero(~known) * log_jacobian)

    @cached_property
    def _usual(self) -> Floats:
        return self.sketch.mean.mean(axis=(0, 1))

    @cached_property
    def _model(self) -> OcclusionModel:
        factors = squares(self.sketch.factors).astype(np.float32)
        costs = _COSTS[self.sketch.channels]
        return OcclusionModel(factors.reshape(GRID**2, -1, factors.shape[-1]), (GRID, GRID), *costs)

    @cached_property
    def _materials(self) -> list[_Material]:
        places = np.indices((SIDE // GRID,) * 2).reshape(2, -1) - (SIDE // GRID - 1) / 2
        colour, slope, grain = (
            each[: self.sketch.channels, None, None] ** 2 for each in (_COLOUR, _SLOPE, _GRAIN)
        )
        texture = slope * (places.T @ places) + grain * np.eye(places.shape[1])
        roots = [np.linalg.cholesky(colour + roughness**2 * texture) for roughness in _ROUGHNESS]
        return [_Material(np.linalg.inv(root), -np.linalg.slogdet(root)[1].sum()) for root in roots]

    def _occluder_density(self, small: Floats) -> Floats:
        """(regions,): each square's log density as a smooth or a rough occluder, in the sketch's units."""
        centred = squares(small).T
        densities = [
            each.log_normaliser - ((each.whitening @ centred) ** 2).sum(axis=(0, 1)) / 2
            for each in self._materials
        ]
        units = squares(np.log(self.sketch.deviation)).sum(axis=(1, 2))
        return logsumexp(densities, axis=0) - np.log(len(densities)) + units
