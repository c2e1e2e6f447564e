"""Choosing the data that a model is trained on."""

from pathlib import Path

from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from engine.acquisition.localisation import Localisation, LocalisationMode
from engine.errors import InputError
from engine.files.databases.samples import samples_installed
from engine.training.databases import TrainingDatabase
from engine.training.localiser import Annotations
from liv_gui.widgets.basics import column, label, named, row, set_tip, switch
from liv_gui.widgets.control_state import keyed
from liv_gui.widgets.face_rule import face_rule_chooser
from liv_gui.widgets.file_dialogs import browse_button, typed_path

_MODES = {
    LocalisationMode.AUTOMATIC: "Find the faces automatically",
    LocalisationMode.GIVEN: "Use the database's own landmarks",
    LocalisationMode.ALIGNED: "The pictures are aligned faces",
}


class PathField(QWidget):
    """A path to type or browse for. With a `kind` it is a file, and otherwise a folder."""

    def __init__(self, caption: str, when_empty: str, tip: str, kind: str = "") -> None:
        super().__init__()
        self.edit = named(QLineEdit(placeholderText=when_empty), caption)
        set_tip(self.edit, tip)
        browse = browse_button(self.edit, f"Browse: {caption}", kind)
        self.setLayout(column(label(caption, "caption", tip=tip), row(self.edit, browse, gap=4), gap=2))

    @property
    def path(self) -> Path | None:
        return typed_path(self.edit)

    def set_path(self, path: Path) -> None:
        self.edit.setText(str(path))


class DataForm(QWidget):
    """A database for a system, or annotated pictures for a part of the localiser."""

    def __init__(self) -> None:
        super().__init__()
        self._for_system = True
        self.database = PathField(
            "Database",
            "The sample faces" if samples_installed() else "Choose a folder",
            "A folder with one folder per person, or a protocol folder. Its dev people calibrate the result.",
        )
        self.pictures = PathField(
            "Annotated pictures",
            "Choose a folder",
            "A folder of pictures, or a protocol folder with a training list.",
        )
        self.root = PathField(
            "Picture root", "The protocol folder itself", "The folder that a protocol's paths start from."
        )
        self.mode = keyed(named(QComboBox(), "Localisation"), "localisation", _MODES)
        self.mode.addItems(list(_MODES.values()))
        self.faces = keyed(face_rule_chooser(), "face_rule", ("usual", "largest", "central"))
        self.landmarks = PathField(
            "Landmarks",
            "A .pts file beside each picture",
            "68 points in XM2VTS's or iBUG's order: MUCT's CSV, dlib's XML, or a folder of .pts files.",
            "CSV or XML (*.csv *.xml)",
        )
        self.negatives = PathField(
            "Pictures without faces",
            "None: only drawn patterns",
            "Photographs from which to learn what is not a face.",
        )
        self.everybody = switch(
            "Train on the dev and eval people too",
            tip="More to learn from, but the model can then not be evaluated on this database.",
        )
        keyed(self.everybody, "everybody")
        folders = self.database, self.pictures, self.root
        self.setLayout(
            column(*folders, self.mode, self.faces, self.landmarks, self.negatives, self.everybody, gap=8)
        )
        for changed in (
            self.mode.currentIndexChanged,
            self.database.edit.textChanged,
            self.pictures.edit.textChanged,
        ):
            changed.connect(self._arrange)
        self._arrange()

    def ask_for(self, *, system: bool) -> None:
        self._for_system = system
        self._arrange()

    @property
    def folder(self) -> PathField:
        return self.database if self._for_system else self.pictures

    def chosen_database(self, seed: int) -> TrainingDatabase:
        mode = self._mode if self.database.path else LocalisationMode.AUTOMATIC
        landmarks = self.landmarks.path if mode == LocalisationMode.GIVEN else None
        localisation = Localisation(mode, landmarks, faces=self.faces.currentData())
        return TrainingDatabase(
            self.database.path, self.root.path, localisation, seed, self.everybody.isChecked()
        )

    def chosen_annotations(self) -> Annotations:
        if self.pictures.path is None:
            raise InputError("Choose the folder of annotated pictures to train on.")
        return Annotations(self.pictures.path, self.root.path, self.landmarks.path, self.negatives.path)

    @property
    def _mode(self) -> LocalisationMode:
        return list(_MODES)[self.mode.currentIndex()]

    def _arrange(self) -> None:
        system, has_folder = self._for_system, self.folder.path is not None
        for part, needed in (
            (self.database, system),
            (self.pictures, not system),
            (self.root, has_folder),
            (self.mode, system and has_folder),
            (self.faces, system and has_folder and self._mode != LocalisationMode.ALIGNED),
            (self.landmarks, not system or (has_folder and self._mode == LocalisationMode.GIVEN)),
            (self.negatives, not system),
            (self.everybody, system and has_folder),
        ):
            part.setVisible(needed)
