"""Selecting the pictures of face A or B: from the source, files, the gallery or the sample faces."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from PySide6.QtCore import QObject, Signal

from engine.acquisition.pictured import MOST_FACES, read_faces
from engine.gallery import Gallery, Record, Sample
from engine.vision.face import Face, FaceImage
from liv_gui.panels.sample_people import picture_count, pictures_of, sample_name
from liv_gui.state import Galleries, Localisers, Notices
from liv_gui.workers.feed import Feed
from liv_gui.workers.frames import TrackedFrame
from liv_gui.workers.worker import Worker

if TYPE_CHECKING:
    from engine.vision.localiser import Localiser


@dataclass(frozen=True, eq=False)
class Selection:
    """Pictures of one person. The face in a live frame is cropped only when a worker calls `faces`."""

    name: str = ""
    stored: tuple[FaceImage, ...] = ()
    index: int = 0
    """Which of the stored pictures is on show."""
    live: bool = False
    """Whether the selection follows the source."""
    frame: TrackedFrame | None = None
    """The latest frame with a face in it, while live."""
    rank: int = 0
    """Which of the frame's faces is meant: 0 is the largest."""
    origin: Mapping[str, Any] = field(default_factory=dict)
    """How to find the stored pictures again: a "sample" with its "pictures", "files", or a "person"."""
    samples: Mapping[FaceImage, Sample] = field(default_factory=dict)
    """The session and occasion of those stored pictures that have any."""

    def __len__(self) -> int:
        return len(self.stored) + (self.frame is not None)

    def faces(self) -> tuple[FaceImage, ...]:
        stored = self.stored[self.index :] + self.stored[: self.index]
        if self.frame is None:
            return stored
        return (FaceImage.cut(self.frame.image, self.face_in(self.frame).points), *stored)

    def face_in(self, frame: TrackedFrame) -> Face:
        return frame.faces[min(self.rank, len(frame.faces) - 1)]

    def as_samples(self) -> tuple[Sample, ...]:
        """`faces`, each with its session and occasion where they are known."""
        samples = [self.samples.get(face) or Sample(face) for face in self.faces()]
        if self.frame is not None:
            samples[0] = Sample(samples[0].face, occasion=self.frame.occasion)
        return tuple(samples)

    def others(self) -> "Selection":
        """The stored pictures, except the one on show."""
        origin = {}
        if numbers := self.origin.get("pictures"):
            origin = {**self.origin, "pictures": numbers[self.index + 1 :] + numbers[: self.index]}
        return Selection(
            self.name, replace(self, frame=None).faces()[1:], origin=origin, samples=self.samples
        )


class _Loaded(NamedTuple):
    samples: Sequence[Sample]
    left_out: tuple[str, ...] = ()


def sample_faces(localisers: Localisers, person: str, numbers: Sequence[int]) -> tuple[Sample, ...]:
    """A sample person's faces, cached so that a lecture can load them ahead. Call it on a worker thread."""
    return tuple(_sample_face(localisers.load(), person, number) for number in numbers)


@lru_cache(maxsize=256)
def _sample_face(localiser: "Localiser", person: str, number: int) -> Sample:
    loaded = read_faces([pictures_of(person)[number - 1]], localiser)
    return Sample(loaded.faces[0], occasion=loaded.occasions[0])


