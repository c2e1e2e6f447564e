"""The questions that one system answers about one gallery."""

import threading
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace

import numpy as np

from engine.gallery import Gallery
from engine.progress import Progress, silent
from engine.recognition.decision import (
    DEFAULT_TOLERANCE,
    Candidate,
    Identification,
    Tolerance,
    Verification,
    identify,
)
from engine.recognition.gallery_templates import GalleryTemplates, SampleIdsBySession
from engine.recognition.grounds import grounds_of
from engine.systems.capabilities import AdaptsToCondition
from engine.systems.conditions import Condition
from engine.systems.features import Features, FeaturesLike
from engine.systems.system import Scores, System
from engine.vision.face import FaceImage
from engine.vision.localiser import Localiser

# The others are too improbable for their adaptation to show in any posterior.
_ADAPTED_CANDIDATES = 10


class Recogniser:
    """Follows the gallery as it changes. Any worker thread may call it; calls take turns.

    A probe is the features of one person. With a `localiser`, samples that another localiser
    found are fitted again, so that gallery and probe are measured alike.
    """

    def __init__(self, gallery: Gallery, system: System, localiser: Localiser | None = None) -> None:
        self.gallery, self.system = gallery, system
        self._gallery_templates = GalleryTemplates(gallery, system, localiser)
        self._lock = threading.Lock()
        self.adapting = False
        """Whether to take out what the other enrolled people share, as the mark of this condition."""

    @property
    def can_adapt(self) -> bool:
        return isinstance(self.system.scorer, AdaptsToCondition)

    def prepare(self, progress: Progress = silent) -> None:
        """Do now, with progress, what the first identification would otherwise have to."""
        with self._lock:
            self._gallery_templates.prepare(progress)

    def refit(self, progress: Progress = silent) -> None:
        """Fit and store every sample that another localiser found. Other recognisers go on meanwhile."""
        with self._lock:
            self._gallery_templates.refit(progress)

    def verify(
        self,
        name: str,
        probe: FeaturesLike,
        prior: float = 0.5,
        tolerance: Tolerance = DEFAULT_TOLERANCE,
        condition: str = Condition.AUTO,
    ) -> Verification:
        """Weigh the claim that the probe shows `name`, which has probability `prior` beforehand.

        `condition` is as for `System.score`.
        """
        probe = Features.of(probe)
        with self._lock:
            name, sessions = self._gallery_templates.sessions(name)
            scores, enrolled = (
                self._compare(name, probe, condition),
                self._gallery_templates.summaries(sessions),
            )
        grounds = grounds_of(self.system, enrolled, probe, scores, Condition(condition))
        return Verification(name, float(scores.llr[0]), float(scores.raw_llr[0]), prior, tolerance, grounds)

    def identify(
        self,
        probe: FeaturesLike,
        unknown_prior: float = 0.5,
        tolerance: Tolerance = DEFAULT_TOLERANCE,
        most: int | None = 10,
        condition: str = Condition.AUTO,
    ) -> Identification:
        """The posterior over the enrolled people and nobody, listing the `most` probable, or all for None."""
        asked, probe = Condition.named(condition), Features.of(probe)
        with self._lock:
            lineup = self._gallery_templates.lineup()
            if lineup.people is None:
                return identify((), np.empty(0), lineup.weights, unknown_prior, tolerance, most)
            scores = self.system.score(lineup.people, probe, asked)
            llr = scores.llr.copy()
            if self.adapting and self.can_adapt:
                for index in np.argsort(-llr)[:_ADAPTED_CANDIDATES]:
                    llr[index] = self._compare(lineup.names[index], probe, asked).llr[0]
            best = int(llr.argmax())
            enrolled = self._gallery_templates.summaries(lineup.sessions[best])
        found = identify(lineup.names, llr, lineup.weights, unknown_prior, tolerance, most)
        return replace(found, grounds=grounds_of(self.system, enrolled, probe, scores.of(best), asked))

    def hypotheses(self, name: str, faces: Sequence[FaceImage]) -> tuple[float, float] | None:
        """The raw log evidence for "same" and "different", from the first frame of each session."""
        with self._lock:
            enrolled = [
                self._gallery_templates.face(session[0])
                for session in self._gallery_templates.sessions(name)[1]
            ]
        return self.system.hypotheses(enrolled, faces)

    def faces(self, name: str) -> list[list[FaceImage]]:
        """The frames of each of a person's sessions, as they are compared."""
        with self._lock:
            return [
                [*map(self._gallery_templates.face, session)]
                for session in self._gallery_templates.sessions(name)[1]
            ]

    def enrolled(self, name: str, without: Container[int] = ()) -> Features:
        """The features of a person's sessions, `without` some samples unless that leaves none."""
        with self._lock:
            sessions = self._gallery_templates.sessions(name)[1]
            kept = (tuple(sample for sample in session if sample not in without) for session in sessions)
            return self._gallery_templates.summaries(tuple(filter(None, kept)) or sessions)

    def lookalike(self, probe: FeaturesLike, excluding: str | None = None) -> Candidate | None:
        """Somebody enrolled who is more likely than not the person in the probe."""
        with self._lock:
            lineup = self._gallery_templates.lineup()
        if lineup.people is None or not self.system.calibrated:
            return None
        others = np.array([name != excluding for name in lineup.names], float)
        llr = self.system.score(lineup.people, probe).llr
        found = identify(lineup.names, llr, others, 0.5, DEFAULT_TOLERANCE, 1)
        return None if found.name is None else found.candidates[0]

    def mismatched(self, name: str) -> list[int]:
        """The ids of samples that are more likely somebody else than `name`, by the other samples.

        A stranger makes the others look doubtful too, so they are judged again without the worst.
        """
        with self._lock:
            sessions = self._gallery_templates.sessions(name)[1]
            doubtful = [sample for session in sessions for sample in session]
            if len(doubtful) < 2 or not self.system.calibrated:
                return []
            odd: list[int] = []
            while ratios := {one: llr for one, llr in self._against_the_rest(doubtful, sessions) if llr < 0}:
                if sum(map(len, sessions)) == 2:  # nothing says which of the two is right
                    return sorted([*odd, *ratios])
                odd.append(min(ratios, key=ratios.__getitem__))
                doubtful = [sample for sample in ratios if sample != odd[-1]]
                sessions = tuple(filter(None, (tuple(s for s in own if s != odd[-1]) for own in sessions)))
            return sorted(odd)

    def _against_the_rest(
        self, samples: list[int], sessions: SampleIdsBySession
    ) -> Iterator[tuple[int, float]]:
        summaries = [self._gallery_templates.summaries((session,)) for session in sessions]
        for index, session in enumerate(sessions):
            for sample in (sample for sample in session if sample in samples):
                others = summaries[:index] + summaries[index + 1 :]
                if rest := tuple(other for other in session if other != sample):
                    others.append(self._gallery_templates.summaries((rest,)))
                yield (
                    sample,
                    self.system.compare(
                        Features.joined(others), self._gallery_templates.summaries(((sample,),))
                    ).llr[0],
                )

    def _compare(self, name: str, probe: Features, condition: str) -> Scores:
        system, sessions = self.system, self._gallery_templates.sessions(name)[1]
        if self.adapting and self.can_adapt and (peers := self._gallery_templates.peers(name)):
            enrolled, probe = (
                system.adapted(side, Features.joined(peers))
                for side in (self._gallery_templates.summaries(sessions), probe)
            )
            return system.compare(enrolled, probe, condition)
        return system.score(system.stack([self._gallery_templates.template(sessions)]), probe, condition)
