"""Every model, shipped or the user's own, with its card."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from engine.files.locations import shipped_model
from engine.files.model_file import SUFFIX, read_model
from engine.systems import registry
from engine.training.catalogue import ModelSummary, delete_model, summarise_model, user_models
from engine.training.localiser import PARTS
from liv_gui.panels.models.card_view import CardView
from liv_gui.panels.models.using import ModelUser
from liv_gui.state import Notices, Systems, explain
from liv_gui.state.system_names import grouped
from liv_gui.state.systems import system_title
from liv_gui.widgets import theme, zoom
from liv_gui.widgets.basics import CardFrame, ElidedLabel, button, column, holder, icon_button, named, row
from liv_gui.widgets.control_state import Control, choice
from liv_gui.widgets.file_dialogs import ask_to_open, ask_to_save
from liv_gui.widgets.icons import icon
from liv_gui.widgets.system_list import system_dot
from liv_gui.workers.worker import Worker

_KIND = f"Models (*{SUFFIX})"
_NAME = Qt.ItemDataRole.UserRole


class Cards(QWidget):
    training_wanted = Signal(str, object)
    """The user wants to train a model. Carries its kind and the settings to start from."""

    def __init__(self, systems: Systems, notices: Notices, user: ModelUser) -> None:
        super().__init__()
        self._systems, self._notices, self._user = systems, notices, user
        self._name = registry.DEFAULT_SYSTEM
        self._opened: list[Path] = []
        self.model: ModelSummary | None = None
        self.reader, self._writer = Worker(self, self._show_error), Worker(self, notices.report)
        self.models = named(QListWidget(), "Models")
        self.models.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.models.currentItemChanged.connect(self._choose)
        opener = button(
            "Open a model file…", partial(ask_to_open, self, "Open a model", _KIND, self.open), icon="folder"
        )
        side = holder(column(self.models, opener, gap=6))
        zoom.sized(side.setFixedWidth, 250)
        self.surroundings = {"list": named(side, "List of models")}
        self.setLayout(row(side, self._build_card()))
        self._list()
        systems.listed.connect(self._list)
        systems.list_once()
        theme.follow(self, self._list)

    def _build_card(self) -> CardFrame:
        self._title, self.view = ElidedLabel(role="title"), CardView()
        self.copy_button = button("Save a copy…", self._ask_for_copy, icon="save")
        self.train_button = button("Train one like it", self._train, icon="models")
        self.use_button = button(
            "Use", self._use, icon="check", primary=True, tip="Use it on the other pages"
        )
        self.weights_button = button(
            "Get its weights…", lambda: self._systems.check(self._name), icon="save", primary=True
        )
        self.delete_button = icon_button("delete", "Delete this model", self._ask_to_delete)
        buttons = (
            self.delete_button,
            self.copy_button,
            self.train_button,
            self.use_button,
            self.weights_button,
        )
        return CardFrame().add(row((self._title, 1), *buttons), self.view)

    def open(self, path: Path) -> None:
        """Show the card of a model file from anywhere."""
        self._opened.append(path)
        self._name = str(path)
        self._list()

    def own_controls(self) -> dict[str, Control]:
        """A user's model is stored by its title, which unlike its path is the same on another computer."""

        def rows() -> list[int]:
            return [place for place in range(self.models.count()) if self.models.item(place).data(_NAME)]

        def keys() -> list[str]:
            return [system_title(self.models.item(place).data(_NAME)) for place in rows()]

        def current() -> int:
            return rows().index(self.models.currentRow()) if self.models.currentItem() else -1

        return {"model": choice(keys, current, lambda place: self.models.setCurrentRow(rows()[place]))}

    def _list(self) -> None:
        paths = [str(path) for path in dict.fromkeys([*user_models(), *self._opened])]
        with QSignalBlocker(self.models):
            self.models.clear()
            for heading, names in (
                ("Your own", paths),
                ("Finding faces", list(PARTS)),
                *grouped(registry.names()).items(),
            ):
                if names:
                    self._add_heading(heading)
                for name in names:
                    item = QListWidgetItem(
                        icon("live") if name in PARTS else system_dot(name), _title(name), self.models
                    )
                    item.setData(_NAME, name)
                    if name == self._name:
                        self.models.setCurrentItem(item)
        self._read()

    def _add_heading(self, text: str) -> None:
        item = QListWidgetItem(text, self.models)
        item.setFlags(Qt.ItemFlag.NoItemFlags)
        item.setFont(theme.zoomed_font(13, bold=True))
        item.setForeground(QColor(theme.colours().muted))

    def _choose(self, item: QListWidgetItem | None) -> None:
        if item is not None:
            self._name = item.data(_NAME)
            self._read()

    def _read(self) -> None:
        self._title.setText(_title(self._name))
        self.delete_button.setVisible(Path(self._name) in user_models())
        lacking = (choice := self._systems.find(self._name)) is not None and choice.lacks_weights
        self.weights_button.setVisible(lacking)
        self.use_button.setVisible(not lacking)
        self._take(None)
        self.reader.discard()
        self.reader.submit(_summarise, self._name, done=self._take)

    def _take(self, model: ModelSummary | None) -> None:
        self.model = model
        for control in (self.copy_button, self.train_button, self.use_button):
            control.setEnabled(model is not None)
        if model is not None:
            self.view.show_card(model)

    def _show_error(self, error: Exception) -> None:
        self.view.show_message(explain(error))

    def _use(self) -> None:
        if self.model is not None:
            if self.model.path in self._opened:
                self._systems.add_model(self.model.path)
            self._user.use(self.model.kind, self._name, self.model.path)

    def _train(self) -> None:
        if self.model is not None:
            self.training_wanted.emit(self.model.kind, self.model.settings)

    def _ask_to_delete(self) -> None:
        name = self._name
        delete = partial(self._writer.submit, delete_model, Path(name), done=lambda _: self._forget(name))
        self._notices.notify(f"Delete {_title(name)} for good?", "warning", ("Delete", delete))

    def _forget(self, name: str) -> None:
        self._opened = [path for path in self._opened if path != Path(name)]
        self._name = registry.DEFAULT_SYSTEM
        if self._systems.current == name:
            self._systems.choose(registry.DEFAULT_SYSTEM)
        self._list()
        self._systems.refresh()

    def _ask_for_copy(self) -> None:
        if self.model is not None:
            source = self.model.path
            ask_to_save(self, "Save a copy", _KIND, Path.home() / source.name, partial(self._copy, source))

    def _copy(self, source: Path, target: Path) -> None:
        self._writer.submit(
            lambda: read_model(source).save(target), done=lambda _: self._notices.notify(f"Saved {target}.")
        )


def _title(name: str) -> str:
    return PARTS[name].title if name in PARTS else system_title(name)


def _summarise(name: str) -> ModelSummary:
    if name in registry.names():
        registry.load_system(name)  # raises an error that explains why a system is unavailable
        return summarise_model(registry.model_path(name))
    return summarise_model(shipped_model(name) if name in PARTS else Path(name))
