import math
from dataclasses import replace

import cv2
import pytest

from engine import FaceImage, Gallery, InputError, Occasion, Recogniser, Sample, load_system
from engine.recognition.decision import Verification
from engine.systems.conditions import Condition
from engine.vision.augmentation.occluders import occluded
from engine.vision.quality import QualityFactor
from engine.vision.regions import Region, in_words

NOON = 1.8e9
WEBCAM = Occasion("camera 0", NOON)


@pytest.fixture(scope="module")
def system():
    return load_system()


def test_one_score_means_least_in_one_room_and_most_across_days(system, att_face):
    rows = [system.describe(att_face(person, 1)) for person in ("s3", "s4")]
    same, auto, different = (system.compare(*rows, name) for name in ("same", "auto", "different"))
    assert same.raw_llr == auto.raw_llr == different.raw_llr
    assert same.llr < auto.llr < different.llr
    assert auto.conditioned.same == pytest.approx(same.llr)
    with pytest.raises(InputError, match="auto, same, different"):
        system.compare(*rows, "indoors")


@pytest.mark.parametrize("now", [replace(WEBCAM, time=NOON + 4000), Occasion("Nikon D70", NOON)])
def test_another_hour_or_camera_is_worth_no_more_than_knowing_nothing(system, att_face, now):
    first, second = att_face("s3", 1), att_face("s4", 1)
    unknown = system.compare(system.describe(first), system.describe(second)).llr
    assert system.compare(system.describe(first, WEBCAM), system.describe(second, now)).llr == unknown
    assert system.compare(system.describe(first, WEBCAM), system.describe(second, WEBCAM)).llr < unknown


def test_each_person_has_their_own_share_of_the_probe_s_occasion(system, att_face):
    elsewhere = Occasion("Nikon D70", NOON)
    people = [
        system.enrol([system.describe(att_face("s3", n), each) for n, each in enumerate(own, 1)])
        for own in ([WEBCAM] * 3, [elsewhere], [WEBCAM, elsewhere])
    ]
    scores = system.score(system.stack(people), system.describe(att_face("s4", 1), WEBCAM))
    assert scores.conditioned.shared.tolist() == [1, 0, 0.5]


@pytest.mark.parametrize("condition", list(Condition))
@pytest.mark.parametrize("occasion", [WEBCAM, Occasion()])
def test_the_steps_add_up_to_the_ratio(system, att_face, condition, occasion):
    with Gallery() as gallery:
        gallery.enrol("Ada", [Sample(att_face("s7", 1), occasion=WEBCAM)])
        probe = system.describe(shrunk(att_face("s7", 3)), occasion)
        answer = Recogniser(gallery, system).verify("Ada", probe, condition=condition)
    first, *stricter, quality = (step.change for step in answer.grounds.condition.steps)
    assert first + sum(stricter) + quality == pytest.approx(answer.llr)
    assert all(change <= 0 for change in stricter) and quality * answer.llr < 0


def test_further_evidence_is_carried_beside_the_identity():
    plain = Verification("Ada", 3.0, 40.0)
    checked = plain.with_evidence("solid", -6.0)
    assert (checked.evidence, plain.evidence) == ({"solid": -6.0}, {})
    assert checked.probability == plain.probability


def test_a_gallery_s_sessions_bring_their_occasions(system, att_face):
    with Gallery() as gallery:
        gallery.enrol("Here", [Sample(att_face("s3", 1), occasion=WEBCAM)])
        gallery.enrol("Away", [Sample(att_face("s4", 1), occasion=Occasion("Nikon D70", NOON))])
        recogniser, probe = Recogniser(gallery, system), system.describe(att_face("s3", 2), WEBCAM)
        here, away = (recogniser.verify(name, probe).grounds.condition for name in ("Here", "Away"))
        assert here.assumed is Condition.SAME and away.shared < 0.5
        told = recogniser.verify("Here", probe, condition="different")
        assert told.llr == pytest.approx(here.different) and told.grounds.condition.sentence.startswith(
            "As told: another"
        )
        assert recogniser.identify(probe, condition="different").candidates[0].llr == pytest.approx(
            told.llr, abs=1e-3
        )


def shrunk(face):
    return FaceImage(
        cv2.resize(face.image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), face.points / 2
    )


@pytest.mark.parametrize(
    ("spoil", "flaw"),
    [
        (shrunk, QualityFactor.SMALL),
        (lambda face: replace(face, image=face.image // 4), QualityFactor.DARK),
        (lambda face: replace(face, image=cv2.blur(face.image, (7, 7))), QualityFactor.BLURRED),
        (lambda face: occluded(face, "scarf"), QualityFactor.COVERED),
    ],
)
def test_weak_evidence_names_its_cause_and_strong_evidence_none(system, att_face, monkeypatch, spoil, flaw):
    with Gallery() as gallery:
        gallery.enrol("Ada", [Sample(att_face("s7", 1))])
        recogniser, face = Recogniser(gallery, system), att_face("s7", 3)
        assert recogniser.verify("Ada", system.describe(face)).grounds.poor_factors == ()
        monkeypatch.setattr("engine.recognition.grounds.WEAK", math.inf)
        assert flaw not in recogniser.verify("Ada", system.describe(face)).grounds.poor_factors
        grounds = recogniser.verify("Ada", system.describe(spoil(face))).grounds
        assert flaw in grounds.poor_factors and flaw.value in grounds.sentences[-1]


def test_regions_in_words():
    assert in_words([Region.MOUTH]) == "the mouth"
    assert (
        in_words([Region.NOSE, Region.RIGHT_CHEEK, Region.LEFT_EYE, Region.RIGHT_EYE])
        == "the eyes, right cheek and nose"
    )
