import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import gamma, multivariate_normal

from engine.models.liv.heavy_tails import difference_log_ratio
from engine.models.liv.linear import LinearModel
from engine.systems.landmarks.learning import likeness_axes
from engine.systems.likeness import Likeness


def dense_log_ratio(difference, within, between, freedom):
    """Both Gaussians with their whole covariances, integrated over the hidden precision by quadrature."""

    def density(covariance):
        def given(precision):
            prior = gamma.pdf(precision, freedom / 2, scale=2 / freedom)
            return prior * multivariate_normal.pdf(difference, cov=2 * covariance / precision)

        return quad(given, 1e-9, 80, epsabs=0, points=[0.01, 0.1, 1, 10])[0]

    return np.log(density(within) / density(within + between))


def random_plda(seed, size=7, identity=3):
    random = np.random.default_rng(seed)
    factors, noise = random.normal(size=(size, identity)), random.normal(size=(size, size))
    model = LinearModel.of(np.zeros(size), factors, noise, np.full(size, 0.3)).diagonalised()
    likeness = Likeness(np.pad(model.gains, (0, size - identity)), identity, size)
    return model, lambda x: likeness.profile(x @ likeness_axes(model)), likeness


@pytest.mark.parametrize("seed", range(4))
def test_the_cue_is_the_ratio_of_the_dense_scale_mixtures(seed):
    model, profile, likeness = random_plda(seed)
    x, y = np.random.default_rng(seed).normal(0, 1 + seed, (2, 7))
    within = model.noise_factors @ model.noise_factors.T + np.diag(model.noise_variance)
    expected = dense_log_ratio(x - y, within, model.identity_factors @ model.identity_factors.T, 2.0)
    assert likeness.cues(profile(x)[None], profile(y))[0, -1] == pytest.approx(expected, abs=2e-3)


def test_with_light_tails_it_is_gaussian():
    gains, d = np.array([4.0, 1, 0]), np.array([1.0, -2, 0.5])
    expected = multivariate_normal.logpdf(d, cov=np.eye(3)) - multivariate_normal.logpdf(
        d, cov=np.diag(1 + gains)
    )
    assert difference_log_ratio(d @ d, d**2 @ (1 / (1 + gains)), gains, 1e8) == pytest.approx(
        expected, abs=1e-5
    )


def test_what_two_faces_share_cancels_from_the_ratio_and_raises_every_nearness():
    _, profile, likeness = random_plda(0)
    x, y, shared = np.random.default_rng(1).normal(size=(3, 7))
    apart, together = (
        likeness.cues(profile(x + k * shared)[None], profile(y + k * shared))[0] for k in (0, 8)
    )
    assert together[-1] == pytest.approx(apart[-1], abs=1e-2)
    assert (together[:3] > apart[:3] + 1).all()


def test_noise_excuses_a_difference_in_identity():
    gains = np.r_[np.full(20, 5.0), np.zeros(80)]

    def ratio(noise):
        d = np.r_[np.full(20, 2.0), np.full(80, noise)]
        return difference_log_ratio(d @ d, d**2 @ (1 / (1 + gains)), gains)

    assert ratio(0.5) < 0 < ratio(2.0)


def test_a_mean_profile_is_as_far_away_as_its_faces_are_on_average():
    model, profile, likeness = random_plda(2)
    *frames, other = np.random.default_rng(2).normal(size=(5, 7))
    d = (frames - other) @ likeness_axes(model)[:, :7] / np.sqrt(2)
    gains = np.pad(model.gains, (0, 4))
    expected = difference_log_ratio((d**2).sum(axis=1).mean(), (d**2 @ (1 / (1 + gains))).mean(), gains)
    mean = np.mean([*map(profile, frames)], axis=0)
    assert likeness.cues(mean[None], profile(other))[0, -1] == pytest.approx(expected, abs=1e-3)
