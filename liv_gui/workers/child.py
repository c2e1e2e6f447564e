"""The side of a long job that runs in the child process. It never loads Qt."""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from engine.errors import Cancelled, LivError
from engine.files.guard import guarding, note_inputs, noted_inputs
from engine.progress import Progress, ProgressStep

_REPORT_SECONDS = 0.05  # more frequent progress would only take time from the window
_ORPHAN_SECONDS = 3.0  # time for the work to clean up after the window's process has ended


def reporter(send: Callable[[ProgressStep], object], cancelled: threading.Event) -> Progress:
    """A progress listener that raises `Cancelled` once `cancelled` is set, and throttles calls of `send`."""
    last_stage, last_time = "", 0.0

    def report(step: ProgressStep) -> None:
        nonlocal last_stage, last_time
        if cancelled.is_set():
            raise Cancelled("Cancelled.")
        notable = step.stage != last_stage or step.done >= step.total or step.log_likelihood is not None
        if notable or time.monotonic() - last_time >= _REPORT_SECONDS:
            last_stage, last_time = step.stage, time.monotonic()
            send(step)

    return report


def run_job(connection: Any) -> None:
    """The child's main function: receive the pickled work and the window's input files, and do the work.

    It sends back each progress step, then the list of files that it read, and last the pair (result, None) or
    (None, error).
    """
    if sys.platform != "win32":
        os.setpgid(0, 0)  # so that the processes which the work starts can be ended with it
        os.nice(5)
    signal.signal(signal.SIGTERM, _raise_cancelled)
    cancelled = threading.Event()
    try:
        work, inputs = pickle.loads(connection.recv_bytes())
        threading.Thread(target=_watch_parent, args=(connection, cancelled), daemon=True).start()
        with guarding():
            note_inputs(*inputs)
            result = work(progress=reporter(connection.send, cancelled))
            connection.send(noted_inputs())
        connection.send((result, None))
    except Exception as error:
        with suppress(OSError):
            connection.send((None, _portable(error)))
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def end_group(leader: int) -> None:
    """Kill a job's process and all that it started, where the platform has process groups."""
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)


def _raise_cancelled(*_: object) -> None:
    raise Cancelled("Cancelled.")


def _watch_parent(connection: Any, cancelled: threading.Event) -> None:
    """Any message cancels the work. If the window's process dies, so does this one."""
    with suppress(EOFError, OSError):
        connection.recv_bytes()
    cancelled.set()
    parent = multiprocessing.parent_process()
    if parent is not None:
        parent.join()
        time.sleep(_ORPHAN_SECONDS)
        end_group(os.getpid())
        os._exit(1)


def _portable(error: Exception) -> Exception:
    """The error in a form that the parent can always unpickle, with the traceback for its log."""
    if isinstance(error, LivError | MemoryError):
        try:
            return pickle.loads(pickle.dumps(error))
        except Exception:
            return LivError(str(error))
    portable = RuntimeError(f"{type(error).__name__}: {error}")
    portable.add_note("".join(traceback.format_exception(error)))
    return portable
