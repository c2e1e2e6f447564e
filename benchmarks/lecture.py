"""How soon a lecture's steps appear in full screen, from the key to the finished, painted page; and the
memory that `liv lecture render` takes for few steps and for many.

Give it a display of 1920 x 1080, such as `xvfb-run -s "-screen 0 1920x1080x24"`.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from report import Result, argument_parser, show

from liv_gui.app import open_window, start_application
from liv_gui.lecture.file import example_path
from liv_gui.window import MainWindow

_PAUSE_SECONDS = 0.5  # between presses, where a lecturer would talk


def seconds_until(condition: Callable[[], object], start: float) -> float:
    while not condition():
        QApplication.processEvents()
        time.sleep(0.001)
    return time.perf_counter() - start


def turn(window: MainWindow, key: Qt.Key) -> tuple[float, str]:
    talk, before = window.lectern.talk, time.perf_counter()
    seconds_until(lambda: time.perf_counter() > before + _PAUSE_SECONDS, before)
    index, start = talk.index, time.perf_counter()
    QTest.keyClick(QApplication.focusWidget() or window, key)
    seconds_until(lambda: not talk.staging.busy, start)
    window.repaint()
    if talk.index == index:
        raise SystemExit("The key did not reach the window.")
    return time.perf_counter() - start, f"step {talk.index + 1}"


def measure(path: Path) -> list[Result]:
    application, start = start_application(), time.perf_counter()
    window = open_window(str(path), None, None, False)
    talk = window.lectern.talk
    seconds_until(lambda: talk.step, start)
    window.lectern.present()
    window.windowHandle().setGeometry(application.primaryScreen().geometry())  # without a window manager
    first = seconds_until(lambda: not talk.staging.busy, start)
    loaded = seconds_until(lambda: not talk.ahead.busy and not window.page_of("evaluate").busy, start)
    results = [
        Result("Start to the first step", first, "s"),
        Result("Start to all loaded ahead", loaded, "s"),
    ]
    for name, key in (("Page Down", Qt.Key.Key_PageDown), ("Page Up", Qt.Key.Key_PageUp)):
        turns = [turn(window, key) for _ in talk.lecture.steps[1:]]
        slowest, which = max(turns)
        results += [
            Result(f"{name}, median of {len(turns)}", statistics.median(each for each, _ in turns), "s"),
            Result(f"{name}, slowest ({which})", slowest, "s"),
        ]
    window.close()
    return results


def render_memory(path: Path, folder: Path, count: int) -> Result:
    """The lecture's first two steps take turns, so that what is loaded stays the same."""
    lecture, repeated = json.loads(path.read_text("utf-8")), folder / f"{count}.livlecture"
    lecture["steps"] = (lecture["steps"][:2] * count)[:count]
    repeated.write_text(json.dumps(lecture), "utf-8")
    command = [sys.executable, "-m", "liv_gui", "lecture", "render", repeated, "--out", folder / str(count)]
    peak = 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        while child.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, child.memory_info().rss)
            time.sleep(0.01)
    if child.returncode:
        raise SystemExit("The lecture could not be drawn.")
    return Result(f"Render, most memory with {count} steps", peak / 1e6, "MB")


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("lecture", nargs="?", type=Path, default=example_path(), help="default: the example")
    parser.add_argument("--only", choices=("steps", "render"), help="measure one of the two")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:  # nothing is cached, and the user's settings are left alone
        os.environ["LIV_HOME"] = home
        results = [] if arguments.only == "render" else measure(arguments.lecture)
        if arguments.only != "steps":
            results += [render_memory(arguments.lecture, Path(home), count) for count in (10, 60)]
        show(results, arguments.json)
