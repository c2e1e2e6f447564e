"""The parts of the clustering view: a card for each cluster, and the posterior over the number of people."""

import math
from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QMimeData, Qt, Signal
from PySide6.QtGui import QDrag, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from engine.gallery import Sample
from engine.gallery.values import LONGEST_NAME
from engine.recognition.clustering.partition import Clustering
from liv_gui.panels.people.review import sample_tiles
from liv_gui.panels.people.tiles import Tiles
from liv_gui.widgets import theme, zoom
from liv_gui.widgets.basics import CardFrame, button, column, label, named, row, set_tip
from liv_gui.widgets.plots import Plot
from liv_gui.wording import counted, percent

_SIDE, _CELL = 47, 57
_PHOTOS_PER_ROW, _MOST_ROWS = 10, 3
_LEAST_PROBABILITY = 0.002  # a less probable count would have no visible bar
_MOST_TICKS = 8
_MIME_TYPE = "application/x-liv-photos"
_CERTAINTY = "The probability that these are all of one person's photos, and nobody else's."


class _Photos(Tiles):
    """A cluster's photos. The selected ones can be dragged to another cluster."""

    def startDrag(self, actions: Qt.DropAction) -> None:
        drag, content = QDrag(self), QMimeData()
        content.setData(_MIME_TYPE, b"")
        drag.setMimeData(content)
        drag.setPixmap(self.viewport().grab(self.visualRect(self.currentIndex())))
        drag.exec(Qt.DropAction.MoveAction)


class _DropTarget(CardFrame):
    dropped = Signal(object)
    """Carries the card whose selected photos were dropped here."""

    def __init__(self) -> None:
        super().__init__()
        self.setAcceptDrops(True)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(isinstance(event.source(), _Photos))

    def dropEvent(self, event: QDropEvent) -> None:
        event.accept()
        self.dropped.emit(event.source().parent())


class NewClusterTarget(_DropTarget):
    def __init__(self) -> None:
        super().__init__()
        hint = label("Is a group wrong? Drag photos here to split them off, or onto another group.", "muted")
        hint.setWordWrap(True)
        hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setProperty("role", "target")
        self.add(hint)


class ClusterCard(_DropTarget):
    enrol_wanted = Signal()
    split_wanted = Signal()

    def __init__(self, name: str, samples: Sequence[Sample], certainty: float | None) -> None:
        super().__init__()
        self.name = named(QLineEdit(name, maxLength=LONGEST_NAME), "Name of this group's person")
        self.enrol_button = button("Enrol", self.enrol_wanted.emit, tip="Enrol these photos under this name")
        self.name.returnPressed.connect(self.enrol_button.click)
        self.portraits = _Photos(f"Photos of {name}", _SIDE)
        self.portraits.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.split_action = self.portraits.addAction("Split these photos off")
        self.split_action.triggered.connect(self.split_wanted)
        self.facts = label(role="muted", tip=_CERTAINTY)
        name_panel = QWidget()
        zoom.sized(name_panel.setFixedWidth, 200)
        name_panel.setLayout(column(row(self.name, self.enrol_button, gap=6), self.facts, None, gap=6))
        self.body.setContentsMargins(12, 8, 8, 8)
        self.body.addLayout(row(name_panel, self.portraits))
        self.show_samples(samples, certainty)
        self.mark_enrolled(None)

    def show_samples(self, samples: Sequence[Sample], certainty: float | None) -> None:
        self.samples = samples
        rows = min(math.ceil(len(samples) / _PHOTOS_PER_ROW), _MOST_ROWS)
        zoom.sized(self.portraits.setFixedHeight, _CELL * rows + 4)
        self.portraits.fill(sample_tiles(samples))
        how = "set by you" if certainty is None else f"{percent(certainty)} sure"
        self.facts.setText(f"{counted(len(samples), 'photo')}, {how}")

    def mark_enrolled(self, name: str | None) -> None:
        """Show the cluster as enrolled under `name`, or as not enrolled if that is None."""
        if name is not None:
            self.name.setText(name)
        for allow in (self.setAcceptDrops, self.portraits.setDragEnabled, self.split_action.setEnabled):
            allow(name is None)
        self.name.setReadOnly(name is not None)
        self.enrol_button.setEnabled(name is None)
        self.enrol_button.setText("Enrol" if name is None else "Enrolled")


class CountCard(CardFrame):
    def __init__(self) -> None:
        super().__init__("How many people?")
        self.answer, self._method = label(role="figure"), label(role="muted", wrap=True)
        self.plot = Plot("Number of people", "Probability (%)")
        self.plot.setMouseEnabled(False, False)
        self.plot.setYRange(0, 100, padding=0.02)
        set_tip(
            self.plot,
            "The posterior over the number of people. Beforehand, every number is equally probable.",
        )
        self.bars = pg.BarGraphItem(x=[1], height=[0], width=0.7, pen=None)
        self.plot.addItem(self.bars)
        self.add(self.answer, self._method, (self.plot, 1))
        self._restyle()
        theme.signals.changed.connect(self._restyle)

    def show_clustering(self, clustering: Clustering) -> None:
        posterior = np.array(clustering.people)
        likeliest, drawn = int(posterior.argmax()), np.flatnonzero(posterior >= _LEAST_PROBABILITY)
        counts = np.arange(max(drawn[0] - 2, 1), min(drawn[-1] + 3, len(posterior)))
        self.answer.setText(counted(likeliest, "person", "people"))
        how = "counted over every partition" if clustering.exact else "estimated by sampling partitions"
        self._method.setText(f"Probability {percent(posterior[likeliest])}, {how}.")
        self.bars.setOpts(x=counts, height=100 * posterior[counts])
        self.plot.setXRange(counts[0] - 0.7, counts[-1] + 0.7, padding=0)
        ticks = counts[:: 1 + (len(counts) - 1) // _MOST_TICKS].tolist()
        self.plot.getAxis("bottom").setTicks([[(count, str(count)) for count in ticks]])

    def _restyle(self) -> None:
        self.bars.setOpts(brush=theme.colours().accent)
