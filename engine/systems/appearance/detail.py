"""Detail that is finer than the texture and the same for everybody: pupils, glints and the jaw's edge.

The detail is drawn on the mean shape, so the warp moves it to each person's eyes and jaw.
"""

import numpy as np

from engine.arrays import Floats
from engine.model_caches import cached_by_model
from engine.systems.appearance.colouring import BACKDROP
from engine.systems.appearance.reference_frame import DRAWN_SIDE, ReferenceFrame, enlarged_texture, to_drawing
from engine.vision import scheme
from engine.vision.pose import Complex, to_complex

# Lengths are in pixels of the drawing, where the pupils are 72 apart.
_PUPIL_RADIUS, _PUPIL_DARKENING = 2.6, 0.6
_IRIS_RADIUS, _IRIS_CONTRAST, _LID_DARKENING = 6.6, 0.2, 0.22
_GLINT_PLACE, _GLINT_RADIUS, _GLINT_OPACITY, _GLINT_LEVEL = 1.6 - 1.6j, 1.25, 0.7, 235.0
_FADE_BESIDE_JAW, _SHADOW_UNDER_CHIN = 0.55, 0.22


def detailed(frame: ReferenceFrame, texture: Floats) -> Floats:
    """Add the detail to a (DRAWN_SIDE, DRAWN_SIDE, 3) RGB texture on the mean shape, in standard light."""
    gain, offset = _layer(frame)
    return texture * gain + offset


@cached_by_model
def _layer(frame: ReferenceFrame) -> tuple[Floats, Floats]:
    points, pixels = to_complex(to_drawing(frame.shape)), np.arange(DRAWN_SIDE)
    places = pixels + 1j * pixels[:, None]
    fade, shadow = _beyond_jaw(places, points[list(scheme.JAW)])
    gain, offset = (1 - fade) * (1 - shadow * enlarged_texture(frame.portrait)), BACKDROP * fade
    for lids, pupil in (scheme.LEFT_EYE, scheme.LEFT_PUPIL), (scheme.RIGHT_EYE, scheme.RIGHT_PUPIL):
        contrast, glint = _eye(places - points[pupil], points[list(lids)] - points[pupil])
        gain, offset = gain * contrast * (1 - glint), offset + _GLINT_LEVEL * glint
    return np.dstack([gain] * 3).astype(np.float32), np.dstack([offset] * 3).astype(np.float32)


def _eye(places: Complex, lids: Complex) -> tuple[Floats, Floats]:
    """The gain of pupil, iris and upper lid, and the glint's opacity. Places are measured from the pupil."""
    first, top, second, bottom = lids
    upper, lower = (
        np.polyval(np.polyfit(lid.real, lid.imag, 2), places.real)
        for lid in (np.array([first, middle, second]) for middle in (top, bottom))
    )
    between_lids = _step(places.imag - upper) * _step(lower - places.imag)
    beyond_iris = (abs(places) - _IRIS_RADIUS) / 1.6
    rim = _IRIS_CONTRAST * np.tanh(2 * beyond_iris) * np.exp(-(beyond_iris**2))
    pupil = _PUPIL_DARKENING * _step(_PUPIL_RADIUS - abs(places))
    glint = _GLINT_OPACITY * _step(_GLINT_RADIUS - abs(places - _GLINT_PLACE))
    along = (1 - ((2 * places.real - (first + second).real) / (second - first).real) ** 4).clip(0)
    lid = _LID_DARKENING * along * np.exp(-((places.imag - upper + 0.5) ** 2))
    return (1 + (rim - pupil) * between_lids) * (1 - lid), glint


def _beyond_jaw(places: Complex, jaw: Complex) -> tuple[Floats, Floats]:
    """How far the sides fade into the backdrop, and the chin's shadow on the neck. The ears are spared."""
    from scipy.interpolate import CubicSpline

    middle = (jaw[0] + jaw[-1]) / 2
    # Angles are measured from straight down, so the chin is at 0.
    angles, jaw_angles = np.angle((places - middle) / 1j), np.angle((jaw - middle) / 1j)
    order = np.argsort(jaw_angles)
    radii = CubicSpline(jaw_angles[order], abs(jaw - middle)[order])(
        angles.clip(jaw_angles.min(), jaw_angles.max())
    )
    beyond = _step(abs(places - middle) - radii)
    fade = np.interp(abs(angles), [0.2, 0.55, 0.9, 1.3], [0, _FADE_BESIDE_JAW, _FADE_BESIDE_JAW, 0])
    return beyond * fade, beyond * np.interp(abs(angles), [0.2, 0.55], [_SHADOW_UNDER_CHIN, 0])


def _step(distance: Floats) -> Floats:
    """An anti-aliased edge: 0 before it and 1 beyond it."""
    return (distance / 1.4 + 0.5).clip(0, 1)
