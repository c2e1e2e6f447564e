"""Loading what the steps need before they are shown."""

import logging
from collections import deque
from collections.abc import Callable, Iterable
from functools import partial

from PySide6.QtCore import QObject, Signal

from engine.systems.registry import loaded_systems
from engine.systems.system import System
from liv_gui.lecture.host import Host
from liv_gui.lecture.source import cast_of
from liv_gui.lecture.staging import PAGE_TITLES, Staging
from liv_gui.lecture.steps import LectureStep
from liv_gui.workers.worker import Worker

_log = logging.getLogger(__name__)


class Preloader(QObject):
    """Preloads one step at a time, and pauses while a step is being put on screen.

    A failure is only logged here. The user is told of it when the step is shown.
    """

    changed = Signal()

    def __init__(self, parent: QObject, host: Host, staging: Staging) -> None:
        super().__init__(parent)
        self._host, self._staging = host, staging
        self._waiting: deque[LectureStep] = deque()
        self._worker = Worker(self)
        self._held: list[System] = []
        staging.settled.connect(self._load_next)

    @property
    def busy(self) -> bool:
        return bool(self._waiting) or self._worker.busy

    def load(self, steps: Iterable[LectureStep]) -> None:
        """Evaluations come first, since their child processes run beside the rest."""
        valid = (step for step in steps if step.page in PAGE_TITLES)
        self._waiting = deque(sorted(valid, key=lambda step: step.page != "evaluate"))
        self._load_next()

    def forget(self) -> None:
        """Stop preloading, and release the lecture's systems."""
        self._worker.discard()
        self._held = []
        self.load([])

    def _hold(self, systems: list[System]) -> None:
        self._held = systems
        self._load_next()

    def _load_next(self) -> None:
        if self._waiting and not self._worker.busy and not self._staging.busy:
            step = self._waiting.popleft()
            loaders = []
            try:
                loaders = self._host.page_of(step.page).load_ahead(step.controls)
            except Exception as error:
                _log.info("Not loaded ahead: %r", error)
            if step.source is not None:  # any source may fall back on the sample faces
                loaders.append(
                    partial(
                        self._host.page_of("live").demonstration.load_ahead,
                        cast_of(step.source),
                        "print" in step.source,
                    )
                )
            self._worker.submit(_attempt, loaders, done=self._hold)
        self.changed.emit()


def _attempt(loaders: list[Callable[[], object]]) -> list[System]:
    for loader in loaders:
        try:
            loader()
        except Exception as error:
            _log.info("Not loaded ahead: %r", error)
    return loaded_systems()