class Subject(QObject):
    """Holds and loads the selection of face A or B, on the GUI thread. A failed load changes nothing."""

    changed = Signal()

    def __init__(
        self,
        feed: Feed,
        galleries: Galleries,
        localisers: Localisers,
        notices: Notices,
        parent: QObject,
        after: "Subject | None" = None,
    ) -> None:
        """For face B, `after` is face A. While A follows the source, B takes the second largest face."""
        super().__init__(parent)
        self.after = after
        self._feed, self._galleries, self._localisers, self._notices = feed, galleries, localisers, notices
        self.selection = Selection()
        self._loader, self._checker = Worker(self, notices.report), Worker(self)
        self._loader.failed.connect(lambda _: self.changed.emit())  # or the page would wait for ever
        self._enrolled: tuple[Gallery, tuple[FaceImage, ...], list[Record]] | None = None
        """The pictures that were last taken from a gallery, and their records."""
        galleries.changed.connect(self._check_person)

    @property
    def frame_with_face(self) -> TrackedFrame | None:
        frame = self._feed.latest
        return frame if frame is not None and frame.faces else None

    @property
    def _rank(self) -> int:
        return int(self.after is not None and self.after.selection.live)

    @property
    def loading(self) -> bool:
        return self._loader.busy

    def select(self, selection: Selection) -> None:
        self._loader.discard()
        self._set_selection(selection)

    def follow_source(self, stored: tuple[FaceImage, ...] = ()) -> None:
        self.select(Selection(stored=stored, live=True, frame=self.frame_with_face, rank=self._rank))

    def update_from_source(self) -> None:
        """Take the source's latest frame. If it has no face, only a video keeps the previous frame."""
        latest, held = self._feed.latest, self.selection.frame
        same_video = (
            latest is not None and held is not None and latest.continuous and latest.source == held.source
        )
        frame = self.frame_with_face or (held if same_video else None)
        if self.selection.live and frame is not held:
            self._set_selection(replace(self.selection, frame=frame, rank=self._rank))

    def hold_frame(self) -> None:
        stored_faces = self.selection.stored if self.selection.live else ()
        frame = self.frame_with_face or self.selection.frame
        snapshot = Selection(
            stored=stored_faces, frame=frame, rank=self._rank, samples=self.selection.samples
        )
        self._load(lambda: _Loaded(snapshot.as_samples()), "Held frame")

    def add_frame(self) -> None:
        snapshot = Selection(frame=self.frame_with_face, rank=self._rank)
        self._load(lambda: _Loaded(snapshot.as_samples()), None)

    def open_files(self, paths: Sequence[Path], *, add: bool = False, index: int = 0) -> None:
        name = paths[0].name if len(paths) == 1 else paths[0].parent.name
        origin = {"files": [path.absolute() for path in paths]}

        def read() -> _Loaded:
            loaded = read_faces(paths, self._localisers.load())
            pairs = zip(loaded.faces, loaded.occasions, strict=True)
            return _Loaded([Sample(face, occasion=occasion) for face, occasion in pairs], loaded.left_out)

        self._load(read, None if add else name, origin, index)

    def open_sample(self, person: str, numbers: Sequence[int] = (), index: int = 0) -> None:
        """Open a sample person's pictures by their `numbers`, counted from 1, or else all of them."""
        numbers = numbers or range(1, picture_count(person) + 1)
        origin = {"sample": person, "pictures": list(numbers)}

        def read() -> _Loaded:
            return _Loaded(sample_faces(self._localisers, person, numbers))

        self._load(read, sample_name(person), origin, index)

    def open_person(self, name: str, index: int = 0) -> None:
        gallery: Gallery = self._galleries.current

        def read() -> _Loaded:
            records = gallery.records(name)[:MOST_FACES]
            samples = [gallery.sample(record.id) for record in records]
            self._enrolled = gallery, tuple(sample.face for sample in samples), records
            return _Loaded(samples)

        self._load(read, name, {"person": name}, index)

    def _check_person(self) -> None:
        if self._enrolled is not None and self._enrolled[0] is self._galleries.current:
            self._checker.submit(self._enrolled[0].records, done=self._follow_person)

    def _follow_person(self, records: list[Record]) -> None:
        """Reload the selected person if their records have changed, or clear the selection if removed."""
        assert self._enrolled is not None
        _, faces, before = self._enrolled
        if self.selection.stored != faces or self._loader.busy:
            return
        ids = {record.id for record in before}
        name = next((record.person for record in records if record.id in ids), before[0].person)
        current = [record for record in records if record.person == name][:MOST_FACES]
        if not current:
            self.select(Selection())
        elif current != before:
            self.open_person(name)

    def step(self, pictures: int) -> None:
        if self.selection.stored:
            self._set_selection(
                replace(self.selection, index=(self.selection.index + pictures) % len(self.selection.stored))
            )

    def _load(
        self,
        read: Callable[[], _Loaded],
        name: str | None,
        origin: Mapping[str, Any] | None = None,
        index: int = 0,
    ) -> None:
        """Run `read` on the worker and select its faces. With no `name`, add them to the selection."""

        def take(loaded: _Loaded) -> None:
            if loaded.left_out:
                self._notices.notify(" ".join(loaded.left_out[:3]), "warning")
            faces, before = tuple(sample.face for sample in loaded.samples), self.selection
            samples = dict(zip(faces, loaded.samples, strict=True))
            if name is None:
                stored = (*before.stored, *faces)[-MOST_FACES:]
                known = {
                    face: sample for face, sample in {**before.samples, **samples}.items() if face in stored
                }
                title = before.name or "Pictures"
                self._set_selection(replace(before, name=title, stored=stored, origin={}, samples=known))
            else:
                shown = index % max(len(faces), 1)
                self._set_selection(Selection(name, faces, shown, origin=origin or {}, samples=samples))

        self._loader.submit(read, done=take)

    def _set_selection(self, selection: Selection) -> None:
        self.selection = selection
        self.changed.emit()
