"""The capture thread: reads one source at its own pace."""

import itertools
import threading
import time
from collections.abc import Callable

import cv2
import numpy as np

from engine.arrays import Pixels
from engine.errors import InputError
from engine.files.media.source import Frame, Source, SourceInfo, SourceLost
from liv_gui.workers.frames import TrackedFrame

LONGEST_SIDE = 3840
"""Larger pictures are reduced for the window."""
SILENT_SECONDS = 2.0  # longer than the second after which a source reports the loss itself
_RECONNECT_SECONDS = 0.5  # a replugged camera returns soon, and a missing one costs little
_LONGEST_LAG = 0.25  # seconds that a video may fall behind its clock and still catch up

_shots = itertools.count(1)


class Playback:
    """Plays one source. `run` is the capture thread's function, and any other thread may call the rest.

    `notify` is called with these events: "opened" (with the SourceInfo), "ended", "lost" and "skipped" (both
    with an error), "recovered", and "failed" (with an error, after which `run` returns).
    """

    def __init__(
        self,
        opener: Callable[[], Source],
        deliver: Callable[[TrackedFrame], object],
        notify: Callable[["Playback", str, object], object],
    ) -> None:
        self.looping = False
        self.at_end = False
        """Whether it has run out of frames, and no seek has followed."""
        self.released = threading.Event()
        """Set once the file or camera has been closed."""
        self._opener, self._deliver, self._notify = opener, deliver, notify
        self._changed = threading.Condition()
        self._playing = self._stopped = self._lost = False
        self._target: int | None = 0
        self._last: Frame | None = None
        self._reading: tuple[SourceInfo, float] | None = None
        """While a read other than the first is blocked: the source, and when the read began."""
        self._due = 0.0
        self._shot = next(_shots)

    def set_playing(self, playing: bool) -> None:
        with self._changed:
            self._playing = playing
            self._changed.notify()

    def seek(self, index: int) -> None:
        with self._changed:
            self._target, self.at_end = index, False
            self._changed.notify()

    def stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify()

    def notice_silence(self) -> None:
        """Report the source as lost if a read is overdue. A driver may block `read` for ten seconds."""
        with self._changed:
            if self._reading is not None and time.perf_counter() - self._reading[1] > SILENT_SECONDS:
                self._lose(SourceLost.of(self._reading[0].title))

    def run(self) -> None:
        try:
            with self._opener() as source:
                self._notify(self, "opened", source.info)
                while self._next_step(source):
                    pass
        except Exception as error:
            self._notify(self, "failed", error)
        finally:
            self.released.set()

    def _next_step(self, source: Source) -> bool:
        """Wait for something to do, and do it. False once stopped."""
        with self._changed:
            was_idle = not self._playing
            self._changed.wait_for(lambda: self._playing or self._interrupted())
            if was_idle and source.info.live:
                self._shot = next(_shots)
            self._changed.wait_for(self._interrupted, self._due - time.perf_counter())
            target, self._target = self._target, None
            if self._stopped or (target is None and not self._playing):
                return not self._stopped
        try:
            self._advance(source, target)
        except SourceLost as error:
            self._due = time.perf_counter() + _RECONNECT_SECONDS
            self._lose(error)
        except InputError as error:
            if source.info.length <= 1:
                raise
            self._due = time.perf_counter() + _LONGEST_LAG
            self._notify(self, "skipped", error)
            self._step_over(source, target)
        return True

    def _lose(self, error: SourceLost) -> None:
        with self._changed:
            self._shot = next(_shots)
            if not self._lost:
                self._lost = True
                self._notify(self, "lost", error)

    def _read(self, source: Source) -> Frame | None:
        self._reading = None if self._last is None else (source.info, time.perf_counter())
        try:
            return source.read()
        finally:
            with self._changed:
                self._reading = None

    def _interrupted(self) -> bool:
        return self._stopped or self._target is not None

    def _step_over(self, source: Source, target: int | None) -> None:
        """Go on in the same direction past a picture that cannot be read."""
        if target is not None:
            beyond = target + (-1 if self._last is not None and target < self._last.index else 1)
            if 0 <= beyond < source.info.length:
                self.seek(beyond)

    def _advance(self, source: Source, target: int | None) -> None:
        started = time.perf_counter()
        if target is not None:
            source.seek(target)
        frame = self._read(source)
        if frame is None:
            self._reach_end(source, target)
            return
        info = source.info
        follows = self._last is not None and frame.index == self._last.index + 1
        if not (follows and info.continuous):
            self._shot = next(_shots)
        if self._lost:
            self._lost = False
            self._notify(self, "recovered", None)
        if not info.live:
            on_time = target is None and started - self._due < _LONGEST_LAG
            self._due = (self._due if on_time else started) + self._interval(frame, info, follows)
        self._last = frame
        self._deliver(
            TrackedFrame(
                _reduced(frame.image),
                index=frame.index,
                time=frame.time,
                shot=self._shot,
                captured=time.perf_counter() if info.live else started,
                continuous=info.continuous,
                pace=max(round(info.rate / 30), 1),
                searched=False,
                name=frame.name,
                occasion=frame.occasion,
            )
        )

    def _interval(self, frame: Frame, info: SourceInfo, follows: bool) -> float:
        """Seconds until the next frame. Phones vary their frame rate, so plausible time stamps are used."""
        gap = frame.time - self._last.time if follows and self._last is not None else 0.0
        return gap if 0 < gap < 1 else 1 / info.rate

    def _reach_end(self, source: Source, target: int | None) -> None:
        last = self._last
        if target is not None and last is not None and target > last.index + 1:
            # The stated length was too long: look for the last frame between here and there.
            self.seek(target - max(1, (target - last.index) // 50))
        elif self.looping and target is None and last is not None and source.info.length != 1:
            self.seek(0)
        else:
            with self._changed:
                self._playing, self.at_end = False, self._target is None
            self._notify(self, "ended", None)


def _reduced(image: Pixels) -> Pixels:
    scale = LONGEST_SIDE / max(image.shape[:2])
    if scale >= 1:
        return image
    size = (max(round(image.shape[1] * scale), 1), max(round(image.shape[0] * scale), 1))
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.uint8)
