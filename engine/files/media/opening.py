"""Opening a camera, stream, video, picture or folder as a source of frames."""

import re
from collections.abc import Sequence
from pathlib import Path

from engine.errors import InputError
from engine.files.media.addresses import is_address, without_secrets
from engine.files.media.cameras import CameraSource
from engine.files.media.containers import is_video
from engine.files.media.images import is_picture, is_unread_picture, list_pictures
from engine.files.media.source import PictureSource, Source
from engine.files.media.streams import StreamSource
from engine.files.media.video import VideoFile


def is_camera(name: str | Path) -> bool:
    return isinstance(name, str) and re.fullmatch(r"[0-9]{1,3}", name) is not None


def is_stream(name: str | Path) -> bool:
    return isinstance(name, str) and re.match(r"(https?|rtsps?|rtmp)://", name, re.IGNORECASE) is not None


def open_source(name: str | Path) -> Source:
    """Open a camera number, a stream's address, a video, a picture or a folder. A camera may block."""
    if is_camera(name):
        return CameraSource(int(str(name)))
    if is_stream(name):
        return StreamSource(str(name))
    if is_address(name):
        raise InputError(
            f"{without_secrets(str(name))} cannot be opened. A stream starts with http://, https:// or rtsp://."
        )
    path = Path(name)
    try:
        is_folder, exists = path.is_dir(), path.exists()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    if not exists:
        raise InputError(f"{path} does not exist. Check the path, or choose another source.")
    if not is_folder:
        return VideoFile(path) if is_video(path) else PictureSource([path], path.name)
    pictures = list_pictures(path, recursive=True, unread_too=True)
    if not pictures:
        raise InputError(f"There are no pictures in {path}. Choose another folder, or open a video itself.")
    return PictureSource(pictures, path.resolve().name)


def open_several(paths: Sequence[Path]) -> Source:
    """The pictures among some files and folders as one slide show, or else the first video."""
    pictures = []
    for path in paths:
        if path.is_dir():
            pictures += list_pictures(path, recursive=True, unread_too=True)
        elif (is_picture(path) or is_unread_picture(path)) and not is_video(path):
            pictures.append(path)
    if not pictures:
        return open_source(next(filter(is_video, paths), paths[0]))
    return PictureSource(pictures, f"{len(pictures)} pictures" if len(pictures) > 1 else pictures[0].name)
