"""The figures that bob.measure gives for its own test scores."""

import numpy as np
import pytest

from engine.evaluation.measures import curves, verification
from engine.evaluation.measures.identification import cmc
from engine.evaluation.measures.verification import Rates, Trials
from engine.files.scores.reading import read_scores


@pytest.fixture
def trials(shared_data):
    return lambda name: Trials.of(*read_scores(shared_data / "scores" / f"{name}.txt").split())


@pytest.mark.parametrize(
    ("number", "threshold", "dev", "test"),
    [
        (1, -8.025286e-03, Rates(31, 495, 28, 451, 54), Rates(27, 479, 29, 473, 48)),
        (2, 1.652567e-02, Rates(23, 501, 20, 446, 53), Rates(16, 480, 33, 471, 49)),
    ],
)
def test_errors_at_the_equal_error_threshold(trials, number, threshold, dev, test):
    found = verification.eer_threshold(trials(f"dev-{number}"))
    assert found == pytest.approx(threshold, rel=1e-6)
    assert verification.rates(trials(f"dev-{number}"), found) == dev
    assert verification.rates(trials(f"test-{number}"), found) == test


@pytest.mark.parametrize("name", ["dev-4col", "dev-5col"])
def test_trials_of_named_people(trials, name):
    assert (len(trials(name).impostor), len(trials(name).genuine)) == (520, 390)


def test_separable_scores(trials):
    scores = trials("linsep-2col")
    assert verification.eer_threshold(scores) == pytest.approx(3.2)
    assert verification.cllr(scores) == pytest.approx(1.2097942, abs=1e-7)
    assert verification.min_cllr(scores) == 0


def test_overlapping_scores(trials):
    scores = trials("nonsep-2col")
    assert (verification.eer(scores), verification.auc(scores)) == pytest.approx((0.11, 0.9326))
    assert verification.cllr(scores) == pytest.approx(3.61833, abs=1e-5)
    assert verification.min_cllr(scores) == pytest.approx(0.403062, abs=1e-6)


def test_epc(shared_data):
    impostor, genuine = read_scores(shared_data / "scores" / "nonsep-2col.txt").split()
    epc = curves.epc(Trials.of(impostor[:25], genuine[:25]), Trials.of(impostor[25:], genuine[25:]))
    expected = np.loadtxt(shared_data / "scores" / "nonsep-epc.txt")
    np.testing.assert_allclose(
        np.column_stack([epc.betas, epc.error(), epc.thresholds]), expected, atol=1e-12
    )


def test_bobs_roc_and_det_points_lie_on_our_curve(shared_data, trials):
    curve = curves.error_curve(trials("nonsep-2col"))
    ours = np.column_stack([curve.fmr, curve.fnmr])
    for name, points in (("roc", ours), ("det", curves.probit(ours))):
        theirs = np.loadtxt(shared_data / "scores" / f"nonsep-{name}.txt").clip(points.min(), points.max())
        assert abs(theirs[:, None] - points).max(axis=2).min(axis=1).max() < 1e-4


def test_cmc(shared_data):
    found = cmc(read_scores(shared_data / "scores" / "scores-cmc-4col.txt"))
    assert found.rates[:5].tolist() == pytest.approx([0.76, 0.89, 0.96, 0.98, 1.0])
