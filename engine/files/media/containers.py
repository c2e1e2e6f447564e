"""Recognising video files, and detecting truncated ones, without loading FFmpeg."""

import os
from pathlib import Path
from typing import IO

from PIL import Image

from engine.files.media.images import is_clutter

VIDEO_SUFFIXES = frozenset(
    {".3gp", ".asf", ".avi", ".dv", ".flv", ".m2ts", ".m4v", ".mjpeg", ".mjpg", ".mkv", ".mov", ".mp4"}
    | {".mpeg", ".mpg", ".mts", ".ogv", ".ts", ".vob", ".webm", ".wmv", ".y4m"}
)
_MATROSKA = b"\x1a\x45\xdf\xa3"
_MP4_BOXES = {b"ftyp", b"moov", b"mdat", b"free", b"skip", b"wide", b"moof"}
_MOST_PARTS = 100_000


def is_video(path: Path) -> bool:
    """Judged by the name, except that a GIF is a video only if it is animated."""
    if is_clutter(path):
        return False
    if path.suffix.lower() != ".gif":
        return path.suffix.lower() in VIDEO_SUFFIXES
    try:
        with Image.open(path, formats=["GIF"]) as picture:
            return bool(getattr(picture, "is_animated", False))
    except Exception:
        return False  # reading it as a picture tells what is wrong


def is_cut_short(path: Path) -> bool:
    """Whether a file is shorter than its header says. False also if the container states no size.

    FFmpeg reads such a file without an error, and for AVI and GIF shortens the stated duration to fit, so the
    sizes have to be compared here.
    """
    with path.open("rb") as stream:
        size = os.fstat(stream.fileno()).st_size
        head = stream.read(12)
        if head.startswith(b"RIFF"):
            stated = int.from_bytes(head[4:8], "little")
            return stated != 0xFFFFFFFF and stated + 8 > size
        if head.startswith(b"GIF8"):
            stream.seek(max(size - 1024, 0))
            return not stream.read().rstrip(b"\0\r\n").endswith(b";")
        if head.startswith(_MATROSKA):
            return _matroska_end(stream) > size
        return head[4:8] in _MP4_BOXES and _mp4_end(stream, size) > size


def _matroska_end(stream: IO[bytes]) -> int:
    """The end of the segment, which follows the header: each is a 4-byte name, a size and the content."""
    end = 0
    for _ in range(2):
        stream.seek(end + 4)
        field = stream.read(8)
        if not field or field[0] == 0:
            return end + 5
        width = 9 - field[0].bit_length()
        unknown = (1 << 7 * width) - 1
        length = int.from_bytes(field[:width]) & unknown
        if length == unknown:  # written as a stream
            return 0
        end += 4 + width + length
        if end > os.fstat(stream.fileno()).st_size:
            break
    return end


def _mp4_end(stream: IO[bytes], size: int) -> int:
    """The end of the last box. Phones append data of their own, so an unknown box ends the walk."""
    end = 0
    for _ in range(_MOST_PARTS):
        if end >= size:
            break
        stream.seek(end)
        header = stream.read(16)
        length = int.from_bytes(header[:4])
        if length == 1:
            length = int.from_bytes(header[8:16])
        if length < 8 or (header[4:8] not in _MP4_BOXES and end + length > size):
            break
        end += length
    return end
