"""Verification and identification with one system against one gallery."""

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

# Only this many best candidates are rescored with adaptation. The rest are too improbable to matter.
_ADAPTED_CANDIDATES = 10


class Recogniser:
    """Verifies and identifies probes against a gallery, and follows the gallery as it changes.

    Any thread may call it. A lock makes the calls take turns.

    Parameters
    ----------
    gallery : Gallery
        The enrolled people.
    system : System
        The system that scores, from `load_system`.
    localiser : Localiser, optional
        The localiser of the probes. Samples from another localiser are refitted with it, so that gallery and
        probe are measured alike.

    Examples
    --------
    >>> from engine import FaceImage, Gallery, Localiser, Recogniser, Sample
    >>> from engine import load_system, read_image, sample_folder
    >>> localiser, system = Localiser.shipped(), load_system("liv-landmarks")
    >>> def face_in(name):
    ...     image = read_image(sample_folder() / name)
    ...     return FaceImage.cut(image, localiser.locate(image)[0].points)
    >>> with Gallery() as gallery:
    ...     _ = gallery.enrol("Ann", [Sample(face_in("s7/3.pgm")), Sample(face_in("s7/4.pgm"))])
    ...     recogniser = Recogniser(gallery, system, localiser)
    ...     probe = system.describe(face_in("s7/1.pgm"))
    ...     print(recogniser.verify("Ann", probe).verdict, recogniser.identify(probe).name)
    accept Ann
    """

    def __init__(self, gallery: Gallery, system: System, localiser: Localiser | None = None) -> None:
        self.gallery, self.system = gallery, system
        self._gallery_templates = GalleryTemplates(gallery, system, localiser)
        self._lock = threading.Lock()
        self.adapting = False
        """Whether to adapt to the condition, by removing what the other enrolled people have in common."""

    @property
    def can_adapt(self) -> bool:
        return isinstance(self.system.scorer, AdaptsToCondition)

    def prepare(self, progress: Progress = silent) -> None:
        """Compute all features and templates now, so that the first identification need not."""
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
        """Test the claim that the probe shows the person `name`.

        Parameters
        ----------
        name : str
            An enrolled person.
        probe : ndarray of shape (d,) or (n, d)
            One person's features, from `System.describe`.
        prior : float, default 0.5
            The prior probability that the claim is true.
        tolerance : Tolerance, optional
            The tolerated error rates.
        condition : {"auto", "same", "different"}, default "auto"
            Whether the probe shares the enrolment's camera, room and light. "auto" goes by their occasions.

        Returns
        -------
        Verification
            The `verdict` ("accept", "reject" or "undecided"), the posterior `probability`, and the
            log-likelihood ratios `llr` and `raw_llr`.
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
        """Compute the posterior over the enrolled people and "nobody enrolled".

        Parameters
        ----------
        probe : ndarray of shape (d,) or (n, d)
            One person's features, from `System.describe`.
        unknown_prior : float, default 0.5
            The prior probability that the probe shows nobody enrolled.
        tolerance : Tolerance, optional
            The tolerated error rates.
        most : int or None, default 10
            How many candidates to list, or None for all.
        condition : {"auto", "same", "different"}, default "auto"
            Whether the probe shares the enrolment's camera, room and light. "auto" goes by their occasions.

        Returns
        -------
        Identification
            The `name`, or None if a stranger is most probable, the `verdict`, the probability `unknown` of a
            stranger, and the `candidates`, most probable first.
        """
        asked, probe = Condition.named(condition), Features.of(probe)
        with self._lock:
            stacked = self._gallery_templates.stacked()
            if stacked.people is None:
                return identify((), np.empty(0), stacked.weights, unknown_prior, tolerance, most)
            scores = self.system.score(stacked.people, probe, asked)
            llr = scores.llr.copy()
            if self.adapting and self.can_adapt:
                for index in np.argsort(-llr)[:_ADAPTED_CANDIDATES]:
                    llr[index] = self._compare(stacked.names[index], probe, asked).llr[0]
            best = int(llr.argmax())
            enrolled = self._gallery_templates.summaries(stacked.sessions[best])
        identification = identify(stacked.names, llr, stacked.weights, unknown_prior, tolerance, most)
        return replace(
            identification, grounds=grounds_of(self.system, enrolled, probe, scores.of(best), asked)
        )

    def hypotheses(self, name: str, faces: Sequence[FaceImage]) -> tuple[float, float] | None:
        """The raw log evidence for "same" and "different", from the first frame of each session."""
        with self._lock:
            enrolled = [
                self._gallery_templates.face(session[0])
                for session in self._gallery_templates.sessions(name)[1]
            ]
        return self.system.hypotheses(enrolled, faces)

    def faces(self, name: str) -> list[list[FaceImage]]:
        """The faces of each of a person's sessions, with the landmarks that scoring uses."""
        with self._lock:
            return [
                [*map(self._gallery_templates.face, session)]
                for session in self._gallery_templates.sessions(name)[1]
            ]

    def enrolled(self, name: str, without: Container[int] = ()) -> Features:
        """The features of a person's sessions, omitting the sample ids in `without` unless none remain."""
        with self._lock:
            sessions = self._gallery_templates.sessions(name)[1]
            kept = (tuple(sample for sample in session if sample not in without) for session in sessions)
            return self._gallery_templates.summaries(tuple(filter(None, kept)) or sessions)

    def lookalike(self, probe: FeaturesLike, excluding: str | None = None) -> Candidate | None:
        """Somebody enrolled who is more likely than not the person in the probe."""
        with self._lock:
            stacked = self._gallery_templates.stacked()
        if stacked.people is None or not self.system.calibrated:
            return None
        others = np.array([name != excluding for name in stacked.names], float)
        llr = self.system.score(stacked.people, probe).llr
        identification = identify(stacked.names, llr, others, 0.5, DEFAULT_TOLERANCE, 1)
        return None if identification.name is None else identification.candidates[0]

    def mismatched(self, name: str) -> list[int]:
        """The ids of a person's samples whose log ratio against that person's other samples is negative.

        One wrong sample lowers the ratios of the rest, so the worst is removed and the rest are scored again.
        """
        with self._lock:
            sessions = self._gallery_templates.sessions(name)[1]
            doubtful = [sample for session in sessions for sample in session]
            if len(doubtful) < 2 or not self.system.calibrated:
                return []
            mismatched: list[int] = []
            while ratios := {one: llr for one, llr in self._against_the_rest(doubtful, sessions) if llr < 0}:
                if sum(map(len, sessions)) == 2:  # nothing says which of the two is right
                    return sorted([*mismatched, *ratios])
                mismatched.append(min(ratios, key=ratios.__getitem__))
                doubtful = [sample for sample in ratios if sample != mismatched[-1]]
                sessions = tuple(
                    filter(None, (tuple(s for s in ids if s != mismatched[-1]) for ids in sessions))
                )
            return sorted(mismatched)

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
