"""Every model's evidence against a dense Gaussian or a sum over all discrete identities."""

import itertools

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal, norm

from engine.models.liv.basis import Basis
from engine.models.liv.independent import IndependentModel
from engine.models.liv.lesson import Lesson
from engine.models.liv.linear import LinearModel
from engine.models.liv.mixture import MixtureModel
from engine.models.liv.noise import BasisSpan, Noise
from engine.models.liv.patches import PatchModel
from engine.models.liv.plda import PLDA

D = 6
EVERYTHING = np.ones(D, bool)
SOME = np.array([1, 0, 1, 1, 0, 0], bool)


def linear(random, noise_rank, basis=None):
    rows = D if basis is None else basis.shape[1]
    factors = random.normal(size=(rows, 2)), random.normal(size=(rows, noise_rank))
    return LinearModel.of(
        random.normal(size=D), *factors, random.uniform(0.3, 2, D), basis=basis
    ).diagonalised()


BUILDERS = {
    "independent": lambda r: IndependentModel(
        r.normal(size=D), r.uniform(0, 2, D), Noise(r.uniform(0.3, 2, D))
    ),
    "fa": lambda r: linear(r, 0),
    "plda": lambda r: linear(r, 3),
    "plda in a basis": lambda r: linear(r, 3, r.normal(size=(D, 4))),
    "mfa": lambda r: MixtureModel.of(np.array([0.2, 0.5, 0.3]), [linear(r, 0) for _ in range(3)]),
    "mplda": lambda r: MixtureModel.of(np.array([0.3, 0.7]), [linear(r, 2) for _ in range(2)]),
    "patches": lambda r: PatchModel.of(
        r.normal(size=(3, D)), r.uniform(size=(3, 3)), r.uniform(0.3, 2, D), np.array([0, 1, 2, 0, 1, 1])
    ),
}


@pytest.fixture(params=BUILDERS)
def model(request):
    return BUILDERS[request.param](np.random.default_rng(1))


@pytest.fixture
def samples():
    return np.random.default_rng(2).normal(size=(7, D))


def gaussians(model):
    """(log weight, mean, covariance between people, covariance within) of each discrete identity."""
    if isinstance(model, MixtureModel):
        return [
            (w, *gaussians(one)[0][1:]) for w, one in zip(model.log_weights, model.components, strict=True)
        ]
    noise = np.diag(model.noise_variance)
    if isinstance(model, IndependentModel):
        return [(0, model.mean, np.diag(model.identity_scale**2), noise)]
    if isinstance(model, LinearModel):
        basis = model.span.basis if isinstance(model.span, BasisSpan) else np.eye(len(model.mean))
        f, g = basis @ model.identity_factors, basis @ model.noise_factors
        return [(0, model.mean, f @ f.T, g @ g.T + noise)]
    return [
        (
            sum(model.log_weights[patch, entry] for patch, entry in enumerate(choice)),
            np.array([model.library[choice[patch], d] for d, patch in enumerate(model.patch_of)]),
            np.zeros((D, D)),
            noise,
        )
        for choice in itertools.product(range(3), repeat=3)
    ]


def stacked(model, count):
    for weight, mean, between, within in gaussians(model):
        yield (
            weight,
            np.tile(mean, count),
            np.kron(np.ones((count, count)), between) + np.kron(np.eye(count), within),
        )


def dense_terms(model, samples, observed=None):
    keep = np.ones(samples.size, bool) if observed is None else np.ravel(observed)
    return np.array(
        [
            weight
            + multivariate_normal(mean[keep], covariance[np.ix_(keep, keep)]).logpdf(samples.ravel()[keep])
            for weight, mean, covariance in stacked(model, len(samples))
        ]
    )


def dense(model, samples, observed=None):
    return logsumexp(dense_terms(model, samples, observed))


def exactly(value):
    return pytest.approx(value, abs=1e-8, rel=0)


@pytest.mark.parametrize("count", [1, 2, 5])
def test_evidence_is_the_dense_density(model, samples, count):
    assert model.statistics(samples[:count]).log_evidence == exactly(dense(model, samples[:count]))


def test_missing_features_are_integrated_out_sample_by_sample(model, samples):
    masks = [SOME, EVERYTHING, ~SOME]
    pools = [
        model.given(mask).statistics(np.where(mask, row, 99)[None])
        for mask, row in zip(masks, samples, strict=False)
    ]
    assert sum(pools, model.prior).log_evidence == exactly(dense(model, samples[:3], masks))


def test_a_restricted_model_is_the_marginal(model, samples):
    restricted = model.restricted(np.flatnonzero(SOME))
    assert restricted.statistics(samples[:2, SOME]).log_evidence == exactly(
        dense(model, samples[:2], [SOME] * 2)
    )


