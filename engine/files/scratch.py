"""Hidden scratch files and folders for unfinished writes. Those of a killed program are removed later.

Each has a lock file, which its writer holds. The operating system releases the lock however the writer ends.
"""

import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from filelock import BaseFileLock

_STEM = re.compile(r"\.partial-[0-9a-f]{12}")


@contextmanager
def scratch_path(folder: Path, suffix: str = "") -> Iterator[Path]:
    """Yield an unused path in the folder, and remove whatever is at that path when the block ends."""
    stem = f".partial-{secrets.token_hex(6)}"
    with ExitStack() as stack:
        stack.callback(remove, folder / f"{stem}-lock")
        with suppress(OSError):  # a file system without locks, where nothing counts as abandoned
            stack.enter_context(_lock(folder / f"{stem}-lock"))
        stack.callback(remove, folder / f"{stem}{suffix}")
        yield folder / f"{stem}{suffix}"


def is_scratch(name: str) -> bool:
    return _STEM.match(name) is not None


def abandoned(folder: Path) -> Iterator[Path]:
    """The scratch files and folders that killed programs have left in a folder."""
    with suppress(OSError):
        for name in os.listdir(folder):  # noqa: PTH208 (a Path for each of many files is slow)
            stem = _STEM.match(name)
            if stem and _is_free(folder / f"{stem[0]}-lock") and not name.endswith("-lock"):
                yield folder / name


def remove(path: Path) -> None:
    with suppress(OSError):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink()


def _lock(path: Path) -> "BaseFileLock":
    """An operating-system lock. A soft lock is never used, since it would outlast a killed program."""
    from filelock import FileLock  # slow to import

    return FileLock(path, fallback_to_soft=False)


def _is_free(lock: Path) -> bool:
    """Whether nobody holds the lock. If so, its file is removed."""
    with suppress(OSError), _lock(lock).acquire(blocking=False):
        remove(lock)
        return True
    return False
