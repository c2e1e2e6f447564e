import itertools

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import norm
from sklearn.mixture import GaussianMixture

from engine.errors import InputError
from engine.models.ubm.gaussians import Mixtures
from engine.models.ubm.state_models import StateModel, baum_welch, learn_state_model
from engine.models.ubm.topology import Embedded, TopToBottom, Unordered

CHAIN = TopToBottom(np.array([0.6, 0.3, 0.8, 1.0]))
EMBEDDED = Embedded(np.array([0.4, 1.0]), np.array([[0.3, 1.0], [0.7, 1.0]]))
CASES = [(Unordered(), (4, 5)), (CHAIN, (9, 1)), (EMBEDDED, (4, 3))]


def random_model(topology, gaussians=3, length=2, spread=1.0):
    rng, shape = np.random.default_rng(0), (topology.state_count, gaussians, length)
    weights = rng.dirichlet(np.full(gaussians, 5), shape[0])
    return StateModel(
        Mixtures(weights, spread * rng.normal(size=shape), rng.uniform(0.5, 2, shape)), topology
    )


def random_grid(*shape):
    return np.random.default_rng(1).normal(size=(*shape, 2))


def scikit_mixture(mixtures, **options):
    weights, means, precisions = mixtures.weights[0], mixtures.means[0], 1 / mixtures.variances[0]
    peer = GaussianMixture(
        len(weights),
        covariance_type="diag",
        weights_init=weights,
        means_init=means,
        precisions_init=precisions,
        **options,
    )
    peer.weights_, peer.means_, peer.precisions_cholesky_ = weights, means, np.sqrt(precisions)
    return peer


def test_the_gmm_scores_like_scikit_learn():
    model, grid = random_model(Unordered(), 600), random_grid(20, 25)
    expected = scikit_mixture(model.mixtures).score_samples(grid.reshape(-1, 2))
    np.testing.assert_allclose(model.emissions(grid).ravel(), expected, atol=1e-9)
    assert model.log_likelihood(grid) == pytest.approx(expected.sum(), abs=1e-9)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_the_gmm_takes_the_em_step_of_scikit_learn():
    model, grids = random_model(Unordered()), random_grid(40, 3, 4)
    peer = scikit_mixture(model.mixtures, max_iter=1, reg_covar=0, init_params="random").fit(
        grids.reshape(-1, 2)
    )
    ours = baum_welch(model, grids, np.zeros(2), 1).model.mixtures
    np.testing.assert_allclose(ours.weights[0], peer.weights_, atol=1e-9)
    np.testing.assert_allclose(ours.means[0], peer.means_, atol=1e-9)
    np.testing.assert_allclose(ours.variances[0], peer.covariances_, atol=1e-9)


def hmmlearn_chain(model):
    peer = pytest.importorskip("hmmlearn.hmm").GMMHMM(4, 3, covariance_type="diag")
    peer.startprob_, peer.transmat_ = np.eye(4)[0], np.diag(CHAIN.stay) + np.diag(1 - CHAIN.stay[:-1], 1)
    peer.weights_, peer.means_ = model.mixtures.weights, model.mixtures.means
    peer.covars_ = model.mixtures.variances
    return peer


def test_the_hmm_scores_like_hmmlearn():
    model, grid = random_model(CHAIN), random_grid(9, 1)
    anywhere, posteriors = hmmlearn_chain(model).score_samples(grid[:, 0])
    # hmmlearn lets a path end in any state; ours ends in the last.
    assert model.log_likelihood(grid) == pytest.approx(anywhere + np.log(posteriors[-1, -1]), abs=1e-9)


def test_the_hmm_aligns_like_hmmlearn():
    model, grid = random_model(CHAIN), random_grid(12, 1)
    model.mixtures.means[-1] += 12  # so that hmmlearn's paths end in the last state too
    grid[-2:] += 12
    peer, emissions = hmmlearn_chain(model), model.emissions(grid)
    assert CHAIN.best_path(emissions).ravel().tolist() == peer.predict(grid[:, 0]).tolist()
    np.testing.assert_allclose(
        CHAIN.occupancy(emissions).posteriors[:, 0], peer.predict_proba(grid[:, 0]), atol=1e-9
    )


def chain_paths(stay, steps):
    """Every path from the first state to the last, with its log probability."""
    for moves in itertools.product((0, 1), repeat=steps - 1):
        if sum(moves) == len(stay) - 1:
            path = np.cumsum((0, *moves))
            yield path, np.log(np.where(moves, 1 - stay[path[:-1]], stay[path[:-1]])).sum()


