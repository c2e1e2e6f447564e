"""Writing video files."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import cast

import av

from engine.arrays import Pixels
from engine.errors import InputError, StorageError
from engine.files.atomic import replacing

# By suffix: the codec, its pixel format and its options.
_CODECS = {
    # The kind of H.264 that browsers play, fast enough to record beside the window, with the colours stated.
    ".mp4": (
        "libx264",
        "yuv420p",
        {"preset": "veryfast", "crf": "20", "x264-params": "colormatrix=smpte170m"},
    ),
    ".avi": ("mjpeg", "yuvj420p", {"qmax": "3"}),
    ".mkv": ("ffv1", "bgr0", {}),
}


def write_video(path: Path, images: Iterable[Pixels], rate: float) -> None:
    """Write RGB pictures of one even size, whole or not at all. MP4 plays in browsers; MKV is lossless."""
    suffix = path.suffix.lower()
    if suffix not in _CODECS:
        raise InputError(
            f"Cannot tell a video format from the name {path.name}. End it in .mp4, .avi or .mkv."
        )
    rest = iter(images)
    first = next(rest, None)
    if first is None:
        raise InputError(f"There was no picture to write to {path.name}.")
    codec, pixel_format, options = _CODECS[suffix]
    index_first = {"movflags": "+faststart"} if suffix == ".mp4" else {}  # so that it plays while it loads
    try:
        with (
            replacing(path, private=True) as scratch,
            av.open(f"file:{scratch.absolute()}", "w", container_options=index_first) as video,
        ):
            track = cast(
                av.VideoStream, video.add_stream(codec, Fraction(rate).limit_denominator(1001), options)
            )
            track.height, track.width, track.pix_fmt = *first.shape[:2], pixel_format
            for image in chain([first], rest):
                video.mux(track.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
            video.mux(track.encode())
    except (av.FFmpegError, av.codec.codec.UnknownCodecError) as error:
        raise StorageError(f"Cannot write {path}: FFmpeg's {codec} failed. Run `liv doctor`.") from error
