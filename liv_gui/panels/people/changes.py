"""Changes to the gallery, made one after another off the GUI thread."""

from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

from PySide6.QtCore import QObject

from engine.gallery import Gallery
from liv_gui.studio import Studio
from liv_gui.workers.worker import Background

Listener = Callable[[Any], object]


class Changes(Background):
    """Unlike requests to a `Worker`, none is dropped, not even when the window closes.

    Each ends with the studio's `gallery_changed`.
    """

    def __init__(self, parent: QObject, studio: Studio) -> None:
        super().__init__(parent)
        self._studio = studio
        self._waiting: SimpleQueue[tuple[Callable[[], Any], Listener | None, Listener] | None] = SimpleQueue()
        self._count = self._settled = 0

    @property
    def busy(self) -> bool:
        return self._settled < self._count

    def make(
        self, change: Callable[[], Any], done: Listener | None = None, failed: Listener | None = None
    ) -> None:
        self._count += 1
        self._waiting.put((change, done, failed or self._studio.report))
        if not self._threads and not self._stopped:
            self._start_thread("changes", self._serve)

    def stop(self) -> None:
        super().stop()
        self._waiting.put(None)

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

    def _serve(self) -> None:
        for change, done, failed in iter(self._waiting.get, None):
            try:
                self._on_gui_thread(self._settle, done, change())
            except Exception as error:
                self._on_gui_thread(self._settle, failed, error)

    def _settle(self, listener: Listener | None, outcome: Any) -> None:
        self._settled += 1
        if listener is not None:
            listener(outcome)
        self._studio.gallery_changed.emit()
