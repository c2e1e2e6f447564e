"""The regions of a face that are seen or hidden as a whole. Left and right are as in the picture."""

from collections.abc import Collection
from enum import IntEnum

import numpy as np

from engine.arrays import Floats
from engine.vision import scheme


class Region(IntEnum):
    LEFT_EYE = 0
    RIGHT_EYE = 1
    LEFT_CHEEK = 2
    RIGHT_CHEEK = 3
    FOREHEAD = 4
    NOSE = 5
    MOUTH = 6

    @property
    def mirrored(self) -> "Region":
        return Region(self ^ 1) if self < Region.FOREHEAD else self

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ")


def _lifted(brow: int, pupil: int) -> dict[int, float]:
    return {brow: 2.0, pupil: -1.0}


# Each corner is a landmark, or a weighted sum of some.
_LEFT_OUTLINES = {
    Region.LEFT_EYE: (21, 22, 23, 24, 37, 38, {1: 0.6, 38: 0.4}, 0),
    Region.LEFT_CHEEK: (0, {1: 0.6, 38: 0.4}, 38, 39, {48: 0.8, 3: 0.2}, 5, 4, 3, 2, 1),
}
_MIDDLE_OUTLINES = {
    Region.FOREHEAD: (21, 22, 23, 24, 37, 45, 18, 17, 16, 15, _lifted(16, 36), _lifted(22, 31)),
    Region.NOSE: (37, 38, 39, 40, 41, 42, 43, 44, 45),
    Region.MOUTH: (39, 40, 41, 42, 43, {54: 0.8, 11: 0.2}, 9, 8, 7, 6, 5, {48: 0.8, 3: 0.2}),
}


def outline(region: Region, points: Floats) -> Floats:
    """(corners, 2): the region on a face with these landmarks."""
    corners = (_LEFT_OUTLINES | _MIDDLE_OUTLINES).get(region)
    if corners is None:
        return outline(region.mirrored, points[list(scheme.MIRROR)])
    return scheme.mean_weights([each if isinstance(each, dict) else [each] for each in corners]) @ points


def in_words(regions: Collection[Region]) -> str:
    """The regions as a phrase, such as "the eyes, nose and left cheek"."""
    names = []
    for region in sorted(regions):
        if region == region.mirrored or region.mirrored not in regions:
            names.append(region.label)
        elif region < region.mirrored:
            names.append(f"{region.label.removeprefix('left ')}s")
    return "the " + " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def flagged(flags: np.ndarray) -> tuple[Region, ...]:
    return tuple(Region(index) for index in np.flatnonzero(flags).tolist())
