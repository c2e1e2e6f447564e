"""The stretch of morphs that pass for two people."""

import numpy as np
import pytest

from engine.explain.morphs import WEIGHTS, range_accepted_as_both


@pytest.mark.parametrize(("bound", "stretch"), [(2.95, (0.3, 0.7)), (6, None), (-1, (0, 1))])
def test_the_stretch_lies_between_the_crossings(bound, stretch):
    assert range_accepted_as_both(10 * np.array([1 - WEIGHTS, WEIGHTS]), bound) == stretch


def test_a_gap_is_not_shaded():
    assert range_accepted_as_both(np.array([[1, 1, 0, 0, 1, 1, 1, 1, 0, 0, 0], np.ones(11)]), 0.99) == (
        0.4,
        0.7,
    )
