"""Putting a model to work in the window."""

from pathlib import Path

from PySide6.QtCore import QObject

from engine.files.model_file import read_model
from engine.training.localiser import PARTS
from engine.vision.localiser import Localiser
from liv_gui.catalogue import system_title
from liv_gui.studio import Studio
from liv_gui.workers.worker import Worker


class ModelUser(QObject):
    def __init__(self, parent: QObject, studio: Studio) -> None:
        super().__init__(parent)
        self._studio = studio
        self._worker = Worker(self)
        self._worker.failed.connect(studio.report)

    def use(self, kind: str, name: str, path: Path) -> None:
        """`name` is a shipped model's name, or else the path of the file."""
        studio, title = self._studio, system_title(name)

        def take(localiser: Localiser) -> None:
            studio.use_localiser(localiser)
            self._announce(f"Faces are located with {title} until the window is closed.")

        if kind in PARTS:
            self._worker.submit(
                lambda: PARTS[kind].fit_into(studio.localiser(), read_model(path, kind)), done=take
            )
        else:
            studio.choose_system(name)
            self._announce(f"Claims are now judged by {title}. Nobody needs to enrol again.")

    def _announce(self, text: str) -> None:
        self._studio.notify(text, "info", ("Go to Live", lambda: self._studio.show_page("live")))
