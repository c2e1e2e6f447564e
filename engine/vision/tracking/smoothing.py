"""An adaptive filter for landmarks, which suppresses jitter without delaying real motion."""

import numpy as np

from engine.vision import scheme
from engine.vision.pose import Complex, Pose

_INNER = slice(len(scheme.JAW), None)
# Runs of landmarks that move together: jaw, brows, eyes, nose and mouth. The nose's tip follows the mouth.
_PART_STARTS = np.array([0, scheme.RIGHT_BROW[0], scheme.LEFT_EYE[0], scheme.NOSE[0], scheme.OUTER_LIPS[0]])
_PART_SIZES = np.diff([*_PART_STARTS, scheme.POINT_COUNT])

# Changes of these sizes, in pupil distances, are as likely to be noise as motion.
_SHIFT_NOISE = 0.008
_TURN_NOISE = 0.012
_PART_NOISE = np.array([0.05, 0.03, 0.02, 0.025, 0.025])
_RESTING_GAIN = 0.15


def smoothed(shown: Complex, measured: Complex, pupil_distance: float) -> Complex:
    """Move the previously `shown` landmarks towards the newly `measured` ones.

    The shift, the rotation and zoom, and each facial part's deformation have separate gains. So a moving head
    does not let shape noise through, and a talking mouth does not shake the eyes.
    """
    centre = complex(shown[_INNER].mean())
    motion = Pose.between(shown[_INNER] - centre, measured[_INNER] - centre)
    bend = measured - centre - motion.apply(shown - centre)
    part_sizes = np.sqrt(np.add.reduceat(np.abs(bend) ** 2, _PART_STARTS) / _PART_SIZES) / pupil_distance
    sizes = np.array([abs(motion.centre) / pupil_distance, abs(motion.factor - 1), *part_sizes])
    odds = (sizes / [_SHIFT_NOISE, _TURN_NOISE, *_PART_NOISE]) ** 3
    gains = (_RESTING_GAIN + odds) / (1 + odds)
    rigid = gains[0] * motion.centre + gains[1] * (motion.factor - 1) * (shown - centre)
    return shown + rigid + np.repeat(gains[2:], _PART_SIZES) * bend
