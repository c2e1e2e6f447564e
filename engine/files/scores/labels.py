"""The words and numbers that say whether a trial is genuine."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from engine.arrays import Booleans
from engine.errors import InputError
from engine.files.scores.score_set import Column
from engine.files.tables import parse_number

LABEL = "label"
_GENUINE = "true yes target tgt genuine client same match mated positive"
_IMPOSTOR = "false no nontarget imp impostor imposter different diff nonmatch mismatch nonmated negative"
_WORDS = dict.fromkeys(_GENUINE.split(), True) | dict.fromkeys(_IMPOSTOR.split(), False)


def label_meaning(cell: str) -> bool | None:
    """True for a genuine label, False for an impostor label, and None for a cell that is not a label."""
    value = parse_number(cell)
    return value == 1 if value in (1, 0, -1) else _WORDS.get(re.sub(r"[-_ ]", "", cell.lower()))


def mostly_labels(cells: Sequence[str]) -> bool:
    return 2 * sum(label_meaning(cell) is not None for cell in cells) > len(cells)


def read_labels(column: Column, error: Callable[[int, str], InputError]) -> Booleans:
    """Which trials are genuine. `error(row, problem)` makes the exception for an invalid label.

    Impostors may be -1 or 0. A file with both is refused, since it has a third kind of trial.
    """
    meanings, numbers = [], set()
    for code, text in enumerate(map(str, column.labels)):
        meanings.append(label_meaning(text))
        numbers.add(parse_number(text))
        if meanings[-1] is None or {0, -1} <= numbers:
            remedy = "Use 1 for genuine trials and -1 for all impostors, or words such as yes and no."
            raise error(int((column.codes == code).argmax()), f"the label is {text[:40]!r}. {remedy}")
    return np.array(meanings, bool)[column.codes]
