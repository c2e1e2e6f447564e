from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from engine.errors import InputError
from engine.systems.calibration import Calibration, CalibrationTrials, Doubt, ScoreMap
from engine.systems.conditions import Condition
from engine.systems.contract import RawScores
from engine.training.calibration_fit import Claims, Prior, fit_familiar, fit_map
from engine.vision.quality import MARKED, TOO_POOR, QualityFactor


def gaussian_claims(distort, enrolled=1, seed=0, separation=3.0):
    """Claims whose true log-likelihood ratios are known, with raw scores `distort(llr)`."""
    generator = np.random.default_rng(seed)
    genuine = np.arange(40_000) < 10_000
    llr = separation * (generator.normal(size=len(genuine)) + np.where(genuine, 0.5, -0.5) * separation)
    return Claims(CalibrationTrials.of(RawScores(distort(llr)), np.full(len(llr), enrolled), 1), genuine), llr


def fitted(*groups, curved=False):
    return fit_map(groups, curved)[0]


def test_it_agrees_with_balanced_logistic_regression():
    claims, _ = gaussian_claims(lambda llr: 40 * llr + 300, separation=1.5)
    cue = np.random.default_rng(1).normal(7 + claims.genuine, 1)[:, None]
    claims = claims._replace(trials=replace(claims.trials, cues=cue))
    standard = np.column_stack([(claims.trials.scores - 300) / 40, cue])
    oracle = LogisticRegression(C=1e9, class_weight="balanced", tol=1e-10).fit(standard, claims.genuine)
    np.testing.assert_allclose(
        fitted(claims).apply(claims.trials), oracle.decision_function(standard), rtol=0.01, atol=0.01
    )


def test_it_undoes_a_distortion_that_depends_on_the_number_of_samples():
    one = gaussian_claims(lambda llr: 10 * llr + 5)
    five = gaussian_claims(lambda llr: 20 * llr - 10, enrolled=5, seed=1)
    calibration = fitted(one[0], five[0])
    for claims, llr in (one, five):
        assert np.abs(calibration.apply(claims.trials) - llr)[np.abs(llr) < 4].max() < 0.6


def test_a_curve_keeps_the_ranking_and_leaves_undecided_what_two_rooms_dispute():
    rooms = [gaussian_claims(lambda llr, by=by: llr + by, seed=by, separation=5.0)[0] for by in (0, 25)]
    scores = np.linspace(-40, 60, 1001)
    llr = fitted(*rooms, curved=True).apply(CalibrationTrials.of(RawScores(scores), np.ones(1001, int), 1))
    assert (np.diff(llr) > 0).all()
    assert llr[scores < -10].max() < -2.2 and llr[scores > 35].min() > 2.2
    assert np.abs(llr[(scores > 7) & (scores < 18)]).max() < 1


@pytest.mark.parametrize("curved", [False, True])
def test_no_evidence_stays_no_evidence(curved):
    calibration = fitted(gaussian_claims(lambda llr: llr + 30)[0], curved=curved)
    nothing = CalibrationTrials.of(RawScores(np.zeros(3), coverage=0.0), np.array([1, 5, 10**6]), 300)
    assert calibration.apply(nothing).tolist() == [0, 0, 0]


@pytest.mark.parametrize("raw", [[5.0, 6, -5, -6], [1.0, 1, 1, 1], [-5.0, -6, 5, 6]])
def test_separated_equal_and_reversed_scores_give_finite_rising_maps(raw):
    trials = CalibrationTrials.of(RawScores(np.array(raw)), np.ones(4, int), 1)
    calibration = fitted(Claims(trials, np.array([True, True, False, False])))
    assert np.abs(calibration.apply(trials)).max() < 15
    assert calibration.slopes[0] > 0


def test_one_kind_of_claim_is_not_enough():
    with pytest.raises(InputError, match="true and false claims"):
        fitted(Claims(CalibrationTrials.of(RawScores(np.ones(2)), np.ones(2, int), 1), np.ones(2, bool)))


def test_look_alikes_raise_the_threshold():
    claims, llr = gaussian_claims(lambda llr: 10 * llr + 5, separation=5.0)
    strict = fitted(claims.against_lookalikes(5)).apply(claims.trials)
    # All the impostors near the threshold are among the fifth, whose density there is five times as high.
    assert llr[np.abs(strict).argmin()] == pytest.approx(np.log(5), abs=0.6)


def test_a_few_people_give_a_gentler_map_that_doubts_flaws_which_it_never_met():
    claims, _ = gaussian_claims(lambda llr: llr)
    (broad, trusting), (few, doubting) = (
        fit_map([claims], False, prior=prior) for prior in (Prior(), Prior.for_one_database(15))
    )
    assert 0 < few.slopes[0] < 0.7 * broad.slopes[0]
    assert max(trusting.against_claim) == 0 < min(*doubting.for_claim, *doubting.against_claim)


