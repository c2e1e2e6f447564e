from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from engine.errors import InputError
from engine.evaluation.measures import curves, significance
from engine.evaluation.measures.breakdown import breakdown, fold_accuracy, hardest_trials
from engine.evaluation.measures.identification import cmc
from engine.evaluation.measures.verification import Rates, Trials
from engine.files.scores.score_set import CLAIMED, PRESENTED, PROBE_KEY, Column, ScoreSet


def table(scores, owners):
    """A (probes, people) matrix as trials, where probe n shows person owners[n]."""
    probes, people = np.indices(np.shape(scores)).reshape(2, -1)
    presented = np.asarray(owners)[probes]
    columns = {CLAIMED: people, PRESENTED: presented, PROBE_KEY: probes}
    named = {name: Column.of([str(value) for value in values]) for name, values in columns.items()}
    return ScoreSet(np.ravel(scores).astype(float), people == presented, named)


@pytest.mark.parametrize(("errors", "trials"), [(0, 20), (3, 40), (7, 7)])
def test_the_interval_of_a_rate_is_the_exact_one(errors, trials):
    assert significance.rate_interval(errors, trials) == pytest.approx(
        stats.binomtest(errors, trials).proportion_ci()
    )


def test_the_interval_of_hter_and_the_confidence_of_a_difference():
    first, second = Rates(100, 1000, 20, 100), Rates(50, 1000, 10, 100)
    variances = 0.1 * 0.9 / 4000 + 0.2 * 0.8 / 400, 0.05 * 0.95 / 4000 + 0.1 * 0.9 / 400
    assert significance.hter_interval(first) == pytest.approx(
        stats.norm.interval(0.95, 0.15, variances[0] ** 0.5)
    )
    expected = 2 * stats.norm.cdf(0.075 / sum(variances) ** 0.5) - 1
    assert significance.hter_confidence(first, second) == pytest.approx(expected)
    assert significance.hter_confidence(Rates(0, 9, 0, 9), Rates(0, 9, 0, 9)) == 0


def test_the_bootstrap_weighs_trials_by_how_often_their_people_are_drawn():
    owners = np.repeat(np.arange(6), 3)
    scores = table(np.random.default_rng(1).normal(size=(18, 6)) + np.eye(6)[owners], owners)
    draw = np.random.default_rng(7).multinomial(6, np.full(6, 1 / 6))
    copies = np.repeat(np.arange(6), draw)
    matrix = scores.scores.reshape(6, 3, 6)
    genuine = np.concatenate([matrix[one, :, one] for one in copies])
    impostor = np.concatenate([matrix[one, :, other] for one in copies for other in copies if one != other])
    expected = ((impostor >= 0.5).mean() + (genuine < 0.5).mean()) / 2
    assert significance.bootstrap_people(scores, 0.5, seed=7).hters[0] == pytest.approx(expected)


def test_errors_that_cluster_in_people_widen_the_bootstrap_interval():
    owners = np.repeat(np.arange(10), 30)
    good = table(np.eye(10)[owners], owners)
    two_fail = table(np.eye(10)[owners] * (owners >= 2)[:, None], owners)
    drawn = significance.bootstrap_people(two_fail, 0.5)
    assert np.ptp(drawn.interval) > 3 * np.ptp(significance.hter_interval(Rates(0, 2700, 60, 300)))
    assert drawn.confidence_of_difference(drawn) == 0
    assert drawn.confidence_of_difference(significance.bootstrap_people(good, 0.5)) == pytest.approx(
        1 - 0.8**10, abs=0.04
    )
    with pytest.raises(InputError, match="name them"):
        significance.bootstrap_people(ScoreSet.of([0], [1]), 0.5)


def test_cmc_counts_ties_against_and_leaves_out_strangers_and_failures():
    rows = [[5, 1, 1], [2, 2, 0], [3, 2, 1], [np.nan] * 3, [9, 9, 9]]
    found = cmc(table(rows, [0, 1, 2, 0, 7]))
    assert (found.identified.tolist(), found.failures) == ([1, 2, 3], 1)


def test_there_is_no_cmc_without_a_full_table_of_named_probes():
    scores = table(np.eye(2).repeat(2, axis=0), [0, 0, 1, 1])
    assert cmc(replace(scores, columns={**scores.columns, PROBE_KEY: Column.of(["x"] * 8)})) is None
    assert cmc(ScoreSet.of([0], [1])) is None


def test_breakdown_and_the_hardest_trials():
    scores = table([[3, 2], [np.nan, 5], [0, -1]], [0, 1, 1])
    assert breakdown(scores, "Subject ID", 1) == {"0": Rates(1, 1, 0, 1), "1": Rates(0, 1, 1, 2, 1)}
    assert hardest_trials(scores, Trials.of(*scores.split()), genuine=True, count=2).tolist() == [5, 0]
    assert hardest_trials(scores, Trials.of(*scores.split()), genuine=False, count=9).tolist() == [1, 4]
    with pytest.raises(InputError, match="no column 'age'"):
        breakdown(scores, "age", 1)


def test_each_fold_is_decided_at_the_threshold_of_the_others():
    folds = {"fold": Column.of(list("112233"))}
    scores = ScoreSet(np.array([0, 2, 0, 2, 1.5, 4]), np.array([False, True] * 3), folds)
    assert (fold_accuracy([scores]).mean, fold_accuracy([scores]).folds) == (pytest.approx(5 / 6), 3)


def test_curves_of_many_scores_are_short_and_true():
    random = np.random.default_rng(0)
    trials = Trials.of(random.normal(-2, 2, 200_000), random.normal(2, 2, 50_000))  # true likelihood ratios
    curve = curves.error_curve(trials)
    assert len(curve.fmr) < 1700
    assert (curve.fmr[[0, -1]].tolist(), curve.fnmr[[0, -1]].tolist()) == ([1, 0], [0, 1])
    middle = (curve.fmr > 0.01) & (curve.fnmr > 0.01)
    np.testing.assert_allclose((curves.probit(curve.fmr) + curves.probit(curve.fnmr))[middle], -2, atol=0.05)
    bins = curves.reliability(trials)
    np.testing.assert_allclose(bins.observed, bins.stated, atol=0.02)
    assert bins.stated[0] < expit(-2.19) and bins.trials.sum() == 250_000
    for histogram in curves.histograms(trials):
        assert histogram.density @ np.diff(histogram.edges) == pytest.approx(1)
