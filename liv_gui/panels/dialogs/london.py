"""The dialog that downloads the London faces, which are sample faces in colour."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QWidget

from engine.files.databases import london
from liv_gui.panels.dialogs.job_dialog import JobDialog
from liv_gui.state import Notices
from liv_gui.widgets.basics import button, fill, label, row

_INTRODUCTION = (
    "102 people in colour, each neutral and smiling, with a table of their age, gender and ethnicity, from "
    "the authors' repository on GitHub. They consented to use in research and to illustrate it. "
    "A cancelled download goes on later from where it stopped."
)


class LondonDialog(JobDialog):
    def __init__(self, notices: Notices, play: Callable[[list[Path]], object], parent: QWidget) -> None:
        super().__init__(notices, parent, "The London faces")
        self._originals, self._open = london.originals(), play
        self.state = label(role="muted", wrap=True)
        self.state.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.download_button = button("Download", self._download, icon="save", primary=True)
        self.play_button = button("Play them", self._play, icon="play", primary=True)
        self.folder_button = button("Show the folder", self._show_folder, icon="folder")
        texts = (label(london.CREDIT, "heading", wrap=True), label(_INTRODUCTION, wrap=True), self.state)
        fill(self.body, *texts, self.banner, self.progress)
        self.body.addLayout(
            row(self.folder_button, None, self.close_button, self.download_button, self.play_button)
        )
        self.job.started.connect(self._show_state)
        self.job.ended.connect(self._show_state)
        self.job.finished.connect(self._announce)
        self._show_state()

    def _downloaded(self) -> list[Path]:
        return [original.path for original in self._originals if original.path.is_file()]

    def _show_state(self) -> None:
        present, total = len(self._downloaded()), len(self._originals)
        place = f"in {london.london_folder()}, one folder a person."
        counted = present and not self.job.running
        self.state.setText(
            f"{present} of {total} pictures are {place}" if counted else f"They will be kept {place}"
        )
        self.download_button.setVisible(present < total or not london.table().path.is_file())
        self.download_button.setEnabled(not self.job.running)
        self.play_button.setVisible(present == total)
        self.folder_button.setEnabled(present > 0)

    def _download(self) -> None:
        self.job.start(london.download, [london.table(), *self._originals])

    def _announce(self) -> None:
        if not self.isVisible():
            self._notices.notify("The London faces have arrived.", "info", ("Play them", self._play))

    def _play(self) -> None:
        self.close()
        self._open(self._downloaded())

    def _show_folder(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(str(london.london_folder())))
