"""A button that opens a short menu."""

from collections.abc import Callable

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QPushButton

from liv_gui.widgets.basics import button, plain_caption


def add_entry(menu: QMenu, text: str, act: Callable[[], object]) -> QAction:
    action = menu.addAction(plain_caption(text))
    action.triggered.connect(lambda: act())
    return action


def menu_button(text: str, icon: str, *entries: tuple[str, Callable[[], object]]) -> QPushButton:
    widget = button(text, icon=icon)
    widget.setProperty("role", "menu")
    widget.setMenu(QMenu(widget))
    for entry in entries:
        add_entry(widget.menu(), *entry)
    return widget
