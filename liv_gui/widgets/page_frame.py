"""Where the window shows its pages."""

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QDialog, QFrame, QScrollArea, QWidget

from liv_gui.widgets import theme


class _Sheet(QWidget):
    """Passes on a page's wish for another size, as a layout would."""

    def __init__(self, frame: "PageFrame") -> None:
        super().__init__()
        self._frame = frame

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            self._frame.fit()
        return super().event(event)


class PageFrame(QScrollArea):
    """One page at a time fills it. A page that needs more room scrolls, and never enlarges the window."""

    def __init__(self) -> None:
        super().__init__()
        self._page: QWidget | None = None
        self._sheet = _Sheet(self)
        self.setWidget(self._sheet)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def add(self, page: QWidget) -> None:
        page.setParent(self._sheet)
        page.hide()
        theme.dress(page)

    def dress_window(self) -> None:
        """The other pages wait for their turn, since styling them all would stall the window."""
        theme.dress_around(self.window(), self._sheet)
        for page in self._sheet.children():
            if isinstance(page, QWidget) and (page is self._page or _has_open_dialog(page)):
                theme.dress(page)

    def turn_to(self, page: QWidget) -> None:
        before, self._page = self._page, page
        theme.dress(page)
        self.fit()
        page.show()
        if before is not None:
            before.hide()

    def fit(self) -> None:
        if self._page is None:
            return
        room, least = self.maximumViewportSize(), self._page.minimumSizeHint()
        bar = self.verticalScrollBar().sizeHint().width()
        room -= QSize(bar * (least.height() > room.height()), bar * (least.width() > room.width()))
        self._sheet.resize(room.expandedTo(least))
        self._page.resize(self._sheet.size())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.fit()
        super().resizeEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        event.ignore()  # the arrows are for presenting


def _has_open_dialog(page: QWidget) -> bool:
    return any(dialog.isVisible() for dialog in page.findChildren(QDialog))
