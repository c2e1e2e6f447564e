"""Whether a located face is fit to be enrolled, and if not, why."""

from dataclasses import dataclass
from enum import Enum

from engine.acquisition import finding
from engine.arrays import Floats, Pixels
from engine.vision import scheme
from engine.vision.face import Face, FaceImage
from engine.vision.localiser import GOOD_QUALITY
from engine.vision.quality import TOO_POOR, Flaw, Quality

_INNER_POINTS = [*scheme.LEFT_EYE, *scheme.RIGHT_EYE, *scheme.OUTER_LIPS]


class Skip(Enum):
    """Why a picture or frame was not kept, other than a `Flaw` of the face, in words for the user."""

    NO_FACE = finding.NO_FACE
    SEVERAL = "There are several faces: pick one"
    CUT_OFF = "The face is partly out of the picture"
    POOR_FIT = "The landmarks fit badly: uncover the face"
    SIMILAR = "Much like a sample that is already kept"


Obstacle = Skip | Flaw
_ADVICE = {
    Flaw.SMALL: "The face is too small: come closer",
    Flaw.DARK: "The face is too dark: add light",
    Flaw.WASHED_OUT: "The face is washed out: use less light",
    Flaw.BLURRED: "The face is blurred: hold still",
    Flaw.TURNED: "The head is turned too far",
}


def advice_on(obstacle: Obstacle) -> str:
    return obstacle.value if isinstance(obstacle, Skip) else _ADVICE[obstacle]


@dataclass(frozen=True, eq=False)
class Assessment:
    face: FaceImage
    fault: Obstacle | None
    merit: float
    """Higher for the sharper and better fitted of two like frames."""
    pose: Floats
    """Turn, nod, mouth width and mouth opening, in pupil distances."""
    thumbnail: Floats


def assess(image: Pixels, face: Face) -> Assessment:
    cut = FaceImage.cut(image, face.points)
    seen = Quality.of(cut)
    inner = face.points[_INNER_POINTS]
    shortfalls = seen.shortfalls()
    faults: dict[Obstacle, bool] = {
        Skip.CUT_OFF: bool((inner < 0).any() or (inner > image.shape[1::-1]).any()),
        **{flaw: shortfalls[flaw] > TOO_POOR for flaw in _ADVICE if flaw is not Flaw.TURNED},
        Skip.POOR_FIT: face.quality < GOOD_QUALITY,
        Flaw.TURNED: shortfalls[Flaw.TURNED] > TOO_POOR,  # only a good fit can tell
    }
    fault = next((obstacle for obstacle, found in faults.items() if found), None)
    return Assessment(cut, fault, face.quality * seen.sharpness, seen.pose, seen.thumbnail)
