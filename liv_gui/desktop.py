"""The entry and the icon in a Linux desktop's list of programs."""

import re
import sys
from pathlib import Path

import platformdirs

from engine.errors import InputError, StorageError
from engine.files.atomic import write_bytes
from engine.files.locations import resources_folder


def installed_files() -> tuple[Path, Path]:
    """The paths of the desktop entry and of its icon."""
    if sys.platform != "linux":
        raise InputError(
            "Desktop entries are for Linux. On this system, make a shortcut to the `liv` program."
        )
    share = platformdirs.user_data_path()
    return share / "applications/liv-studio.desktop", share / "icons/hicolor/scalable/apps/liv-studio.svg"


def install() -> Path:
    """Write the entry and return its path. It names this Python, which need not be on the PATH."""
    entry, icon = installed_files()
    text = (resources_folder() / entry.name).read_text(encoding="utf-8")
    write_bytes(icon, (resources_folder() / "icons" / icon.name).read_bytes())
    write_bytes(entry, text.replace("Exec=liv", f"Exec={_quoted(sys.executable)} -P -m liv_gui").encode())
    return entry


def remove() -> None:
    for path in installed_files():
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            raise StorageError(f"Cannot remove {path}: {error.strerror}. Check its permissions.") from error


def _quoted(argument: str) -> str:
    """Quote an argument for an Exec line, which is unescaped twice: as a string, then as a command."""
    for_command = re.sub(r'(["`$\\])', r"\\\1", argument)
    return '"' + for_command.replace("\\", "\\\\").replace("%", "%%") + '"'
