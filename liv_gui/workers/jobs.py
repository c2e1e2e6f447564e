"""Long work with progress that the user can cancel."""

import multiprocessing
import pickle
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from engine.errors import Cancelled, LivError
from engine.files.guard import note_inputs, noted_inputs
from engine.progress import ProgressStep
from liv_gui.workers import child
from liv_gui.workers.worker import Background, lower_priority

_GRACE_SECONDS = 1.5  # for cancelled work to reach its next step and clear up


class Job(Background):
    """Runs one piece of work at a time. Call it from the GUI thread, where its signals arrive too."""

    started = Signal()
    progressed = Signal(object)
    finished = Signal(object)
    failed = Signal(object)
    cancelled = Signal()
    ended = Signal()
    """Follows `finished`, `failed` and `cancelled` alike."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.running = False
        self._cancel = threading.Event()

    def start(self, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> None:
        """Call `function(*arguments, **keywords, progress=...)`."""
        if self.running:
            raise LivError("This work is already running. Wait for it to end, or cancel it.")
        if self._stopped:
            return
        self.running = True
        self._cancel.clear()
        self.started.emit()
        self._start_thread("job", partial(self._attempt, partial(function, *arguments, **keywords)))

    def cancel(self) -> None:
        self._cancel.set()

    def stop(self) -> None:
        super().stop()
        self.cancel()

    def _perform(self, work: Callable[..., Any]) -> Any:
        """Do the work, on the job's thread."""
        raise NotImplementedError

    def _report(self, step: ProgressStep) -> None:
        self._on_gui_thread(self.progressed.emit, step)

    def _attempt(self, work: Callable[..., Any]) -> None:
        lower_priority()
        try:
            self._on_gui_thread(self._end, partial(self.finished.emit, self._perform(work)))
        except Cancelled:
            self._on_gui_thread(self._end, self.cancelled.emit)
        except Exception as error:
            self._on_gui_thread(self._end, partial(self.failed.emit, error))

    def _end(self, announce: Callable[[], object]) -> None:
        self.running = False
        announce()
        self.ended.emit()


class ThreadJob(Job):
    """A job on a thread, for work on objects such as the open gallery. It cancels at a progress step."""

    def _perform(self, work: Callable[..., Any]) -> Any:
        return work(progress=child.reporter(self._report, self._cancel))


class ProcessJob(Job):
    """A job in a child process, for work that would hold up painting.

    The function, its arguments and its result must pickle. Cancelled work that does not end at its
    next step is interrupted, and then killed.
    """

    def _perform(self, work: Callable[..., Any]) -> Any:
        request = pickle.dumps((work, noted_inputs()))
        context = multiprocessing.get_context("spawn")
        connection, far_end = context.Pipe()
        process = context.Process(target=child.run_job, args=(far_end,), name="liv-job")
        with connection:
            with far_end:
                process.start()
            try:
                connection.send_bytes(request)
                result, error = self._follow(connection)
            except (EOFError, OSError):
                result = None
                error = LivError(
                    "The work ended abruptly, most likely for lack of memory. "
                    "Close other programs, or try again with less data."
                )
            finally:
                _end_process(process)
        if error is not None:
            raise Cancelled("Cancelled.") if self._cancel.is_set() else error
        return result

    def _follow(self, connection: Any) -> tuple[Any, Exception | None]:
        deadline = None
        while deadline is None or time.monotonic() < deadline:
            if deadline is None and self._cancel.is_set():
                deadline = time.monotonic() + _GRACE_SECONDS
                with suppress(OSError):
                    connection.send_bytes(b"cancel")
            if connection.poll(0.1):
                message = connection.recv()
                if isinstance(message, ProgressStep):
                    self._report(message)
                elif isinstance(message, list):
                    note_inputs(*message)
                else:
                    return message
        return None, Cancelled("Cancelled.")


def _end_process(process: Any) -> None:
    """Wait for the process to exit, then terminate it so that it cleans up, and last kill its group."""
    process.join(_GRACE_SECONDS / 3)
    process.terminate()
    process.join(_GRACE_SECONDS)
    child.end_group(process.pid)
    process.kill()
    process.join()
    process.close()
