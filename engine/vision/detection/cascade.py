"""A boosted cascade of look-up tables, each on the code at one site of a window."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats, Integers
from engine.files.model_file import Arrays

GROUP = 4
"""The number of tables between two rejection thresholds."""
BYTE_UNIT = 1 / 32
_STORED_TYPES = {"sites": np.uint8, "tables": np.float16, "thresholds": np.float32}


class Layout(NamedTuple):
    """The codes that a cascade reads."""

    window: int
    """The window's side, in pixels."""
    spans: tuple[int, ...]
    """For each plane of codes, the side of the neighbourhood that a code describes."""
    codes: int
    """How many values a code can take."""

    def holds(self, sites: Integers) -> NDArray[np.bool_]:
        """For each of (n, 3) sites, whether its code depends on the window's pixels alone."""
        planes, places = sites[:, 0], sites[:, 1:].max(axis=1)
        known = (sites >= 0).all(axis=1) & (planes < len(self.spans))
        return known & (places <= self.window - np.take(self.spans, planes, mode="clip"))

    def corners(self, shape: tuple[int, ...], stride: int) -> Integers:
        """The corners of all windows in a picture of `shape`, as flat indices of their top left pixels."""
        tops, lefts = (np.arange(0, length - self.window + 1, stride) for length in shape)
        return np.add.outer(shape[1] * tops, lefts).ravel()

    def all_sites(self) -> Integers:
        sites = np.indices((len(self.spans), self.window, self.window)).reshape(3, -1).T
        return sites[self.holds(sites)]


@dataclass(frozen=True, eq=False)
class Cascade:
    """A window's score is the sum of `tables[t][code at sites[t]]`."""

    sites: Integers
    """(tables, 3): plane, row and column in the window."""
    tables: Floats
    """(tables, codes): the score of each code."""
    thresholds: Floats
    """(tables / GROUP,): a window whose running score is below one of these is dropped."""

    @classmethod
    def read(cls, arrays: Arrays, prefix: str, layout: Layout) -> "Cascade":
        """Read a cascade from a model's arrays, and validate it, since the scan checks no bounds."""
        sites, tables, thresholds = (
            arrays[prefix + name].astype(kind, order="C")
            for name, kind in zip(_STORED_TYPES, (np.int64, np.float32, np.float32), strict=True)
        )
        count = GROUP * thresholds.size
        if not (
            count
            and (sites.shape, tables.shape, thresholds.ndim) == ((count, 3), (count, layout.codes), 1)
            and layout.holds(sites).all()
            and np.isfinite(thresholds).all()
            and np.isfinite(tables).all()
        ):
            raise ValueError(f"{prefix}tables is malformed")
        return cls(sites, tables, thresholds)

    def arrays(self, prefix: str) -> Arrays:
        """The arrays for a model file. Tables are trained in half precision, so nothing is lost."""
        return {prefix + name: getattr(self, name).astype(kind) for name, kind in _STORED_TYPES.items()}

    def first_half(self, slack: float = 0.0) -> "Cascade":
        """A more lenient cascade: the first half of the tables, with the thresholds lowered by `slack`."""
        groups = (len(self.thresholds) + 1) // 2
        return Cascade(
            self.sites[: groups * GROUP], self.tables[: groups * GROUP], self.thresholds[:groups] - slack
        )

    @cached_property
    def as_int32(self) -> tuple[float, Integers, Integers]:
        """A unit, and the tables and thresholds as 32-bit multiples of it. No score can overflow."""
        unit = float(np.abs(self.tables).max(axis=1).sum() + np.abs(self.thresholds).sum() + 1) / 2**30
        tables, thresholds = (
            np.rint(each / unit).astype(np.int32) for each in (self.tables, self.thresholds)
        )
        return unit, tables, thresholds

    @cached_property
    def as_int8(self) -> tuple[Integers, Integers]:
        """The tables in 8 bits and the thresholds in 16, as multiples of `BYTE_UNIT`."""
        thresholds = np.ceil(self.thresholds / BYTE_UNIT).clip(-(2**14), 2**14)
        return np.rint(rounded_to_bytes(self.tables) / BYTE_UNIT).astype(np.int8), thresholds.astype(np.int16)


def rounded_to_bytes(table: Floats) -> Floats:
    """Round a table to multiples of `BYTE_UNIT`, clipped so that a group's sum fits in 8 bits."""
    return np.rint(table / BYTE_UNIT).clip(-(127 // GROUP), 127 // GROUP) * BYTE_UNIT
