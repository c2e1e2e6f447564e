"""Phrases that the window and the commands share."""


def counted(count: int, one: str, several: str = "") -> str:
    """As in "1 sample", "12 samples" and "1,000 people"."""
    return f"{count:,} {one if count == 1 else several or one + 's'}"
