"""The condition of a claim: whether its two sides share a camera, room and light."""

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
    """The ratios if the two sides share a camera, room and light, which makes any two faces more alike."""
    different: Floats
    """The ratios if the two sides differ in condition, and the impostor is a random person."""
    shared: Floats
    """The share of the pairs of samples that are known to come from one occasion."""
    anywhere: Floats
    """The ratios if the condition is unknown, and the impostor may be a look-alike in the same condition."""
    trust: Floats
    """From 0 to 1: the factor by which all three ratios were scaled for poor or unusual faces."""
