"""Choosing, downloading and calibrating the pretrained network behind `liv-deep`."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QComboBox, QWidget

from engine.systems.deep.published import PUBLISHED, RECOMMENDED
from engine.systems.deep.weights import SYSTEM
from engine.training import deep
from engine.training.databases import TrainingDatabase
from engine.vision.features.networks import Convention
from liv_gui.panels.dialogs.job_dialog import JobDialog
from liv_gui.state import Galleries, Notices, Systems
from liv_gui.widgets.basics import CardFrame, button, column, fill, holder, label, named, row, set_tip
from liv_gui.widgets.file_dialogs import ask_for_directory, ask_to_open
from liv_gui.workers.worker import Worker

_INTRODUCTION = (
    "liv-deep makes the same PLDA decisions on the embedding of a pretrained network, which is not part of "
    "LIV Studio. It is downloaded once, checked against its checksum, and kept."
)
_RANGES = {
    Convention.SFACE: "0 to 255",
    Convention.ARCFACE: "−1 to 1",
    Convention.UNIT: "0 to 1",
    Convention.ADAFACE: "−1 to 1, BGR",
}
_LEARN_TIP = (
    "Learn the PLDA and the calibration that belong to these weights from the London faces if you have them, "
    "else from the sample faces."
)
_GALLERY_TIP = (
    "Only if its people agree: the model keeps statistics of their faces, also after you remove them."
)


class WeightsDialog(JobDialog):
    """If choosing `liv-deep` elsewhere opened this dialog, it closes once the system is calibrated."""

    def __init__(self, systems: Systems, galleries: Galleries, notices: Notices, parent: QWidget) -> None:
        super().__init__(notices, parent, "Weights for liv-deep")
        self._systems, self._status = systems, deep.Status(None, None)
        self._galleries, self._file = galleries, Path()
        self.name, self.facts = label(role="heading", wrap=True), label(role="muted", wrap=True)
        self.learn_button = button("Learn from public faces", self._learn, tip=_LEARN_TIP)
        self.gallery_button = button("From my gallery", partial(self._learn, "gallery"), tip=_GALLERY_TIP)
        self.database_button = button("From a database…", self._ask_for_database)
        self._learning = holder(row(self.learn_button, self.gallery_button, self.database_button, None))
        self.use_button = button("Use liv-deep", self._use, primary=True)
        self.range_buttons = {
            convention: button(text, partial(self._choose_with_convention, convention))
            for convention, text in _RANGES.items()
        }
        self.question = holder(row(label("It expects pixels from"), *self.range_buttons.values(), None))
        self.question.hide()
        present = CardFrame().add(self.name, self.facts, self._learning)
        fill(self.body, label(_INTRODUCTION, wrap=True), self._build_offer(), self._build_choice(), present)
        fill(self.body, self.banner, self.question, self.progress)
        fill(self.body, row(None, self.close_button, self.use_button))
        self._reader = Worker(self, self.show_failure)
        self.job.started.connect(self.question.hide)
        self.job.started.connect(self._enable)
        self.job.ended.connect(self._enable)
        self.job.finished.connect(self._changed)
        self._enable()

    def _build_offer(self) -> CardFrame:
        self.network = named(QComboBox(), "Network to download")
        for name, published in PUBLISHED.items():
            self.network.addItem(published.title + " (recommended)" * (name == RECOMMENDED), name)
        self.offer, self.checksum = label(wrap=True), label(role="caption", wrap=True)
        self.checksum.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.download_button = button("Download", self._download, icon="save", primary=True)
        self.download_button.setDefault(True)
        self.network.currentIndexChanged.connect(self._show_offer)
        self._show_offer()
        return CardFrame().add(
            row(self.network, None, self.download_button), column(self.offer, self.checksum, gap=4)
        )

    def _build_choice(self) -> QWidget:
        self.convention = named(QComboBox(), "Input range of an ONNX model")
        self.convention.addItem("Range: read from the network")
        for convention, text in _RANGES.items():
            self.convention.addItem(f"Range: {text}", convention.value)
        tip = "The pixel values that an ONNX model expects. The wrong range ruins its accuracy."
        set_tip(self.convention, tip)
        self.choose_button = button(
            "Choose a file…", self._ask_for_file, icon="file", tip="dlib's ResNet, or an ONNX face model"
        )
        return holder(row(label("Or one that you have", "muted"), None, self.convention, self.choose_button))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._reader.submit(deep.status, done=self._show_status)

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        if not self.job.running and (self._status.chosen is None or self._status.remedy is not None):
            self._systems.stop_awaiting()

    def show_failure(self, error: Exception) -> None:
        if isinstance(error, deep.UnclearConvention):
            self.present()
            self.banner.show_notice(str(error), "warning")
            self.question.show()
        else:
            super().show_failure(error)

    def _show_offer(self) -> None:
        *words, checksum = PUBLISHED[self.network.currentData()].facts
        self.offer.setText(" ".join(words))
        self.checksum.setText(checksum)

    def _download(self) -> None:
        self.job.start(deep.download_weights, PUBLISHED[self.network.currentData()])

    def _ask_for_file(self) -> None:
        ask_to_open(self, "Choose a face network", "Networks (*.onnx *.dat *.bz2)", self.choose)

    def choose(self, path: Path) -> None:
        self._file, convention = path, self.convention.currentData()
        self._choose_with_convention(Convention(convention) if convention else None)

    def _choose_with_convention(self, convention: Convention | None) -> None:
        self.job.start(deep.choose_weights, self._file, convention)

    def _learn(self, source: TrainingDatabase | str | None = None) -> None:
        self.job.start(deep.learn_weights_model, source, self._galleries.current.path)

    def _ask_for_database(self) -> None:
        ask_for_directory(
            self, "Choose a database to learn from", lambda path: self._learn(TrainingDatabase(path))
        )

    def _changed(self, status: deep.Status) -> None:
        self._reader.discard()
        self._show_status(status)
        self._systems.refresh()
        if self._systems.current == SYSTEM:
            self._systems.changed.emit()
        if self._systems.awaits_weights and status.calibrated:
            self.close()

    def _show_status(self, status: deep.Status) -> None:
        self._status = status
        if status.chosen is None:
            self.name.setText("No weights yet")
            self.facts.setText("liv-deep is unavailable until it has some.")
        else:
            self.name.setText(f"{status.chosen.name} ({status.chosen.weights.convention})")
            self.facts.setText(status.remedy or "\n".join(status.facts))
        if status.can_learn and not status.calibrated:
            advice = "Uncalibrated: its probabilities are overconfident until it has learned from some faces."
            self.banner.show_notice(advice, "warning")
        self._enable()

    def _enable(self) -> None:
        idle, status = not self.job.running, self._status
        for control in (self.network, self.download_button, self.choose_button, self.convention):
            control.setEnabled(idle)
        self._learning.setEnabled(idle and status.can_learn)
        self._learning.setVisible(status.can_learn)
        self.use_button.setEnabled(idle and status.chosen is not None and status.remedy is None)

    def _use(self) -> None:
        self._systems.choose(SYSTEM)
        self.close()
