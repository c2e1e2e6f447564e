"""Work off the GUI thread, where a new request replaces the waiting one."""

import logging
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from PySide6.QtCore import QMetaMethod, QObject, Qt, Signal

from engine.errors import Cancelled
from liv_gui.workers.mailbox import Mailbox

PATIENCE_SECONDS = 5.0
"""How long closing waits for threads. Only a call that is stuck in a driver or a compiler takes longer."""
_NICENESS = 5
_log = logging.getLogger(__name__)


class Background(QObject):
    """Owns threads or processes. `shut_down` finds it through its parent and ends them."""

    _called = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._stopped = False
        self._threads: list[threading.Thread] = []
        self._called.connect(self._run_call, Qt.ConnectionType.QueuedConnection)

    def stop(self) -> None:
        """Ask the work to end for good, without waiting. Nothing is signalled afterwards."""
        self._stopped = True

    def join(self, deadline: float) -> None:
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))

    def _start_thread(self, name: str, target: Callable[[], None]) -> None:
        thread = threading.Thread(target=target, name=f"liv-{name}", daemon=True)
        self._threads = [*(running for running in self._threads if running.is_alive()), thread]
        thread.start()

    def _on_gui_thread(self, function: Callable[..., object], *arguments: Any) -> None:
        """Have the GUI thread make a call soon. Any thread may ask."""
        with suppress(RuntimeError):  # the Qt object has been deleted, so nobody is listening
            self._called.emit(partial(function, *arguments))

    def _run_call(self, call: Callable[[], object]) -> None:
        if not self._stopped:
            call()


def lower_priority() -> None:
    """Lower the calling thread's priority below that of the window and the video."""
    if sys.platform == "linux":  # elsewhere it would lower the whole program
        os.nice(_NICENESS)


def running_threads() -> list[threading.Thread]:
    return [thread for thread in threading.enumerate() if thread.name.startswith("liv-")]


def shut_down(root: QObject) -> None:
    """End every thread and process that belongs to `root` or its descendants."""
    owners = list(root.findChildren(Background))
    for owner in owners:
        owner.stop()
    deadline = time.monotonic() + PATIENCE_SECONDS
    for owner in owners:
        owner.join(deadline)


class Worker(Background):
    """One thread, started on first use. Call it from the GUI thread, where its results arrive too."""

    failed = Signal(object)
    """Emitted with the work's error. If nothing is connected, the error is logged."""

    def __init__(self, parent: QObject, failed: Callable[[Exception], object] | None = None) -> None:
        super().__init__(parent)
        if failed is not None:
            self.failed.connect(failed)
        self._requests: Mailbox[Callable[[], None]] = Mailbox()
        self._submitted = self._settled = 0
        self.destroyed.connect(self._requests.close)

    @property
    def busy(self) -> bool:
        return self._settled < self._submitted

    def submit(
        self, function: Callable[..., Any], *arguments: Any, done: Callable[[Any], object] | None = None
    ) -> None:
        """Call `function(*arguments)` on the thread, then `done(result)` on the GUI thread."""
        if self._stopped:
            return
        self._submitted += 1
        self._requests.put(partial(self._attempt, self._submitted, partial(function, *arguments), done))
        if not self._threads:
            self._start_thread("worker", self._serve)

    def discard(self) -> None:
        """Forget the waiting request, and the result of the running one."""
        self._requests.take()
        self._settled = self._submitted

    def stop(self) -> None:
        super().stop()
        self._requests.close()

    def _serve(self) -> None:
        lower_priority()
        while (request := self._requests.wait()) is not None:
            request()
            del request  # free its arguments, which may hold a whole model

    def _attempt(self, number: int, work: Callable[[], Any], done: Callable[[Any], object] | None) -> None:
        try:
            self._on_gui_thread(self._settle, number, done, work())
        except Cancelled:
            self._on_gui_thread(self._settle, number, None, None)
        except Exception as error:
            self._on_gui_thread(self._settle, number, self._fail, error)

    def _fail(self, error: Exception) -> None:
        if self.isSignalConnected(QMetaMethod.fromSignal(self.failed)):
            self.failed.emit(error)
        else:
            _log.error("Error in the background", exc_info=error)

    def _settle(self, number: int, listener: Callable[[Any], object] | None, outcome: Any) -> None:
        if number > self._settled:
            self._settled = number
            if listener is not None:
                listener(outcome)