def test_it_learns_how_much_less_a_flawed_face_says():
    """Half a shortfall of blur leaves a quarter of what the score claims."""
    clear, (poor, _) = gaussian_claims(lambda llr: llr)[0], gaussian_claims(lambda llr: 4 * llr, 1, 1, 1.5)
    quality_losses = np.tile(
        [0.5 * (flaw is QualityFactor.BLURRED) for flaw in QualityFactor], (40_000, 2, 1)
    )
    doubt = fit_map(
        [clear, poor._replace(trials=replace(poor.trials, quality_losses=quality_losses))], curved=False
    )[1]
    np.testing.assert_allclose(doubt.trust(quality_losses[:2], np.array([1, -1])), 0.25, atol=0.03)


@pytest.mark.parametrize("flaw", range(len(QualityFactor)))
def test_far_beyond_any_limit_nothing_is_sure_whatever_was_learned(flaw):
    quality_losses = np.zeros((2, 2, len(QualityFactor)))
    quality_losses[:, 1, flaw] = 2 * TOO_POOR
    assert (Doubt().trust(quality_losses, np.array([1, -1])) < 0.01).all()


@pytest.mark.parametrize("condition", Condition)
def test_no_score_is_accepted_when_something_marked_lies_over_both_faces(condition):
    calibration = Calibration(
        *[ScoreMap([], [1], [], [0, 0], [0, 0, 0])] * 3, Doubt(*np.zeros((2, len(QualityFactor))))
    )
    scores = np.array([-30, -1, 0, 0.01, 3, 6, 12])

    def llr(shared, worse):
        covered = [each is QualityFactor.COVERED for each in QualityFactor]
        losses = np.tile(np.outer([shared, worse], covered), (7, 1, 1))
        trials = CalibrationTrials.of(RawScores(scores), np.ones(7), 1, losses)
        return calibration.apply(trials, np.zeros(7), condition)[0]

    np.testing.assert_allclose(llr(0, 0.7), scores)
    np.testing.assert_allclose(llr(0.05, 0.7), scores, rtol=0.005)
    for loss in (MARKED, 0.7):
        np.testing.assert_allclose(llr(loss, 0.7)[:4], scores[:4], rtol=1e-4)
        assert (np.diff(llr(loss, 0.7)) > 0).all() and 2.1 < llr(loss, 0.7)[-1] < np.log(9)


def test_faces_like_the_calibration_s_are_usual_and_others_are_not():
    traits = np.random.default_rng(0).multivariate_normal([1, -2], [[0.04, 0.036], [0.036, 0.04]], 2000)
    familiar = fit_familiar(traits[:1000])
    assert np.mean(familiar.quality_losses(traits[1000:]) > 0) < 0.025
    assert familiar.quality_losses(np.array([[1.3, -2.3]]))[0] > TOO_POOR  # each trait alone is common


def test_whatever_the_maps_an_occasion_never_makes_a_claim_easier():
    random = np.random.default_rng(0)
    maps = (ScoreMap([], [random.uniform(0.1, 2)], [], [0, 0], random.normal(0, 3, 3)) for _ in range(3))
    calibration = Calibration(*maps, Doubt(*random.random((2, len(QualityFactor)))))
    trials = CalibrationTrials.of(
        RawScores(random.normal(0, 9, 500)), np.ones(500), 1, random.random((500, 2, len(QualityFactor)))
    )
    unknown, known = (calibration.apply(trials, np.full(500, x), Condition.AUTO)[0] for x in (0, 0.2))
    same, different = (
        calibration.apply(trials, np.zeros(500), x)[0] for x in (Condition.SAME, Condition.DIFFERENT)
    )
    assert (known == same).all() and (same <= unknown).all() and (unknown <= different).all()


def test_maps_with_different_knots_and_cues_are_applied_as_each_is_defined():
    random = np.random.default_rng(0)
    maps = [
        ScoreMap(
            knots, random.random(len(knots) + 1), random.random(cues), random.random(2), random.random(3)
        )
        for knots, cues in (([-5, 3], 2), ([], 0), ([3, 4, 9], 3))
    ]
    raw = RawScores(random.normal(0, 9, 200), random.random(200), random.normal(size=(200, 3)))
    trials = CalibrationTrials.of(raw, random.integers(1, 5, 200), 2)
    anywhere, same, different = (
        np.exp(trials.counts @ x.growth)
        * (
            trials.ramps(x.knots) @ x.slopes
            + trials.cues[:, : len(x.weights)] @ x.weights
            + trials.coverage * (x.offsets[0] + trials.counts @ x.offsets[1:])
        )
        for x in maps
    )
    found = Calibration(*maps).apply(trials, np.zeros(200), Condition.AUTO)[1]
    expected = anywhere, np.minimum(same, anywhere), np.maximum(different, anywhere)
    np.testing.assert_allclose([found.anywhere, found.same, found.different], expected, atol=1e-9)
