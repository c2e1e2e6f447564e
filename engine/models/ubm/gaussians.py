"""Diagonal Gaussians, and the mixtures of them that the states of a model emit from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from engine.arrays import Floats, Integers
from engine.kernels import kernel

VARIANCE_FLOOR = 0.01
"""No variance falls under this share of the data's variance."""
_LEAST_VARIANCE = 1e-4
_LEAST_WEIGHT = 1e-8
_LEAST_COUNT = 1e-3
# Terms this far under the largest add nothing, and their exponentials would be slow subnormal numbers.
_NEGLIGIBLE = -60.0
# Densities are computed this many at a time, so that they stay in the processor's cache.
_CHUNK = 1 << 17


def moments(x: Floats) -> Floats:
    """(..., 1 + 2d): 1, x and x squared. A log density is linear in these, and EM needs only their sums."""
    return np.concatenate([np.ones_like(x[..., :1]), x, x * x], axis=-1)


def density_coefficients(means: Floats, variances: Floats) -> Floats:
    """(..., 1 + 2d): what `moments(x)` is multiplied by to give log N(x; means, variances)."""
    constant = (np.log(2 * np.pi * variances) + means**2 / variances).sum(axis=-1, keepdims=True)
    return np.concatenate([-constant / 2, means / variances, -0.5 / variances], axis=-1)


def variance_floor(x: Floats) -> Floats:
    """The least variance that a Gaussian may have on observations that run along the first axis."""
    return np.maximum(VARIANCE_FLOOR * x.var(axis=0), _LEAST_VARIANCE)


def estimate_gaussians(
    sums: Floats, means: Floats, variances: Floats, floor: Floats, least_count: float = _LEAST_COUNT
) -> tuple[Floats, Floats]:
    """The likeliest means and variances for weighted sums of `moments`. Unvisited Gaussians stay as given."""
    counts = sums[..., :1]
    first, second = np.split(sums[..., 1:] / np.maximum(counts, least_count), 2, axis=-1)
    visited = counts >= least_count
    return (
        np.where(visited, first, means).astype(means.dtype),
        np.where(visited, np.maximum(second - first**2, floor), variances).astype(means.dtype),
    )


