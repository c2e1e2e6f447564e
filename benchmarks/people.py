"""The People page with 1,000 people, and a gallery's cache with 10,000. Needs the sample faces.

The page is scrolled, searched and clicked at 60 steps a second while it reads thumbnails and, with a cold
cache, extracts every sample's features for its look-alike check. A frame is a real repaint of the list.
"""

import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer
from report import Result, argument_parser, median_seconds, show

from engine.files.databases import samples
from engine.gallery import Gallery, Sample
from engine.recognition.enrolment.files import gather
from engine.vision.face import FaceImage
from engine.vision.localiser import Localiser
from liv_gui.app import start_application
from liv_gui.window import MainWindow

SAMPLES_EACH = 3
STEPS = 240


class Repaints(QObject):
    def __init__(self) -> None:
        super().__init__()
        self.times: list[float] = []

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Paint:
            self.times.append(time.perf_counter())
        return False


def run_until(done: Callable[[], object]) -> float:
    """Call `done` 60 times a second while the window runs, and return the seconds until it holds."""
    loop, timer, start = (
        QEventLoop(),
        QTimer(interval=16, timerType=Qt.TimerType.PreciseTimer),
        time.perf_counter(),
    )
    timer.timeout.connect(lambda: done() and loop.quit())
    timer.start()
    loop.exec()
    timer.stop()
    return time.perf_counter() - start


def fill(path: Path, people: int) -> None:
    folder = samples.sample_folder()
    faces = [
        gather(samples.sample_pictures(folder, person)[:SAMPLES_EACH], Localiser.shipped()).samples
        for person in samples.DEV_PEOPLE
    ]
    with Gallery(path) as gallery, gallery.batch("Fill"):
        for number in range(people):
            gallery.enrol(f"Person {number:04}", faces[number % len(faces)])


def page_results(path: Path, people: int) -> list[Result]:
    start_application()
    window = MainWindow()
    window.galleries.use(Gallery(path))
    window.localisers.prepare()
    window.show()
    run_until(lambda: not window.localisers.preparing)
    start = time.perf_counter()
    browser = window.show_page("people").browser
    view = browser.people
    run_until(lambda: view.tiles and view.tiles[0].portrait())
    results = [Result(f"Opening the page on {people:,} people", time.perf_counter() - start, "s")]
    bar = view.verticalScrollBar()
    actions: dict[str, Callable[[int], object]] = {
        "Scrolling": lambda step: bar.setValue(bar.maximum() * step // STEPS),
        "Selecting one person after another": lambda step: view.setCurrentIndex(view.model().index(step)),
        "Searching": lambda step: browser.search.setText(f"person {step:04}"[: 5 + step % 7]),
    }
    for name, action in actions.items():
        results += frame_results(name, action, view.viewport())
    window.close()
    return results


def frame_results(name: str, action: Callable[[int], object], watched: QObject) -> list[Result]:
    repaints, steps = Repaints(), iter(range(1, STEPS + 1))

    def advance() -> bool:
        action(step := next(steps, STEPS))
        return step == STEPS

    watched.installEventFilter(repaints)
    start = time.thread_time()
    seconds = run_until(advance)
    busy = time.thread_time() - start
    watched.removeEventFilter(repaints)
    return [
        Result(f"{name}: work on the GUI thread", 1000 * busy / STEPS, "ms a step"),
        Result(f"{name}: steps", STEPS / seconds, "a second"),
        Result(f"{name}: longest wait for a frame", 1000 * np.diff(repaints.times).max(), "ms"),
    ]


def cache_results(path: Path, people: int = 10_000, length: int = 1000) -> list[Result]:
    tiny = [Sample(FaceImage(np.zeros((2, 2, 3), np.uint8), np.zeros((68, 2), np.float32)))]
    with Gallery(path) as gallery:
        with gallery.batch("Fill"):
            ids = [gallery.enrol(f"Person {number}", tiny)[0] for number in range(people)]
        gallery.store_features("key", dict.fromkeys(ids, np.ones(length, np.float32)))
        reading = median_seconds(lambda: (gallery.records(), gallery.features("key")), 5)
        return [
            Result(f"Reading {people:,} people with features of {length:,} values", 1000 * reading, "ms"),
            Result("Reading the revision", 1e6 * median_seconds(lambda: gallery.revision, 200), "µs"),
        ]


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("--people", type=int, default=1000)
    arguments = parser.parse_args()
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as home:
        os.environ["LIV_HOME"] = home
        fill(Path(home, "page"), arguments.people)
        results = page_results(Path(home, "page"), arguments.people) + cache_results(Path(home, "cache.db"))
    show(results, arguments.json)
