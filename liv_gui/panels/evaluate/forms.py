"""Rows of named fields, for the page's form and its dialogs."""

import re
from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QFormLayout, QListWidget, QListWidgetItem

from liv_gui.widgets.basics import label, named, row, set_tip

# The engine's messages name command options. These are the page's fields for the same things.
_FIELDS = {
    "--score-column": "Scores",
    "--label-column": "Labels",
    "--key": "Key",
    "--row-labels": "Matrix rows",
    "--column-labels": "Matrix columns",
    "--distances": "Distances",
    "--histogram": "Histogram",
    "--quality": "Quality",
    "--train-list": "Training list",
    "--train-embeddings": "Training vectors",
    "--root": "Picture root",
    "--pattern": "File names",
}


def naming_fields(message: str) -> str:
    """The message, with each command option replaced by the name of the page's field."""
    return re.sub(rf"(?<!\S)({'|'.join(_FIELDS)})\b", lambda flag: f"“{_FIELDS[flag[0]]}”", message)


def form(*fields: tuple[Any, ...]) -> QFormLayout:
    """A form with a row for each field: (name, the widget so named, any further items of the row)."""
    layout = QFormLayout(horizontalSpacing=14, verticalSpacing=4)
    for name, first, *rest in fields:
        layout.addRow(label(name, "muted"), row(named(first, name), *rest))
    return layout


def chooser(choices: Mapping[str, Any], tip: str = "") -> QComboBox:
    """A combo box of the keys of `choices`. Its `currentData` is the chosen key's value."""
    box = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
    for text, value in choices.items():
        box.addItem(text, value)
    set_tip(box, tip)
    return box


def select(box: QComboBox, value: Any) -> None:
    """Select the item that holds `value`, or else the first item."""
    box.setCurrentIndex(max(box.findData(value), 0))


class TickList(QListWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)

    def add(self, text: str, value: str, *, ticked: bool) -> None:
        item = QListWidgetItem(text)
        item.setData(Qt.ItemDataRole.UserRole, value)
        item.setCheckState(Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked)
        self.addItem(item)

    def ticked(self) -> list[str]:
        items = (
            item for item in map(self.item, range(self.count())) if item.checkState() == Qt.CheckState.Checked
        )
        return [item.data(Qt.ItemDataRole.UserRole) for item in items]
