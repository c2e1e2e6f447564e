"""Random actions in the real window: how much memory it takes, and how long it keeps the user waiting.

A stall is a stretch in which the GUI thread stays away from its event loop. It is measured on the clock,
and in the thread's own processor time, which other programs cannot lengthen.
"""

import os
import random
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import psutil
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QComboBox, QTabBar
from report import Result, argument_parser, show
from window import wait, wait_until

from engine.acquisition.pictured import read_faces
from engine.gallery import Sample
from liv_gui.app import open_window, start_application
from liv_gui.panels.decompose.registry import VIEWS
from liv_gui.panels.page import PAGES
from liv_gui.widgets.basics import Segmented
from liv_gui.widgets.system_chooser import SystemChooser
from liv_gui.window import MainWindow

ENROLLED = 12
BEAT_MILLISECONDS = 5


class Stalls:
    """The gaps between the beats of a timer, each with the action that came before it."""

    def __init__(self) -> None:
        self.action = ""
        self.gaps: list[tuple[float, float, str]] = []
        self._last = time.perf_counter(), time.thread_time()
        self._timer = QTimer(interval=BEAT_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._beat)
        self._timer.start()

    def _beat(self) -> None:
        before, self._last = self._last, (time.perf_counter(), time.thread_time())
        if (seconds := self._last[0] - before[0]) > 0.05:
            self.gaps.append((self._last[1] - before[1], seconds, self.action))


class Lecturer:
    """Each action returns a word on what it chose."""

    def __init__(self, window: MainWindow, data: Path, seed: int) -> None:
        self.window, self.random = window, random.Random(seed)
        self.people = sorted(path for path in (data / "london").iterdir() if path.is_dir())
        self.clips = sorted(data.glob("webcam/*/*.mkv"))
        self.weights: dict[Callable[[], object], float] = {
            self.change_page: 6,
            self.open_source: 4,
            self.choose_system: 6,
            self.choose_tab: 4,
            self.use_the_page: 10,
            self.steer_the_video: 2,
            self.change_the_gallery: 0.5,
            self.resize: 0.3,
            self.change_theme: 0.2,
        }

    def enrol(self, folder: Path) -> None:
        window, gallery = self.window, self.window.galleries.current

        def write() -> None:
            faces = read_faces([folder], window.localisers.load()).faces
            gallery.enrol(folder.name, map(Sample, faces))

        window.galleries.change(write)

    def change_page(self) -> object:
        key = self.random.choice(PAGES).key
        self.window.page_buttons[key].click()
        return key

    def open_source(self) -> object:
        person = self.random.choice(self.people)
        source = self.random.choice([self.random.choice(self.clips), person, person / "neutral.jpg"])
        if self.random.random() < 0.03:
            self.window.sources.samples_wanted.emit()
            return "samples"
        self.window.sources.open(source)
        return source.suffix

    def choose_system(self) -> object:
        name = self.random.choice([each.name for each in self.window.systems.choices if each.remedy is None])
        boxes: list[QComboBox] = self._visible(SystemChooser)
        if boxes and boxes[0].findData(name) >= 0:
            boxes[0].setCurrentIndex(boxes[0].findData(name))
        else:
            self.window.systems.choose(name)
        return name

    def choose_tab(self) -> object:
        bars = self._visible(Segmented) + self._visible(QTabBar)
        bar = self.random.choice(bars) if bars else None
        if isinstance(bar, Segmented):
            (button := self.random.choice(bar.buttons)).click()
            return button.text()
        if bar is not None and bar.count():
            bar.setCurrentIndex(self.random.randrange(bar.count()))
            return bar.tabText(bar.currentIndex())
        return None

    def use_the_page(self) -> object:
        key, choice = self.window.page_key, self.random.choice
        page = self.window.show_page(key)
        if key == "live":
            page.decisions.claim.setCurrentIndex(self.random.randrange(max(page.decisions.claim.count(), 1)))
            choice(
                [page.decisions.raw_switch, page.condition_panel.adapt_switch, page.tools.close_up_button]
            ).click()
        elif key == "decompose":
            if self.random.random() < 0.25:
                choice([page.first, page.second]).open_files([choice(self.people)])
            elif self.random.random() < 0.1:
                page.first.follow_source()
            page.view_list.choose(title := choice(VIEWS).title)
            return title
        elif key == "evaluate" and not page.opening.running:
            scores = np.random.default_rng(self.random.randrange(1 << 30)).normal(size=(3, 20_000))
            named = {f"system {n}": (each[2000:], each[:2000] + 3) for n, each in enumerate(scores)}
            page.open_labelled(named, "Made-up scores")
        return None

    def steer_the_video(self) -> object:
        feed = self.window.sources.feed
        return self.random.choice([feed.toggle, lambda: feed.seek(self.random.randrange(100))])()

    def change_the_gallery(self) -> object:
        gallery, folder = self.window.galleries.current, self.random.choice(self.people[:ENROLLED])
        self.window.galleries.change(lambda: folder.name in gallery and gallery.remove(folder.name))
        return self.enrol(folder)

    def resize(self) -> object:
        return self.window.resize(*self.random.choice([(1280, 720), (1440, 900), (1100, 700)]))

    def change_theme(self) -> object:
        return self.window.toggle_theme()

    def _visible(self, kind: type) -> list:
        return [each for each in self.window.centralWidget().findChildren(kind) if each.isVisible()]


