"""The real window: frames painted, latency, start-up, memory and idle load.

Frames are counted when they are painted. Without a display it runs on Qt's offscreen platform, which paints
every pixel too but leaves out the copy to the screen.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
import psutil
from PySide6.QtCore import QEventLoop, QObject, QTimer, SignalInstance
from report import Result, argument_parser, show

from engine.files.media.video import read_frames
from engine.files.media.video_writer import write_video
from liv_gui.app import open_window, start_application
from liv_gui.panels.live.decisions import LiveMode
from liv_gui.panels.page import PAGES
from liv_gui.window import MainWindow
from liv_gui.workers.frames import TrackedFrame

CLIP_RATE = 30
SLOW_SECONDS = 0.5
CROWD = 1000


def wait(seconds: float) -> None:
    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), loop.quit)
    loop.exec()


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + 300
    while not condition():
        if time.monotonic() > deadline:
            sys.exit(f"Gave up waiting for {what}.")
        wait(0.02)


def make_clip(source: Path, path: Path, width: int, height: int, rate: int = CLIP_RATE) -> Path:
    """The clip forwards and then backwards, scaled to this height, with bars at the sides to this width."""
    frames = [frame.image for frame in read_frames(source)]
    inner = round(frames[0].shape[1] * height / frames[0].shape[0])
    bars = ((0, 0), ((width - inner) // 2, (width - inner + 1) // 2), (0, 0))
    write_video(
        path, (np.pad(cv2.resize(image, (inner, height)), bars) for image in frames + frames[::-1]), rate
    )
    return path


def watch_frames(frames: SignalInstance, what: str, seconds: float) -> list[Result]:
    latencies = []
    connection = frames.connect(lambda frame: latencies.append(time.perf_counter() - frame.captured))
    started, used = time.perf_counter(), time.process_time()
    wait(seconds)
    rate, cost = (
        len(latencies) / (time.perf_counter() - started),
        (time.process_time() - used) / len(latencies),
    )
    QObject.disconnect(connection)
    return [
        Result(what, rate, "frames/s"),
        Result(f"{what}, latency at 95%", 1000 * float(np.percentile(latencies, 95)), "ms"),
        Result(f"{what}, processor time each", 1000 * cost, "ms"),
    ]


def measure_painting(window: MainWindow, what: str, seconds: float) -> list[Result]:
    page, decisions = window.show_page("live"), []
    wait_until(
        lambda: len(page.bench.live_results) == len(page.bench.workers), "a decision from every system"
    )
    wait(0.5)
    connection = page.bench.scored.connect(decisions.append)
    results = watch_frames(page.view.painted, f"{what}: painted", seconds)
    QObject.disconnect(connection)
    return [*results, Result(f"{what}: decisions", len(decisions) / seconds, "a second")]


def measure_pages(window: MainWindow, seconds: float) -> list[Result]:
    """The other pages show no plain video, so count the frames that reach their thread."""
    results = []
    for entry in PAGES[1:]:
        window.show_page(entry.key)
        wait(2)
        results += watch_frames(window.sources.feed.frame_ready, f"720p, {entry.title}: delivered", seconds)
    return results


@contextmanager
def slow_scoring() -> Iterator[None]:
    """Each frame's evidence also keeps a core busy for half a second."""
    from engine.recognition.evidence import TrackEvidence

    add, matrix = TrackEvidence.add, np.ones((400, 400))

    def slowly(evidence: TrackEvidence, *seen: object) -> object:
        end = time.perf_counter() + SLOW_SECONDS
        while time.perf_counter() < end:
            matrix @ matrix
        return add(evidence, *seen)

    with patch.object(TrackEvidence, "add", slowly):
        yield


def measure_systems(window: MainWindow, seconds: float) -> list[Result]:
    results = []
    default = window.systems.current
    for choice in window.systems.choices:
        if choice.remedy is None and choice.name != default:
            window.systems.choose(choice.name)
            results += measure_painting(window, f"720p, {choice.name}", seconds)
    window.systems.choose(default)
    return results


def measure_crowd(window: MainWindow, seconds: float) -> list[Result]:
    """Identification among copies of the enrolled person, which cost what different people would."""
    gallery = window.galleries.current
    samples = [gallery.sample(record.id) for record in gallery.records()]
    with gallery.batch("Enrol a crowd"):
        for number, sample in enumerate(islice(cycle(samples), CROWD - 1)):
            gallery.enrol(f"Person {number}", [sample])
    window.galleries.changed.emit()
    window.show_page("live").modes.set_index(LiveMode.IDENTIFY)
    return measure_painting(window, f"720p, identifying among {CROWD}", seconds)


def measure_idle(window: MainWindow, seconds: float) -> Result:
    window.sources.feed.pause()
    wait(1)
    used = time.process_time()
    wait(seconds)
    share = 100 * (time.process_time() - used) / seconds
    window.sources.feed.play()
    return Result("Paused", share, "% of a core")


