import cv2
import numpy as np
import pytest
import skimage.data

from engine import FaceImage, Localiser, load_system
from engine.files.databases.samples import DEV_PEOPLE
from engine.systems.calibration import CalibrationTrials
from engine.systems.contract import RawScores, TrainingSet
from engine.training.calibration_fit import Claims
from engine.training.calibration_trials import Case, PanelFeatures, ScoredClaims, calibrated_on, fitted_to
from engine.training.face_fingerprints import fingerprints, matching_fingerprints
from engine.training.panels import Panel
from engine.vision.augmentation.camera import through_webcam
from engine.vision.augmentation.damage import DAMAGE


def people_of(att_face, people, change=lambda face, _: face):
    listed = [(person, number) for person in people for number in range(1, 5)]
    return TrainingSet(
        [change(att_face(*each), row) for row, each in enumerate(listed)], [person for person, _ in listed]
    )


def another_day(face, row):
    return through_webcam(face, row, np.random.default_rng(row))


def test_a_system_is_calibrated_for_rooms_and_days_and_saved(att_face, tmp_path):
    plain = load_system("eigenfaces")
    panels = [
        Panel(people_of(att_face, DEV_PEOPLE[:5])),
        Panel(people_of(att_face, DEV_PEOPLE[5:10], another_day), across_days=True, seed=1),
    ]
    fitted = calibrated_on(plain, [PanelFeatures.of(plain, panel, 2) for panel in panels])
    fitted.save(tmp_path / "own.livmodel")
    system = load_system(tmp_path / "own.livmodel")
    enrolled, own, other = (system.describe(att_face(*each)) for each in (("s25", 1), ("s25", 2), ("s28", 2)))
    assert system.calibration != plain.calibration and system.knows_conditions
    for condition in ("same", "auto", "different"):
        llr = system.compare(enrolled, own, condition).llr
        assert (
            fitted.compare(enrolled, own, condition).llr
            == llr
            > system.compare(enrolled, other, condition).llr
        )


def test_one_class_whose_damage_raises_every_score_is_not_outvoted_by_the_others():
    random, genuine = np.random.default_rng(0), np.arange(400) < 40

    def meeting(case, lift):
        scores = RawScores(random.normal(8 * genuine + lift))
        return ScoredClaims(False, case, "", Claims(CalibrationTrials.of(scores, np.ones(400), 1), genuine))

    usual, spectacles = [meeting(Case.PLAIN, 0) for _ in range(200)], meeting(Case.SHARED, 6)

    def accepted(claim_groups):
        calibration = fitted_to(load_system("eigenfaces"), claim_groups).calibration
        return np.mean(calibration.anywhere.apply(spectacles.claims.trials)[~genuine] > np.log(9) + 1e-9)

    assert accepted([*usual, spectacles._replace(case=Case.PLAIN)]) > 0.1
    assert 0 < accepted([*usual, spectacles]) < 0.006


@pytest.mark.parametrize("kind", DAMAGE)
@pytest.mark.parametrize("grey", [False, True])
def test_each_kind_of_damage_changes_a_face_and_is_repeated_by_its_seed(kind, grey, att_face):
    face = att_face("s3", 1)
    face = FaceImage(face.image[..., 0].copy(), face.points) if grey else face
    first, again, other = (DAMAGE[kind](face, *map(np.random.default_rng, (seed, 0))) for seed in (1, 1, 2))
    assert first.image.dtype == np.uint8 and first.image.ndim == face.image.ndim
    assert np.array_equal(first.image, again.image)
    assert not np.array_equal(first.image, other.image) and not np.array_equal(first.image, face.image)


def test_a_panel_s_batches_meet_every_kind_of_damage(att_face):
    batches = Panel(people_of(att_face, DEV_PEOPLE[:2])).damaged(len(DAMAGE))
    assert sorted(batch.kind for batch in batches) == sorted(DAMAGE)


def test_a_model_knows_another_copy_of_a_picture_that_it_has_seen(att_face):
    localiser, card = Localiser.shipped(), load_system().card

    def copied(face):
        jpeg = cv2.imencode(
            ".jpg", cv2.resize(face.image, None, fx=1.5, fy=1.5), [cv2.IMWRITE_JPEG_QUALITY, 70]
        )[1]
        image = cv2.imdecode(jpeg, cv2.IMREAD_COLOR)
        return FaceImage.cut(image, localiser.locate(image)[0].points)

    image = skimage.data.astronaut()
    unseen = [
        *people_of(att_face, DEV_PEOPLE[:5]).faces,
        FaceImage.cut(image, localiser.locate(image)[0].points),
    ]
    assert not any(seen.any() for seen in matching_fingerprints(card, fingerprints(unseen)).values())
    found = matching_fingerprints(card, fingerprints(map(copied, people_of(att_face, ["s1", "s2"]).faces)))
    assert found["calibration"].mean() > 0.8 and not found["training"].any()
