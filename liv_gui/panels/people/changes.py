"""Changes to the gallery, made one after another off the GUI thread."""

from collections import deque
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject

from engine.gallery import Gallery
from liv_gui.studio import Studio
from liv_gui.workers.worker import Worker

Listener = Callable[[Any], object]


class Changes(QObject):
    """Unlike requests to a `Worker`, none is dropped. Each ends with the studio's `gallery_changed`."""

    def __init__(self, parent: QObject, studio: Studio) -> None:
        super().__init__(parent)
        self._studio = studio
        self._waiting: deque[tuple[Callable[[], Any], Listener | None, Listener]] = deque()
        self._count = 0
        self._worker = Worker(self)
        self._worker.failed.connect(self._refused)

    @property
    def busy(self) -> bool:
        return bool(self._waiting)

    def make(
        self, change: Callable[[], Any], done: Listener | None = None, failed: Listener | None = None
    ) -> None:
        self._count += 1
        self._waiting.append((change, done, failed or self._studio.report))
        if len(self._waiting) == 1:
            self._start()

    def undo(self, gallery: Gallery) -> None:
        self.make(gallery.undo)

    def announce(self, gallery: Gallery, text: str) -> None:
        """Say what was just done, and offer to undo it for as long as it is the last change."""
        made = self._count

        def undo() -> None:
            if made == self._count and gallery is self._studio.gallery:
                self.undo(gallery)
            else:
                self._studio.notify(
                    "Other changes have been made since. Undo them in turn on the People page."
                )

        self._studio.notify(text, action=("Undo", undo))

    def _start(self) -> None:
        self._worker.submit(self._waiting[0][0], done=self._made)

    def _made(self, result: Any) -> None:
        self._settle(self._waiting[0][1], result)

    def _refused(self, error: Exception) -> None:
        self._settle(self._waiting[0][2], error)

    def _settle(self, listener: Listener | None, outcome: Any) -> None:
        self._waiting.popleft()
        if self._waiting:
            self._start()
        if listener is not None:
            listener(outcome)
        self._studio.gallery_changed.emit()
