"""Scores: speed and agreement beside bob.measure, PLDA's matrix, and ten million scores on the page.

bob.measure needs an environment of its own:
    python -m venv bob && bob/bin/pip install bob.measure "numpy<2" "scipy<1.14" "setuptools<81"
    python benchmarks/scores.py --peer-python bob/bin/python
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from report import Result, argument_parser, median_seconds, show

from engine import PLDA
from engine.evaluation.measures import curves, verification
from engine.evaluation.measures.verification import Trials
from engine.evaluation.results.analysis import analyse
from engine.evaluation.results.opening import open_results
from engine.files.scores.score_set import ScoreSet
from engine.files.scores.writing import write_labelled_scores

PEER = "bob.measure"
ENROLLED, NAMES = 1000, 150_000
DRAG_STEPS = 200


def random_scores(seed: int, count: int = 1_000_000) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(seed)
    return random.normal(0, 1, count * 9 // 10), random.normal(3, 1, count // 10)


def our_figures(dev: tuple[np.ndarray, ...], test: tuple[np.ndarray, ...]) -> tuple[float, curves.Epc]:
    """From unsorted scores, like the peer."""
    trials = Trials.of(*dev)
    curve = curves.error_curve(trials)
    curves.probit([curve.fmr, curve.fnmr])
    return verification.eer(trials), curves.epc(trials, Trials.of(*test), 100)


def beside_bob(folder: Path, peer_python: Path | None) -> list[Result]:
    dev, test = random_scores(0), random_scores(1)
    peer = {}
    if peer_python is not None:
        for name, scores in (("dev", dev), ("eval", test)):
            write_labelled_scores(folder / f"{name}.txt", ScoreSet.of(*scores))
        script = Path(__file__).with_name("peers") / "bob_measure.py"
        peer = json.loads(
            subprocess.check_output([peer_python, script, folder / "dev.txt", folder / "eval.txt"])
        )
    seconds = median_seconds(lambda: our_figures(dev, test), repeats=5)
    eer, epc = our_figures(dev, test)
    results = [
        Result(
            "EER, DET and 100-point EPC of 10^6 scores",
            seconds,
            "s",
            PEER,
            peer.get("seconds"),
        ),
        Result("EER of the exported scores", 100 * eer, "%", PEER, 100 * peer["eer"] if peer else None),
    ]
    if peer:
        results.append(
            Result("Largest difference from the peer's EPC", abs(epc.error() - peer["epc"]).max(), "")
        )
    return results


def plda_matrix(features: int, size: int = 3000) -> Result:
    """With every dimension kept, beside the product of the same two arrays."""
    random, people = np.random.default_rng(0), np.repeat(np.arange(2 * features), 4)
    samples = random.normal(size=(2 * features, features))[people] + random.normal(
        size=(len(people), features)
    )
    model = PLDA(max_iter=2, tol=0).fit(samples, people)
    gallery, probes = random.normal(size=(2, size, features))
    ours = median_seconds(lambda: model.log_ratios(gallery, probes), repeats=5)
    product = median_seconds(lambda: gallery @ probes.T, repeats=5)
    name = f"{size:,} by {size:,} PLDA scores of {features} features"
    return Result(name, ours, "s", "a matrix product", product)


def write_large_file(path: Path, count: int) -> None:
    """Bob's CSV, with every probe against a thousand people."""
    random = np.random.default_rng(0)
    with path.open("w") as file:
        file.write("bio_ref_subject_id,probe_subject_id,probe_template_id,probe_key,score\n")
        for probe in range(count // ENROLLED):
            person = probe % ENROLLED
            scores = random.normal(3 * (np.arange(ENROLLED) == person)).tolist()
            middle = f"p{person},t{probe},p{person}/{probe}.jpg"
            file.writelines(f"p{claimed},{middle},{score:.6f}\n" for claimed, score in enumerate(scores))


def reading_pairs(path: Path, count: int) -> Result:
    """The slowest form to read: `enrol probe label score`, with pairs drawn from many long names."""
    random = np.random.default_rng(0)
    with path.open("w") as file:
        for _ in range(count // ENROLLED):
            sides, genuine = (
                random.integers(NAMES, size=(2, ENROLLED)).tolist(),
                random.random(ENROLLED) < 0.1,
            )
            rows = zip(*sides, genuine.tolist(), random.normal(3 * genuine).tolist(), strict=True)
            file.writelines(
                f"enrol/{a:06}.wav probe/{b:06}.wav {g:d} {score:.6f}\n" for a, b, g, score in rows
            )
    start = time.perf_counter()
    analyse(*open_results([path]))
    return Result(f"Reading and measuring {count:,} pairs of names", time.perf_counter() - start, "s")


def on_the_page(path: Path) -> list[Result]:
    """Open the file in the real window, and drag the threshold with a repaint at every step."""
    from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt
    from PySide6.QtTest import QTest

    from liv_gui.app import start_application
    from liv_gui.window import MainWindow

    application, window, loop = start_application(), MainWindow(), QEventLoop()
    window.resize(1280, 720)
    window.show()
    page = window.show_page("evaluate")
    page.opening.ended.connect(loop.quit)
    start = time.perf_counter()
    page.open_files([path])
    loop.exec()
    histogram = page.results.show_view("Overview").plots["hist"].charts[0]
    application.processEvents()
    paints = []

    class PaintCounter(QObject):
        def eventFilter(self, watched: QObject, event: QEvent) -> bool:
            paints.extend([event.type()] if event.type() == QEvent.Type.Paint else [])
            return False

    histogram.viewport().installEventFilter(PaintCounter(window))
    opened, start = time.perf_counter() - start, time.perf_counter()
    QTest.mousePress(histogram.viewport(), Qt.MouseButton.LeftButton)
    for threshold in np.linspace(0, 3, DRAG_STEPS):
        QTest.mouseMove(histogram.viewport(), histogram.pixel_of(threshold, 0.1))
        application.processEvents()  # the scene marks what changed
        application.processEvents()  # and the window paints it
    rate = min(len(paints), DRAG_STEPS) / (time.perf_counter() - start)
    count = len(page.bench.analyses[0].group().scores)
    window.close()
    return [
        Result(f"Opening and plotting {count:,} scores", opened, "s"),
        Result("Peak memory with the window", peak_bytes() / 1e9, "GB"),
        Result("Repaints while dragging the threshold", rate, "a second"),
    ]


def peak_bytes() -> int:
    if sys.platform == "win32":
        import psutil

        return psutil.Process().memory_info().peak_wset
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--peer-python", type=Path, help="the Python of an environment that has bob.measure")
    parser.add_argument("--scores", type=int, default=10_000_000, help="how many to open on the page")
    arguments = parser.parse_args()
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["LIV_HOME"] = folder
        results = beside_bob(Path(folder), arguments.peer_python)
        write_large_file(Path(folder) / "large.csv", arguments.scores)
        results += on_the_page(Path(folder) / "large.csv")
        results.append(reading_pairs(Path(folder) / "large.csv", arguments.scores))
    results += [plda_matrix(features) for features in (128, 512)]
    show(results, arguments.json)


if __name__ == "__main__":
    main()
