"""What a generative model has learned: the spread of each part, or a library of patches."""

from typing import Any

import cv2
import numpy as np

from engine.arrays import Booleans, Floats
from engine.explain.exploration import learned, mosaic
from engine.systems.capabilities import HasPoses
from liv_gui.panels.decompose.inputs import ViewInputs
from liv_gui.panels.decompose.scales import Difference, Heat
from liv_gui.panels.decompose.sheet import Content, Sheet, Words, picture, scaled

EXPLANATION = (
    "Training finds the mean face, and how much each part varies at each pixel. Where the signal is "
    "large and the noise is small, a likeness counts most."
)
_LIBRARY = (
    "Here identity is discrete: each place on a grid takes one patch from its own small library. "
    "Library picture n gathers entry n of every place."
)
_RELATIVE_SCALE, _FLAT = Heat(2, "Spread, against the map's median"), 1.05
_ACROSS, _MOST_SHOWN = 8, 32
_LEFT_EYE = 20, 18
_ENLARGEMENT, _MARK = 4, (255, 214, 64)


def parameters(component: int, inputs: ViewInputs) -> tuple[list[Content], int, str]:
    """A row of one component's mean and spreads, the number of components, and a footnote on its weight."""
    components = learned(inputs.scorer)
    chosen = components[min(component, len(components) - 1)]
    share = "pictures are in this pose" if isinstance(inputs.scorer, HasPoses) else "people are of this kind"
    row = [
        Words("What it learned", "from its training faces"),
        picture(chosen.mean, "Mean, μ"),
        _spread(chosen.signal_spread, "Signal, F", "How much people differ at each pixel."),
        _spread(
            chosen.structured_spread, "Structured, G", "How much light, pose and expression move a pixel."
        ),
        _spread(chosen.residual_spread, "Residual, Σ", "The independent noise of each pixel."),
    ]
    return row, len(components), f"{chosen.weight:.0%} of {share}" if len(components) > 1 else ""


def _spread(spread: Floats | None, title: str, tip: str) -> Content:
    """A map of standard deviations, divided by its median: on a shared scale the residual would not show."""
    if spread is None or not spread.any():
        return Words(title, "None in this model.", tip=tip)
    low, middle, high = np.percentile(spread[spread > 0.05 * spread.max()], (2, 50, 98)).tolist()
    if high < _FLAT * low:
        return Words(
            title, "levels at every pixel: training holds it above a floor.", f"±{high:.0f}", tip=tip
        )
    return scaled(spread / middle, _RELATIVE_SCALE, title, f"median ±{middle:.0f} levels", tip=tip)


def library_sheet(scale: Difference, inputs: ViewInputs) -> Sheet:
    """The library of patches, below those chosen for face A. The left eye's patch is outlined in each."""
    patches = mosaic(inputs.scorer, inputs.first[0] if inputs.first else None)
    place, chosen_entry = patches.places == patches.places[_LEFT_EYE], int(patches.chosen[_LEFT_EYE])
    parts, count = patches.parts, len(patches.library)
    entries = [
        picture(
            _marked(entry, place),
            outlined=bool(inputs.first) and index == chosen_entry,
            tip=f"Entry {index + 1}",
        )
        for index, entry in enumerate(patches.library[:_MOST_SHOWN])
    ]
    rows = [entries[start : start + _ACROSS] for start in range(0, len(entries), _ACROSS)]
    footnote = f"The first {_MOST_SHOWN} of {count} entries" if count > _MOST_SHOWN else ""
    if not inputs.first:
        return Sheet(*rows, footnote=footnote, explanation=_LIBRARY)
    large: dict[str, Any] = {"rows": 2, "columns": 2}
    choice = f"of {count}, outlined below. The identity is {patches.places.max() + 1} such choices."
    top: list[Content | str] = [
        picture(_marked(parts.face, place), "Face", **large),
        "=",
        picture(_marked(parts.identity, place), "Chosen patches", **large),
        "+",
        scaled(parts.residual, scale, "Residual", **large),
        Words("The yellow place takes", choice, f"entry {chosen_entry + 1}", "accent", **large),
    ]
    return Sheet(top, [], *rows, footnote=footnote, explanation=_LIBRARY)


def _marked(face: Floats, place: Booleans) -> Floats:
    large = face.repeat(_ENLARGEMENT, axis=0).repeat(_ENLARGEMENT, axis=1)
    left, top, width, height = (_ENLARGEMENT * edge for edge in cv2.boundingRect(place.astype(np.uint8)))
    cv2.rectangle(large, (left - 2, top - 2), (left + width + 1, top + height + 1), _MARK, 2)
    return large
