"""Files and folders that are written whole or not at all, and never over an input (see `guard`)."""

import errno
import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from engine.errors import StorageError
from engine.files.guard import refuse_inputs
from engine.files.privacy import in_own_folders, make_folder, make_private
from engine.files.scratch import abandoned, is_scratch, remove, scratch_path

_PLAN = ".replaces.json"
"""The file that marks a scratch folder as complete. It lists the old files to delete before the move."""


@contextmanager
def replacing(path: Path, *, private: bool = False, tidy_first: bool = True) -> Iterator[Path]:
    """Yield a scratch file with the same suffix, which takes the place of `path` if the block succeeds.

    A `private` file is readable by its owner alone, as is every file in our data and cache folders.
    `tidy_first` removes abandoned scratch files. That lists the folder, which is too slow for a large cache.
    """
    with _translating_errors(path):
        _check_replaceable(path)
        make_folder(path.parent)
        in_own_folder = in_own_folders(path.parent)
        if tidy_first:
            tidy(path.parent)
        with scratch_path(path.parent, path.suffix) as scratch:
            scratch.touch(mode=0o600 if private or in_own_folder else 0o666, exist_ok=False)
            if private and not in_own_folder:
                make_private(scratch)
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            scratch.replace(path)


def write_bytes(path: Path, content: bytes, *, private: bool = False) -> None:
    with replacing(path, private=private) as scratch:
        scratch.write_bytes(content)


@contextmanager
def replacing_folder(folder: Path, outdated: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a scratch folder, whose files all move into `folder` together if the block succeeds.

    The `outdated` files, left below `folder` by an earlier run, are deleted, and so are subfolders that
    become empty. All other files stay. `folder` itself is not replaced, since it may be a shell's working
    folder.
    """
    with _translating_errors(folder):
        real = Path(os.path.realpath(folder))
        make_folder(real)
        tidy(real)
        with scratch_path(real) as staged:
            staged.mkdir()
            try:
                yield staged
            except StorageError as error:
                raise StorageError(str(error).replace(str(staged), str(folder))) from error
            stale = [path.relative_to(folder) for path in outdated if path.is_file()]
            old = sorted(name for name in {*_files_in(staged), *stale} if os.path.lexists(real / name))
            for name in old:
                _check_replaceable(folder / name)
            _move_in(staged, real, old)


def tidy(folder: Path) -> None:
    """Remove the scratch files of killed programs, and complete any replacement that they had begun."""
    for leftover in abandoned(folder):
        with suppress(OSError, ValueError):
            if sys.platform != "win32" and leftover.lstat().st_uid not in (os.getuid(), folder.stat().st_uid):
                continue  # in a shared folder, somebody else's plan must not move this user's files
            if (leftover / _PLAN).exists():
                _complete(leftover, folder)
            remove(leftover)


def _check_replaceable(path: Path) -> None:
    refuse_inputs(path)
    if path.exists() and not path.is_file():
        raise StorageError(f"Cannot write {path}: it is a folder or a device. Name a file.")


def _files_in(folder: Path) -> list[Path]:
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != _PLAN)
    return sorted(path.relative_to(folder) for path in files)


def _move_in(staged: Path, folder: Path, old: Sequence[Path]) -> None:
    """Delete the `old` files, then move the staged ones in, so that old and new files never mix.

    The plan is written first, so that `tidy` can finish the job if the program is killed.
    """
    for name in _files_in(staged):  # try the steps that can fail while the old files are intact
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
    for name in old:
        with suppress(FileNotFoundError):  # a dangling link
            (folder / name).open("rb+").close()
    write_bytes(staged / _PLAN, json.dumps([name.as_posix() for name in old]).encode())
    try:
        _complete(staged, folder)
    except BaseException:  # such as a signal, after which the scratch folder would be removed
        _complete(staged, folder)
        raise


def _complete(staged: Path, folder: Path) -> None:
    """Carry out the staged folder's plan. This may safely be repeated after an interruption."""
    for name in map(Path, json.loads((staged / _PLAN).read_bytes())):
        if not name.anchor and ".." not in name.parts:
            (folder / name).unlink(missing_ok=True)
            for parent in name.parents[:-1]:
                if not (staged / parent).exists():
                    with suppress(OSError):  # it holds other files
                        (folder / parent).rmdir()
    write_bytes(staged / _PLAN, b"[]")
    for name in _files_in(staged):
        if not is_scratch(name.name):
            (staged / name).replace(folder / name)


@contextmanager
def _translating_errors(path: Path) -> Iterator[None]:
    """Turn an `OSError` into a `StorageError` that names a remedy."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            remedy = "Free some space or choose another place"
        elif isinstance(error, PermissionError):  # Windows says the same of a file that is in use
            remedy = "If another program, such as Excel, has it open, close it there. Or choose another place"
        else:
            remedy = "Choose another place"
        cause = error.strerror or error
        raise StorageError(
            f"Cannot write {path}: {cause}. {remedy} (LIV_HOME moves the program's own files)."
        ) from error
