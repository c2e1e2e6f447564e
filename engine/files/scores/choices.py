"""What a user can say about how scores are to be read, and the refusals that ask for it."""

from dataclasses import dataclass
from pathlib import Path

from engine.errors import InputError
from engine.files.scores.score_set import ScoreSet

Read = tuple[ScoreSet, str]
"""The trials, and how they were read."""


@dataclass(frozen=True)
class Reading:
    """Columns go by their name, or by their number from 1. What is left empty is recognised by content."""

    score_column: str = ""
    label_column: str = ""
    """Two columns, as in "1,2", are ids that are equal in a genuine trial. With a `key`, it is the key's."""
    key: Path | None = None
    """A list of trials that gives the labels."""
    row_labels: Path | None = None
    column_labels: Path | None = None
    """Who is in each row and column of a matrix. The columns' are by default the rows'."""
    histogram: bool = False
    """Line k of an impostor file, from 0, counts the impostors who scored k."""
    distances: bool = False
    """Lower scores mean more alike, so their sign is flipped."""
    quality: str = ""
    """A column of numbers that is to be kept, or the common name of a pair, for error versus discard."""


class ChoiceNeeded(InputError):
    """A file that can be read in more than one way."""

    def __init__(self, message: str, path: Path | None = None) -> None:
        super().__init__(message)
        self.path = path


class Unlabelled(ChoiceNeeded):
    """Scores with nothing that tells their kinds apart, as in one file of pyeer's pair."""
