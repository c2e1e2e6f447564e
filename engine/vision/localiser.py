"""From a picture to its faces: the detector proposes, the shape model fits, and its judge decides."""

import hashlib
import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from engine.arrays import Floats, Pixels
from engine.errors import InputError
from engine.files.model_file import read_model
from engine.vision.detection.detector import Detection, Detector, same_face
from engine.vision.face import Face
from engine.vision.landmarks.shape_model import Fit, Method, ShapeModel
from engine.vision.patches import FacePatches
from engine.vision.pose import Complex, Pose, to_complex, to_points
from engine.vision.registration import to_grey
from engine.vision.scheme import LEFT_EYE, POINT_COUNT, RIGHT_EYE

__all__ = ["GOOD_QUALITY", "SMALLEST_FACE", "Localiser", "Method"]

GOOD_QUALITY = 0.5
"""A face of at least this quality is fit for enrolment and for decisions."""
SMALLEST_FACE = 40
"""The side of a box in pixels. A smaller face is too poor to judge."""

_NEW_PRESENCE = 0.5
_FURTHER_PRESENCE = 0.99  # a doubtful face is taken only for want of a sure one
_PARTLY_HIDDEN = 0.12  # and must then seem whole, since whatever does not fit can pass for hidden
_NEW_ERROR = 0.12  # bold print can pass for a face, but not for a well-fitted one
_HOPELESS_PRESENCE = 0.02
_FURTHER_PASSES, _RESTING_MOVE = 3, 0.03  # the landmarks' mean move in a pass, in pupil distances
_FACES_ACROSS = 40  # in a large photograph, the first search is for faces at least this share of its side
_MOST_REFUSALS = 24  # candidates come strongest first, so after this many in a row the rest are false too
_SMALLEST_PUPIL_DISTANCE = 6
_EYES = [*LEFT_EYE, *RIGHT_EYE]
_FACE_RADIUS, _ONE_EYE, _BOTH_EYES = 1.2, 0.3, 0.7
_WEAKEST_SHARE = 0.025  # of the strongest candidate's score: beside a clear face, a faint one is noise


class Localiser:
    """Immutable, and safe to share between threads."""

    def __init__(
        self, detector: Detector, shape_model: ShapeModel, method: Method = Method.REGRESSION
    ) -> None:
        if method not in tuple(Method):
            raise InputError(f"There is no landmark method {method!r}. Choose {' or '.join(Method)}.")
        self.detector, self.shape_model, self.method = detector, shape_model, Method(method)

    @classmethod
    def shipped(cls, method: Method = Method.REGRESSION) -> "Localiser":
        return cls.load(method=method)

    @classmethod
    def load(
        cls, detector: Path | None = None, shape_model: Path | None = None, method: Method = Method.REGRESSION
    ) -> "Localiser":
        """From model files. The shipped model stands in for one that is not given."""
        return cls(
            Detector(read_model(detector, "detector")) if detector else Detector.shipped(),
            ShapeModel(read_model(shape_model, "shape")) if shape_model else ShapeModel.shipped(),
            method,
        )

    @cached_property
    def fingerprint(self) -> str:
        """Changes with either model and with the method."""
        parts = self.detector.file.fingerprint, self.shape_model.file.fingerprint, self.method
        return hashlib.sha256(" ".join(parts).encode()).hexdigest()[:16]

    @property
    def mean_shape(self) -> Floats:
        """(68, 2): upright, centred on the origin, with the pupils one unit apart."""
        return self.shape_model.space.mean

    def warm_up(self) -> None:
        """Compile or load the kernels, so that the first picture is as quick as the others."""
        blank = np.zeros((64, 64), np.uint8)
        self.detector.detect(blank)
        self.fit(blank, Pose(20, 32 + 32j).apply(self.shape_model.space.mean_shape))

    def locate(
        self, image: Pixels, smallest_face: float | None = None, *, thorough: bool = True
    ) -> list[Face]:
        """The faces of a grey or RGB picture, largest first.

        `smallest_face` is the side of a box in pixels; by default it is 40, the least that a system can
        judge. Unless `thorough`, there is no second search: for faint faces in a picture that shows none, or
        for the smallest in a large photograph.
        """
        check_picture(image)
        if min(image.shape[:2]) < min(SMALLEST_FACE, max(image.shape) / _FACES_ACROSS):
            return []  # a line, and no picture
        grey = to_grey(image)
        usual = max(math.sqrt(grey.size) / _FACES_ACROSS, SMALLEST_FACE)
        size = smallest_face or min(usual, min(grey.shape) / 2)
        fits = self.confirm(grey, promising(self.detector.detect(grey, size)))
        if thorough and not fits:
            fits = self.confirm(grey, promising(self.detector.lenient.detect(grey, 1.25 * size, stride=1)))
        if thorough and not smallest_face and size > SMALLEST_FACE:
            # A large photograph has many small false alarms, which would crowd out a faint large face.
            small = self.detector.detect(grey, SMALLEST_FACE, largest_face=1.2 * size)
            fits += self.confirm(grey, promising(small), [fit.shape for fit in fits])
        return largest_first(as_face(fit) for fit in fits)

    def refit(
        self, image: Pixels, points: Floats, pinned: Mapping[int, Sequence[float]] | None = None
    ) -> Face:
        """Fit again from `points`. Each landmark in `pinned` stays at its (x, y), and the others follow."""
        check_picture(image)
        pins = {index: complex(x, y) for index, (x, y) in (pinned or {}).items()}
        if np.shape(points) != (POINT_COUNT, 2) or not all(0 <= index < POINT_COUNT for index in pins):
            raise InputError(
                f"A face has {POINT_COUNT} landmarks, numbered from 0. Pass those of a located face."
            )
        if not np.isfinite([*to_complex(points), *pins.values()]).all():
            raise InputError("Every landmark needs a finite position. Place the missing ones.")
        fit = self.fit(image, to_complex(points), pins)
        return as_face(fit if pins else self._polished(image, fit))

    def fit(self, image: Pixels, start: Complex, pinned: Mapping[int, complex] | None = None) -> Fit:
        patches = FacePatches(image, self.shape_model.space.pose(start))
        return self.shape_model.fit(patches, start, self.method, pinned)

    def follow(self, image: Pixels, start: Complex) -> Fit | None:
        """The quick fit of a face that has hardly moved, if the method has one."""
        if not self._refines:
            return None
        return self.shape_model.follow(FacePatches(image, self.shape_model.space.pose(start)), start)

    def confirm(
        self, image: Pixels, candidates: Iterable[Detection], known: Sequence[Complex] = ()
    ) -> list[Fit]:
        """The fits of the candidates that prove to be faces, other than the `known` shapes."""
        taken, fits, refusals = [Pose.of_box(shape) for shape in known], [], 0
        for candidate in candidates:
            if any(overlap(candidate.pose, pose) for pose in taken):
                continue
            fit = self._fit_candidate(image, candidate, taken)
            pose = Pose.of_box(fit.shape)
            needed = _FURTHER_PRESENCE if fit.assessment.occluded > _PARTLY_HIDDEN else _NEW_PRESENCE
            convincing = is_face(fit, image, needed) and fit.assessment.error < _NEW_ERROR
            if convincing and not any(overlap(pose, other) or _borrows(fit, other) for other in taken):
                taken.append(pose)
                fits.append(fit)
                refusals = 0
            elif (refusals := refusals + 1) == _MOST_REFUSALS:
                break
        sure = [fit for fit in fits if fit.assessment.presence >= _FURTHER_PRESENCE]
        return sure if sure or known else fits

    @property
    def _refines(self) -> bool:
        return self.method is Method.REGRESSION and self.shape_model.refines

    def _fit_candidate(self, image: Pixels, candidate: Detection, taken: Sequence[Pose]) -> Fit:
        """Further passes finish what a poor start left undone, until the landmarks rest."""
        fit = self.fit(image, self.shape_model.space.at_eyes(to_complex(candidate.eyes)))
        pose = Pose.of_box(fit.shape)
        if fit.assessment.presence < _HOPELESS_PRESENCE or any(same_face(pose, other) for other in taken):
            return fit
        for _ in range(_FURTHER_PASSES if self._refines else 1):
            start, further = fit.shape, self.fit(image, fit.shape)
            fit = Fit(fit.shapes + further.shapes[1:], further.assessment)
            if fit.assessment.presence < _NEW_PRESENCE:
                return fit
            if np.abs(fit.shape - start).mean() < _RESTING_MOVE * pose.scale:
                break
        return self._polished(image, fit)

    def _polished(self, image: Pixels, fit: Fit) -> Fit:
        if not self._refines:
            return fit
        return self.shape_model.polished(FacePatches(image, self.shape_model.space.pose(fit.shape)), fit)


