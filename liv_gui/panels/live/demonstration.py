"""The demonstration that needs no camera: sample people make true and false claims."""

from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from engine.files.databases import london, samples
from engine.files.media.source import PictureSource
from engine.files.media.video import VideoFile
from engine.gallery import Gallery, Sample
from liv_gui.panels.live.sample_print import print_clip
from liv_gui.panels.sample_people import pictures_of, sample_name
from liv_gui.state import Galleries, Localisers, Notices
from liv_gui.workers.feed import Feed, State
from liv_gui.workers.frames import TrackedFrame
from liv_gui.workers.worker import Worker

if TYPE_CHECKING:
    from engine.vision.localiser import Localiser

_SECONDS_EACH = 3.0  # enough to read the caption and the verdict


@dataclass(frozen=True)
class Cast:
    """The people of a demonstration. Never change or reorder them: lectures store indices into `script`."""

    title: str
    credit: str
    enrolled: tuple[str, ...]
    strangers: tuple[str, ...]
    enrolment_pictures: int
    """How many of each person's first pictures are enrolled. The rest are probes."""


ATT = Cast("Sample faces", samples.CREDIT, samples.DEV_PEOPLE[:4], samples.DEV_PEOPLE[4:8], 5)
LONDON = Cast(
    "London faces", london.SHORT_CREDIT, ("002", "004", "006", "008"), ("010", "012", "014", "016"), 1
)


@dataclass(frozen=True)
class Cue:
    """One step of a demonstration: a picture of `person`, who claims the name `claim`."""

    picture: Path
    person: str
    claim: str
    cast: Cast
    printed: bool = False
    """Whether `picture` is a video of a printed photograph of the person."""

    @property
    def genuine(self) -> bool:
        return self.person == self.claim

    def caption(self, with_claim: bool) -> str:
        credit = self.cast.credit
        if self.printed:
            return f"A simulated print of {self.person}\n{credit}"
        if not with_claim:
            enrolled = self.person in map(sample_name, self.cast.enrolled)
            return f"This is {self.person}, who is {'enrolled' if enrolled else 'not enrolled'}\n{credit}"
        if self.genuine:
            return f"A true claim: a new picture of {self.person}\n{credit}"
        return f"A false claim: {self.person} poses as {self.claim}\n{credit}"


def script(cast: Cast) -> list[Cue]:
    """Each name is claimed by its owner, a stranger, its owner again, and another enrolled person."""
    cues = []
    for place, owner in enumerate(cast.enrolled):
        for turn, person in enumerate((owner, cast.strangers[place], owner, cast.enrolled[place - 1])):
            probes = pictures_of(person)[cast.enrolment_pictures :]
            cues.append(Cue(probes[turn % len(probes)], sample_name(person), sample_name(owner), cast))
    return list(dict.fromkeys(cues))  # an owner with only one probe picture claims once


@lru_cache(maxsize=2)
def _samples(localiser: "Localiser", cast: Cast) -> dict[str, list[Sample]]:
    from engine.recognition.enrolment.files import gather  # loads Numba

    pictures = {person: pictures_of(person)[: cast.enrolment_pictures] for person in cast.enrolled}
    return {sample_name(person): gather(paths, localiser).samples for person, paths in pictures.items()}


class Demonstration(QObject):
    """Plays a script against a gallery in memory. The user's gallery returns when the source changes."""

    preparing_changed = Signal(bool)

    def __init__(
        self, feed: Feed, galleries: Galleries, localisers: Localisers, notices: Notices, parent: QObject
    ) -> None:
        super().__init__(parent)
        self._feed, self._galleries, self._localisers, self._notices = feed, galleries, localisers, notices
        self.cast, self.printed = ATT, False
        self._cues: list[Cue] = []
        self._gallery: Gallery | None = None
        self._starting: tuple[int, bool] | None = None
        """Where to begin once the pictures are open, and whether to play."""
        self._worker = Worker(self, self._fail)
        feed.changed.connect(self._follow_source)

    @property
    def showing(self) -> bool:
        return bool(self._cues) and self._galleries.current is self._gallery

    @property
    def preparing(self) -> bool:
        return self._worker.busy

    def start(self, index: int = 0, playing: bool = True, cast: Cast = ATT, printed: bool = False) -> None:
        """With `printed`, a print of the first person makes the only claim."""
        self._feed.close()
        self.cast, self.printed = cast, printed
        self._localisers.prepare()
        self.preparing_changed.emit(True)
        self._worker.submit(self._enrol, cast, printed, done=partial(self._play, index, playing))

    def cancel(self) -> None:
        """Abandon a demonstration that is still being prepared."""
        self._worker.discard()
        self.preparing_changed.emit(False)

    def load_ahead(self, cast: Cast, printed: bool = False) -> None:
        """Cache the samples and any clip that `start` will need. Call it on a worker thread."""
        _samples(self._localisers.load(), cast)
        if printed:
            print_clip(cast.enrolled[0], self._localisers.load())

    def cue(self, frame: TrackedFrame | None) -> Cue | None:
        if frame is None or not self.showing:
            return None
        return self._cues[0 if self.printed else frame.index]

    def _enrol(self, cast: Cast, printed: bool) -> tuple[Gallery, list[Cue]]:
        """Build the gallery and the script. Called on the worker thread."""
        gallery = Gallery()
        for name, enrolled in _samples(self._localisers.load(), cast).items():
            gallery.enrol(name, enrolled)
        if printed:
            clip, name = print_clip(cast.enrolled[0], self._localisers.load()), sample_name(cast.enrolled[0])
            return gallery, [Cue(clip, name, name, cast, printed)]
        return gallery, script(cast)

    def _play(self, index: int, playing: bool, prepared: tuple[Gallery, list[Cue]]) -> None:
        gallery, cues = prepared
        pictures = partial(PictureSource, [cue.picture for cue in cues], self.cast.title, _SECONDS_EACH)
        self._feed.open(partial(VideoFile, cues[0].picture) if self.printed else pictures)
        self._gallery, self._cues, self._starting = gallery, cues, (index, playing)
        self._galleries.borrow(gallery)

    def _follow_source(self) -> None:
        feed = self._feed
        if feed.state in (State.EMPTY, State.OPENING):
            self.cancel()
            self._cues, self._starting = [], None
            self._galleries.restore()
        elif self._starting is not None:
            (index, playing), self._starting = self._starting, None
            if index:
                feed.seek(index)
            if playing:
                feed.play()

    def _fail(self, error: Exception) -> None:
        self.preparing_changed.emit(False)
        self._notices.report(error)
