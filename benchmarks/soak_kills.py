"""Kills a process at random moments while it stores something, and checks what it leaves.

After each kill, everything that the process had reported as stored must be there, exactly, and the one piece
of work that was under way must be there whole or not at all. The next use must clear its half files away.
"""

import itertools
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from kill_tasks import TASKS
from report import Result, argument_parser, show

LONGEST_RUN = 0.15  # seconds


def work(task: str, folder: Path, steps: int | None = None, prefix: str = "") -> None:
    """Store one thing after another, and print a line at the start and after each."""
    for _ in itertools.islice(TASKS[task].work(folder, prefix), None if steps is None else steps + 1):
        print(flush=True)


def start(task: str, folder: Path, *options: str) -> subprocess.Popen[str]:
    command = [sys.executable, __file__, "--work", task, str(folder), *options]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def kill_once(task: str, folder: Path, delay: float) -> tuple[int, int, bool]:
    """The steps that were reported, those that were found stored, and whether the kill cut into a write."""
    with start(task, folder) as process:
        assert process.stdout is not None
        process.stdout.readline()
        time.sleep(delay)
        assert process.poll() is None, "the process ended by itself"
        process.kill()
        reported = len(process.stdout.readlines())
    cut = any(folder.rglob(".partial-*")) or any(folder.glob("*-journal"))
    stored = TASKS[task].stored_steps(folder)
    assert not any(folder.rglob(".partial-*")), "a half file is left"
    return reported, stored, cut


def soak(kills: int, seed: int) -> list[Result]:
    moments, lost, made, cuts = random.Random(seed), 0, Counter[str](), Counter[str]()
    for task in itertools.islice(itertools.cycle(TASKS), kills):
        with tempfile.TemporaryDirectory() as folder:
            reported, stored, cut = kill_once(task, Path(folder), moments.uniform(0, LONGEST_RUN))
        lost += stored not in (reported, reported + 1)
        made[task] += 1
        cuts[task] += cut
    return [
        Result("Kills", kills, ""),
        *(Result(f"In the middle of a write: {task}", cuts[task], f"of {made[task]}") for task in made),
        Result("Kills that lost or half wrote anything", lost, ""),
    ]


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--work", nargs=2, metavar=("TASK", "FOLDER"), help="be the process that is killed")
    parser.add_argument("--steps", type=int, help="with --work: stop after this many")
    parser.add_argument("--prefix", default="", help="with --work: what every name starts with")
    arguments = parser.parse_args()
    if arguments.work:
        work(arguments.work[0], Path(arguments.work[1]), arguments.steps, arguments.prefix)
    else:
        show(soak(arguments.kills, arguments.seed), arguments.json)
