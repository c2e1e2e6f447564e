"""The buttons at the window's left, which lead to the pages."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QFrame, QToolButton

from liv_gui.panels.page import PAGES, PageEntry
from liv_gui.widgets import icons, zoom
from liv_gui.widgets.basics import column, icon_button, row, set_tip

_WIDTH, _NARROW_WIDTH = 96, 52


class Rail(QFrame):
    def __init__(
        self,
        show_page: Callable[[str], object],
        toggle_theme: Callable[[], object],
        toggle_full_screen: Callable[[], object],
    ) -> None:
        super().__init__()
        self._show_page, self._marked = show_page, ""
        self.setProperty("role", "rail")
        self.buttons = {entry.key: self._page_button(entry) for entry in PAGES}
        self._tools = row(
            icon_button("theme", "Switch between light and dark (Ctrl+D)", toggle_theme),
            icon_button("fullscreen", "Present in full screen (F11)", toggle_full_screen),
            gap=4,
        )
        tools = row(None, self._tools, None, gap=0)
        self.setLayout(column(*self.buttons.values(), None, tools, gap=6, margins=(5, 14, 5, 14)))
        self.set_narrow(False)

    def mark(self, key: str) -> None:
        self._marked = key
        self.buttons[key].setChecked(True)

    def set_narrow(self, narrow: bool) -> None:
        """A narrow rail shows the icons without their titles."""
        width, style, direction = (
            _NARROW_WIDTH if narrow else _WIDTH,
            Qt.ToolButtonStyle,
            QBoxLayout.Direction,
        )
        zoom.sized(self.setFixedWidth, width)
        self._tools.setDirection(direction.TopToBottom if narrow else direction.LeftToRight)
        for button in self.buttons.values():
            button.setToolButtonStyle(style.ToolButtonIconOnly if narrow else style.ToolButtonTextUnderIcon)
            zoom.sized(button.setFixedSize, width - 11, 46 if narrow else 66)

    def _page_button(self, entry: PageEntry) -> QToolButton:
        button = QToolButton()
        button.setProperty("role", "page")
        button.setText(entry.title)
        button.setIcon(icons.icon(entry.key, "muted"))
        zoom.sized(button.setIconSize, 26, 26)
        button.setCheckable(True)
        button.setAutoExclusive(True)
        button.clicked.connect(partial(self._visit, entry.key))
        set_tip(button, f"{entry.title}: {entry.purpose} (Ctrl+{PAGES.index(entry) + 1})")
        return button

    def _visit(self, key: str, _checked: bool = False) -> None:
        if self._marked:  # the current page stays marked if the new one cannot be built
            self.mark(self._marked)
        self._show_page(key)
