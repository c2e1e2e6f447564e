"""Returning freed memory to the system. By default glibc holds on to each thread's peak usage."""

import ctypes
import platform
from functools import partial

from PySide6.QtCore import QObject, QTimer

from liv_gui.workers.worker import Worker

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_MEGABYTE = 1 << 20
_TRIM_MILLISECONDS = 1000


def tune_allocator() -> None:
    """Configure glibc's allocator. Call this before any thread starts.

    All threads share one arena, since only the first arena can be trimmed at its end. Memory that one frame
    frees stays allocated for the next, since new pages cost more than the drawing itself.
    """
    if _GLIBC is not None:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)
        _GLIBC.mallopt(_M_MMAP_THRESHOLD, 32 * _MEGABYTE)
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, 128 * _MEGABYTE)


def return_freed_memory(parent: QObject) -> None:
    if _GLIBC is not None:
        timer = QTimer(parent, interval=_TRIM_MILLISECONDS)
        timer.timeout.connect(partial(Worker(parent).submit, _GLIBC.malloc_trim, 0))
        timer.start()
