"""Eigenfaces and Fisherfaces: their directions, and the face rebuilt from some of them."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSlider, QSpinBox, QWidget

from engine.explain.projection import basis_pictures, explain_projection
from liv_gui.panels.decompose.inputs import ViewInputs
from liv_gui.panels.decompose.scales import Difference
from liv_gui.panels.decompose.sheet import Content, Sheet, SheetPicture, Words, picture
from liv_gui.panels.decompose.views.blocks import CODES_TIP
from liv_gui.widgets import zoom
from liv_gui.widgets.basics import Segmented, label, named, row, set_tip
from liv_gui.widgets.control_state import keyed
from liv_gui.wording import counted, signed

_EXPLANATION = (
    "These baselines have no model of noise: a face is the mean plus a few directions. Eigenfaces keep what "
    "varies most, and so rebuild the face well. Fisherfaces keep what tells people apart."
)
_SHOWN = 7
_KIND_TIPS = ("The textbook's method, on the same training faces", "What this system scores, as in the paper")
_DIRECTION_TIP = "One direction, at full contrast, with the coordinate of face A along it."


class SubspaceChoice(NamedTuple):
    grey: bool
    """Whether to show the subspace of grey levels, and not that of LBP codes."""
    share: float
    """From 0 to 1. Its square is the fraction of the directions that rebuild the face."""
    start: int
    """The index of the first direction on show."""


class SubspaceControls(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.share = keyed(QSlider(Qt.Orientation.Horizontal), "directions_used")
        self.share.setRange(0, 100)
        self.share.setValue(100)
        zoom.sized(self.share.setMinimumWidth, 120)
        zoom.sized(self.share.setMaximumWidth, 240)
        self.share.setAccessibleName("Share of the directions that rebuild the face")
        set_tip(self.share, "How many of the directions rebuild the face. Scores always use them all.")
        self.start = keyed(QSpinBox(prefix="Show from no. ", minimum=1, singleStep=_SHOWN), "first_direction")
        self.start.setAccessibleName("The first direction on show")
        for control in (self.share, self.start):
            control.valueChanged.connect(self.changed)
        self.kind = named(Segmented(["Grey levels", "LBP codes"], _KIND_TIPS), "Pictures")
        keyed(self.kind, "pictures", ("grey_levels", "lbp_codes")).changed.connect(self.changed)
        self.setLayout(row(self.kind, label("Directions", "muted"), self.share, self.start))

    @property
    def choice(self) -> SubspaceChoice:
        return SubspaceChoice(self.kind.index == 0, self.share.value() / 100, self.start.value() - 1)

    def offer(self, directions: int) -> None:
        """Set the number of directions. With 0, the controls are hidden."""
        self.setVisible(directions > 0)
        if directions:
            self.start.setMaximum(max(directions - _SHOWN + 1, 1))


def subspace_sheet(choice: SubspaceChoice, inputs: ViewInputs) -> tuple[Sheet, int]:
    """The sheet of the basis and face A's reconstruction, and the number of directions in the basis."""
    grey = choice.grey and inputs.scorer.textbook is not None
    space = inputs.scorer.textbook if grey else inputs.scorer.space
    mean, directions = basis_pictures(space)
    numbers = range(len(directions))[choice.start : choice.start + _SHOWN]
    if not inputs.first:
        basis = [_direction(directions[number], number, "") for number in numbers]
        return Sheet([picture(mean, "Mean"), *basis], explanation=_EXPLANATION), len(directions)
    used = round(choice.share**2 * len(directions))  # squared: the first few change the picture most
    projection = explain_projection(inputs.scorer, space, inputs.first[0], used)
    basis = [_direction(directions[n], n, signed(float(projection.coordinates[n]))) for n in numbers]
    note = "of the squared distance between the face and the mean"
    input_title, tip = ("At one contrast", "") if grey else ("LBP codes", CODES_TIP)
    top: list[Content] = [
        picture(projection.picture, "Face A", rows=2, columns=2),
        picture(projection.seen, input_title, tip=tip, rows=2, columns=2),
        picture(projection.reconstruction, "Reconstruction", rows=2, columns=2, outlined=True),
        Words(
            f"Kept by {counted(used, 'direction')}",
            note,
            f"{projection.kept:.0%}",
            "accent",
            rows=2,
            columns=2,
        ),
    ]
    footnote = "The score is always that of the LBP codes, as in the paper" * grey
    return Sheet(top, [], [picture(mean, "Mean"), *basis], footnote=footnote, explanation=_EXPLANATION), len(
        directions
    )


def _direction(direction: np.ndarray, number: int, coordinate: str) -> SheetPicture:
    pixels = Difference(3.0 * float(direction.std())).paint(direction)
    return picture(pixels, f"No. {number + 1}", coordinate, tip=_DIRECTION_TIP)
