"""Steps of lectures in format 1, whose Decompose page had twenty views, as the present page keeps them."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from liv_gui.lecture.steps import Step

Controls = dict[str, Any]
_POOLING = "Learn the identity from all of this person's pictures"
_ENLARGED = "Enlarged picture"
_DIRECTIONS = range(1, 7)
_NO_PAINT = bytes(613).hex()  # 70 x 70 bits
_SIGNAL, _CHANGE, _COVER = "Signal and noise", "Change the face", "Behind a cover"


def from_format_1(step: Step) -> Step:
    view = step.controls.get("View")
    if step.page != "decompose" or not isinstance(view, str) or view not in _VIEWS:
        return step
    return replace(step, controls=_VIEWS[view](dict(step.controls)))


def _moved(
    old: Controls, new: Controls, gone: tuple[str, ...] = (), tiles: Mapping[int, int] | None = None
) -> Controls:
    """`tiles` gives the present number of each picture that is still there, unless all keep theirs."""
    controls = {name: value for name, value in old.items() if name not in gone} | new
    if tiles is not None and isinstance(old.get(_ENLARGED), int):
        controls[_ENLARGED] = tiles.get(old[_ENLARGED], 0)
    return controls


def _with_system(old: Controls, system: str) -> Controls:
    """A step without a system got the one that its view needed."""
    return {"System": system} | old


def _signal(old: Controls) -> Controls:
    return _moved(
        old, {"Show": "The person", "All frames and pictures": old.get(_POOLING, False)}, (_POOLING,)
    )


def _two_models(old: Controls) -> Controls:
    return _moved(old, {"View": _SIGNAL, "Show": "Another model"})


def _library(old: Controls) -> Controls:
    tiles = {1: 1, 2: 2, 3: 3} | {number: number - 1 for number in range(5, 37)}
    new = {"View": _SIGNAL, "Show": "What it learned"}
    return _moved(_with_system(old, "liv-mog"), new, ("Dim the patches that were not chosen",), tiles)


def _learned(old: Controls) -> Controls:
    new = {"View": _SIGNAL, "Show": "What it learned", "Face A": None}
    return _moved(old, new, tiles={number: number for number in range(1, 4)})


def _subspace(old: Controls) -> Controls:
    return _moved(_with_system(old, "eigenfaces"), {"View": _SIGNAL, "Show": "The person"}, ("Face B",))


def _sliders(old: Controls) -> Controls:
    """Each row follows the slider that was moved furthest."""

    def furthest(kind: str) -> int:
        amounts = [old.get(f"{kind} {number}") for number in _DIRECTIONS]
        sizes = [abs(amount) if isinstance(amount, int | float) else 0 for amount in amounts]
        return 1 + sizes.index(max(sizes))

    kinds = "Identity", "Noise"
    gone = "Scale", *(f"{kind} {number}" for kind in kinds for number in _DIRECTIONS)
    return _moved(old, {"View": _CHANGE} | {f"{kind} direction": furthest(kind) for kind in kinds}, gone, {})


def _poses(old: Controls) -> Controls:
    tiles = None if old.get("System") == "liv-tied" else {number: number + 4 for number in range(2, 7)}
    return _moved(old, {"View": _CHANGE, "Identity direction": 1, "Noise direction": 1}, (_POOLING,), tiles)


def _new_people(old: Controls) -> Controls:
    new = {"View": _CHANGE, "Identity direction": 0, "Noise direction": 0}
    return _moved(old, new, ("With the residual noise",), {number: number for number in range(1, 6)})


def _given_mask(old: Controls) -> Controls:
    """A step without a mask had that of the sunglasses."""
    cover = "Nothing" if "Hidden pixels" in old else "Sunglasses"
    new = {"View": _COVER, "Cover": cover, "Mask": "Given"}
    return _moved({"Hidden pixels": _NO_PAINT} | old, new, ("Brush",), {1: 1, 2: 2, 3: 3, 4: 2, 5: 3})


def _found_mask(old: Controls) -> Controls:
    """It showed the posterior of `liv-plda`, which now takes the option."""
    new = {"View": _COVER, "Mask": "Found", "Hidden pixels": _NO_PAINT}
    if old.get("System", "liv-plda") == "liv-plda":
        new["System"] = "liv-plda+mask"
    return _moved({"Cover": "Scarf"} | old, new, tiles={1: 1, 2: 1, 3: 2, 4: 3})


def _blocks(old: Controls) -> Controls:
    """Without a claim there was only the path, which face A's own model shows as well."""
    new = {"View": "Why this verdict", "Claim": None}
    if old.get("Face B") is None and "Face A" in old:
        new["Face B"] = old["Face A"]
    return _moved(_with_system(old, "p2dhmm"), new)


_VIEWS: Mapping[str, Callable[[Controls], Controls]] = {
    _SIGNAL: _signal,
    "Two models": _two_models,
    "Patch library": _library,
    "What it learned": _learned,
    "Subspace": _subspace,
    "Move the face": _sliders,
    "Another pose": _poses,
    "New people": _new_people,
    "Missing pixels": _given_mask,
    "Find the cover": _found_mask,
    "Blocks and states": _blocks,
}
