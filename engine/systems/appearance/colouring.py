"""Per-pixel kernels that turn shade and tint into RGB.

They are compiled because NumPy is slow along an axis of length three, and every video frame needs them.
"""

import numpy as np

from engine.arrays import Floats
from engine.kernels import kernel

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
BACKDROP = 128.0
_SHOULDER = 200.0


@kernel
def mixed(shade: Floats, tint: Floats, weights: Floats, matrix: Floats, offset: Floats) -> Floats:
    """(h, w, 3): `matrix @ (shade, *tint) / weights + offset`."""
    out = np.empty((*shade.shape, 3), np.float32)
    for y in range(shade.shape[0]):
        for x in range(shade.shape[1]):
            scale = np.float32(1) / weights[y, x]
            for c in range(3):
                product = (
                    matrix[c, 0] * shade[y, x] + matrix[c, 1] * tint[y, x, 0] + matrix[c, 2] * tint[y, x, 1]
                )
                out[y, x, c] = product * scale + offset[c]
    return out


@kernel
def developed(
    linear: Floats, black: Floats, light: Floats, irises: Floats, opacity: Floats, white_light: bool
) -> Floats:
    """(h, w, 3) RGB out of 255: linear colours times the light, blended over the backdrop by `opacity`.

    In white light, highlights are compressed as on film, and only the irises can be green or blue.
    """
    out, colour = np.empty_like(linear), np.empty(3, np.float32)
    for y in range(linear.shape[0]):
        for x in range(linear.shape[1]):
            for c in range(3):
                colour[c] = max((linear[y, x, c] - black[c]) * light[c], 0)
            if white_light:
                _warm(colour, 1 - 0.7 * irises[y, x])
            for c in range(3):
                level = colour[c]
                if white_light and level > _SHOULDER:
                    over, headroom = level - _SHOULDER, 255 - _SHOULDER
                    level = _SHOULDER + headroom * over / (headroom + over)
                out[y, x, c] = BACKDROP + opacity[y, x] * (min(level, 255) - BACKDROP)
    return out


@kernel
def _warm(colour: Floats, share: float) -> None:
    """Move a colour towards those that blood and melanin can give, and keep its brightness."""
    red, green, blue = np.float64(colour[0]), colour[1], min(colour[0], colour[2])
    green = min(green, 0.46 * red + 0.54 * blue)
    blue = min(blue, 0.25 * red + 0.75 * green)
    lost = LUMA[1] * (colour[1] - green) + LUMA[2] * (colour[2] - blue)
    for c, level in enumerate((red, green, blue)):
        colour[c] += share * (level + lost - colour[c])
