"""What a user can say about how scores are to be read, and the refusals that ask for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from engine.errors import InputError
from engine.files.tables import column_name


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


@dataclass(frozen=True)
class ColumnNames:
    """How the columns of one file are spoken of."""

    path: Path
    header: Sequence[str]
    example: Sequence[str]
    """The first row."""

    def title(self, place: int) -> str:
        name = self.header[place] if self.header else ""
        return f"column {place + 1}" + (f" ({name})" if name else "")

    def key(self, place: int) -> str:
        """Its name among the columns of the scores."""
        return (self.header[place] if self.header else "") or f"column_{place + 1}"

    def place(self, asked: str, option: str) -> int:
        name = column_name(asked)
        if name and name in self.header:
            return self.header.index(name)
        if name.isdecimal() and 1 <= int(name) <= len(self.example):
            return int(name) - 1
        raise self.refusal(f"has no column {asked!r}", f"Give {option} a name, or a number from 1")

    def refusal(self, problem: str, remedy: str, kind: type[ChoiceNeeded] = ChoiceNeeded) -> ChoiceNeeded:
        listed = [f"  {self.title(place)}: {cell[:40]}" for place, cell in enumerate(self.example[:12])]
        more = [f"  and {len(self.example) - 12} more"] * (len(self.example) > 12)
        lines = [f"{self.path} {problem}. {remedy}. Its first row is", *listed, *more]
        return kind("\n".join(lines), self.path)

    def either(self, places: Sequence[int]) -> str:
        return " or ".join(map(self.title, places[:4])) + " or others" * (len(places) > 4)
