"""Making a model the window's current system, or a part of its localiser."""

from pathlib import Path

from PySide6.QtCore import QObject

from engine.files.model_file import read_model
from engine.training.localiser import PARTS
from engine.vision.localiser import Localiser
from liv_gui.state import Localisers, Notices, Systems
from liv_gui.state.systems import system_title
from liv_gui.workers.worker import Worker


class ModelUser(QObject):
    def __init__(self, parent: QObject, systems: Systems, localisers: Localisers, notices: Notices) -> None:
        super().__init__(parent)
        self._systems, self._localisers, self._notices = systems, localisers, notices
        self._worker = Worker(self, notices.report)

    def use(self, kind: str, name: str, path: Path) -> None:
        """`name` is a shipped model's name, or else the path of the file."""
        title = system_title(name)

        def take(localiser: Localiser) -> None:
            self._localisers.use(localiser)
            self._announce(f"Faces are located with {title} until the window is closed.")

        if kind in PARTS:
            self._worker.submit(
                lambda: PARTS[kind].fit_into(self._localisers.load(), read_model(path, kind)), done=take
            )
        else:
            self._systems.choose(name)
            self._announce(f"Claims are now judged by {title}. Nobody needs to enrol again.")

    def _announce(self, text: str) -> None:
        self._notices.notify(text, "info", self._notices.link("Go to Live", "live"))
