"""The base class of cameras and streams, which detects repeated frames and reconnects after a loss."""

import time
import zlib
from abc import abstractmethod
from collections import deque

from engine.arrays import Pixels
from engine.files.media.occasion import Occasion
from engine.files.media.source import Frame, Source, SourceInfo, SourceLost

STALE_SECONDS = 1.0
"""A source that has sent nothing new for this long is lost."""
_WAKING_SECONDS = 3.0
"""A camera may send the same black picture for this long while it starts."""
_BUFFERS = 8  # frames to compare with; DirectShow cycles through two old frames, other drivers four


class LiveSource(Source):
    """Returns each picture only once, since an unplugged camera may repeat its last ones without an error."""

    def __init__(self, info: SourceInfo, device: str | None = None) -> None:
        """Call this once the subclass has connected. `device` tells cameras of the same title apart."""
        self.info = info
        self._identity = f"{info.title}, {device}" if device else info.title
        self._recent: deque[int] = deque(maxlen=_BUFFERS)
        self._count = 0
        self._started = self._connected_at = time.monotonic()

    @property
    @abstractmethod
    def connected(self) -> bool: ...

    @abstractmethod
    def _connect(self) -> None:
        """Make one attempt to connect."""

    @abstractmethod
    def _take(self) -> Pixels | None:
        """The next picture, new or not, or None if this attempt gave none."""

    def read(self) -> Frame | None:
        if not self.connected:
            self._connect()
            self._connected_at = time.monotonic()
        deadline = max(time.monotonic() + STALE_SECONDS, self._connected_at + _WAKING_SECONDS)
        while self.connected and time.monotonic() < deadline:
            image = self._take()
            if image is not None and (checksum := zlib.crc32(image.data)) not in self._recent:
                self._recent.append(checksum)
                return self._numbered(image)
            time.sleep(0.01)
        self.close()
        raise SourceLost.of(self.info.title)

    def _numbered(self, image: Pixels) -> Frame:
        self._count += 1
        now = Occasion(self._identity, time.time())
        return Frame(image, self._count - 1, time.monotonic() - self._started, occasion=now)
