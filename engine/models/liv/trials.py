"""Log-likelihood ratios of many trials at once: a whole matrix, or a list of its cells."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from engine.arrays import Floats, Integers
from engine.models.liv.evidence import Statistics
from engine.models.liv.latent import LatentModel
from engine.models.liv.linear import LinearModel

_VALUES_AT_ONCE = 1 << 22
_DENSE_SPEEDUP = 50  # a cell of a full matrix product is about this many times cheaper than a listed one

Sets = tuple[Floats, Integers]
"""(n, d) samples with each set's rows together, and the (m,) sizes of the sets."""


def listed_products(left: Floats, right: Floats, rows: Integers, columns: Integers) -> Floats:
    """`(left @ right.T)[rows, columns]`, without holding that matrix."""
    products = np.empty(len(rows), np.result_type(left, right))
    if len(left) * len(right) > _DENSE_SPEEDUP * len(rows):
        step = _VALUES_AT_ONCE // left.shape[1] + 1
        for at in (slice(start, start + step) for start in range(0, len(rows), step)):
            products[at] = np.vecdot(left[rows[at]], right[columns[at]])
        return products
    step = 4 * _VALUES_AT_ONCE // len(right) + 1
    for start in range(0, len(left), step):
        if len(chosen := np.flatnonzero((rows >= start) & (rows < start + step))):
            products[chosen] = (left[start : start + step] @ right.T)[rows[chosen] - start, columns[chosen]]
    return products


def log_ratios(model: LatentModel[Any], gallery: Sets, probes: Sets, trials: Integers | None) -> Floats:
    """The (gallery, probes) matrix of log ratios, or the (t,) ratios of the (t, 2) indices in `trials`."""
    one_sample = model.statistics(model.mean[None])
    if not isinstance(one_sample, Statistics) or one_sample.precision.ndim > 1:
        return _by_stacking(model, gallery, probes, trials)
    (_, sizes), (_, probe_sizes) = gallery, probes
    gallery_linear, probe_linear = (_summed(model, *side) for side in (gallery, probes))
    ratios = np.empty(
        (len(sizes), len(probe_sizes)) if trials is None else len(trials),
        np.result_type(gallery_linear, probe_linear),
    )
    for size, probe_size in ((n, m) for n in np.unique(sizes) for m in np.unique(probe_sizes)):
        rows, columns = sizes == size, probe_sizes == probe_size
        left, right = _factors(
            gallery_linear[rows],
            probe_linear[columns],
            size * one_sample.precision,
            probe_size * one_sample.precision,
        )
        if trials is not None:
            chosen = rows[trials[:, 0]] & columns[trials[:, 1]]
            places = (rows.cumsum() - 1)[trials[chosen, 0]], (columns.cumsum() - 1)[trials[chosen, 1]]
            ratios[chosen] = listed_products(left, right, *places)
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


def _factors(
    gallery_linear: Floats, probe_linear: Floats, gallery_gains: Floats, probe_gains: Floats
) -> tuple[Floats, Floats]:
    """Rows whose inner products are the ratios, from each side's b and the diagonal of its A."""
    joint = 1 / (1 + gallery_gains + probe_gains)
    constant = np.log(joint * (1 + gallery_gains) * (1 + probe_gains)).sum()
    left, right = (
        np.ones((len(side), len(joint) + 2), side.dtype) for side in (gallery_linear, probe_linear)
    )
    np.multiply(gallery_linear, joint.astype(gallery_linear.dtype), out=left[:, 2:])
    right[:, 2:] = probe_linear
    left[:, 0] = (
        gallery_linear**2 @ (joint - 1 / (1 + gallery_gains)).astype(gallery_linear.dtype) + constant
    ) / 2
    right[:, 1] = probe_linear**2 @ (joint - 1 / (1 + probe_gains)).astype(probe_linear.dtype) / 2
    return left, right


def _by_stacking(model: LatentModel[Any], gallery: Sets, probes: Sets, trials: Integers | None) -> Floats:
    """`log_ratios` for models, such as mixtures, whose ratio is not an inner product."""

    def pools(samples: Floats, sizes: Integers) -> Sequence[Any]:
        return [model.pool(rows) for rows in np.split(model.encode(samples), sizes.cumsum()[:-1])]

    people, presented = pools(*gallery), pools(*probes)
    if trials is None:
        stacked = model.stacked(people)
        return np.column_stack([stacked.log_ratios(probe) for probe in presented])
    ratios, order = np.empty(len(trials)), trials[:, 1].argsort()
    places, starts = np.unique(trials[order, 1], return_index=True)
    for place, chosen in zip(places, np.split(order, starts[1:]), strict=False):
        ratios[chosen] = model.stacked([people[at] for at in trials[chosen, 0]]).log_ratios(presented[place])
    return ratios
