"""The user's settings, kept between runs in one JSON file."""

import json
import logging
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from engine.errors import StorageError
from engine.files.atomic import write_bytes
from engine.files.locations import data_folder

FORMAT_VERSION = 1

Value = TypeVar("Value")
_log = logging.getLogger(__name__)


class Preferences:
    """A damaged file counts as empty. One from a newer version is neither used nor overwritten."""

    def __init__(self, *, persistent: bool = True) -> None:
        """Unless `persistent`, the settings start as the defaults and are never saved."""
        self._persistent = persistent
        self._path = data_folder() / "preferences.json"
        self._values: dict[str, Any] = {}
        self.keeps_paths: Callable[[], bool] = lambda: True
        """Whether paths may be stored. False in guest mode, since a path often holds a person's name."""
        self.problem: str | None = None
        """Why the settings will not be saved, or None."""
        if not persistent:
            return
        try:
            stored = json.loads(self._path.read_bytes())
            if stored["version"] > FORMAT_VERSION:
                self.problem = (
                    f"{self._path} was written by a newer LIV Studio, so this run uses default settings "
                    "and does not keep them. Upgrade LIV Studio to use that file."
                )
            else:
                self._values = dict(stored["values"])
        except FileNotFoundError:
            pass
        except (OSError, ValueError, KeyError, TypeError) as error:
            _log.warning("Ignoring %s: %s", self._path, error)

    def get(self, key: str, default: Value) -> Value:
        """The stored value, if it has the type of the default."""
        value = self._values.get(key, default)
        return value if default is None or isinstance(value, type(default)) else default

    def set(self, key: str, value: Any) -> None:
        self._values[key] = value

    def names(self, key: str, default: Sequence[str] = ()) -> list[str]:
        return [name for name in self.get(key, list(default)) if isinstance(name, str)]

    def remember(self, key: str, name: str, most: int) -> None:
        """Put a name first in a list of recent ones."""
        self.set(key, list(dict.fromkeys([name, *self.names(key)]))[:most])

    def save(self) -> None:
        if self.problem is not None or not self._persistent:
            return
        content = json.dumps({"version": FORMAT_VERSION, "values": self._values}, indent=1)
        try:
            write_bytes(self._path, content.encode(), private=True)
        except StorageError as error:
            _log.warning("Settings are not kept: %s", error)
