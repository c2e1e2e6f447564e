"""The options for reading a score file, and the errors that ask the user to set one."""

from dataclasses import dataclass
from pathlib import Path

from engine.errors import InputError
from engine.files.scores.score_set import ScoreSet

Read = tuple[ScoreSet, str]
"""The trials, and a description for the user of how they were read."""


@dataclass(frozen=True)
class Reading:
    """Options for reading a score file. Whatever is left unset is recognised from the file's content.

    A column is given by its name, or by its number from 1 as text.

    Attributes
    ----------
    score_column : str
        The column of scores, or the name of their array in an `.npz` file.
    label_column : str
        The column of labels, or two columns of ids, as in "1,2", that are equal in a genuine trial.
        If there is a `key`, these are columns of the key.
    key : Path, optional
        A list of trials that gives the labels.
    row_labels, column_labels : Path, optional
        Files that say who is in each row and each column of a matrix. The columns default to the rows.
    histogram : bool
        Whether line k of an impostor file, from 0, counts the impostors who scored k.
    distances : bool
        Whether lower scores mean more alike. Their sign is then flipped.
    quality : str
        A numeric column to keep for `discard_curve`, or the common name of a pair, as "a" for "a1" and "a2".

    Examples
    --------
    >>> from engine import Reading, read_scores
    >>> with open("two.csv", "w") as file:
    ...     print("label,cosine,l2", "1,0.9,0.4", "0,0.1,1.3", sep="\\n", file=file)
    >>> read_scores("two.csv", Reading(score_column="l2", distances=True)).scores.tolist()
    [-0.4, -1.3]
    """

    score_column: str = ""
    label_column: str = ""
    key: Path | None = None
    row_labels: Path | None = None
    column_labels: Path | None = None
    histogram: bool = False
    distances: bool = False
    quality: str = ""


class ChoiceNeeded(InputError):
    """A file that can be read in more than one way."""

    def __init__(self, message: str, path: Path | None = None) -> None:
        super().__init__(message)
        self.path = path


class Unlabelled(ChoiceNeeded):
    """Scores with nothing that tells genuine trials from impostors, as in one file of pyeer's pair."""
