"""The log file, which holds the details of unexpected errors."""

import logging
from logging.handlers import RotatingFileHandler
from pathlib import Path

from engine.files.locations import data_folder
from engine.files.privacy import make_folder, make_private


def log_path() -> Path:
    return data_folder() / "liv-studio.log"


def start_log() -> None:
    """Log to the file, or to standard error where that cannot be written."""
    handler: logging.Handler
    try:
        make_folder(log_path().parent)
        log_path().touch()
        make_private(log_path())
        handler = RotatingFileHandler(log_path(), maxBytes=1 << 20, backupCount=1, encoding="utf-8")
    except OSError:
        handler = logging.StreamHandler()
    logging.basicConfig(handlers=[handler], format="%(asctime)s %(levelname)s %(name)s: %(message)s")
