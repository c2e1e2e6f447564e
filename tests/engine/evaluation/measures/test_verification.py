from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import roc_auc_score

from engine.errors import InputError
from engine.evaluation.measures import verification
from engine.evaluation.measures.verification import Trials

tied_scores = st.lists(st.integers(-6, 6).map(float), min_size=1, max_size=12)


def scan(impostor, genuine, cost):
    """The definition, threshold by threshold, in exact arithmetic."""

    def at(threshold):
        fmr = Fraction(sum(score >= threshold for score in impostor), len(impostor))
        return cost(fmr, Fraction(sum(score < threshold for score in genuine), len(genuine)))

    distinct = sorted({*impostor, *genuine})
    above_all = np.nextafter(distinct[-1], np.inf)
    best = distinct[0]
    for threshold in [(low + high) / 2 for low, high in pairwise(distinct)] + [above_all]:
        if threshold > min(max(impostor), max(genuine)):
            return min([best, threshold, above_all], key=at)
        best = threshold if at(threshold) <= at(best) else best


@settings(max_examples=120)
@given(tied_scores, tied_scores)
def test_thresholds_are_those_of_the_scan(impostor, genuine):
    trials = Trials.of(impostor, genuine)
    assert verification.eer_threshold(trials) == scan(impostor, genuine, lambda fmr, fnmr: abs(fmr - fnmr))
    betas = [Fraction(n, 8) for n in range(9)]
    expected = [scan(impostor, genuine, lambda fmr, fnmr, b=b: b * fmr + (1 - b) * fnmr) for b in betas]
    assert verification.weighted_thresholds(trials, [float(beta) for beta in betas]).tolist() == expected


@given(tied_scores, tied_scores)
def test_auc_and_min_cllr_agree_with_scikit_learn(impostor, genuine):
    scores, labels = np.array(impostor + genuine), np.repeat([0, 1], [len(impostor), len(genuine)])
    weights = np.where(labels, 1 / len(genuine), 1 / len(impostor))
    posterior = IsotonicRegression().fit_transform(scores, labels, sample_weight=weights)
    bits = -(weights * np.log2(np.where(labels, posterior, 1 - posterior))).sum() / 2
    trials = Trials.of(impostor, genuine)
    assert verification.auc(trials) == pytest.approx(roc_auc_score(labels, scores))
    assert verification.min_cllr(trials) == pytest.approx(bits, abs=1e-12)


@given(tied_scores, st.sampled_from([0, 0.1, 0.25, 0.5, 1]))
def test_the_threshold_for_an_fmr_is_the_lowest_impostor_score_that_meets_it(impostor, fmr):
    meeting = [score for score in impostor if np.mean(np.array(impostor) >= score) <= fmr]
    expected = min(meeting, default=np.nextafter(max(impostor), np.inf))
    assert verification.fmr_threshold(Trials.of(impostor, [0]), fmr) == expected


def test_failures_to_acquire_stay_out_of_the_match_rates():
    rates = verification.rates(Trials.of([0, 1, 2, 3, np.nan], [1, 3, 4, 5, np.nan]), 3)
    assert (rates.fmr, rates.fnmr, rates.hter, rates.fta) == (0.25, 0.25, 0.25, 0.2)
    assert (rates.far, rates.frr) == pytest.approx((0.2, 0.4))


@pytest.mark.parametrize(
    ("impostor", "genuine", "expected"),
    [([1, 2], [5, 6], 0), ([3, 3], [3, 3], 0.5), ([-np.inf, 0], [1, np.inf], 0), ([-np.inf], [np.inf], 0)],
)
def test_separated_equal_and_infinite_scores_give_finite_figures(impostor, genuine, expected):
    trials = Trials.of(impostor, genuine)
    assert verification.eer(trials) == expected
    assert np.isfinite(
        [verification.eer_threshold(trials), verification.cllr(trials), verification.min_cllr(trials)]
    ).all()


def test_neighbouring_floats_are_still_separated():
    assert verification.eer(Trials.of([1.0], [np.nextafter(1.0, 2)])) == 0


def test_a_missing_class_is_named():
    with pytest.raises(InputError, match="no genuine trial"):
        Trials.of([1], [])
    with pytest.raises(InputError, match="Every impostor trial failed to acquire"):
        Trials.of([np.nan], [1])


def test_distances_are_told_from_scores_near_chance():
    random = np.random.default_rng(0)
    assert verification.looks_like_distances(Trials.of(random.normal(2, 1, 200), random.normal(0, 1, 50)))
    assert not verification.looks_like_distances(
        Trials.of(random.normal(0.05, 1, 200), random.normal(0, 1, 50))
    )
