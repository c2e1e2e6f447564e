"""Cues for calibration: whether two faces are alike in identity, or in noise that strangers can share."""

from functools import cached_property

import numpy as np

from engine.arrays import Floats
from engine.models.liv.heavy_tails import difference_log_ratio

_METRICS = 5
_NEAREST = 1.02  # keeps the logarithm finite for copies of one picture
# Two pictures of one person are seldom nearer in noise than this share of their nearness in identity,
# unless they are so near in both that no stranger could be.
_NOISE_SHARE, _BEYOND_DOUBT = 0.8, 1.5


class Likeness:
    """A face's profile is its coordinates, then its squared length under each metric.

    The mean of several profiles has the mean of their products and distances with any other face. So a clip,
    or a person's many pictures, seems no less noisy than the single pictures of a calibration.
    """

    def __init__(self, gains: Floats, first_noise: int, plain: int) -> None:
        """`gains` are the identity variances, in falling order, along axes in which the noise is white.

        The axes from `first_noise` on count as noise. `plain` is the number of further coordinates, which are
        not whitened.
        """
        self._gains, self._first_noise, self._size = gains, first_noise, len(gains) + plain
        self.length = self._size + _METRICS

    @cached_property
    def _metrics(self) -> Floats:
        """(metrics, size): the diagonals of the five metrics.

        They are for identity, noise and the plain coordinates, and for the difference of two faces under the
        hypotheses of one person and of two.
        """
        gains, noise = self._gains, np.arange(len(self._gains)) >= self._first_noise
        whitened = [gains / (1 + 2 * gains), noise, 0 * gains, np.ones(len(gains)), 1 / (1 + gains)]
        plain = np.tile([0, 0, 1, 0, 0], (self._size - len(gains), 1))
        return np.hstack([np.array(whitened), plain.T]).astype(np.float32, order="C")

    def profile(self, coordinates: Floats) -> Floats:
        """A face's profile, from its whitened coordinates followed by its plain ones."""
        return np.concatenate([coordinates, coordinates**2 @ self._metrics.T], dtype=np.float32)

    def log_lengths(self, profiles: Floats) -> Floats:
        """(..., 2): the log length of each profile under the identity metric and under the noise metric."""
        return np.log(profiles[..., self._size : self._size + 2] + 1e-6) / 2

    def cues(self, people: Floats, probe: Floats) -> Floats:
        """(m, 5): nearness in identity, in noise and in plain looks, the excess of nearness in noise, and
        the heavy-tailed log ratio.

        Nearness is `-log(1 - cosine)`. Something that two faces share adds the same to all three.
        """
        size = self._size
        products = (self._metrics * probe[:size]) @ people[:, :size].T
        enrolled_squares, probe_squares = people[:, size:].T, probe[size:, None]
        cosines = products[:3] / np.sqrt(enrolled_squares[:3] * probe_squares[:3] + 1e-12)
        distances = np.maximum((enrolled_squares[3:] + probe_squares[3:]) / 2 - products[3:], 0)
        heavy = difference_log_ratio(distances[0], distances[1], self._gains)
        identity, noise, plain = -np.log(_NEAREST - np.minimum(cosines, 1))
        excess = np.minimum(noise, _NOISE_SHARE * _BEYOND_DOUBT) - _NOISE_SHARE * np.maximum(identity, 0)
        return np.array([identity, noise, plain, np.maximum(excess, 0), heavy]).T
