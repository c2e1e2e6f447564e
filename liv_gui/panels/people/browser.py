"""The searchable list of enrolled people, beside the details of those who are selected."""

from functools import partial

from PySide6.QtGui import QHideEvent, QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from engine.errors import InputError
from engine.files.names import name_keys
from engine.gallery import Gallery, Person
from engine.gallery.values import name_key
from engine.progress import Progress
from engine.recognition.enrolment.checks import EnrolmentWarnings, enrolment_warnings
from engine.recognition.recogniser import Recogniser
from engine.systems.registry import load_system
from liv_gui.panels.people.detail import Detail
from liv_gui.panels.people.listing import PeopleListing, searchable
from liv_gui.panels.people.tiles import Tile, Tiles
from liv_gui.state import Galleries, Localisers, Systems, explain
from liv_gui.widgets import zoom
from liv_gui.widgets.basics import column, holder, label, row
from liv_gui.widgets.control_state import Control
from liv_gui.widgets.thumbnails import Thumbnails
from liv_gui.wording import counted
from liv_gui.workers.jobs import ThreadJob


class Browser(QWidget):
    def __init__(self, galleries: Galleries, systems: Systems, localisers: Localisers) -> None:
        super().__init__()
        self._galleries, self._systems, self._localisers = galleries, systems, localisers
        self._listing = PeopleListing()
        self._people: dict[str, Person] = {}
        self._tiles: list[tuple[str, Tile]] = []
        self._name_to_select: str | None = None
        self._thumbnails = Thumbnails(self)
        self.search = QLineEdit()
        self.search.setPlaceholderText("Search for a name")
        self.search.setAccessibleName("Search for a name")
        self.search.setClearButtonEnabled(True)
        self.search.textChanged.connect(self._filter)
        self.people = Tiles("Enrolled people")
        self.count = label(role="caption")
        self.detail = Detail(galleries, localisers, self._thumbnails)
        self.detail.name_wanted.connect(self.select_next)
        self.people.selected.connect(self._show_selected)
        self.people.delete_pressed.connect(self.detail.remove_people)
        self.people.doubleClicked.connect(self.detail.ask_name)
        self._thumbnails.arrived.connect(self.people.viewport().update)
        QShortcut(QKeySequence.StandardKey.Find, self).activated.connect(self.search.setFocus)
        QShortcut(QKeySequence("F2"), self).activated.connect(self.detail.ask_name)
        side = holder(column(self.search, self.people, self.count, gap=6))
        zoom.sized(side.setMinimumWidth, 170)
        zoom.sized(side.setMaximumWidth, 300)
        self.setLayout(row((side, 1), (self.detail, 3)))
        self._recogniser: tuple[object, Recogniser] | None = None
        self._checked: tuple[PeopleListing, str] | None = None
        self.check = ThreadJob(self)
        self.check.finished.connect(self._take_doubts)
        self.check.failed.connect(self._check_failed)
        self.check.ended.connect(self._start_check)
        self._systems.changed.connect(self._check_again)
        self._localisers.changed.connect(self._check_again)

    def select_next(self, name: str) -> None:
        """Select this person as soon as they appear in a listing."""
        self._name_to_select = name_key(name)
        self.search.clear()

    def select(self, name: str) -> None:
        self.select_next(name)
        self._filter()

    def lecture_controls(self) -> dict[str, Control]:
        def select(name: str | None) -> None:
            if name is not None:
                if name not in self._people:
                    raise InputError(f"{name} is not enrolled here.")
                self.select(name)

        return {"person": Control(lambda: next(iter(self.detail.names), None), select, resets=False)}

    def show_listing(self, listing: PeopleListing) -> None:
        if listing.gallery is not self._listing.gallery:
            self.check.cancel()
            self._recogniser = None
        self._listing, self._people = listing, {person.name: person for person in listing.people}
        self._thumbnails.follow(listing.gallery)
        self._tiles = [(listing.search_keys[person.name], self._tile(person)) for person in listing.people]
        self._filter()

    def _tile(self, person: Person) -> Tile:
        first = self._listing.records[person.name][0].id
        prior = "" if person.prior == 1 else f", prior weight {person.prior:g}"
        return Tile(
            person.name,
            partial(self._thumbnails.get, first),
            person.name,
            counted(person.samples, "sample") + prior,
        )

    def _filter(self) -> None:
        words = searchable(self.search.text()).split()
        matches = self._tiles
        for word in words:
            matches = [pair for pair in matches if word in pair[0]]
        tiles = [tile for _, tile in matches]
        chosen, place = self.people.selected_keys, self.people.selected_rows
        keys = name_keys(tile.title for tile in tiles) if self._name_to_select else {}
        if keys and (arrived := [tile.key for tile in tiles if keys[tile.title] == self._name_to_select]):
            chosen, self._name_to_select = arrived, None
        self.people.fill(tiles, chosen, place[0] if place and not words else 0)
        everybody = counted(len(self._tiles), "person", "people")
        self.count.setText(f"{len(tiles):,} of {everybody}" if words else everybody)
        self._show_selected()

    def _show_selected(self) -> None:
        self.detail.show_people(self._listing, [self._people[name] for name in self.people.selected_keys])
        self._start_check()

    # Look-alikes and mismatches, for one selected person at a time

    def showEvent(self, event: QShowEvent) -> None:
        self._start_check()

    def hideEvent(self, event: QHideEvent) -> None:
        """Stop the check while hidden, so that it takes no time from the video and holds no system."""
        if self.check.running:
            self._check_again()
        self._recogniser = None

    def _check_again(self) -> None:
        self.check.cancel()
        self._checked = self._recogniser = None
        self._start_check()

    def _start_check(self) -> None:
        names, gallery = self.detail.names, self._listing.gallery
        if len(names) != 1 or gallery is None:
            self._checked = None
        elif self.isVisible() and not self.check.running and self._checked != (self._listing, names[0]):
            self._checked = (self._listing, names[0])
            self.check.start(self._doubts, gallery, self._systems.current, names[0])

    def _doubts(self, gallery: Gallery, system_name: str, name: str, progress: Progress) -> EnrolmentWarnings:
        """Look for look-alikes and mismatched samples of one person. It runs on the job's thread."""
        parts = gallery, load_system(system_name), self._localisers.load()
        key, cached = (gallery, parts[1].fingerprint, system_name, parts[2]), self._recogniser
        if cached is None or cached[0] != key:
            cached = self._recogniser = key, Recogniser(*parts)
        return enrolment_warnings(cached[1], name, progress)

    def _take_doubts(self, doubts: EnrolmentWarnings) -> None:
        if self._checked == (self._listing, doubts.name):
            self.detail.show_doubts(doubts)

    def _check_failed(self, error: Exception) -> None:
        """Report the failure, unless the gallery changed during the check, which is then repeated."""
        listing = self._listing
        if (
            self._checked is not None
            and self._checked[0] is listing
            and listing.gallery is self._galleries.current
        ):
            self.detail.warning.show_notice(f"Look-alikes could not be checked. {explain(error)}", "info")
