"""The button, with its menu, by which the user chooses a subject's pictures."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QDragEnterEvent, QDropEvent, QIcon, QPixmap
from PySide6.QtWidgets import QInputDialog, QMenu, QWidget

from engine.files.databases import london
from engine.files.databases.samples import DEV_PEOPLE
from engine.gallery import Person
from liv_gui.panels.decompose.face_state import subject_control
from liv_gui.panels.decompose.subject import Subject
from liv_gui.panels.sample_people import sample_name, why_missing
from liv_gui.state import Galleries, Notices
from liv_gui.widgets import icons, zoom
from liv_gui.widgets.basics import button, elided, icon_button, label, plain_caption, row, show_dialog
from liv_gui.widgets.control_state import Control
from liv_gui.widgets.file_dialogs import ask_for_media, dropped_paths
from liv_gui.widgets.frame_view import to_qimage
from liv_gui.widgets.menu_button import add_entry
from liv_gui.workers.worker import Worker


class SubjectBar(QWidget):
    def __init__(self, galleries: Galleries, notices: Notices, subject: Subject, title: str) -> None:
        super().__init__()
        self._galleries, self._notices = galleries, notices
        self._subject, self._other = subject, subject.after
        self.setAccessibleName(title)
        self._shown_state: object = None
        self._lister = Worker(self, notices.report)
        self.menu = QMenu(self)
        self.menu.aboutToShow.connect(self.fill_menu)
        self.button = button("", tip="Choose whose face this is. Pictures can be dropped here too.")
        self.button.setProperty("role", "menu")
        self.button.setMenu(self.menu)
        zoom.sized(self.button.setIconSize, 26, 20)
        zoom.sized(self.button.setMinimumWidth, 100)
        self.next_button = icon_button("next", "Show this person's next picture", lambda: subject.step(1))
        self.add_button = icon_button(
            "add", "Keep this frame as another picture of the person", subject.add_frame
        )
        self.hold_button = icon_button("snapshot", "Hold this frame", subject.hold_frame)
        buttons = row(self.button, self.next_button, self.hold_button, self.add_button, gap=2)
        self.setLayout(row(label(title, "muted"), buttons, gap=7))
        self.setAcceptDrops(True)
        subject.changed.connect(self._show_selection)
        self._show_selection()

    def ask_for_pictures(self, *, add: bool = False) -> None:
        ask_for_media(self, "Pictures of one person", lambda paths: self._subject.open_files(paths, add=add))

    def borrow(self) -> None:
        """Give face B the pictures of A, without the one on show, since some views enrol all of B's."""
        if self._other is not None:
            self._subject.select(self._other.selection.others())

    def own_control(self) -> Control:
        return subject_control(self._subject, self._galleries)

    def fill_menu(self) -> None:
        subject, has_frame = self._subject, self._subject.frame_with_face is not None

        def offer(icon: str, text: str, act: Callable[[], object], enabled: bool = True) -> None:
            add_entry(self.menu, text, act, icon).setEnabled(enabled)

        self.menu.clear()
        offer("live", "Follow the source", subject.follow_source)
        offer("snapshot", "Hold the source's frame", subject.hold_frame, has_frame)
        offer("picture", "Open pictures…", self.ask_for_pictures)
        offer("people", "An enrolled person…", self._list_people)
        if self._other is not None:
            offer("next", "Another picture of face A", self.borrow, len(self._other.selection.stored) > 1)
        for title, people in (("Sample faces", DEV_PEOPLE), ("London faces", london.people())):
            samples = self.menu.addMenu(icons.icon("folder"), title)
            samples.setEnabled(not why_missing(people[-1]))
            for person in people:
                add_entry(samples, sample_name(person), partial(subject.open_sample, person))
        self.menu.addSeparator()
        offer("add", "Add the source's frame", subject.add_frame, has_frame)
        offer("add", "Add pictures…", lambda: self.ask_for_pictures(add=True))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(dropped_paths(event)))

    def dropEvent(self, event: QDropEvent) -> None:
        self._subject.open_files(dropped_paths(event))
        event.acceptProposedAction()

    def _list_people(self) -> None:
        self._lister.submit(self._galleries.current.people, done=self._ask_for_person)

    def _ask_for_person(self, people: list[Person]) -> None:
        if not people:
            self._notices.notify("Nobody is enrolled yet. Enrol somebody on the Live or the People page.")
            return
        dialog = QInputDialog(self)
        dialog.setWindowTitle("An enrolled person")
        dialog.setLabelText("Show the stored pictures of")
        dialog.setOption(QInputDialog.InputDialogOption.UseListViewForComboBoxItems)
        dialog.setComboBoxItems([person.name for person in people])
        show_dialog(dialog, lambda: self._subject.open_person(dialog.textValue()))

    def _show_selection(self) -> None:
        chosen = self._subject.selection
        count = len(chosen.stored)
        state = (chosen.live, chosen.frame is not None, chosen.stored, chosen.index)
        if state == self._shown_state:
            return
        self._shown_state = state
        if chosen.live:
            name, suffix, icon = "The source", f" + {count}" if count else "", icons.icon("live")
        elif count:
            name, suffix = chosen.name, f" ({chosen.index + 1}/{count})" if count > 1 else ""
            icon = QIcon(QPixmap.fromImage(to_qimage(chosen.stored[chosen.index].image)))
        else:
            name, suffix, icon = "Choose…", "", icons.icon("picture")
        space = zoom.px(130) - self.button.fontMetrics().horizontalAdvance(suffix)
        self.button.setText(plain_caption(" " + elided(self.button, name, space) + suffix))
        self.button.setIcon(icon)
        self.next_button.setVisible(count > 1 and not chosen.live)
        for live_button in (self.hold_button, self.add_button):
            live_button.setVisible(chosen.frame is not None)
