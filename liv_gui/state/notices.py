"""What the window tells the user, whichever page is in front."""

import logging
from collections.abc import Callable
from typing import Literal

from PySide6.QtCore import QObject, Signal

from engine.errors import LivError

Level = Literal["info", "warning", "error"]
Action = tuple[str, Callable[[], object]]
_log = logging.getLogger(__name__)


def explain(error: BaseException) -> str:
    """An error in words for the user. An unexpected one is logged too."""
    if isinstance(error, LivError):
        return str(error)
    _log.error("Unexpected error", exc_info=error)
    if isinstance(error, MemoryError):
        return "There is not enough memory for this. Close other programs, or try again with less data."
    return f"Something unforeseen went wrong ({type(error).__name__}: {error}). Help > Log has the details."


class Notices(QObject):
    posted = Signal(str, str, object)
    withdrawn = Signal(object)
    """Emitted with an action that is no longer possible, so that its notice is removed."""
    page_wanted = Signal(str)

    def notify(self, text: str, level: Level = "info", action: Action | None = None) -> None:
        self.posted.emit(text, level, action)

    def report(self, error: BaseException) -> None:
        self.notify(explain(error), "error")

    def link(self, text: str, page: str) -> Action:
        """A notice's button that leads to the page with this key."""
        return text, lambda: self.page_wanted.emit(page)
