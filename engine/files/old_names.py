"""Names that stored files may hold, and that commands and the API no longer accept."""

from collections.abc import Mapping
from typing import Any

# By kind of model: a setting's name in models of format 1, and its present name.
_SETTINGS = {
    "liv-plda": {"caution": "least_component_noise"},
    "liv-mplda": {"caution": "least_component_noise"},
    "liv-tied": {
        "caution": "least_component_noise",
        "factor_pull": "factor_shrinkage",
        "noise_pull": "noise_shrinkage",
    },
    "liv-deep": {"caution": "shrinkage"},
}
_SYSTEMS = {"liv-landmarks+mask": "liv-landmarks"}


def present_settings(kind: str, stored: Mapping[str, Any]) -> dict[str, Any]:
    """The settings of a model file, under their present names."""
    renamed = _SETTINGS.get(kind, {})
    return {renamed.get(name, name): value for name, value in stored.items()}


def present_system(stored: str) -> str:
    """The present name of a system that a lecture or the preferences name."""
    return _SYSTEMS.get(stored, stored)
