"""Menus, in the menu bar or under a button."""

from collections.abc import Callable, Sequence

from PySide6.QtGui import QAction, QIcon, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QPushButton

from liv_gui.widgets import icons
from liv_gui.widgets.basics import button, plain_caption


def add_entry(menu: QMenu, text: str, act: Callable[[], object], symbol: str = "") -> QAction:
    action = menu.addAction(icons.icon(symbol) if symbol else QIcon(), plain_caption(text))
    action.triggered.connect(lambda: act())
    return action


def add_menu(
    window: QMainWindow, title: str, *groups: Sequence[tuple[str, str, Callable[[], object]]]
) -> None:
    """Each entry is a text, its shortcut and what it does. Lines separate the groups."""
    menu = window.menuBar().addMenu(title)
    for group in groups:
        if menu.actions():
            menu.addSeparator()
        for text, keys, act in group:
            action = add_entry(menu, "", act)
            action.setText(text)  # with its mnemonic ampersand, which `add_entry` would escape
            action.setShortcuts(QKeySequence.listFromString(keys))
            window.addAction(action)  # so that its shortcut works while the bar is hidden


def add_switch(menu: QMenu, text: str, checked: bool, on_toggle: Callable[[bool], object]) -> QAction:
    action = menu.addAction(plain_caption(text))
    action.setCheckable(True)
    action.setChecked(checked)
    action.toggled.connect(on_toggle)
    return action


def menu_button(text: str, icon: str | None, *entries: tuple[str, Callable[[], object]]) -> QPushButton:
    widget = button(text, icon=icon)
    widget.setProperty("role", "menu")
    widget.setMenu(QMenu(widget))
    for entry in entries:
        add_entry(widget.menu(), *entry)
    return widget
