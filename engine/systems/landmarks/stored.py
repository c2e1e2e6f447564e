"""The arrays of a `liv-landmarks` model file: those learned, and those derived for fast scoring."""

from typing import Any

import numpy as np

from engine.compact import CompactMatrices
from engine.files.model_file import DERIVED, Arrays
from engine.models.liv.linear import LinearModel
from engine.systems.landmarks.encoders import WholeEncoder
from engine.vision.features.sites import PARTS

_PREFIX = f"{DERIVED}1."  # the number rises whenever `_derive` changes, so that older arrays are passed over
_PLDA = "mean", "identity_factors", "noise_factors", "noise_variance"


def stored_plda(arrays: Arrays, parts: int = PARTS) -> LinearModel:
    _check_sizes(arrays, parts)
    return LinearModel.of(*(arrays[name].astype(np.float64) for name in _PLDA))


def with_derived(arrays: Arrays) -> Arrays:
    return {**arrays, **{_PREFIX + name: array for name, array in _derive(arrays).items()}}


def derived_arrays(arrays: Arrays) -> Arrays:
    """The derived arrays of the file, or newly computed ones if it has none."""
    _check_sizes(arrays, PARTS)
    stored = {name.removeprefix(_PREFIX): array for name, array in arrays.items() if name.startswith(_PREFIX)}
    if stored and any(stored[name].shape != shape for name, shape in _shapes(arrays).items()):
        raise ValueError("the derived arrays and the model differ in size")
    return stored or _derive(arrays)


def _shapes(arrays: Arrays) -> dict[str, tuple[int, ...]]:
    (size, identity), (sites, texture, part) = (
        arrays["identity_factors"].shape,
        arrays["site_directions"].shape,
    )
    shapes = {
        "turn": (identity, identity),
        "gains": (identity,),
        "encoder.counts": (1, identity + arrays["noise_factors"].shape[1], size),
        "sites.counts": (sites, part, texture),
    }
    if "likeness_axes" in arrays:
        shapes["likeness.counts"] = 1, *arrays["likeness_axes"].T.shape
    return shapes


def _check_sizes(arrays: Arrays, parts: int) -> None:
    if {len(arrays[name]) for name in _PLDA} != {parts * arrays["site_directions"].shape[-1]}:
        raise ValueError("the projection and the model differ in size")


def _derive(arrays: Arrays) -> dict[str, Any]:
    model = stored_plda(arrays)
    turn = model.diagonalising_rotation()
    derived = {"turn": turn, **WholeEncoder.derive(model.turned(turn))}
    derived |= CompactMatrices(arrays["site_directions"].astype(np.float32).swapaxes(1, 2)).arrays("sites")
    if "likeness_axes" in arrays:
        derived |= CompactMatrices(arrays["likeness_axes"].astype(np.float32).T[None]).arrays("likeness")
    return derived
