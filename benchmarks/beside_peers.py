"""Asking OpenCV's Haar and dlib, in an environment of their own, and tallying both sides."""

import json
import os
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from report import Result

Peer = Callable[[str, np.ndarray], dict[str, Any]]
"""Answers a task about a picture. Without a peer environment, every answer is empty."""


@contextmanager
def open_peer(python: Path | None) -> Iterator[Peer]:
    """The peers answer picture by picture, so that both sides meet the same load on the machine."""
    if python is None:
        yield lambda task, image: {}
        return
    command = [python, Path(__file__).with_name("peers") / "haar_dlib.py"]
    one_thread = {**os.environ, "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=one_thread
        ) as child,
    ):

        def ask(task: str, image: np.ndarray) -> dict[str, Any]:
            path = Path(folder) / "picture.npy"
            np.save(path, image)
            print(json.dumps([task, str(path)]), file=child.stdin, flush=True)
            return json.loads(child.stdout.readline())

        yield ask


class Tally:
    """Values of ours and of the peer's, gathered by the name of their row."""

    def __init__(self) -> None:
        self.ours: dict[str, list[float]] = defaultdict(list)
        self.theirs: dict[str, list[float]] = defaultdict(list)

    @contextmanager
    def timing(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.ours[name].append(time.perf_counter() - start)

    def row(self, name: str, what: str, summary: Callable[..., Any], unit: str, peer: str = "") -> Result:
        factor = {"%": 100, "ms": 1000}.get(unit, 1)
        theirs = factor * float(summary(self.theirs[name])) if self.theirs[name] else None
        return Result(what, factor * float(summary(self.ours[name])), unit, peer, theirs)
