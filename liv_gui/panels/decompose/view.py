"""The base classes of the Decompose page's views."""

from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QWidget

from liv_gui.panels.decompose.board import Board
from liv_gui.panels.decompose.inputs import ViewInputs
from liv_gui.panels.decompose.scales import Difference
from liv_gui.panels.decompose.sheet import Sheet
from liv_gui.state import Systems
from liv_gui.widgets.basics import column, named, set_tip
from liv_gui.widgets.control_state import keyed

_SPANS = (128, 64, 32, 16)


_Result = TypeVar("_Result")
Job = Callable[[ViewInputs], _Result]


class View(QWidget):
    """A view is built when it is first chosen. The page can save it, with its heading, as a picture."""

    changed = Signal()
    """Emit it to have `job` run again."""

    explanation: str
    """Two lines at most, under the heading. `present` may change it."""
    faces_needed: int = 1
    """0, 1 or 2. The page asks the user for them, and runs no job until they are there."""
    takes_second: ClassVar[bool] = False
    """Whether the page offers face B although the view works without it."""
    follows_faces: bool = True
    """Whether the view uses face A. If not, its job is given no picture of A."""

    def __init__(self) -> None:
        super().__init__()
        self.tools: list[QWidget] = []
        """Controls for a row beneath the view, which is left out of saved pictures."""

    def list_systems(self, systems: Systems) -> None:
        """Called once, for a view that offers a choice of a second system."""

    def job(self) -> Job[Any] | None:
        """Read the controls and return a function for the worker thread, which must not touch any widget."""
        return None

    def present(self, result: Any) -> None:
        """Show what the job returned."""


class SheetView(View):
    """A view whose job returns a `Sheet`."""

    span: ClassVar[int | None] = None
    """The initial range of the scale of differences, in grey levels. None if the view has no such scale."""

    def __init__(self) -> None:
        super().__init__()
        self.board = Board()
        self.body = column(self.board)
        self.setLayout(self.body)
        if self.span is not None:
            self._scale_tool = keyed(named(QComboBox(), "Scale"), "scale", map(str, _SPANS))
            self._scale_tool.addItems([f"±{span}" for span in _SPANS])
            self._scale_tool.setCurrentIndex(_SPANS.index(self.span))
            self._scale_tool.currentIndexChanged.connect(self.changed)
            set_tip(
                self._scale_tool, "The scale of differences: black and white are so many levels from none."
            )
            self.tools.append(self._scale_tool)

    @property
    def scale(self) -> Difference:
        return Difference(_SPANS[self._scale_tool.currentIndex()])

    def present(self, result: Sheet) -> None:
        self.board.show_sheet(result)
        self.explanation = result.explanation or type(self).explanation
        if self.span is not None:
            self._scale_tool.setVisible(any(isinstance(scale, Difference) for scale in result.scales))
