"""What is known or told about the place of a claim."""

from enum import StrEnum
from typing import NamedTuple

from engine.arrays import Floats
from engine.errors import InputError


class Condition(StrEnum):
    AUTO = "auto"
    SAME = "same"
    DIFFERENT = "different"

    @classmethod
    def named(cls, name: str) -> "Condition":
        try:
            return cls(name)
        except ValueError:
            raise InputError(f"There is no condition {name!r}. Choose from: {', '.join(cls)}.") from None


class Conditioned(NamedTuple):
    """The log ratios of m claims in each condition. Each is (m,), and `same <= anywhere <= different`."""

    same: Floats
    """If the two sides share a camera, room and light, where one person looks much the same."""
    different: Floats
    """If they do not, and the impostor is anybody."""
    shared: Floats
    """The share of the pairs of samples that are known to come from one occasion."""
    anywhere: Floats
    """If nothing is known, and the impostor may be a look-alike in the same place."""
    trust: Floats
    """From 0 to 1: the factor in all three that stands for flawed or unusual faces."""
