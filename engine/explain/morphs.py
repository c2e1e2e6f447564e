"""The morphs from one person to another, and the range of weights that is accepted as both people."""

from functools import lru_cache

import numpy as np

from engine.arrays import Floats
from engine.vision.face import FaceImage
from engine.vision.localiser import Localiser
from engine.vision.morphing import morph

WEIGHTS = np.arange(11) / 10
"""The second person's weights at which the morphs are scored."""


@lru_cache(maxsize=len(WEIGHTS) + 4)
def located_morph(first: FaceImage, second: FaceImage, weight: float) -> FaceImage:
    """A morph whose landmarks are fitted afresh, as those of a submitted picture would be."""
    image = morph(first, second, weight)
    return FaceImage(image, Localiser.shipped().refit(image, first.points).points)


def range_accepted_as_both(log_odds: Floats, bound: float) -> tuple[float, float] | None:
    """The longest range of weights, to 0.01, in which both rows of the (2, weights) odds reach `bound`."""
    fine = np.arange(101) / 100
    both = np.min([np.interp(fine, WEIGHTS, row) for row in log_odds], axis=0) >= bound
    runs = np.flatnonzero(np.diff(both, prepend=False, append=False)).reshape(-1, 2)
    if not len(runs):
        return None
    start, end = runs[np.diff(runs).argmax()]
    return float(fine[start]), float(fine[end - 1])
