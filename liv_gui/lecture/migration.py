"""Converting steps from lecture format 1, which stored controls by their text and had other views."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from engine.files.old_names import present_system
from liv_gui.lecture.steps import LectureStep, usually_about

Controls = dict[str, Any]
_DIRECTIONS = range(1, 7)
_NO_PAINT = bytes(613).hex()  # 70 x 70 bits
_EVEN_ODDS = {"claim_prior": 50.0, "condition": "auto", "adapt": False}  # format 1's fixed values
# A text's key is its words in lower case, joined by underscores, unless it is listed here.
_CONTROLS = {
    "Adapt to this room": "adapt",
    "Prior that the claim is true": "claim_prior",
    "Prior of nobody enrolled": "stranger_prior",
    "False accepts tolerated": "false_matches",
    "False rejects tolerated": "false_non_matches",
    "Learn the identity from all of this person's pictures": "pooling",
    "Play the draws": "playing",
    "Share of the directions that rebuild the face": "directions_used",
    "The first direction on show": "first_direction",
    "σ": "sigma",
    "Models": "model",
    "What to train": "kind",
    "Which of several faces": "face_rule",
    "Train on the dev and eval people too": "everybody",
    "Local models": "method",
    "At the threshold / Overall / Compact / Over people / Differences": "table",
    "Thresholds and measures": "measures",
    "False accepts / False rejects": "mistakes",
    "Errors / DET / Fairness": "breakdown",
}
_CHOICES = {
    "Signal and noise": "parts",
    "Uncertain identity": "uncertainty",
    "Same or different": "hypotheses",
    "Why this verdict": "why",
    "Where it looks": "occlusion_map",
    "Swap the noise": "swap",
    "One measurement": "lesson",
    "Bayesian network": "network",
    "Infer": "auto",
    "Same room": "same",
    "Another day": "different",
    "Replay a fit": "replay",
    "Regression (most exact)": "regression",
    "LBP search (as in the paper)": "search",
    "Find the faces automatically": "automatic",
    "Use the database's own landmarks": "given",
    "The pictures are aligned faces": "aligned",
    "Of several faces, the usual one": "usual",
    "Of several faces, the largest": "largest",
    "Of several faces, the central": "central",
    "Open set": "dir",
    "Scores": "hist",
    "Localisation": "sweep",
    "False accepts": "false_matches",
    "False rejects": "false_non_matches",
}
_CHOICE_CONTROLS = {
    "view",
    "question",
    "details",
    "condition",
    "scale",
    "square",
    "cover",
    "pictures",
    "method",
}
_CHOICE_CONTROLS |= {"localisation", "face_rule", "table", "mistakes", "breakdown"}
# Dropped: the first two are now part of "measures", and a stage exists only during training.
_DROPPED = "weighted_error", "test_against", "stage_of_training"
_MODELS = {"Face detector": "detector", "Shape model": "shape"}


def from_format_1(step: LectureStep) -> LectureStep:
    keyed = {_key(name, _CONTROLS): value for name, value in step.controls.items()}
    controls = {key: _value(key, value) for key, value in keyed.items()}
    view = controls.get("view")
    if step.page == "decompose":
        controls = _EVEN_ODDS | (_VIEWS.get(view, dict) if isinstance(view, str) else dict)(controls)
    else:
        controls = _updated(controls, {}, _DROPPED)
    return replace(step, controls=controls, about=usually_about(controls))


def _key(text: str, listed: Mapping[str, str]) -> str:
    return listed.get(text) or "_".join(re.findall(r"[^\W_]+", text.lower()))


def _value(key: str, value: Any) -> Any:
    if key == "compared_systems" and isinstance(value, list):
        return [_value("system", each) for each in value]
    if not isinstance(value, str):
        return value
    if key == "system":
        return present_system(value)
    if key in _CHOICE_CONTROLS:
        return _key(value, _CHOICES)
    return _MODELS.get(value, value) if key in ("model", "kind") else value


def _updated(
    old: Controls, new: Controls, dropped: tuple[str, ...] = (), tiles: Mapping[int, int] | None = None
) -> Controls:
    """The `old` controls without those `dropped`, and with the `new` ones.

    `tiles` maps the old number of each remaining picture to its new number. None keeps the numbers.
    """
    controls = {name: value for name, value in old.items() if name not in dropped} | new
    if tiles is not None and isinstance(old.get("enlarged_picture"), int):
        controls["enlarged_picture"] = tiles.get(old["enlarged_picture"], 0)
    return controls


def _with_system(old: Controls, system: str) -> Controls:
    """The controls with a default system: in format 1, a step without one got the one its view needed."""
    return {"system": system} | old


def _signal(old: Controls) -> Controls:
    return {"pooling": False} | old | {"show": "person"}


def _two_models(old: Controls) -> Controls:
    return _updated(old, {"view": "parts", "show": "another_model"})


def _library(old: Controls) -> Controls:
    tiles = {1: 1, 2: 2, 3: 3} | {number: number - 1 for number in range(5, 37)}
    new = {"view": "parts", "show": "learned"}
    return _updated(_with_system(old, "liv-mog"), new, ("dim_the_patches_that_were_not_chosen",), tiles)


def _learned(old: Controls) -> Controls:
    new = {"view": "parts", "show": "learned", "face_a": None}
    return _updated(old, new, tiles={number: number for number in range(1, 4)})


def _subspace(old: Controls) -> Controls:
    return _updated(_with_system(old, "eigenfaces"), {"view": "parts", "show": "person"}, ("face_b",))


def _sliders(old: Controls) -> Controls:
    """The row of identity and the row of noise each show the direction whose slider was moved furthest."""

    def furthest(kind: str) -> int:
        amounts = [old.get(f"{kind}_{number}") for number in _DIRECTIONS]
        sizes = [abs(amount) if isinstance(amount, int | float) else 0 for amount in amounts]
        return 1 + sizes.index(max(sizes))

    kinds = "identity", "noise"
    dropped = "scale", *(f"{kind}_{number}" for kind in kinds for number in _DIRECTIONS)
    directions = {f"{kind}_direction": furthest(kind) for kind in kinds}
    return _updated(old, {"view": "variations"} | directions, dropped, {})


def _poses(old: Controls) -> Controls:
    tiles = None if old.get("system") == "liv-tied" else {number: number + 4 for number in range(2, 7)}
    new = {"view": "variations", "identity_direction": 1, "noise_direction": 1}
    return _updated(old, new, ("pooling",), tiles)


def _new_people(old: Controls) -> Controls:
    new = {"view": "variations", "identity_direction": 0, "noise_direction": 0}
    return _updated(old, new, ("with_the_residual_noise",), {number: number for number in range(1, 6)})


def _given_mask(old: Controls) -> Controls:
    """Convert the view of a given mask. In format 1, a step without a mask used the sunglasses."""
    cover = "nothing" if "hidden_pixels" in old else "sunglasses"
    new = {"view": "cover", "cover": cover, "mask": "given"}
    return _updated({"hidden_pixels": _NO_PAINT} | old, new, ("brush",), {1: 1, 2: 2, 3: 3, 4: 2, 5: 3})


def _found_mask(old: Controls) -> Controls:
    """Convert the view of a found mask. Its default system, `liv-plda`, now needs the option `+mask`."""
    new = {"view": "cover", "mask": "found", "hidden_pixels": _NO_PAINT}
    if old.get("system", "liv-plda") == "liv-plda":
        new["system"] = "liv-plda+mask"
    return _updated({"cover": "scarf"} | old, new, tiles={1: 1, 2: 1, 3: 2, 4: 3})


def _blocks(old: Controls) -> Controls:
    """Convert the view of blocks. Without face B it showed only the state path, so A is compared with A."""
    new = {"view": "why", "claim": None}
    if old.get("face_b") is None and "face_a" in old:
        new["face_b"] = old["face_a"]
    return _updated(_with_system(old, "p2dhmm"), new)


_VIEWS: Mapping[str, Callable[[Controls], Controls]] = {
    "parts": _signal,
    "two_models": _two_models,
    "patch_library": _library,
    "what_it_learned": _learned,
    "subspace": _subspace,
    "move_the_face": _sliders,
    "another_pose": _poses,
    "new_people": _new_people,
    "missing_pixels": _given_mask,
    "find_the_cover": _found_mask,
    "blocks_and_states": _blocks,
}
