"""Guided enrolment from the source, shared by the Live and People pages, which supply the controls."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from engine.errors import InputError
from engine.files.media.occasion import Occasion
from engine.gallery import Sample
from engine.vision.face import FaceImage
from liv_gui.state import Galleries, Localisers, Notices
from liv_gui.workers.feed import Feed, State
from liv_gui.workers.frames import TrackedFrame
from liv_gui.workers.mailbox import Mailbox
from liv_gui.workers.worker import Worker

if TYPE_CHECKING:
    from engine.recognition.enrolment.collector import Advice, Collector

_CLIP_SECONDS = 10  # the time that the prompts take with a camera
_Collected = tuple["Advice", tuple[FaceImage, ...]]


class _FlatFaceError(InputError):
    """The samples are usable, but the presentation check found a flat picture of the person."""


@dataclass
class _Capture:
    """The frames of one session. The worker thread calls `collect`, and the gallery's writer `conclude`."""

    localisers: Localisers
    origin: str
    occasion: Occasion
    continuous: bool
    flat: bool
    """Whether the face was already known to be a flat picture."""
    rewound_shot: int | None = None
    """The shot before a rewind. Frames of it may still arrive, and are ignored."""
    last_index: int = -1
    samples: list[Sample] = field(default_factory=list)
    newest: Mailbox[tuple[TrackedFrame, int | None]] = field(default_factory=Mailbox)
    _lock: threading.RLock = field(default_factory=threading.RLock)

    @cached_property
    def _collector(self) -> "Collector":
        from engine.recognition.enrolment.collector import Collector  # loads Numba

        localiser = self.localisers.load().fingerprint
        return Collector(localiser, self.origin, self.occasion, continuous=self.continuous)

    def collect(self) -> _Collected | None:
        with self._lock:
            if (newest := self.newest.take()) is None:
                return None
            frame, track = newest
            return self._collector.offer(frame.image, frame.faces, frame.time, track), self._collector.faces

    def conclude(self) -> list[Sample]:
        with self._lock:
            self.collect()
            self.samples = self._collector.samples()
            if self.flat or self._collector.flat:
                raise _FlatFaceError("This face is a flat picture, not a real head, so it was not enrolled.")
            return self.samples


class GuidedEnrolment(QObject):
    """Collects from a camera for ten seconds, from a clip as it plays, or from the picture in view.

    Once it has finished, nothing cancels it: the samples are stored even if the window closes.
    """

    active_changed = Signal()
    advised = Signal(object, object)
    """Carries the advice after a frame, and the faces collected so far."""
    enrolled = Signal(str)
    failed = Signal(object, object)
    """Carries the error, and any samples that could not be stored."""

    def __init__(
        self,
        feed: Feed,
        galleries: Galleries,
        localisers: Localisers,
        notices: Notices,
        picked: Callable[[], int | None],
        parent: QObject,
    ) -> None:
        """`picked` gives the track of the face that the user has clicked, if any."""
        super().__init__(parent)
        self._feed, self._galleries, self._localisers, self._notices = feed, galleries, localisers, notices
        self._picked = picked
        self.known_flat: Callable[[], bool] = lambda: False
        """Whether the face is already known to be flat. A print held still while enrolling could pass."""
        self.name = ""
        self.active = self.adding = False
        self._capture: _Capture | None = None
        self._worker = Worker(self, self._fail)
        feed.changed.connect(self._follow_source)

    def start(self, name: str, adding: bool) -> None:
        feed, frame, info = self._feed, self._feed.latest, self._feed.info
        if self.active or frame is None or info is None:
            return
        self.name, self.adding = name, adding
        origin = frame.name or info.title
        capture = _Capture(self._localisers, origin, frame.occasion, info.continuous, self.known_flat())
        self._set_capture(capture)
        rewind_to = max(info.length - round(_CLIP_SECONDS * info.rate), 0)
        if info.continuous and info.length and frame.index > rewind_to and self._picked() is None:
            capture.rewound_shot = frame.shot
            feed.seek(rewind_to)
        self.offer(frame)
        if not info.continuous:
            feed.pause()
        elif self._capture is not None:
            feed.play()

    def offer(self, frame: TrackedFrame) -> None:
        capture = self._capture
        if capture is None or frame.shot == capture.rewound_shot or not frame.searched:
            return
        restarted = frame.index < capture.last_index
        if not restarted:
            capture.last_index = frame.index
            capture.newest.put((frame, self._picked()))
        if restarted or not capture.continuous or self._feed.state is State.ENDED:
            self.finish()
        else:
            self._worker.submit(capture.collect, done=self._advise)

    def finish(self) -> None:
        capture, self._capture = self._capture, None
        if capture is not None:
            self._worker.discard()
            self._galleries.enrol(
                self.name, capture.conclude, self.adding, self._stored, lambda e: self._fail(e, capture)
            )

    def cancel(self) -> None:
        if self._capture is not None:
            self._set_capture(None)

    def _set_capture(self, capture: _Capture | None) -> None:
        self._worker.discard()
        self._capture, self.active = capture, capture is not None
        self.active_changed.emit()

    def _advise(self, collected: _Collected | None) -> None:
        capture, info = self._capture, self._feed.info
        if collected is None or capture is None or info is None:
            return
        advice, faces = collected
        played = capture.last_index / info.length if 0 < info.length < _CLIP_SECONDS * info.rate else 0
        self.advised.emit(replace(advice, progress=max(advice.progress, played)), faces)
        if advice.done:
            self.finish()

    def _follow_source(self) -> None:
        if self._capture is not None and self._feed.latest is None:
            self.cancel()
            self._notices.notify("The source went away, so nobody was enrolled.", "warning")
        elif self._capture is not None and self._capture.continuous and self._feed.state is State.ENDED:
            self.finish() if self._capture.last_index >= 0 else self._feed.play()

    def _stored(self, _ids: list[int]) -> None:
        self._set_capture(None)
        self.enrolled.emit(self.name)

    def _fail(self, error: Exception, capture: _Capture | None = None) -> None:
        self._set_capture(None)
        samples = capture.samples if capture else []
        if isinstance(error, _FlatFaceError):
            anyway = partial(self._store_anyway, self.name, self.adding, samples)
            self._notices.notify(str(error), "warning", ("Enrol anyway", anyway))
        else:
            self.failed.emit(error, samples)

    def _store_anyway(self, name: str, adding: bool, samples: list[Sample]) -> None:
        self._galleries.enrol(
            name, lambda: samples, adding, lambda _: self.enrolled.emit(name), self._notices.report
        )
