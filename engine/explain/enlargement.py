"""Enlarging a drawn face without widening its edges, by warp sharpening.

Each pixel is read from a little further down the slope of the edge strength, so both sides of an edge close
in on it. The edge stays where it was.
"""

import cv2
import numpy as np

from engine.arrays import Floats, Pixels

_UNSHARP = 0.7  # the amount of an unsharp mask, which keeps thin lines dark
_BLUR = 1.0  # sigma in pixels, which suppresses noise in the gradients
_BLACK = 20.0  # levels added before the logarithm, which gives dark and fair skin the same edges
_FAINTEST_EDGE = 0.005
# the gain from gradient to displacement, and the displacement's limit in pixels
_PULL, _LONGEST_MOVE = 18.0, 0.8


def enlarged(picture: Pixels, zoom: int) -> Pixels:
    """An RGB picture, `zoom` times as wide and high."""
    picture = np.asarray(
        cv2.addWeighted(picture, 1 + _UNSHARP, cv2.GaussianBlur(picture, (0, 0), 1.2), -_UNSHARP, 0), np.uint8
    )
    places = cv2.resize(2 * _places(picture) + 0.5, None, fx=zoom, fy=zoom)
    # A cubic doubling and a linear remap look like a cubic remap, in a fraction of its time.
    doubled = cv2.resize(picture, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    return np.asarray(cv2.remap(doubled, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))


def _places(picture: Pixels) -> Floats:
    """(h, w, 2): where each pixel is read from."""
    across, down = _gradients(np.log(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) + np.float32(_BLACK)))
    across, down = _gradients(np.sqrt(np.sqrt(across**2 + down**2) + _FAINTEST_EDGE))
    pull = 1 / np.sqrt(_PULL**-2 + (across**2 + down**2) / _LONGEST_MOVE**2)
    rows, columns = np.indices(pull.shape, np.float32)
    return np.dstack([columns - pull * across, rows - pull * down])


def _gradients(values: Floats) -> list[Floats]:
    smooth = cv2.GaussianBlur(values, (0, 0), _BLUR)
    return [np.asarray(cv2.Sobel(smooth, -1, *order, scale=1 / 8), np.float32) for order in ((1, 0), (0, 1))]
