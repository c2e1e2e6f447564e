"""The menu bar and the shortcuts that work on every page."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QUrl
from PySide6.QtGui import QAction, QDesktopServices, QKeySequence, QShortcut
from PySide6.QtWidgets import QAbstractSpinBox, QLineEdit, QMenu

from engine import __version__
from liv_gui.dialogs import show_london, show_weights
from liv_gui.log import log_path
from liv_gui.pages import PAGES
from liv_gui.widgets.source_button import SourceMenu, ask_for_files, ask_for_folder, open_first_camera

if TYPE_CHECKING:
    from liv_gui.window import MainWindow

ABOUT = (
    f"LIV Studio {__version__} demonstrates face verification with latent identity variables. It is not "
    "access control, and has no liveness check. Enrol people only with their consent."
)


def add_menus(window: "MainWindow") -> None:
    studio, bar = window.studio, window.menuBar()

    def add(menu: QMenu, text: str, keys: str, act: Callable[[], object]) -> QAction:
        action = menu.addAction(text)
        action.setShortcut(QKeySequence(keys))
        action.triggered.connect(lambda: act())
        window.addAction(action)  # so that its shortcut works while the bar is hidden
        return action

    file = bar.addMenu("&File")
    add(file, "&Open a video or pictures…", "Ctrl+O", partial(ask_for_files, studio, window))
    add(file, "Open a &folder…", "Ctrl+Shift+O", partial(ask_for_folder, studio, window))
    add(file, "Use the &camera", "Ctrl+K", partial(open_first_camera, studio))
    add(file, "Close the source", "Ctrl+W", studio.feed.close)
    file.addSeparator()
    add(file, "Download the &London faces…", "", partial(show_london, studio, window))
    add(file, "&Weights for liv-deep…", "", partial(show_weights, studio, window))
    file.addSeparator()
    add(file, "&Quit", "Ctrl+Q", window.close)
    bar.addMenu(SourceMenu(studio, window))

    view = bar.addMenu("&View")
    for number, entry in enumerate(PAGES, 1):
        add(view, entry.title, f"Ctrl+{number}", partial(window.show_page, entry.key))
    view.addSeparator()
    add(view, "Light or &dark", "Ctrl+D", window.toggle_theme)
    add(view, "&Full screen", "F11", window.toggle_full_screen)

    help_menu = bar.addMenu("&Help")
    add(help_menu, "Guided &tour", "F1", window.start_tour)
    add(help_menu, "&Log", "", lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(str(log_path()))))
    add(help_menu, "&About", "", partial(studio.notify, ABOUT, "info"))

    QShortcut(QKeySequence("Esc"), window).activated.connect(partial(_escape, window))


def _escape(window: "MainWindow") -> None:
    typing = isinstance(window.focusWidget(), QLineEdit | QAbstractSpinBox)
    if window.tour.isVisible():
        window.tour.end()
    elif window.isFullScreen() and not typing:
        window.toggle_full_screen()
    elif window.page is not None:
        window.page.setFocus()  # out of a text field, so that the page's own keys work again
    window.notice.clear()
