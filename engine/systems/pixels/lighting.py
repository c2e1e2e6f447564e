"""Light as a hidden variable: `picture + dark = exp(basis @ a) * evenly lit face`, pixel by pixel.

The basis is fixed: spherical harmonics of a generic head's normals up to order 2, and low-frequency cosines.
"""

from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np

from engine.arrays import Booleans, Floats, Pixels
from engine.systems.pixels.values import SHAPE, USUAL_LEVEL, colour_channels
from engine.vision.head import Lamp, head_normals

_COSINE_ORDER = 5  # higher orders would remove facial features with the light
_DARK = 1.0  # one level, so that black has a logarithm
# The prior of each coefficient is this much wider than a pixel's noise: it matters only under a mask.
_PRIOR_BREADTH = 0.5
_RESIDUAL_LIGHT = 0.1  # the standard deviation of the error in each estimated coefficient
# How far people differ along each column of the basis under one light.
_COMPLEXION = 0.15


@cache
def light_basis() -> Floats:
    """(4900, p): orthogonal columns with a mean square of 1, of which the first is all ones."""
    x, y, z = head_normals().reshape(-1, 3).T
    harmonics = [x, y, z, x * y, x * z, y * z, x**2 - y**2, z**2]
    waves = np.cos(np.outer(np.arange(_COSINE_ORDER), (np.arange(SHAPE[0]) + 0.5) * np.pi / SHAPE[0]))
    orders = [(a, b) for a, b in product(range(_COSINE_ORDER), repeat=2) if a**2 + b**2 < _COSINE_ORDER**2]
    cosines = [np.outer(waves[down], waves[across]).ravel() for down, across in orders]
    columns = np.linalg.qr(np.column_stack([*cosines, *harmonics]))[0]
    return columns / columns[0, 0]


@dataclass(frozen=True, eq=False)
class Light:
    picture: Pixels
    coefficients: Floats
    """(p,): the coefficients a of the light, estimated under a flat prior."""
    evened: Floats
    """(70, 70, 3): the face in RGB with this light taken off, the same under any light of the basis."""

    @property
    def shading(self) -> Floats:
        """(70, 70): the light on each pixel, where 1 is its geometric mean over the face.

        It uses the prior of real lamps, so that little of the person's shape and complexion counts as light.
        """
        prior = np.cov(_lamps()[1][:, 1:].T)
        noisy = prior + _COMPLEXION**2 * np.eye(len(prior))
        likely = prior @ np.linalg.solve(noisy, self.coefficients[1:])
        return np.exp(light_basis()[:, 1:] @ likely).reshape(SHAPE[:2])

    @property
    def unlit(self) -> Floats:
        """The picture without `shading`. It keeps its exposure, which cannot be told from the skin's tone."""
        return (self.picture + _DARK) / self.shading[..., None]

    @property
    def evened_as_exposed(self) -> Floats:
        basis = light_basis()
        return (self.picture + _DARK) * np.exp(-basis[:, 1:] @ self.coefficients[1:]).reshape(*SHAPE[:2], 1)

    @property
    def lamp(self) -> Lamp:
        """The single lamp whose light on the generic head is nearest."""
        lamps, coefficients = _lamps()
        return lamps[int(((coefficients - self.coefficients)[:, 1:] ** 2).sum(axis=1).argmin())]

    def relit(self, lamp: Lamp) -> Floats:
        shading = lamp.shading(head_normals())
        return self.unlit * (shading / max(float(np.percentile(shading, 85)), 0.5))[..., None]


@dataclass(frozen=True, eq=False)
class Lighting:
    """The part of a pixel system that takes the light off a face."""

    mean_face: Floats

    def estimate(self, picture: Pixels, hidden: Booleans | None = None) -> Light:
        """The light that best turns the mean face into the visible part of a registered picture."""
        basis = light_basis()
        usual = colour_channels(USUAL_LEVEL.picture(self.mean_face))[..., 0].clip(0.05)
        ratio = np.log((colour_channels(picture)[..., 0] + _DARK / 255) / usual).ravel()
        if hidden is None:
            coefficients = ratio @ basis / len(basis)
        else:
            seen = ~hidden.ravel()
            ridge = np.diag([1e-6, *[_PRIOR_BREADTH**-2] * (basis.shape[1] - 1)])
            coefficients = np.linalg.solve(basis[seen].T @ basis[seen] + ridge, ratio[seen] @ basis[seen])
        evened = (picture + _DARK) * np.exp(-basis @ coefficients).reshape(*SHAPE[:2], 1)
        return Light(picture, coefficients, evened.clip(0, 255))


def light_gradients(mean_face: Floats) -> Floats:
    """(p, LENGTH): the change in the mean face for one standard deviation of error in each coefficient."""
    changes = light_basis().T[..., None] * mean_face.reshape(-1, SHAPE[2])
    return _RESIDUAL_LIGHT * changes.reshape(len(changes), -1)


@cache
def _lamps() -> tuple[list[Lamp], Floats]:
    grid = product(range(-100, 101, 10), range(-60, 61, 10), (0.04, 0.1, 0.2, 0.35, 0.5, 0.7, 0.85))
    lamps = [Lamp(0, 0, 1), *(Lamp(*values) for values in grid)]
    normals, basis = head_normals()[1::2, 1::2], light_basis().reshape(*SHAPE[:2], -1)[1::2, 1::2]
    logs = np.log([lamp.shading(normals).ravel() for lamp in lamps])
    return lamps, logs @ np.linalg.pinv(basis.reshape(logs.shape[1], -1)).T
