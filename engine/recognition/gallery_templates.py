"""One system's features and templates for a gallery, derived from the stored faces and cached."""

import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.arrays import Floats
from engine.errors import InputError, StorageError
from engine.gallery import Gallery, Record
from engine.gallery.store import AS_STORED
from engine.progress import Progress, ProgressStep
from engine.systems.features import Features
from engine.systems.system import StackedTemplates, System, Template
from engine.vision.face import FaceImage
from engine.vision.localiser import Localiser

_BATCH = 32  # samples stored in one transaction
_BATCH_SECONDS = 0.1  # batches stay about this short, so that a slow system can be cancelled promptly
_CONDITION_PEOPLE = 30  # the latest enrolled, who are the likeliest to share the present camera and light

SampleIdsBySession = tuple[tuple[int, ...], ...]
"""One person's sample ids, a tuple for each session. A clip is one session, and counts as one sample."""


@dataclass(frozen=True, eq=False)
class StackedGallery:
    """Everybody enrolled: names, sessions, prior weights and stacked templates, all in the same order."""

    names: tuple[str, ...]
    sessions: tuple[SampleIdsBySession, ...]
    weights: Floats
    people: StackedTemplates | None


def _sample_ids(people: Sequence[SampleIdsBySession]) -> list[int]:
    return [sample for sessions in people for session in sessions for sample in session]


