"""Starting and ending the window."""

import gc
import logging
import os
import signal
import sys
from functools import partial
from importlib import import_module
from pathlib import Path

import cv2
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication
from threadpoolctl import threadpool_limits

from engine.gallery import default_gallery_path
from liv_gui.lecture import is_lecture
from liv_gui.log import start_log
from liv_gui.panels.page import PAGES
from liv_gui.widgets.gallery_button import wants_guests
from liv_gui.window import MainWindow
from liv_gui.workers.memory import return_freed_memory, tune_allocator
from liv_gui.workers.worker import Worker, running_threads

_SIGNAL_MILLISECONDS = 300


def run(source: str | None, gallery: Path | None, system: str | None, samples: bool) -> int:
    start_log()
    application = start_application()
    window = open_window(source, gallery, system, samples)
    sys.excepthook = lambda _kind, error, _trace: window.notices.report(error)
    _close_on_signals(window)
    status = application.exec()
    if running_threads():  # stuck in a camera's driver or a compiler, where Python cannot end them
        logging.shutdown()
        os._exit(status)
    return status


def _close_on_signals(window: MainWindow) -> None:
    """Close the window on a signal, so that recordings and enrolments finish and no partial export stays."""
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) is not signal.SIG_IGN:
            signal.signal(getattr(signal, name), lambda *_: QTimer.singleShot(0, window.close))
    waker = QTimer(window, interval=_SIGNAL_MILLISECONDS)  # Python handles signals only while it runs
    waker.timeout.connect(lambda: None)
    waker.start()


def start_application() -> QApplication:
    # Painting takes the interpreter lock many times a frame, and by default waits 5 ms for it each time.
    sys.setswitchinterval(0.0005)
    # The window's threads already fill the cores, so the libraries' thread pools would only compete.
    cv2.setNumThreads(1)
    threadpool_limits(1)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # SciPy brings a BLAS of its own, which is loaded later
    tune_allocator()
    application = QApplication.instance()
    if not isinstance(application, QApplication):
        application = QApplication(sys.argv[:1])
    application.setApplicationName("LIV Studio")
    application.setDesktopFileName("liv-studio")
    return application


def open_window(source: str | None, gallery: Path | None, system: str | None, samples: bool) -> MainWindow:
    window = MainWindow()
    return_freed_memory(window)
    if gallery is not None or not wants_guests(window.preferences):
        window.galleries.open(gallery or default_gallery_path())
    if system is not None:
        window.systems.choose(system)
    # Freeze Numba's objects: a full garbage collection would visit them all and stall the video.
    window.localisers.preparing_changed.connect(lambda: gc.freeze())
    window.systems.listed.connect(partial(_import_pages, window), Qt.ConnectionType.SingleShotConnection)
    window.localisers.prepare()
    live = window.show_page("live")
    window.show()
    if source is not None and is_lecture(Path(source)):
        window.lectern.open(Path(source))
    elif source is not None:
        window.sources.open(source)
    elif samples:
        live.play_samples()
    if not window.preferences.get("tour offered", False) and not window.notice.text:
        window.preferences.set("tour offered", True)
        window.notices.notify(
            "New to LIV Studio? The tour takes a minute.", "info", ("Take the tour", window.start_tour)
        )
    return window


def _import_pages(window: MainWindow) -> None:
    """Import the pages in the background, so that a page's first visit only has to build its widgets."""
    modules = [f"liv_gui.panels.{page.key}.page" for page in PAGES]
    Worker(window).submit(lambda: [*map(import_module, modules)], done=lambda _: gc.freeze())
