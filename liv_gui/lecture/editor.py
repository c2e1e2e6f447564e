"""The list of a lecture's steps, in a small window that stays open beside the main one."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QDialog, QLineEdit, QListWidget, QPlainTextEdit, QPushButton, QWidget

from liv_gui.lecture.host import Host
from liv_gui.lecture.projection import showable_parts
from liv_gui.lecture.talk import Talk
from liv_gui.widgets import zoom
from liv_gui.widgets.basics import button, column, label, named, row
from liv_gui.widgets.control_state import name_of
from liv_gui.widgets.menu_button import add_switch, menu_button


class StepsDialog(QDialog):
    def __init__(
        self,
        parent: QWidget,
        host: Host,
        talk: Talk,
        save: Callable[[], object],
        present: Callable[[], object],
    ) -> None:
        super().__init__(parent)
        self._host, self._talk = host, talk
        self.setWindowTitle("Steps of the lecture")
        self.name = named(QLineEdit(placeholderText="The lecture's title"), "The lecture's title")
        self.steps = named(QListWidget(), "Steps")
        self.title = named(QLineEdit(), "Title")
        self.note = named(QPlainTextEdit(tabChangesFocus=True), "Note")
        self.note.setPlaceholderText("Shown above the page, and printed in the hand-out")
        zoom.sized(self.note.setMaximumHeight, 100)
        self.about_button = menu_button("Controls shown with the figure", None)
        self.about_button.menu().aboutToShow.connect(self._list_parts)
        self.add_button = button("Add this as a step", self.add, icon="add", tip="Keep what is on screen")
        self.replace_button = button("Replace", talk.replace_step, tip="Let this step show what is on screen")
        self.up_button = button("Earlier", partial(talk.move, -1))
        self.down_button = button("Later", partial(talk.move, 1))
        self.remove_button = button("Remove", talk.remove)
        self.save_button = button("Save", save, icon="save")
        self.present_button = button("Present", present, icon="fullscreen", primary=True)
        changes = self.up_button, self.down_button, self.replace_button, self.remove_button
        words = label("Title", "caption"), self.title, label("Note", "caption"), self.note
        ends = row(self.add_button, None, self.save_button, self.present_button, gap=6)
        parts = (
            self.name,
            (self.steps, 1),
            row(*changes, gap=6),
            column(*words, gap=2),
            self.about_button,
            ends,
        )
        self.setLayout(column(*parts, gap=8, margins=(14, 14, 14, 14)))
        for each in self.findChildren(QPushButton):
            each.setAutoDefault(False)
        self.resize(zoom.px(440), zoom.px(500))
        self.name.textEdited.connect(talk.rename)
        self.steps.currentRowChanged.connect(talk.go_to)
        self.steps.itemActivated.connect(lambda: talk.go_to(talk.index))
        self.title.returnPressed.connect(self.note.setFocus)
        for edited in (self.title.textEdited, self.note.textChanged):
            edited.connect(lambda: talk.describe(self.title.text(), self.note.toPlainText()))
        talk.changed.connect(self._follow)
        self._follow()

    def present(self) -> None:
        self.show()
        self.raise_()
        self.activateWindow()

    def add(self) -> None:
        self._talk.add()
        self.present()
        self.title.setFocus()
        self.title.selectAll()

    def _list_parts(self) -> None:
        menu, step, page = self.about_button.menu(), self._talk.step, self._host.page
        menu.clear()
        if step is None or page is None or step.page != self._host.page_key:
            menu.addAction("Show the step first").setEnabled(False)
            return
        for key, part in showable_parts(page).items():
            toggled = tuple(x for x in step.about if x != key) if key in step.about else (*step.about, key)
            add_switch(menu, name_of(key, part), key in step.about, partial(self._set_about, toggled))

    def _set_about(self, keys: tuple[str, ...], _on: bool) -> None:
        self._talk.set_about(keys)

    def _follow(self) -> None:
        talk, step = self._talk, self._talk.step
        titles = [f"{number}  {each.title}" for number, each in enumerate(talk.lecture.steps, 1)]
        with QSignalBlocker(self.steps), QSignalBlocker(self.note):
            if titles != [self.steps.item(place).text() for place in range(self.steps.count())]:
                self.steps.clear()
                self.steps.addItems(titles)
            self.steps.setCurrentRow(talk.index)
            if self.note.toPlainText() != (note := step.note if step else ""):
                self.note.setPlainText(note)
        for field, text in ((self.name, talk.lecture.title), (self.title, step.title if step else "")):
            if field.text() != text:
                field.setText(text)
        for part in (
            self.title,
            self.note,
            self.about_button,
            self.replace_button,
            self.remove_button,
            self.present_button,
        ):
            part.setEnabled(step is not None)
        self.up_button.setEnabled(talk.index > 0)
        self.down_button.setEnabled(talk.index < len(titles) - 1)
