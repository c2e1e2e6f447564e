"""Arguments of the commands that run long: `train` and `evaluate`."""

import argparse
import os
from pathlib import Path

from engine.errors import StorageError


def assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text} is not NAME=VALUE")
    return name.strip().replace("-", "_"), value.strip()


def check_writable(path: Path) -> None:
    """Before the work, so that its result is not lost."""
    nearest = next(folder for folder in path.absolute().parents if folder.exists())
    if path.is_dir() or not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise StorageError(f"Cannot write {path}. Name a file in a folder that you may write to.")
