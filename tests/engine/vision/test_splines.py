import numpy as np
import pytest
from scipy.interpolate import RBFInterpolator

from engine.vision.splines import spline_weights


@pytest.mark.parametrize(("scale", "smoothing"), [(1, 0.0), (1, 0.02), (70, 30.0)])
def test_the_spline_is_scipys(scale, smoothing):
    knots, places = np.split(scale * np.random.default_rng(0).random((100, 2), np.float32), [68])
    expected = RBFInterpolator(knots, np.eye(68), smoothing=smoothing)(places)
    np.testing.assert_allclose(spline_weights(knots, places, smoothing), expected, atol=1e-8)