def test_a_crowd_gives_each_persons_ratio_for_any_counts_and_masks(model, samples):
    people = [
        (samples[:1], EVERYTHING),
        (samples[1:4], EVERYTHING),
        (samples[2:3], EVERYTHING),
        (samples[:2], SOME),
    ]
    views = {id(EVERYTHING): model, id(SOME): model.given(SOME)}
    stacked = model.stacked([views[id(mask)].statistics(rows) for rows, mask in people])
    for probe, seen in (samples[4:5], EVERYTHING), (samples[5:], EVERYTHING), (samples[5:], SOME):
        expected = [
            dense(model, np.vstack([rows, probe]), [mask] * len(rows) + [seen] * len(probe))
            - dense(model, rows, [mask] * len(rows))
            - dense(model, probe, [seen] * len(probe))
            for rows, mask in people
        ]
        assert stacked.log_ratios(views[id(seen)].statistics(probe)) == exactly(expected)


def test_far_samples_and_empty_crowds_score_without_overflow(model, samples):
    far = 300 * samples
    ratios = model.stacked([model.statistics(far[:2])]).log_ratios(model.statistics(-far[:1]))
    assert ratios == pytest.approx([model.log_ratio(far[:2], -far[:1])], abs=1e-6)
    assert model.stacked([]).log_ratios(model.statistics(samples)).shape == (0,)


def test_the_class_conditional_view_gives_the_same_posteriors(model, samples):
    def predictive(gallery, probe):
        """The probe's density, by conditioning the joint Gaussians on the gallery."""
        weights, size, density = softmax(dense_terms(model, gallery)), gallery.size, 0
        for weight, (_, mean, joint) in zip(weights, stacked(model, len(gallery) + 1), strict=True):
            gain = joint[size:, :size] @ np.linalg.inv(joint[:size, :size])
            centre = mean[size:] + gain @ (gallery.ravel() - mean[:size])
            density += weight * multivariate_normal(
                centre, joint[size:, size:] - gain @ joint[:size, size:]
            ).pdf(probe)
        return density

    people, probe = [samples[:1], samples[1:4], samples[4:6]], samples[6:]
    densities = np.array([predictive(rows, probe[0]) for rows in people] + [np.exp(dense(model, probe))])
    ratios = model.stacked([model.statistics(rows) for rows in people]).log_ratios(model.statistics(probe))
    assert softmax([*ratios, 0]) == exactly(densities / densities.sum())


def test_parts_are_the_conditional_means_under_the_likeliest_identity(model, samples):
    rows = samples[:3]
    parts, best = model.split(rows, model.statistics(rows)), dense_terms(model, rows).argmax()
    _, mean, between, _ = gaussians(model)[best]
    _, means, covariance = list(stacked(model, 3))[best]
    pull = np.linalg.solve(covariance, rows.ravel() - means).reshape(3, D)
    assert parts.mean + parts.signal == exactly(mean + between @ pull.sum(axis=0))
    noise = (model.components[best] if isinstance(model, MixtureModel) else model).noise_variance
    assert parts.residual == exactly(pull * noise)
    assert parts.mean + parts.signal + parts.structured + parts.residual == exactly(rows)


def test_draws_have_the_posterior_variance(model, samples):
    pool = model.given(SOME).statistics(samples[:1])
    normals = np.random.default_rng(3).normal(size=(3000, model.draw_size))
    draws = np.array([model.draw_signal(pool, row) for row in normals])
    np.testing.assert_allclose(model.draw_signals(pool, normals), draws, atol=1e-9)
    assert draws.var(axis=0) == pytest.approx(model.signal_variance(pool), rel=0.2, abs=0.01)


def test_a_model_lifted_out_of_a_basis_keeps_its_ratios():
    random = np.random.default_rng(4)
    people = np.repeat(np.arange(20), 5)
    rows = (
        (random.normal(size=(20, 5))[people] + random.normal(size=(100, 5))) @ random.normal(size=(5, 30))
    ).astype("f")
    basis = Basis.learn(rows, 4, 0.01, random)
    coordinates = basis.coordinates(rows)
    inner = PLDA(2, 2, min_noise=1.0).fit(coordinates, people)
    expected = inner.log_ratio(coordinates[:3], coordinates[4:6])
    assert basis.lift(inner.model_).log_ratio(rows[:3], rows[4:6]) == pytest.approx(expected, abs=1e-3)


def test_the_single_feature_lesson_matches_the_integral_that_the_paper_misprints():
    lesson, first, second = Lesson(1.3, 0.7), 0.5 - 0.2, 1.1 - 0.2

    def joint(h):
        return norm.pdf(h) * norm.pdf(first, 1.3 * h, 0.7) * norm.pdf(second, 1.3 * h, 0.7)

    same, different = quad(joint, -10, 10)[0], norm.pdf([first, second], 0, np.hypot(1.3, 0.7)).prod()
    assert same == pytest.approx(0.0876, abs=5e-5)
    assert np.exp(lesson.hypotheses(first, second)) == exactly([same, different])
    assert lesson.probability(first, second, 0.2) == exactly(0.2 * same / (0.2 * same + 0.8 * different))
    assert np.divide(*lesson.second_given_first(first, second)) == exactly(same / different)
    assert lesson.identity_density(np.array([0.4]), first, second) == exactly([joint(0.4) / same])
