from dataclasses import replace

import numpy as np
import pytest
import skimage.data

from engine import FaceImage, Localiser, load_system
from engine.explain.decomposition import decompose
from engine.explain.hidden_variables import complete
from engine.explain.occlusion_outline import occluded_pixels
from engine.vision.augmentation.occluders import occluded, occluder_mask
from engine.vision.regions import Region


@pytest.mark.parametrize(
    ("cover", "regions"),
    [("scarf", [Region.MOUTH]), ("sunglasses", [Region.LEFT_EYE, Region.RIGHT_EYE, Region.NOSE])],
)
def test_the_outline_is_the_covers_and_not_the_regions(att_face, cover, regions):
    face = att_face("s3", 1)
    tinted = replace(face, image=(np.atleast_3d(face.image) * (1, 0.85, 0.7)).astype(np.uint8))
    found, true = occluded_pixels(occluded(tinted, cover), regions), occluder_mask(cover)
    assert found[true].mean() > 0.95 and found[~true].mean() < 0.15


def test_no_region_gives_no_mask_and_all_of_them_give_the_face(att_face):
    assert not occluded_pixels(att_face("s3", 1), []).any()
    assert occluded_pixels(att_face("s3", 1), list(Region))[15:60, 15:55].mean() > 0.95


def test_the_mouth_behind_a_scarf_is_the_persons_own(att_face):
    scorer, face = load_system("liv-appearance").scorer, occluded(att_face("s8", 1), "scarf", declared=True)
    parts, mouth = decompose(scorer, face), np.s_[160:190, 95:145]
    expected, noisy = complete(scorer.observe(face)).expected, parts.drawn(2)
    person = parts.canvas.picture(parts.values.mean + parts.values.signal)
    assert np.abs(expected - person)[mouth].mean() < np.abs(noisy - person)[mouth].mean() / 2


def test_filling_in_leaves_the_visible_face_as_it_is(att_face):
    scorer = load_system("liv-appearance").scorer
    seen = scorer.observe(occluded(att_face("s8", 1), "sunglasses", declared=True))
    filled, chin = complete(seen, [scorer.observe(att_face("s8", 2))]), np.s_[175:205, 100:140]
    assert filled.expected[chin].mean() == pytest.approx(filled.face[chin].mean(), abs=1)


def test_a_hidden_forehead_is_not_drawn_green_or_blue():
    image = (skimage.data.astronaut() * (0.95, 1, 0.9)).astype(np.uint8)
    face, hidden = FaceImage.cut(image, Localiser.shipped().locate(image)[0].points), np.zeros((70, 70), bool)
    hidden[:36] = True
    seen = load_system("liv-appearance").scorer.observe(replace(face, hidden=hidden))
    forehead = complete(seen).expected[10:70, 60:180]
    assert (forehead[..., 1:].max(axis=2) - forehead[..., 0]).max() < 2
