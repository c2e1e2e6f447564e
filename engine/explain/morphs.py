"""The morphs from one person to another, and the stretch in which one picture passes for both."""

from functools import lru_cache

import numpy as np

from engine.arrays import Floats
from engine.vision.face import FaceImage
from engine.vision.localiser import Localiser
from engine.vision.morphing import morph

WEIGHTS = np.arange(11) / 10
"""The second person's shares at which a path is traced."""


@lru_cache(maxsize=len(WEIGHTS) + 4)
def located_morph(first: FaceImage, second: FaceImage, weight: float) -> FaceImage:
    """Its landmarks are fitted afresh, as they would be in a picture that was handed in."""
    image = morph(first, second, weight)
    return FaceImage(image, Localiser.shipped().refit(image, first.points).points)


def stretch_of_both(log_odds: Floats, bound: float) -> tuple[float, float] | None:
    """The longest run of weights in which both rows of (2, weights) reach the bound, to a hundredth."""
    fine = np.arange(101) / 100
    both = np.min([np.interp(fine, WEIGHTS, row) for row in log_odds], axis=0) >= bound
    runs = np.flatnonzero(np.diff(both, prepend=False, append=False)).reshape(-1, 2)
    if not len(runs):
        return None
    start, end = runs[np.diff(runs).argmax()]
    return float(fine[start]), float(fine[end - 1])
