"""The interface of all sources of frames, and the source that shows pictures as a slide show."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from engine.arrays import Pixels
from engine.errors import InputError
from engine.files.guard import note_inputs
from engine.files.media.images import read_image
from engine.files.media.occasion import UNKNOWN_OCCASION, Occasion, picture_occasion


@dataclass(frozen=True, eq=False)
class Frame:
    image: Pixels
    index: int
    time: float
    """Seconds into the source."""
    name: str = ""
    """The file's name, for a picture."""
    occasion: Occasion = UNKNOWN_OCCASION


@dataclass(frozen=True)
class SourceInfo:
    title: str
    length: int = 0
    """The number of frames. Some video containers only estimate it, and a live source has none."""
    rate: float = 0.0
    """Frames a second when it is played."""
    live: bool = False
    continuous: bool = True
    """Whether each frame resembles the one before, unlike in a slide show."""
    mirrored: bool = False
    """Whether people expect to see the picture as in a mirror, as with a webcam."""
    damage: str | None = None
    """The reason, if only part of the source can be read."""


class SourceLost(InputError):
    """A live source has stopped. Reading again tries to reconnect."""

    @classmethod
    def of(cls, title: str) -> Self:
        return cls(
            f"{title} sends no new pictures. Check its cable, its shutter, and that no other "
            "program uses it. The picture returns when the camera does."
        )


class Source(ABC):
    """Frames in order. Use it from one thread."""

    info: SourceInfo

    @abstractmethod
    def read(self) -> Frame | None:
        """The next frame, or None after the last."""

    def seek(self, index: int) -> None:  # noqa: B027
        """Make this frame the next one, unless the source is live."""

    def close(self) -> None:  # noqa: B027
        """Release the file or device."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class PictureSource(Source):
    """A slide show. An unreadable picture raises, and the next read goes on past it."""

    def __init__(self, paths: Sequence[Path], title: str, seconds_each: float = 2.0) -> None:
        self.info = SourceInfo(title, len(paths), 1 / seconds_each, continuous=False)
        self._paths = paths
        note_inputs(*paths)  # those not yet shown too
        self._next = 0

    def read(self) -> Frame | None:
        index = self._next
        if index >= len(self._paths):
            return None
        self._next += 1
        path = self._paths[index]
        return Frame(read_image(path), index, index / self.info.rate, path.name, picture_occasion(path))

    def seek(self, index: int) -> None:
        self._next = max(index, 0)
