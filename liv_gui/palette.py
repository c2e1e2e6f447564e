"""Every colour of the program. Free of Qt, since exported figures use the same ones."""

import itertools
import zlib
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Colours:
    window: str
    surface: str
    raised: str
    border: str
    text: str
    muted: str
    accent: str
    on_accent: str
    accept: str
    reject: str
    undecided: str
    stage: str
    """The background of video and pictures. It is dark in both themes, so one overlay suits both."""


class PRINT:
    """The colours of exported figures. All are pure greys, so that a grey figure holds no colour."""

    paper, grid, guide, ink = "#ffffff", "#e5e5e5", "#5e5e5e", "#000000"
    greys = (ink, "#777777")


DARK = Colours(
    window="#0e1218",
    surface="#181e27",
    raised="#252e3b",
    border="#313c4c",
    text="#edf1f6",
    muted="#a3b0c0",
    accent="#62aaff",
    on_accent="#06182e",
    accept="#3ddbb0",
    reject="#ff8562",
    undecided="#f3cd5b",
    stage="#06080b",
)
LIGHT = Colours(
    window="#f1f4f8",
    surface="#ffffff",
    raised="#e0e6ee",
    border="#ccd4df",
    text="#151c26",
    muted="#526072",
    accent="#1661d2",
    on_accent="#ffffff",
    accept="#00785f",
    reject="#c23d0e",
    undecided="#8a6400",
    stage="#10151c",
)

# After Okabe and Ito's and Paul Tol's schemes, at lightnesses that show on both themes. Not every viewer can
# tell sixteen colours apart, so the systems of one paper, which are compared most, differ the most.
_SYSTEM_COLOURS = {
    "liv-landmarks": "#2f8ae0",
    "liv-appearance": "#c8506e",
    "liv-plda": "#e69f00",
    "liv-fa": "#009e73",
    "liv-pixels": "#8f98a3",
    "liv-mog": "#cc79a7",
    "liv-mfa": "#999933",
    "liv-mplda": "#a8683c",
    "liv-tied": "#7d6ee0",
    "liv-deep": "#ee3377",
    "bnface": "#dd5a12",
    "gmm": "#3cc0e8",
    "hmm": "#44aa99",
    "p2dhmm": "#6fb52e",
    "eigenfaces": "#b04fc0",
    "fisherfaces": "#5c7699",
}
_CYCLE = tuple(_SYSTEM_COLOURS.values())


def system_colour(name: str) -> str:
    """A system's colour, whatever its options. Any other name gets a fixed colour from its hash."""
    return _SYSTEM_COLOURS.get(name.partition("+")[0]) or _CYCLE[zlib.crc32(name.encode()) % len(_CYCLE)]


def system_colours(names: Sequence[str], used: Sequence[str] = ()) -> list[str]:
    """Colours for curves shown together. Shipped systems keep theirs, and other names take unused ones."""
    taken = {*used, *(_SYSTEM_COLOURS.get(name) for name in names)}
    spare = itertools.cycle([colour for colour in _CYCLE if colour not in taken] or _CYCLE)
    return [_SYSTEM_COLOURS.get(name) or next(spare) for name in names]
