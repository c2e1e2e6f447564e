"""The probabilities of a model whose calibration never met a look-alike or shared damage."""

import math
from dataclasses import replace

import cv2
import numpy as np
import pytest

from engine import load_system
from tests.releases.pinning import VERSIONS

MODELS = [
    pytest.param(path, id=f"{version.name}-{path.stem}")
    for version in VERSIONS
    for kind in ("liv-landmarks", "liv-plda", "eigenfaces")
    for path in sorted((version / "models").glob(f"{kind}*.livmodel"))
]


@pytest.mark.parametrize("path", MODELS)
def test_it_is_never_surer_than_99_to_1(path, att_face):
    system = load_system(path)
    rows = [system.describe(att_face(person, 1)) for person in ("s3", "s7")]
    for condition in ("same", "auto", "different"):
        copy, stranger = (system.compare(rows[0], row, condition).llr[0] for row in rows)
        assert -math.log(99) <= stranger < copy <= math.log(99)


@pytest.mark.parametrize("path", MODELS)
def test_it_decides_nothing_between_two_blurred_faces(path, att_face):
    system = load_system(path)
    faces = [att_face(person, 1) for person in ("s3", "s4", "s7", "s9")]
    rows = [system.describe(replace(face, image=cv2.GaussianBlur(face.image, (0, 0), 5))) for face in faces]
    assert np.abs([system.compare(rows[0], row).llr[0] for row in rows[1:]]).max() < math.log(9)
