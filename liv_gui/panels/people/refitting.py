"""Refitting the open gallery's landmarks with the current localiser, in the background."""

import time
from contextlib import suppress

from PySide6.QtCore import QObject

from engine.errors import LivError
from engine.gallery import Gallery
from engine.progress import Progress, ProgressStep
from liv_gui.state import Galleries, Localisers, Notices, Systems
from liv_gui.widgets.progress import JobProgress
from liv_gui.workers.jobs import ThreadJob
from liv_gui.workers.worker import Worker

_PAUSE_SECONDS = 0.002  # a pause after each face, which lets the video and the decisions run

_Work = tuple[Gallery, str, int | None]
"""A gallery, a localiser's fingerprint, and the id of the newest sample still to refit, if any."""


class RefitProgress(JobProgress):
    """The progress bar of the refit, which it also starts.

    A refit starts once for each gallery and localiser, and again when samples from another localiser are
    imported.
    """

    def __init__(
        self,
        window: QObject,
        galleries: Galleries,
        systems: Systems,
        localisers: Localisers,
        notices: Notices,
    ) -> None:
        super().__init__(job := ThreadJob(window))
        self.job = job
        self.setContentsMargins(16, 0, 16, 10)
        self._galleries, self._systems, self._localisers, self._notices = (
            galleries,
            systems,
            localisers,
            notices,
        )
        self._attempted: _Work | None = None
        """The last refit that was started. It is not started again if it fails or is cancelled."""
        self._checker = Worker(self)
        job.failed.connect(self._fail)
        job.ended.connect(galleries.changed)
        galleries.changed.connect(self._check)
        localisers.changed.connect(self._check)

    def _check(self) -> None:
        if self._attempted is not None and self._attempted[0] is not self._galleries.current:
            self._abandon()
        self._checker.discard()
        self._checker.submit(self._work_to_do, self._galleries.current, done=self._start)

    def _abandon(self) -> None:
        self._attempted = None
        self.job.cancel()

    def _work_to_do(self, gallery: Gallery) -> _Work | None:
        """Find what needs refitting, on the worker thread. An empty gallery loads no localiser."""
        with suppress(LivError):  # the pages report a gallery or a localiser that cannot be read
            if gallery.people():
                localiser = self._localisers.load().fingerprint
                return gallery, localiser, max(gallery.stale(localiser), default=None)
        return None

    def _start(self, work: _Work | None) -> None:
        if work is None:
            return
        if self._attempted is not None and self._attempted[1] != work[1]:
            self._abandon()
        if not self.job.running and work[2] is not None and work != self._attempted:
            self._attempted = work
            self.job.start(self._refit, work[0], self._systems.current)

    def _refit(self, gallery: Gallery, system: str, progress: Progress) -> None:
        """Refit the gallery's stale samples. It runs on the job's thread."""
        from engine.recognition.recogniser import Recogniser  # loads Numba
        from engine.systems.registry import load_system

        def report_and_pause(step: ProgressStep) -> None:
            progress(step)
            time.sleep(_PAUSE_SECONDS)

        Recogniser(gallery, load_system(system), self._localisers.load()).refit(report_and_pause)

    def _fail(self, error: Exception) -> None:
        if self._attempted is not None:
            self._notices.report(error)
