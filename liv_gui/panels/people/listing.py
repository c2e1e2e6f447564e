"""A snapshot of the gallery's people, read on a worker so that the window never waits for the file."""

import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from engine.files.media.occasion import Occasion
from engine.files.names import name_keys
from engine.gallery import Gallery, Person, Record
from engine.gallery.values import stored_key


@dataclass(frozen=True, eq=False)
class PeopleListing:
    gallery: Gallery | None = None
    revision: int = 0
    people: Sequence[Person] = ()
    records: Mapping[str, Sequence[Record]] = field(default_factory=dict)
    undo_label: str | None = None
    name_keys: frozenset[str] = frozenset()
    search_keys: Mapping[str, str] = field(default_factory=dict)


def occasion_text(occasion: Occasion) -> str:
    """A session's local time and camera, as text."""
    when = (
        "Time unknown" if occasion.time is None else f"{datetime.fromtimestamp(occasion.time):%Y-%m-%d %H:%M}"
    )
    return f"{when}, {occasion.source or 'camera unknown'}"


def searchable(text: str) -> str:
    """The text without case or accents, so that "zoe" finds Zoë."""
    return "".join(letter for letter in stored_key(text) if not unicodedata.combining(letter))


def read_listing(gallery: Gallery, previous: PeopleListing) -> PeopleListing:
    """Read the gallery's people and records. Return `previous` itself if nothing has changed."""
    revision, undo_label = gallery.revision, gallery.undo_label
    if (gallery, revision, undo_label) == (previous.gallery, previous.revision, previous.undo_label):
        return previous
    records = defaultdict(list)
    for record in gallery.records():
        records[record.person].append(record)
    people = [person for person in gallery.people() if person.name in records]
    keys = frozenset(name_keys(records).values()), {name: searchable(name) for name in records}
    return PeopleListing(gallery, revision, people, dict(records), undo_label, *keys)