def measure_memory(minutes: float) -> list[Result]:
    process, sizes = psutil.Process(), []
    for _ in range(30):
        wait(2 * minutes)
        sizes.append(process.memory_info().rss / 1e6)
    growth = float(np.median(sizes[-5:]) - np.median(sizes[5:10]))
    return [
        Result(f"Memory over {minutes:g} min of 720p: most", max(sizes), "MB"),
        Result(f"Memory over {minutes:g} min of 720p: growth once settled", growth, "MB"),
    ]


def measure_start(clip: Path, cache: Path, kind: str) -> list[Result]:
    """Start another process, which notes the clock when its window and its first landmarks are painted."""
    started = time.time()
    command = [sys.executable, __file__, str(clip), "--time-start"]
    output = subprocess.run(
        command, env={**os.environ, "NUMBA_CACHE_DIR": str(cache)}, stdout=subprocess.PIPE, check=True
    )
    moments = json.loads(output.stdout)
    return [
        Result(f"{kind} start: window", moments["window"] - started, "s"),
        Result(f"{kind} start: first landmarks", moments["landmarks"] - started, "s"),
        Result(f"{kind} start: processor time to first landmarks", moments["processor"], "s"),
        Result(f"{kind} start: ready to decide", moments["ready"] - started, "s"),
        Result(f"{kind} start: longest wait for a repaint", 1000 * moments["stall"], "ms"),
    ]


def time_start(clip: Path) -> None:
    window = open_window(str(clip), None, None, False)
    view, moments, paints = window.show_page("live").view, {}, []

    def note_landmarks(frame: TrackedFrame) -> None:
        if frame.faces and not moments:
            moments.update(landmarks=time.time(), processor=time.process_time())

    view.painted.connect(note_landmarks)
    wait_until(window.windowHandle().isExposed, "the window")
    while window.localisers.preparing:
        window.repaint()
        paints.append(time.time())
        wait(0.1)
    ready = time.time()
    wait_until(lambda: moments, "landmarks")
    stall = float(np.diff([*paints, ready]).max()) - 0.1
    print(json.dumps({**moments, "window": paints[0], "ready": ready, "stall": stall}))
    window.close()


def measure_window(
    webcam: Path, scratch: Path, seconds: float, soak: float, every_system: bool
) -> list[Result]:
    first, second = sorted((webcam / "b").iterdir())[:2]
    small, large = (
        make_clip(second, scratch / "480.mp4", 640, 480),
        make_clip(second, scratch / "720.mp4", 1280, 720),
    )
    window = open_window(str(first), None, None, False)
    window.resize(1280, 720)
    page = window.show_page("live")
    wait_until(lambda: window.sources.feed.latest is not None and window.systems.choices, "the models")
    page.enroller.name.setText("Volunteer")
    page.enroller.enrol_button.click()
    wait_until(lambda: page.decisions.claim.currentText() and not page.enrolment.active, "the enrolment")
    page.transport.loop_button.click()
    window.notice.clear()
    window.sources.open(small)
    results = measure_painting(window, "640x480", seconds)
    window.sources.open(make_clip(second, scratch / "1080.mp4", 1920, 1080, rate=60))
    results += measure_painting(window, "1080p at 60 frames a second", seconds)
    window.sources.open(large)
    results += [*measure_painting(window, "720p", seconds), measure_idle(window, 3), *measure_memory(soak)]
    with slow_scoring():
        results += measure_painting(window, f"720p, scorer of {SLOW_SECONDS} s", seconds)
    if every_system:
        results += measure_systems(window, seconds)
    page.modes.set_index(LiveMode.COMPARE)
    results += measure_painting(window, f"720p, comparing {len(page.bench.workers)} systems", seconds)
    results += measure_pages(window, seconds / 2) + measure_crowd(window, seconds)
    window.close()
    return results


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("webcam", type=Path, help="the folder of webcam clips, with b/ in it")
    parser.add_argument("--seconds", type=float, default=4, help="how long each case plays")
    parser.add_argument(
        "--soak", type=float, default=0.1, metavar="MINUTES", help="how long memory is watched"
    )
    parser.add_argument("--every-system", action="store_true", help="also play with each system in turn")
    parser.add_argument("--no-start", action="store_true", help="leave out the cold and the warm start")
    parser.add_argument("--time-start", action="store_true", help="used by the benchmark itself")
    arguments = parser.parse_args()
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        os.environ["LIV_HOME"] = folder
        application = start_application()  # noqa: F841 (the window needs it to exist)
        if arguments.time_start:
            time_start(arguments.webcam)
            return
        results = measure_window(
            arguments.webcam, scratch, arguments.seconds, arguments.soak, arguments.every_system
        )
        if not arguments.no_start:
            for kind in ("Cold", "Warm"):
                results += measure_start(scratch / "480.mp4", scratch / "kernels", kind)
    show(results, arguments.json)


if __name__ == "__main__":
    main()
