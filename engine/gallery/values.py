"""The values that a gallery takes and returns, and the rules for names, priors and times."""

import unicodedata
from dataclasses import dataclass, field

from engine.errors import InputError
from engine.files.media.occasion import TIME_RANGE, UNKNOWN_OCCASION, Occasion
from engine.vision.face import FaceImage

LONGEST_NAME = 200
PRIOR_RANGE = (1e-6, 1e6)


@dataclass(frozen=True, eq=False)
class Sample:
    """One face of a person, and where it came from.

    Attributes
    ----------
    face : FaceImage
        The cropped picture with its (68, 2) landmarks.
    localiser : str
        The fingerprint of the localiser that placed the landmarks. If it is empty, they are never refitted.
    origin : str
        The file, frame or camera, in words for the user.
    session : str
        An id shared by the frames of one clip, which count as about one sample. Empty for a single picture.
    corrected : bool
        Whether the user moved the landmarks, so that they must not be refitted.
    occasion : Occasion
        The camera and the time. Keyword only.

    Examples
    --------
    >>> from engine import FaceImage, Localiser, Occasion, Sample, read_image, sample_folder
    >>> image = read_image(sample_folder() / "s3" / "1.pgm")
    >>> face = FaceImage.cut(image, Localiser.shipped().locate(image)[0].points)
    >>> sample = Sample(face, origin="1.pgm", occasion=Occasion("the webcam"))
    >>> sample.face.points.shape, sample.occasion.source
    ((68, 2), 'the webcam')
    """

    face: FaceImage
    localiser: str = ""
    origin: str = ""
    session: str = ""
    corrected: bool = False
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
    categories = {unicodedata.category(character) for character in name}
    if categories <= {"Cf", "Zs"}:
        raise InputError("The name is empty. Type a name for the person.")
    if categories & {"Cc", "Cs", "Zl", "Zp"}:
        raise InputError(f"The name {name!r} holds a line break or a code that is not text. Type it again.")
    if len(name) > LONGEST_NAME:
        raise InputError(f"The name has {len(name)} characters. Shorten it to {LONGEST_NAME}.")
    return name


def name_key(name: str) -> str:
    """A key that is equal for names that count as the same under the rule of `engine.files.names`."""
    from engine.files.names import name_keys  # loads Arrow

    return name_keys([name])[name]


def stored_key(name: str) -> str:
    """The value of the column `name_key`, by which every version sorts and looks up people.

    It tells more names apart than the function `name_key` does.
    """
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
