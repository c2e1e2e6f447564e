"""The face detector: a fast screen proposes positions, scales and tilts, and census cascades check them."""

import cmath
import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np

from engine.arrays import Floats, Integers, Pixels
from engine.errors import ModelError
from engine.files.locations import shipped_model
from engine.files.model_file import Arrays, ModelFile, read_model
from engine.kernels import kernel
from engine.parallel import map_on_cores
from engine.vision.detection import census, pyramid, screen
from engine.vision.detection.cascade import Cascade
from engine.vision.detection.cells import REACH, TILTS, SearchCells
from engine.vision.detection.census import WINDOW
from engine.vision.detection.pyramid import OCTAVE, SCALE_STEP
from engine.vision.face import Box
from engine.vision.pose import BOX_EYES, BOX_SIDE, Complex, Pose, to_complex, to_points
from engine.vision.registration import to_grey

STRIDE = 2
MARGIN = 5
"""The pixels by which a window may reach beyond the picture, for faces that the frame cuts."""
UPRIGHT = (0.0,)

_PREFIXES = ("", "masked.")
_SCREEN_PREFIXES = dict(zip(TILTS, ("screen.upright.", "screen.left.", "screen.right."), strict=True))
# the masked cascade sees half a face, so it is less sure of presence and position
_CASCADE_WEIGHTS = (1.0, 0.3)
_SCREEN_MARGIN = 4
# lowers the screen's thresholds in a lenient search, so that faint faces reach the cascades
_SCREEN_SLACK = 0.4
_CELLS_AT_ONCE = 128  # their codes stay in the processor's cache
_PIXELS_FOR_THREADS = 300_000  # for a smaller picture, starting threads takes longer than the search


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
    """Finds candidate faces in a picture. Immutable, and safe to share between threads."""

    def __init__(self, file: ModelFile) -> None:
        self.file, arrays = file, file.arrays
        try:
            self.cascades = [
                Cascade.read(arrays, prefix, census.LAYOUT)
                for prefix in _PREFIXES
                if not prefix or f"{prefix}tables" in arrays
            ]
            """One cascade for unoccluded faces, and optionally one for faces whose lower half is hidden."""
            self.screens = {
                tilt: Cascade.read(arrays, prefix, screen.LAYOUT)
                for tilt, prefix in _SCREEN_PREFIXES.items()
                if f"{prefix}tables" in arrays
            }
            """The screen for each tilt. Without screens, the census cascades check every window."""
        except (KeyError, ValueError) as error:
            raise ModelError(
                f"This {file.kind} model holds no usable face detector. Choose or train another."
            ) from error

    @staticmethod
    @cache
    def shipped() -> "Detector":
        return Detector(read_model(shipped_model("detector"), "detector"))

    @cached_property
    def lenient(self) -> "Detector":
        """A detector with only the first half of each cascade, which accepts many more windows."""
        other = copy.copy(self)
        other.cascades = [each.first_half() for each in self.cascades]
        other.screens = {tilt: each.first_half(_SCREEN_SLACK) for tilt, each in self.screens.items()}
        return other

    @property
    def for_open_faces(self) -> "Detector":
        """A detector without the masked cascade. It is faster, and misses most masked faces."""
        other = copy.copy(self)
        other.cascades = self.cascades[:1]
        return other

    def detect(
        self,
        image: Pixels,
        smallest_face: float = 60,
        tilts: Sequence[float] = TILTS,
        stride: int = STRIDE,
        largest_face: float = math.inf,
    ) -> list[Detection]:
        """Candidate faces, strongest first. They include false alarms, which `Localiser` rejects."""
        factor = WINDOW / max(smallest_face, WINDOW / 2)
        if min(image.shape[:2]) * factor < WINDOW - 2 * MARGIN:
            return []
        base = pyramid.reduced(to_grey(image), factor)
        levels = list(pyramid.levels(base, screen.WINDOW - 2 * _SCREEN_MARGIN))
        count = sum(smallest_face * SCALE_STEP ** (n - 1) < largest_face for n in range(len(levels) - OCTAVE))
        if count == 0:
            return []
        map_over = map if base.size < _PIXELS_FOR_THREADS else map_on_cores
        hits = map_over(partial(self._screened, tilts=tilts), levels[OCTAVE : OCTAVE + count])
        batches = _cells_of([*hits], tilts).batches(_CELLS_AT_ONCE)
        padded = [pyramid.with_margin(level, REACH) for level in levels[:count]]
        checked = [*map_over(partial(self._checked, padded, stride=stride), batches)]
        if not checked:
            return []
        numbers, turns, centres, margins = map(np.concatenate, zip(*checked, strict=True))
        steps = SCALE_STEP**numbers / factor
        centres, (height, width) = (centres + 0.5 + 0.5j) * steps, image.shape[:2]
        from_edge = np.min([centres.real, centres.imag, width - centres.real, height - centres.imag], axis=0)
        inside = from_edge > (WINDOW / 2 - MARGIN - 1) * steps
        return _merged(
            (turns * steps * WINDOW / BOX_SIDE)[inside], centres[inside] - 0.5 - 0.5j, margins[inside]
        )

    def _screened(self, level: Pixels, tilts: Sequence[float]) -> tuple[int, list[Integers]]:
        """The width of the level with its margin, and for each tilt the windows in it that may be faces."""
        padded = pyramid.with_margin(level, _SCREEN_MARGIN)
        if not self.screens.keys() >= set(tilts):
            return padded.shape[1], [screen.LAYOUT.corners(padded.shape, STRIDE)] * len(tilts)
        return padded.shape[1], [
            hits for hits, _ in screen.scan(padded, [self.screens[tilt] for tilt in tilts])
        ]

    def _checked(
        self, levels: Sequence[Pixels], cells: SearchCells, stride: int
    ) -> tuple[Integers, Complex, Complex, Floats]:
        """The levels, turns, centres and margins of the cells' windows that pass a census cascade."""
        planes, windows = census.codes(cells.tiles(levels)), cells.corners(stride)
        corners, margins = [], []
        for cascade, weight in zip(self.cascades, _CASCADE_WEIGHTS, strict=False):
            passed, scores = census.scan(planes, cascade, windows)
            corners.append(passed)
            margins.append(weight * (scores - float(cascade.thresholds[-1]) + 1e-3))
        return *cells.windows(np.concatenate(corners)), np.concatenate(margins)

    def eyes_near(self, image: Pixels, points: Floats) -> Floats | None:
        """The detector's own eye positions for the face that has these landmarks, if it finds that face."""
        face = Pose.of_box(to_complex(points))
        found = self.detect(image, 0.65 * face.box.width, UPRIGHT)
        return next((one.eyes for one in found if same_face(one.pose, face)), None)


