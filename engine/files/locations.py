"""Where the program keeps things. `LIV_HOME` moves all of the user's files under one folder."""

import os
from pathlib import Path

import platformdirs

_APPLICATION = "liv-studio"


def resources_folder() -> Path:
    """Shipped data: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    packed = package / "resources"
    return packed if packed.is_dir() else package.parent / "resources"


def manual_folder() -> Path:
    """Where README.md and docs/ are, in a wheel as in a checkout."""
    return resources_folder().parent


def shipped_model(name: str) -> Path:
    return resources_folder() / "models" / f"{name}.livmodel"


def data_folder() -> Path:
    """The folder for galleries, trained models and logs. It may not exist yet."""
    home = os.environ.get("LIV_HOME")
    return Path(home) / "data" if home else platformdirs.user_data_path(_APPLICATION, appauthor=False)


def cache_folder() -> Path:
    """The folder for what can be computed or downloaded again. It may not exist yet."""
    home = os.environ.get("LIV_HOME")
    return Path(home) / "cache" if home else platformdirs.user_cache_path(_APPLICATION, appauthor=False)
