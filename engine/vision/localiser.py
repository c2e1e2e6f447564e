"""Locating faces: the detector proposes, the shape model fits, and the fit estimator accepts or rejects."""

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
"""The side of a box in pixels. A smaller face is too poor for recognition."""

_NEW_PRESENCE = 0.5
_FURTHER_PRESENCE = 0.99  # faces of lower presence are kept only if there is no confident one
# a face more occluded than this needs that presence, since any misfit can pass for occlusion
_PARTLY_HIDDEN = 0.12
# the largest error of a new face: bold print can pass for a face, but not for a well-fitted one
_NEW_ERROR = 0.12
_HOPELESS_PRESENCE = 0.02
_FURTHER_PASSES, _RESTING_MOVE = 3, 0.03  # the landmarks' mean move in a pass, in pupil distances
_FACES_ACROSS = 40  # the first search of a large photograph is for faces of at least 1/40 of its side
_MOST_REFUSALS = 24  # candidates come strongest first, so after this many in a row the rest are false too
_SMALLEST_PUPIL_DISTANCE = 6
_EYES = [*LEFT_EYE, *RIGHT_EYE]
# A face's radius in pupil distances, and the shares of a fit's eye landmarks that may lie on another face.
_FACE_RADIUS, _ONE_EYE, _BOTH_EYES = 1.2, 0.3, 0.7
_WEAKEST_SHARE = 0.025  # of the strongest candidate's score; weaker candidates are taken as noise


class Localiser:
    """Finds the faces in a picture, and fits 68 landmarks to each.

    Make one with `shipped` or `load`. It is immutable, and safe to share between threads.

    Parameters
    ----------
    detector : Detector
        Proposes candidate faces.
    shape_model : ShapeModel
        Fits the landmarks, and estimates the quality of the fit.
    method : {"regression", "search"}, default "regression"
        How the landmarks move: by cascaded regression, or by the LBP search of Keomany and Marcel.

    Raises
    ------
    InputError
        If the method is unknown.

    Examples
    --------
    >>> from engine import Localiser, read_image, sample_folder
    >>> image = read_image(sample_folder() / "s3" / "1.pgm")
    >>> (face,) = Localiser.shipped().locate(image)
    >>> face.points.shape, face.quality > 0.5
    ((68, 2), True)
    """

    def __init__(
        self, detector: Detector, shape_model: ShapeModel, method: Method = Method.REGRESSION
    ) -> None:
        if method not in tuple(Method):
            raise InputError(f"There is no landmark method {method!r}. Choose {' or '.join(Method)}.")
        self.detector, self.shape_model, self.method = detector, shape_model, Method(method)

    @classmethod
    def shipped(cls, method: Method = Method.REGRESSION) -> "Localiser":
        """The localiser with the shipped models. `method` is "regression" or "search"."""
        return cls.load(method=method)

    @classmethod
    def load(
        cls, detector: Path | None = None, shape_model: Path | None = None, method: Method = Method.REGRESSION
    ) -> "Localiser":
        """Make a localiser from model files.

        Parameters
        ----------
        detector, shape_model : Path, optional
            The model files. The shipped model is used for one that is not given.
        method : {"regression", "search"}, default "regression"
            How the landmarks move.

        Raises
        ------
        ModelError
            If a file does not hold a model of the right kind.
        """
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
        """Find the faces in a picture.

        Parameters
        ----------
        image : ndarray of uint8, shape (height, width, 3) or (height, width)
            An upright RGB or grey picture.
        smallest_face : float, optional
            The side in pixels of the smallest box to search for. By default it is 40, the least that
            is useful for recognition.
        thorough : bool, default True
            Whether to search again for faint faces if none is found, and for small faces in a large
            photograph.

        Returns
        -------
        list of Face
            Largest first, and empty if there is none. Each has a `box` (x, y, width, height), `points` of
            shape (68, 2), and a fit `quality` from 0 to 1.

        Raises
        ------
        InputError
            If `image` is not an 8-bit grey or RGB picture.
        """

        check_picture(image)
        if min(image.shape[:2]) < min(SMALLEST_FACE, max(image.shape) / _FACES_ACROSS):
            return []  # too thin to hold a face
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
        """Fit a face's landmarks again, starting from `points`.

        Parameters
        ----------
        image : ndarray of uint8, shape (height, width, 3) or (height, width)
            The RGB or grey picture.
        points : ndarray of shape (68, 2)
            The starting landmarks.
        pinned : mapping of int to (x, y), optional
            Landmarks that stay at these positions. The others follow them.

        Returns
        -------
        Face

        Raises
        ------
        InputError
            If the picture is unusable, or the landmarks are not 68 finite points.
        """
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
        """A quick fit of a face that has hardly moved. None if it moved too far, or the method has none."""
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
            if convincing and not any(overlap(pose, other) or _shares_eyes(fit, other) for other in taken):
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
        """Fit a candidate, and repeat the fit until the landmarks stop moving, in case the start was poor."""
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


def _shares_eyes(fit: Fit, other: Pose) -> bool:
    """Whether the fit's eyes lie on the `other` face.

    A neighbour's eye and a wall can pass for a half-occluded face. An unoccluded face is allowed more
    overlap, because it may be cheek to cheek with its neighbour.
    """
    assessment = fit.assessment
    whole = assessment.occluded <= _PARTLY_HIDDEN and assessment.presence >= _FURTHER_PRESENCE
    inside = np.abs(fit.shape[_EYES] - other.centre) < _FACE_RADIUS * other.scale
    confidences = assessment.confidences[_EYES]
    return bool(confidences @ inside > (_BOTH_EYES if whole else _ONE_EYE) * confidences.sum())


def promising(candidates: Sequence[Detection], clearest: float = 0.0) -> list[Detection]:
    """The candidates that are worth a fit. `clearest` is the score of a face that is already known."""
    return [each for each in candidates if each.score >= _WEAKEST_SHARE * max(candidates[0].score, clearest)]


def overlap(one: Pose, other: Pose) -> bool:
    """Whether one box's centre lies among the other face's features."""
    return abs(one.centre - other.centre) < 0.9 * max(one.scale, other.scale)


def is_face(fit: Fit, image: Pixels, presence: float) -> bool:
    """Whether the fit has at least this presence, its centre in the picture, and a usable size."""
    pose = Pose.of_box(fit.shape)
    inside = 0 <= pose.centre.real < image.shape[1] and 0 <= pose.centre.imag < image.shape[0]
    return fit.assessment.presence >= presence and inside and pose.scale >= _SMALLEST_PUPIL_DISTANCE


def as_face(fit: Fit, shown: Complex | None = None, track: int | None = None) -> Face:
    """The face of a fit, perhaps with smoothed landmarks `shown` in place of its last ones."""
    shape = fit.shape if shown is None else shown
    iterations = tuple(to_points(np.array(fit.shapes)))
    box, assessment = Pose.of_box(shape).box, fit.assessment
    return Face(box, to_points(shape), assessment.quality, iterations, track, assessment.confidences)


def largest_first(faces: Iterable[Face]) -> list[Face]:
    return sorted(faces, key=lambda face: -face.box.width)


def check_picture(image: Pixels) -> None:
    if image.dtype != np.uint8 or image.size == 0 or image.ndim < 2 or image.shape[2:] not in ((), (3,)):
        raise InputError(
            f"An array of {image.dtype} and shape {image.shape} is not a picture. Pass 8-bit grey or RGB."
        )
