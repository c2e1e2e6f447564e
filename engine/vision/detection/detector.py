"""The face detector: census cascades, scanned over positions, scales and tilts."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np

from engine.arrays import Floats, Pixels
from engine.errors import ModelError
from engine.files.locations import shipped_model
from engine.files.model_file import Arrays, ModelFile, read_model
from engine.vision.detection import census
from engine.vision.detection.census import WINDOW, Cascade
from engine.vision.face import Box
from engine.vision.pose import BOX_EYES, BOX_SIDE, Pose, to_complex, to_points
from engine.vision.registration import to_grey

SCALE_STEP = 1.19
STRIDE = 2
UPRIGHT = (0.0,)
TILTS = (0.0, -0.56, 0.56)
"""In radians. The cascade itself bears about 0.3 either way."""

_PREFIXES = ("", "masked.")
_CASCADE_WEIGHTS = (1.0, 0.3)  # half a face says less, about where a face is too
_MARGIN = 5  # pixels of repeated edge around each level, for faces that the frame cuts
_MOST_ELONGATED, _SHORTEST_PIECE = 4, 256


@dataclass(frozen=True)
class Detection:
    pose: Pose
    score: float
    """The summed margins of the merged windows above the last threshold."""

    @property
    def box(self) -> Box:
        return self.pose.box

    @property
    def eyes(self) -> Floats:
        """(2, 2): where the box implies that the left and the right eye are."""
        return to_points(self.pose.apply(BOX_EYES))


class Detector:
    """Immutable, and safe to share between threads."""

    def __init__(self, file: ModelFile) -> None:
        self.file = file
        stored = [prefix for prefix in _PREFIXES if not prefix or f"{prefix}tables" in file.arrays]
        self.cascades = [_read_cascade(file, prefix) for prefix in stored]
        """One for open faces, and perhaps one for faces whose lower half is hidden."""

    @staticmethod
    @cache
    def shipped() -> "Detector":
        return Detector(read_model(shipped_model("detector"), "detector"))

    def cut_short(self) -> "Detector":
        """The first half of each cascade, which lets many more windows through."""
        halves = []
        for sites, tables, thresholds in self.cascades:
            groups = (len(thresholds) + 1) // 2
            halves.append(
                Cascade(sites[: groups * census.GROUP], tables[: groups * census.GROUP], thresholds[:groups])
            )
        return Detector(replace(self.file, arrays=cascade_arrays(halves)))

    def for_open_faces(self) -> "Detector":
        """Quicker, and blind to most masked faces."""
        return Detector(replace(self.file, arrays=cascade_arrays(self.cascades[:1])))

    def detect(
        self, image: Pixels, smallest_face: float = 60, tilts: Sequence[float] = TILTS, stride: int = STRIDE
    ) -> list[Detection]:
        """Candidate faces, strongest first. The cascade is lenient: `Localiser` weeds out the false ones."""
        base, to_image = _reduced(image, WINDOW / max(smallest_face, WINDOW / 2))
        windows = []
        for turned, to_base in (view for tilt in tilts for view in _tilted_views(base, tilt)):
            for level, step in pyramid(turned):
                codes = census.census(level)
                for cascade, weight in zip(self.cascades, _CASCADE_WEIGHTS, strict=False):
                    if not len(hits := census.scan_codes(codes, cascade, stride).astype(np.float64)):
                        continue
                    centres = (
                        (to_complex(hits[:, :2]) + (1 + 1j) * (WINDOW / 2 - _MARGIN)) * step - 0.5 - 0.5j
                    )
                    factor = to_image.factor * to_base.factor * step * WINDOW / BOX_SIDE
                    margins = weight * (hits[:, 2] - cascade.thresholds[-1] + 1e-3)
                    centres = to_image.apply(to_base.apply(centres))
                    windows.append(np.stack([np.full(len(hits), factor), centres, margins], axis=1))
        return _merged(np.concatenate(windows)) if windows else []

    def eyes_near(self, image: Pixels, points: Floats) -> Floats | None:
        """The detector's own eye positions for the face that has these landmarks, if it finds that face."""
        face = Pose.of_box(to_complex(points))
        found = self.detect(image, 0.65 * face.box.width, UPRIGHT)
        return next((one.eyes for one in found if same_face(one.pose, face)), None)


def same_face(one: Pose, other: Pose) -> bool:
    ratio = one.scale / other.scale
    return abs(one.centre - other.centre) < 0.7 * min(one.scale, other.scale) and 1 / 1.6 < ratio < 1.6


