"""Phrases that the window and the commands share."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise


def counted(count: int, one: str, several: str = "") -> str:
    """A count with its noun, as in "1 sample", "12 samples" and "1,000 people"."""
    return f"{count:,} {one if count == 1 else several or one + 's'}"


def percent(probability: float) -> str:
    """A probability as a percentage, which is never rounded to 0% or 100%."""
    if probability > 0.999:
        return ">99.9%"
    return "<0.1%" if probability < 0.001 else f"{probability:.1%}"


def signed(value: float, decimals: int = 1) -> str:
    return f"{round(value, decimals) + 0.0:+,.{decimals}f}".replace("-", "−")


def adding_up_to_odds(terms: Sequence[float]) -> list[str]:
    """Terms of log odds and their sum as text, with enough decimals that the sum gives the same `percent`."""

    def chance(log_odds: float) -> str:
        return percent((1 + math.tanh(log_odds / 2)) / 2)

    odds = sum(terms)
    return adding_up(terms, next((n for n in (3, 4) if chance(round(odds, n)) == chance(odds)), 5))


def adding_up(terms: Sequence[float], decimals: int = 1) -> list[str]:
    """The terms and then their sum as text, rounded so that the printed terms add up to the printed sum."""
    totals = [0.0, *(round(total, decimals) for total in accumulate(terms))]
    return [signed(each, decimals) for each in (*(b - a for a, b in pairwise(totals)), totals[-1])]
