"""Piecewise affine warps between two positions of one triangle mesh."""

import math

import numpy as np

from engine.arrays import Floats, Integers
from engine.kernels import kernel

_SLACK = 1e-6  # so that no pixel falls between two triangles


@kernel
def sources(target: Floats, source: Floats, triangles: Integers, side: int) -> Floats:
    """(side, side, 2): for each pixel among the `target` corners, its place among the `source` corners.

    Where triangles overlap, the later one wins. A pixel in none of them maps to (-1, -1).
    """
    places = np.full((side, side, 2), -1, np.float32)
    for a, b, c in triangles:
        x0, y0 = np.float64(target[a, 0]), np.float64(target[a, 1])
        x1, y1, x2, y2 = target[b, 0] - x0, target[b, 1] - y0, target[c, 0] - x0, target[c, 1] - y0
        area = x1 * y2 - x2 * y1
        if not abs(area) > 1e-6:
            continue
        # Along a row, each corner's share is linear in x. Inside, all three are positive.
        steps = y2 / area, -y1 / area, (y1 - y2) / area
        for y in range(max(int(y0 + min(0, y1, y2)), 0), min(int(y0 + max(0, y1, y2)) + 1, side)):
            u, v = (-x0 * y2 - (y - y0) * x2) / area, ((y - y0) * x1 + x0 * y1) / area
            left, right = 0.0, side - 1.0
            for share, step in zip((u, v, 1 - u - v), steps):  # noqa: B905 (Numba has no `strict`)
                if step > 0:
                    left = max(left, (-_SLACK - share) / step)
                elif step < 0:
                    right = min(right, (-_SLACK - share) / step)
                elif share < -_SLACK:
                    right = -1.0
            if left <= right:
                for axis in range(2):
                    start = source[a, axis]
                    to_b, to_c = source[b, axis] - start, source[c, axis] - start
                    first, step = start + u * to_b + v * to_c, steps[0] * to_b + steps[1] * to_c
                    for x in range(math.ceil(left), int(right) + 1):
                        places[y, x, axis] = first + x * step
    return places
