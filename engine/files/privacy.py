"""Making files and folders unreadable to the computer's other users."""

import getpass
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from engine.files.locations import cache_folder, data_folder

_MARK = ".private"
"""A file that marks a Windows folder as already private. Setting its access list visits every file."""


def make_private(path: Path) -> None:
    """Restrict a path to its owner, where the file system allows. Call this before storing faces there."""
    with suppress(OSError):
        if sys.platform == "win32":  # where a file has its folder's access list, whatever its mode
            user = "\\".join(filter(None, [os.environ.get("USERDOMAIN"), getpass.getuser()]))
            rights = f"{user}:{'(OI)(CI)' if path.is_dir() else ''}F"
            icacls = Path(os.environ.get("SYSTEMROOT", "C:/Windows"), "System32", "icacls.exe")
            command = [str(icacls), str(path.absolute()), "/inheritance:r", "/grant:r", rights]
            subprocess.run(command, capture_output=True, creationflags=subprocess.CREATE_NO_WINDOW)
        else:
            path.chmod(path.stat().st_mode & 0o700)


def protect_own_folders() -> None:
    """Make the data and cache folders private, where they exist."""
    for folder in (data_folder(), cache_folder()):
        with suppress(OSError):
            if folder.is_dir() and not (folder / _MARK).exists():
                make_private(folder)
                if sys.platform == "win32":
                    (folder / _MARK).touch()


def in_own_folders(path: Path) -> bool:
    """Whether a path lies in the program's data folder or cache folder."""
    real = Path(os.path.realpath(path))
    return any(real.is_relative_to(os.path.realpath(folder)) for folder in (data_folder(), cache_folder()))


def make_folder(folder: Path, *, private: bool = False) -> None:
    """Make a folder with its parents. The data and cache folders are made private before they are used."""
    in_own_folder = in_own_folders(folder)
    folder.mkdir(0o700 if in_own_folder or private else 0o777, parents=True, exist_ok=True)
    if in_own_folder:
        protect_own_folders()