def _borrows(fit: Fit, other: Pose) -> bool:
    """Whether its eyes lie on another face. One eye and a wall can pass for a half-hidden face, but a whole
    one may be cheek to cheek with its neighbour."""
    judged = fit.assessment
    whole = judged.occluded <= _PARTLY_HIDDEN and judged.presence >= _FURTHER_PRESENCE
    inside = np.abs(fit.shape[_EYES] - other.centre) < _FACE_RADIUS * other.scale
    confidences = judged.confidences[_EYES]
    return bool(confidences @ inside > (_BOTH_EYES if whole else _ONE_EYE) * confidences.sum())


def promising(candidates: Sequence[Detection], clearest: float = 0.0) -> list[Detection]:
    """Those of a search that are worth a fit. `clearest` is the score of a face that is known already."""
    return [each for each in candidates if each.score >= _WEAKEST_SHARE * max(candidates[0].score, clearest)]


def overlap(one: Pose, other: Pose) -> bool:
    """Whether one box's centre lies among the other face's features."""
    return abs(one.centre - other.centre) < 0.9 * max(one.scale, other.scale)


def is_face(fit: Fit, image: Pixels, presence: float) -> bool:
    """Whether the judge is at least this sure, of a face whose middle is in the picture."""
    pose = Pose.of_box(fit.shape)
    inside = 0 <= pose.centre.real < image.shape[1] and 0 <= pose.centre.imag < image.shape[0]
    return fit.assessment.presence >= presence and inside and pose.scale >= _SMALLEST_PUPIL_DISTANCE


def as_face(fit: Fit, shown: Complex | None = None, track: int | None = None) -> Face:
    """The face of a fit, perhaps with smoothed landmarks `shown` in place of its last ones."""
    shape = fit.shape if shown is None else shown
    iterations = tuple(to_points(np.array(fit.shapes)))
    box, judged = Pose.of_box(shape).box, fit.assessment
    return Face(box, to_points(shape), judged.quality, iterations, track, judged.confidences)


def largest_first(faces: Iterable[Face]) -> list[Face]:
    return sorted(faces, key=lambda face: -face.box.width)


def check_picture(image: Pixels) -> None:
    if image.dtype != np.uint8 or image.size == 0 or image.ndim < 2 or image.shape[2:] not in ((), (3,)):
        raise InputError(
            f"An array of {image.dtype} and shape {image.shape} is no picture. Pass 8-bit grey or RGB."
        )
