"""Protection against writing an output over an input.

Commands register their arguments here, dialogs the files that the user chose, and readers the files that they
read. `atomic` calls `refuse_inputs` before it replaces anything. Files are compared by identity, so links,
letter case and other spellings of a path make no difference.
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
class _FileUses:
    arguments: list[str]
    """A command's inputs and outputs. A file that is named twice is not just a single output."""
    chosen: set[str] = field(default_factory=set)
    read: set[str] = field(default_factory=set)
    updated: set[Path] = field(default_factory=set)


_uses: _FileUses | None = None


@contextmanager
def guarding(arguments: Iterable[str | Path] = ()) -> Iterator[None]:
    """Guard the inputs that any thread notes in the block, and the paths among a command's `arguments`."""
    global _uses
    outer = _uses
    _uses = inner = _FileUses([os.fspath(path) for path in arguments])
    try:
        yield
    finally:
        if _uses is inner:
            _uses = outer


def note_inputs(*paths: str | Path) -> None:
    if (uses := _uses) is not None:
        with suppress(OSError):  # the working folder is gone
            uses.read.update(os.path.join(os.getcwd(), path) for path in paths)  # noqa: PTH109, PTH118


def noted_inputs() -> list[str]:
    return [] if _uses is None else list(_uses.read)


def note_output(path: Path) -> None:
    """Record an output that the user chose, so that it is guarded even in the program's own folders."""
    if _uses is not None:
        _uses.chosen.add(os.fspath(path))


@contextmanager
def updating(path: Path) -> Iterator[None]:
    """Allow the block to replace an input: a document that the user opened for editing and now saves."""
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
        if not chosen and _belongs_to_program(target):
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
    """A file's device and inode, or None if it is missing. Without inodes (network drives), its real path."""
    with suppress(OSError, ValueError):
        real = os.path.realpath(path)
        status = Path(real).stat()
        return (status.st_dev, status.st_ino) if status.st_ino else os.path.normcase(real)
    return None


def _belongs_to_program(path: Path) -> bool:
    """Whether this is one of the program's settings, caches or models, which it may read and then update."""
    return in_own_folders(path) or path.resolve().is_relative_to(resources_folder())
