"""Reading and seeking in video files."""

from bisect import bisect_left
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path

import av

from engine.errors import InputError
from engine.files.guard import note_inputs
from engine.files.media.containers import is_cut_short, is_video
from engine.files.media.decoding import Decoder
from engine.files.media.images import read_image
from engine.files.media.occasion import picture_occasion, video_occasion
from engine.files.media.source import Frame, Source, SourceInfo

_KEY_INTERVAL = 300  # frames: encoders seldom leave more between two key frames


def read_frames(path: Path, every: int = 1) -> Iterator[Frame]:
    """Every `every`-th frame of a video, in RGB as a player shows it, or a picture as a single frame."""
    if not is_video(path):
        yield Frame(read_image(path), 0, 0.0, path.name, picture_occasion(path))
        return
    with VideoFile(path) as video:
        if video.info.damage is not None:
            raise InputError(video.info.damage)
        while (frame := video.read()) is not None:
            yield frame
            video.skip(every - 1)


class VideoFile(Source):
    def __init__(self, path: Path) -> None:
        note_inputs(path)
        self._path = path
        try:
            damage = f"{path} is cut short. Copy it again." if is_cut_short(path) else None
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
        self._unreadable = (
            damage or f"{path} is empty, damaged or not a video. Copy it again, or convert it to MP4."
        )
        self._decoder = self._open()
        self._play(0)
        if self._next_frame is None:
            self.close()
            raise InputError(self._unreadable)
        self._occasion = video_occasion(path)
        self._start = self._next_frame.time or 0.0
        rate = self._decoder.rate
        length = self._decoder.track.frames or round((self._decoder.seconds or 0) * rate)
        self.info = SourceInfo(path.name, length if 0 < length < 2**31 else 0, rate, damage=damage)

    def read(self) -> Frame | None:
        if (frame := self._next_frame) is None:
            return None
        index, seconds = self._next_index, (frame.time or 0.0) - self._start
        image = self._decoder.picture(frame)
        self.skip(1)
        return Frame(
            image, index, seconds if seconds > 0 else index / self.info.rate, occasion=self._occasion
        )

    def skip(self, count: int) -> None:
        for _ in range(count):
            if self._next_frame is None:
                return
            self._next_index += 1
            self._decode()

    def seek(self, index: int) -> None:
        index = max(index, 0)
        if not 0 <= index - self._next_index <= self.info.rate and not (index and self._jump(index)):
            self._decoder.close()
            self._decoder = self._open()
            self._play(0)
        self.skip(index - self._next_index)

    def close(self) -> None:
        self._decoder.close()

    def _open(self) -> Decoder:
        """Open the file with network protocols disabled, so that no name or playlist can reach an address."""
        try:
            return Decoder(f"file:{self._path.absolute()}", str(self._path), protocol_whitelist="file")
        except av.FFmpegError as error:
            raise InputError(self._unreadable) from error

    def _play(self, index: int) -> None:
        """Decode from the decoder's present place, which is the frame with this index."""
        self._frames, self._next_index = self._decoder.frames(), index
        self._decode()

    def _decode(self) -> None:
        self._next_frame: av.VideoFrame | None = None
        try:
            self._next_frame = next(self._frames, None)
        except av.FFmpegError as error:
            if not is_cut_short(self._path):  # truncation is already reported in `info.damage`
                raise InputError(f"{self._path} is damaged ({error.strerror}). Copy it again.") from error

    def _jump(self, index: int) -> bool:
        """Seek to a key frame at or before `index`, and return whether that worked.

        Some containers overshoot, and some do not support seeking.
        """
        stamps = self._stamps
        for back in (0, _KEY_INTERVAL) if stamps else ():
            with suppress(av.FFmpegError, InputError):
                stamp = stamps[min(max(index - back, 0), len(stamps) - 1)]
                self._decoder.container.seek(stamp, stream=self._decoder.track)
                self._play(0)
                if self._next_frame is not None and self._next_frame.pts is not None:
                    self._next_index = bisect_left(stamps, self._next_frame.pts)
                    if self._next_index <= index and self._next_frame.key_frame:
                        return True
        return False

    @cached_property
    def _stamps(self) -> list[int]:
        """The frames' sorted time stamps, needed as phones vary their rate. Empty unless all are distinct."""
        stamps = []
        with closing(self._open()) as decoder, suppress(av.FFmpegError):
            for packet in decoder.container.demux(decoder.track):
                if packet.size and not packet.is_discard:
                    stamps.append(packet.pts)
        distinct = sorted({stamp for stamp in stamps if stamp is not None})
        return distinct if len(distinct) == len(stamps) else []
