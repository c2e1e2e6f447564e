"""Heavy-tailed PLDA of the difference between two samples.

In the axes where the noise is white and identity has the variances g, `d = (x - y) / sqrt 2` is

    N(0, s I) for one person,    N(0, s (I + diag g)) for two,

with a hidden scale: 1 / s is Gamma(nu / 2, nu / 2). The directions without identity nearly fix s, so a noisy
pair may differ more than a clean one. Whatever both samples share cancels from d: a condition, a pair of
spectacles, or the part of identity that look-alikes have in common.
"""

import numpy as np

from engine.arrays import Floats

FREEDOM = 2.0
"""The degrees of freedom nu, small so that the samples rather than the prior decide the scale."""


def difference_log_ratio(within: Floats, total: Floats, gains: Floats, freedom: float = FREEDOM) -> Floats:
    """The log ratio of one person to two. Both densities are Student's t.

    `within` is `d' d`, `total` is `d' (I + diag g)^-1 d`, and `gains` is g.
    """
    tails = np.log((freedom + total) / (freedom + within))
    return (float(np.log1p(gains).sum()) + (freedom + len(gains)) * tails) / 2
