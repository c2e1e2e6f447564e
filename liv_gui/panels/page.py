"""The list of the window's pages, and their base class."""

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
    """Identifies the page, and names its icon."""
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
    """A page is built on its first visit. Workers and jobs whose parent is the page end with the window."""

    echo: Echo | None = None
    """Where the page shows what a key did."""
    shows_source = False
    """Whether a lecture's step saves the source along with the controls."""
    needs_faces = True
    """Whether faces are detected in the source's frames while the page is in front."""
    bare = False
    """Whether only the page's main figure is on show, without its `surroundings`."""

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
        """The widgets around the main figure, which presenting a step hides, by keys that lectures store.

        A widget that is one control is listed under that control's key. Any other needs an accessible name.
        """
        return {}

    def set_bare(self, bare: bool, staying: Collection[str] = ()) -> None:
        """Called before the surroundings are hidden, except the keys in `staying`, and when they return."""
        self.bare = bare

    @property
    def resting_focus(self) -> QWidget:
        """The widget that gets the focus when Esc is pressed."""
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
        """The parts whose controls a lecture saves. Controls that others depend on come first."""
        return [self]

    def remember(self) -> Callable[[], object]:
        """Called before a lecture changes the page. Returns a function to restore what no control saves."""
        return lambda: None

    @contextmanager
    def changing(self) -> Iterator[None]:
        """A block in which several controls are set, so that the page can put off its work until the end."""
        yield

    def load_ahead(self, values: Mapping[str, Any]) -> list[Callable[[], object]]:
        """Get ready for a lecture's step, without showing it. Slow work is returned, for a worker to do."""
        return []

    @property
    def busy(self) -> bool:
        """Whether the page is still computing what its controls ask for."""
        return any(worker.busy for worker in self.findChildren(Worker)) or any(
            job.running for job in self.findChildren(Job)
        )
