"""The selected people's samples and prior weight, with the controls to rename, merge and remove them."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QLineEdit, QStackedWidget, QWidget

from engine.gallery import Gallery, Person, Record, Sample
from engine.gallery.values import LONGEST_NAME
from engine.recognition.enrolment.checks import EnrolmentWarnings
from liv_gui.panels.people.editor import SampleEditor
from liv_gui.panels.people.listing import PeopleListing, occasion_text
from liv_gui.panels.people.tiles import Tile, Tiles
from liv_gui.state import Galleries, Localisers
from liv_gui.state.galleries import PRIOR_WEIGHTS
from liv_gui.widgets import zoom
from liv_gui.widgets.basics import (
    CardFrame,
    ElidedLabel,
    button,
    column,
    holder,
    icon_button,
    label,
    named,
    row,
    set_tip,
    stack,
)
from liv_gui.widgets.menu_button import menu_button
from liv_gui.widgets.notices import Banner
from liv_gui.widgets.thumbnails import Thumbnails
from liv_gui.wording import counted

_PRIOR_TIP = (
    "How likely this person is to appear, compared with the usual 1. At 2, identification takes them to be "
    "twice as likely as anybody else before it sees a face."
)
_SESSION_TIP = (
    "A session is one photo or one clip. A clip's frames are so alike that they count as about one."
)


class Detail(CardFrame):
    camera_wanted = Signal(str)
    files_wanted = Signal(str)
    export_wanted = Signal(object)
    name_wanted = Signal(str)
    """The selected people were renamed or merged, and now have this name."""

    def __init__(self, galleries: Galleries, localisers: Localisers, thumbnails: Thumbnails) -> None:
        super().__init__()
        self._galleries, self._thumbnails = galleries, thumbnails
        self._listing = PeopleListing()
        self._people: Sequence[Person] = ()
        self._doubts: EnrolmentWarnings | None = None
        self.warning = Banner()
        self.samples = Tiles("Samples", 104)
        self.samples.selected.connect(self._open_sample)
        self.samples.delete_pressed.connect(self._remove_samples)
        thumbnails.arrived.connect(self.samples.viewport().update)
        self.editor = SampleEditor(localisers, self._still_there)
        self.editor.corrected.connect(self._correct)
        self.add(self._build_header(), self.warning)
        self.body.addLayout(
            row((column(self.samples, self._build_tools(), gap=6), 1), (self.editor, 1), gap=14), 1
        )

    def _build_header(self) -> QStackedWidget:
        """The name and its buttons, which the prompt for a new name or for a merge can replace."""
        self.title, self._summary = ElidedLabel(role="title"), ElidedLabel(role="muted")
        set_tip(self._summary, _SESSION_TIP)
        self.rename_button = button("Rename", self.ask_name, icon="edit")
        self.merge_button = button("Merge…", self._ask_target, tip="Join two enrolments of one person")
        self.export_button = icon_button(
            "export", "Export to a file", lambda: self.export_wanted.emit(self.names)
        )
        self.remove_button = icon_button("delete", "Remove from the gallery (Delete)", self.remove_people)
        buttons = (self.rename_button, self.merge_button, self.export_button, self.remove_button)
        self.name_edit = named(QLineEdit(), "New name")
        self.name_edit.setMaxLength(LONGEST_NAME)
        self.name_edit.returnPressed.connect(self._rename)
        self.target = named(QComboBox(), "The person to merge into")
        self.target.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.confirm_merge_button = button("Merge", self._merge, primary=True)
        back = partial(button, "Cancel", self.cancel_question)
        rename = button("Rename", self._rename, primary=True)
        lines = (
            row((column(self.title, self._summary, gap=0), 1), *buttons, gap=8),
            row(label("New name"), (self.name_edit, 1), back(), rename, gap=8),
            row(label("Give these samples to"), (self.target, 1), back(), self.confirm_merge_button, gap=8),
        )
        self._header: QStackedWidget = stack(*map(holder, lines))
        zoom.sized(self._header.setFixedHeight, 54)
        return self._header

    def _build_tools(self) -> QWidget:
        self.add_button = menu_button(
            "Add",
            "add",
            ("From the camera", lambda: self.camera_wanted.emit(self.names[0])),
            ("From pictures or a video…", lambda: self.files_wanted.emit(self.names[0])),
        )
        self.drop_button = icon_button("delete", "Remove the selected samples (Delete)", self._remove_samples)
        self.prior = QDoubleSpinBox()
        self.prior.setRange(*PRIOR_WEIGHTS)
        self.prior.setSingleStep(0.5)
        self.prior.setKeyboardTracking(False)
        self.prior.setAccessibleName("Prior weight")
        self.prior.valueChanged.connect(self._set_prior)
        set_tip(self.prior, _PRIOR_TIP)
        caption = label("Prior weight", "muted", tip=_PRIOR_TIP)
        self._tools = holder(row(self.add_button, self.drop_button, None, caption, self.prior, gap=6))
        return self._tools

    @property
    def names(self) -> list[str]:
        return [person.name for person in self._people]

    def show_people(self, listing: PeopleListing, people: Sequence[Person]) -> None:
        if listing is self._listing and people == self._people:
            return
        same = listing.gallery is self._listing.gallery and [person.name for person in people] == self.names
        self._listing, self._people = listing, people
        if not same:
            self._header.setCurrentIndex(0)
            self._doubts = None
            self.warning.clear()
        single, records = len(people) == 1, self._records()
        self.title.setText(people[0].name if single else counted(len(people), "person", "people"))
        sessions = counted(len({record.session for record in records}), "session")
        self._summary.setText(f"{counted(len(records), 'sample')} from {sessions}")
        self.setEnabled(bool(people))
        self.rename_button.setEnabled(single)
        self.merge_button.setEnabled(len(listing.people) > 1)
        self._tools.setEnabled(single)
        if not (same and self._galleries.busy):
            with QSignalBlocker(self.prior):
                self.prior.setValue(people[0].prior if single else 1.0)
        self._show_samples(keep_place=same)

    def show_doubts(self, doubts: EnrolmentWarnings) -> None:
        if self.names != [doubts.name]:
            return
        self._doubts = doubts
        self._show_samples(keep_place=True)
        action = ("Show", self._select_mismatched) if doubts.mismatched else ("Merge…", self._ask_target)
        if doubts.sentences:
            self.warning.show_notice(" ".join(doubts.sentences), "warning", action)
        else:
            self.warning.clear()

    def ask_name(self) -> None:
        if len(self._people) == 1:
            self._header.setCurrentIndex(1)
            self.name_edit.setText(self.names[0])
            self.name_edit.selectAll()
            self.name_edit.setFocus()

    def cancel_question(self) -> bool:
        """Close the prompt for a new name or a merge. Return whether one was open."""
        asking = self._header.currentIndex() > 0
        self._header.setCurrentIndex(0)
        return asking

    def remove_people(self) -> None:
        if names := self.names:
            who = names[0] if len(names) == 1 else counted(len(names), "person", "people")
            self._change(lambda gallery: gallery.remove(*names), f"Removed {who}.")

    def _records(self) -> list[Record]:
        return [record for name in self.names for record in self._listing.records[name]]

    def _show_samples(self, keep_place: bool) -> None:
        mismatched = {record.id for record in self._doubts.mismatched} if self._doubts else set()
        tiles = [self._tile(record, record.id in mismatched) for record in self._records()]
        place = self.samples.selected_rows if keep_place else []
        self.samples.fill(tiles, self.samples.selected_keys, place[0] if place else 0)
        self._open_sample()

    def _tile(self, record: Record, mismatched: bool) -> Tile:
        badge, remark = ("edit", "Its landmarks were corrected.") if record.corrected else ("", "")
        if mismatched:
            badge, remark = "warning", "It does not match the other samples."
        title = f"{record.person}, from {record.origin}" if record.origin else record.person
        return Tile(
            record.id,
            partial(self._thumbnails.get, record.id),
            title,
            f"{occasion_text(record.occasion)}\n{remark}",
            badge,
        )

    def _select_mismatched(self) -> None:
        if self._doubts is not None:
            self.samples.fill(self.samples.tiles, [record.id for record in self._doubts.mismatched], 0)
            self.samples.setFocus()
            self._open_sample()

    def _open_sample(self) -> None:
        chosen = self.samples.selected_keys
        self.drop_button.setEnabled(bool(chosen))
        first = next((record for record in self._records() if [record.id] == chosen[:1]), None)
        self.editor.show_sample(self._listing.gallery, first)

    def _ask_target(self) -> None:
        names = self.names
        others = [person.name for person in self._listing.people if person.name != names[0]]
        self.target.clear()
        self.target.addItems(names if len(names) > 1 else others)
        if self._doubts is not None and self._doubts.lookalike is not None:
            self.target.setCurrentText(self._doubts.lookalike.name)
        self._header.setCurrentIndex(2)
        self.target.setFocus()

    def _rename(self) -> None:
        old, new = self.names[0], self.name_edit.text().strip()
        if new == old:
            self._header.setCurrentIndex(0)
        else:
            self._change(lambda gallery: gallery.rename(old, new), then=lambda: self.name_wanted.emit(new))

    def _merge(self) -> None:
        into = self.target.currentText()
        names = [name for name in self.names if name != into]

        def merge(gallery: Gallery) -> None:
            with gallery.batch(f"Merge into {into}"):
                for name in names:
                    gallery.merge(name, into)

        self._change(merge, f"Merged into {into}.", lambda: self.name_wanted.emit(into))

    def _remove_samples(self) -> None:
        if chosen := self.samples.selected_keys:
            self._change(
                lambda gallery: gallery.remove_samples(chosen), f"Removed {counted(len(chosen), 'sample')}."
            )

    def _set_prior(self, weight: float) -> None:
        name = self.names[0]
        self._change(lambda gallery: gallery.set_prior(name, weight))

    def _correct(self, gallery: Gallery, sample_id: int, sample: Sample) -> None:
        self._galleries.change(partial(gallery.replace_sample, sample_id, sample))

    def _still_there(self, gallery: Gallery, sample_id: int) -> bool:
        """Whether the sample can still be saved. The user's gallery stays open behind a temporary one."""
        if gallery is not self._listing.gallery:
            return gallery is self._galleries.own
        return any(record.id == sample_id for records in self._listing.records.values() for record in records)

    def _change(
        self, change: Callable[[Gallery], Any], notice: str = "", then: Callable[[], object] | None = None
    ) -> None:
        gallery = self._listing.gallery

        def done(_: object) -> None:
            if then is not None:
                then()

        if gallery is None:
            return
        if notice:
            self._galleries.change_and_announce(gallery, partial(change, gallery), lambda _: notice, done)
        else:
            self._galleries.change(partial(change, gallery), done)
