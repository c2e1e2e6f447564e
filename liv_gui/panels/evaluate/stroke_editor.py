"""A row for each curve of a figure: its name, its colour and its line."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import QColorDialog, QLineEdit, QScrollArea, QWidget

from engine.errors import InputError
from liv_gui.panels.evaluate.forms import chooser, select
from liv_gui.reports.styles import LINES, Stroke, Strokes
from liv_gui.widgets.basics import column, holder, icon_button, named, row, show_dialog


class StrokeRow(QWidget):
    changed = Signal()

    def __init__(self, name: str, stroke: Stroke) -> None:
        super().__init__()
        self.name = named(QLineEdit(name, placeholderText=name), f"Name of {name}")
        self.swatch = icon_button("edit", f"Colour of {name}", self._ask_for_colour)
        self.line = named(chooser({line.capitalize(): line for line in LINES}), f"Line of {name}")
        select(self.line, stroke.line)
        self.set_colour(QColor(stroke.colour))
        self.name.textChanged.connect(self.changed)
        self.line.currentIndexChanged.connect(self.changed)
        self.setLayout(row((self.name, 1), self.swatch, self.line, gap=6))

    def set_colour(self, colour: QColor) -> None:
        self.colour, patch = colour.name(), QPixmap(64, 64)
        patch.fill(colour)
        self.swatch.setIcon(QIcon(patch))
        self.changed.emit()

    def _ask_for_colour(self) -> None:
        dialog = QColorDialog(QColor(self.colour), self)
        show_dialog(dialog, lambda: self.set_colour(dialog.currentColor()))


class StrokeEditor(QScrollArea):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setAccessibleName("Curves")
        self.rows: dict[str, StrokeRow] = {}

    def show_strokes(self, strokes: Strokes) -> None:
        """Show a row for each curve. The user's edits stay as long as the curves are the same."""
        if list(strokes) != list(self.rows):
            self.rows = {name: StrokeRow(name, stroke) for name, stroke in strokes.items()}
            for each in self.rows.values():
                each.changed.connect(self.changed)
            self.setWidget(holder(column(*self.rows.values(), None, gap=4)))

    def names(self) -> dict[str, str]:
        """The new name of each curve."""
        names = {name: each.name.text().strip() or name for name, each in self.rows.items()}
        if len({name.casefold() for name in names.values()}) < len({name.casefold() for name in names}):
            raise InputError("Two curves have the same name. Give each a different one.")
        return names

    def strokes(self) -> dict[str, Stroke]:
        return {name: Stroke(each.colour, each.line.currentData()) for name, each in self.rows.items()}
