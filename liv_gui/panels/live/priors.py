"""The Priors tab: the prior probabilities and the tolerated error rates."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QDoubleSpinBox, QGridLayout, QWidget

from engine.recognition.decision import DEFAULT_TOLERANCE, Tolerance
from liv_gui.state import Galleries
from liv_gui.state.galleries import PRIOR_WEIGHTS
from liv_gui.widgets.basics import ElidedLabel, set_tip
from liv_gui.widgets.control_state import keyed, left_out


class PriorsForm(QWidget):
    changed = Signal()

    def __init__(self, galleries: Galleries) -> None:
        super().__init__()
        self._galleries = galleries
        self._person = ""
        self._labels: dict[QDoubleSpinBox, ElidedLabel] = {}
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(4)
        self._grid.setColumnStretch(0, 1)
        self.claim_prior = self._add_percentage(
            "Prior that the claim is true", "How probable the claim is before the face is seen.", 0.5, 99.9
        )
        self.unknown_prior = self._add_percentage(
            "Prior of a stranger",
            "How probable somebody who is not enrolled is before the face is seen.",
            0.5,
            99.9,
        )
        self.weight = self._add(
            "Weight",
            "This person's share of the prior in identification: at 2, twice that of someone at 1. "
            "Choose the person under Verify. It is kept in the gallery.",
            left_out(QDoubleSpinBox(decimals=2, suffix=" ×")),
        )
        self.weight.setRange(*PRIOR_WEIGHTS)
        self.weight.valueChanged.connect(self._store_weight)
        bounds = "Lower rates move the bounds apart, so that more claims stay undecided."
        self.false_accept = self._add_percentage(
            "False matches tolerated",
            f"The share of impostors that may be accepted. {bounds}",
            DEFAULT_TOLERANCE.false_accept,
            50,
        )
        self.false_reject = self._add_percentage(
            "False non-matches tolerated",
            f"The share of true claims that may be rejected. {bounds}",
            DEFAULT_TOLERANCE.false_reject,
            50,
        )
        keyed(self.claim_prior, "claim_prior")
        keyed(self.unknown_prior, "stranger_prior")
        keyed(self.false_accept, "false_matches")
        keyed(self.false_reject, "false_non_matches")
        self._grid.setRowStretch(self._grid.rowCount(), 1)
        self.set_identifying(False)

    @property
    def tolerance(self) -> Tolerance:
        return Tolerance(self.false_accept.value() / 100, self.false_reject.value() / 100)

    def set_identifying(self, identifying: bool) -> None:
        for box, caption in self._labels.items():
            hidden = box is self.claim_prior if identifying else box is self.unknown_prior
            box.setHidden(hidden)
            caption.setHidden(hidden)

    def set_person(self, name: str, weight: float) -> None:
        self._person = name
        self._labels[self.weight].setText(f"Weight of {name}" if name else "Weight of a person")
        self.weight.setEnabled(bool(name))
        if not self._galleries.busy:
            with QSignalBlocker(self.weight):
                self.weight.setValue(weight)

    def _store_weight(self, weight: float) -> None:
        self._galleries.change(partial(self._galleries.current.set_prior, self._person, weight))

    def _add_percentage(self, title: str, tip: str, share: float, highest: float) -> QDoubleSpinBox:
        box = self._add(title, tip, QDoubleSpinBox(decimals=1, minimum=0.1, maximum=highest, suffix="%"))
        box.setValue(100 * share)
        box.valueChanged.connect(self.changed)
        return box

    def _add(self, title: str, tip: str, box: QDoubleSpinBox) -> QDoubleSpinBox:
        caption, line = ElidedLabel(title), self._grid.rowCount()
        box.setKeyboardTracking(False)
        box.setAccessibleName(title)
        for index, widget in enumerate((caption, box)):
            set_tip(widget, tip)
            self._grid.addWidget(widget, line, index)
        self._labels[box] = caption
        return box
