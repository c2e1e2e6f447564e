"""The evidence for a surface, against the model written out in full."""

import itertools

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

from engine.models.parallax import AXES, NEARNESS, SCALES, TURNS, Surface, log_evidence


def naive(places, moves, whitening, nuisance, surface):
    terms = []
    for angle, size, sign, scale in itertools.product(AXES, TURNS, (1, -1), SCALES):
        turn = sign * size * np.array([np.cos(angle), np.sin(angle)])
        depth_mean = surface.fields @ surface.means
        depth_covariance = surface.fields @ np.diag(surface.deviations**2) @ surface.fields.T
        perspective = np.concatenate([-(turn @ place) * place for place in places])
        mean = np.kron(depth_mean, turn) + NEARNESS[0] * perspective
        covariance = np.kron(depth_covariance, np.outer(turn, turn)) + scale**2 * nuisance
        covariance += NEARNESS[1] ** 2 * np.outer(perspective, perspective)
        seen = whitening @ covariance @ whitening.T + scale**2 * np.eye(len(whitening))
        terms.append(multivariate_normal.logpdf(whitening @ moves.ravel(), whitening @ mean, seen))
    return logsumexp(terms) - np.log(len(terms)) + len(whitening) * np.log(2 * np.pi) / 2


def test_the_evidence_is_the_mean_of_the_gaussians_over_the_grid():
    random = np.random.default_rng(0)
    places, moves = random.normal(0, 0.5, (6, 2)), random.normal(0, 0.03, (6, 2))
    whitening = random.normal(0, 40, (9, 12))
    nuisances = [root @ root.T for root in random.normal(0, 0.01, (2, 12, 3))]
    surfaces = [
        Surface(random.normal(size=(6, k)), random.normal(0, 0.3, k), random.uniform(0.05, 0.4, k))
        for k in (1, 4)
    ]
    expected = [[naive(places, moves, whitening, one, other) for other in surfaces] for one in nuisances]
    assert log_evidence(places, moves, whitening, nuisances, surfaces) == pytest.approx(np.array(expected))


@pytest.mark.parametrize("truth", [0, 1])
def test_the_surface_that_made_the_moves_wins(truth):
    random = np.random.default_rng(truth)
    places = random.uniform(-0.8, 0.8, (40, 2))
    fields = np.c_[places, np.exp(-8 * (places**2).sum(axis=1))]
    surfaces = [Surface(fields, np.array([0, 0, nose]), np.array([0.3, 0.3, 0.01])) for nose in (0, 0.4)]
    moves = np.outer(fields @ [0.3, 0, 0.4 * truth], [0.3, 0]) + random.normal(0, 0.005, (40, 2))
    (evidence,) = log_evidence(places, moves, np.eye(80) / 0.005, [np.zeros((80, 80))], surfaces)
    assert evidence[truth] > evidence[1 - truth] + 5


def test_nothing_measured_favours_nothing():
    surface = Surface(np.ones((2, 1)), np.ones(1), np.ones(1))
    evidence = log_evidence(np.eye(2), np.eye(2), np.empty((0, 4)), [np.eye(4)], [surface] * 2)
    assert evidence.tolist() == [[0, 0]]
