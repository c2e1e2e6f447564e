"""The fields of the evaluation form that say how a database's pictures become trials."""

from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QSpinBox

from engine.files.databases.people import EVERYBODY, TRAINING
from engine.files.databases.reading import Arrangement
from engine.files.table_files import TABLE_PATTERNS
from liv_gui.widgets.basics import named, set_tip, switch
from liv_gui.widgets.file_dialogs import browse_button, typed_path

_SPLITS = {
    "Everybody, unless some must train": "",
    "Everybody: half dev, half eval": EVERYBODY,
    "Half for training": TRAINING,
    "All in dev": "dev",
    "60/20/20": "60/20/20",
}


class ArrangementFields(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.pattern = QLineEdit(placeholderText="Of a flat folder: {subject}_{light}_*")
        self.metadata = named(QLineEdit(placeholderText="A table of further columns"), "Metadata")
        set_tip(self.metadata, "By path or by subject_id. Its columns can then break the errors down.")
        self.split = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.split.addItems(list(_SPLITS))
        set_tip(
            self.split,
            "Of people who are in no lists. You can type the percentages of training, dev and eval.",
        )
        self.enrol = named(QSpinBox(prefix="Enrol ", maximum=999), "Enrol")
        self.enrol.setSpecialValueText("Enrol half")
        set_tip(self.enrol, "How many pictures of each such person enrol. The others are probes.")
        self.all_pairs = switch("All pairs", tip="Compare each picture of a group once with every other.")
        self.all_pairs.toggled.connect(self.enrol.setDisabled)
        typed = self.pattern.textChanged, self.metadata.textChanged, self.split.currentTextChanged
        for edited in (*typed, self.enrol.valueChanged, self.all_pairs.toggled):
            edited.connect(self.changed)

    def rows(self) -> list[tuple[Any, ...]]:
        browse = browse_button(self.metadata, "Choose the metadata", f"Tables ({TABLE_PATTERNS})")
        return [
            ("File names", self.pattern, self.metadata, browse),
            ("Split", self.split, self.enrol, self.all_pairs, None),
        ]

    def arrangement(self) -> Arrangement:
        split, all_pairs = self.split.currentText().strip(), self.all_pairs.isChecked()
        enrol = None if all_pairs else self.enrol.value() or None
        pattern, metadata = self.pattern.text().strip(), typed_path(self.metadata)
        return Arrangement(pattern, metadata, _SPLITS.get(split, split), enrol, all_pairs)
