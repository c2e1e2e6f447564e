"""Sets of claims that the benchmarks of probabilities share, and their figures."""

from itertools import chain
from typing import NamedTuple

import numpy as np
from localisation_wild import MASK_COLOURS, with_surgical_mask

from engine.acquisition.cached import acquire
from engine.evaluation.measures import verification
from engine.evaluation.measures.verification import Trials
from engine.files.media.images import read_image
from engine.files.media.occasion import UNKNOWN_OCCASION
from engine.files.media.video import read_frames
from engine.progress import silent
from engine.recognition.enrolment.files import gather
from engine.systems.calibration import ACCEPTED
from engine.systems.features import Features
from engine.vision.face import FaceImage
from engine.vision.localiser import Localiser


class Case(NamedTuple):
    enrolled: dict[str, list[FaceImage]]
    probes: list[tuple[str, FaceImage | None]]
    from_clips: bool = False
    """Each person's enrolled faces are frames of one clip, which count as one sample."""

    @property
    def failed(self) -> float:
        """The share of the trials that fail to acquire."""
        found = np.mean([bool(own) for own in self.enrolled.values()])
        return 1 - found * np.mean([face is not None for _, face in self.probes])

    def described(self, system, then=UNKNOWN_OCCASION, now=UNKNOWN_OCCASION):
        faces = [*chain(*self.enrolled.values()), *(face for _, face in self.probes if face is not None)]
        embeddings = dict(zip(faces, system.scorer.extract_all(faces, "", silent), strict=True))
        galleries = {
            person: Features.joined([system.with_embedding(embeddings[face], face, then) for face in own])
            for person, own in self.enrolled.items()
            if own
        }
        if self.from_clips:
            galleries = {person: system.summarise(rows) for person, rows in galleries.items()}
        return galleries, [
            (person, system.with_embedding(embeddings[face], face, now))
            for person, face in self.probes
            if face is not None
        ]


def of_groups(*groups, enrolling=acquire, probing=acquire):
    enrolled = {
        each.subject: [*filter(None, enrolling([sample.path for sample in each.samples]))]
        for group in groups
        for each in group.enrolled
    }
    probes = [each.samples[0] for group in groups for each in group.probes]
    faces = probing([each.path for each in probes])
    return Case(enrolled, [(each.subject, face) for each, face in zip(probes, faces, strict=True)])


def masked(paths, colours=MASK_COLOURS):
    """Each picture's face under a drawn surgical mask, located again."""
    localiser, faces = Localiser.shipped(), []
    for number, image in enumerate(map(read_image, paths)):
        drawn = with_surgical_mask(image, localiser.locate(image)[0].points, colours[number % len(colours)])
        faces.append(largest_face(drawn, localiser))
    return faces


def webcam_enrolled_from_a_clip(folder):
    """Whoever has two clips enrols from the first. Every fifth frame of the other clips is a probe."""
    localiser, enrolled, probes = Localiser.shipped(), {}, []
    for person in sorted(path for path in folder.iterdir() if path.is_dir()):
        clips = sorted(person.iterdir())
        if len(clips) > 1:
            enrolled[person.name] = [sample.face for sample in gather([clips.pop(0)], localiser).samples]
        frames = (frame for clip in clips for frame in read_frames(clip, every=5))
        probes += [(person.name, largest_face(frame.image, localiser)) for frame in frames]
    return Case(enrolled, probes, from_clips=True)


def scores_of(system, galleries, probes, condition="auto", ratio="llr"):
    """The (probes, people) ratios, and which are genuine."""
    people = system.stack([system.enrol(rows) for rows in galleries.values()])
    scores = np.array([getattr(system.score(people, row, condition), ratio) for _, row in probes])
    return scores, np.array([[name == person for name in galleries] for person, _ in probes])


def trials_of(*claims, **options):
    scores, genuine = scores_of(*claims, **options)
    return Trials.of(scores[~genuine], scores[genuine])


def figures(trials):
    return {
        "eer": verification.eer(trials),
        "cllr": verification.cllr(trials),
        "surely_accepted": float(np.mean(trials.impostor >= ACCEPTED)),
        "surely_rejected": float(np.mean(trials.genuine < -ACCEPTED)),
        "true_accepted": float(np.mean(trials.genuine >= ACCEPTED)),
        "below_zero": float(np.mean(trials.genuine < 0)),
    }


def largest_face(image, localiser):
    faces = localiser.locate(image)
    return FaceImage.cut(image, faces[0].points) if faces else None
