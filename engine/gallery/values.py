"""What goes into a gallery and what comes out, and the rules for names and priors."""

import unicodedata
from dataclasses import dataclass, field

from engine.errors import InputError
from engine.files.media.occasion import TIME_RANGE, UNKNOWN_OCCASION, Occasion
from engine.vision.face import FaceImage

LONGEST_NAME = 200
PRIOR_RANGE = (1e-6, 1e6)


@dataclass(frozen=True, eq=False)
class Sample:
    """One face of a person, and where it came from."""

    face: FaceImage
    localiser: str = ""
    """The fingerprint of the localiser that placed the landmarks."""
    origin: str = ""
    """The file, frame or camera, in words for the user."""
    session: str = ""
    """Shared by the frames of one clip, which count as about one sample. Empty for a picture on its own."""
    corrected: bool = False
    """The user moved the landmarks, so they must not be fitted again."""
    occasion: Occasion = field(default=UNKNOWN_OCCASION, kw_only=True)


@dataclass(frozen=True)
class Record:
    """A stored sample without its face. An `id` is never reused, and the picture behind it never changes."""

    id: int
    person: str
    localiser: str
    origin: str
    session: str
    corrected: bool
    occasion: Occasion = UNKNOWN_OCCASION


@dataclass(frozen=True)
class Person:
    name: str
    samples: int
    prior: float
    """How likely this person is to appear, relative to the usual weight of 1."""


def checked_name(name: str) -> str:
    """The name as it is stored: as typed, without the space around it."""
    name = name.strip()
    kinds = {unicodedata.category(character) for character in name}
    if kinds <= {"Cf", "Zs"}:
        raise InputError("The name is empty. Type a name for the person.")
    if kinds & {"Cc", "Cs", "Zl", "Zp"}:
        raise InputError(f"The name {name!r} holds a line break or a code that is not text. Type it again.")
    if len(name) > LONGEST_NAME:
        raise InputError(f"The name has {len(name)} characters. Shorten it to {LONGEST_NAME}.")
    return name


def name_key(name: str) -> str:
    """Equal for names that are one by the rule for all ids."""
    from engine.files.names import name_keys  # loads Arrow

    return name_keys([name])[name]


def stored_key(name: str) -> str:
    """The file's column, by which every release sorts and looks up. It tells more names apart."""
    return storable(unicodedata.normalize("NFD", " ".join(name.split())).casefold())


def checked_prior(weight: float) -> float:
    low, high = PRIOR_RANGE
    if not low <= weight <= high:
        raise InputError(f"A prior weight of {weight} cannot be used. Choose one from {low:g} to {high:g}.")
    return float(weight)


def checked_time(seconds: float | None) -> float | None:
    if seconds is not None and not TIME_RANGE[0] <= seconds < TIME_RANGE[1]:
        raise InputError(f"{seconds} is not the time of a picture. Give seconds since 1970, or None.")
    return None if seconds is None else float(seconds)


def storable(text: str) -> str:
    """The text with the undecodable bytes of a file name replaced."""
    return text.encode(errors="replace").decode()
