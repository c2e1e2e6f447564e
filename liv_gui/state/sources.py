"""The source that the user has chosen, and the recent ones."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from engine.acquisition.orientation import turning_note
from engine.files.media.addresses import is_address, without_secrets
from engine.files.media.cameras import list_cameras
from engine.files.media.opening import is_camera, is_stream
from liv_gui.state.notices import Notices
from liv_gui.state.permissions import with_camera_permission
from liv_gui.state.preferences import Preferences
from liv_gui.workers.feed import Feed
from liv_gui.workers.frames import TrackedFrame

_RECENT = "recent sources"
_MOST_RECENT = 6  # the menu must also hold the cameras


class Sources(QObject):
    samples_wanted = Signal()

    def __init__(self, parent: QObject, preferences: Preferences, notices: Notices) -> None:
        super().__init__(parent)
        self._preferences, self._notices = preferences, notices
        preferences.set(_RECENT, [name for name in self.recent if name == without_secrets(name)])
        self.feed = Feed(self)
        self.feed.error_occurred.connect(notices.report)
        self.feed.frame_ready.connect(self._mention_turn)

    @property
    def recent(self) -> list[str]:
        return self._preferences.names(_RECENT)

    def open(self, source: str | Path | Sequence[Path]) -> None:
        """Open what the user has named, and remember it among the recent sources."""
        if not isinstance(source, str | Path):
            if len(source) > 1:
                self.feed.open(source)
                return
            source = source[0]
        if is_camera(source):
            with_camera_permission(self, lambda: self.feed.open(source), self._notices.report)
            return
        self.feed.open(source)
        name = str(source) if is_address(source) else str(Path(source).absolute())
        if self._preferences.keeps_paths() and name == without_secrets(name):
            self._preferences.remember(_RECENT, name, _MOST_RECENT)

    def _mention_turn(self, frame: TrackedFrame) -> None:
        if frame.turns:
            self._notices.notify(turning_note(frame.name, frame.turns))

    def open_first_camera(self) -> None:
        cameras = list_cameras()
        self.open(str(cameras[0].index if cameras else 0))

    def open_stream(self, address: str) -> None:
        if is_stream(address):
            self.open(address)
        else:
            self._notices.notify("A stream's address starts with http://, https:// or rtsp://.", "error")
