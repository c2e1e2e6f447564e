"""Exporting people to a file, and importing them."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from engine.gallery import Person
from engine.gallery.archive import SUFFIX, DuplicateNames, Duplicates, export_people, import_people
from engine.progress import Progress
from liv_gui.state import Galleries, Notices
from liv_gui.widgets.basics import CardFrame, button, label, row
from liv_gui.widgets.file_dialogs import ask_to_open, ask_to_save
from liv_gui.wording import counted
from liv_gui.workers.jobs import ThreadJob

_KIND = f"Exported people (*{SUFFIX})"
_ANSWERS: dict[Duplicates, tuple[str, str]] = {
    "skip": ("Skip them", "Import only the new names"),
    "merge": ("Merge", "They are the same people: add the samples that are new"),
    "rename": ("Keep both", "They are other people: import them under numbered names"),
}


class Transfers(QObject):
    """Runs imports and exports. The card `question` asks what to do with names that are enrolled already."""

    def __init__(self, page: QWidget, galleries: Galleries, notices: Notices) -> None:
        super().__init__(page)
        self._page, self._galleries, self._notices = page, galleries, notices
        self._path = Path()
        self._announce: Callable[[Any], object] = lambda _: None
        self.job = ThreadJob(self)
        self.job.finished.connect(lambda outcome: self._announce(outcome))
        self.job.failed.connect(self._fail)
        self.question, self._text = CardFrame(), label(wrap=True)
        self.answers = {
            answer: button(text, partial(self._answer, answer), tip=tip)
            for answer, (text, tip) in _ANSWERS.items()
        }
        line = row((self._text, 1), *self.answers.values(), button("Cancel", self.question.hide))
        self.question.body.addLayout(line)
        self.question.hide()

    def ask_to_import(self) -> None:
        ask_to_open(self._page, "Import people", _KIND, self.import_file)

    def ask_to_export(self, names: Sequence[str] | None = None) -> None:
        suggestion = Path.home() / f"people{SUFFIX}"
        ask_to_save(
            self._page, "Export people", _KIND, suggestion, lambda path: self.export_file(path, names)
        )

    def import_file(self, path: Path, duplicates: Duplicates = "refuse") -> None:
        gallery, self._path = self._galleries.current, path

        def work(progress: Progress) -> tuple[int, int]:
            return len(import_people(gallery, path, duplicates, progress)), gallery.own_change

        def announce(outcome: tuple[int, int]) -> None:
            people, change = outcome
            if people:
                self._galleries.announce(gallery, change, f"Imported {counted(people, 'person', 'people')}.")
            else:
                self._notices.notify(f"{path.name} holds nobody new.")

        self._start(announce, work)

    def export_file(self, path: Path, names: Sequence[str] | None) -> None:
        def announce(people: list[Person]) -> None:
            who = counted(len(people), "person", "people")
            self._notices.notify(f"Exported {who} to {path.name}. The file holds their faces: keep it safe.")

        self._start(announce, partial(export_people, self._galleries.current, path, names))

    def _start(self, announce: Callable[[Any], object], work: Callable[..., Any]) -> None:
        self.question.hide()
        self.job.start(work)
        self._announce = announce

    def _answer(self, duplicates: Duplicates) -> None:
        self.import_file(self._path, duplicates)

    def _fail(self, error: Exception) -> None:
        if isinstance(error, DuplicateNames):
            self._text.setText(str(error))
            self.question.show()
        else:
            self._notices.report(error)
