import cv2
import numpy as np
import scipy.ndimage

from engine.vision.features import gradients
from engine.vision.landmarks import lbp_search
from engine.vision.landmarks.layer import Layer
from engine.vision.patches import FacePatches
from engine.vision.pose import Pose

POSE = Pose(20 * np.exp(0.3j), 61.3 + 58.6j)


def texture():
    return cv2.GaussianBlur(np.random.default_rng(0).integers(0, 256, (120, 120), np.uint8), (0, 0), 1.2)


def slow_histograms(view, offsets):
    """By angles and SciPy's interpolation. `offsets` are in pixels from the view's centre."""
    gradient = (view[1:-1, 2:] - view[1:-1, :-2]) + 1j * (view[2:, 1:-1] - view[:-2, 1:-1])
    planes = []
    for direction in range(8):
        away = np.abs(np.angle(gradient * np.exp(-1j * np.pi / 4 * direction)))
        share = np.abs(gradient) * np.sin(np.maximum(np.pi / 4 - away, 0)) / np.sin(np.pi / 4)
        blocks = share.reshape(len(share) // 2, 2, -1, 2).sum(axis=(1, 3))
        planes.append(scipy.ndimage.convolve(blocks, np.outer([1, 2, 1], [1, 2, 1]) / 16, mode="nearest"))
    cells = np.array([complex(x, y) for y in (-3, -1, 1, 3) for x in (-3, -1, 1, 3)])
    places = offsets[:, None] / 2 + cells + (1 + 1j) * (len(planes[0]) - 1) / 2
    sampled = [scipy.ndimage.map_coordinates(plane, [places.imag, places.real], order=1) for plane in planes]
    energy = np.stack(sampled, axis=-1).reshape(len(offsets), -1)
    totals = energy.sum(axis=1, keepdims=True)
    return np.sqrt(energy / (totals + 0.15 * totals.mean() + 1))


def test_gradient_histograms_match_a_slow_version():
    patches, upright = FacePatches(texture(), POSE), np.array([0, 0.53 - 0.21j, -0.9 + 0.77j])
    expected = slow_histograms(patches.view(POSE, 20, 72).astype(float), 20 * upright)
    np.testing.assert_allclose(gradients.describe(patches, POSE, upright, 20), expected, atol=1e-3)


def test_a_view_is_centred_on_its_pose_at_every_level():
    rows, columns = np.mgrid[:400, :400]
    spot = (255 * np.exp(-((columns - 210.4) ** 2 + (rows - 190.7) ** 2) / 200)).round().astype(np.uint8)
    pose = Pose(50 + 20j, 210.4 + 190.7j)
    for resolution in (8, 20, 60):
        view = FacePatches(spot, pose).view(pose, resolution, 90)
        np.testing.assert_allclose(scipy.ndimage.center_of_mass(view), 44.5, atol=0.05)


def test_the_lbp_search_returns_to_where_its_models_were_taken():
    view = lbp_search.CodedView(FacePatches(texture(), POSE), POSE, 20)
    truth = POSE.apply(np.array([0.025 + 0.025j, 0.525 - 0.275j]))
    found = view.best_matches(truth + POSE.factor * (0.1 - 0.05j), view.histograms(truth))
    np.testing.assert_allclose(found, truth, atol=1e-6)


def test_a_layer_matches_the_exact_product_of_its_half_precision_weights_at_any_magnitude():
    random = np.random.default_rng(1)
    sizes = np.array([0, 1e-6, 1, 1e4])[:, None]
    weights = (sizes * random.normal(size=(3, 4, 37))).astype(np.float16)
    inputs, offsets = random.normal(size=(3, 37)).astype(np.float32), random.normal(size=12)
    floors = np.repeat([-np.inf, -np.inf, 0], 4)
    expected = np.maximum((weights.astype(float) @ inputs[..., None]).ravel() + offsets, floors)
    found = Layer(weights, offsets, floors).apply(inputs)
    subnormal = np.abs(weights) < 2**-14
    allowed = 2**-15 * (subnormal @ np.abs(inputs)[..., None]) + 1e-5 * (sizes + 1)
    assert (np.abs(found - expected) <= allowed.ravel()).all()