def same_face(one: Pose, other: Pose) -> bool:
    ratio = one.scale / other.scale
    return abs(one.centre - other.centre) < 0.7 * min(one.scale, other.scale) and 1 / 1.6 < ratio < 1.6


def detector_arrays(cascades: Sequence[Cascade], screens: Sequence[Cascade]) -> Arrays:
    """The arrays of a model file, from a screen for each of `TILTS`."""
    parts = zip([*_PREFIXES, *_SCREEN_PREFIXES.values()], [*cascades, *screens], strict=True)
    return {name: array for prefix, cascade in parts for name, array in cascade.arrays(prefix).items()}


def _cells_of(screened: Sequence[tuple[int, Sequence[Integers]]], tilts: Sequence[float]) -> SearchCells:
    """The cells to check for the screen's hits. They lie one octave finer than the screened levels."""
    hits = [corners for _, by_tilt in screened for corners in by_tilt]
    levels, searched = np.divmod(np.repeat(np.arange(len(hits)), [*map(len, hits)]), len(tilts))
    top, left = np.divmod(np.concatenate(hits), np.array([width for width, _ in screened])[levels])
    centres = (left + 1j * top + (1 + 1j) * (screen.WINDOW / 2 - _SCREEN_MARGIN)) * SCALE_STEP**OCTAVE
    return SearchCells.around(levels, np.array([*map(TILTS.index, tilts)])[searched], centres - 0.5 - 0.5j)


def _merged(factors: Complex, centres: Complex, margins: Floats) -> list[Detection]:
    """Merge overlapping windows into detections, by their mean weighted by their margins."""
    order = np.argsort(-margins, kind="stable")
    factors, centres, margins = factors[order], centres[order], margins[order]
    groups = np.full(len(factors), -1)
    _group(np.abs(factors), centres.real.copy(), centres.imag.copy(), groups)
    sums = np.zeros((groups.max(initial=-1) + 1, 3), complex)
    np.add.at(sums, groups, np.transpose([np.log(factors) * margins, centres * margins, margins]))
    detections = [
        Detection(Pose(cmath.exp(log_factor / total), centre / total), total.real)
        for log_factor, centre, total in sums.tolist()
    ]
    return sorted(detections, key=lambda detection: -detection.score)


@kernel
def _group(scales: Floats, xs: Floats, ys: Floats, groups: Integers) -> None:
    """Greedy grouping: the strongest ungrouped window collects those of similar position and size."""
    count = 0
    for first in range(len(groups)):
        if groups[first] >= 0:
            continue
        scale, x, y = scales[first], xs[first], ys[first]
        for i in range(len(groups)):
            near = (xs[i] - x) * (xs[i] - x) + (ys[i] - y) * (ys[i] - y) < 0.55 * 0.55 * scale * scale
            if near & (scales[i] > scale / 1.5) & (scales[i] < scale * 1.5) & (groups[i] < 0):
                groups[i] = count
        count += 1
