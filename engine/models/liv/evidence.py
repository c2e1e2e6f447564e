"""The evidence function: the integral over identity h of p(h) prod_j p(x_j | h).

In a linear Gaussian model the samples of one person reach h only through `A = sum_j F' C^-1 F` and
`b = sum_j F' C^-1 (x_j - mu)`, and

    ev(X) = sum_j log N(x_j; mu, C) - 1/2 log|I + A| + 1/2 b' (I + A)^-1 b
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
import scipy

from engine.arrays import Floats


class Pooled(Protocol):
    """The sufficient statistics for identity of some samples of one person. Adding two pools the samples."""

    def __add__(self, other: Any) -> Self: ...

    @property
    def log_evidence(self) -> float: ...


class Hypotheses(NamedTuple):
    """The log evidence for "same person" and for "different people"."""

    same: float
    different: float

    @classmethod
    def of(cls, gallery: Pooled, probe: Pooled) -> Self:
        """The log evidences `ev(X + P)` and `ev(X) + ev(P)`, for gallery X and probe P."""
        return cls((gallery + probe).log_evidence, gallery.log_evidence + probe.log_evidence)

    @property
    def log_ratio(self) -> float:
        return float(self.same - self.different)


def diagonal_evidence(precision: Floats, linear: Floats) -> Floats:
    """What each latent dimension adds to ev when A is diagonal. The arguments broadcast."""
    return (linear**2 / (1 + precision) - np.log1p(precision)) / 2


@dataclass(frozen=True, eq=False)
class Statistics:
    """The sufficient statistics for h of some samples of one person. Adding two pools their samples."""

    precision: Floats
    """A, the precision that the samples add to h's prior: (k, k), or (k,) if it is diagonal.

    For n samples without missing features, the diagonal is `n * gains`.
    """
    linear: Floats
    """(k,): b, the linear term of the identity posterior, `sum_j F' C^-1 (x_j - mu)`."""
    base: float = 0.0
    """The log-likelihood at h = 0. It cancels from the ratios of a model with one component."""
    known_root: Floats | None = None
    """The `precision_root` of a dense A, if the caller has already computed it."""

    @classmethod
    def of_rows(cls, precision: Floats, rows: Floats) -> "Statistics":
        """From the samples' summed A, and (n, k + 1) rows that each hold a sample's b and then its base."""
        total = rows.sum(axis=0, dtype=np.float64)
        return cls(precision, total[:-1], float(total[-1]))

    def __add__(self, other: "Statistics") -> "Statistics":
        precision = _add_precisions(self.precision, other.precision)
        return Statistics(precision, self.linear + other.linear, self.base + other.base)

    @cached_property
    def log_evidence(self) -> float:
        return self.base + self.integral

    @cached_property
    def integral(self) -> float:
        """The log evidence without `base`."""
        rows, is_dense = self.linear[None], self.precision.ndim == 2
        return float((_integrate_by(self._root, rows) if is_dense else _integrate(self.precision, rows))[0])

    def posterior(self, normals: Floats | float = 0.0) -> Floats:
        """The posterior mean of h or, given (k,) or (n, k) standard normal numbers, draws of it."""
        if self.precision.ndim == 1:
            return (self.linear + normals * np.sqrt(1 + self.precision)) / (1 + self.precision)
        whitened = scipy.linalg.lapack.dtrtrs(self._root, self.linear, lower=True)[0]
        return scipy.linalg.lapack.dtrtrs(self._root, (whitened + normals).T, lower=True, trans=1)[0].T

    @cached_property
    def covariance(self) -> Floats:
        """The posterior covariance of h, in the form that `precision` has."""
        if self.precision.ndim == 1:
            return 1 / (1 + self.precision)
        return inverse_by_root(self._root)

    @cached_property
    def _root(self) -> Floats:
        return precision_root(self.precision) if self.known_root is None else self.known_root


class StackedStatistics:
    """The statistics of many people, stacked so that a few matrix products score a probe against all.

    People with equal A form one block. Without missing features, they are those with equally many samples.
    """

    def __init__(self, people: Sequence[Statistics], dtype: type = np.float64) -> None:
        """`dtype` is that of the products, which take half the time in single precision."""
        members: dict[tuple[int, bytes], list[int]] = {}
        keys: dict[int, tuple[int, bytes]] = {}
        for index, person in enumerate(people):
            if id(person.precision) not in keys:
                keys[id(person.precision)] = (person.precision.ndim, person.precision.tobytes())
            members.setdefault(keys[id(person.precision)], []).append(index)
        self._blocks = [
            (
                np.array(rows),
                _Block(people[rows[0]].precision, np.array([people[i].linear for i in rows], dtype)),
            )
            for rows in members.values()
        ]
        self.log_evidence: Floats = np.array([person.base for person in people], np.float64)
        for rows, block in self._blocks:
            self.log_evidence[rows] += block.alone

    def log_ratios(self, probe: Statistics) -> Floats:
        """`ev(X + P) - ev(X) - ev(P)` for every person X: (m,)."""
        ratios = np.empty(len(self.log_evidence))
        for rows, block in self._blocks:
            ratios[rows] = block.with_probe(probe) - block.alone
        return ratios - probe.integral


class _Block:
    """People who share one A. Their quadratic terms are cached while the probe's A stays the same."""

    def __init__(self, precision: Floats, linear: Floats) -> None:
        self._precision = precision
        self._linear = linear
        self.alone = _integrate(precision, self._linear)
        self._latest: tuple[Floats, Floats, Floats] | None = None

    def with_probe(self, probe: Statistics) -> Floats:
        latest = self._latest  # read once and replaced whole, so threads may share a block
        if latest is None or not (latest[0] is probe.precision or np.array_equal(latest[0], probe.precision)):
            joint = _add_precisions(self._precision, probe.precision)
            factor = 1 + joint if joint.ndim == 1 else precision_root(joint)
            quadratic = (
                _integrate(joint, self._linear) if joint.ndim == 1 else _integrate_by(factor, self._linear)
            )
            latest = self._latest = (probe.precision, factor, quadratic)
        _, factor, quadratic = latest
        solved_probe = (
            probe.linear / factor
            if factor.ndim == 1
            else scipy.linalg.lapack.dpotrs(factor, probe.linear, lower=True)[0]
        )
        return (
            quadratic
            + self._linear @ solved_probe.astype(self._linear.dtype, copy=False)
            + probe.linear @ solved_probe / 2
        )


