"""Reviewing an enrolment from files: the samples, the files left out and why, and faces to choose from."""

from collections.abc import Sequence
from functools import cache, partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from engine.acquisition.listing import LeftOut
from engine.gallery import Sample
from engine.recognition.enrolment.files import FolderReport, Gathered
from liv_gui.panels.people.name_field import NameField
from liv_gui.panels.people.tiles import Tile, Tiles
from liv_gui.widgets import zoom
from liv_gui.widgets.basics import CardFrame, button, column, holder, label, named, plain_tip, row
from liv_gui.widgets.thumbnails import portrait
from liv_gui.wording import counted

_MOST_REMARKS = 3  # a notice must stay readable


def in_brief(remarks: Sequence[str]) -> str:
    rest = len(remarks) - _MOST_REMARKS
    return " ".join(remarks[:_MOST_REMARKS]) + (f" And {rest:,} more like these." if rest > 0 else "")


def sample_tiles(samples: Sequence[Sample]) -> list[Tile]:
    return [Tile(sample, cache(partial(portrait, sample.face)), sample.origin) for sample in samples]


class LeftOutCard(CardFrame):
    """Lists the files that gave no sample. If such a file has faces, the user may choose one to enrol."""

    taken = Signal(str, object)
    """A face was chosen. Carries the person ("" unless enrolling from folders) and the samples."""

    def __init__(self) -> None:
        super().__init__()
        self._omissions: list[tuple[str, LeftOut]] = []
        self._heading = label(role="heading")
        self.files = named(QListWidget(), "Files that were left out")
        self.files.setWordWrap(True)
        self.files.currentRowChanged.connect(self._offer_choices)
        self._question = label(role="muted", wrap=True)
        self.choices = Tiles("Faces to choose from", 84)
        self.choices.setSelectionMode(Tiles.SelectionMode.SingleSelection)
        zoom.sized(self.choices.setFixedHeight, 100)
        self.choices.doubleClicked.connect(self._take)
        self.take_button = button("Use this face", self._take, icon="check")
        self._chooser = holder(column(self._question, row(self.choices, self.take_button)))
        self.add(self._heading, (self.files, 1), self._chooser)

    def show_files(self, left_out: Sequence[tuple[str, LeftOut]]) -> None:
        self._omissions = sorted(left_out, key=lambda omission: -len(omission[1].choices))
        self._list(0)

    def _list(self, current: int) -> None:
        self.setVisible(bool(self._omissions))
        self._heading.setText(f"Left out: {len(self._omissions):,}")
        self.files.clear()
        for person, left in self._omissions:
            path = left.path
            place = f"{person} / " if person not in ("", path.name) else ""
            reason = left.reason.replace(str(path), path.name)
            item = QListWidgetItem(f"{place}{path.name}\n{reason}", self.files)
            item.setToolTip(plain_tip(str(path)))
        self.files.setCurrentRow(min(current, len(self._omissions) - 1))

    def _offer_choices(self, current: int) -> None:
        choices = self._omissions[current][1].choices if 0 <= current < len(self._omissions) else ()
        self._chooser.setVisible(bool(choices))
        several = len(choices) > 1
        self._question.setText(
            "Which is the person? From left to right:" if several else "You may use it all the same."
        )
        self.choices.fill(sample_tiles([samples[0] for samples in choices]), otherwise=0)

    def _take(self) -> None:
        current = self.files.currentRow()
        for chosen in self.choices.selected_rows:
            person, left = self._omissions.pop(current)
            self._list(current)
            self.taken.emit(person, list(left.choices[chosen]))


class Review(QWidget):
    """Shows the samples from one person's files, before anything is stored."""

    confirmed = Signal(object)
    """The samples to store under `name`."""
    left = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._samples: list[Sample] = []
        self.name = NameField()
        self.name.submitted.connect(self._confirm)
        self._heading = label(role="heading")
        self.sample_grid = Tiles("Samples to enrol", 96)
        self.sample_grid.selected.connect(self._enable)
        self.sample_grid.delete_pressed.connect(self._drop)
        self.drop_button = button(
            "Leave out", self._drop, icon="close", tip="Do not enrol the selected samples"
        )
        self.enrol_button = button("Enrol", self._confirm, icon="enrol", primary=True)
        self.cancel_button = button("Cancel", self.left.emit)
        self.left_out = LeftOutCard()
        self.left_out.taken.connect(lambda _, samples: self._set_samples([*self._samples, *samples]))
        card = CardFrame().add(self.name, row(self._heading, None, self.drop_button), (self.sample_grid, 1))
        card.body.addLayout(row(None, self.cancel_button, self.enrol_button))
        self.setLayout(row((card, 3), (self.left_out, 2)))

    def begin(self, gathered: Gathered, person: str | None, suggestion: str = "") -> None:
        """Review samples to add to `person`, or to enrol as somebody new if that is None."""
        self.name.begin(person, suggestion)
        self.enrol_button.setText("Enrol" if person is None else "Add samples")
        self.left_out.show_files([("", left) for left in gathered.left_out])
        self._set_samples(gathered.samples)

    def _set_samples(self, samples: list[Sample]) -> None:
        self._samples = samples
        self._heading.setText(f"Kept: {counted(len(samples), 'sample')}")
        self.sample_grid.fill(sample_tiles(samples))
        self._enable()

    def _enable(self) -> None:
        self.drop_button.setEnabled(bool(self.sample_grid.selected_rows))
        self.enrol_button.setEnabled(bool(self._samples))

    def _drop(self) -> None:
        dropped = set(self.sample_grid.selected_keys)
        self._set_samples([sample for sample in self._samples if sample not in dropped])

    def _confirm(self) -> None:
        if self._samples and self.name.check():
            self.confirmed.emit(self._samples)


class FolderSummary(QWidget):
    """The people who were enrolled from their folders."""

    left = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.heading = label(role="heading")
        self._people = named(QListWidget(), "People who were enrolled")
        self._enrolled: dict[str, int] = {}
        self.done_button = button("Done", self.left.emit, primary=True)
        self.left_out = LeftOutCard()
        card = CardFrame().add(self.heading, (self._people, 1), row(None, self.done_button))
        self.setLayout(row((card, 1), (self.left_out, 1)))

    def begin(self, report: FolderReport) -> None:
        self._enrolled = dict(report.enrolled)
        self.left_out.show_files(report.left_out)
        self._list()

    def count(self, person: str, gained: int) -> None:
        self._enrolled[person] = self._enrolled.get(person, 0) + gained
        self._list()

    def _list(self) -> None:
        self.heading.setText(f"Enrolled: {counted(len(self._enrolled), 'person', 'people')}")
        self._people.clear()
        self._people.addItems([f"{name}  ·  {counted(n, 'sample')}" for name, n in self._enrolled.items()])
