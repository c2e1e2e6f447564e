"""The People page, which switches between the list, guided enrolment, reviewing files and clustering."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import QHBoxLayout, QWidget

from engine.files.media.images import subfolders
from engine.gallery import Sample
from engine.gallery.archive import SUFFIX as EXPORT_SUFFIX
from engine.gallery.store import SUFFIX as GALLERY_SUFFIX
from engine.progress import Progress
from engine.recognition.enrolment.files import (
    FolderReport,
    Gathered,
    enrol_folders,
    gather,
    store_samples,
)
from liv_gui.panels.page import Page
from liv_gui.panels.people.browser import Browser
from liv_gui.panels.people.clustering import ClusteringView
from liv_gui.panels.people.guided import Guided
from liv_gui.panels.people.listing import PeopleListing, read_listing
from liv_gui.panels.people.review import FolderSummary, Review, in_brief
from liv_gui.panels.people.transfers import Transfers
from liv_gui.state import Galleries, Localisers, Notices, Preferences, Sources, Systems
from liv_gui.widgets import zoom
from liv_gui.widgets.basics import (
    Segmented,
    button,
    fill,
    holder,
    label,
    named,
    page_layout,
    row,
    set_tip,
    stack,
)
from liv_gui.widgets.control_state import StatefulPart, keyed
from liv_gui.widgets.file_dialogs import ask_for_directory, ask_for_media
from liv_gui.widgets.gallery_button import GalleryButton
from liv_gui.widgets.menu_button import menu_button
from liv_gui.widgets.notices import EmptyState
from liv_gui.widgets.progress import JobProgress
from liv_gui.workers.jobs import ThreadJob
from liv_gui.workers.worker import Worker

_ROOMY_WIDTH = 1100  # the least width at which the bar shows its title and full button texts
UNDO_MINUTES = 10  # what was removed stays in the file for as long as it can be undone


class PeoplePage(Page):
    def __init__(
        self,
        sources: Sources,
        galleries: Galleries,
        systems: Systems,
        localisers: Localisers,
        preferences: Preferences,
        notices: Notices,
    ) -> None:
        super().__init__()
        self._sources, self._galleries, self._systems = sources, galleries, systems
        self._localisers, self._preferences, self._notices = localisers, preferences, notices
        self.listing = PeopleListing()
        self._gallery = galleries.current
        self._reader = Worker(self, notices.report)
        self.undo_timer = QTimer(self, singleShot=True, interval=UNDO_MINUTES * 60_000)
        self.undo_timer.timeout.connect(lambda: self._galleries.change(galleries.current.forget_undo))
        self.job = ThreadJob(self)
        self.job.finished.connect(self._take_files)
        self.job.failed.connect(notices.report)
        self.transfers = Transfers(self, galleries, notices)
        self._adding_to: str | None = None
        self._suggestion = ""
        self._build_views()
        layout = page_layout(self)
        self._top = named(holder(self._build_bar()), "Title and enrolment")
        layout.addWidget(self._top)
        for job in (self.job, self.transfers.job):
            job.started.connect(self._enable)
            job.ended.connect(galleries.changed)
            layout.addWidget(JobProgress(job))
        fill(layout, self.transfers.question, (self.views, 1))
        galleries.changed.connect(self._gallery_changed)

    def _build_views(self) -> None:
        self.empty = EmptyState(
            "people",
            "Nobody is enrolled yet",
            "Enrol a volunteer, with their consent. It takes about ten seconds before the camera. "
            "You can also drop pictures, a video or a folder here.",
        )
        self.empty.add_button("Enrol from the camera", self.enrol_from_source, primary=True, icon="camera")
        self.empty.add_button("Enrol from files…", self._ask_for_files, icon="picture")
        self.empty.add_button("Import…", self.transfers.ask_to_import, icon="file")
        self.browser = Browser(self._galleries, self._systems, self._localisers)
        self.browser.detail.camera_wanted.connect(self.enrol_from_source)
        self.browser.detail.files_wanted.connect(self._ask_for_files)
        self.browser.detail.export_wanted.connect(self.transfers.ask_to_export)
        self.guided = Guided(self._sources, self._galleries, self._localisers, self._notices)
        self.review = Review()
        self.summary = FolderSummary()
        self.guided.enrolment.enrolled.connect(self._show_enrolled)
        self.guided.refused.connect(self._review_again)
        self.review.confirmed.connect(self._store)
        self.summary.left_out.taken.connect(self._store_picked)
        for view in (self.guided, self.review, self.summary):
            view.left.connect(self._show_list)
        self.clustering = ClusteringView(self._galleries, self._systems, self._localisers, self._notices)
        self.views = stack(self.browser, self.empty, self.guided, self.review, self.summary, self.clustering)

    def _build_bar(self) -> QHBoxLayout:
        transfers = (
            ("Import people…", self.transfers.ask_to_import),
            ("Export everybody…", self.transfers.ask_to_export),
        )
        self.gallery_button = GalleryButton(self._galleries, self._preferences, *transfers)
        self.gallery_button.unsaved = self.unsaved
        self.undo_button = button(
            "Undo", lambda: self._galleries.change(self._galleries.current.undo), icon="undo"
        )
        QShortcut(QKeySequence.StandardKey.Undo, self).activated.connect(self.undo_button.click)
        self.files_button = menu_button(
            "Enrol from files",
            "picture",
            ("Pictures or a video of one person…", self._ask_for_files),
            ("A folder, or one folder per person…", self._ask_for_folder),
        )
        self.camera_button = button(
            "Enrol from the camera", self.enrol_from_source, icon="camera", primary=True
        )
        self.tabs = named(Segmented(["Enrolled", "Group photos"]), "View")
        keyed(self.tabs, "view", ("enrolled", "group_photos"))
        self.tabs.changed.connect(lambda index: self._show(self.clustering) if index else self._show_list())
        actions = self.undo_button, self.files_button, self.camera_button
        self._title = label("People", "title")
        for shrinking in (self.gallery_button, self.camera_button):
            zoom.sized(shrinking.setMinimumWidth, 130)
        return row(self._title, self.tabs, self.gallery_button, None, *actions, gap=8)

    def resizeEvent(self, event: QResizeEvent) -> None:
        roomy = self.width() >= zoom.px(_ROOMY_WIDTH)
        self._title.setVisible(roomy)
        self.files_button.setText("Enrol from files" if roomy else "From files")
        self.camera_button.setText("Enrol from the camera" if roomy else "From the camera")

    def shown(self) -> None:
        self._read()
        self._enable()
        self.guided.watch(self.views.currentWidget() is self.guided)

    def hidden(self) -> None:
        self.guided.watch(False)

    def escape(self) -> bool:
        return self.browser.detail.cancel_question()

    def unsaved(self) -> str:
        return self.browser.detail.editor.unsaved()

    @property
    def topic(self) -> str:
        return self.tabs.text

    def surroundings(self) -> dict[str, QWidget]:
        return {"top": self._top, **({"photos": self.clustering.bar} if self.tabs.index else {})}

    def remember(self) -> Callable[[], object]:
        restore_clustering, names = self.clustering.remember(), self.browser.detail.names

        def restore() -> None:
            restore_clustering()
            if names:
                self.browser.select(names[0])

        return restore

    def stateful_parts(self) -> list[StatefulPart]:
        """The tabs and the current view's controls. None of them changes a gallery."""
        return [
            self.tabs,
            self.clustering.lecture_controls() if self.tabs.index else self.browser.lecture_controls(),
        ]

    def open_files(self, paths: list[Path]) -> bool:
        if self._working:
            self._notices.notify("Other files are still being read. Wait for that, or cancel it.", "warning")
        elif self.views.currentWidget() is self.guided:
            self._sources.open(paths)
        elif self.views.currentWidget() is self.clustering:
            self.clustering.open_files(paths)
        elif paths[0].suffix == GALLERY_SUFFIX:
            self.gallery_button.use(paths[0])
        elif paths[0].suffix == EXPORT_SUFFIX:
            self.transfers.import_file(paths[0])
        else:
            self.enrol_from_files(paths)
        return True

    def enrol_from_source(self, person: str | None = None) -> None:
        """Start a guided enrolment of somebody new, or of more samples for `person`."""
        self._show(self.guided)
        self.guided.begin(person)

    def enrol_from_files(self, paths: Sequence[Path], person: str | None = None) -> None:
        """Read one person's files for review. Without `person`, a folder of people's folders is enrolled."""
        gallery = self._galleries.current
        self._adding_to, self._suggestion = person, paths[0].stem if len(paths) == 1 else ""

        def read(progress: Progress) -> Gathered | FolderReport:
            if person is None and len(paths) == 1 and paths[0].is_dir() and subfolders(paths[0]):
                return enrol_folders(gallery, paths[0], self._localisers.load(), progress=progress)
            return gather(paths, self._localisers.load(), progress)

        self._show_list()
        self.job.start(read)

    def _ask_for_files(self, person: str | None = None) -> None:
        ask_for_media(
            self, "Pictures or a video of one person", lambda paths: self.enrol_from_files(paths, person)
        )

    def _ask_for_folder(self) -> None:
        ask_for_directory(
            self,
            "One person's folder, or a folder of people's folders",
            lambda path: self.enrol_from_files([path]),
        )

    def _take_files(self, outcome: Gathered | FolderReport) -> None:
        if outcome.remarks:
            self._notices.notify(in_brief(outcome.remarks))
        if isinstance(outcome, FolderReport):
            self._show(self.summary)
            self.summary.begin(outcome)
        else:
            self._show(self.review)
            self.review.begin(outcome, self._adding_to, self._suggestion)

    def _store(self, samples: list[Sample]) -> None:
        name, adding = self.review.name.text, self.review.name.adding
        refused = partial(self._review_again, name, adding, samples)
        self._show_list()
        self._galleries.enrol(
            name, lambda: samples, adding, lambda _: self.browser.select_next(name), refused
        )

    def _show_enrolled(self, name: str) -> None:
        self.browser.select_next(name)
        self._show_list()

    def _review_again(self, name: str, adding: bool, samples: list[Sample], error: Exception) -> None:
        """Return samples that could not be stored to the review, to try again with another name or later."""
        self._show(self.review)
        self.review.begin(Gathered(samples), name if adding else None, name)
        self._notices.report(error)

    def _store_picked(self, name: str, samples: list[Sample]) -> None:
        store = partial(store_samples, self._galleries.current, name, samples, add=True)
        self._galleries.change(store, lambda ids: self.summary.count(name, len(ids)))

    def _gallery_changed(self) -> None:
        if self._galleries.current is not self._gallery:
            self._gallery = self._galleries.current
            self._reader.discard()
            self.job.cancel()
            self.transfers.job.cancel()
            self.transfers.question.hide()  # it asked about names in the previous gallery
            self._take_listing(PeopleListing())
        self._read()
        self._enable()

    def _read(self) -> None:
        self._reader.submit(read_listing, self._galleries.current, self.listing, done=self._take_listing)

    def _take_listing(self, listing: PeopleListing) -> None:
        if listing is self.listing:
            return
        self.listing = listing
        self.browser.show_listing(listing)
        self.clustering.show_listing(listing)
        for field in (self.guided.name, self.review.name):
            field.taken = listing.name_keys
        if listing.undo_label is not None:
            self.undo_timer.start()
        if self.views.currentWidget() in (self.browser, self.empty):
            self._show_list()

    @property
    def _working(self) -> bool:
        return self.job.running or self.transfers.job.running

    def _show_list(self) -> None:
        self._show(self.browser if self.listing.people or self.listing.gallery is None else self.empty)

    def _show(self, view: QWidget) -> None:
        if self.views.currentWidget() is self.guided and view is not self.guided:
            self.guided.watch(False)
        self.tabs.set_index(view is self.clustering)
        self.views.setCurrentWidget(view)
        self._enable()

    def _enable(self) -> None:
        idle = not self._working and self.views.currentWidget() in (self.browser, self.empty, self.clustering)
        for control in (self.tabs, self.gallery_button, self.files_button, self.camera_button):
            control.setEnabled(idle)
        self.views.setEnabled(not self._working)
        step = self.listing.undo_label
        self.undo_button.setEnabled(idle and step is not None)
        lapse = f"Undo lapses {UNDO_MINUTES} minutes after the last change, and when the gallery is closed."
        set_tip(self.undo_button, lapse if step is None else f"Undo: {step} (Ctrl+Z)\n{lapse}")
