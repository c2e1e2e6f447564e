"""Masks, registration, light and poses on AT&T's faces, with the shipped models."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax

from engine.errors import InputError, ModelError
from engine.explain.hidden_variables import complete, in_every_pose, misaligned, motion_belief
from engine.models.liv.evidence import Hypotheses
from engine.systems.contract import TrainingSet
from engine.systems.features import Features
from engine.systems.pixels.alignment import SPREADS, register_moved
from engine.systems.pixels.lighting import Lighting, light_basis
from engine.systems.pixels.observation import pooled
from engine.systems.pixels.values import pixel_values
from engine.systems.registry import load_system, scorer_class
from engine.systems.system import System
from engine.training.learning import train_system
from engine.vision.augmentation.occluders import OCCLUDERS, occluded, occluder_mask
from engine.vision.face import FaceImage
from engine.vision.head import Lamp, head_normals
from engine.vision.registration import SQUARE, register
from engine.vision.scheme import NOSE, NOSE_TIP, NOSTRILS, pupil_distance

EVERYTHING = np.ones((70, 70), bool)
ALL_OPTIONS = "liv-plda+light+mask+registration"


@pytest.fixture
def face(att_face):
    return att_face("s3", 1)


def aligned(picture, hidden=None):
    return FaceImage(np.rint(picture).clip(0, 255).astype(np.uint8), np.zeros((68, 2)), True, hidden)


def raw(system, first, second):
    return system.compare(system.describe(first), system.describe(second)).raw_llr[0]


def test_covers_take_about_a_third_and_only_what_their_masks_say(face):
    for name in OCCLUDERS:
        changed = np.abs(register(occluded(face, name), SQUARE) - 1.0 * register(face, SQUARE)).max(axis=2)
        assert 0.28 < occluder_mask(name).mean() < 0.38
        assert changed[~occluder_mask(name)].max() < 8 < changed[occluder_mask(name)].mean()
    with pytest.raises(InputError, match="no cover called 'hat'"):
        occluder_mask("hat")


@pytest.mark.parametrize("name", ["liv-pixels", "liv-mog", "liv-mfa", "liv-tied", "liv-plda+light+mask"])
def test_what_lies_behind_a_mask_does_not_matter(name, face):
    system, hidden = load_system(name), occluder_mask("scarf")
    picture = register(face, SQUARE)
    spoiled = np.where(hidden[..., None], [255, 0, 0], picture)
    first, second = (system.scorer.extract(aligned(each, hidden)) for each in (picture, spoiled))
    assert first == pytest.approx(second, rel=1e-5, abs=1e-3)
    filled = complete(system.scorer.observe(aligned(spoiled, hidden)))
    assert filled.spread[hidden].min() > 0 == filled.spread[~filled.hidden].max()
    assert np.abs(filled.expected - filled.face)[~filled.hidden].max() < 1e-9


@pytest.mark.parametrize("name", ["liv-plda", "liv-tied", ALL_OPTIONS])
def test_stored_descriptions_score_as_the_faces_do(name, face, att_face):
    system = load_system(name)
    gallery = [face, occluded(att_face("s3", 3), "side", declared=True)]
    probe = occluded(att_face("s3", 2), "scarf", declared=True)
    same, different = Hypotheses.of(
        *(pooled([system.scorer.observe(f) for f in side]) for side in (gallery, [probe]))
    )
    stored = system.compare(np.stack([system.describe(one) for one in gallery]), system.describe(probe))
    assert stored.raw_llr[0] == pytest.approx(same - different, abs=0.02)


@pytest.mark.parametrize("name", ["liv-plda", ALL_OPTIONS])
def test_a_wholly_masked_face_is_no_evidence_on_either_side(name, face):
    system = load_system(name)
    seen, unseen = system.describe(face), system.describe(replace(face, hidden=EVERYTHING))
    for pair in (seen, unseen), (unseen, seen), (unseen, unseen):
        assert list(system.compare(*pair).llr) == [0]


@pytest.mark.parametrize("name", ["liv-plda", ALL_OPTIONS])
def test_odd_masks_give_finite_scores_or_a_plain_error(name, face):
    system, one_pixel = load_system(name), np.arange(4900).reshape(70, 70) != 2000
    for hidden in (one_pixel, ~one_pixel, ~EVERYTHING, np.indices((70, 70)).sum(axis=0) % 2):
        assert np.isfinite(raw(system, face, replace(face, hidden=hidden)))
    for hidden in (np.ones((7, 7), bool), np.full((70, 70), np.nan)):
        with pytest.raises(InputError, match="70 x 70"):
            system.describe(replace(face, hidden=hidden))


@pytest.mark.parametrize("name", ["liv-plda", "liv-plda+mask"])
def test_a_clip_of_mostly_masked_frames_is_summarised_as_masked(name, face):
    system = load_system(name)
    clear, masked = system.describe(face), system.describe(occluded(face, "scarf", declared=True))
    people = system.stack([system.enrol(clear)])
    summary = system.summarise(np.stack([clear, masked, masked]))
    coverages = [system.raw_scores(people, each).coverage for each in (summary, Features.of(masked))]
    assert coverages[0] == pytest.approx(coverages[1])


@pytest.mark.parametrize("cover", ["hand", "sunglasses"])
def test_an_inferred_cover_weakens_the_evidence_and_does_not_turn_it(cover, face):
    plain, finding, hiding = load_system("liv-plda"), load_system("liv-plda+mask"), occluded(face, cover, 1)
    hidden, truth = finding.scorer.observe(hiding).hidden, occluder_mask(cover)
    assert hidden[truth].mean() > 0.8 and hidden[~truth].mean() < 0.45
    assert raw(finding, face, face) > raw(finding, face, hiding) > max(raw(plain, face, hiding), 0)


def test_the_posterior_over_motions_follows_an_added_error(face):
    plain, summing = load_system("liv-plda"), load_system("liv-plda+registration")
    error = np.array([3, -2, 0.1, -0.12])
    spoiled = misaligned(face, error)
    before, after = (motion_belief(summing.scorer.observe(each)) for each in (face, spoiled))
    assert np.abs((after.mean - before.mean - error) / SPREADS).max() < 0.35
    assert (after.spread > 0).all() and (after.spread < SPREADS / 4).all()
    assert raw(summing, face, spoiled) > 0.8 * raw(summing, face, face) > raw(plain, face, spoiled)


def test_the_sum_over_motions_agrees_with_a_grid_of_resampled_pictures(face, att_face):
    plain, summing = load_system("liv-plda").scorer, load_system("liv-plda+registration").scorer
    spoiled, known = misaligned(face, np.array([2, 2, -0.08, 0.1])), plain.observe(att_face("s3", 3))
    seen = summing.observe(spoiled)
    motions = seen.over_motions.mean + 0.12 * np.array(list(itertools.product((-1, 0, 1), repeat=4)))
    rows = seen.model.encode(
        np.array([pixel_values(register_moved(spoiled, None, t)[0]).values for t in motions])
    )
    pools = [seen.model.pool(row[None]) for row in rows]
    weights = softmax([pool.log_evidence for pool in pools] - (motions**2).sum(axis=1) / 2)
    stacked = plain.model.stacked([known.statistics])
    summed = np.log(weights @ np.exp([stacked.log_ratios(pool)[0] for pool in pools]))
    trusted = stacked.log_ratios(plain.observe(spoiled).statistics)[0]
    assert abs(stacked.log_ratios(seen.statistics)[0] - summed) < 0.15 * abs(summed - trusted)


def test_any_light_of_the_basis_leaves_the_same_face(face):
    mean, picture = load_system("liv-plda").scorer.model.mean, register(face, SQUARE) / 2
    light = np.random.default_rng(0).normal(0, 0.08, light_basis().shape[1])
    lit = (picture + 1) * np.exp(light_basis() @ light).reshape(70, 70, 1) - 1
    before, after = Lighting(mean).estimate(picture), Lighting(mean).estimate(lit)
    assert after.coefficients - before.coefficients == pytest.approx(light)
    assert after.evened == pytest.approx(before.evened)


@pytest.mark.parametrize("lamp", [Lamp(60, 0, 0.1), Lamp(-50, 30, 0.2)])
def test_a_lamp_is_found_and_does_less_harm(lamp, face):
    plain, lit, picture = load_system("liv-plda"), load_system("liv-plda+light"), register(face, SQUARE)
    even, shaded = aligned(picture), aligned(picture * lamp.shading(head_normals())[..., None])
    assert lit.scorer.observe(shaded).light.lamp[:2] == pytest.approx(lamp[:2], abs=25)
    with_light, without = (raw(system, even, shaded) / raw(system, even, even) for system in (lit, plain))
    assert with_light > max(0.6, without + 0.1)


def test_a_mirrored_face_has_the_mirrored_pose(att_face):
    scorer = load_system("liv-tied").scorer
    turned = [att_face("s1", number) for number in (4, 5)]
    yaws = [
        [
            max(in_every_pose(scorer, [one])[1], key=lambda pose: pose.probability).yaw
            for one in (f, f.mirrored())
        ]
        for f in turned
    ]
    assert np.sum(yaws, axis=1) == pytest.approx([0, 0], abs=0.01)
    assert np.abs(yaws).max() > 10


@pytest.mark.parametrize(("turn", "poses"), [(0.0, 1), (0.25, 3)])
def test_tied_learns_as_many_poses_as_the_landmarks_show(turn, poses, face, att_face):
    def posed(one, number):
        points = (face.points + face.mirrored().points) / 2
        points[[*NOSE, *NOSTRILS, NOSE_TIP], 0] += number % 2 * turn * pupil_distance(points)
        return replace(one, points=points)

    people = [who for who in ("s1", "s3", "s7", "s13") for _ in range(4)]
    faces = [posed(att_face(who, 1 + row % 4), row) for row, who in enumerate(people)]
    system = train_system("liv-tied", TrainingSet(faces, people), {"basis": 10})
    assert len(system.scorer.pose_yaws) == poses
    assert raw(system, faces[0], faces[2]) > raw(system, faces[0], faces[8])


def test_a_model_whose_light_does_not_fit_is_refused():
    model = load_system("liv-plda").model
    with pytest.raises(ModelError, match="incomplete"):
        System.of(replace(model, arrays={**model.arrays, "lit_mean": np.zeros(3)}), scorer_class("liv-plda"))
