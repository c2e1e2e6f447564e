"""Eigenfaces and Fisherfaces: their directions, and the face rebuilt from some of them."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSlider, QSpinBox

from engine.explain.projection import basis_pictures, explain_projection
from liv_gui.panels.decompose.scales import Difference
from liv_gui.panels.decompose.sheet import Content, Sheet, SheetPicture, picture
from liv_gui.panels.decompose.view import Job, Scene, SheetView
from liv_gui.panels.decompose.views.blocks import CODES_TIP
from liv_gui.panels.decompose.views.claim import Claim
from liv_gui.widgets import zoom
from liv_gui.widgets.basics import Segmented, label, named, set_tip
from liv_gui.wording import counted, signed

_SHOWN = 7
_KIND_TIPS = ("The textbook's method, on the same training faces", "What this system scores, as in the paper")
_COSINE_TIP = (
    "The cosine of the angle between the coordinates of A and of B: 1 if they agree, 0 if unrelated."
)
_DIRECTION_TIP = "One direction, at full contrast, with the coordinate of face A along it."


class SubspaceView(SheetView):
    explanation = (
        "The whole face is reduced to its coordinates along a few directions. Eigenfaces keep what varies "
        "most, and so rebuild the face well. Fisherfaces keep what tells people apart."
    )
    takes_second = True

    def __init__(self) -> None:
        super().__init__()
        self._claim = Claim()
        self.share = QSlider(Qt.Orientation.Horizontal)
        self.share.setRange(0, 100)
        self.share.setValue(100)
        zoom.sized(self.share.setMinimumWidth, 120)
        zoom.sized(self.share.setMaximumWidth, 240)
        self.share.setAccessibleName("Share of the directions that rebuild the face")
        set_tip(self.share, "How many of the directions rebuild the face. Scores always use them all.")
        self.start = QSpinBox(prefix="Show from no. ", minimum=1, singleStep=_SHOWN)
        self.start.setAccessibleName("The first direction on show")
        for control in (self.share, self.start):
            control.valueChanged.connect(self.changed)
        self.kind = named(Segmented(["Grey levels", "LBP codes"], _KIND_TIPS), "Pictures")
        self.kind.changed.connect(self.changed)
        self.tools += [self.kind, label("Directions", "muted"), self.share, self.start]

    def job(self) -> Job[tuple[Sheet, int]]:
        return partial(
            _subspace, self._claim, self.kind.index == 0, self.share.value() / 100, self.start.value() - 1
        )

    def present(self, result: Any) -> None:
        sheet, count = result
        super().present(sheet)
        self.start.setMaximum(max(count - _SHOWN + 1, 1))


def _subspace(claim: Claim, grey: bool, share: float, start: int, scene: Scene) -> tuple[Sheet, int]:
    grey = grey and scene.scorer.textbook is not None
    space = scene.scorer.textbook if grey else scene.scorer.space
    mean, directions = basis_pictures(space)
    used = round(share**2 * len(directions))  # the first few change the picture most
    found = explain_projection(scene.scorer, space, scene.first[0], used)
    kept = f"{counted(used, 'direction')} keep {found.kept:.0%}"
    kept_tip = "The percentage is of the squared distance between the face and the mean."
    verdict = [
        replace(each, columns=2) for each in claim.verdict(scene, found.features, "Cosine", _COSINE_TIP)
    ]
    basis = [
        _direction(directions[number], number, float(found.coordinates[number]))
        for number in range(len(directions))[start : start + _SHOWN]
    ]
    top: list[Content] = [
        picture(found.picture, "Face A", rows=2, columns=2),
        picture(
            found.seen,
            "At one contrast" if grey else "LBP codes",
            tip="" if grey else CODES_TIP,
            rows=2,
            columns=2,
        ),
        picture(found.reconstruction, "Reconstruction", kept, tip=kept_tip, rows=2, columns=2, outlined=True),
    ]
    footnote = "The score is always that of the LBP codes, as in the paper" * grey
    return Sheet([*top, verdict[0]], verdict[1:], [picture(mean, "Mean"), *basis], footnote=footnote), len(
        directions
    )


def _direction(direction: np.ndarray, number: int, coordinate: float) -> SheetPicture:
    pixels = Difference(3.0 * float(direction.std())).paint(direction)
    return picture(pixels, f"No. {number + 1}", signed(coordinate), tip=_DIRECTION_TIP)
