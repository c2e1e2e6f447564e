"""No output takes the place of an input.

A command names its arguments here, a dialog the files that the user chose, and a reader those that it found
in a folder or a list. `atomic` asks before it replaces anything. Files are compared by identity, which sees
through links, letter case and other spellings of a path.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from engine.errors import InputError
from engine.files.locations import resources_folder
from engine.files.privacy import in_own_folders


@dataclass
class _Uses:
    arguments: list[str]
    """Inputs and outputs alike. A file that stands here twice cannot be just one output."""
    chosen: set[str] = field(default_factory=set)
    read: set[str] = field(default_factory=set)
    updated: set[Path] = field(default_factory=set)


_uses: _Uses | None = None


@contextmanager
def guarding(arguments: Iterable[str | Path] = ()) -> Iterator[None]:
    """Guard the inputs that any thread notes in the block, and the paths among a command's `arguments`."""
    global _uses
    outer = _uses
    _uses = own = _Uses([os.fspath(path) for path in arguments])
    try:
        yield
    finally:
        if _uses is own:
            _uses = outer


def note_inputs(*paths: str | Path) -> None:
    if (uses := _uses) is not None:
        with suppress(OSError):  # the working folder is gone
            uses.read.update(os.path.join(os.getcwd(), path) for path in paths)  # noqa: PTH109, PTH118


def noted_inputs() -> list[str]:
    return [] if _uses is None else list(_uses.read)


def note_output(path: Path) -> None:
    """The user has chosen to write here, so it is not the program that updates a file of its own."""
    if _uses is not None:
        _uses.chosen.add(os.fspath(path))


@contextmanager
def updating(path: Path) -> Iterator[None]:
    """For a document that the user has opened in order to change it, and now saves."""
    updated = set() if _uses is None else _uses.updated
    updated.add(path)
    try:
        yield
    finally:
        updated.discard(path)


def refuse_inputs(*targets: Path) -> None:
    """Raise if writing or removing one of these would lose an input."""
    uses = _uses
    for target in targets:
        if uses is None or target in uses.updated or (identity := _identity(target)) is None:
            continue
        named = [path for path in uses.arguments if _identity(path) == identity]
        chosen = named or any(_identity(path) == identity for path in uses.chosen.copy())
        if not chosen and _is_own(target):
            continue
        if len(named) > 1:
            raise InputError(
                f"{target} is named twice, so the output would replace an input or another output. "
                "It was left as it is. Choose another name for the output."
            )
        if any(_identity(path) == identity for path in uses.read.copy()):
            raise InputError(
                f"{target} is one of the inputs, which are never written over. It was left as it is. "
                "Choose another name for the output."
            )


def _identity(path: str | Path) -> object:
    """None if there is no such file. Some network drives number no file, and leave only its real path."""
    with suppress(OSError, ValueError):
        real = os.path.realpath(path)
        status = Path(real).stat()
        return (status.st_dev, status.st_ino) if status.st_ino else os.path.normcase(real)
    return None


def _is_own(path: Path) -> bool:
    """The program reads its settings, caches and models, and then updates them."""
    return in_own_folders(path) or path.resolve().is_relative_to(resources_folder())
