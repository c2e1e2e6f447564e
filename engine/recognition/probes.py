"""Probes from files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from engine.acquisition.finding import longest_track
from engine.acquisition.listing import list_files
from engine.systems.features import Features
from engine.systems.system import System
from engine.vision.localiser import Localiser


@dataclass(frozen=True, eq=False)
class Probe:
    features: Features
    """A row for each distinct picture or clip."""
    notes: tuple[str, ...]
    """What to tell the user."""


def read_probe(
    paths: Sequence[Path], system: System, localiser: Localiser, number: int | None = None
) -> Probe:
    """Of several faces it takes the largest, or the one with this `number` from the left."""
    acquired = list_files(paths).follow(localiser, lambda seen: longest_track(seen, system.features, number))
    samples = [system.summarise(Features.joined(followed.kept)) for followed in acquired.required()]
    distinct = {each.embeddings.tobytes(): each for each in samples}
    return Probe(Features.joined(list(distinct.values())), acquired.notes)
