"""Rows of named fields, for the page's form and its dialogs."""

import re
from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QFormLayout, QListWidget, QListWidgetItem

from liv_gui.widgets.basics import label, named, row, set_tip

# The engine's messages name the commands' options.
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
    """With the page's fields in place of the options that it names."""
    return re.sub(rf"(?<!\S)({'|'.join(_FIELDS)})\b", lambda flag: f"“{_FIELDS[flag[0]]}”", message)


def form(*fields: tuple[Any, ...]) -> QFormLayout:
    """Each is a name, the widget that goes by it, and any further items of its row."""
    layout = QFormLayout(horizontalSpacing=14, verticalSpacing=4)
    for name, first, *rest in fields:
        layout.addRow(label(name, "muted"), row(named(first, name), *rest))
    return layout


def chooser(choices: Mapping[str, Any], tip: str = "") -> QComboBox:
    """Its `currentData` is the value of the chosen text."""
    box = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
    for text, value in choices.items():
        box.addItem(text, value)
    set_tip(box, tip)
    return box


def select(box: QComboBox, value: Any) -> None:
    """The first choice stands in for one that it lacks."""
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
