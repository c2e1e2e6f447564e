"""Work for the tests of jobs. A child process imports it, so it loads nothing heavy."""

import os
import subprocess
import sys
import time

from engine.errors import InputError
from engine.progress import ProgressStep


def count(total, progress):
    for done in range(total + 1):
        progress(ProgressStep("Counting", done, total, log_likelihood=-1.0))
    return os.getpid()


def endless(progress):
    while True:
        progress(ProgressStep("Waiting", 1, 2))
        time.sleep(0.01)


def deaf_with_a_child(progress):
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(120)"])
    progress(ProgressStep("Sleeping", child.pid, 0))
    time.sleep(120)


def refuse(progress):
    raise InputError("Too few people.")


def stumble(progress):
    return {}["missing"]


def crash(progress):
    os._exit(9)


def read(path, progress):
    from engine.files.table_files import TableFile

    with TableFile(path).open() as text:
        return text.read()
