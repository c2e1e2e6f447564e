"""Intervals over people, TAR at FAR and error versus discard, against slow and plain versions."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import roc_curve

from engine.errors import InputError
from engine.evaluation.measures import intervals, verification
from engine.evaluation.measures.breakdown import count_errors
from engine.evaluation.measures.discard import discard_curve
from engine.evaluation.measures.intervals import Intervals, PersonErrors, people_intervals
from engine.evaluation.results.matching import same_trials
from engine.files.scores.score_set import CLAIMED, PRESENTED, PROBE_KEY, Column, ScoreSet


def named(**columns):
    return {name: Column.of([str(value) for value in values]) for name, values in columns.items()}


def drawn(random, people=30, probes=8, personal=0.7):
    """Each person is hard or easy to match, and draws or repels impostors. All scores have variance 1."""
    presented, probe, claimed = np.indices((people, probes, people)).reshape(3, -1)
    goat, lamb = random.normal(size=(2, people))
    genuine = claimed == presented
    shared = np.where(genuine, goat[claimed], (lamb[claimed] + lamb[presented]) / np.sqrt(2))
    scores = 2 * genuine + personal * shared + np.sqrt(1 - personal**2) * random.normal(size=len(genuine))
    keys = presented * probes + probe
    return ScoreSet(scores, genuine, named(**{CLAIMED: claimed, PRESENTED: presented, PROBE_KEY: keys}))


def slow_interval(scores, threshold, genuine):
    rows = zip(scores.columns[CLAIMED].texts(), scores.columns[PRESENTED].texts(), scores.scores, strict=True)
    trials = [({a, b}, (s < threshold) == genuine) for a, b, s in rows if (a == b) == genuine and s == s]
    count, rate, surplus = len(trials), np.mean([wrong for _, wrong in trials]), Counter()
    for people, wrong in trials:
        for person in people:
            surplus[person] += (wrong - rate) / count
    plain, size = rate * (1 - rate) / count, len(surplus)
    variance = sum(each**2 for each in surplus.values()) * size / (size - 1) - plain * (not genuine)
    worth = count / max(variance / plain, 1) * (stats.norm.ppf(0.975) / stats.t.ppf(0.975, size - 1)) ** 2
    errors = rate * worth
    return stats.beta.ppf(0.025, errors, worth - errors + 1), stats.beta.ppf(
        0.975, errors + 1, worth - errors
    )


@pytest.mark.parametrize("block", [20_000, 50])
def test_intervals_over_people_equal_the_slow_ones(monkeypatch, block):
    monkeypatch.setattr(intervals, "_TRIALS_PER_BLOCK", block)
    monkeypatch.setattr(intervals, "_SORTED_AT_ONCE", 7 * block)
    scores = drawn(np.random.default_rng(0), people=12)
    scores.scores[:] = scores.scores.round(1)
    scores.scores[[0, 5, 40, 41]] = np.nan, np.inf, -np.inf, np.nan
    for threshold in (0.3, 1.0, 2.2):
        found = people_intervals(scores, threshold)
        assert found.fmr == pytest.approx(slow_interval(scores, threshold, genuine=False))
        assert found.fnmr == pytest.approx(slow_interval(scores, threshold, genuine=True))
    with pytest.raises(InputError, match="name them"):
        people_intervals(ScoreSet.of([0], [1]), 0)


@pytest.mark.parametrize("personal", [0, 0.7])
def test_the_interval_over_people_covers_the_truth_where_the_one_over_trials_does_not(personal):
    random, truth, ours, theirs = np.random.default_rng(1), stats.norm.cdf(-1), [], []
    for _ in range(200):
        scores = drawn(random, personal=personal)
        found, plain = people_intervals(scores, 1), Intervals.of_trials(count_errors(scores, 1))
        ours.append([low <= truth <= high for low, high in (found.fmr, found.fnmr, found.hter)])
        theirs.append(plain.hter.low <= truth <= plain.hter.high)
    assert np.mean(ours, axis=0).min() >= 0.9 and np.mean(ours) < 0.995
    assert (np.mean(theirs) < 0.8) == bool(personal)


def test_the_intervals_of_eer_and_of_fnmr_at_an_fmr_allow_for_their_thresholds():
    random, covered = np.random.default_rng(5), []
    truths = stats.norm.cdf(-1), *[stats.norm.cdf(stats.norm.isf(0.01) - 2)] * 2
    for _ in range(200):
        trials = verification.Trials.of(random.normal(size=1000), random.normal(2, size=1000))
        thresholds = verification.eer_threshold(trials), verification.fmr_threshold(trials, 0.01)
        equal, fixed = (Intervals.of_trials(verification.rates(trials, at)) for at in thresholds)
        found = equal.hter, intervals.fnmr_at_fmr_interval(trials, 0.01, fixed), fixed.fnmr
        covered.append([low <= truth <= high for (low, high), truth in zip(found, truths, strict=True)])
    eer, fnmr, at_a_fixed_threshold = np.mean(covered, axis=0)
    assert min(eer, fnmr) >= 0.92 and at_a_fixed_threshold < 0.7


def test_the_test_over_people_keeps_its_level_and_finds_a_real_difference():
    random, alarms, finds = np.random.default_rng(2), [], []
    for _ in range(100):
        one, other = drawn(random), drawn(random)
        better = ScoreSet(one.scores + 0.4 * one.genuine, one.genuine, one.columns)
        alarms.append(PersonErrors(one).confidence(PersonErrors(other), (1, 1)) > 0.95)
        finds.append(PersonErrors(one).confidence(PersonErrors(better), (1, 1)) > 0.95)
    assert np.mean(alarms) <= 0.09 and np.mean(finds) > 0.9


some_scores = st.lists(st.integers(0, 12).map(float) | st.just(np.nan), min_size=1, max_size=30)


@given(some_scores, some_scores, st.sampled_from([0, 0.01, 0.1, 0.25, 0.5, 1]))
def test_tar_at_far_is_read_off_the_roc(impostor, genuine, far):
    impostor, genuine = [3.0, *impostor], [4.0, *genuine]
    labels, scores = [0] * len(impostor) + [1] * len(genuine), np.nan_to_num([*impostor, *genuine], nan=-1)
    across, up, thresholds = roc_curve(labels, scores, drop_intermediate=False)
    trials = verification.Trials.of(impostor, genuine)
    expected = up[(across <= far + 1e-12) & (thresholds >= 0)].max()
    assert verification.tar_at_far(trials, far) == pytest.approx(expected)
    assert (
        trials.failures
        or verification.tar_at_far(trials, far) >= 1 - verification.fnmr_at_fmr(trials, far) - 1e-12
    )


def test_pairs_are_discarded_by_their_worse_picture():
    random = np.random.default_rng(3)
    values, (first, second) = random.normal(size=200), random.integers(0, 15, (2, 200)) / 10
    values[:9] = np.nan
    scores = ScoreSet(values, np.arange(200) % 4 > 0, named(q1=first, q2=second, light=["dim"] * 200))
    pairs = [
        (min(q), s < 0.2)
        for *q, s, g in zip(first, second, values, scores.genuine, strict=True)
        if g and s == s
    ]
    kept = [[wrong for quality, wrong in pairs if quality >= level] for level in sorted(dict(pairs))]
    for column in ("", "q", "q1"):
        curve = discard_curve(scores, 0.2, column)
        assert curve.discarded == pytest.approx([1 - len(each) / len(pairs) for each in kept])
        assert curve.fnmr == pytest.approx([np.mean(each) for each in kept])
    assert curve.at(curve.discarded[2] - 1e-6) == curve.fnmr[1]
    with pytest.raises(InputError, match="holds 'dim'"):
        discard_curve(scores, 0, "light")
    with pytest.raises(InputError, match="--quality"):
        discard_curve(ScoreSet.of([0], [1]), 0)


def test_equal_numbers_of_trials_are_not_yet_the_same_trials():
    scores = drawn(np.random.default_rng(4), people=4, probes=2)
    assert same_trials(scores, scores.take(np.arange(32)[::-1]))
    assert same_trials(scores, ScoreSet.of(*scores.split()))
    assert not same_trials(scores, scores.take(np.arange(31)))
    assert not same_trials(scores.take(np.arange(32) != 1), scores.take(np.arange(32) != 2))
