"""Video from the network: a live camera, or a recording that has to be paced to its frame rate."""

import errno
import os
import time

import av
import certifi

from engine.arrays import Pixels
from engine.errors import InputError
from engine.files.media.addresses import without_secrets
from engine.files.media.decoding import Decoder
from engine.files.media.live import LiveSource
from engine.files.media.source import Frame, SourceInfo, SourceLost

_TIMEOUT_SECONDS = 3.0
_PROBE_MICROSECONDS = 1_000_000  # FFmpeg would watch a stream for five seconds before its first frame
_PAUSE_SECONDS = 0.5  # after a longer pause, what has queued up is stale
_LONGEST_GAP = 2.0  # seconds: a longer gap between two time stamps means that their clock has jumped
_REAL_TIME_FORMATS = {"mpjpeg", "mjpeg", "jpeg_pipe", "rtsp"}


class StreamSource(LiveSource):
    """Delivers frames at the pace of their time stamps. After a pause, a camera resumes at the present."""

    def __init__(self, address: str) -> None:
        scheme, separator, rest = address.partition("://")
        self._address, self._title = scheme.lower() + separator + rest, without_secrets(address)
        self._decoder: Decoder | None = None
        self._recorded = self._ended = False
        self._stamp = self._due = 0.0
        self._last_read_at: float | None = None
        self._failure: av.FFmpegError | None = None
        self._connect()
        if not self.connected:
            raise InputError(self._refusal())
        super().__init__(SourceInfo(self._title, live=True))

    @property
    def connected(self) -> bool:
        return self._decoder is not None

    def read(self) -> Frame | None:
        if self._recorded:
            return self._read_recording()
        if self._last_read_at is not None and time.monotonic() - self._last_read_at > _PAUSE_SECONDS:
            self.close()
        frame = super().read()
        self._last_read_at = time.monotonic()
        return frame

    def seek(self, index: int) -> None:
        """Restart a recording that has ended. The index is ignored."""
        if self._ended and self._recorded:
            self.close()

    def close(self) -> None:
        if self._decoder is not None:
            self._decoder.close()
            self._decoder = self._last_read_at = None

    def _connect(self) -> None:
        options = {
            "analyzeduration": str(_PROBE_MICROSECONDS),
            "rtsp_flags": "prefer_tcp",  # where UDP is blocked, FFmpeg would wait longer than we do
            "tls_verify": "1",
            "ca_file": os.environ.get("SSL_CERT_FILE") or certifi.where(),
        }
        try:
            decoder = Decoder(self._address, self._title, _TIMEOUT_SECONDS, **options)
        except av.FFmpegError as error:
            self._failure = error
            return
        self._decoder, self._frames, self._ended = decoder, decoder.frames(), False
        self._paced = decoder.container.format.name not in _REAL_TIME_FORMATS
        self._recorded = self._paced and decoder.seconds is not None

    def _refusal(self) -> str:
        """Why connecting failed. FFmpeg's message is not used, since it may show the address's password."""
        if isinstance(self._failure, av.HTTPUnauthorizedError | av.HTTPForbiddenError):
            return f"{self._title} refused the user name or password. Give them as in rtsp://user:password@host/."
        if self._address.startswith(("https", "rtsps")) and getattr(self._failure, "errno", 0) == errno.EIO:
            return (
                f"There is no trusted connection to {self._title}. Check the address. A camera's own "
                "certificate goes into the system's store, or on Linux into a file that SSL_CERT_FILE names."
            )
        return f"No video answers at {self._title}. Check the address, and that the camera is on."

    def _read_recording(self) -> Frame | None:
        """Read without the check for repeated frames, since a recording may show a still picture."""
        if not self.connected:
            self._connect()
        image = self._take()
        if not self.connected:
            raise SourceLost.of(self._title)
        return None if image is None else self._numbered(image)

    def _take(self) -> Pixels | None:
        if self._decoder is None:
            return None
        try:
            frame = next(self._frames, None)
        except av.FFmpegError:
            self.close()
            return None
        if frame is None:
            self._ended = True
            return None
        image = self._decoder.picture(frame)
        if self._paced:
            self._wait_for(self._stamp + 1 / self._decoder.rate if frame.time is None else frame.time)
        return image

    def _wait_for(self, stamp: float) -> None:
        now, gap = time.monotonic(), stamp - self._stamp
        on_time = 0 <= gap < _LONGEST_GAP and now - (self._due + gap) < _PAUSE_SECONDS
        self._stamp, self._due = stamp, self._due + gap if on_time else now
        time.sleep(max(self._due - now, 0))
