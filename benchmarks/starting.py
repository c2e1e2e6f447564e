"""One claim on one photograph, as a whole process on one core, beside the `face_recognition` command.

Each side knows one picture and is given another. Cold means that no kernel has been compiled yet. Python's
own compiled files are there in both cases, as pip leaves them.
"""

import os
import shutil
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from report import Result, argument_parser, show

_RUNS = 5
_LIV = [sys.executable, "-m", "liv_gui"]
_ONE_THREAD = dict.fromkeys(
    ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "LIV_WORKERS"), "1"
)


def run(command: list[str | Path], environment: dict[str, str]) -> tuple[float, float]:
    """Seconds by the clock, and of the processor. Windows does not tell the second."""
    start, before = time.perf_counter(), os.times()
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    return time.perf_counter() - start, sum(os.times()[2:4]) - sum(before[2:4])


def measure(known: Path, probe: Path, peer: Path | None, folder: Path) -> list[Result]:
    environment = {**os.environ, **_ONE_THREAD, "LIV_HOME": str(folder / "home")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    warm, cold = ({**environment, "NUMBA_CACHE_DIR": str(folder / name)} for name in ("warm", "cold"))
    verify = [*_LIV, "verify", "Known", probe]
    commands = {"warm": (verify, warm), "cold": (verify, cold)}
    if peer is not None:
        (folder / "known").mkdir()
        shutil.copy(known, folder / "known")
        commands["peer"] = [peer, folder / "known", probe], environment
    run([*_LIV, "enroll", "Known", known], warm)
    times = defaultdict(list)
    for _ in range(1 + _RUNS):  # in turns, so that all meet the same load; the first round is not counted
        shutil.rmtree(folder / "cold", ignore_errors=True)
        for name, command in commands.items():
            times[name].append(run(*command))
    medians = {name: [*map(statistics.median, zip(*own[1:], strict=True))] for name, own in times.items()}
    theirs = medians.get("peer", [None, None])
    return [
        Result(
            f"liv verify, {name}{kind}",
            medians[name][index],
            "s",
            peer="face_recognition",
            peer_value=theirs[index],
        )
        for index, kind in enumerate(("", ", processor time"))
        for name in ("warm", "cold")
    ]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("data", type=Path, help="the folder with london/")
    parser.add_argument("--peer-command", type=Path, help="`face_recognition`, in an environment of its own")
    arguments = parser.parse_args()
    if hasattr(os, "sched_setaffinity"):  # the children inherit it
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    person = arguments.data / "london" / "001"
    with TemporaryDirectory() as folder:
        results = measure(
            person / "neutral.jpg", person / "smiling.jpg", arguments.peer_command, Path(folder)
        )
    show(results, arguments.json)


if __name__ == "__main__":
    main()
