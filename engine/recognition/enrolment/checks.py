"""Checks on an enrolled person: whether they resemble somebody else, or have a mismatched sample."""

from dataclasses import dataclass

from engine.gallery import Record
from engine.progress import Progress, silent
from engine.recognition.decision import Candidate
from engine.recognition.recogniser import Recogniser

_MOST_SESSIONS = 8  # only the latest sessions are compared with other people, to bound the work


@dataclass(frozen=True)
class EnrolmentWarnings:
    name: str
    lookalike: Candidate | None = None
    mismatched: tuple[Record, ...] = ()

    @property
    def sentences(self) -> list[str]:
        sentences = []
        if self.lookalike is not None:
            sentences.append(
                f"{self.name} looks like {self.lookalike.name}, who is enrolled too. If they are one person, "
                "merge them. If not, expect the two to be confused."
            )
        if self.mismatched:
            origins = list(dict.fromkeys(record.origin for record in self.mismatched if record.origin))
            where = f" ({', '.join(origins[:3])}{', …' if len(origins) > 3 else ''})" if origins else ""
            which = "1 sample does" if len(self.mismatched) == 1 else f"{len(self.mismatched)} samples do"
            sentences.append(
                f"{which} not match the others of {self.name}{where}. "
                "Check the landmarks, and remove what shows somebody else."
            )
        return sentences


def enrolment_warnings(recogniser: Recogniser, name: str, progress: Progress = silent) -> EnrolmentWarnings:
    """Check a person for a look-alike and for mismatched samples. An uncalibrated system finds neither."""
    recogniser.prepare(progress)
    records = recogniser.gallery.records(name)
    name = records[0].person
    mismatched = set(recogniser.mismatched(name))
    lookalike = recogniser.lookalike(
        recogniser.enrolled(name, without=mismatched).take(slice(-_MOST_SESSIONS, None)), excluding=name
    )
    return EnrolmentWarnings(name, lookalike, tuple(record for record in records if record.id in mismatched))
