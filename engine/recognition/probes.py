"""Reading a probe's features from picture and video files."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from engine.acquisition.finding import PersonInFile, Sighting, find_in_file, longest_track
from engine.acquisition.listing import Acquired, list_files
from engine.recognition.presentation import Presentation, PresentationCheck
from engine.systems.features import Features
from engine.systems.system import System
from engine.vision.localiser import Localiser


@dataclass(frozen=True, eq=False)
class Probe:
    features: Features
    """A row for each distinct picture or clip."""
    notes: tuple[str, ...]
    """What to tell the user."""
    presentation: Presentation | None = None
    """The presentation check of the clip least like a solid head. None if there are only pictures."""


def read_probe(
    paths: Sequence[Path], system: System, localiser: Localiser, number: int | None = None
) -> Probe:
    """Read one person's probe. Of several faces, use the largest, or face `number` from the left."""
    listed = list_files(paths)
    acquired = Acquired[PersonInFile[Features]](listed.left_out)
    presentations = []
    for path in listed.files:
        checks: dict[int | None, PresentationCheck] = defaultdict(PresentationCheck)
        with acquired.reading(path):
            sightings = _checking_presentation(find_in_file(path, localiser), checks)
            acquired.found[path] = followed = longest_track(sightings, system.features, number)
            acquired.remarks += followed.notes(path)
            if followed.track is not None:
                presentations.append(checks[followed.track].presentation)
    samples = [system.summarise(Features.joined(followed.samples)) for followed in acquired.required()]
    distinct = {each.embeddings.tobytes(): each for each in samples}
    flattest = min(presentations, key=lambda each: each.llr, default=None)
    return Probe(Features.joined(list(distinct.values())), acquired.notes, flattest)


def _checking_presentation(
    sightings: Iterator[Sighting], checks: Mapping[int | None, PresentationCheck]
) -> Iterator[Sighting]:
    """Pass the frames on, and add each tracked face to the check of its track."""
    for sighting in sightings:
        for face in sighting.faces:
            if face.track is not None:
                checks[face.track].add(sighting.image, face, sighting.seconds)
        yield sighting