class GalleryTemplates:
    """Computes features and templates on demand, and follows changes to the gallery. Not thread-safe."""

    def __init__(self, gallery: Gallery, system: System, localiser: Localiser | None) -> None:
        self._gallery, self._system, self._localiser = gallery, system, localiser
        self._revision: int | None = None
        self._being_refitted = False
        """Whether the gallery's landmarks are being refitted. Scoring must not wait for that."""
        self._stale: set[int] = set()
        self._cache_read = False
        self._records: dict[int, Record] = {}
        self._sessions: dict[str, SampleIdsBySession] = {}
        self._templates: dict[SampleIdsBySession, Template] = {}
        self._features: dict[int, Features] = {}
        self._stacked: StackedGallery | None = None
        self._newest: dict[str, Features] | None = None

    def sessions(self, name: str) -> tuple[str, SampleIdsBySession]:
        """The name as it was enrolled, and that person's samples. An unknown name is an error."""
        self._refresh()
        if name not in self._sessions:
            name = self._gallery.person(name).name
            self._refresh()
        return name, self._sessions[name]

    def template(self, sessions: SampleIdsBySession) -> Template:
        if sessions not in self._templates:
            self._templates[sessions] = self._system.enrol(self.summaries(sessions))
        return self._templates[sessions]

    def prepare(self, progress: Progress) -> None:
        """Extract all missing features, caching each batch in the gallery, and make every template."""
        self._refresh()
        missing = self._missing(_sample_ids(self._usable_sessions()))
        start, size = 0, 1
        while start < len(missing):
            progress(ProgressStep("Reading the enrolled faces", start, len(missing)))
            if self._gallery.being_refitted and not self._being_refitted:
                self.prepare(progress)
                return
            began = time.thread_time()
            self._extract_features(missing[start : start + size])
            start += size
            if time.thread_time() - began < _BATCH_SECONDS / 2:
                size = min(2 * size, _BATCH)
        people = [sessions for sessions in self._usable_sessions() if sessions not in self._templates]
        for done, sessions in enumerate(people):
            progress(ProgressStep("Modelling the enrolled people", done, len(people)))
            self.template(sessions)

    def refit(self, progress: Progress) -> None:
        """Refit the samples from another localiser, storing landmarks and features batch by batch."""
        if self._localiser is None or not (stale := self._gallery.stale(self._localiser.fingerprint)):
            return
        self._refresh()
        with self._gallery.refitting():
            for start in range(0, len(stale), _BATCH):
                faces = {}
                for done, sample in enumerate(stale[start : start + _BATCH], start):
                    progress(
                        ProgressStep("Fitting the enrolled faces with the new landmarks", done, len(stale))
                    )
                    with suppress(InputError, StorageError):  # removed, or damaged and reported on use
                        faces[sample] = self._refitted(self._localiser, sample)
                if not self._store_refits(faces):
                    return
                self._store_features(faces)

    def stacked(self) -> StackedGallery:
        self._refresh()
        if self._stacked is None:
            everybody = self._usable_sessions()
            self._extract_features(_sample_ids(everybody))
            weights = {person.name: person.prior for person in self._gallery.people()}
            templates = [self.template(sessions) for sessions in everybody]
            self._stacked = StackedGallery(
                tuple(self._sessions),
                tuple(everybody),
                np.array([weights.get(name, 0.0) for name in self._sessions]),
                self._system.stack(templates) if templates else None,
            )
        return self._stacked

    def summaries(self, sessions: SampleIdsBySession) -> Features:
        """The summary features of each session, one row for each."""
        self._extract_features(_sample_ids([sessions]))
        frames = (Features.joined([self._features[sample] for sample in session]) for session in sessions)
        return Features.joined([self._system.summarise(features) for features in frames])

    def peers(self, name: str) -> list[Features]:
        """The newest session of each of the people who were enrolled last, other than `name`."""
        if self._newest is None:
            latest = {person: max(sessions, key=max) for person, sessions in self._sessions.items()}
            people = sorted(latest, key=lambda person: max(latest[person]))[-_CONDITION_PEOPLE:]
            self._newest = {person: self.summaries((latest[person],)) for person in people}
        return [features for person, features in self._newest.items() if person != name]

    def face(self, sample_id: int) -> FaceImage:
        """A stored face, fitted again if another localiser found it and nobody corrected it."""
        sample, localiser = self._gallery.sample(sample_id), self._localiser
        if (
            localiser is None
            or sample.corrected
            or sample.face.aligned
            or sample.localiser in ("", localiser.fingerprint)
        ):
            return sample.face
        return self._refitted(localiser, sample_id)

    def _refitted(self, localiser: Localiser, sample_id: int) -> FaceImage:
        """Refit from the landmarks of enrolment, so that repeated changes of localiser cause no drift."""
        sample = self._gallery.sample(sample_id, as_enrolled=True)
        if sample.localiser == localiser.fingerprint:
            return sample.face
        return replace(sample.face, points=localiser.refit(sample.face.image, sample.face.points).points)

    def _usable_sessions(self) -> list[SampleIdsBySession]:
        """Everybody's sessions. While another thread refits a clip, only its first frame is used."""
        if not self._being_refitted:
            return list(self._sessions.values())
        return [
            tuple(session[:1] if self._stale.intersection(session) else session for session in sessions)
            for sessions in self._sessions.values()
        ]

    @cached_property
    def _cache_key(self) -> str:
        return self._system.fingerprint + (
            f"/{self._localiser.fingerprint}" if self._localiser else AS_STORED
        )

    def _missing(self, samples: list[int]) -> list[int]:
        if samples and not self._cache_read:
            self._features |= {
                key: Features.of(row) for key, row in self._gallery.features(self._cache_key).items()
            }
            self._cache_read = True
        return [sample for sample in samples if sample not in self._features]

    def _extract_features(self, samples: list[int]) -> None:
        missing = self._missing(samples)
        for start in range(0, len(missing), _BATCH):
            faces = {sample: self.face(sample) for sample in missing[start : start + _BATCH]}
            self._store_refits({sample: face for sample, face in faces.items() if sample in self._stale})
            self._features |= self._store_features(faces)

    def _store_refits(self, faces: dict[int, FaceImage]) -> bool:
        if self._localiser is None or not faces:
            return True
        points = {sample: face.points for sample, face in faces.items()}
        return self._gallery.store_refits(self._localiser.fingerprint, points)

    def _store_features(self, faces: dict[int, FaceImage]) -> dict[int, Features]:
        features = {
            sample: self._system.features(face, self._records[sample].occasion)
            for sample, face in faces.items()
            if sample in self._records
        }
        self._gallery.store_features(self._cache_key, {key: row.packed()[0] for key, row in features.items()})
        return features

    def _refresh(self) -> None:
        revision, being_refitted = self._gallery.revision, self._gallery.being_refitted
        if (revision, being_refitted) == (self._revision, self._being_refitted):
            return
        self._revision, self._being_refitted = None, being_refitted
        before, self._records = self._records, {record.id: record for record in self._gallery.records()}
        if any(before.get(key, now).localiser != now.localiser for key, now in self._records.items()):
            self._cache_read = False  # the thread that refitted the samples also cached their features
            if self._localiser is None:
                self._features, self._templates = {}, {}
        self._stale = set(self._gallery.stale(self._localiser.fingerprint) if self._localiser else ())
        by_person: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        for record in self._records.values():
            by_person[record.person][record.session].append(record.id)
        self._sessions = {
            name: tuple(map(tuple, by_session.values())) for name, by_session in by_person.items()
        }
        current = {*self._sessions.values(), *self._usable_sessions()}
        self._templates = {key: template for key, template in self._templates.items() if key in current}
        self._features = {key: value for key, value in self._features.items() if key in self._records}
        self._stacked, self._newest, self._revision = None, None, revision
