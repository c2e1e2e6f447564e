"""Where the window shows its pages."""

from PySide6.QtCore import QEvent, QSize, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from liv_gui.widgets import theme

_DRESSING_MILLISECONDS = 100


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
        self._undressed: list[QWidget] = []
        self._dressing = QTimer(self, singleShot=True, interval=_DRESSING_MILLISECONDS)
        self._dressing.timeout.connect(self._dress_next)
        self._sheet = _Sheet(self)
        self.setWidget(self._sheet)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def add(self, page: QWidget) -> None:
        page.setParent(self._sheet)
        page.hide()
        theme.dress(page)

    def dress_window(self) -> None:
        """The hidden pages follow one by one, since styling them all at once would stall the window."""
        theme.dress_around(self.window(), self._sheet)
        if self._page is not None:
            theme.dress(self._page)
        self._undressed = [page for page in self._sheet.children() if isinstance(page, QWidget)]
        self._dressing.start()

    def _dress_next(self) -> None:
        if self._undressed:
            theme.dress(self._undressed.pop())
            self._dressing.start()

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
