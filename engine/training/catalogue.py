"""The kinds of model that can be trained, their settings, and the user's model files."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engine.errors import InputError, StorageError
from engine.files.locations import data_folder
from engine.files.model_file import SUFFIX, Card, read_model
from engine.files.old_names import present_settings
from engine.settings import settings_from
from engine.systems import registry
from engine.training.localiser import PARTS

_NOT_IN_FILE_NAMES = set('/\\:*?"<>|+')


@dataclass(frozen=True)
class ModelSummary:
    path: Path
    kind: str
    card: Card
    settings: Mapping[str, Any]
    explanations: Mapping[str, str]
    """A sentence about each setting."""
    parameters: int
    size: int
    fingerprint: str
    calibrated: bool | None
    """None for a part of the localiser."""


def settings_class(kind: str) -> type[Any]:
    """`kind` is a system's name, "detector" or "shape"."""
    return PARTS[kind].settings_class if kind in PARTS else registry.scorer_class(kind).Settings


def make_settings(kind: str, values: Mapping[str, Any]) -> Any:
    """The default settings, changed by `values`, which may be text."""
    return settings_from(settings_class(kind), values, kind)


def summarise_model(path: Path) -> ModelSummary:
    model = read_model(path)
    if model.kind in PARTS:
        parameters, calibrated = sum(array.size for array in model.arrays.values()), None
    else:
        system = registry.load_system(path)
        parameters, calibrated = system.scorer.parameter_count, system.calibrated
    fields = settings_class(model.kind).__dataclass_fields__
    explanations = {name: field.metadata.get("explanation", "") for name, field in fields.items()}
    about = model.kind, model.card, present_settings(model.kind, model.settings), explanations
    return ModelSummary(path, *about, parameters, path.stat().st_size, model.fingerprint, calibrated)


def user_models() -> list[Path]:
    return sorted((data_folder() / "models").glob(f"[!.]*{SUFFIX}"))


def delete_model(path: Path) -> None:
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise StorageError(
            f"Cannot delete {path}: {error.strerror or error}. Check its permissions."
        ) from error


def user_model_path(name: str) -> Path:
    """The path of the user's model of this name. Raises `InputError` for an unusable or reserved name."""
    name = name.strip().removesuffix(SUFFIX)
    if (
        not 0 < len(name) <= 60
        or name.startswith(".")
        or _NOT_IN_FILE_NAMES & set(name)
        or not name.isprintable()
    ):
        raise InputError("Give the model a name of up to 60 letters, digits, spaces or hyphens.")
    if name in registry.names() or name in PARTS:
        raise InputError(f"{name} is the name of a shipped model. Choose another, such as my-{name}.")
    return data_folder() / "models" / f"{name}{SUFFIX}"
