from dataclasses import replace

import numpy as np
import pytest

from engine.vision.detection.detector import Detector, same_face
from engine.vision.pose import Pose


@pytest.fixture(scope="module")
def unscreened(localiser):
    """As a detector of model format 2."""
    file = localiser.detector.file
    arrays = {name: array for name, array in file.arrays.items() if not name.startswith("screen.")}
    return Detector(replace(file, arrays=arrays))


@pytest.mark.parametrize("tilt", [-0.7, -0.3, 0, 0.3, 0.7])
@pytest.mark.parametrize("gain", [1, 0.15])
def test_the_screen_keeps_most_of_a_face_s_score_even_in_the_dark(
    localiser, unscreened, portrait, stage, tilt, gain
):
    shares = []
    for person in range(1, 7):
        dimmed = (gain * portrait(person)).astype(np.uint8)
        image = stage((dimmed, Pose(0.8 * np.exp(1j * tilt), 90 + 70j)), size=(180, 140), noise=2)
        found, expected = localiser.detector.detect(image, 40)[0], unscreened.detect(image, 40)[0]
        assert same_face(found.pose, expected.pose)
        shares.append(found.score / expected.score)
    assert 0.8 < np.mean(shares) < 1.02


def test_threads_change_nothing(localiser, portrait, stage, monkeypatch):
    placed = [(portrait(person), Pose(0.7, 150 * person + 100j * person)) for person in range(1, 9)]
    image = stage(*placed, size=(1400, 1000), noise=3)
    found = []
    for workers in "14":
        monkeypatch.setenv("LIV_WORKERS", workers)
        found.append(localiser.detector.detect(image, 40))
    assert len(found[0]) >= 8 and found[0] == found[1]
