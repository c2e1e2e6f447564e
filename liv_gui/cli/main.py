"""The `liv` command. Its status is 0 when it ran, 1 for input that it cannot use, 2 for wrong usage."""

import argparse
import atexit
import gc
import importlib
import io
import os
import re
import signal
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from engine import __version__
from engine.errors import InputError, LivError
from engine.files.atomic import tidy
from engine.files.guard import guarding
from engine.files.privacy import protect_own_folders
from liv_gui.cli.common import note
from liv_gui.cli.weights import offer_download

_ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
# Each module adds its commands, and imports the engine only when one of them runs.
COMMAND_MODULES = (
    "window",
    "faces",
    "enroll",
    "claims",
    "people",
    "group",
    "weights",
    "decompose",
    "morph",
    "train",
    "evaluate",
    "metrics",
    "plot",
    "fuse",
    "lecture",
    "exercises",
    "doctor",
    "experiments",
    "rebuild",
)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="liv",
        description="LIV Studio verifies faces and shows why. With no command it opens the window.",
    )
    parser.add_argument("--version", action="version", version=f"LIV Studio {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")
    for module in COMMAND_MODULES:
        importlib.import_module(f"{__package__}.{module}").add_commands(subparsers)
    importlib.import_module(f"{__package__}.window").add_default_command(parser)
    for listed in subparsers._choices_actions:  # a command's own help opens with its line in the list
        command, summary = subparsers.choices[listed.dest], str(listed.help)
        command.description = command.description or f"{summary[0].upper()}{summary[1:]}."
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        _collect_seldom()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows gives a pipe or a file its ANSI code page, which lacks most of the world's letters.
            is_ansi = sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ
            stream.reconfigure(encoding="utf-8" if is_ansi else None, errors="backslashreplace")
    try:
        try:
            return _run(build_parser().parse_args(argv))
        finally:
            print(end="", flush=True)  # flush now, while a failure can still be reported
    except LivError as error:
        note(f"liv: {error}")
        return 1
    except KeyboardInterrupt:
        note("liv: cancelled.")
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has closed the pipe
        _drop_unwritten_output()
        return 0
    except OSError as error:
        _drop_unwritten_output()
        what = f"use {error.filename}" if error.filename else "write the output"
        note(f"liv: Cannot {what}: {error.strerror or error}. Check that place, or choose another.")
        return 1


def _collect_seldom() -> None:
    """Make full garbage collections rarer: each visits all the lasting objects of imports and Numba."""
    young, middle, old = gc.get_threshold()
    gc.set_threshold(young, middle, 10 * old)
    atexit.register(gc.freeze)


def _run(arguments: argparse.Namespace) -> int:
    protect_own_folders()
    paths = list(_paths_among(vars(arguments).values()))
    if any(re.match(r"(https?|rtsps?|rtmp):/", path.as_posix(), re.IGNORECASE) for path in paths):
        # Otherwise the address would be reported as a missing file, and its password printed.
        raise InputError("This command takes files, not addresses. To play a stream, use `liv open`.")
    # Two levels up, since a path may be as deep as run/gmm/scores-dev.csv.
    for folder in {place for path in paths for place in (path, *path.parents[:2])}:
        tidy(folder)
    with _unwinding_on_signals(), guarding(paths):
        offer_download(arguments)
        return arguments.run(arguments) or 0


def _paths_among(values: Iterable[object]) -> Iterator[Path]:
    for value in values:
        if isinstance(value, Path):
            yield value
        elif isinstance(value, list | tuple):
            yield from _paths_among(value)


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """Turn SIGTERM and SIGHUP into `SystemExit`, so that every `finally` runs and no partial file stays."""
    wanted = [number for number in _ENDING_SIGNALS if signal.getsignal(number) is signal.SIG_DFL]
    caught = wanted if threading.current_thread() is threading.main_thread() else []
    for number in caught:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        yield
    finally:
        for number in caught:
            signal.signal(number, signal.SIG_DFL)


def _drop_unwritten_output() -> None:
    """Discard output that cannot be written. Python would flush it again at exit, and print an error."""
    try:
        print(end="", flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
