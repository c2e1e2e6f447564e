"""Training a model in a child process, then saving and using it."""

import itertools
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QScrollArea, QWidget

from engine.errors import LivError
from engine.evaluation.running.held_out import Tested, train_and_test_part, train_and_test_system
from engine.files.model_file import ModelFile
from engine.progress import ProgressStep
from engine.systems import registry
from engine.training.catalogue import make_settings, settings_class, user_model_path
from engine.training.localiser import PARTS
from liv_gui.panels.models.curve import LikelihoodCurve
from liv_gui.panels.models.data_form import DataForm
from liv_gui.panels.models.outcome import HeldOutErrors
from liv_gui.panels.models.settings_form import SettingsForm
from liv_gui.panels.models.using import ModelUser
from liv_gui.state import Notices, Systems, explain
from liv_gui.widgets import zoom
from liv_gui.widgets.basics import CardFrame, button, column, holder, label, named, row, stack
from liv_gui.widgets.control_state import keyed
from liv_gui.widgets.icons import icon
from liv_gui.widgets.notices import Banner, EmptyState
from liv_gui.widgets.progress import JobProgress
from liv_gui.widgets.questions import ask_before_losing
from liv_gui.widgets.system_list import system_dot
from liv_gui.workers.jobs import ProcessJob
from liv_gui.workers.worker import Worker

FIRST_KIND = "liv-plda"
_READY = "Train a model of your own", "Choose what to train and on which data, then press Train."
_NO_CURVE = "The log-likelihood is drawn here for the models that are learned by EM."


