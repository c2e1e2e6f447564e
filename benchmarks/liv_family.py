"""The latent identity family: PLDA's training cost, the live decomposition, and rank-1 identification.

python benchmarks/liv_family.py ../shared/data --muct MUCT
"""

import multiprocessing
import os
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from report import Result, argument_parser, median_seconds, show

from engine.acquisition.cached import acquire
from engine.explain.decomposition import decompose
from engine.files.databases.reading import open_database
from engine.files.media.containers import is_video
from engine.models.liv.plda import PLDA
from engine.systems.pixels.values import pixel_values
from engine.systems.registry import load_system
from engine.training.learning import train_system, training_set
from engine.vision.registration import SQUARE, register

FAMILY = ("liv-pixels", "liv-fa", "liv-plda", "liv-mog", "liv-mfa", "liv-mplda")
PAPER = {"liv-pixels": ("the paper, on XM2VTS", 60.0)}
WATCHED_SECONDS = 6


def train_shipped_recipe(data):
    train_system("liv-plda", data)


def train_unconstrained(data):
    samples = np.array([pixel_values(register(face, SQUARE)).values for face in data.faces])
    PLDA(128, 128, max_iter=10, tol=0).fit(samples, data.people)


def measured(train, data):
    started = time.perf_counter()
    train(data)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.perf_counter() - started, peak / 1e9


def training(data):
    """From located faces to a model, each in a process of its own, whose peak memory is counted whole."""
    for name, train in ("liv-plda", train_shipped_recipe), ("PLDA(128, 128)", train_unconstrained):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            seconds, gigabytes = pool.submit(measured, train, data).result()
        yield Result(f"{name} training on {len(data.faces):,} faces", seconds, "s")
        yield Result(f"{name} training, peak memory", gigabytes, "GB")


def one_face(face):
    for name in FAMILY:
        scorer = load_system(name).scorer
        yield Result(
            f"{name} decomposition", 1000 * median_seconds(lambda s=scorer: decompose(s, face)), "ms"
        )
    system = load_system("liv-plda")
    probe = system.describe(face)
    people = system.stack([system.enrol(probe) for _ in range(10_000)])
    yield Result(
        "liv-plda against 10,000 people", 1000 * median_seconds(lambda: system.score(people, probe)), "ms"
    )


def live(clip):
    """New decompositions that the real window paints while a clip plays."""
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from PySide6.QtCore import QEventLoop, QTimer

    from liv_gui.app import open_window, start_application

    def run_for(seconds):
        loop = QEventLoop()
        QTimer.singleShot(round(1000 * seconds), loop.quit)
        loop.exec()

    start_application()
    window = open_window(None, None, None, False)
    window.resize(1280, 720)
    board, painted, last = window.show_page("decompose").view.board, [], None

    def note_new_sheet():  # keeping the sheets would have every later one drawn on fresh memory
        nonlocal last
        if board.sheet is not last:
            last = board.sheet
            painted.append(time.monotonic())

    board.painted.connect(note_new_sheet)
    window.sources.feed.set_looping(True)
    window.sources.feed.open(clip)
    deadline = time.monotonic() + 120
    while len(painted) < 60 and time.monotonic() < deadline:
        run_for(0.2)
    painted.clear()
    run_for(WATCHED_SECONDS)
    window.close()
    return Result("live decomposition", len(painted) / WATCHED_SECONDS, "frames/s")


def identification(london):
    """Neutral gallery and smiling probes, by the raw ratio, which owes nothing to these people."""
    people = sorted(path for path in london.iterdir() if path.is_dir())
    gallery, probes = (
        list(acquire([one / f"{kind}.jpg" for one in people])) for kind in ("neutral", "smiling")
    )
    enrolled = [index for index, face in enumerate(gallery) if face is not None]
    yield Result("London, failures to acquire", (gallery + probes).count(None), "pictures")
    for name in FAMILY:
        system = load_system(name)
        stacked = system.stack([system.enrol(system.describe(gallery[index])) for index in enrolled])
        right = sum(
            face is not None
            and enrolled[system.score(stacked, system.describe(face)).raw_llr.argmax()] == index
            for index, face in enumerate(probes)
        )
        yield Result(f"{name} rank 1 of {len(people)}", 100 * right / len(people), "%", *PAPER.get(name, ()))


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds london/ and webcam/")
    parser.add_argument(
        "--muct", type=Path, help="the folder that holds MUCT's jpg/; without it, no training"
    )
    arguments = parser.parse_args()
    results = []
    if arguments.muct:
        protocol = open_database(Path("muct-light"), arguments.muct)
        results += training(training_set(protocol.train))
    results += identification(arguments.data / "london")
    results += one_face(acquire([arguments.data / "london" / "001" / "neutral.jpg"])[0])
    with tempfile.TemporaryDirectory() as home:
        os.environ["LIV_HOME"] = home  # the window must not touch the user's settings
        results.append(live(min(path for path in (arguments.data / "webcam").rglob("*") if is_video(path))))
    show(results, arguments.json)


if __name__ == "__main__":
    main()
