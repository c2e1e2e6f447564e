"""Whole matrices and lists of trials, length normalisation, and what the estimators do by default."""

import warnings

import numpy as np
import pytest

import engine
from engine import PLDA, InputError
from engine.models.liv import trials

KINDS = ["PLDA", "FactorAnalyser", "IndependentFeatures", "MixtureOfPLDAs", "MixtureOfGaussians"]


def people(count, each=4, features=6, seed=0):
    random, y = np.random.default_rng(seed), np.repeat(np.arange(count), each)
    return 5 + random.normal(size=(count, features))[y] + 0.6 * random.normal(size=(len(y), features)), y


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("normalised", [False, True])
def test_a_matrix_and_a_list_equal_the_ratios_one_by_one(kind, normalised):
    model = getattr(engine, kind)(max_iter=5, tol=0, normalise_length=normalised).fit(*people(40))
    X = people(4, seed=1)[0]
    sets = [X[:3], X[3:4], X[4:6], X[8:11]]
    for gallery, probes in (
        (X[:5], X[5:]),
        (sets, X[11:].tolist()),
        (X[:8].reshape(4, 2, 6), sets),
        (X[0], X[1]),
    ):
        sides = ([side] if np.shape(side[0]) == () else side for side in (gallery, probes))
        ours, theirs = sides
        slow = np.array([[model.log_ratio(one, other) for other in theirs] for one in ours])
        np.testing.assert_allclose(model.log_ratios(gallery, probes), slow, atol=1e-8)
        listed = np.random.default_rng(2).integers(0, slow.shape, (9, 2))
        np.testing.assert_allclose(
            model.log_ratios(gallery, probes, listed), slow[tuple(listed.T)], atol=1e-8
        )


@pytest.mark.parametrize("count", [3, 500])
def test_listed_products_of_few_and_of_many_cells(monkeypatch, count):
    monkeypatch.setattr(trials, "_VALUES_AT_ONCE", 8)
    random = np.random.default_rng(0)
    (left, right), (rows, columns) = random.normal(size=(2, 30, 5)), random.integers(30, size=(2, count))
    np.testing.assert_allclose(
        trials.listed_products(left, right, rows, columns), (left @ right.T)[rows, columns]
    )


@pytest.mark.parametrize("listed", [[[0, 4]], [[-1, 0]], [[0.5, 1]], [0, 1]])
def test_trials_that_name_no_entry_are_refused(listed):
    X, y = people(10)
    with pytest.raises(InputError, match="from 0 to 2, and one among the probes from 0 to 3"):
        PLDA().fit(X, y).log_ratios(X[:3], X[3:7], listed)


def test_length_normalisation_is_centring_and_scaling_and_is_saved(tmp_path):
    X, y = people(30)
    unit = (X - X.mean(axis=0)) / np.linalg.norm(X - X.mean(axis=0), axis=1, keepdims=True)
    PLDA(normalise_length=True).fit(X, y).save(tmp_path / "m.livmodel")
    ours, plain = PLDA.load(tmp_path / "m.livmodel"), PLDA().fit(unit, y)
    assert ours.log_ratio(X[:2], X[2]) == pytest.approx(plain.log_ratio(unit[:2], unit[2]))
    assert ours.score(X, y) == pytest.approx(plain.score(unit, y))


def test_by_default_plda_keeps_every_dimension_and_converges_or_says_so():
    X, y = people(150, features=80)
    with warnings.catch_warnings(action="error"):
        model = PLDA().fit(X, y)
    assert model.converged_ and model.identity_factors_.shape == (80, 80)
    with pytest.warns(UserWarning, match="not converged in 2 iterations"):
        PLDA(max_iter=2).fit(X, y)
