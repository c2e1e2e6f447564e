import numpy as np
from scipy.special import ndtr

from liv_gui.palette import LIGHT
from liv_gui.panels.decompose.painting import render_sheet
from liv_gui.panels.decompose.scales import Difference
from liv_gui.panels.decompose.sheet import Sheet, picture, scaled


def steepest(tile):
    painted = render_sheet(Sheet([tile]), 400, 500, LIGHT)
    return np.diff(painted[470, 300:500, 0].astype(int)).max()


def test_a_large_drawing_keeps_its_edges_and_a_map_of_numbers_is_left_alone(qapp):
    edge = np.tile(160 * ndtr((np.arange(240, dtype=np.float32) - 119.5) / 1.5)[:, None] - 80, (240, 1, 3))
    bilinear = np.diff(edge[0, :, 0]).max() / 3
    assert steepest(picture(edge + 128)) > 1.3 * bilinear
    assert abs(steepest(scaled(edge, Difference(128))) - bilinear) < 2
