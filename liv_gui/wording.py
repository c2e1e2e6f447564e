"""Phrases that the window and the commands share."""


def counted(count: int, one: str, several: str = "") -> str:
    """As in "1 sample", "12 samples" and "1,000 people"."""
    return f"{count:,} {one if count == 1 else several or one + 's'}"


def percent(probability: float) -> str:
    """A probability, which is never rounded to certainty."""
    if probability > 0.999:
        return ">99.9%"
    return "<0.1%" if probability < 0.001 else f"{probability:.1%}"
