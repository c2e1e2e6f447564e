"""Validation of labelled samples, and the per-person sums that EM works from."""

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike

from engine.arrays import Booleans, Floats, Integers
from engine.errors import InputError

# No noise variance falls below this share of its feature's variance, so no likelihood is infinite.
_LEAST_NOISE_SHARE = 1e-4
_LARGEST_VALUE = 1e15


class NotNumbersError(InputError, TypeError):
    """Samples that hold other things than numbers."""


@dataclass(frozen=True, eq=False)
class Labelled:
    """n centred samples of m people, with each person's rows together."""

    samples: Floats
    """(n, d): the centred samples, in single precision if the input was."""
    centre: Floats
    """(d,): the mean that was subtracted."""
    counts: Integers
    """(m,): each person's number of samples."""
    sums: Floats
    """(m, d): the sum of each person's samples."""
    squares: Floats
    """(m, d): the sum of each person's squared samples."""
    least_noise: Floats
    """(d,): the floor under every noise variance."""

    @property
    def person(self) -> Integers:
        """(n,): the index of each row's person."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    @property
    def means(self) -> Floats:
        return self.sums / self.counts[:, None]

    def distances(self, mean: Floats, weights: Floats) -> Floats:
        """(m,): each person's sum of weighted squared distances from a mean."""
        return self.squares @ weights - 2 * self.sums @ (mean * weights) + self.counts * (mean**2 @ weights)

    @property
    def within_variance(self) -> Floats:
        """(d,): each feature's variance within a person, at least `least_noise`."""
        scatter = (self.squares - self.sums * self.means).sum(axis=0)
        return np.maximum(scatter / (len(self.samples) - len(self.counts)), self.least_noise)


def check_samples(values: ArrayLike, features: int | None = None, model: str = "the model") -> Floats:
    """Return `values` as an (n, d) array of finite floats, where d must equal `features` if that is given.

    A plain vector is then one sample, or n samples if d is 1. The messages contain the phrases that
    scikit-learn's checks look for.
    """
    if scipy.sparse.issparse(values):
        raise InputError("The samples are sparse, and these models take dense ones. Pass X.toarray().")
    try:
        samples = np.asarray(values)
        if samples.dtype.kind == "c":
            raise ValueError("Complex data not supported")
        samples = samples if samples.dtype == np.float32 else samples.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        kind = NotNumbersError if isinstance(error, TypeError) else InputError
        raise kind(f"The samples must be real numbers in rows of equal length ({error}).") from error
    if samples.ndim < 2 and features is not None:
        samples = samples.reshape((-1, 1) if features == 1 else (1, -1))
    if samples.ndim == 2 and samples.shape[1] == 0:
        raise InputError(f"X has 0 feature(s) (shape={samples.shape}) while a minimum of 1 is required.")
    if samples.ndim != 2 or samples.size == 0:
        raise InputError(
            f"The samples have shape {samples.shape}. Pass one row for each sample and one column for each "
            "feature, as X.reshape(len(X), -1) does."
        )
    if features is not None and samples.shape[1] != features:
        raise InputError(
            f"X has {samples.shape[1]} features, but {model} is expecting {features} features as input. "
            "Pass the features that it learned from."
        )
    if not -_LARGEST_VALUE < samples.min() <= samples.max() < _LARGEST_VALUE:
        row = int((np.abs(samples) < _LARGEST_VALUE).all(axis=1).argmin())
        raise InputError(
            f"Sample {row} holds NaN, infinity or a value beyond {_LARGEST_VALUE:g}. "
            "Leave that sample out, or fill in or rescale its values."
        )
    return samples


def rows_by_person(labels: ArrayLike, count: int) -> list[Integers]:
    """The rows of each person, from `count` labels of any kind."""
    if labels is None:
        raise InputError(
            "The model requires y to be passed, but the target y is None. Say whose each row is."
        )
    names = np.asarray(labels)
    if names.shape != (count,):
        raise InputError(f"There are {count} samples and labels of shape {names.shape}. Give each one label.")
    rows: dict[object, list[int]] = {}
    for row, name in enumerate(names.tolist()):
        if name is None or name != name:
            raise InputError(f"Sample {row} has no label. Say whose it is, or leave it out.")
        rows.setdefault(name, []).append(row)
    return [np.array(indices) for indices in rows.values()]


def check_people(people: int, samples: int) -> None:
    if people < 2:
        raise InputError(
            "Training needs at least two people, and these samples show one (one class): identity is learned "
            "from how people differ. Add other people."
        )
    if people == samples:
        raise InputError(
            "Every person has one sample, so noise cannot be told from identity. "
            "Add a second sample of at least some of them."
        )


def check_variety(varies: Booleans) -> None:
    if not varies.any():
        raise InputError("All the samples are equal, so there is nothing to learn. Check how they were read.")


def gather(samples: Floats, labels: ArrayLike, min_noise: float) -> Labelled:
    people = rows_by_person(labels, len(samples))
    check_people(len(people), len(samples))
    ordered = samples[np.concatenate(people)]
    centre = ordered.mean(axis=0, dtype=np.float64).astype(ordered.dtype)
    varies = ordered.min(axis=0) < ordered.max(axis=0)
    ordered -= centre
    counts = np.array([len(rows) for rows in people])
    blocks = np.split(ordered, np.cumsum(counts)[:-1])
    sums = np.array([block.sum(axis=0, dtype=np.float64) for block in blocks])
    squares = np.array([np.square(block, dtype=np.float64).sum(axis=0) for block in blocks])
    variance = squares.sum(axis=0) / len(samples)
    varies &= variance > _LARGEST_VALUE**-2
    check_variety(varies)
    floor = _LEAST_NOISE_SHARE * np.where(varies, variance, variance.mean())
    return Labelled(ordered, centre.astype(np.float64), counts, sums, squares, np.maximum(floor, min_noise))
