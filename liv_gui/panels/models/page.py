"""The Models page."""

from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QWidget

from engine.files.model_file import SUFFIX
from liv_gui.panels.models.cards import Cards
from liv_gui.panels.models.modes import Modes
from liv_gui.panels.models.replay import FitReplay
from liv_gui.panels.models.training import Training
from liv_gui.panels.models.using import ModelUser
from liv_gui.panels.page import Page
from liv_gui.state import Localisers, Notices, Systems
from liv_gui.widgets.basics import Segmented, fill, holder, label, named, page_layout, row, stack
from liv_gui.widgets.control_state import StatefulPart, keyed
from liv_gui.workers.feed import Feed
from liv_gui.workers.worker import Worker

_VIEWS = {
    "Cards": "What each model is, what it was trained on, and how well it does",
    "Train": "Train a system, the detector or the shape model on your own data",
    "Shape modes": "The ways in which the shape model lets a face vary",
    "Replay a fit": "Watch the landmarks settle on a face",
}


class ModelsPage(Page):
    def __init__(self, feed: Feed, systems: Systems, localisers: Localisers, notices: Notices) -> None:
        super().__init__()
        self._feed, self._systems, self._localisers, self._notices = feed, systems, localisers, notices
        self._user = ModelUser(self, systems, localisers, notices)
        self.cards, self.modes = Cards(systems, notices, self._user), Modes()
        self._views = stack(self.cards, self.modes)
        self.tabs = named(Segmented(list(_VIEWS), list(_VIEWS.values())), "View")
        keyed(self.tabs, "view", ("cards", "train", "shape_modes", "replay"))
        self.tabs.changed.connect(self._switch)
        layout = page_layout(self)
        self._top = named(holder(row(label("Models", "title"), self.tabs, None, gap=18)), "Title and views")
        fill(layout, self._top, (self._views, 1))
        self._worker = Worker(self, notices.report)
        self.cards.training_wanted.connect(self._prepare_training)
        localisers.changed.connect(self._load_modes)

    @cached_property
    def training(self) -> Training:
        """The training view. Like `replay`, it is slow to build, so it is built on first use."""
        self._views.addWidget(training := Training(self._systems, self._notices, self._user))
        training.saved.connect(self.cards.open)
        return training

    @cached_property
    def replay(self) -> FitReplay:
        self._views.addWidget(replay := FitReplay(self._feed, self._localisers))
        self._localisers.changed.connect(replay.refit)
        return replay

    def unsaved(self) -> str:
        if (training := self.findChild(Training)) is None:
            return ""
        return "A model is still being trained." if training.job.running else training.unsaved()

    @property
    def busy(self) -> bool:
        """Whether a worker is busy. Training does not count, since it goes on in the background."""
        return any(worker.busy for worker in self.findChildren(Worker))

    def stateful_parts(self) -> list[StatefulPart]:
        view = self._views.currentWidget()
        locked = isinstance(view, Training) and view.job.running
        return [self.tabs] if view is None or locked else [self.tabs, view]

    @property
    def topic(self) -> str:
        return self.tabs.text

    def surroundings(self) -> dict[str, QWidget]:
        view = self._views.currentWidget()
        return {"top": self._top, **(view.surroundings if isinstance(view, Cards | FitReplay) else {})}

    def remember(self) -> Callable[[], object]:
        return self.replay.remember()

    def load_ahead(self, values: Mapping[str, Any]) -> list[Callable[[], object]]:
        return [self.replay.load_ahead] if "picture" in values else []

    def open_files(self, paths: list[Path]) -> bool:
        path, view = paths[0], self._views.currentWidget()
        if path.suffix == SUFFIX:
            self.cards.open(path)
            self._show("Cards")
        elif isinstance(view, Training) and path.is_dir():
            view.data.folder.set_path(path)
        elif isinstance(view, FitReplay):
            view.open(path)
        else:
            return False
        return True

    def _show(self, title: str) -> None:
        self.tabs.set_index(list(_VIEWS).index(title))

    def _switch(self, index: int) -> None:
        view = getattr(self, ("cards", "training", "modes", "replay")[index])
        self._views.setCurrentWidget(view)
        self._load_modes()
        if isinstance(view, FitReplay):
            view.begin()

    def _load_modes(self) -> None:
        if self._views.currentWidget() is self.modes:
            self._worker.submit(lambda: self._localisers.load().shape_model.space, done=self.modes.show_space)

    def _prepare_training(self, kind: str, settings: Mapping[str, Any]) -> None:
        self.training.choose(kind, settings)
        self._show("Train")
