"""A step's source: a mapping with the key "samples", "camera", "stream" or "files", and a position."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from engine.files.databases import london
from engine.files.databases.samples import NOT_INSTALLED, samples_installed
from engine.files.media.addresses import without_secrets
from engine.files.media.cameras import list_cameras
from engine.files.media.opening import is_camera, is_stream
from liv_gui.lecture.host import Host
from liv_gui.panels.live.demonstration import ATT, LONDON, Cast
from liv_gui.state import explain
from liv_gui.workers.feed import State

_SEEK_SECONDS = 3.0  # a video may be shorter than it claims, and never reach the frame


def source_state(host: Host, *, secrets: bool = False) -> dict[str, Any] | None:
    """The open source, as a step stores it. Pass `secrets`, which keeps passwords, only for use in memory."""
    feed = host.sources.feed
    named, playing = feed.named, feed.state is State.PLAYING
    if feed.info is None:
        return None
    place = {"at": feed.latest.index + 1 if feed.latest else 1, "playing": playing}
    if named is None:
        shown = host.page_of("live").demonstration
        place |= {"print": True} if shown.printed else {}
        return {"samples": "london" if shown.cast is LONDON else True, **place}
    if isinstance(named, str) and is_camera(named):
        return {"camera": feed.info.title}
    if isinstance(named, str) and is_stream(named):
        return {"stream": named if secrets else without_secrets(named)}
    return {"files": _files(named), **place}


def cast_of(source: Mapping[str, Any]) -> Cast:
    """The sample people that a source names, or that would replace it if it were missing."""
    return LONDON if source.get("samples") == "london" else ATT


def _files(named: Any) -> list[Path]:
    return [Path(path).absolute() for path in ([named] if isinstance(named, str | Path) else named or ())]


class SourceChange:
    """Opens a step's source, or else the sample faces. Poll `settled` until it is true."""

    def __init__(self, host: Host, wanted: Mapping[str, Any] | None, *, devices: bool) -> None:
        """Without `devices`, no camera or stream is opened."""
        self._host, self._feed = host, host.sources.feed
        self.remarks: list[str] = []
        self.on_samples = False
        self._done, self._index, self._playing = wanted is None, 0, False
        self._deadline: float | None = None
        if wanted is None:
            return
        try:
            self._index, self._playing = max(int(wanted.get("at", 1)) - 1, 0), bool(wanted.get("playing"))
            problem = self._open(wanted, devices)
        except (TypeError, ValueError, OverflowError, OSError):
            problem = "The source of this step cannot be read."
        if problem:
            self._fall_back(problem)

    @property
    def settled(self) -> bool:
        feed = self._feed
        if self._done:
            return True
        if feed.state is State.OPENING or (self.on_samples and self._demonstration.preparing):
            return False
        if feed.state in (State.FAILED, State.LOST) and feed.problem is not None and not self.on_samples:
            self._fall_back(explain(feed.problem))
            return False
        if feed.info is None:
            return True
        index = min(self._index, feed.info.length - 1) if feed.info.length else self._index
        if self._deadline is None:
            self._deadline = time.monotonic() + _SEEK_SECONDS
            if not feed.info.live:
                feed.pause()
                if feed.latest is None or feed.latest.index != index:
                    feed.seek(index)
        frame = feed.latest
        arrived = frame is not None and frame.searched and (feed.info.live or frame.index == index)
        self._done = arrived or time.monotonic() > self._deadline
        if self._done and (self._playing or feed.info.live):
            feed.play()
        return self._done

    def abandon(self) -> None:
        """Cancel the loading of sample faces, which would otherwise replace those of the next step."""
        if self.on_samples and not self._done:
            self._demonstration.cancel()

    @property
    def _demonstration(self) -> Any:
        return self._host.page_of("live").demonstration

    def _open(self, wanted: Mapping[str, Any], devices: bool) -> str:
        """Open the source. Returns a sentence on what is missing, or an empty string."""
        feed = self._feed
        working = feed.named if feed.info is not None and feed.problem is None else None
        if "samples" in wanted:
            if (cast := cast_of(wanted)) is LONDON and not london.is_downloaded():
                return london.NOT_DOWNLOADED
            self._open_samples(cast, "print" in wanted)
        elif "files" in wanted:
            files = [Path(path) for path in wanted["files"]]
            if lost := [path.name for path in files if not path.exists()]:
                return f"{lost[0]} is missing."
            if not files:
                raise ValueError(wanted)
            if files != _files(working):
                self._host.sources.open(files)
        elif not devices:
            return "This step shows a camera."
        elif "camera" in wanted:
            cameras = sorted(list_cameras(), key=lambda camera: camera.name != wanted["camera"])
            if not cameras:
                return "There is no camera."
            if working != str(cameras[0].index):
                self._host.sources.open(str(cameras[0].index))
        elif not is_stream(wanted.get("stream", "")):
            raise ValueError(wanted)
        elif not isinstance(working, str) or without_secrets(working) != without_secrets(wanted["stream"]):
            self._host.sources.open(wanted["stream"])
        return ""

    def _fall_back(self, problem: str) -> None:
        self.remarks.append(problem + " The sample faces stand in." * samples_installed())
        self._index, self._playing, self._deadline = 0, False, None
        self._open_samples()

    def _open_samples(self, cast: Cast = ATT, printed: bool = False) -> None:
        if cast is ATT and not samples_installed():
            self.remarks.append(NOT_INSTALLED)
            self._feed.close()
            return
        self.on_samples = True
        shown = self._demonstration
        if not shown.showing or (shown.cast, shown.printed) != (cast, printed):
            shown.start(playing=False, cast=cast, printed=printed)
