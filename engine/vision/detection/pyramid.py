"""The image pyramid. One pyramid serves all tilts, and both the screen and the census cascades."""

from collections.abc import Iterator

import cv2
import numpy as np

from engine.arrays import Pixels

SCALE_STEP = 1.19
OCTAVE = 4
"""The number of levels over which the size halves."""


def levels(image: Pixels, shortest: int) -> Iterator[Pixels]:
    """The picture, and copies that are smaller by `SCALE_STEP` each, down to a side of `shortest`."""
    while min(image.shape) >= shortest:
        yield image
        image = np.asarray(cv2.resize(image, None, fx=1 / SCALE_STEP, fy=1 / SCALE_STEP), np.uint8)


def with_margin(level: Pixels, margin: int) -> Pixels:
    """Pad a level by repeating its edge, for faces that the frame cuts."""
    return np.asarray(
        cv2.copyMakeBorder(level, margin, margin, margin, margin, cv2.BORDER_REPLICATE), np.uint8
    )


def reduced(grey: np.ndarray, factor: float) -> Pixels:
    """Resize by `factor`, halving first for speed."""
    while factor < 0.7:
        grey, factor = cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), 2 * factor
    return np.asarray(cv2.resize(grey, None, fx=factor, fy=factor), np.uint8)