class Training(QWidget):
    saved = Signal(object)
    """A model was saved. Carries the path of its file."""

    def __init__(self, systems: Systems, notices: Notices, user: ModelUser) -> None:
        super().__init__()
        self._systems, self._notices, self._user = systems, notices, user
        self.model: ModelFile | None = None
        self._saved_as: Path | None = None
        self.job = ProcessJob(self)
        self._saver = Worker(self, self._show_error)
        self.setLayout(row(self._build_form(), self._build_outcome()))
        self.job.progressed.connect(self._advance)
        self.job.finished.connect(self._take)
        self.job.failed.connect(partial(self._fail, "Training failed"))
        self.job.cancelled.connect(
            partial(self._show_message, "Training was cancelled", "Nothing was saved.")
        )
        self.job.ended.connect(self._enable)
        self.choose(FIRST_KIND, {})

    def _build_form(self) -> CardFrame:
        self.kind = keyed(named(QComboBox(), "What to train"), "kind")
        self.kind.setMaxVisibleItems(18)
        for name in registry.names():
            self.kind.addItem(system_dot(name), name, name)
        for name, part in PARTS.items():
            self.kind.addItem(icon("live"), part.title, name)
        self.kind.currentIndexChanged.connect(lambda: self._show_kind({}))
        self._summary = label(role="muted", wrap=True)
        self.data, self.settings = DataForm(), SettingsForm()
        scroller = QScrollArea()
        self._form = holder(
            column(self._summary, self.data, label("Settings", "heading"), self.settings, None)
        )
        self._form.setContentsMargins(0, 0, 4, 0)
        scroller.setWidget(self._form)
        scroller.setWidgetResizable(True)
        scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.defaults_button = button("Default settings", lambda: self._show_kind({}))
        self.train_button = button("Train", self._ask_to_train, icon="play", primary=True)
        card = CardFrame()
        zoom.sized(card.setFixedWidth, 390)
        return card.add(self.kind, scroller, row(self.defaults_button, None, self.train_button))

    def _build_outcome(self) -> CardFrame:
        self.message, self.curve = EmptyState("models", *_READY), LikelihoodCurve()
        self.message.setProperty("role", None)
        self._stage = stack(self.message, self.curve)
        self.progress, self.problem, self.facts = JobProgress(self.job), Banner(), label(wrap=True)
        self.name = named(QLineEdit(), "The model's name")
        self.name.returnPressed.connect(self._save)
        self.save_button = button("Save", self._save, icon="save", tip="Keep it among your models")
        self.use_button = button("Save and use", partial(self._save, use=True), icon="check", primary=True)
        self.errors = HeldOutErrors()
        self._result = holder(
            column(self.errors, self.facts, row(label("Name"), self.name, self.save_button, self.use_button))
        )
        self._result.hide()
        return CardFrame().add((self._stage, 1), self.problem, self.progress, self._result)

    def choose(self, kind: str, settings: Mapping[str, Any]) -> None:
        if not self.job.running:
            self.kind.setCurrentIndex(max(self.kind.findData(kind), 0))
            self._show_kind(settings)

    def _show_kind(self, settings: Mapping[str, Any]) -> None:
        kind = self.kind.currentData()
        self._summary.setText(PARTS[kind].summary if kind in PARTS else registry.scorer_class(kind).summary)
        self.data.ask_for(system=kind not in PARTS)
        self.settings.show_settings(settings_class(kind), settings)

    def unsaved(self) -> str:
        if self.model is None or self._saved_as is not None:
            return ""
        return f"The {self.model.kind} model that you have trained is not saved."

    def _ask_to_train(self) -> None:
        ask_before_losing(self, self.unsaved(), ("Train another in its place", self._train))

    def _train(self) -> None:
        kind = self.kind.currentData()
        self.problem.clear()
        choice = self._systems.find(kind)
        if choice is not None and choice.lacks_weights and not self._systems.check(kind):
            return
        try:
            settings = make_settings(kind, self.settings.values)
            if kind in PARTS:
                self.job.start(train_and_test_part, kind, self.data.chosen_annotations(), settings)
            else:
                self.job.start(
                    train_and_test_system, kind, self.data.chosen_database(settings.seed), settings
                )
        except LivError as error:
            self._show_error(error)
            return
        self.curve.begin(kind)
        self._show_message(f"Training {self.kind.currentText()}…", _NO_CURVE)
        self._enable()

    def _enable(self) -> None:
        for control in (self.kind, self._form, self.defaults_button, self.train_button):
            control.setEnabled(not self.job.running)
        self._result.setVisible(self.model is not None and not self.job.running)

    def _show_message(self, title: str, text: str) -> None:
        self.message.set_text(title, text)
        self._stage.setCurrentWidget(self.message)

    def _fail(self, title: str, error: Exception) -> None:
        self._show_message(title, explain(error))
        if not self.isVisible():
            self._notices.notify(f"{title}. {self.message.text.text()}", "error")

    def _show_error(self, error: Exception) -> None:
        self.problem.show_notice(explain(error), "error")

    def _advance(self, step: ProgressStep) -> None:
        self.curve.add(step)
        if self.curve.stages:
            self._stage.setCurrentWidget(self.curve)

    def _take(self, tested: Tested) -> None:
        model = tested.model
        self.errors.show_test(tested)
        self.model, self._saved_as = model, None
        self.message.set_text("Training has finished", model.card.summary)
        self.facts.setText(" ".join([*model.card.data, *(f"{k}: {v}." for k, v in tested.figures.items())]))
        names = (f"my-{model.kind}" + (f"-{n}" if n > 1 else "") for n in itertools.count(1))
        self.name.setText(next(name for name in names if not user_model_path(name).exists()))
        if not self.isVisible():
            self._notices.notify("Training has finished. Save the model on the Models page.")

    def _save(self, *, use: bool = False, replace: bool = False) -> None:
        self.problem.clear()
        model = self.model
        try:
            path = user_model_path(self.name.text())
        except LivError as error:
            self._show_error(error)
            return
        if path.exists() and path != self._saved_as and not replace:
            again = ("Replace it", partial(self._save, use=use, replace=True))
            self.problem.show_notice(f"You already have a model called {path.stem}.", "warning", again)
        elif model is not None:
            self._saver.submit(model.save, path, done=lambda _: self._announce(model.kind, path, use))

    def _announce(self, kind: str, path: Path, use: bool) -> None:
        self._saved_as = path
        self._systems.add_model(path)
        self.saved.emit(path)
        if use:
            self._user.use(kind, str(path), path)
        else:
            self._notices.notify(f"Saved {path}.")
