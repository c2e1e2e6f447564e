import math

import numpy as np
import pytest

from engine.errors import InputError
from engine.recognition.attempts import AttemptLog
from engine.recognition.decision import Tolerance, Verdict, Verification, identify


def test_the_posterior_is_bayes_rule():
    result = Verification("Ada", math.log(6), math.log(600), prior=0.25)
    assert result.probability == pytest.approx(1.5 / 2.25)
    assert result.raw_probability == pytest.approx(150 / 150.75)
    assert Verification("Ada", 0, 0, prior=0.3).probability == pytest.approx(0.3)
    assert (Verification("Ada", -1e6, 1e6).probability, Verification("Ada", 1e6, 0).probability) == (0, 1)


def test_the_bounds_keep_calibrated_errors_within_the_tolerance():
    tolerance = Tolerance(false_accept=0.01, false_reject=0.05)
    noise = 3 * np.random.default_rng(0).normal(size=20_000)
    assert 0 < np.mean([tolerance.verdict(llr) == Verdict.ACCEPT for llr in noise - 4.5]) < 0.01
    assert 0 < np.mean([tolerance.verdict(llr) == Verdict.REJECT for llr in noise + 4.5]) < 0.05
    assert tolerance.verdict(0) == Verdict.UNDECIDED
    assert Tolerance(0.5, 0.5).verdict(0) == Verdict.ACCEPT


@pytest.mark.parametrize("value", [0, 1, -1, math.nan])
def test_impossible_priors_and_tolerances_are_refused(value):
    with pytest.raises(InputError):
        Verification("Ada", 0, 0, prior=value)
    with pytest.raises(InputError):
        Tolerance(false_accept=value)


def test_identification_weighs_people_and_nobody():
    result = identify("abc", np.log([2, 10, 0.5]), np.array([2.0, 1, 1]), 0.2, Tolerance(), None)
    joint = np.array([0.2 * 10, 0.4 * 2, 0.2 * 0.5, 0.2])
    assert [each.name for each in result.candidates] == ["b", "a", "c"]
    np.testing.assert_allclose(
        [*(each.probability for each in result.candidates), result.unknown], joint / joint.sum()
    )
    assert (result.name, result.verdict) == ("b", Verdict.UNDECIDED)


@pytest.mark.parametrize(
    ("llr", "name", "verdict"),
    [([-9, 2000, 1], "b", "accept"), ([-9, -2000, -5], None, "reject"), ([], None, "reject")],
)
def test_identification_at_the_extremes(llr, name, verdict):
    result = identify("abc"[: len(llr)], np.array(llr, float), np.ones(len(llr)), 0.5, Tolerance(), 1)
    assert (result.name, result.verdict, len(result.candidates)) == (name, verdict, min(len(llr), 1))


def test_the_log_hands_over_labelled_attempts_only():
    log = AttemptLog()
    for llr in (3, -2, 7):
        log.record(Verification("Ada", llr, 0), "gmm")
    log.label(0, True)
    log.label(1, False)
    impostor, genuine = log.labelled_scores()["gmm"]
    assert (impostor.tolist(), genuine.tolist()) == ([-2], [3])