@dataclass(frozen=True, eq=False)
class Mixtures:
    """One mixture of k Gaussians for each of s states. Gaussian j of state i has the index i * k + j.

    `means` and `variances` are (s, k, d). Densities are computed in the dtype of `means`.
    """

    weights: Floats
    """(s, k): the weights, which sum to 1 in each state."""
    means: Floats
    variances: Floats

    def __post_init__(self) -> None:
        if not self.weights.shape == self.means.shape[:-1] or self.means.shape != self.variances.shape:
            raise ValueError("weights, means and variances differ in shape")
        if (self.weights <= 0).any() or (self.variances <= 0).any():
            raise ValueError("weights and variances must be positive")

    @cached_property
    def _coefficients(self) -> Floats:
        coefficients = density_coefficients(self.means, self.variances)
        coefficients[..., 0] += np.log(self.weights)
        return coefficients.astype(self.means.dtype)

    def log_joint(self, x: Floats, state: int) -> Floats:
        """(n, k): log weight plus log density of (n, d) observations, for the Gaussians of one state."""
        return moments(x.astype(self.means.dtype, copy=False)) @ self._coefficients[state].T

    def log_emissions(self, x: Floats) -> Floats:
        """(n, s): the log density of (n, d) observations in every state."""
        states, gaussians, length = self._coefficients.shape
        columns = np.ascontiguousarray(moments(x.astype(self.means.dtype, copy=False)).T)
        width = min(len(x), max(_CHUNK // gaussians, 64))
        group = max(_CHUNK // (gaussians * width), 1)
        emissions = np.empty((len(x), states))
        for start in range(0, len(x), width):
            for first in range(0, states, group):
                joint = self._coefficients[first : first + group].reshape(-1, length)
                joint = joint @ columns[:, start : start + width]
                totals = _exponentiate(joint.reshape(-1, gaussians, joint.shape[1]))
                emissions[start : start + width, first : first + group] = totals.T
        return emissions

    def sum_moments(self, x: Floats, state: int, shares: Floats) -> tuple[Floats, float]:
        """The E-step for one state, whose posterior for each of (n, d) observations is in `shares` (n,).

        Returns its Gaussians' (k, 1 + 2d) weighted sums of `moments`, and the weighted log-likelihood.
        """
        coefficients = self._coefficients[state]
        sums, log_likelihood = np.zeros(coefficients.shape), 0.0
        width = max(_CHUNK // len(coefficients), 64)
        for start in range(0, len(x), width):
            rows = moments(x[start : start + width].astype(self.means.dtype, copy=False))
            joint = coefficients @ rows.T
            log_likelihood += float(_exponentiate(joint) @ shares[start : start + width])
            scale = (shares[start : start + width] / joint.sum(axis=0)).astype(rows.dtype)
            sums += joint @ (rows * scale[:, None])
        return sums, log_likelihood

    def reestimated(self, sums: Floats, floor: Floats) -> Self:
        """EM's M-step, from (s, k, 1 + 2d) sums of `moments`."""
        counts = sums[..., 0] + _LEAST_WEIGHT
        weights = (counts / counts.sum(axis=1, keepdims=True)).astype(self.weights.dtype)
        return type(self)(weights, *estimate_gaussians(sums, self.means, self.variances, floor))

    @cached_property
    def _kernel_terms(self) -> tuple[Floats, Floats]:
        constants = np.log(self.weights) - np.log(2 * np.pi * self.variances).sum(axis=-1) / 2
        precisions = (1 / self.variances).reshape(self.weights.size, -1)
        return constants.ravel().astype(np.float64), precisions.astype(np.float32)

    def listed_emissions(self, x: Floats, shortlist: Integers, means: Floats) -> tuple[Floats, Floats]:
        """Densities from the (n, c) listed Gaussians alone, with `means` in place of the mixtures' own.

        Returns the (n, s) log emissions, minus infinity in a state with no listed Gaussian, and the (n, c)
        log weight plus log density of each. An observation listed as all -1 is missing, and has log
        emissions of 0.
        """
        constants, precisions = self._kernel_terms
        emissions = np.full((len(x), len(self.weights)), -np.inf)
        emissions[shortlist[:, 0] < 0] = 0
        joint = np.full(shortlist.shape, -np.inf)
        _add_listed(
            np.ascontiguousarray(x, np.float32),
            np.ascontiguousarray(shortlist, np.int32),
            np.ascontiguousarray(means.reshape(precisions.shape), np.float32),
            precisions,
            constants,
            emissions,
            joint,
        )
        return emissions, joint


def _exponentiate(logs: Floats) -> Floats:
    """The log-sum-exp over axis -2. Overwrites `logs` with its exponentials, scaled to at most 1."""
    top = logs.max(axis=-2, keepdims=True)
    logs -= top
    np.exp(np.maximum(logs, _NEGLIGIBLE, out=logs), out=logs)
    return top[..., 0, :] + np.log(logs.sum(axis=-2))


@kernel
def _add_listed(
    x: Floats,
    shortlist: Integers,
    means: Floats,
    precisions: Floats,
    constants: Floats,
    emissions: Floats,
    joint: Floats,
) -> None:
    per_state = len(means) // emissions.shape[1]
    for n in range(len(x)):
        for place in range(shortlist.shape[1]):
            gaussian = shortlist[n, place]
            if gaussian < 0:
                continue
            distance = np.float32(0)
            for d in range(x.shape[1]):
                difference = x[n, d] - means[gaussian, d]
                distance += difference * difference * precisions[gaussian, d]
            value = constants[gaussian] - 0.5 * distance
            joint[n, place] = value
            state = gaussian // per_state
            so_far = emissions[n, state]
            high, gap = max(so_far, value), abs(so_far - value)
            emissions[n, state] = high + np.log(1 + np.exp(-gap)) if gap < -_NEGLIGIBLE else high
