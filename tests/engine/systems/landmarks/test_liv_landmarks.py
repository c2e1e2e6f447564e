import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.stats import multivariate_normal

from engine.errors import InputError
from engine.systems.contract import TrainingSet
from engine.systems.registry import load_system
from engine.training.calibration_trials import calibrate
from engine.training.learning import train_system
from engine.vision.augmentation.occluders import occluded
from engine.vision.face import FaceImage
from engine.vision.features.sites import PART_REGIONS
from engine.vision.localiser import Localiser
from engine.vision.regions import Region

SMALL = {"part_size": 3, "identity_factors": 8, "noise_factors": 4, "chimeras": 6, "iterations": 3}


def condition(att_face, people, pictures=3):
    listed = [(person, number) for person in people for number in range(1, pictures + 1)]
    return TrainingSet([att_face(*each) for each in listed], [person for person, _ in listed])


@pytest.fixture(scope="module")
def small(att_face):
    return train_system("liv-landmarks", condition(att_face, ["s1", "s2", "s5", "s6"]), SMALL)


def dense_evidence(scorer, readings):
    """The joint Gaussian of one person's samples, each at the usual length, with hidden values struck out."""
    model, values, noises, seen = scorer.model, [], [], []
    signal = model.identity_factors @ model.identity_factors.T
    for parts, visible in readings:
        noise = np.hstack([model.noise_factors, *scorer.models._occlusion_factors[~visible]])
        noises.append(noise @ noise.T + np.diag(model.noise_variance))
        seen.append(own := np.repeat(visible[PART_REGIONS], parts.shape[1]))
        centred, factors = parts.ravel() - model.mean, model.identity_factors[own]
        pull = np.linalg.solve(noises[-1][np.ix_(own, own)], factors)
        linear, precision = centred[own] @ pull, factors.T @ pull
        length = linear @ np.linalg.solve(precision + np.eye(len(linear)), linear) / np.trace(precision)
        values.append(centred / np.sqrt(length))
    covariance = np.kron(np.ones((len(values),) * 2), signal) + block_diag(*noises)
    kept = np.concatenate(seen)
    return multivariate_normal.logpdf(np.concatenate(values)[kept], cov=covariance[np.ix_(kept, kept)])


@pytest.mark.parametrize("covers", [(None, None, None), ("scarf", None, "sunglasses")])
def test_the_raw_ratio_is_that_of_the_dense_gaussian(small, att_face, covers):
    faces = [att_face("s3", number) for number in (1, 2, 3)]
    faces = [
        occluded(face, cover, declared=True) if cover else face
        for face, cover in zip(faces, covers, strict=True)
    ]
    rows, readings = (
        np.stack([small.describe(face) for face in faces]),
        [small.scorer.read(x)[:2] for x in faces],
    )
    together, enrolled, probe = (
        dense_evidence(small.scorer, part) for part in (readings, readings[:2], readings[2:])
    )
    assert small.compare(rows[:2], rows[2]).raw_llr[0] == pytest.approx(together - enrolled - probe, abs=1e-2)
    assert small.hypotheses(faces[:2], faces[2:]) == pytest.approx((together, enrolled + probe), rel=2e-6)


def test_a_trained_system_is_calibrated_saved_and_sent_to_another_process(small, att_face, tmp_path):
    system = calibrate(small, [condition(att_face, ["s3", "s4", "s7"])])
    system.save(tmp_path / "a+b.livmodel")
    rows = [system.describe(att_face("s8", number)) for number in (1, 2)]
    for copy in (load_system(f"{tmp_path}/a+b.livmodel"), pickle.loads(pickle.dumps(system))):
        assert copy.calibrated and copy.compare(*rows).llr == system.compare(*rows).llr
    assert not small.calibrated and small.compare(*rows).llr == small.compare(*rows).raw_llr


@pytest.mark.parametrize(
    ("people", "pictures", "settings", "cause"),
    [
        (["s1", "s2"], 1, {}, "one sample"),
        (["s1"], 3, {}, "two people"),
        (["s1", "s2"], 2, {"identity_factors": "many"}, "whole number"),
        (["s1", "s2"], 2, {"identity_factors": 0}, "at least 1"),
        (["s1", "s2"], 2, {"colour": 1}, "no setting 'colour'"),
    ],
)
def test_training_that_cannot_work_says_why(att_face, people, pictures, settings, cause):
    with pytest.raises(InputError, match=cause):
        train_system("liv-landmarks", condition(att_face, people, pictures), settings)


def test_a_repeated_picture_adds_no_certainty(att_face):
    system = load_system()
    enrolled, probe = (system.describe(att_face("s3", number)) for number in (1, 2))
    once = system.compare(enrolled, probe).llr[0]
    repeated = system.compare(np.tile(enrolled, (5, 1)), np.tile(probe, (300, 1))).llr[0]
    assert repeated == pytest.approx(once, rel=1e-3)


@pytest.mark.parametrize(
    ("cover", "hidden", "shown"),
    [
        ("scarf", Region.MOUTH, Region.LEFT_EYE),
        ("sunglasses", Region.RIGHT_EYE, Region.MOUTH),
        ("side", Region.LEFT_CHEEK, Region.RIGHT_CHEEK),
    ],
)
def test_a_cover_is_left_out_without_being_asked_for(att_face, cover, hidden, shown):
    system, face = load_system(), att_face("s3", 1)
    found = system.hidden_regions(system.describe(occluded(face, cover)))
    assert hidden in found and shown not in found
    assert system.hidden_regions(system.describe(face)) == ()


@pytest.mark.parametrize("cover", ["scarf", "hand"])
def test_strangers_in_one_cover_do_not_match_on_it(att_face, cover):
    system, people = load_system(), ["s3", "s4", "s7", "s8", "s9", "s13"]

    def described(person, number):
        face = occluded(att_face(person, number), cover)
        return system.describe(
            FaceImage(face.image, Localiser.shipped().refit(face.image, face.points).points)
        )

    gallery = system.stack([system.enrol(described(person, 1)) for person in people])
    llr = np.array([system.score(gallery, described(person, 2)).llr for person in people])
    assert llr[~np.eye(len(people), dtype=bool)].max() < np.log(9)
    assert (llr.argmax(axis=1) == range(len(people))).mean() > 0.8


def test_a_mirrored_picture_has_the_same_parts_on_the_other_side(small, att_face):
    face = att_face("s3", 1)
    plain, mirrored = small.scorer.read(face).parts, small.scorer.read(face.mirrored()).parts
    assert np.median((plain[:20] * mirrored[20:40]).sum(axis=1)) > 0.97


def test_a_clip_scores_as_its_frames_do_on_average(att_face):
    system = load_system()
    enrolled, frames = (
        system.describe(att_face("s4", 1)),
        np.stack([system.describe(att_face("s3", n)) for n in range(1, 6)]),
    )
    each = [system.compare(enrolled, frame).raw_llr[0] for frame in frames]
    assert system.compare(enrolled, system.summarise(frames)).raw_llr[0] == pytest.approx(
        np.mean(each), abs=1e-2
    )


def test_a_clip_s_summary_skips_the_frames_in_which_a_part_is_hidden(att_face):
    system, face = load_system(), att_face("s3", 1)
    rows = np.stack(
        [system.describe(replace(face, hidden=hidden)) for hidden in (None, np.ones((70, 70), bool))]
    )
    np.testing.assert_allclose(
        system.summarise(rows).embeddings, system.summarise(rows[:1]).embeddings, atol=1e-6
    )
