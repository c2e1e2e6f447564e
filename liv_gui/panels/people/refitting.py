"""Bringing the open gallery's landmarks up to the localiser in use, while every page stays usable."""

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

_REST_SECONDS = 0.002  # after each face, so that the video and the decisions get their turn

_Work = tuple[Gallery, str, int | None]
"""A gallery, a localiser's fingerprint, and the newest sample that it has yet to fit."""


class RefitProgress(JobProgress):
    """Starts by itself, once for each gallery and localiser, and again when old samples are imported."""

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
        """What the user cancelled, or what failed, is not begun again."""
        self._look = Worker(self)
        job.failed.connect(self._fail)
        job.ended.connect(galleries.changed)
        galleries.changed.connect(self._check)
        localisers.changed.connect(self._check)

    def _check(self) -> None:
        if self._attempted is not None and self._attempted[0] is not self._galleries.current:
            self._abandon()
        self._look.discard()
        self._look.submit(self._work_to_do, self._galleries.current, done=self._start)

    def _abandon(self) -> None:
        self._attempted = None
        self.job.cancel()

    def _work_to_do(self, gallery: Gallery) -> _Work | None:
        """On the worker. An empty gallery does not cost the loading of a localiser."""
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
        """On the job's thread."""
        from engine.recognition.recogniser import Recogniser  # loads Numba
        from engine.systems.registry import load_system

        def rest(step: ProgressStep) -> None:
            progress(step)
            time.sleep(_REST_SECONDS)

        Recogniser(gallery, load_system(system), self._localisers.load()).refit(rest)

    def _fail(self, error: Exception) -> None:
        if self._attempted is not None:
            self._notices.report(error)
