import numpy as np
import pytest

from engine.vision.detection import screen
from engine.vision.detection.cascade import BYTE_UNIT, GROUP, Cascade, rounded_to_bytes
from engine.vision.detection.screen import LAYOUT, WINDOW


def slow_code(image, plane, row, column):
    def pixel(place):
        return image[row + place // 10, column + place % 10]

    return sum(1 << bit for bit, (a, b) in enumerate(screen.COMPARISONS[plane]) if pixel(a) > pixel(b))


@pytest.mark.parametrize("values", [(0, 256), (253, 256)])
def test_codes_follow_the_definition_and_stay_in_their_window(values):
    image = np.random.default_rng(0).integers(*values, (WINDOW, WINDOW), np.uint8)
    codes = screen.codes(image)
    assert all(codes[tuple(site)] == slow_code(image, *site) for site in LAYOUT.all_sites())


@pytest.mark.parametrize("shape", [(WINDOW, 40), (40, WINDOW), (23, 31), (16, 150)])
def test_the_scan_keeps_the_windows_that_pass_every_threshold(shape):
    random = np.random.default_rng(1)
    image, sites = random.integers(0, 256, shape, np.uint8), random.permutation(LAYOUT.all_sites())[:12]
    tables, thresholds = rounded_to_bytes(random.normal(size=(12, 16))), np.array([-1.01, -0.5, -0.3])
    expected = []
    for corner in LAYOUT.corners(shape, 1):
        top, left = divmod(corner, shape[1])
        codes = [slow_code(image[top:, left:], *site) for site in sites]
        running = np.cumsum(tables[np.arange(12), codes])[GROUP - 1 :: GROUP]
        if (running >= thresholds).all():
            expected.append([corner, running[-1]])
    [(corners, scores)] = screen.scan(image, [Cascade(sites, tables, thresholds)])
    assert 0 < len(expected) < len(LAYOUT.corners(shape, 1))
    assert np.transpose([corners, scores * BYTE_UNIT]).tolist() == expected


@pytest.mark.parametrize("shape", [(WINDOW - 1, 90), (90, WINDOW - 1), (1, 1)])
def test_a_picture_smaller_than_the_window_has_none(shape):
    passes_all = Cascade(LAYOUT.all_sites()[:GROUP], np.zeros((GROUP, 16)), np.array([-1.0]))
    [(corners, _)] = screen.scan(np.zeros(shape, np.uint8), [passes_all])
    assert len(corners) == 0
