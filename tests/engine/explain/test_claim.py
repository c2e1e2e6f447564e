from dataclasses import replace

import numpy as np
import pytest

from engine import load_system
from engine.explain.claim import even_odds, explain_claim
from engine.recognition.decision import Verification
from engine.systems.features import Features
from engine.vision.augmentation.occluders import occluded
from engine.vision.features.sites import PART_REGIONS
from engine.vision.regions import Region


def explained(system, sessions, probe):
    enrolled, claimed = (
        Features.joined([system.summarise(np.stack([*map(system.describe, frames)])) for frames in side])
        for side in (sessions, [probe])
    )
    scores = system.compare(enrolled, claimed)
    return explain_claim(system, Verification("Ada", scores.llr[0], scores.raw_llr[0]), sessions, probe)


def test_the_parts_add_up_to_the_raw_ratio_and_covered_ones_are_left_out(att_face):
    sessions = [[att_face("s3", 1), att_face("s3", 2)], [att_face("s3", 3)]]
    found = explained(
        load_system(), sessions, [occluded(att_face("s3", number), "scarf") for number in (4, 5)]
    )
    assert np.nansum(found.parts) == pytest.approx(found.verification.raw_llr)
    assert found.hidden[0] == () and Region.MOUTH in found.hidden[1]
    assert set(PART_REGIONS[np.isnan(found.parts)]) == set(found.hidden[1])


def test_the_parts_that_differ_speak_against(att_face):
    face, other = att_face("s3", 1), att_face("s7", 1)
    image, row = face.image.copy(), round(face.points[67, 1])
    image[row:] = other.image[-(len(image) - row) :, : image.shape[1]]
    parts = explained(load_system(), [[face]], [replace(face, image=image)]).parts
    assert (
        not parts[PART_REGIONS == Region.MOUTH].mean() >= parts[PART_REGIONS == Region.LEFT_EYE].mean() - 0.5
    )


@pytest.mark.parametrize("name", ["bnface", "eigenfaces", "liv-landmarks"])
def test_a_claim_is_more_likely_than_not_when_its_raw_score_passes_even_odds(att_face, name):
    system = load_system(name)
    person = system.stack([system.enrol(system.describe(att_face("s3", 1)))])
    for probe in (system.features(att_face(*each)) for each in (("s3", 2), ("s3", 5), ("s4", 1), ("s7", 1))):
        scores = system.score(person, probe)
        assert (scores.raw_llr[0] > even_odds(system, person, probe)) == (scores.llr[0] > 0)
