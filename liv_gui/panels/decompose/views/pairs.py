"""The views of two faces: explained as one person and as two, and with their noise swapped."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QBoxLayout

from engine.explain.decomposition import PART_NAMES, Decomposition, ExplainedPair, compare, transplant
from engine.recognition.decision import Verdict
from engine.systems.capabilities import NamesNoise
from liv_gui.panels.decompose.board import Board
from liv_gui.panels.decompose.controls import ValueSlider
from liv_gui.panels.decompose.inputs import ViewInputs
from liv_gui.panels.decompose.scales import Difference, Diverging, round_limit
from liv_gui.panels.decompose.sheet import Content, Sheet, SheetPicture, Words, picture, scaled
from liv_gui.panels.decompose.view import Job, SheetView
from liv_gui.panels.decompose.views.claim import RAW_RATIO_TIP, live_verdict
from liv_gui.panels.decompose.views.morph import Morphed, MorphTrace, morphed
from liv_gui.widgets import zoom
from liv_gui.widgets.basics import switch
from liv_gui.widgets.control_state import keyed
from liv_gui.wording import signed

_EVIDENCE_TIP = "The log-likelihood of both faces under this hypothesis, summed over all possible identities."
_ADDITIVE_TIP = "Each square's share of the model's own log ratio."
_LINKED_TIP = "Each square is judged alone, with the rest unseen. The model also links the squares."


class HypothesesView(SheetView):
    explanation = (
        "If they are one person, both faces must share an identity, and noise must cover the differences. "
        "If not, each has its own. This model draws the two stories, and Live's system gives the verdict."
    )
    faces_needed = 2
    span = 64

    def job(self) -> Job[Sheet]:
        return partial(_hypotheses, self.scale)


def _hypotheses(scale: Difference, inputs: ViewInputs) -> Sheet:
    pair = compare(inputs.scorer, inputs.first[0], inputs.second[0])
    rows: list[list[Content]] = [
        [
            picture(same.drawn(), f"Face {letter}"),
            picture(same.person, "Shared identity"),
            _noise(same, scale, f"{letter}'s noise"),
            picture(apart.person, f"{letter}'s identity"),
            _noise(apart, scale, f"{letter}'s noise"),
        ]
        for letter, same, apart in zip("AB", pair.same, pair.different, strict=True)
    ]
    verdict, answer = live_verdict(inputs)
    # Rounded here, so that the three figures on show add up.
    same, difference = round(pair.log_same, 1), round(pair.log_same - pair.log_different, 1)
    ratio = f"Own log ratio {signed(difference)}"
    banners = [
        _banner("Same person", same, verdict is Verdict.ACCEPT),
        _banner("Different people", same - difference, verdict is Verdict.REJECT),
        Words(ratio, f"of {inputs.system.kind} alone", banner=True, columns=2, tip=RAW_RATIO_TIP),
    ]
    footnote = "The squares add up to the ratio" if pair.regions.additive else "The squares do not add up"
    below = [replace(answer, banner=True, columns=7)]
    return Sheet([None, *banners], [*rows[0], _map(pair)], rows[1], below, footnote=footnote)


def _banner(title: str, evidence: float, wins: bool) -> Words:
    text = f"log evidence {evidence:,.1f}".replace("-", "−")
    colour = "accent" if wins else "text"
    return Words(title + " ✓" * wins, text, colour=colour, banner=True, columns=2, tip=_EVIDENCE_TIP)


def _map(pair: ExplainedPair) -> SheetPicture:
    scale = Diverging(round_limit(pair.regions.ratios), "Log ratio: against, for")
    tip = _ADDITIVE_TIP if pair.regions.additive else _LINKED_TIP
    return scaled(pair.regions.by_pixel, scale, over=pair.same[0].face, rows=2, columns=2, tip=tip)


def _noise(parts: Decomposition, scale: Difference, title: str) -> SheetPicture:
    return scaled(
        parts.noise, scale, title, moves=parts.moves(parts.values.structured + parts.values.residual)
    )


class SwapView(SheetView):
    explanation = (
        "Give one face's identity the other's noise. Where the model has parted them well, "
        "the person stays, and takes on the light, pose and expression of the other picture."
    )
    faces_needed = 2
    span = 64

    def __init__(self) -> None:
        super().__init__()
        self.morph = switch(
            "Morph", self.changed, tip="Blend the two faces, and see whom the blend passes for"
        )
        self.weight = ValueSlider("B's share", 0, 1, 0.5, "Of the morph's shape and texture.", "{:.0%}")
        self.weight.changed.connect(self.changed)
        self.morph.toggled.connect(self.weight.setEnabled)
        self.weight.setEnabled(False)
        self.tools[:0] = keyed(self.morph, "morph"), keyed(self.weight, "morph_weight")
        zoom.sized(self.weight.slider.setMinimumWidth, 200)
        self.trace = MorphTrace()
        self.trace.hide()
        self.body.setDirection(QBoxLayout.Direction.LeftToRight)
        self.body.setStretch(0, 2)
        self.body.addWidget(self.trace, 3)

    def job(self) -> Job[Any]:
        return partial(morphed, self.weight.value) if self.morph.isChecked() else partial(_swap, self.scale)

    def present(self, result: Sheet | Morphed) -> None:
        self.trace.setVisible(isinstance(result, Morphed))
        self.board.least_area = QSize(280, 400) if isinstance(result, Morphed) else Board.least_area
        if isinstance(result, Morphed):
            self.trace.show_path(result)
        super().present(result.sheet if isinstance(result, Morphed) else result)


def _swap(scale: Difference, inputs: ViewInputs) -> Sheet:
    faces = {"A": inputs.first[0], "B": inputs.second[0]}
    tracks = {"A": inputs.identity_of_track(inputs.a), "B": inputs.identity_of_track(inputs.b)}
    rows: list[list[Content | str]] = []
    for letter, other in "AB", "BA":
        donor, host = transplant(inputs.scorer, faces[letter], faces[other], (tracks[letter], tracks[other]))
        place = 1 if host.values.structured.any() else 2
        noise = scaled(
            host.parts[place],
            scale,
            f"{other}'s noise",
            "pose, smile and light" if isinstance(inputs.scorer, NamesNoise) else PART_NAMES[place].lower(),
            moves=host.moves(host.values[place + 1]),
        )
        rows.append(
            [
                picture(donor, f"Face {letter}"),
                "→",
                picture(
                    host.person, f"{letter}'s identity", f"at {other}'s exposure" * (noise.moves is None)
                ),
                "+",
                noise,
                "=",
                picture(host.drawn(place + 1), f"{letter} in {other}'s picture", outlined=True),
            ]
        )
    return Sheet(*rows)