def soak(data: Path, actions: int, pause: float, seed: int) -> list[Result]:
    window, process, errors = open_window(None, None, None, False), psutil.Process(), []
    sys.excepthook = lambda _kind, error, _trace: window.notices.report(error)
    window.notices.posted.connect(lambda text, *_: "unforeseen" in text and errors.append(text))
    wait_until(lambda: window.systems.choices and not window.localisers.preparing, "the models")
    lecturer = Lecturer(window, data, seed)
    for folder in lecturer.people[:ENROLLED]:
        lecturer.enrol(folder)
    wait_until(lambda: not window.galleries.busy, "the enrolments")
    window.sources.feed.set_looping(True)
    stalls, sizes, started = Stalls(), [], time.thread_time()
    for number in range(actions):
        (action,) = lecturer.random.choices(list(lecturer.weights), list(lecturer.weights.values()))
        stalls.action = f"{number}: {action.__name__} on {window.page_key}"
        stalls.action += f" ({action()})"
        wait(max(lecturer.random.expovariate(1 / pause), 2 * BEAT_MILLISECONDS / 1000))
        sizes.append(process.memory_info().rss / 1e6)
        if number % 250 == 0:
            print(
                f"{number} actions: {sizes[-1]:.0f} MB, {len(QApplication.allWidgets())} widgets",
                file=sys.stderr,
            )
    used, gaps = time.thread_time() - started, [*stalls.gaps, (0.0, 0.0, "")]
    window.close()
    for processor, clock, action in sorted(gaps, reverse=True)[:12]:
        print(f"{processor:.2f} s of processor, {clock:.2f} s on the clock, after {action}", file=sys.stderr)
    print(*set(errors), sep="\n", file=sys.stderr)
    third, fourth = np.array_split(sizes, 4)[2:]
    return [
        Result("Actions", actions, ""),
        Result("Unforeseen errors", len(errors), ""),
        Result("Memory: most", max(sizes), "MB"),
        Result("Memory: at the end", sizes[-1], "MB"),
        Result("Memory: median of the third quarter", float(np.median(third)), "MB"),
        Result("Memory: median of the last quarter", float(np.median(fourth)), "MB"),
        Result("GUI thread: processor time an action", 1000 * used / actions, "ms"),
        Result("Longest stall, in processor time", max(gap[0] for gap in gaps), "s"),
        Result("Longest stall, on the clock", max(gap[1] for gap in gaps), "s"),
        Result("Stalls above 0.25 s on the clock", sum(gap[1] > 0.25 for gap in gaps), ""),
    ]


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds london/ and webcam/")
    parser.add_argument("--actions", type=int, default=5000)
    parser.add_argument("--pause", type=float, default=0.08, help="mean seconds between two actions")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as home:
        os.environ["LIV_HOME"] = home
        application = start_application()
        show(soak(arguments.data, arguments.actions, arguments.pause, arguments.seed), arguments.json)
