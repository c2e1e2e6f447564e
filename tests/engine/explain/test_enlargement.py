import cv2
import numpy as np
import pytest
from scipy.special import ndtr

from engine.explain.enlargement import enlarged


def grey(row):
    return np.tile(np.rint(row).astype(np.uint8)[:, None], (20, 1, 3))


@pytest.mark.parametrize(("dark", "light"), [(30, 70), (110, 210)])
@pytest.mark.parametrize("zoom", [2, 3])
def test_an_edge_gets_steeper_where_it_was_and_has_hardly_a_halo(dark, light, zoom):
    picture = grey(dark + (light - dark) * ndtr((np.arange(40) - 19.5) / 1.5))
    sharp = enlarged(picture, zoom)[10, :, 0].astype(int)
    plain = cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)[10, :, 0].astype(int)
    assert np.diff(sharp).max() > 1.4 * np.diff(plain).max()
    assert (sharp < (dark + light) / 2).sum() / zoom == pytest.approx(20, abs=0.5)
    assert (sharp.min(), sharp.max()) == pytest.approx((dark, light), abs=0.03 * (light - dark))


def test_smooth_shading_is_only_enlarged():
    picture = grey(100 + 2 * np.arange(40))
    assert np.abs(1.0 * enlarged(picture, 3) - cv2.resize(picture, None, fx=3, fy=3))[:, 9:-9].max() <= 1
