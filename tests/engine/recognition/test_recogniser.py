import math
from dataclasses import replace

import numpy as np
import pytest

from engine import FaceImage, Gallery, InputError, Localiser, Recogniser, Sample, load_system
from engine.recognition.evidence import TrackEvidence
from engine.systems.landmarks.scorer import LandmarkScorer


@pytest.fixture
def system():
    return load_system()


@pytest.fixture
def gallery(att_face):
    with Gallery() as gallery:
        for person in ("s3", "s7", "s13"):
            gallery.enrol(person, [Sample(att_face(person, number)) for number in (1, 3, 5)])
        yield gallery


@pytest.fixture
def probe(system, att_face):
    return lambda person, number=2: system.describe(att_face(person, number))[None]


@pytest.mark.parametrize("adapting", [False, True])
def test_claims_and_identification_agree(gallery, system, probe, adapting):
    recogniser = Recogniser(gallery, system)
    recogniser.adapting = adapting
    gallery.set_prior("s7", 2.0)
    claims = {name: recogniser.verify(name, probe("s3"), condition="same") for name in ("S3", "s7", "s13")}
    assert [(claim.name, claim.verdict) for claim in claims.values()] == [
        ("s3", "accept"),
        ("s7", "reject"),
        ("s13", "reject"),
    ]
    odds = sum(
        weight * math.exp(claim.llr) for weight, claim in zip((0.25, 0.5, 0.25), claims.values(), strict=True)
    )
    answer = recogniser.identify(probe("s3"), condition="same")
    assert answer.name == "s3" and answer.unknown == pytest.approx(1 / (1 + odds), rel=1e-3)  # float32
    assert recogniser.identify(probe("s22")).name is None


def test_it_follows_the_gallery(gallery, system, probe, att_face):
    recogniser = Recogniser(gallery, system)
    assert recogniser.lookalike(probe("s3")).name == "s3"
    assert recogniser.lookalike(probe("s3"), excluding="s3") is None
    gallery.rename("s3", "Zoë")
    gallery.enrol("s22", [Sample(att_face("s22", 1))])
    assert [recogniser.identify(probe(person)).name for person in ("s3", "s22")] == ["Zoë", "s22"]
    with pytest.raises(InputError, match="s3"):
        recogniser.verify("s3", probe("s3"))
    assert recogniser.mismatched("s7") == []
    stray = gallery.add_samples("s7", [Sample(att_face("s9", 1))])
    assert recogniser.mismatched("s7") == list(stray)


def test_the_frames_of_one_clip_count_as_one_sample(gallery, system, probe, att_face):
    gallery.enrol("photo", [Sample(att_face("s4", 1))])
    gallery.enrol("clip", [Sample(att_face("s4", 1), session="one clip")] * 12)
    photo, clip = (Recogniser(gallery, system).verify(name, probe("s4")) for name in ("photo", "clip"))
    assert (clip.llr, clip.raw_llr) == pytest.approx((photo.llr, photo.raw_llr), abs=1e-3)


def test_features_are_cached_until_the_preprocessing_changes(gallery, system, probe, monkeypatch):
    face, described = probe("s3"), []
    original = LandmarkScorer.extract
    monkeypatch.setattr(LandmarkScorer, "extract", lambda *given: described.append(1) or original(*given))
    for version, expected in ((1, 9), (1, 9), (2, 18)):
        monkeypatch.setattr(LandmarkScorer, "features_version", version)
        recogniser = Recogniser(gallery, system)
        recogniser.prepare()
        assert recogniser.identify(face).name == "s3" and len(described) == expected


def test_another_localiser_s_samples_are_fitted_again_unless_corrected(gallery, system, probe, att_face):
    face = att_face("s4", 1)
    slipped = Sample(FaceImage(face.image, face.points + 6), localiser="an older one")
    gallery.enrol("old", [slipped])
    gallery.enrol("corrected", [replace(slipped, corrected=True)])
    recogniser = Recogniser(gallery, system, Localiser.shipped())
    assert (
        recogniser.verify("old", probe("s4", 1)).llr > recogniser.verify("corrected", probe("s4", 1)).llr + 3
    )


def test_one_picture_repeated_300_times_is_worth_one(system, att_face, probe):
    evidence = TrackEvidence(system)
    assert not evidence.add(att_face("s3", 2), quality=0.1) and evidence.probe is None
    for _ in range(300):
        evidence.add(att_face("s3", 2))
    assert evidence.frames == 300
    np.testing.assert_allclose(evidence.probe.packed(), probe("s3"), rtol=1e-5, atol=1e-5)


def test_a_track_follows_a_face_that_darkens(system, att_face):
    evidence, lit = TrackEvidence(system), att_face("s3", 2)
    dim = replace(lit, image=lit.image // 3)
    for face in [lit, dim]:
        evidence.add(face)
    assert evidence.frames == 2
    np.testing.assert_array_equal(evidence.latest.packed()[0], system.describe(dim))


def test_evidence_starts_afresh_for_another_person_but_not_for_one_odd_frame(system, att_face, probe):
    evidence = TrackEvidence(system)
    for person in ("s3", "s3", "s7", "s3"):
        evidence.add(att_face(person, 2))
    assert (evidence.restarts, evidence.frames) == (0, 3)
    for _ in range(3):
        evidence.add(att_face("s7", 2))
    assert (evidence.restarts, evidence.frames) == (1, 3)
    np.testing.assert_allclose(evidence.probe.packed(), probe("s7"), atol=1e-5)
