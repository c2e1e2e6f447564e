"""From shade and tint to colours, pixel by pixel. NumPy is slow on an axis of three, and video draws many."""

import numpy as np

from engine.arrays import Floats
from engine.kernels import kernel

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
BACKDROP = 128.0
_IVORY = np.array([1.05, 0.99, 0.92], np.float32)
_SHOULDER = 200.0


@kernel
def mixed(shade: Floats, tint: Floats, weights: Floats, matrix: Floats, offset: Floats) -> Floats:
    """(h, w, 3): `matrix @ (shade, *tint) / weights + offset`."""
    out = np.empty((*shade.shape, 3), np.float32)
    for y in range(shade.shape[0]):
        for x in range(shade.shape[1]):
            scale = np.float32(1) / weights[y, x]
            for c in range(3):
                own = matrix[c, 0] * shade[y, x] + matrix[c, 1] * tint[y, x, 0] + matrix[c, 2] * tint[y, x, 1]
                out[y, x, c] = own * scale + offset[c]
    return out


@kernel
def paleness(shade: Floats, mouth: Floats, dull: Floats, coloured: bool, white_light: bool) -> Floats:
    """In the model, colour does not follow shade. But teeth are white, and in white light so are the eyes,
    while brows and hair are duller than the studio's lamps made them."""
    out = np.zeros_like(shade)
    for y in range(shade.shape[0] * coloured):
        for x in range(shade.shape[1]):
            teeth = 0.85 * mouth[y, x] * min(max(2.5 * shade[y, x] + 1.5, 0), 1)
            out[y, x] = max(teeth, dull[y, x], min(-0.6 * shade[y, x] - 0.1, 0.6)) if white_light else teeth
    return out


@kernel
def developed(
    linear: Floats, black: Floats, light: Floats, pale: Floats, cover: Floats, rolls_off: bool
) -> Floats:
    """(h, w, 3) levels: lit, paled, and laid over the backdrop. Highlights may roll off as on film."""
    out, colour = np.empty_like(linear), np.empty(3, np.float32)
    shoulder, backdrop, zero, white = (
        np.float32(_SHOULDER),
        np.float32(BACKDROP),
        np.float32(0),
        np.float32(255),
    )
    for y in range(linear.shape[0]):
        for x in range(linear.shape[1]):
            luma = zero
            for c in range(3):
                colour[c] = (linear[y, x, c] - black[c]) * light[c]
                luma += LUMA[c] * colour[c]
            for c in range(3):
                level = colour[c] + pale[y, x] * (luma * _IVORY[c] - colour[c])
                if rolls_off and level > shoulder:
                    over, room = level - shoulder, white - shoulder
                    level = shoulder + room * over / (room + over)
                out[y, x, c] = backdrop + cover[y, x] * (min(max(level, zero), white) - backdrop)
    return out
