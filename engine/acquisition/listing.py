"""Expanding the paths that a user names into a list of files, and recording which were left out.

A folder stands for the pictures and videos in it and below it, in natural order. A file counts once, however
often it is named. A file that cannot be used is left out with its reason, and does not stop the others.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from os.path import realpath
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

from engine.errors import InputError, NoFaceError, as_file_failure
from engine.files.guard import note_inputs
from engine.files.media.containers import is_video
from engine.files.media.images import files_below, is_picture, is_unread_picture

T = TypeVar("T")

_MOST_NAMED = 5  # failures in one error, which must stay readable


@dataclass(frozen=True, eq=False)
class LeftOut:
    """A failure to acquire: a file or folder that gave nothing, and why."""

    path: Path
    reason: str
    choices: Sequence[Sequence[Any]] = ()
    """Lists of samples that the user may still enrol: one poor face's, or several faces' left to right."""

    @classmethod
    def of(cls, path: Path, error: Exception) -> Self:
        return cls(path, str(error) if str(path) in str(error) else str(error).rstrip("."))

    def __str__(self) -> str:
        return self.reason if str(self.path) in self.reason else f"{self.path}: {self.reason}."


@dataclass(eq=False)
class Acquired(Generic[T]):
    """The outcome of reading a list of files, filled in one file at a time."""

    left_out: list[LeftOut]
    found: dict[Path, T] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    """Which pictures were turned, and which face was taken where there were several."""

    @contextmanager
    def reading(self, path: Path) -> Iterator[None]:
        """Record an error in the block as this file's failure. Errors such as `Cancelled` propagate."""
        try:
            yield
        except Exception as error:
            self.left_out.append(LeftOut.of(path, as_file_failure(error)))

    @property
    def notes(self) -> tuple[str, ...]:
        """The failures and the remarks, in words for the user."""
        return (*map(str, self.left_out), *self.remarks)

    def required(self) -> list[T]:
        """The result of each usable file. Raises `NoFaceError` if there is none."""
        if not self.found:
            remedy = "Use a sharp, well-lit picture of a face seen from the front."
            raise NoFaceError(" ".join([*self.notes[:_MOST_NAMED], remedy]))
        return list(self.found.values())


@dataclass(frozen=True)
class FileList:
    files: list[Path]
    left_out: list[LeftOut]
    videos: bool


def list_files(paths: Sequence[Path], *, videos: bool = True) -> FileList:
    """Expand `paths`. Without `videos`, folders give only pictures, and named files count as pictures."""
    files: dict[str, Path] = {}
    left_out: list[LeftOut] = []
    for path in paths:
        inside = [path]
        if path.is_dir():
            below = files_below(path, lambda folder, error: left_out.append(LeftOut.of(folder, error)))
            inside = [
                file
                for file in below
                if is_picture(file) or is_unread_picture(file) or (videos and is_video(file))
            ]
        if not inside and path not in (left.path for left in left_out):
            left_out.append(LeftOut(path, f"There is no picture{' or video' if videos else ''} in it"))
        for file in inside:
            files.setdefault(realpath(file), file)
    note_inputs(*files)
    return FileList(list(files.values()), left_out, videos)


def require_existing(paths: Sequence[Path]) -> None:
    """Raise `InputError` for a path that does not exist, before any work is done."""
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist. Check the path.")
