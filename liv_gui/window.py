"""The main window: the list of pages, the menus and the notices."""

import importlib
from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QEvent, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QResizeEvent
from PySide6.QtWidgets import QFrame, QMainWindow, QStackedWidget, QToolButton, QWidget

from liv_gui import icons, theme
from liv_gui.menus import add_menus
from liv_gui.pages import PAGES, PageEntry
from liv_gui.panels.page import Page
from liv_gui.studio import Studio
from liv_gui.tour import Stop, Tour
from liv_gui.widgets.basics import column, icon_button, row, set_tip
from liv_gui.widgets.notices import Action, Banner, Level
from liv_gui.workers.feed import State
from liv_gui.workers.worker import shut_down

_RAIL_WIDTH = 96
_NOTICE_WIDTH = 720
_NOTICE_MILLISECONDS = 6000


class MainWindow(QMainWindow):
    page_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.studio = Studio(self, self.show_page)
        preferences = self.studio.preferences
        system_is_light = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Light
        theme.apply(preferences.get("dark", not system_is_light))
        self.setWindowTitle("LIV Studio")
        self.setWindowIcon(icons.application_icon())
        self.setAcceptDrops(True)
        self.page: Page | None = None
        self.page_key = ""
        self.page_buttons = {entry.key: self._page_button(entry) for entry in PAGES}
        self._pages: dict[str, Page] = {}
        self._stack = QStackedWidget()
        self.rail = self._build_rail()
        centre = QWidget()
        centre.setLayout(row(self.rail, self._stack, gap=0))
        self.setCentralWidget(centre)
        self.notice = Banner(self)
        self.tour = Tour(self)
        self.page_changed.connect(self.tour.end)
        self._notice_timer = QTimer(self, singleShot=True, interval=_NOTICE_MILLISECONDS)
        self._notice_timer.timeout.connect(self.notice.clear)
        self.studio.noticed.connect(self._show_notice)
        self.studio.feed.changed.connect(self._source_changed)
        add_menus(self)
        self.resize(1280, 720)
        self.restoreGeometry(QByteArray.fromHex(preferences.get("geometry", "").encode()))
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowFullScreen)
        if preferences.problem is not None:
            self.studio.notify(preferences.problem, "warning")

    def show_page(self, key: str) -> Page:
        if key not in self._pages:
            class_name = next(entry.class_name for entry in PAGES if entry.key == key)
            page_class = getattr(importlib.import_module(f"liv_gui.panels.{key}.page"), class_name)
            self._pages[key] = page_class(self.studio)
            self._stack.addWidget(self._pages[key])
        page = self._pages[key]
        if page is not self.page:
            if self.page is not None:
                self.page.hidden()
            self.page, self.page_key = page, key
            self._stack.setCurrentWidget(page)
            page.set_presenting(self.isFullScreen())
            page.shown()
            self.page_changed.emit()
        self.page_buttons[key].setChecked(True)
        return page

    def open_files(self, paths: list[Path]) -> None:
        if self.page is None or not self.page.open_files(paths):
            self.studio.open_source(paths)
            self.show_page("live")

    def start_tour(self) -> None:
        stops = self.studio.show_page("live").tour_stops()
        others = "\n".join(f"{entry.title}: {entry.purpose}." for entry in PAGES[1:])
        self.notice.clear()
        self.tour.begin([*stops, Stop(self.rail, "The other pages", others)])

    def toggle_theme(self) -> None:
        theme.apply(not theme.is_dark())
        self.studio.preferences.set("dark", theme.is_dark())

    def toggle_full_screen(self) -> None:
        self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.WindowStateChange:
            presenting = self.isFullScreen()
            self.rail.setVisible(not presenting)
            self.menuBar().setVisible(not presenting)
            if self.page is not None:
                self.page.set_presenting(presenting)
            if presenting:
                self.studio.notify(f"Esc leaves full screen. Ctrl+1 to Ctrl+{len(PAGES)} change the page.")
        super().changeEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._place_notice()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        if paths := [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]:
            event.acceptProposedAction()
            self.open_files(paths)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.studio.preferences.set("geometry", bytes(self.saveGeometry().toHex().data()).decode())
        self.hide()
        if self.page is not None:
            self.page.hidden()
            self.page = None
        shut_down(self)
        self.studio.close()
        event.accept()

    def _page_button(self, entry: PageEntry) -> QToolButton:
        button = QToolButton()
        button.setProperty("role", "page")
        button.setText(entry.title)
        button.setIcon(icons.icon(entry.key, "muted"))
        button.setIconSize(QSize(26, 26))
        button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        button.setFixedSize(_RAIL_WIDTH - 11, 66)
        button.setCheckable(True)
        button.setAutoExclusive(True)
        button.clicked.connect(partial(self._visit, entry.key))
        set_tip(button, f"{entry.purpose} (Ctrl+{PAGES.index(entry) + 1})")
        return button

    def _visit(self, key: str, _checked: bool = False) -> None:
        if self.page_key:  # stays so if the page cannot be built
            self.page_buttons[self.page_key].setChecked(True)
        self.show_page(key)

    def _build_rail(self) -> QFrame:
        rail = QFrame()
        rail.setProperty("role", "rail")
        rail.setFixedWidth(_RAIL_WIDTH)
        tools = row(
            None,
            icon_button("theme", "Switch between light and dark (Ctrl+D)", self.toggle_theme),
            icon_button("fullscreen", "Present in full screen (F11)", self.toggle_full_screen),
            None,
            gap=4,
        )
        layout = column(*self.page_buttons.values(), None, tools, gap=6)
        layout.setContentsMargins(5, 14, 5, 14)
        rail.setLayout(layout)
        return rail

    def _source_changed(self) -> None:
        feed = self.studio.feed
        self.setWindowTitle(f"{feed.info.title} – LIV Studio" if feed.info else "LIV Studio")
        if feed.state in (State.LOST, State.FAILED) and feed.problem is not None and self.page_key != "live":
            self.studio.report(feed.problem)  # the Live page shows it in place of the picture

    def _show_notice(self, text: str, level: Level, action: Action | None) -> None:
        self.notice.show_notice(text, level, action)
        self.notice.raise_()
        self._place_notice()
        if level == "error":
            self._notice_timer.stop()
        else:
            self._notice_timer.start(_NOTICE_MILLISECONDS * (1 if level == "info" and action is None else 3))

    def _place_notice(self) -> None:
        wanted = self.notice.fontMetrics().horizontalAdvance(self.notice.text) + 120
        if self.notice.action_button.isVisibleTo(self.notice):
            wanted += self.notice.action_button.sizeHint().width() + 10
        left = 28 + _RAIL_WIDTH * self.rail.isVisibleTo(self)
        width = min(wanted, _NOTICE_WIDTH, self.width() - left - 16)
        height = max(self.notice.heightForWidth(width), 50)
        self.notice.setGeometry(left, self.height() - height - 66, width, height)