def pyramid(image: Pixels) -> Iterator[tuple[Pixels, float]]:
    """Ever smaller copies with a margin, each with the size of its pixels in those of `image`."""
    level: np.ndarray = image
    step = 1.0
    while min(level.shape) + 2 * _MARGIN >= WINDOW:
        padded = cv2.copyMakeBorder(level, _MARGIN, _MARGIN, _MARGIN, _MARGIN, cv2.BORDER_REPLICATE)
        yield np.asarray(padded, np.uint8), step
        level = cv2.resize(level, None, fx=1 / SCALE_STEP, fy=1 / SCALE_STEP)
        step *= SCALE_STEP


def _reduced(image: Pixels, factor: float) -> tuple[Pixels, Pose]:
    """The grey picture at `factor` times its size, and the way back. Halving first is the fast way."""
    grey: np.ndarray = to_grey(image)
    if min(grey.shape) * factor < 2:
        return np.zeros((1, 1), np.uint8), Pose(1, 0)
    remaining = factor
    while remaining < 0.7:
        grey, remaining = cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), 2 * remaining
    reduced = cv2.resize(grey, None, fx=remaining, fy=remaining)
    return np.asarray(reduced, np.uint8), Pose(1 / factor, (1 + 1j) * (0.5 / factor - 0.5))


def _tilted_views(image: Pixels, tilt: float) -> Iterator[tuple[Pixels, Pose]]:
    """A turned strip would fill a square of its length, so it is turned in pieces that share any face."""
    overlap, length = sorted(image.shape)
    step = max(_MOST_ELONGATED * overlap, _SHORTEST_PIECE) if tilt else length
    for start in range(0, max(length - overlap, 1), step):
        wide, part = image.shape[1] == length, slice(start, start + step + overlap)
        turned, back = _turned(image[:, part] if wide else image[part], tilt)
        yield turned, Pose(back.factor, back.centre + (start if wide else 1j * start))


def _turned(image: Pixels, tilt: float) -> tuple[Pixels, Pose]:
    """The whole picture, turned so that a face with this tilt is upright, and the way back."""
    if tilt == 0:
        return image, Pose(1, 0)
    height, width = image.shape
    turn = complex(math.cos(tilt), math.sin(tilt))
    cosine, sine = abs(turn.real), abs(turn.imag)
    size = math.ceil(width * cosine + height * sine), math.ceil(width * sine + height * cosine)
    back = Pose(turn, (complex(width - 1, height - 1) - turn * complex(size[0] - 1, size[1] - 1)) / 2)
    turned = cv2.warpAffine(image, back.matrix(), size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    return np.asarray(turned, np.uint8), back


def _merged(windows: np.ndarray) -> list[Detection]:
    """Average rows of (factor, centre, margin) around the strongest one, again and again."""
    windows = windows[np.argsort(-windows[:, 2].real, kind="stable")]
    detections = []
    while len(windows):
        factors, centres, margins = windows[:, 0], windows[:, 1], windows[:, 2].real
        ratios = np.abs(factors / factors[0])
        near = (np.abs(centres - centres[0]) < 0.55 * abs(factors[0])) & (ratios > 1 / 1.5) & (ratios < 1.5)
        weights = margins[near] / margins[near].sum()
        pose = Pose(complex(np.exp(weights @ np.log(factors[near]))), complex(weights @ centres[near]))
        detections.append(Detection(pose, float(margins[near].sum())))
        windows = windows[~near]
    return sorted(detections, key=lambda detection: -detection.score)


def cascade_arrays(cascades: Sequence[Cascade]) -> Arrays:
    """The arrays of a model file. Tables are trained in half precision, so nothing is lost."""
    types = {"sites": np.uint8, "tables": np.float16, "thresholds": np.float32}
    return {
        prefix + name: array.astype(types[name])
        for prefix, cascade in zip(_PREFIXES, cascades, strict=False)
        for name, array in cascade._asdict().items()
    }


def _read_cascade(file: ModelFile, prefix: str) -> Cascade:
    """Check everything that the scan takes on trust."""
    sites, tables, thresholds = (file.arrays.get(prefix + name, np.empty(0)) for name in Cascade._fields)
    count = census.GROUP * thresholds.size
    if not (
        count
        and (sites.shape, tables.shape, thresholds.ndim) == ((count, 3), (count, census.CODES), 1)
        and set(map(tuple, sites.tolist())) <= set(map(tuple, census.all_sites().tolist()))
        and np.isfinite(thresholds).all()
        and np.isfinite(tables).all()
    ):
        raise ModelError(f"This {file.kind} model holds no usable face detector. Choose or train another.")
    return Cascade(
        sites.astype(np.int64), tables.astype(np.float32, order="C"), thresholds.astype(np.float32)
    )
