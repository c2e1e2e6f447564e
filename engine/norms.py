"""Length normalisation."""

import numpy as np

from engine.arrays import Floats


def unit_length(vectors: Floats) -> Floats:
    """Each vector along the last axis, divided by its Euclidean length. A zero vector stays zero."""
    return vectors / np.maximum(np.sqrt(np.vecdot(vectors, vectors)), 1e-30)[..., None]
