"""Log-likelihood ratios of many trials at once: a whole matrix, or a list of its cells."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from engine.arrays import Floats, Integers
from engine.models.liv.evidence import Statistics
from engine.models.liv.latent import LatentModel
from engine.models.liv.linear import LinearModel

_VALUES_AT_ONCE = 1 << 22
_DENSE = 50  # a cell of a matrix product costs about this much less than a listed one

Sets = tuple[Floats, Integers]
"""(n, d) samples with each set's rows together, and the (m,) sizes of the sets."""


def listed_products(left: Floats, right: Floats, rows: Integers, columns: Integers) -> Floats:
    """`(left @ right.T)[rows, columns]`, without holding that matrix."""
    products = np.empty(len(rows), np.result_type(left, right))
    if len(left) * len(right) > _DENSE * len(rows):
        step = _VALUES_AT_ONCE // left.shape[1] + 1
        for at in (slice(start, start + step) for start in range(0, len(rows), step)):
            products[at] = np.vecdot(left[rows[at]], right[columns[at]])
        return products
    step = 4 * _VALUES_AT_ONCE // len(right) + 1
    for start in range(0, len(left), step):
        if len(own := np.flatnonzero((rows >= start) & (rows < start + step))):
            products[own] = (left[start : start + step] @ right.T)[rows[own] - start, columns[own]]
    return products


def log_ratios(model: LatentModel[Any], gallery: Sets, probes: Sets, trials: Integers | None) -> Floats:
    """(gallery, probes), or (t,) for the (t, 2) places of `trials`."""
    one = model.statistics(model.mean[None])
    if not isinstance(one, Statistics) or one.precision.ndim > 1:
        return _by_crowds(model, gallery, probes, trials)
    (_, sizes), (_, probe_sizes) = gallery, probes
    ours, theirs = (_summed(model, *side) for side in (gallery, probes))
    ratios = np.empty(
        (len(sizes), len(probe_sizes)) if trials is None else len(trials), np.result_type(ours, theirs)
    )
    for size, probe_size in ((n, m) for n in np.unique(sizes) for m in np.unique(probe_sizes)):
        rows, columns = sizes == size, probe_sizes == probe_size
        left, right = _factors(ours[rows], theirs[columns], size * one.precision, probe_size * one.precision)
        if trials is not None:
            own = rows[trials[:, 0]] & columns[trials[:, 1]]
            places = (rows.cumsum() - 1)[trials[own, 0]], (columns.cumsum() - 1)[trials[own, 1]]
            ratios[own] = listed_products(left, right, *places)
        elif rows.all() and columns.all():
            np.matmul(left, right.T, out=ratios)
        else:
            ratios[np.ix_(rows, columns)] = left @ right.T
    return ratios


def _summed(model: LatentModel[Any], samples: Floats, sizes: Integers) -> Floats:
    """Each set's b, the linear term of its identity posterior."""
    centred = samples - model.mean.astype(samples.dtype)
    if isinstance(model, LinearModel):  # one product, where `encode` takes four
        factors = model.span.expand(model.identity_factors - model.noise_factors @ model.woodbury.leak)
        linear = centred @ (factors * model.span.noise.weights[:, None]).astype(samples.dtype)
    else:
        linear = model.encode(samples)[:, :-1].astype(samples.dtype)
    return linear if len(sizes) == len(linear) else np.add.reduceat(linear, sizes.cumsum() - sizes)


def _factors(ours: Floats, theirs: Floats, our_gains: Floats, their_gains: Floats) -> tuple[Floats, Floats]:
    """Rows whose inner products are the ratios, from each side's b and the diagonal of its A."""
    joint = 1 / (1 + our_gains + their_gains)
    constant = np.log(joint * (1 + our_gains) * (1 + their_gains)).sum()
    left, right = (np.ones((len(side), len(joint) + 2), side.dtype) for side in (ours, theirs))
    np.multiply(ours, joint.astype(ours.dtype), out=left[:, 2:])
    right[:, 2:] = theirs
    left[:, 0] = (ours**2 @ (joint - 1 / (1 + our_gains)).astype(ours.dtype) + constant) / 2
    right[:, 1] = theirs**2 @ (joint - 1 / (1 + their_gains)).astype(theirs.dtype) / 2
    return left, right


def _by_crowds(model: LatentModel[Any], gallery: Sets, probes: Sets, trials: Integers | None) -> Floats:
    """For mixtures, whose ratio is no inner product."""

    def pools(samples: Floats, sizes: Integers) -> Sequence[Any]:
        return [model.pool(rows) for rows in np.split(model.encode(samples), sizes.cumsum()[:-1])]

    people, presented = pools(*gallery), pools(*probes)
    if trials is None:
        stacked = model.stacked(people)
        return np.column_stack([stacked.log_ratios(probe) for probe in presented])
    ratios, order = np.empty(len(trials)), trials[:, 1].argsort()
    places, starts = np.unique(trials[order, 1], return_index=True)
    for place, own in zip(places, np.split(order, starts[1:]), strict=False):
        ratios[own] = model.stacked([people[at] for at in trials[own, 0]]).log_ratios(presented[place])
    return ratios
