"""Names for the kinds of array that pass between modules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Booleans = NDArray[np.bool_]
Pixels = NDArray[np.uint8]
"""An upright picture: (height, width, 3) in RGB order, or (height, width) where a docstring says grey."""
