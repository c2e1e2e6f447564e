"""The view of generated faces that vary in identity alone, or in noise alone."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtGui import QStandardItemModel
from PySide6.QtWidgets import QComboBox

from engine.explain.exploration import AMOUNTS, DIRECTIONS, Variations, variations
from engine.explain.hidden_variables import in_every_pose
from engine.systems.capabilities import HasPoses, NamesNoise
from liv_gui.panels.decompose.inputs import ViewInputs
from liv_gui.panels.decompose.scales import Uncertainty, round_limit
from liv_gui.panels.decompose.sheet import Content, Sheet, Words, picture, scaled
from liv_gui.panels.decompose.view import Job, SheetView
from liv_gui.widgets import zoom
from liv_gui.widgets.basics import button, label, named
from liv_gui.widgets.control_state import Control, keyed, number
from liv_gui.wording import percent

_NUMBERED = tuple(f"Direction {each + 1}" for each in range(DIRECTIONS))
_POSES = (
    "Each pose has its own mean and factors, and all share one identity. The model infers the pose "
    "of the face, and can then draw the person from the other sides."
)
_POSE_TIP = (
    "The person as the model expects them in this pose, without noise. "
    "The bar is the probability that the face itself is in this pose."
)
_SPREAD_TIP = "The posterior standard deviation of the person's brightness in this pose."
_VariationsResult = tuple[Sheet, Sequence[str], Sequence[str]]
"""The sheet, and the names of the model's identity directions and of its noise directions."""


class DirectionChooser(QComboBox):
    """A lecture saves the direction's number (0 for a random draw), because names depend on the system."""

    def __init__(self, name: str, at_random: str) -> None:
        super().__init__()
        self._items = QStandardItemModel(self)
        self.setModel(self._items)
        self.addItems([at_random, *_NUMBERED])
        self.setCurrentIndex(1)
        zoom.sized(named(self, name).setMinimumWidth, 165)

    @property
    def direction(self) -> int | None:
        return self.currentIndex() - 1 if self.currentIndex() > 0 else None

    def offer(self, names: Sequence[str]) -> None:
        for place in range(DIRECTIONS):
            self.setItemText(place + 1, names[place] if place < len(names) else "None: at random")
            self._items.item(place + 1).setEnabled(place < len(names))

    def own_control(self) -> Control:
        def turn(index: int) -> None:
            self.setCurrentIndex(min(max(index, 0), DIRECTIONS))

        return number(self.currentIndex, turn)


class VariationsView(SheetView):
    explanation = (
        "Change the identity, and it is somebody else. Change the noise, and it is the same person, pictured "
        "differently. The model drew all of these faces."
    )
    faces_needed = 0

    def __init__(self) -> None:
        super().__init__()
        self._seed = 0
        self.identity = keyed(DirectionChooser("Identity direction", "New people"), "identity_direction")
        self.noise = keyed(DirectionChooser("Noise direction", "At random"), "noise_direction")
        self.draw_button = button("Draw again", self._draw, icon="refresh")
        for chooser in (self.identity, self.noise):
            chooser.currentIndexChanged.connect(self.changed)
        self.tools += [label("Identity", "muted"), self.identity, label("Noise", "muted"), self.noise]
        self.tools.append(self.draw_button)

    def job(self) -> Job[_VariationsResult]:
        return partial(_sheet_and_names, self.identity.direction, self.noise.direction, self._seed)

    def present(self, result: Any) -> None:
        sheet, *offered = result
        super().present(sheet)
        drawn = False
        for chooser, names in zip((self.identity, self.noise), offered, strict=True):
            chooser.offer(names)
            drawn |= chooser.direction not in range(len(names))
        self.draw_button.setVisible(drawn and not sheet.explanation)

    def own_controls(self) -> dict[str, Control]:
        return {"draw": number(lambda: self._seed, self._draw)}

    def _draw(self, seed: int | None = None) -> None:
        self._seed = self._seed + 1 if seed is None else abs(seed)
        self.changed.emit()


def _sheet_and_names(
    identity: int | None, noise: int | None, seed: int, inputs: ViewInputs
) -> _VariationsResult:
    scorer, track = inputs.scorer, inputs.identity_of_track(inputs.a)
    poses = ("Pose",) if isinstance(scorer, HasPoses) and inputs.first else ()
    if poses and noise == 0:
        return _in_poses(inputs, track), (), poses
    varied = variations(scorer, inputs.first, identity, noise, seed, track)
    names = scorer.noise_names if isinstance(scorer, NamesNoise) else _NUMBERED[: varied.counts[1]]
    middle = "The mean face" if varied.identity is not None else "A new person"
    if inputs.first and identity is not None:
        middle = "The person"
    return _rows(varied, middle, names), _NUMBERED[: varied.counts[0]], names or poses


def _rows(varied: Variations, middle: str, names: Sequence[str]) -> Sheet:
    def titles(amounts: Sequence[float]) -> list[str]:
        return [f"{each:+g} σ".replace("-", "−") if each else middle for each in amounts]

    people, how = ["A new person" if each else middle for each in AMOUNTS], "drawn at random"
    if varied.identity is not None:
        people, how = titles(AMOUNTS), _NUMBERED[varied.identity].lower()
    pictures, noise = [f"Picture {each + 1}" for each in range(len(AMOUNTS))], "drawn at random"
    if varied.noise is not None:
        pictures = [*map(_yaw_title, varied.amounts)] if varied.turned else titles(varied.amounts)
        noise = names[varied.noise].lower()
    top: list[Content] = [Words("Other people", f"Only the identity changes: {how}")]
    top += [picture(face, people[n], outlined=not AMOUNTS[n]) for n, face in enumerate(varied.people)]
    below: list[Content] = [Words("One person", f"Only the noise changes: {noise}")]
    below += [
        picture(face, pictures[n], outlined=varied.noise is not None and not varied.amounts[n])
        for n, face in enumerate(varied.pictures)
    ]
    hint = "σ is the standard deviation among the training faces"
    if varied.identity is None:
        hint = "The new people do not exist. The more they look like faces, the more the model knows of faces"
    return Sheet(top, below, footnote=hint)


def _in_poses(inputs: ViewInputs, track: Any) -> Sheet:
    face, poses = in_every_pose(inputs.scorer, inputs.first, track)
    best = max(poses, key=lambda pose: pose.probability)
    scale = Uncertainty(round_limit(np.array([pose.spread for pose in poses])))
    people = [
        picture(
            pose.person,
            _yaw_title(pose.yaw),
            percent(pose.probability),
            share=pose.probability,
            outlined=pose is best,
            tip=_POSE_TIP,
        )
        for pose in poses
    ]
    return Sheet(
        [picture(face, "Face", f"pose: {_yaw_title(best.yaw).lower()}"), "→", *people],
        [
            Words("How unsure", "of each drawing"),
            *(scaled(pose.spread, scale, tip=_SPREAD_TIP) for pose in poses),
        ],
        explanation=_POSES,
    )


def _yaw_title(yaw: float) -> str:
    return f"{abs(yaw):.0f}° {'right' if yaw > 0 else 'left'}" if round(yaw) else "Frontal"
