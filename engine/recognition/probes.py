"""Probes from files."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from engine.acquisition.finding import Followed, Sighting, longest_track
from engine.acquisition.listing import list_files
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
    """Of the clip that is least like a solid head. None if there are only pictures."""


def read_probe(
    paths: Sequence[Path], system: System, localiser: Localiser, number: int | None = None
) -> Probe:
    """Of several faces it takes the largest, or the one with this `number` from the left."""
    presentations: list[Presentation] = []

    def take(sightings: Iterator[Sighting]) -> Followed[Features]:
        checks: dict[int | None, PresentationCheck] = defaultdict(PresentationCheck)

        def checked(seen: Sighting) -> Sighting:
            for face in (face for face in seen.faces if face.track is not None):
                checks[face.track].add(seen.image, face, seen.seconds)
            return seen

        followed = longest_track(map(checked, sightings), system.features, number)
        if followed.track is not None:
            presentations.append(checks[followed.track].presentation)
        return followed

    acquired = list_files(paths).follow(localiser, take)
    samples = [system.summarise(Features.joined(followed.kept)) for followed in acquired.required()]
    distinct = {each.embeddings.tobytes(): each for each in samples}
    flattest = min(presentations, key=lambda each: each.llr, default=None)
    return Probe(Features.joined(list(distinct.values())), acquired.notes, flattest)
