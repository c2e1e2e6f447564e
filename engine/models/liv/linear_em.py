"""EM's steps for one linear Gaussian model. People have weights, so that mixtures can use them too."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.models.liv.evidence import diagonal_evidence
from engine.models.liv.labelled import Labelled
from engine.models.liv.linear import LinearModel

_SPARE_DIRECTIONS = 10  # the range finder's oversampling
_LEAST_UNEXPLAINED = 0.05  # the least share of each feature's noise that starts in S; less makes EM slow


class Posterior(NamedTuple):
    identity: Floats
    """(m, k): the mean of each person's h."""
    variance: Floats
    """(m, k): the variance of h. The dimensions are independent, because A is diagonal."""
    noise: Floats
    """(n, r): the mean of each sample's w."""


def start(
    data: Labelled, n_identity: int | None, n_noise: int | None, random: np.random.Generator
) -> LinearModel:
    """The starting model: principal components between and within people, as many as the data support."""
    (count, features), people = data.samples.shape, len(data.counts)
    n_identity, n_noise = (features if asked is None else asked for asked in (n_identity, n_noise))
    scale, means = np.sqrt(data.within_variance), data.means
    between = leading_factors(means / scale, min(n_identity, features, people - 1), random) / np.sqrt(people)
    # Half of the degrees of freedom within people are left for S, which would otherwise collapse.
    rank = min(n_noise, features - 1, (count - people) // 2)
    within = np.zeros((features, 0))
    if rank:
        deviations = means.astype(data.samples.dtype)[data.person]
        deviations -= data.samples
        deviations /= scale.astype(deviations.dtype)
        within = leading_factors(deviations, rank, random) / np.sqrt(count - people)
    unexplained = np.maximum(1 - (within**2).sum(axis=1), _LEAST_UNEXPLAINED)
    variance = np.maximum(unexplained * scale**2, data.least_noise)
    factors = between * scale[:, None], within * scale[:, None]
    return LinearModel.of(np.zeros(features), *factors, variance).diagonalised()


def leading_factors(rows: Floats, rank: int, random: np.random.Generator) -> Floats:
    """(d, rank) columns whose outer product approximates `rows' rows`, by a randomised range finder."""
    width = min(rank + _SPARE_DIRECTIONS, *rows.shape)
    basis = random.standard_normal((len(rows), width)).astype(rows.dtype)
    for _ in range(2):
        basis = np.linalg.qr(rows @ (rows.T @ basis))[0]
    sketch = (rows.T @ basis).astype(np.float64)
    return sketch @ np.linalg.eigh(sketch.T @ sketch)[1][:, : -rank - 1 : -1]


def expect(model: LinearModel, data: Labelled) -> tuple[Floats, Posterior]:
    """The exact joint posterior of each person's h and w's, under a diagonalised model."""
    solved, weights, counts = model.woodbury, model.span.noise.weights, data.counts
    starts = np.cumsum(counts) - counts
    to_noise = model.noise_factors * weights[:, None]
    along_noise = data.samples @ to_noise.astype(data.samples.dtype, copy=False) - model.mean @ to_noise
    centred_sums = data.sums - np.outer(counts, model.mean)
    linear = (centred_sums * weights) @ model.identity_factors
    linear -= np.add.reduceat(along_noise, starts) @ solved.leak
    precision = counts.astype(float)[:, None] * model.gains
    identity = linear / (1 + precision)

    noise_at_zero = along_noise @ solved.noise_covariance
    distance = data.distances(model.mean, weights)
    distance -= np.add.reduceat((noise_at_zero * along_noise).sum(axis=1), starts)
    evidence = (
        counts * solved.log_normaliser - distance / 2 + diagonal_evidence(precision, linear).sum(axis=1)
    )
    noise = noise_at_zero - (identity @ solved.leak.T)[data.person]
    return evidence, Posterior(identity, 1 / (1 + precision), noise)


def maximise(model: LinearModel, posterior: Posterior, data: Labelled, shares: Floats) -> LinearModel:
    """Regress the samples on z = (h, 1, w), with each person weighted by their (m,) share."""
    weighted_noise = posterior.noise * shares[data.person, None]
    personal = np.column_stack([posterior.identity, np.ones(len(shares))]) * shares[:, None]
    cross = np.vstack([personal.T @ data.sums, weighted_noise.T.astype(data.samples.dtype) @ data.samples])
    moments = _second_moments(model, posterior, data, shares)
    loadings = np.linalg.inv(moments) @ cross
    variance = (shares @ data.squares - np.einsum("zd,zd->d", loadings, cross)) / (shares @ data.counts)
    rows, k = _standardiser(posterior, moments, shares).T @ loadings, model.draw_size
    variance = np.maximum(variance, data.least_noise)
    return LinearModel.of(rows[k], rows[:k].T, rows[k + 1 :].T, variance).diagonalised()


def _second_moments(model: LinearModel, posterior: Posterior, data: Labelled, shares: Floats) -> Floats:
    """The weighted sum over samples of E[z z']."""
    person, solved, k = data.person, model.woodbury, model.draw_size
    means = np.column_stack([posterior.identity[person], np.ones(len(person)), posterior.noise])
    means *= np.sqrt(shares[person, None])
    follows_identity = np.vstack([np.eye(k), np.zeros((1, k)), -solved.leak])
    uncertainty = (shares * data.counts) @ posterior.variance
    moments = means.T @ means + (follows_identity * uncertainty) @ follows_identity.T
    moments[k + 1 :, k + 1 :] += (shares @ data.counts) * solved.noise_covariance
    return moments


def _standardiser(posterior: Posterior, moments: Floats, shares: Floats) -> Floats:
    """The map from standard normal latents to z, under the Gaussian priors that fit the posterior best.

    Fitting those priors and folding them into mu, F and G (parameter expansion) is itself an EM step,
    and it saves hundreds of ordinary EM iterations.
    """
    k = posterior.identity.shape[1]
    head, tail = slice(k + 1), slice(k + 1, None)
    weights = shares / shares.sum()
    centre = weights @ posterior.identity
    centred = posterior.identity - centre
    mapping = np.eye(len(moments))
    mapping[:k, :k] = np.linalg.cholesky(
        (centred.T * weights) @ centred + np.diag(weights @ posterior.variance)
    )
    mapping[:k, k] = centre
    slope = np.linalg.solve(moments[head, head], moments[head, tail]).T
    mapping[tail, head] = slope @ mapping[head, head]
    mapping[tail, tail] = np.linalg.cholesky(
        (moments[tail, tail] - slope @ moments[head, tail]) / moments[k, k]
    )
    return mapping
