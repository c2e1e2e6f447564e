"""The view of a face as mean + signal + noise.

Its second row shows the face without noise, the model's parameters, or another model's decomposition.
"""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, cast

from PySide6.QtWidgets import QSpinBox

from engine.explain.decomposition import PART_NAMES, Decomposition, decompose
from engine.systems.capabilities import Generative, HasLibrary, HasSubspace
from engine.systems.registry import load_system
from liv_gui.panels.decompose.inputs import ViewInputs
from liv_gui.panels.decompose.scales import Difference
from liv_gui.panels.decompose.sheet import Content, Sheet, SheetPicture, Words, picture, scaled
from liv_gui.panels.decompose.view import Job, SheetView
from liv_gui.panels.decompose.views import learned, subspace
from liv_gui.state import Systems
from liv_gui.state.systems import system_title
from liv_gui.widgets import zoom
from liv_gui.widgets.basics import Segmented, named, switch
from liv_gui.widgets.control_state import keyed
from liv_gui.widgets.system_chooser import SystemChooser
from liv_gui.wording import counted

_PERSON, _LEARNED, _ANOTHER = range(3)
_TWO_MODELS = (
    "The same face on the same scale. A model without structured noise has to call light and pose "
    "either identity or independent noise, and that is where its errors come from."
)
_TIPS = (
    "F h: how this person differs from the mean. It is the same in all of their pictures.",
    "G w: light, pose and expression. They move many pixels together and change from picture to picture.",
    "What the model leaves unexplained, and takes for independent noise in each pixel.",
)
_SHARE_TIP = " Its share is its sum of squares over that of the three parts together."
_SHAPE_TIP = " Its texture is drawn on the mean shape, and yellow shows how it moves the landmarks."
_HINT = "Scroll to zoom, double-click to enlarge"


def equation(parts: Decomposition, scale: Difference, title: str = "Face") -> list[Content | str]:
    """Face = mean + the three parts."""
    shaped = parts.moves(parts.values.signal) is not None
    mean_tip = "in standard light" if shaped else "at this picture's brightness, contrast and tint"
    items: list[Content | str] = [
        picture(parts.drawn(), title, "as the model sees it", tip="The face, registered and resampled."),
        "=",
        picture(
            parts.drawn(0),
            "Mean",
            "in standard light" if shaped else "at this exposure",
            tip=f"The model's mean face, {mean_tip}.",
        ),
    ]
    for name, part, values, share, tip in zip(
        PART_NAMES, parts.parts, parts.values[1:], parts.shares, _TIPS, strict=True
    ):
        note = f"{share:.0%} of the difference" if part.any() else "none in this model"
        tip += _SHAPE_TIP * shaped + _SHARE_TIP
        items += [
            "+",
            scaled(part, scale, name, note, share=float(share), tip=tip, moves=parts.moves(values)),
        ]
    return items


def parts_sheet(parts: Decomposition, scale: Difference, footnote: str, basis: str = "") -> Sheet:
    """The parts of a face, above their running sums.

    `basis` is a sentence on what the identity was inferred from, if that is more than this picture.
    """
    text = "Add the parts to the mean in turn. Only the signal says who this is. The rest is this picture's."
    terms = equation(parts, scale)
    assert isinstance(terms[0], SheetPicture)
    totals: list[Content | str] = [
        Words("Putting it back together", f"{text}\n{basis}".strip(), columns=2),
        picture(
            parts.person, "The person", "mean + signal", outlined=True, tip="The face without its noise."
        ),
        "→",
        picture(parts.drawn(2), "In this picture", "+ structured noise"),
        "→",
        replace(terms[0], title="The face again", note="+ residual", tip=""),
    ]
    return Sheet(terms, totals, footnote=footnote)


class _PartsResult(NamedTuple):
    sheet: Sheet
    components: int = 1
    directions: int = 0
    """The number of directions of a subspace system, or 0 for a generative one."""