def _add_precisions(first: Floats, second: Floats) -> Floats:
    if first.ndim == second.ndim:
        return first + second
    return first + np.diag(second) if first.ndim == 2 else np.diag(first) + second


def precision_root(precision: Floats) -> Floats:
    """The lower Cholesky factor of I + A. LAPACK is called directly: at this size, wrappers cost as much."""
    matrix = precision.astype(np.float64).T
    np.einsum("kk->k", matrix)[:] += 1
    factor, failure = scipy.linalg.lapack.dpotrf(matrix, lower=True, overwrite_a=True)
    if failure:
        raise np.linalg.LinAlgError("I + A is not positive definite.")
    return factor


def inverse_by_root(root: Floats) -> Floats:
    """The inverse of a positive definite matrix, from its lower Cholesky factor."""
    lower = scipy.linalg.lapack.dpotri(root, lower=True)[0]
    return lower + np.tril(lower, -1).T


def _integrate(precision: Floats, linear: Floats) -> Floats:
    """`-1/2 log|I + A| + 1/2 b' (I + A)^-1 b` for each of (m, k) rows b."""
    if precision.ndim == 1:
        joint = np.add(precision, 1, dtype=np.float64)
        return (np.square(linear, dtype=np.float64) @ (1 / joint) - np.log(joint).sum()) / 2
    return _integrate_by(precision_root(precision), linear)


def _integrate_by(factor: Floats, linear: Floats) -> Floats:
    whitened = scipy.linalg.lapack.dtrtrs(factor, linear.T, lower=True)[0]
    return (whitened**2).sum(axis=0) / 2 - np.log(np.diag(factor)).sum()
