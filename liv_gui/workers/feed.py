"""The source that the pages share: capture and tracking, each on a thread of its own."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from enum import Enum, auto
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, QTimer, Signal

from engine.errors import InputError
from engine.files.media.opening import open_several, open_source
from engine.files.media.source import Source, SourceInfo
from liv_gui.workers.frames import TrackedFrame
from liv_gui.workers.mailbox import Mailbox
from liv_gui.workers.playback import Playback
from liv_gui.workers.worker import Background

if TYPE_CHECKING:
    from engine.vision.localiser import Localiser

_RELEASE_SECONDS = 1.0  # a stuck driver must not keep the next source from opening
_WATCHDOG_MILLISECONDS = 250


class State(Enum):
    EMPTY = auto()
    OPENING = auto()
    PLAYING = auto()
    PAUSED = auto()
    ENDED = auto()
    LOST = auto()
    FAILED = auto()


class Feed(Background):
    """Call it from the GUI thread. Each thread takes only the newest output of the one before."""

    frame_ready = Signal(object)
    changed = Signal()
    """The state or the source has changed. If `latest` is now None, there is no frame to score."""
    opening = Signal()
    """Another source takes the place of the present one."""
    error_occurred = Signal(object)
    """Emitted with an error after which the source keeps playing."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.state = State.EMPTY
        self.info: SourceInfo | None = None
        self.named: str | Path | Sequence[Path] | None = None
        """The argument of the last `open`, or None if that was a function."""
        self.latest: TrackedFrame | None = None
        self.problem: Exception | None = None
        """Why the source is lost or has failed."""
        self._playback: Playback | None = None
        self._localiser: Localiser | None = None
        self._serial = 0
        self._looping = self._held = self._starts_on_release = False
        self._mirror_cameras = self._searching = True
        self._newest_captured: TrackedFrame | None = None
        self._captured: Mailbox[TrackedFrame] = Mailbox()
        self._tracked: Mailbox[TrackedFrame] = Mailbox()
        self._watchdog = QTimer(self, interval=_WATCHDOG_MILLISECONDS)
        self._watchdog.timeout.connect(lambda: self._playback and self._playback.notice_silence())

    def open(self, source: str | Path | Sequence[Path] | Callable[[], Source]) -> None:
        """Open a camera number, address, file or folder, several files, or what a function returns."""
        if self._stopped:
            return
        if isinstance(source, str | Path):
            opener: Callable[[], Source] = partial(open_source, source)
        else:
            opener = source if callable(source) else partial(open_several, source)
        previous, self.named = self._playback, None if callable(source) else source
        self._release_source()
        self.opening.emit()
        if not self._threads:
            self._start_thread("tracking", self._track)
        on_event = partial(self._on_gui_thread, self._react)
        playback = self._playback = Playback(opener, partial(self._capture, self._serial), on_event)
        playback.looping = self._looping

        def run() -> None:
            if previous is not None:  # it may be the same camera
                previous.released.wait(_RELEASE_SECONDS)
            playback.run()

        self._start_thread("capture", run)
        self._enter(State.OPENING)

    def close(self) -> None:
        self._release_source()
        self._enter(State.EMPTY)

    def play(self) -> None:
        if self._playback is not None and self.state in (State.PAUSED, State.ENDED):
            if self.state is State.ENDED:
                self._playback.seek(0)
            self._set_playing(True)

    def pause(self) -> None:
        if self.state is State.PLAYING:
            self._set_playing(False)

    def toggle(self) -> None:
        self.pause() if self.state is State.PLAYING else self.play()

    def seek(self, index: int) -> None:
        if self._playback is not None and self.info is not None and not self.info.live:
            self._playback.seek(max(min(index, self.info.length - 1) if self.info.length else index, 0))
            if self.state is State.ENDED:
                self._enter(State.PAUSED)

    def step(self, frames: int) -> None:
        if self.latest is not None and self.info is not None and not self.info.live:
            self.pause()
            self.seek(self.latest.index + frames)

    def set_looping(self, looping: bool) -> None:
        self._looping = looping
        if self._playback is not None:
            self._playback.looping = looping

    def set_mirror_cameras(self, mirror: bool) -> None:
        self._mirror_cameras = mirror
        if self.latest is not None:
            self._publish(self.latest)

    def set_localiser(self, localiser: "Localiser") -> None:
        """Set the localiser. Until there is one, frames arrive without a search for faces."""
        self._localiser = localiser
        self._search_again()

    def set_searching(self, searching: bool) -> None:
        """Turn the search for faces on or off. The source keeps playing either way."""
        resumed, self._searching = searching and not self._searching, searching
        latest, newest = self.latest, self._newest_captured
        if resumed and not (latest and newest and latest.searched and latest.index == newest.index):
            self._search_again()

    def _search_again(self) -> None:
        newest = self._newest_captured
        if newest is not None and self.state is not State.PLAYING:
            self._captured.offer(newest)

    def hold(self, held: bool) -> None:
        """While held, a file waits at its first frame unless the user plays it."""
        self._held = held
        if not held and self._starts_on_release:
            self.play()

    def stop(self) -> None:
        super().stop()
        self._release_source()
        self._captured.close()

    def _release_source(self) -> None:
        if self._playback is not None:
            self._playback.stop()
        self._serial += 1
        self._playback = self.info = self.latest = self._newest_captured = None
        self._starts_on_release = False

    def _set_playing(self, playing: bool) -> None:
        if self._playback is not None:
            self._starts_on_release = False
            self._playback.set_playing(playing)
            self._enter(State.PLAYING if playing else State.PAUSED)

    def _enter(self, state: State, problem: Exception | None = None) -> None:
        self.state, self.problem = state, problem
        watched = state is State.PLAYING and self.info is not None and self.info.live
        self._watchdog.start() if watched else self._watchdog.stop()
        if problem is not None:
            self.latest = None
        self.changed.emit()

    def _react(self, playback: Playback, event: str, detail: Any) -> None:
        if playback is not self._playback:
            return
        match event:
            case "opened":
                self.info = detail
                if detail.damage is not None:
                    self.error_occurred.emit(InputError(f"{detail.damage} Only its beginning will play."))
                self._set_playing(detail.live or (detail.continuous and not self._held))
                self._starts_on_release = detail.continuous and self.state is State.PAUSED
            case "recovered":
                self._set_playing(True)
            case "ended":  # the user may have moved to another frame since
                self._enter(State.ENDED if playback.at_end else State.PAUSED)
            case "skipped":
                self.error_occurred.emit(detail)
            case _:
                self._enter(State.LOST if event == "lost" else State.FAILED, detail)

    def _capture(self, serial: int, frame: TrackedFrame) -> None:
        """Called on a capture thread. Frames from a source that has been replaced are dropped."""
        if serial == self._serial:
            self._newest_captured = frame = replace(frame, source=serial)
            self._captured.put(frame, _queue_length(frame))

    def _track(self) -> None:
        """The tracking thread."""
        finder = _FaceFinder()
        while (frame := self._captured.wait()) is not None:
            localiser = self._localiser
            try:
                if localiser is not None and self._searching:
                    frame = finder.faces_in(frame, localiser)
            except Exception as error:
                finder = _FaceFinder()
                self._on_gui_thread(self.error_occurred.emit, error)
            if self._tracked.put(frame, _queue_length(frame)):
                self._on_gui_thread(self._collect)

    def _collect(self) -> None:
        frame = self._tracked.take()
        if frame is not None and frame.source == self._serial and self.problem is None:
            self._publish(frame)
        if self._tracked.filled:
            QTimer.singleShot(1, self, self._collect)  # after this one has been painted

    def _publish(self, frame: TrackedFrame) -> None:
        self.latest = replace(
            frame, mirrored=self._mirror_cameras and self.info is not None and self.info.mirrored
        )
        self.frame_ready.emit(self.latest)


def _queue_length(frame: TrackedFrame) -> int:
    """How many frames may queue. One face detection outlasts a frame of a fast video, so a few may."""
    return 2 * frame.pace - 1


class _FaceFinder:
    """Tracks faces through a shot of video, and locates them afresh in each photograph."""

    def __init__(self) -> None:
        self._localiser: Localiser | None = None
        self._shot = -1

    def faces_in(self, frame: TrackedFrame, localiser: "Localiser") -> TrackedFrame:
        from engine.acquisition.finding import find_in_picture
        from engine.vision.tracking.tracker import Tracker  # loads Numba, which the window does not wait for

        if localiser is not self._localiser:
            self._localiser, self._tracker = localiser, Tracker(localiser)
        elif frame.shot != self._shot:
            self._tracker.reset()
        self._shot = frame.shot
        if frame.continuous:
            faces = self._tracker.update(frame.image, frame.pace)
        else:
            picture = find_in_picture(frame.image, localiser)
            frame = replace(frame, image=picture.image, turns=picture.turns)
            faces = [replace(face, track=number) for number, face in enumerate(picture.faces)]
        return replace(frame, faces=tuple(faces), searched=True)
