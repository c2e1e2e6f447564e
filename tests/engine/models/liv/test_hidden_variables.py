"""Covers, nuisances and poses against dense Gaussians and exhaustive sums."""

import itertools

import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.special import expit, logsumexp, softmax
from scipy.stats import multivariate_normal, norm

from engine.models.liv.linear import LinearModel
from engine.models.liv.nuisance import integrate_out
from engine.models.liv.occlusion import OcclusionModel
from engine.models.liv.tied import TiedModel
from engine.models.liv.tied_em import TiedLearner

D = 6


@pytest.fixture
def random():
    return np.random.default_rng(3)


def plda(random, size=D, basis=None):
    rows = size if basis is None else basis.shape[1]
    factors = random.normal(size=(rows, 2)), random.normal(size=(rows, 3))
    return LinearModel.of(random.normal(size=size), *factors, random.uniform(0.5, 2, size), basis=basis)


def joint(models):
    """The mean and covariance of one sample from each model, all of one person."""
    f = np.vstack([one.span.expand(one.identity_factors) for one in models])
    g = [one.span.expand(one.noise_factors) for one in models]
    within = [own @ own.T + np.diag(one.noise_variance) for own, one in zip(g, models, strict=True)]
    return np.concatenate([one.mean for one in models]), f @ f.T + block_diag(*within)


def dense(models, samples):
    return multivariate_normal(*joint(models)).logpdf(np.ravel(samples))


@pytest.mark.parametrize("missing", [1, 3, 7])
def test_missing_features_are_predicted_as_by_the_dense_conditional(random, missing):
    whole = plda(random, 8, random.normal(size=(8, 4)))
    observed, samples = np.arange(8) >= missing, random.normal(size=(2, 8))
    model = whole.given(observed)
    pooled = model.statistics(samples[:1]) + whole.statistics(samples[1:])
    (mean, covariance), seen = joint([whole] * 2), np.arange(16) >= missing
    slope = covariance[~seen][:, seen] @ np.linalg.inv(covariance[seen][:, seen])
    parts = model.split(samples[:1], pooled)
    expected = mean[~seen] + slope @ (samples.ravel() - mean)[seen]
    assert (parts.mean + parts.signal + parts.structured[0])[~observed] == pytest.approx(expected)
    variance = np.diag(covariance[~seen][:, ~seen] - slope @ covariance[seen][:, ~seen])
    assert model.predictive_variance(pooled)[~observed] == pytest.approx(variance)


@pytest.mark.parametrize("in_basis", [False, True])
def test_a_nuisance_is_summed_over_as_on_a_fine_grid(random, in_basis):
    model = plda(random, basis=random.normal(size=(D, 4)) if in_basis else None)
    slopes, at = random.normal(size=(len(model.identity_factors), 2)), np.array([0.5, -1])
    sample, other = random.normal(size=(2, D))
    parts = model.split(sample[None], model.statistics(sample[None]))
    assert model.span.expand(model.explained(sample)) == pytest.approx(parts.signal + parts.structured[0])
    assert model.span.coefficients(model.span.expand(slopes)) == pytest.approx(slopes)
    axis = np.linspace(-7, 7, 141)
    grid = np.array(list(itertools.product(axis, axis)))
    log_prior = norm.logpdf(grid).sum(axis=1) + 2 * np.log(axis[1] - axis[0])
    moved = sample + (grid - at) @ model.span.expand(slopes).T
    alone = log_prior + multivariate_normal(*joint([model])).logpdf(moved)
    both = log_prior + multivariate_normal(*joint([model] * 2)).logpdf(np.hstack([moved, other + 0 * moved]))
    marginal = integrate_out(model, sample, slopes, at)
    assert marginal.statistics.log_evidence == pytest.approx(logsumexp(alone))
    assert (marginal.statistics + model.statistics(other[None])).log_evidence == pytest.approx(
        logsumexp(both)
    )
    assert marginal.mean == pytest.approx(softmax(alone) @ grid)
    assert marginal.covariance == pytest.approx(np.cov(grid.T, aweights=softmax(alone), bias=True))


