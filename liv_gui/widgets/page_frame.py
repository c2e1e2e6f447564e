"""The scroll area in which the window shows its pages."""

from PySide6.QtCore import QEvent, QSize, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from liv_gui.widgets import theme

_STYLING_MILLISECONDS = 100


class _Sheet(QWidget):
    """The parent of the pages. Like a layout, it refits a page that asks for another size."""

    def __init__(self, frame: "PageFrame") -> None:
        super().__init__()
        self._frame = frame

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            self._frame.fit()
        return super().event(event)


class PageFrame(QScrollArea):
    """Shows one page at a time. A page that needs more room scrolls, and never enlarges the window."""

    def __init__(self) -> None:
        super().__init__()
        self._page: QWidget | None = None
        self._unstyled_pages: list[QWidget] = []
        self._styling_timer = QTimer(self, singleShot=True, interval=_STYLING_MILLISECONDS)
        self._styling_timer.timeout.connect(self._style_next_page)
        self._sheet = _Sheet(self)
        self.setWidget(self._sheet)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def add(self, page: QWidget) -> None:
        page.setParent(self._sheet)
        page.hide()
        theme.apply_style_sheet(page)

    def restyle_window(self) -> None:
        """Restyle the window and the current page now, and hidden pages one by one, to avoid a stall."""
        theme.apply_style_sheet_around(self.window(), self._sheet)
        if self._page is not None:
            theme.apply_style_sheet(self._page)
        self._unstyled_pages = [page for page in self._sheet.children() if isinstance(page, QWidget)]
        self._styling_timer.start()

    def _style_next_page(self) -> None:
        if self._unstyled_pages:
            theme.apply_style_sheet(self._unstyled_pages.pop())
            self._styling_timer.start()

    def turn_to(self, page: QWidget) -> None:
        before, self._page = self._page, page
        theme.apply_style_sheet(page)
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
