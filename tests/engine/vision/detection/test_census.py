import numpy as np
import pytest

from engine.vision.detection import census
from engine.vision.detection.cascade import GROUP, Cascade
from engine.vision.detection.census import WINDOW


def slow_code(image, plane, row, column):
    block = plane + 1
    region = image[row : row + 3 * block, column : column + 3 * block].astype(int)
    sums = region.reshape(3, block, 3, block).sum(axis=(1, 3)).ravel()
    return sum(1 << bit for bit in range(9) if sums[bit] > sums.mean())


@pytest.mark.parametrize("values", [(0, 256), (253, 256)])
def test_codes_follow_the_definition_ties_included(values):
    image = np.random.default_rng(0).integers(*values, (WINDOW, WINDOW), np.uint8)
    codes = census.codes(image)
    assert all(codes[tuple(site)] == slow_code(image, *site) for site in census.LAYOUT.all_sites())


def test_codes_ignore_gain_and_offset():
    image = np.random.default_rng(1).integers(0, 100, (WINDOW, WINDOW), np.uint8)
    sites = tuple(census.LAYOUT.all_sites().T)
    assert np.array_equal(census.codes(image)[sites], census.codes(2 * image + 30)[sites])


@pytest.mark.parametrize("stride", [1, 2])
def test_the_scan_keeps_the_windows_that_pass_every_threshold(stride):
    random = np.random.default_rng(2)
    image = random.integers(0, 256, (33, 38), np.uint8)
    sites, tables = (
        random.permutation(census.LAYOUT.all_sites())[:12],
        random.normal(size=(12, 512)).astype(np.float32),
    )
    thresholds = np.array([-1, -0.5, 0], np.float32)
    expected = []
    for top in range(0, 33 - WINDOW + 1, stride):
        for left in range(0, 38 - WINDOW + 1, stride):
            codes = [slow_code(image[top:, left:], *site) for site in sites]
            running = np.cumsum(tables[np.arange(12), codes])[GROUP - 1 :: GROUP]
            if (running >= thresholds).all():
                expected.append((left, top, running[-1]))
    assert len(expected) > 5
    windows = census.LAYOUT.corners(image.shape, stride)
    corners, scores = census.scan(census.codes(image), Cascade(sites, tables, thresholds), windows)
    np.testing.assert_allclose(np.transpose([corners % 38, corners // 38, scores]), expected, atol=1e-5)
