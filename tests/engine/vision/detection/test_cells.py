import cv2
import numpy as np
import pytest
import scipy.ndimage

from engine.vision.detection.cells import REACH, TILE, TILTS, SearchCells
from engine.vision.detection.census import WINDOW
from engine.vision.detection.pyramid import with_margin


def scattered(count):
    random = np.random.default_rng(0)
    centres = random.uniform(6, 84, count) + 1j * random.uniform(6, 54, count)
    return random.integers(2, size=count), random.integers(len(TILTS), size=count), centres


def test_each_window_of_a_tile_shows_the_level_around_its_centre_turned_by_its_tilt():
    noise = np.random.default_rng(1).integers(0, 256, (2, 60, 90), np.uint8)
    levels = [cv2.GaussianBlur(each, (0, 0), 0.8) for each in noise]
    cells = SearchCells.around(*scattered(12))
    tiles, corners = cells.tiles([with_margin(level, REACH) for level in levels]), cells.corners(2)[::7]
    axis = np.arange(WINDOW) - (WINDOW - 1) / 2
    for corner, level, turn, centre in zip(corners, *cells.windows(corners), strict=True):
        places = centre + turn * np.add.outer(1j * axis, axis)
        expected = scipy.ndimage.map_coordinates(
            levels[level].astype(float), [places.imag, places.real], order=1, mode="nearest"
        )
        top, left = divmod(corner, TILE)
        np.testing.assert_allclose(tiles[top : top + WINDOW, left : left + WINDOW], expected, atol=1)


@pytest.mark.parametrize(("stride", "farthest"), [(2, 2.0), (1, 1.2)])
def test_every_centre_has_a_window_beside_it_and_no_window_comes_twice(stride, farthest):
    given = scattered(200)
    cells = SearchCells.around(*given)
    levels, turns, centres = cells.windows(cells.corners(stride))
    assert len(set(zip(*cells, strict=True))) == len(cells.levels)
    for level, tilt, centre in zip(*given, strict=True):
        own = (levels == level) & np.isclose(np.angle(turns), TILTS[tilt])
        assert np.abs(centres[own] - centre).min() < farthest