def test_the_pseudo_2d_hmm_equals_brute_force():
    model, grid = random_model(EMBEDDED), random_grid(4, 4)
    m = model.mixtures
    densities = norm.logpdf(grid[:, :, None, None], m.means, np.sqrt(m.variances)).sum(axis=-1)
    emissions = logsumexp(densities, b=m.weights, axis=-1)
    paths, logs = [], []
    for main, main_log in chain_paths(EMBEDDED.main_stay, 4):
        for rows in itertools.product(*(chain_paths(EMBEDDED.embedded_stay[state], 4) for state in main)):
            paths.append(2 * main[:, None] + [path for path, _ in rows])
            emitted = np.take_along_axis(emissions, paths[-1][..., None], axis=2).sum()
            logs.append(main_log + sum(log for _, log in rows) + emitted)
    assert len(paths) == 3 * 3**4
    posteriors = np.tensordot(np.exp(logs - logsumexp(logs)), np.eye(4)[paths], 1)
    assert model.log_likelihood(grid) == pytest.approx(logsumexp(logs), abs=1e-9)
    np.testing.assert_allclose(EMBEDDED.occupancy(model.emissions(grid)).posteriors, posteriors, atol=1e-9)
    assert np.array_equal(EMBEDDED.best_path(model.emissions(grid)), paths[np.argmax(logs)])


@pytest.mark.parametrize(("topology", "shape"), CASES)
def test_a_full_shortlist_scores_a_client_exactly(topology, shape):
    world, grid = random_model(topology), random_grid(*shape)
    means = world.mixtures.means + 0.3
    client = StateModel(Mixtures(world.mixtures.weights, means, world.mixtures.variances), topology)
    found = world.listed_log_likelihood(world.listed(grid, 100), means)
    assert found == pytest.approx(client.log_likelihood(grid), rel=1e-6)


@pytest.mark.parametrize(("topology", "shape"), CASES)
def test_shorter_lists_approach_the_likelihood_from_below_and_always_hold_a_path(topology, shape):
    model, grid = random_model(topology, spread=3), random_grid(*shape)
    found = [model.listed_log_likelihood(model.listed(grid, c), model.mixtures.means) for c in (1, 2, 6)]
    assert -np.inf < found[0] < found[1] < found[2] <= model.log_likelihood(grid) + 1e-4
    assert found[2] == pytest.approx(model.log_likelihood(grid), abs=0.1)


@pytest.mark.parametrize(("topology", "shape"), CASES)
def test_missing_observations_are_marginalised_out(topology, shape):
    model, grid, seen = random_model(topology), random_grid(*shape), np.ones(shape, bool)
    seen[1:3, 0] = False
    expected = topology.log_likelihood(model.emissions(grid) * seen[..., None])
    face = model.listed(np.where(seen[..., None], grid, 50), 100, seen)
    assert model.listed_log_likelihood(face, model.mixtures.means) == pytest.approx(expected, rel=1e-6)
    assert model.statistics(face)[:, 0].sum() == pytest.approx(seen.sum())


@pytest.mark.parametrize(("topology", "shape"), CASES)
def test_adapted_means_run_from_the_em_estimate_to_the_world(topology, shape):
    model, grid = random_model(topology), random_grid(*shape)
    statistics = model.statistics(model.listed(grid, 100))
    estimate = baum_welch(model, grid[None], np.full(2, 0.01), 1).model.mixtures.means
    np.testing.assert_allclose(model.adapted_means(statistics, 1e-9), estimate, atol=1e-3)
    np.testing.assert_allclose(model.adapted_means(statistics, 1e9), model.mixtures.means, atol=1e-6)


@pytest.mark.parametrize(("topology", "shape"), CASES)
def test_em_never_lowers_the_likelihood(topology, shape):
    curve = baum_welch(random_model(topology), random_grid(20, *shape), np.full(2, 0.01), 8).log_likelihoods
    assert len(curve) == 8 and np.diff(curve).min() > 0


def test_learning_finds_planted_regions_that_are_not_even():
    rng = np.random.default_rng(0)
    regions = 2 * (np.arange(10)[:, None] >= 3) + (np.arange(8) >= 6)
    centres = np.array([[0, 0], [6, 0], [0, 6], [6, 6]])
    grids = centres[regions] + rng.normal(size=(40, 10, 8, 2))
    model = learn_state_model(
        grids, Embedded.even(2, 2), 1, even_iterations=1, iterations=6, observations=10**4, rng=rng
    )
    np.testing.assert_allclose(model.mixtures.means[:, 0], centres, atol=0.2)
    np.testing.assert_allclose(model.topology.main_stay, [2 / 3, 1], atol=0.01)
    np.testing.assert_allclose(model.topology.embedded_stay, [[5 / 6, 1], [5 / 6, 1]], atol=0.01)
    assert np.array_equal(model.topology.best_path(model.emissions(grids[0])), regions)


@pytest.mark.parametrize(
    ("topology", "gaussians", "remedy"),
    [(TopToBottom.even(9), 1, "fewer states"), (Unordered(), 99, "fewer Gaussians")],
)
def test_a_model_too_large_for_its_data_is_refused(topology, gaussians, remedy):
    with pytest.raises(InputError, match=remedy):
        learn_state_model(
            random_grid(2, 8, 1),
            topology,
            gaussians,
            even_iterations=1,
            iterations=1,
            observations=999,
            rng=np.random.default_rng(0),
        )
