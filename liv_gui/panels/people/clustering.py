"""The view that clusters unlabelled photos into people, and enrols a cluster with one click."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from engine.errors import InputError
from engine.files.databases.samples import (
    DEV_PEOPLE,
    NOT_INSTALLED,
    sample_folder,
    sample_pictures,
    samples_installed,
)
from engine.gallery import Sample
from engine.gallery.values import name_key
from engine.progress import Progress
from engine.recognition.clustering.album import Album
from engine.recognition.clustering.partition import Clustering
from engine.systems.registry import load_system
from liv_gui.panels.people.cluster_cards import ClusterCard, CountCard, NewClusterTarget
from liv_gui.panels.people.listing import PeopleListing
from liv_gui.panels.people.review import LeftOutCard, in_brief
from liv_gui.state import Galleries, Localisers, Notices, Systems
from liv_gui.widgets import zoom
from liv_gui.widgets.basics import ElidedLabel, button, column, holder, named, row, stack
from liv_gui.widgets.control_state import Control
from liv_gui.widgets.file_dialogs import ask_for_directory, ask_for_media
from liv_gui.widgets.notices import EmptyState
from liv_gui.widgets.progress import JobProgress
from liv_gui.widgets.system_chooser import SystemChooser
from liv_gui.wording import counted
from liv_gui.workers.jobs import ThreadJob

_CARDS_AT_ONCE = 30  # building hundreds would stall the window
_INVITATION = (
    "Which of these show the same person?",
    "Drop unlabelled photos or folders here. The model finds their most probable partition into people, and "
    "how many people there are. Nothing is stored until you enrol a group.",
)


class _Cluster(NamedTuple):
    samples: list[Sample]
    certainty: float | None
    """The posterior probability of exactly this cluster, or None once the user has edited it."""


class ClusteringView(QWidget):
    def __init__(
        self, galleries: Galleries, systems: Systems, localisers: Localisers, notices: Notices
    ) -> None:
        super().__init__()
        self._galleries, self._localisers, self._notices = galleries, localisers, notices
        self.album = Album()
        self.cards: list[ClusterCard] = []
        self._first_sample_ids: dict[tuple[Sample, ...], int] = {}
        """The gallery's id for the first sample of each cluster that was enrolled."""
        self._paths: list[Path] = []
        self._listing = PeopleListing()
        self.job = ThreadJob(self)
        self.job.finished.connect(lambda outcome: self._finish(*outcome))
        self.job.failed.connect(notices.report)
        self.system = SystemChooser(systems)
        self.system.chosen.connect(lambda _: self._cluster(self.album))
        systems.changed.connect(lambda: self.system.set_name(systems.current))
        self.summary = ElidedLabel(role="muted")
        self.clear_button = button("Clear", lambda: self._take(Album()), icon="close")
        self._adders = (
            button("Add photos…", self._ask_for_photos, icon="picture"),
            button("Add a folder…", self._ask_for_folder, icon="folder"),
        )
        self.bar = holder(row(*self._adders, self.clear_button, (self.summary, 1), self.system))
        self.setLayout(
            column(named(self.bar, "Photos and system"), JobProgress(self.job), (self._build_body(), 1))
        )
        self.job.started.connect(self._enable)
        self.job.ended.connect(self._enable)
        self._take(self.album)

    def _build_body(self) -> QWidget:
        self.empty = EmptyState("people", *_INVITATION)
        self.empty.add_button("Add photos…", self._ask_for_photos, primary=True, icon="picture")
        self.more_button = button("Show more groups", self._show_more)
        self._card_column = column(gap=8)
        sheet = holder(column(self._card_column, self.more_button, None))
        self.new_group = NewClusterTarget()
        self.new_group.dropped.connect(lambda source: self._move(source, None))
        scroller = QScrollArea(widgetResizable=True)
        scroller.setFrameShape(QFrame.Shape.NoFrame)
        scroller.setAccessibleName("Groups")
        scroller.setWidget(sheet)
        self._cluster_area = stack(self.empty, holder(column(scroller, self.new_group, gap=8)))
        self.how_many, self.left_out = CountCard(), LeftOutCard()
        self._side = holder(column((self.how_many, 1), self.left_out))
        zoom.sized(self._side.setFixedWidth, 300)
        zoom.sized(self.left_out.setMinimumHeight, 190)
        self._body = holder(row(self._cluster_area, self._side))
        return self._body

    def open_files(self, paths: Sequence[Path]) -> None:
        if self.job.running:
            self._notices.notify(
                "Other photos are still being grouped. Wait for that, or cancel it.", "warning"
            )
        else:
            self._cluster(self.album, paths)
            self._paths += [path.absolute() for path in paths]

    def lecture_controls(self) -> dict[str, Control]:
        def write(stored_paths: Sequence[Path]) -> str:
            paths, remark = [Path(path) for path in stored_paths], ""
            if self.job.running:
                raise InputError("Other photos are still being grouped.")
            if lost := [path.name for path in paths if not path.exists()]:
                if not samples_installed():
                    raise InputError(f"{lost[0]} is missing. {NOT_INSTALLED}")
                paths = [
                    path for each in DEV_PEOPLE[:4] for path in sample_pictures(sample_folder(), each)[:3]
                ]
                remark = f"{lost[0]} is missing, so sample faces stand in."
            if paths != self._paths:
                self._take(Album())
                self.open_files(paths)
            return remark

        photos = Control(lambda: [*self._paths], write, resets=False)
        return {"system": self.system.own_control(), "photos": photos}

    def remember(self) -> Callable[[], object]:
        paths, shown = [*self._paths], (self.album, self._clusters, self._clustering, self._system_label)

        def restore() -> None:
            if self._paths != paths:
                self.job.cancel()
                self._show(*shown)
                self._paths = paths

        return restore

    def show_listing(self, listing: PeopleListing) -> None:
        """Follow the gallery, so that an enrolment which was undone can be made again."""
        if listing.gallery is not self._listing.gallery:
            self._first_sample_ids.clear()
        self._listing = listing
        if self.cards:
            owners = {record.id: name for name, records in listing.records.items() for record in records}
            for card in self.cards:
                card.mark_enrolled(owners.get(self._first_sample_ids.get(tuple(card.samples), -1)))

    def _ask_for_photos(self) -> None:
        ask_for_media(self, "Photos to group", self.open_files)

    def _ask_for_folder(self) -> None:
        ask_for_directory(self, "A folder of photos to group", lambda folder: self.open_files([folder]))

    def _cluster(self, album: Album, paths: Sequence[Path] = ()) -> None:
        name = self.system.name

        def work(progress: Progress) -> tuple[Album, Clustering, str]:
            system = load_system(name)
            grown = album.adding(paths, self._localisers.load(), progress) if paths else album
            caveat = "" if system.calibrated else ", which is uncalibrated"
            return grown, grown.clustered(system, progress), f"{system.name}{caveat}"

        if album.photos or paths:
            self.job.start(work)
        else:
            self._take(album)

    def _finish(self, album: Album, clustering: Clustering, system: str) -> None:
        if album.remarks:
            self._notices.notify(in_brief(album.remarks))
        self._take(replace(album, remarks=()), clustering, system)

    def _take(self, album: Album, clustering: Clustering | None = None, system: str = "") -> None:
        samples = list(album.photos.values())
        clusters = zip(clustering.groups, clustering.certainties, strict=True) if clustering else ()
        self._show(
            album,
            [_Cluster([samples[n] for n in group], certainty) for group, certainty in clusters],
            clustering,
            system,
        )

    def _show(self, album: Album, groups: list[_Cluster], clustering: Clustering | None, system: str) -> None:
        self.album, self._clusters, self._clustering, self._system_label = album, groups, clustering, system
        if not album.photos:
            self._paths = []
        for card in self.cards:
            card.hide()
            card.deleteLater()
        self.cards = []
        self.summary.clear()
        if clustering is not None and groups:
            self.how_many.show_clustering(clustering)
            self._summarise()
        faceless = ("No face was found", "Drop photos in which a face is seen from the front.")
        self.empty.set_text(*faceless if album.left_out else _INVITATION)
        self._cluster_area.setCurrentIndex(1 if album.photos else 0)
        self.how_many.setVisible(bool(album.photos))
        self.left_out.show_files([("", left) for left in album.left_out])
        self._side.setVisible(bool(album.photos or album.left_out))
        self._show_more()
        self._enable()

    def _show_more(self) -> None:
        shown = self._clusters[len(self.cards) :][:_CARDS_AT_ONCE]
        for group, name in zip(shown, self._free_names(), strict=False):
            self._add_card(len(self.cards), name, group)
        self.more_button.setVisible(len(self.cards) < len(self._clusters))
        self.show_listing(self._listing)

    def _add_card(self, place: int, name: str, group: _Cluster) -> None:
        card = ClusterCard(name, *group)
        card.enrol_wanted.connect(partial(self._enrol, card))
        card.portraits.delete_pressed.connect(partial(self._leave_out, card))
        card.split_wanted.connect(partial(self._move, card, None))
        card.dropped.connect(lambda source: self._move(source, card))
        self._card_column.insertWidget(place, card)
        self.cards.insert(place, card)

    def _move(self, source: ClusterCard, target: ClusterCard | None) -> None:
        """Move the selected photos to `target`, or if that is None, to a new cluster below `source`."""
        moved, place = source.portraits.selected_keys, self.cards.index(source)
        staying = [sample for sample in source.samples if sample not in moved]
        if not moved or target is source or (target is None and not staying):
            return
        groups = self._clusters = [*self._clusters]
        if target is None:
            groups.insert(place + 1, _Cluster(moved, None))
            self._add_card(place + 1, next(self._free_names()), groups[place + 1])
        else:
            groups[self.cards.index(target)] = grown = _Cluster([*target.samples, *moved], None)
            target.show_samples(*grown)
        groups[place] = _Cluster(staying, None)
        source.show_samples(staying, None)
        if not staying:
            del groups[place], self.cards[place]
            source.hide()
            source.deleteLater()
        self._summarise()

    def _summarise(self) -> None:
        counts = f"{counted(len(self.album.photos), 'photo')} in {counted(len(self._clusters), 'group')}"
        changed = any(group.certainty is None for group in self._clusters)
        self.summary.setText(f"{counts}, by {self._system_label}{' and by you' * changed}")

    def _free_names(self) -> Iterator[str]:
        taken = self._listing.name_keys | {name_key(card.name.text()) for card in self.cards}
        return (name for number in count(1) if name_key(name := f"Person {number}") not in taken)

    def _leave_out(self, card: ClusterCard) -> None:
        if chosen := card.portraits.selected_keys:
            self._cluster(self.album.without(chosen))

    def _enrol(self, card: ClusterCard) -> None:
        name, samples = card.name.text().strip(), tuple(card.samples)
        if name_key(name) in self._listing.name_keys:
            offer = ("Add to them", partial(self._store, name, samples, add=True))
            self._notices.notify(
                f"{name} is already enrolled. Choose another name, or add these photos.", "warning", offer
            )
        else:
            card.enrol_button.setEnabled(False)
            self._store(name, samples, add=False)

    def _store(self, name: str, samples: tuple[Sample, ...], *, add: bool) -> None:
        def stored(ids: list[int]) -> None:
            self._first_sample_ids[samples] = ids[0]

        def refused(error: Exception) -> None:
            self.show_listing(self._listing)
            self._notices.report(error)

        self._galleries.enrol(name, lambda: samples, add, stored, refused)

    def _enable(self) -> None:
        for control in (*self._adders, self.system, self._body):
            control.setEnabled(not self.job.running)
        self.clear_button.setEnabled(not self.job.running and bool(self.album.photos or self.album.left_out))
