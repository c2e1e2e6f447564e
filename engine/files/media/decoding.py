"""Decoding video with PyAV, whose wheels bring FFmpeg on every platform. Some of OpenCV's do not."""

from collections.abc import Iterator
from contextlib import suppress

import av
import cv2
import numpy as np

from engine.arrays import Pixels
from engine.errors import InputError
from engine.files.media.colours import display_rgb

MAX_FRAME_PIXELS = 8192 * 8192
_USUAL_RATE = 25.0


class Decoder:
    """Decodes the video track of a file or an address. The caller must handle FFmpeg's errors."""

    def __init__(self, address: str, title: str, timeout: float | None = None, **options: str) -> None:
        self.container = av.open(address, options=options, timeout=timeout, metadata_errors="ignore")
        try:
            self.track = self._picture_track()
            self._pixel_aspect = float(self.track.sample_aspect_ratio or 1)
            if self.track.width * self.track.height * max(self._pixel_aspect, 1) > MAX_FRAME_PIXELS:
                raise InputError(
                    f"The frames of {title} are larger than 8192 × 8192 pixels. Reduce the video first."
                )
        except Exception:
            self.close()
            raise
        self._title = title

    @property
    def rate(self) -> float:
        stated = (self.track.average_rate, self.track.guessed_rate)
        return next((float(rate) for rate in stated if rate and 0 < rate <= 1000), _USUAL_RATE)

    @property
    def seconds(self) -> float | None:
        """The duration, or None if the video is endless or states none."""
        if self.track.duration and self.track.time_base:
            return float(self.track.duration * self.track.time_base)
        return self.container.duration / av.time_base if self.container.duration else None

    def frames(self) -> Iterator[av.VideoFrame]:
        """The frames from the current position to the end. Undecodable frames are skipped."""
        for packet in self.container.demux(self.track):
            with suppress(av.InvalidDataError):
                yield from self.track.decode(packet)

    def picture(self, frame: av.VideoFrame) -> Pixels:
        """In RGB as a player shows it: with square pixels, and turned or mirrored as its tag says."""
        try:
            pixels = display_rgb(frame, max(round(frame.width * self._pixel_aspect), 1))
        except av.FFmpegError as error:
            raise InputError(
                f"The colours of {self._title} are coded in a way that cannot be converted, such as YCgCo or "
                "ICtCp. Export it again in BT.709."
            ) from error
        matrix = frame.side_data.get("DISPLAYMATRIX")
        return pixels if matrix is None else _displayed(pixels, np.frombuffer(bytes(matrix), np.int32))

    def close(self) -> None:
        self.container.close()

    def _picture_track(self) -> av.VideoStream:
        cover_art = av.stream.Disposition.attached_pic
        for track in self.container.streams.video:
            if track.codec_context is not None and not track.disposition & cover_art:
                return track
        raise av.InvalidDataError(0, "It has no picture that can be decoded")


def _displayed(pixels: Pixels, matrix: np.ndarray) -> Pixels:
    """Apply a display matrix, which maps (x, y) to (a x + c y, b x + d y), rounded to quarter turns."""
    a, b, _, c, d = matrix[:5].tolist()
    image: np.ndarray = pixels
    if abs(b) + abs(c) > abs(a) + abs(d):
        image, a, d = cv2.transpose(image), c, b
    image = cv2.flip(image, 1) if a < 0 else image
    return np.asarray(cv2.flip(image, 0) if d < 0 else image, np.uint8)
