"""What the window expects of a page."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from liv_gui.studio import Studio


class Page(QWidget):
    """Built on its first visit. Its threads and processes end with the window if it is their parent."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.studio = studio

    def shown(self) -> None:
        """The page has come to the front."""

    def hidden(self) -> None:
        """Another page has come to the front, or the window is closing."""

    def open_files(self, paths: list[Path]) -> bool:
        """Take files that were dropped on the page. False leaves them to be opened as the source."""
        return False

    def set_presenting(self, presenting: bool) -> None:
        """The window has entered or left full screen, where a page may enlarge its type."""
