"""Which camera took a picture, and when, as far as its file says."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from PIL import ExifTags

from engine.files.media.images import open_picture

TIME_RANGE = (86_400.0, 32_503_680_000.0)
"""From 2 January 1970 to the year 3000. A clock that was never set writes a time before it."""
_LONGEST_SOURCE = 200
_VIDEO = "video "
_DIGESTED_BYTES = 1 << 20  # hashed from each end of a video; with its size, enough to identify it
_VIDEO_CAMERA = (
    ("com.apple.quicktime.make", "com.android.manufacturer", "make"),
    ("com.apple.quicktime.model", "com.android.model", "model"),
)
# Apple's tag comes first, since exporting a clip renews the general one.
_VIDEO_TIME = ("com.apple.quicktime.creationdate", "creation_time")


@dataclass(frozen=True)
class Occasion:
    """The camera and the time of a picture, which suggest whether two faces share a condition.

    Attributes
    ----------
    source : str
        Identifies the camera, or the file for a video that names no camera. Empty if unknown.
    time : float or None
        When the picture was taken, in seconds since 1970 (UTC). None if unknown.

    Examples
    --------
    >>> from engine import Occasion
    >>> Occasion("the webcam", time=1.8e9)
    Occasion(source='the webcam', time=1800000000.0)
    """

    source: str = ""
    time: float | None = None

    @property
    def camera(self) -> str:
        """The source without a serial number, which a camera's photographs have and its videos lack."""
        return self.source.partition(", serial ")[0]

    @property
    def names_camera(self) -> bool:
        return bool(self.source) and not self.source.startswith(_VIDEO)


UNKNOWN_OCCASION = Occasion()


def picture_occasion(path: Path) -> Occasion:
    """Read a picture's camera and time from its EXIF data.

    Parameters
    ----------
    path : Path or str
        The picture file.

    Returns
    -------
    Occasion
        A time without a zone is taken as local. What cannot be read is left unknown, without an error.

    Examples
    --------
    A PGM file has no EXIF data:

    >>> from engine import picture_occasion, sample_folder
    >>> picture_occasion(sample_folder() / "s3" / "1.pgm")
    Occasion(source='', time=None)
    """
    tag = ExifTags.Base
    try:
        with open_picture(path) as picture:
            exif = picture.getexif()
            tags = {**exif, **exif.get_ifd(ExifTags.IFD.Exif)}
    except Exception:  # Pillow can raise any kind of error for a mistyped tag
        return UNKNOWN_OCCASION
    make, model, serial, taken, zone = (
        _text(tags.get(name))
        for name in (tag.Make, tag.Model, tag.BodySerialNumber, tag.DateTimeOriginal, tag.OffsetTimeOriginal)
    )
    taken = taken[:10].replace(":", "-") + taken[10:]
    return Occasion(_camera(make, model, serial), _seconds(taken + zone) or _seconds(taken))


def video_occasion(path: Path) -> Occasion:
    """Read a video's camera and time from the tags of its container."""
    import av  # slow to load, and pictures do not need it

    tags: dict[str, str] = {}
    with suppress(av.FFmpegError), av.open(str(path.absolute()), metadata_errors="replace") as video:
        tags = {name.lower(): _text(value) for name, value in video.metadata.items()}
    make, model = (next(filter(None, map(tags.get, names)), "") for names in _VIDEO_CAMERA)
    times = (_seconds(tags.get(name, "")) for name in _VIDEO_TIME)
    return Occasion(_camera(make, model) or _VIDEO + _digest(path), next(filter(None, times), None))


def _text(value: object) -> str:
    """A tag as clean text, without the spaces and zero bytes with which cameras pad it."""
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value or "")
    return " ".join("".join(c if c.isprintable() else " " for c in text.partition("\0")[0]).split())


def _camera(make: str, model: str, serial: str = "") -> str:
    name = model if model.casefold().startswith(make.casefold()) else f"{make} {model}".strip()
    return ", ".join(filter(None, [name, serial and f"serial {serial}"]))[:_LONGEST_SOURCE]


def _seconds(text: str) -> float | None:
    with suppress(ValueError, OverflowError, OSError):
        seconds = datetime.fromisoformat(text).timestamp()
        if ":" in text and TIME_RANGE[0] <= seconds < TIME_RANGE[1]:  # a date needs its time of day
            return seconds
    return None


def _digest(path: Path) -> str:
    size = path.stat().st_size
    with path.open("rb") as stream:
        head = stream.read(_DIGESTED_BYTES)
        stream.seek(max(size - _DIGESTED_BYTES, 0))
        return hashlib.sha256(b"%d " % size + head + stream.read()).hexdigest()[:16]