class TestOcclusion:
    GRID, LENGTH = (2, 4), 5
    STATES = np.array(list(itertools.product([False, True], repeat=8)))
    NONE = np.zeros(8, bool)

    def case(self, seed, covered):
        random = np.random.default_rng(seed)
        model = OcclusionModel(2 * random.normal(size=(8, self.LENGTH, 3)), self.GRID, 0.5, 0.7, 1.5)
        sample = model.factors @ random.normal(size=3) + random.normal(size=(8, self.LENGTH))
        sample[covered] = 7 * random.normal(size=(len(covered), self.LENGTH))
        return model, sample, (norm.logpdf(sample, scale=7) + np.log(2 * np.pi) / 2).sum(axis=1)

    def dense(self, model, sample, cover, z):
        grid, face = z.reshape(self.GRID), 0.0
        edges = (grid[1:] != grid[:-1]).sum() + (grid[:, 1:] != grid[:, :-1]).sum()
        if not z.all():
            f, x = model.factors[~z].reshape(-1, 3), sample[~z].ravel()
            face = (
                multivariate_normal(cov=f @ f.T + np.eye(len(x))).logpdf(x) + len(x) * np.log(2 * np.pi) / 2
            )
        return face + cover[z].sum() - 0.5 * z.sum() - 0.7 * edges - 1.5 * z.any()

    @pytest.mark.parametrize("covered", [[], [5], [0, 1, 4], [0, 3, 7]])
    def test_the_search_finds_the_best_of_all_masks_with_exact_odds(self, covered):
        model, sample, cover = self.case(len(covered), covered)
        joints = np.array([self.dense(model, sample, cover, z) for z in self.STATES])
        assert [model.log_joint(sample, cover, z) for z in self.STATES] == pytest.approx(joints)
        start, log_joint = model.best_rectangle(sample, cover, self.NONE)
        assert log_joint == pytest.approx(self.dense(model, sample, cover, start))
        found = model.infer(sample, cover, self.NONE, start)
        assert list(found.occluded) == list(self.STATES[joints.argmax()])
        assert list(np.flatnonzero(found.occluded)) == covered
        odds = [
            self.dense(model, sample, cover, found.occluded | one)
            - self.dense(model, sample, cover, found.occluded & ~one)
            for one in np.eye(8, dtype=bool)
        ]
        assert found.probability == pytest.approx(expit(odds), rel=1e-6)

    def test_known_regions_stay_covered(self):
        model, sample, cover = self.case(0, [])
        known = np.arange(8) == 2
        found = model.infer(sample, cover, known, model.best_rectangle(sample, cover, known)[0])
        assert list(found.occluded) == list(known)
        assert found.probability[2] == 1


class TestTied:
    WEIGHTS = np.array([0.2, 0.5, 0.3])

    @pytest.fixture
    def model(self, random):
        return TiedModel.of(self.WEIGHTS, [plda(random) for _ in range(3)])

    def terms(self, model, samples):
        return np.array(
            [
                np.log(self.WEIGHTS[list(poses)]).sum() + dense([model.components[k] for k in poses], samples)
                for poses in itertools.product(range(3), repeat=len(samples))
            ]
        )

    def test_evidence_and_ratios_sum_over_every_assignment_of_poses(self, model, random):
        samples = random.normal(size=(4, D))
        people, probe = [samples[:2], samples[2:3]], samples[3:]

        def evidence(rows):
            return logsumexp(self.terms(model, rows))

        assert model.statistics(samples[:3]).log_evidence == pytest.approx(evidence(samples[:3]))
        ratios = model.stacked([model.statistics(own) for own in people]).log_ratios(model.statistics(probe))
        assert ratios == pytest.approx(
            [evidence(np.vstack([own, probe])) - evidence(own) - evidence(probe) for own in people]
        )
        assert model.pose_posterior(model.encode(probe)[0]) == pytest.approx(
            softmax(self.terms(model, probe))
        )
        assert model.stacked([]).log_ratios(model.statistics(probe)).shape == (0,)

    def test_parts_add_up_and_nothing_seen_is_no_evidence(self, model, random):
        samples = random.normal(size=(3, D))
        parts = model.split(samples, model.statistics(samples))
        assert parts.mean + parts.signal + parts.structured + parts.residual == pytest.approx(samples)
        unseen = model.given(np.zeros(D, bool)).statistics(samples[:1])
        assert model.stacked([model.statistics(samples)]).log_ratios(unseen) == pytest.approx([0], abs=1e-9)

    def test_drawn_people_have_the_mixtures_mean(self, model, random):
        drawn = [model.draw_person(2, random) for _ in range(700)]
        samples = np.vstack([one.mean + one.signal + one.structured + one.residual for one in drawn])
        expected = self.WEIGHTS @ [pose.mean for pose in model.components]
        assert samples.mean(axis=0) == pytest.approx(expected, abs=0.3)

    def test_em_rises_and_recovers_how_two_poses_covary(self, random):
        truth = [plda(random), plda(random)]
        mean, covariance = joint(truth * 2)
        samples = random.multivariate_normal(mean, covariance, 1500).reshape(-1, D)
        person, pose = np.arange(len(samples)) // 4, np.arange(len(samples)) % 2
        learner, steps = TiedLearner(samples, person, pose, plda(random), 1.0, 1.0), []
        first, second = learner.fit(60, steps.append)
        assert np.diff([step.log_likelihood for step in steps]).min() > -1e-6
        assert first.factors @ second.factors.T == pytest.approx(covariance[:D, D : 2 * D], abs=0.6)
        assert second.mean == pytest.approx(truth[1].mean, abs=0.25)
        fitted = [
            LinearModel.of(a.mean, a.factors, np.linalg.cholesky(a.covariance), np.zeros(D))
            for a in (first, second)
        ]
        likelihood = multivariate_normal(*joint(fitted * 2)).logpdf(samples.reshape(1500, -1)).sum()
        assert learner.expect([first, second])[0] == pytest.approx(likelihood)
