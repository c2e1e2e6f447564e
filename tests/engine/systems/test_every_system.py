"""What every shipped system promises."""

from dataclasses import replace

import numpy as np
import pytest

from engine.errors import InputError, ModelError
from engine.files.media.images import read_image
from engine.files.model_file import ModelFile
from engine.models.liv.evidence import Hypotheses
from engine.systems.registry import list_systems, load_system
from engine.vision.augmentation.occluders import occluded
from engine.vision.face import FaceImage
from engine.vision.localiser import Localiser
from engine.vision.quality import QualityFactor
from engine.vision.registration import as_aligned

LISTINGS = [listing for listing in list_systems() if listing.name != "liv-deep"]
NAMES = [listing.name for listing in LISTINGS]
NAMES += [f"{listing.name}+{option.name}" for listing in LISTINGS for option in listing.options]


@pytest.mark.parametrize("name", NAMES)
def test_true_claims_outscore_false_ones(name, att_face):
    system, people = load_system(name), ("s3", "s7", "s13")
    enrolled = system.stack(
        [
            system.enrol(np.stack([system.describe(att_face(person, n)) for n in (1, 3, 5)]))
            for person in people
        ]
    )
    probes = (system.describe(att_face(person, 2)) for person in people)
    llr = np.array([system.score(enrolled, probe, "same").llr for probe in probes])
    assert system.calibrated
    assert llr.argmax(axis=1).tolist() == [0, 1, 2]
    assert np.diag(llr).mean() > llr[~np.eye(3, dtype=bool)].mean() < 0


@pytest.mark.parametrize("name", ["liv-pixels", "liv-mog"])
def test_calibration_keeps_the_order_of_a_weak_system_s_scores(name, att_face):
    system = load_system(name)
    enrolled = system.stack([system.enrol(system.describe(att_face(f"s{n}", 1))) for n in range(1, 13)])
    scores = system.score(enrolled, system.describe(att_face("s3", 2)), "same")
    assert scores.llr.argsort().tolist() == scores.raw_llr.argsort().tolist()


@pytest.mark.parametrize("name", NAMES)
def test_a_blank_or_half_face_scores_finitely_and_a_hidden_one_is_no_evidence(name, att_face):
    system, face = load_system(name), att_face("s3", 1)
    enrolled = system.describe(face)
    for odd in (FaceImage(face.image[:, :40].copy(), face.points), FaceImage(0 * face.image, face.points)):
        assert np.isfinite(system.compare(enrolled, system.describe(odd)).llr).all()
    if system.scorer.takes_masks:
        hidden = system.describe(replace(face, hidden=np.ones((70, 70), bool)))
        assert system.compare(enrolled, hidden).llr[0] == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("name", NAMES)
def test_a_shared_scarf_weakens_the_best_score_and_lets_no_stranger_in(name, att_face):
    system = load_system(name)
    masked = [system.features(occluded(att_face(person, 1), "scarf")) for person in ("s3", "s7")]
    enrolled = system.stack([system.enrol(masked[0])])
    scores = system.calibrate(system.raw_scores(enrolled, masked[0]), enrolled, masked[1])
    assert scores.llr[0] > 0 and scores.conditioned.trust[0] < 0.5
    assert system.compare(*masked).llr[0] < np.log(9)


def test_an_aligned_picture_is_not_taken_for_a_covered_face(att_faces):
    face = as_aligned(read_image(att_faces / "s3/1.pgm"), Localiser.shipped().mean_shape)
    losses = load_system("eigenfaces").features(face).quality_losses[0]
    assert dict(zip(QualityFactor, losses, strict=True))[QualityFactor.COVERED] == 0


def test_cached_features_are_made_again_when_the_system_that_detects_occlusion_changes(monkeypatch):
    system = load_system("eigenfaces")
    before = system.fingerprint
    monkeypatch.setattr(type(load_system().scorer), "features_version", 99)
    assert system.fingerprint != before


@pytest.mark.parametrize("name", [name for name in NAMES if name.startswith("liv-")])
def test_a_system_that_pools_evidence_scores_by_its_pools(name, att_face):
    system = load_system(name)
    gallery, probe = (system.features(att_face(person, 1)) for person in ("s3", "s7"))
    pooled = Hypotheses.of(*(system.scorer.pool(side.embeddings) for side in (gallery, probe)))
    assert system.compare(gallery, probe).raw_llr[0] == pytest.approx(pooled.log_ratio, abs=1e-3)


def test_wrong_names_and_files_are_explained(tmp_path):
    with pytest.raises(InputError, match=r"no system called 'liv-nothing'.*bnface"):
        load_system("liv-nothing")
    with pytest.raises(InputError, match="no option 'wings'"):
        load_system("liv-landmarks+wings")
    with pytest.raises(ModelError, match="does not exist"):
        load_system(tmp_path / "gone.livmodel")
    for name in (listing.name for listing in LISTINGS):
        ModelFile(name, {}).save(tmp_path / f"{name}.livmodel")
        with pytest.raises(ModelError, match=rf"{name}\.livmodel.*incomplete"):
            load_system(tmp_path / f"{name}.livmodel")
