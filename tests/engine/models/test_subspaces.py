import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from engine.errors import InputError
from engine.models.subspaces import fisher_subspace, principal_subspace


def labelled(people, each, length):
    rng, labels = np.random.default_rng(0), np.repeat(np.arange(people), each)
    mixing = rng.normal(size=(length, length))
    return rng.normal(size=(people, length))[labels] * 2 + rng.normal(
        size=(len(labels), length)
    ) @ mixing, labels


@pytest.mark.parametrize("length", [8, 60])
def test_principal_components_match_scikit_learn(length):
    x, _ = labelled(6, 5, length)
    space, peer = principal_subspace(x, 5), PCA(5, svd_solver="full").fit(x)
    np.testing.assert_allclose(np.abs(space.basis @ peer.components_.T), np.eye(5), atol=1e-8)
    np.testing.assert_allclose(space.project(x).std(axis=0), 1)
    np.testing.assert_allclose(
        space.reconstruct(space.project(x[0])), peer.inverse_transform(peer.transform(x))[0]
    )


def test_discriminants_match_scikit_learn():
    x, people = labelled(4, 30, 6)
    space = fisher_subspace(x, people, 6, 10, 0.0)
    expected = LinearDiscriminantAnalysis(solver="eigen").fit(x, people).transform(x)
    np.testing.assert_allclose(np.abs(space.project(x)), np.abs(expected - expected.mean(axis=0)), atol=1e-4)


def test_a_reconstruction_keeps_its_coordinates_in_a_skewed_basis():
    x, people = labelled(5, 4, 50)
    space = fisher_subspace(x, people, 100, 10, 0.2)
    coordinates = space.project(x[0])
    np.testing.assert_allclose(space.project(space.reconstruct(coordinates)), coordinates)


def test_no_more_directions_than_the_data_hold():
    assert len(principal_subspace(labelled(2, 2, 30)[0], 100).basis) == 3


def test_data_that_cannot_work_are_refused():
    with pytest.raises(InputError, match="alike"):
        principal_subspace(np.ones((5, 9)), 3)
    with pytest.raises(InputError, match="several pictures"):
        fisher_subspace(*labelled(5, 1, 9), 5, 5, 0.1)
