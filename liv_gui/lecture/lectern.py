"""A lecture in the window: opening, saving and presenting it."""

from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import cast

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QApplication, QWidget

from engine.files.databases import london
from engine.files.guard import note_inputs, updating
from engine.vision.face import FaceImage
from liv_gui.lecture import SUFFIX
from liv_gui.lecture.caption import Caption
from liv_gui.lecture.editor import StepsDialog
from liv_gui.lecture.file import example_path, read_lecture, save_lecture
from liv_gui.lecture.host import Host
from liv_gui.lecture.projection import Projection
from liv_gui.lecture.steps import Lecture
from liv_gui.lecture.talk import Talk
from liv_gui.widgets.file_dialogs import ask_to_open, ask_to_save
from liv_gui.widgets.questions import ask, ask_before_losing
from liv_gui.workers.worker import Worker

_KIND = f"Lectures (*{SUFFIX})"
_OFFERED = "London faces offered"


class Lectern(QObject):
    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window, self._host = window, cast(Host, window)
        self._notices = self._host.notices
        self.caption = Caption()
        self.talk = talk = Talk(self, self._host, self.caption)
        self.projection = Projection(window, talk)
        self.path: Path | None = None
        self._opened: Path | None = None
        self._saved = talk.lecture
        self._consented_faces: set[FaceImage] = set()
        self._dialog: StepsDialog | None = None
        self._reader, self._writer = Worker(self, self._notices.report), Worker(self, self._notices.report)
        self._keys = []
        for key, steps in ((Qt.Key.Key_PageUp, -1), (Qt.Key.Key_PageDown, 1)):
            shortcut = QShortcut(key, window, autoRepeat=False, enabled=False)
            shortcut.setContext(Qt.ShortcutContext.ApplicationShortcut)
            shortcut.activated.connect(partial(talk.turn, steps))
            self._keys.append(shortcut)
        self.caption.add_button("previous", "The step before (Page Up)", partial(talk.turn, -1))
        self.caption.add_button("next", "The next step (Page Down)", partial(talk.turn, 1))
        self.caption.add_button("edit", "Edit the steps", self.edit)
        talk.changed.connect(self._enable_keys)
        talk.turning.connect(_close_menus)

    @property
    def dialog(self) -> StepsDialog:
        if self._dialog is None:
            self._dialog = StepsDialog(self._window, self._host, self.talk, self.save, self.present)
        return self._dialog

    def unsaved(self) -> str:
        lecture = self.talk.lecture
        changed = lecture is not self._saved and (lecture.steps or self._saved.steps)
        return "The lecture has changes that are not saved." if changed else ""

    def stop(self) -> None:
        """The window is closing."""
        self.talk.staging.stop()
        self.projection.stop()
        for shortcut in self._keys:
            shortcut.setEnabled(False)
        if self._dialog is not None:
            self._dialog.close()

    def add(self) -> None:
        self.dialog.add()

    def edit(self) -> None:
        self.dialog.present()

    def present(self) -> None:
        if self.talk.step is None:
            self._notices.notify("There is no step yet. Add one, or open the example lecture under Help.")
            return
        if self._dialog is not None:
            self._dialog.hide()
        self.projection.start()
        self.talk.go_to(self.talk.index)

    def ask_to_open(self) -> None:
        ask_to_open(self._window, "Open a lecture", _KIND, self.open)

    def open_example(self) -> None:
        self.open(example_path())

    def open(self, path: Path) -> None:
        self._reader.submit(read_lecture, path, done=partial(self._replace_lecture, path))

    def london_arrived(self) -> None:
        """Reopen the example with the new London faces, unless it is being presented or has been changed."""
        if (
            self._opened == example_path()
            and self.path is None
            and not self.unsaved()
            and not self.projection.running
        ):
            self.open_example()

    def close(self) -> None:
        self._replace_lecture(None, Lecture())

    def save(self) -> None:
        self.save_as() if self.path is None else self.save_to(self.path)

    def save_as(self) -> None:
        ask_to_save(
            self._window, "Save the lecture", _KIND, self.path or Path(f"lecture{SUFFIX}"), self.save_to
        )

    def save_to(self, path: Path) -> None:
        """Save the lecture, asking first about any faces that the user has not yet agreed to store."""
        lecture = self.talk.lecture
        new = lecture.faces - self._consented_faces
        if not new:
            self._write(path, lecture, set())
            return
        numbers = [str(number) for number, step in enumerate(lecture.steps, 1) if new & set(step.faces)]
        which = f"Step {numbers[0]} shows" if len(numbers) == 1 else f"Steps {', '.join(numbers)} show"
        ask(
            self._window,
            f"{which} pictures of people's faces. Put them in the file only if those people agree: whoever "
            "gets the file gets the faces.\n\nWithout them, a step looks for its people in the gallery and "
            "for its pictures on the disk, and otherwise falls back on the sample faces.",
            ("Save with the faces", partial(self._write, path, lecture, set())),
            ("Save without faces", partial(self._write, path, lecture, new)),
        )

    def _replace_lecture(self, source: Path | None, lecture: Lecture) -> None:
        path = None if source == example_path() else source

        def begin() -> None:
            self.path, self._saved, self._consented_faces = path, lecture, lecture.faces
            self._opened = source
            if not lecture.steps:
                self.projection.stop()
            self.talk.begin(lecture)
            if source == example_path() and self._offers_london():
                text = "This lecture is better with the London faces, in colour. AT&T's stand in until then."
                self._notices.notify(text, action=("Download them…", self._host.show_london))
            elif lecture.steps and not self._window.isFullScreen():
                text = (
                    "Page Down and Page Up go through the steps. F5 presents their figures, and then F6 or "
                    "the pointer at an edge brings the controls back."
                )
                self._notices.notify(text, action=("Present", self.present))
            elif path is not None and not lecture.steps:
                self._notices.notify(f"{path.name} has no steps yet.")

        ask_before_losing(self._window, self.unsaved(), ("Discard them", begin))

    def _offers_london(self) -> bool:
        """Whether to offer the download of the London faces. It is offered only once."""
        if london.is_downloaded() or self._host.preferences.get(_OFFERED, False):
            return False
        self._host.preferences.set(_OFFERED, True)
        return True

    def _write(self, path: Path, lecture: Lecture, left_out: set[FaceImage]) -> None:
        allowance = updating(path) if path == self.path else nullcontext()

        def write() -> None:
            with allowance:
                save_lecture(path, lecture.without(left_out))
            note_inputs(path)

        def written(_: None) -> None:
            self.path, self._saved, self._consented_faces = path, lecture, lecture.faces - left_out
            self._notices.notify(f"Saved {path}{', without those faces' * bool(left_out)}.")

        self._writer.submit(write, done=written)

    def _enable_keys(self) -> None:
        for shortcut in self._keys:
            shortcut.setEnabled(self.talk.step is not None)


def _close_menus() -> None:
    while (menu := QApplication.activePopupWidget()) is not None and menu.close():
        pass
