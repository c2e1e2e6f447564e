"""The pages of the window, and what it expects of each."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtWidgets import QWidget

from liv_gui.widgets.control_state import StatefulPart
from liv_gui.widgets.keys import Echo, KeyMap
from liv_gui.workers.jobs import Job
from liv_gui.workers.worker import Worker


class PageEntry(NamedTuple):
    key: str
    """Also its icon."""
    title: str
    purpose: str


PAGES = (
    PageEntry("live", "Live", "Follow faces, enrol people and judge their claims"),
    PageEntry("decompose", "Decompose", "Split a face into identity and noise, and explore the model"),
    PageEntry("people", "People", "Enrol people, and look after those who are enrolled"),
    PageEntry("evaluate", "Evaluate", "Measure and compare systems on a database or on score files"),
    PageEntry("models", "Models", "Read the cards of models, and train your own"),
)


class Page(QWidget):
    """Built on its first visit. Its threads and processes end with the window if it is their parent."""

    echo: Echo | None = None
    """Where the page shows what a key did."""
    shows_source = False
    """Whether a lecture's step keeps the source along with the controls."""
    needs_faces = True
    """Whether the source's frames are searched while the page is in front."""
    bare = False
    """Whether only the figure is on show."""

    def shown(self) -> None:
        """The page has come to the front."""

    def hidden(self) -> None:
        """Another page has come to the front, or the window is closing."""

    def open_files(self, paths: list[Path]) -> bool:
        """Take files that were dropped on the page. False leaves them to be opened as the source."""
        return False

    def set_presenting(self, presenting: bool) -> None:
        """The window has entered or left full screen, where a page may enlarge its type."""

    def surroundings(self) -> dict[str, QWidget]:
        """What stands round the figure, by keys that lectures store. Presenting a step takes it away.

        A part that is one control has that control's key. Any other has an accessible name.
        """
        return {}

    def set_bare(self, bare: bool, staying: Collection[str] = ()) -> None:
        """The surroundings are about to be taken away, but for those `staying`, or they are back."""
        self.bare = bare

    @property
    def resting_focus(self) -> QWidget:
        """Where Esc takes the focus."""
        return self

    @property
    def topic(self) -> str:
        """The name of the view in front, which a new step takes as its title."""
        return ""

    def presenting_keys(self) -> KeyMap:
        return {}

    def escape(self) -> bool:
        """Esc was pressed. True if that has cancelled something."""
        return False

    def unsaved(self) -> str:
        """A sentence on what closing the window would lose, if anything."""
        return ""

    def stateful_parts(self) -> list[StatefulPart]:
        """Where the controls are that a lecture keeps. Those that decide on the others come first."""
        return [self]

    def remember(self) -> Callable[[], object]:
        """A lecture is about to change the page. Returns what puts back whatever its controls do not."""
        return lambda: None

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Several controls are set within the block, so work on the states between them would be wasted."""
        yield

    def load_ahead(self, values: Mapping[str, Any]) -> list[Callable[[], object]]:
        """Get ready for a lecture's step, without showing it. Slow work is returned, for a worker to do."""
        return []

    @property
    def busy(self) -> bool:
        """Whether what it shows is about to be replaced by what its controls ask for."""
        return any(worker.busy for worker in self.findChildren(Worker)) or any(
            job.running for job in self.findChildren(Job)
        )
