"""Saved lectures: their file format, and recording, presenting and rendering their steps."""

from pathlib import Path

SUFFIX = ".livlecture"


def is_lecture(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX
