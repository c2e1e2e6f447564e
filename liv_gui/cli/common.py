"""Options and output that the commands share. Results go to standard output, the rest to standard error."""

import argparse
import json
import os
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.errors import StorageError
from engine.files.guard import refuse_inputs
from engine.progress import ProgressStep

if TYPE_CHECKING:
    from engine.systems.system import System

    Subparsers = argparse._SubParsersAction[argparse.ArgumentParser]
else:
    Subparsers = Any


def add_gallery_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--gallery", type=Path, metavar="FILE", help="the gallery file (default: your own)")


def add_system_option(parser: argparse.ArgumentParser, default: str = "liv-landmarks") -> None:
    parser.add_argument(
        "--system",
        default=default,
        metavar="NAME",
        help="a name from `liv systems` or a model file, with any +options (default: %(default)s)",
    )


def add_condition_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--condition",
        choices=("auto", "same", "different"),
        default="auto",
        help="whether the pictures share a camera, room and light; auto allows for both (default)",
    )


def note_calibration_limits(system: "System", condition: str, consequence: str) -> None:
    """Warn if the system is not calibrated, or if its calibration ignores --condition."""
    if not system.calibrated:
        note(f"{system.name} is not calibrated, so {consequence}.")
    elif condition != "auto" and not system.knows_conditions:
        note(f"{system.name} was calibrated in one condition, so --condition changes nothing.")


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def probability(text: str) -> float:
    """An argument type: a number strictly between 0 and 1."""
    value = float(text)
    if not 0 < value < 1:
        raise argparse.ArgumentTypeError(f"{text} is not between 0 and 1")
    return value


def assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text} is not NAME=VALUE")
    return name.strip().replace("-", "_"), value.strip()


def check_writable(path: Path) -> None:
    """Refuse an unwritable output path. Call this before the work, so that the result is not lost."""
    refuse_inputs(path)
    nearest = next(folder for folder in path.absolute().parents if folder.exists())
    if path.is_dir() or not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise StorageError(f"Cannot write {path}. Name a file in a folder that you may write to.")


def print_json(result: Any) -> None:
    print(json.dumps(result, allow_nan=False))


def note(text: str) -> None:
    with suppress(OSError):  # a log that cannot be written is no reason to stop
        print(text, file=sys.stderr)


class ConsoleProgress:
    """A progress listener: one changing line on a terminal, an occasional line in a log."""

    def __init__(self) -> None:
        self._stage = ""
        self._started = self._shown = 0.0
        self._done_at_start = 0

    def __call__(self, step: ProgressStep) -> None:
        now = time.monotonic()
        terminal = sys.stderr.isatty()
        finished = step.done >= step.total
        if step.stage != self._stage:
            self._stage, self._started, self._done_at_start = step.stage, now, step.done
        elif not finished and now - self._shown < (0.2 if terminal else 10):
            return
        self._shown = now
        line = f"{step.stage}: {step.done} of {step.total}"
        if step.log_likelihood is not None:
            line += f", log-likelihood {step.log_likelihood:.6g}"
        if self._done_at_start < step.done < step.total:
            left = (now - self._started) * (step.total - step.done) / (step.done - self._done_at_start)
            line += f", {left // 60:.0f}:{int(left % 60):02d} left"
        if terminal:
            print(f"{line:<79}", end="\n" if finished else "\r", file=sys.stderr, flush=True)
        else:
            note(line)


def note_failures(reasons: Mapping[str, str]) -> None:
    for path, reason in reasons.items():
        note(f"No face from {path}: {reason}")
