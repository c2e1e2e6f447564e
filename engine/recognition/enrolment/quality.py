"""Whether a located face is fit to be enrolled, and if not, why."""

from dataclasses import dataclass
from enum import Enum

from engine.acquisition import finding
from engine.arrays import Floats, Pixels
from engine.vision import scheme
from engine.vision.face import Face, FaceImage
from engine.vision.localiser import GOOD_QUALITY
from engine.vision.quality import TOO_POOR, Quality, QualityFactor

_INNER_POINTS = [*scheme.LEFT_EYE, *scheme.RIGHT_EYE, *scheme.OUTER_LIPS]


class FailureToEnrol(Enum):
    """Why a picture or frame was not enrolled, other than its quality, in words for the user."""

    NO_FACE = finding.NO_FACE
    SEVERAL = "There are several faces: pick one"
    CUT_OFF = "The face is partly out of the picture"
    POOR_FIT = "The landmarks fit badly: uncover the face"
    SIMILAR = "Much like a sample that is already kept"


Obstacle = FailureToEnrol | QualityFactor
_ADVICE = {
    QualityFactor.SMALL: "The face is too small: come closer",
    QualityFactor.DARK: "The face is too dark: add light",
    QualityFactor.WASHED_OUT: "The face is washed out: use less light",
    QualityFactor.BLURRED: "The face is blurred: hold still",
    QualityFactor.TURNED: "The head is turned too far",
}


def advice_on(obstacle: Obstacle) -> str:
    return obstacle.value if isinstance(obstacle, FailureToEnrol) else _ADVICE[obstacle]


@dataclass(frozen=True, eq=False)
class Assessment:
    face: FaceImage
    fault: Obstacle | None
    merit: float
    """Fit quality times sharpness, which decides between two similar frames."""
    pose: Floats
    """Turn, nod, mouth width and mouth opening, in pupil distances."""
    thumbnail: Floats


def assess(image: Pixels, face: Face) -> Assessment:
    cut = FaceImage.cut(image, face.points)
    quality = Quality.of(cut)
    inner = face.points[_INNER_POINTS]
    quality_losses = quality.quality_losses()
    faults: dict[Obstacle, bool] = {
        FailureToEnrol.CUT_OFF: bool((inner < 0).any() or (inner > image.shape[1::-1]).any()),
        **{
            factor: quality_losses[factor] > TOO_POOR
            for factor in _ADVICE
            if factor is not QualityFactor.TURNED
        },
        FailureToEnrol.POOR_FIT: face.quality < GOOD_QUALITY,
        QualityFactor.TURNED: quality_losses[QualityFactor.TURNED] > TOO_POOR,  # needs a good fit
    }
    fault = next((obstacle for obstacle, applies in faults.items() if applies), None)
    return Assessment(cut, fault, face.quality * quality.sharpness, quality.pose, quality.thumbnail)
