"""The inputs of a view's job: a system and faces A and B, scored as on Live. Used on the worker thread."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from engine.files.media.occasion import Occasion
from engine.gallery import Sample
from engine.model_caches import cached_by_model
from engine.recognition.decision import Verification
from engine.recognition.evidence import TrackEvidence
from engine.recognition.grounds import grounds_of
from engine.systems.capabilities import AdaptsToCondition
from engine.systems.features import Features
from engine.systems.registry import load_system
from engine.systems.system import System
from engine.vision.face import FaceImage
from liv_gui.panels.decompose.subject import Selection
from liv_gui.state.systems import Assumptions

_STRIDE = 3  # every third frame is used: neighbouring frames add little, and drawing needs the time
_MOST_TRACKS = 6  # two faces, each under a view's two systems and under Live's system


class TrackCache:
    """The accumulated evidence of the most recent tracks of a video, by system and track."""

    def __init__(self) -> None:
        self._recent: dict[Hashable, tuple[TrackEvidence, int | None]] = {}

    def evidence_for(self, system: System, selection: Selection, cut: FaceImage) -> TrackEvidence | None:
        """Add the selection's current face, `cut`, to its track if a frame is due, and return the evidence.

        Returns None unless the selection follows a video whose face has been well fitted at least once.
        """
        frame = selection.frame
        if frame is None or not frame.continuous:
            return None
        face = selection.face_in(frame)
        key = system, frame.source, frame.shot, face.track
        evidence, last_index = self._recent.pop(key) if key in self._recent else (TrackEvidence(system), None)
        due = last_index is None or abs(frame.index - last_index) >= _STRIDE * frame.pace
        if due and evidence.add(cut, face.quality, frame.occasion):
            last_index = frame.index
        self._recent = dict([*self._recent.items(), (key, (evidence, last_index))][-_MOST_TRACKS:])
        return None if evidence.probe is None else evidence


class Side:
    """Face A or B: pictures of one person, the chosen or live one first."""

    def __init__(self, selection: Selection, tracks: TrackCache) -> None:
        self._selection, self._tracks = selection, tracks
        self._samples = selection.as_samples()
        self.faces = tuple(sample.face for sample in self._samples)

    def track(self, system: System) -> TrackEvidence | None:
        return self._tracks.evidence_for(system, self._selection, self.faces[0]) if self.faces else None

    def probe(self, system: System) -> Features:
        """The features of the track, or without a track those of the picture on show."""
        track = self.track(system)
        return _features(system, self._samples[0]) if track is None or track.probe is None else track.probe

    def enrolled(self, system: System) -> Features:
        """The features to enrol, with one row for each of `sessions`."""
        live = self._selection.frame is not None
        stored = _summaries(
            system, tuple(tuple(map(_face_and_occasion, session)) for session in self._sessions[live:])
        )
        return Features.joined([self.probe(system), *stored] if live else stored)

    @property
    def sessions(self) -> list[list[FaceImage]]:
        """The faces by session. A clip's frames are one session, and so is each other picture."""
        return [[sample.face for sample in session] for session in self._sessions]

    @cached_property
    def _sessions(self) -> list[list[Sample]]:
        sessions: dict[Hashable, list[Sample]] = {}
        for place, sample in enumerate(self._samples):
            sessions.setdefault(sample.session or place, []).append(sample)
        return list(sessions.values())


@dataclass(frozen=True, eq=False)
class ViewInputs:
    system: System
    a: Side
    b: Side
    live_system: str
    """The name of the system that decides on Live."""
    assumptions: Assumptions = field(default_factory=Assumptions)

    @property
    def first(self) -> tuple[FaceImage, ...]:
        return self.a.faces

    @property
    def second(self) -> tuple[FaceImage, ...]:
        return self.b.faces

    @property
    def scorer(self) -> Any:
        """The system's scorer, which has the capability that the view's `ViewEntry.needs` names."""
        return self.system.scorer

    @property
    def deciding_system(self) -> System:
        return load_system(self.live_system)

    def verify(self, system: System) -> Verification:
        """Face A's claim to be B, under Live's prior, tolerances and condition."""
        enrolled, probe = self.b.enrolled(system), self.a.probe(system)
        prior, tolerance, condition, _ = self.assumptions
        scores = system.compare(enrolled, probe, condition)
        grounds = grounds_of(system, enrolled, probe, scores, condition)
        return Verification("B", float(scores.llr[0]), float(scores.raw_llr[0]), prior, tolerance, grounds)

    @property
    def live_adapts(self) -> bool:
        """Whether Live adapts to the condition. Its verdict then depends on the whole gallery."""
        return self.assumptions.adapting and isinstance(self.deciding_system.scorer, AdaptsToCondition)

    def identity_of_track(self, side: Side) -> Any:
        """A side's track pooled into one sample by the generative scorer, or None if there is no track."""
        track = side.track(self.system)
        return None if track is None or track.probe is None else self.scorer.pool(track.probe.embeddings)


def _features(system: System, sample: Sample) -> Features:
    return system.features(sample.face, sample.occasion)


def _face_and_occasion(sample: Sample) -> tuple[FaceImage, Occasion]:
    return sample.face, sample.occasion


@cached_by_model  # face B's features are computed once, and not for every frame of face A
def _summaries(
    system: System, sessions: tuple[tuple[tuple[FaceImage, Occasion], ...], ...]
) -> list[Features]:
    return [
        system.summarise(Features.joined([system.features(*frame) for frame in session]))
        for session in sessions
    ]
