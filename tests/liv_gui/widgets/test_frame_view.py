from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QRectF, Qt

from engine.vision.face import Box, Face
from liv_gui.panels.live.recorder import AnnotatedFrame
from liv_gui.widgets.frame_view import FrameView, pixels_of, to_qimage
from liv_gui.widgets.overlay import Layers
from liv_gui.workers.frames import TrackedFrame


@pytest.mark.parametrize("shape", [(37, 101, 3), (37, 101)])
def test_a_picture_101_pixels_wide_is_not_sheared(shape):
    image = np.random.default_rng(0).integers(0, 256, shape, np.uint8)[:, ::-1]
    converted = to_qimage(image)
    assert (pixels_of(converted)[..., 2::-1] == np.atleast_3d(image)).all()
    assert converted.pixelColor(100, 36).getRgb()[:3] == tuple(np.broadcast_to(image[36, 100], 3))


@pytest.fixture
def marked():
    """A red patch around (20, 30), where all the landmarks of a face are."""
    image = np.zeros((80, 101, 3), np.uint8)
    image[27:34, 17:24, 0] = 255
    return TrackedFrame(image, (Face(Box(10, 20, 20, 20), np.tile([20.0, 30.0], (68, 1)), 1.0),))


def test_doubtful_landmarks_are_drawn_faintly(qtbot, marked):
    view = FrameView()
    qtbot.addWidget(view)
    view.resize(400, 300)
    view.set_layers(Layers(box=False, contours=False))
    points = np.stack([np.arange(68) % 10 * 8 + 10, np.arange(68) // 10 * 8 + 10], axis=1).astype(float)
    brightest = []
    for confidence in (0.1, 0.5, 0.9):
        face = replace(marked.faces[0], points=points, confidences=np.full(68, confidence))
        view.show_frame(TrackedFrame(np.zeros_like(marked.image), (face,)))
        shown = view.grab().toImage()
        brightest.append(int(pixels_of(shown)[..., 1].max()))
    assert 0 < brightest[0] < 0.5 * brightest[1] < 0.35 * brightest[2]


def centre_of(mask):
    return np.argwhere(mask).mean(axis=0)[::-1]


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("region", [None, QRectF(5.5, 10.2, 50, 40)])
def test_landmarks_are_drawn_on_their_pixels(qtbot, marked, mirrored, region):
    view = FrameView()
    qtbot.addWidget(view)
    view.resize(400, 300)
    view.set_layers(Layers(box=False, contours=False))
    view.set_region(region)
    view.show_frame(replace(marked, mirrored=mirrored))
    painted = view.grab().toImage()
    inner = pixels_of(painted)[12:-12, 12:-12]
    place = view.to_view(20, 30)
    for mask in (inner[..., 2] > 128, inner[..., 1] > 128):  # the patch, and the white point on it
        assert centre_of(mask) + 12.5 == pytest.approx([place.x(), place.y()], abs=1)
    assert (place.x() > 200) == mirrored
    assert view.to_picture(place).toTuple() == pytest.approx((20, 30))
    with qtbot.waitSignal(view.face_clicked):
        qtbot.mouseClick(view, Qt.MouseButton.LeftButton, pos=place.toPoint())


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_snapshot_has_its_landmarks_in_place_too(qapp, marked, mirrored):
    picture = AnnotatedFrame(
        replace(marked, mirrored=mirrored), {}, Layers(box=False, contours=False)
    ).render(600, 320)
    assert centre_of(picture[..., 1] > 128) == pytest.approx(centre_of(picture[..., 0] > 128), abs=1)