class PartsView(SheetView):
    explanation = (
        "The model explains a face as the mean face, plus a signal that belongs to the person, plus noise. "
        "This is the most probable split; recognition sums over all of them."
    )
    span = 64

    def list_systems(self, systems: Systems) -> None:
        self.below = named(Segmented(["The person", "What it learned", "Another model"]), "Show")
        keyed(self.below, "show", ("person", "learned", "another_model"))
        self.below.changed.connect(self._choose)
        self.pooling = switch(
            "All frames and pictures",
            self.changed,
            checked=True,
            tip="The signal is what they have in common, so the person settles while the noise moves.",
        )
        self.chooser = named(
            SystemChooser(systems, lambda scorer: issubclass(scorer, Generative)), "Compare with"
        )
        keyed(self.pooling, "pooling")
        keyed(self.chooser, "compare_with").set_name("liv-pixels")
        zoom.sized(self.chooser.setMinimumWidth, 170)
        self.chooser.chosen.connect(self.changed)
        self.component = keyed(QSpinBox(prefix="Component ", minimum=1), "component")
        self.component.valueChanged.connect(self.changed)
        self.subspace = subspace.SubspaceControls()
        self.subspace.changed.connect(self.changed)
        self.tools = [self.below, *self.tools, self.pooling, self.chooser, self.component, self.subspace]
        for tool in (self.chooser, self.component, self.subspace):
            tool.hide()

    def job(self) -> Job[_PartsResult]:
        jobs = (
            partial(_person, self.scale, self.pooling.isChecked()),
            partial(_learned, self.scale, self.component.value() - 1),
            partial(_two_models, self.scale, self.chooser.name),
        )
        return partial(_by_kind, jobs[self.below.index], self.subspace.choice)

    def present(self, result: Any) -> None:
        super().present(result.sheet)
        below = None if result.directions else self.below.index
        self.below.setVisible(below is not None)
        self.pooling.setVisible(below == _PERSON)
        self.chooser.setVisible(below == _ANOTHER)
        self.component.setVisible(result.components > 1)
        if result.components > 1:
            self.component.setMaximum(result.components)
        self.subspace.offer(result.directions)

    def _choose(self, below: int) -> None:
        self.faces_needed = int(below != _LEARNED)
        self.changed.emit()


def _by_kind(
    generative: Job[_PartsResult], choice: subspace.SubspaceChoice, inputs: ViewInputs
) -> _PartsResult:
    if not isinstance(inputs.scorer, HasSubspace):
        return generative(inputs)
    sheet, directions = subspace.subspace_sheet(choice, inputs)
    return _PartsResult(sheet, directions=directions)


def _person(scale: Difference, pooling: bool, inputs: ViewInputs) -> _PartsResult:
    track, others = (inputs.a.track(inputs.system), inputs.first[1:]) if pooling else (None, ())
    parts = decompose(inputs.scorer, inputs.first[0], others, track and inputs.identity_of_track(inputs.a))
    basis = ""
    if track is not None:
        more = f" and {counted(len(others), 'kept picture')}" if others else ""
        basis = f"The person is learned from {counted(len(track.faces), 'frame')}{more}."
    elif others:
        basis = f"The person is learned from all {len(inputs.first)} pictures."
    hint = _HINT if parts.moves(parts.values.signal) is None else "Yellow: how the landmarks move"
    return _PartsResult(parts_sheet(parts, scale, hint, basis))


def _learned(scale: Difference, component: int, inputs: ViewInputs) -> _PartsResult:
    if isinstance(inputs.scorer, HasLibrary):
        return _PartsResult(learned.library_sheet(scale, inputs))
    row, components, footnote = learned.parameters(component, inputs)
    above = [equation(decompose(inputs.scorer, face), scale) for face in inputs.first[:1]]
    return _PartsResult(Sheet(*above, row, footnote=footnote, explanation=learned.EXPLANATION), components)


def _two_models(scale: Difference, other: str, inputs: ViewInputs) -> _PartsResult:
    scorers = (
        (inputs.system.name, inputs.scorer),
        (system_title(other), cast(Generative, load_system(other).scorer)),
    )
    rows = [equation(decompose(scorer, inputs.first[0]), scale, name) for name, scorer in scorers]
    return _PartsResult(Sheet(*rows, footnote=_HINT, explanation=_TWO_MODELS))
