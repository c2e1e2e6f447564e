"""The dialog that previews score files, and asks which of their columns mean what."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSignalBlocker, QTimer
from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QPlainTextEdit, QWidget

from engine.errors import Cancelled, InputError
from engine.evaluation.results.opening import open_results
from engine.evaluation.results.result import Result
from engine.files.scores.choices import Reading
from engine.files.scores.preview import Preview, preview
from engine.files.table_files import TABLE_PATTERNS
from engine.progress import ProgressStep
from liv_gui.panels.evaluate.forms import chooser, form, naming_fields, select
from liv_gui.panels.evaluate.table_view import TableView
from liv_gui.reports.cells import Cell, ReportTable
from liv_gui.reports.chart import shortened
from liv_gui.state import explain
from liv_gui.widgets import zoom
from liv_gui.widgets.basics import button, fill, named, page_layout, row, switch
from liv_gui.widgets.file_dialogs import browse_button, typed_path
from liv_gui.workers.worker import Worker

_TYPING_MILLISECONDS = 300
_LISTS = f"Lists ({TABLE_PATTERNS} *.lst *.npy *.bin *trials*)"
_NO_ROWS = Preview([], [], [])
_FILES = {
    "key": ("Key", "A list of trials with their labels, joined by ids or else by order"),
    "row_labels": ("Labels of the rows", "Who is in each row (probe)"),
    "column_labels": ("Labels of the columns", "Who is in each column"),
}


class ImportDialog(QDialog):
    """Every change reads the files again, so the dialog reports exactly what will be opened."""

    def __init__(self, parent: QWidget, paths: Sequence[Path], first: Path | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Import scores")
        self.results: list[Result] = []
        self._readings = dict.fromkeys(paths, Reading())
        self._previews: dict[Path, Preview | InputError] = {}
        self._attempt = 0
        self.table = TableView()
        self.table.show_message("Reading…")
        self.findings = named(QPlainTextEdit(readOnly=True, tabChangesFocus=True), "How the files are read")
        self._previewer, self._reader = Worker(self, self._show_error), Worker(self, self._show_error)
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MILLISECONDS)
        self._typing.timeout.connect(self._read)
        self.file = named(chooser({shortened(str(path), 70): str(path) for path in self._readings}), "File")
        select(self.file, str(first))
        self.file.currentIndexChanged.connect(self._show_file)
        self.together = switch("Choose alike for files with these columns", checked=True)
        self.together.setVisible(len(self._readings) > 1)
        self.open_button = button("Open", self.accept, primary=True)
        self.open_button.setDefault(True)
        buttons = row(None, button("Cancel", self.reject), self.open_button)
        parts = (self.table, 2), self._make_fields(), (self.findings, 1), buttons
        fill(page_layout(self), row((self.file, 1), self.together), *parts)
        self.finished.connect(self._cancel_reading)
        self.resize(zoom.px(880), zoom.px(620))
        self._previewer.submit(_previews, list(self._readings), done=self._previewed)
        self._read()

    @property
    def _path(self) -> Path:
        return Path(self.file.currentData())

    def _preview(self, path: Path) -> Preview:
        return shown if isinstance(shown := self._previews.get(path), Preview) else _NO_ROWS

    def _make_fields(self) -> QFormLayout:
        ids = "Or take the column to the left as ids: a trial is genuine where this one equals it."
        self.scores, self.labels, self.other_id = (
            chooser({}),
            chooser({}),
            named(chooser({}, ids), "Second id"),
        )
        self.quality = chooser(
            {}, "For error versus discard: higher is better. One of a pair stands for both."
        )
        self.distances = switch("Distances", tip="Lower scores mean more alike, so their sign is flipped.")
        self.histogram = switch("Histogram", tip="Line k of the impostors' file counts those who scored k.")
        self.lists = {
            name: named(QLineEdit(placeholderText=tip), title) for name, (title, tip) in _FILES.items()
        }
        key, rows, columns = (
            (edit, browse_button(edit, f"Choose the {edit.accessibleName().lower()}", _LISTS))
            for edit in self.lists.values()
        )
        for box in (self.scores, self.labels, self.other_id, self.quality):
            box.currentIndexChanged.connect(self._apply_fields)
        for edit in self.lists.values():
            edit.textChanged.connect(self._apply_fields)
        for tick in (self.distances, self.histogram):
            tick.toggled.connect(self._apply_fields)
        return form(
            ("Scores", self.scores, self.distances, self.histogram, None),
            ("Labels", self.labels, self.other_id, None),
            ("Quality", self.quality, None),
            ("Key", *key),
            ("Matrix", *rows, *columns),
        )

    def _previewed(self, previews: dict[Path, Preview | InputError]) -> None:
        self._previews = previews
        self._show_file()

    def _show_file(self) -> None:
        shown, reading = self._preview(self._path), self._readings[self._path]
        labels, _, other = reading.label_column.partition(",")
        for box, first, prefix, chosen in (
            (self.scores, "Recognise them", "Column", reading.score_column),
            (self.labels, "Recognise them", "Column", labels),
            (self.other_id, "holds the labels", "is an id, and so is column", other),
            (self.quality, "Recognise it", "Column", reading.quality),
        ):
            with QSignalBlocker(box):
                box.clear()
                box.addItem(first, "")
                for place, (choice, name) in enumerate(zip(shown.choices, shown.headings, strict=False), 1):
                    text = f"{prefix} {place}" + f" ({shortened(name)})" * bool(name)
                    box.addItem(text, choice if box in (self.scores, self.quality) else str(place))
                select(box, chosen)
        for name, edit in self.lists.items():
            with QSignalBlocker(edit):
                edit.setText(str(getattr(reading, name) or ""))
        with QSignalBlocker(self.distances):
            self.distances.setChecked(reading.distances)
        self._show_columns()

    def _show_columns(self) -> None:
        self.labels.setEnabled(typed_path(self.lists["key"]) is None)
        self.other_id.setEnabled(self.labels.isEnabled() and self.labels.currentIndex() > 0)
        ids, shown = self.other_id.currentIndex() > 0, self._preview(self._path)
        roles = {self.other_id: "id", self.labels: "id" if ids else "labels", self.scores: "scores"}
        marked = {box.currentIndex(): f" = {role}" for box, role in roles.items() if box.isEnabled()}
        names = enumerate(shown.headings, 1)
        headings = [f"{n}  {shortened(name, 22)}".strip() + marked.get(n, "") for n, name in names]
        rows = [
            [Cell(*cell, is_name=True) for cell in zip(headings, each, strict=True)] for each in shown.rows
        ]
        if rows:
            self.table.show_table(ReportTable("The first rows", rows), {})
        else:
            self.table.show_message(
                str(self._previews.get(self._path, "")) if shown is _NO_ROWS else "No rows."
            )

    def _apply_fields(self) -> None:
        self._show_columns()
        labels = (box.currentData() for box in (self.labels, self.other_id) if box.isEnabled())
        columns = {
            "score_column": self.scores.currentData() or "",
            "label_column": ",".join(filter(None, labels)),
            "distances": self.distances.isChecked(),
            "quality": self.quality.currentData() or "",
        }
        lists = {name: typed_path(edit) for name, edit in self.lists.items()}
        for path, reading in self._readings.items():
            same_columns = (
                self.together.isChecked()
                and self._preview(path).headings == self._preview(self._path).headings
            )
            changes: dict[str, Any] = (
                {**columns, **lists} if path == self._path else columns if same_columns else {}
            )
            self._readings[path] = replace(reading, histogram=self.histogram.isChecked(), **changes)
        self._await_reading()
        self._typing.start()

    def _await_reading(self) -> None:
        self._cancel_reading()
        self.open_button.setEnabled(False)
        self.findings.setPlainText("Reading…")

    def _cancel_reading(self) -> None:
        self._attempt += 1
        self._typing.stop()
        self._reader.discard()

    def _read(self) -> None:
        """Read the files on the worker, leaving out any that serves as another file's key or labels."""
        self._await_reading()
        attempt = self._attempt

        def progress(step: ProgressStep) -> None:
            if attempt != self._attempt:
                raise Cancelled

        lists = {getattr(reading, name) for reading in self._readings.values() for name in _FILES}
        score_files = {path: reading for path, reading in self._readings.items() if path not in lists}
        read = partial(
            open_results, list(score_files), progress=progress, readings=list(score_files.values())
        )
        self._reader.submit(read, done=self._show_results)

    def _show_results(self, results: list[Result]) -> None:
        self.results = results
        notes = (note for each in results for scores in each.groups.values() for note in scores.notes)
        systems = ", ".join(f"{each.name} ({' and '.join(each.groups)})" for each in results)
        self._show_findings("\n".join([*notes, f"This opens: {systems or 'nothing'}."]))
        self.open_button.setEnabled(bool(results))

    def _show_error(self, error: Exception) -> None:
        self._show_findings(explain(error).partition(" Its first row is\n")[0])

    def _show_findings(self, text: str) -> None:
        self.findings.setPlainText(naming_fields(text))


def _previews(paths: Sequence[Path]) -> dict[Path, Preview | InputError]:
    previews: dict[Path, Preview | InputError] = {}
    for path in paths:
        try:
            previews[path] = preview(path)
        except InputError as error:
            previews[path] = error
    return previews
