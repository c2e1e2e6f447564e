"""Training one cascade: GentleBoost on look-up tables, with ever harder negatives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from engine.arrays import Floats, Integers, Pixels
from engine.kernels import kernel
from engine.progress import Progress, ProgressStep
from engine.vision.augmentation.annotated import Example
from engine.vision.augmentation.backgrounds import Backgrounds
from engine.vision.augmentation.camera import recorded
from engine.vision.detection import census, pyramid, screen
from engine.vision.detection.cascade import BYTE_UNIT, GROUP, Cascade, Layout, rounded_to_bytes
from engine.vision.detection.detector import MARGIN, STRIDE
from engine.vision.detection.settings import DetectorSettings
from engine.vision.patches import FacePatches
from engine.vision.pose import BOX_SIDE, Pose

_RESOLUTION = census.WINDOW / BOX_SIDE
_HITS_PER_LEVEL = 60  # so that no single picture supplies most of a round's negatives
_FEWEST_NEGATIVES = 50


@dataclass(frozen=True)
class CascadeKind:
    layout: Layout
    resolution: float
    """Pixels to a pupil distance."""
    codes: Callable[[Pixels], Integers]
    scan: Callable[[Pixels, Cascade], tuple[Integers, Floats]]
    """The corners and scores of a picture's windows that pass."""
    rounded: Callable[[Floats], Floats]
    """A table, as it is stored and scanned."""


def _scan_census(level: Pixels, cascade: Cascade) -> tuple[Integers, Floats]:
    corners = census.LAYOUT.corners(level.shape, STRIDE if len(cascade.tables) < 64 else 1)
    return census.scan(census.codes(level), cascade, corners)


def _scan_screen(level: Pixels, cascade: Cascade) -> tuple[Integers, Floats]:
    [(corners, scores)] = screen.scan(level, [cascade])
    return corners, scores * BYTE_UNIT


CENSUS = CascadeKind(
    census.LAYOUT, _RESOLUTION, census.codes, _scan_census, lambda table: table.astype(np.float16)
)
SCREEN = CascadeKind(screen.LAYOUT, _RESOLUTION / 2, screen.codes, _scan_screen, rounded_to_bytes)


@dataclass
class _Windows:
    """The training windows that the cascade so far accepts."""

    codes: Integers
    """(sites, windows): each window's code at every site."""
    scores: Floats

    @classmethod
    def of(cls, kind: CascadeKind, pixels: Sequence[Pixels], scores: Floats | None = None) -> "_Windows":
        side, (plane, row, column) = kind.layout.window, kind.layout.all_sites().T
        codes = np.empty((len(plane), len(pixels)), np.uint16)
        for start in range(0, len(pixels), 512):
            planes = kind.codes(np.concatenate(pixels[start : start + 512]))
            codes[:, start : start + 512] = planes.reshape(len(planes), -1, side, side)[plane, :, row, column]
        return cls(codes, np.zeros(len(pixels), np.float32) if scores is None else scores)

    def keep(self, wanted: np.ndarray) -> None:
        self.codes, self.scores = np.compress(wanted, self.codes, axis=1), self.scores[wanted]


class Booster:
    """Trains one cascade to accept the faces of `scenes` when they are rotated by about `tilt` radians."""

    def __init__(
        self,
        kind: CascadeKind,
        scenes: Sequence[Example],
        backgrounds: Backgrounds,
        settings: DetectorSettings,
        random: np.random.Generator,
        progress: Progress,
        tilt: float = 0.0,
    ) -> None:
        self._kind, self._tilt, self._all_sites = kind, tilt, kind.layout.all_sites()
        self._scenes, self._backgrounds = scenes, backgrounds
        self._settings, self._random, self._progress = settings, random, progress
        people = sorted({scene.person for scene in scenes})
        held_out = set(random.permutation(people)[: len(people) // 8].tolist())
        self._faces = self._face_windows([scene for scene in scenes if scene.person not in held_out])
        self._validation = self._face_windows(
            [scene for scene in scenes if scene.person in held_out] or scenes
        )
        self._validation_count = len(self._validation.scores)
        self._negatives = _Windows.of(kind, [])
        self._sites: list[int] = []
        self._tables: list[Floats] = []
        self._thresholds: list[float] = []

    @property
    def kept_share(self) -> float:
        return float(np.isfinite(self._validation.scores).mean())

    def cascade(self) -> Cascade:
        tables = np.array(self._tables, np.float32).reshape(-1, self._kind.layout.codes)
        return Cascade(self._all_sites[self._sites], tables, np.array(self._thresholds, np.float32))

    def run(self, searches: int) -> None:
        groups = self._settings.tables // GROUP
        while (done := len(self._thresholds)) < groups:
            self._add_negatives(searches)
            if done and len(self._negatives.scores) < _FEWEST_NEGATIVES:
                return
            for _ in range(min(max(done // 2, 1), 16, groups - done)):
                self._report_progress()
                for _ in range(GROUP):
                    self._add_table()
                self._add_threshold(groups)
            self._faces.keep(np.isfinite(self._faces.scores))
            self._negatives.keep(np.isfinite(self._negatives.scores))

    def _report_progress(self) -> None:
        self._progress(ProgressStep("Boosting", len(self._tables), self._settings.tables))

    def _face_windows(self, scenes: Sequence[Example]) -> _Windows:
        """Positive windows, each misaligned by as much as the nearest window of a scan can be."""
        windows, slack = [], 0.55 * STRIDE / _RESOLUTION
        # Scenes that are much more occluded than is usual for this cascade are left out.
        most_hidden = 0.35 + np.median([scene.occluded for scene in scenes])
        for done, scene in enumerate(scenes):
            if done % 100 == 0:
                self._progress(ProgressStep("Cutting windows", done, len(scenes)))
            pose = Pose.of_box(scene.shape)
            patches = FacePatches(scene.image, pose)
            for _ in range(self._settings.windows_per_scene if scene.occluded < most_hidden else 0):
                across, down, zoom, turn, flip = self._random.uniform(-1, 1, 5)
                turn = 0.3 * turn - (-self._tilt if flip < 0 else self._tilt)
                moved = pose.moved(slack * complex(across, down), pyramid.SCALE_STEP ** (0.6 * zoom), turn)
                window = self._window(patches, moved)
                windows.append(window[:, ::-1] if flip < 0 else window)
        return _Windows.of(self._kind, windows)

    def _window(self, patches: FacePatches, pose: Pose) -> Pixels:
        """Cut a window, blurred at random between a pyramid's sharp first level and its softer later ones."""
        side, blur = self._kind.layout.window, self._random.uniform(0.2, 1.2)
        view = cv2.GaussianBlur(patches.view(pose, 2 * self._kind.resolution, 2 * side), (5, 5), blur)
        return (cv2.resize(view, (side, side), interpolation=cv2.INTER_AREA) + 0.5).astype(np.uint8)

    def _add_negatives(self, searches: int) -> None:
        """Search new pictures for windows that the cascade still takes for faces."""
        cascade, wanted = self.cascade(), len(self._faces.scores) // 2 - len(self._negatives.scores)
        windows: list[Pixels] = []
        scores, side = [], self._kind.layout.window
        for search in range(searches):
            if len(windows) >= wanted:
                break
            if search % 20 == 0:
                self._report_progress()
            for level in pyramid.levels(self._picture_without_a_face(), side - 2 * MARGIN):
                padded = pyramid.with_margin(level, MARGIN)
                corners, sums = self._kind.scan(padded, cascade)
                for hit in self._random.permutation(len(corners))[:_HITS_PER_LEVEL]:
                    top, left = divmod(int(corners[hit]), padded.shape[1])
                    windows.append(padded[top : top + side, left : left + side].copy())
                    scores.append(sums[hit])
        found = _Windows.of(self._kind, windows, np.array(scores, np.float32))
        self._negatives = _Windows(
            np.hstack([self._negatives.codes, found.codes]), np.hstack([self._negatives.scores, found.scores])
        )

    def _picture_without_a_face(self) -> Pixels:
        random = self._random
        if random.random() < 0.15:  # parts of a face, too large for all of it to fit a window
            scene = self._scenes[int(random.integers(len(self._scenes)))]
            pose = Pose.of_box(scene.shape).moved(turn=random.normal(0, 0.3))
            view = (
                FacePatches(scene.image, pose).view(pose, 4 * _RESOLUTION, 6 * census.WINDOW).astype(np.uint8)
            )
            return np.ascontiguousarray(
                view[:, : view.shape[1] // 2] if random.random() < 0.5 else view[::-1]
            )
        view = recorded(self._backgrounds.view(random, 448, (0.7, 2.0)), random)
        return np.asarray(cv2.resize(view, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), np.uint8)

    def _add_table(self) -> None:
        # every window passes through the first tables, so more sites are tried for them
        tries = self._settings.candidates * (4 if len(self._tables) < 32 else 1)
        candidates = self._random.permutation(len(self._all_sites))[:tries]
        codes = self._kind.layout.codes
        faces, negatives = (
            _weigh_codes(windows.codes, candidates, _weights(windows.scores, sign), codes)
            for windows, sign in ((self._faces, 1), (self._negatives, -1))
        )
        tables = (faces - negatives) / (faces + negatives + 0.15 / codes + 4 / len(self._faces.scores))
        best = int((tables * (faces - negatives)).sum(axis=1).argmax())
        rate = max(self._settings.learning_rate, 1 - len(self._tables) / 48)
        table = self._kind.rounded(rate * tables[best]).astype(np.float32)
        self._sites.append(int(candidates[best]))
        self._tables.append(table)
        for windows in (self._faces, self._validation, self._negatives):
            windows.scores += table[windows.codes[candidates[best]]]

    def _add_threshold(self, groups: int) -> None:
        """Add a rejection threshold. Most of the miss rate is spent early, where it saves the most time.

        A rejected window's score becomes -inf.
        """
        spent = self._settings.miss_rate * ((len(self._thresholds) + 1) / groups) ** 0.35
        ranked = np.sort(self._validation.scores)
        rank = max(int(spent * self._validation_count), int(np.isinf(ranked).sum()))
        threshold = min(float(ranked[rank]), float(np.median(self._faces.scores))) - 1e-3
        self._thresholds.append(threshold)
        for windows in (self._faces, self._validation, self._negatives):
            windows.scores[windows.scores < threshold] = -np.inf


def _weights(scores: Floats, sign: int) -> Floats:
    """exp(-sign * score), summing to 1, and capped so that a few hopeless windows cannot take over."""
    alive = np.isfinite(scores)
    if not alive.any():
        return np.zeros_like(scores)
    losses = np.where(alive, -sign * scores, -np.inf)
    ceiling = np.quantile(losses[alive][:: max(alive.sum() // 4000, 1)], 0.99)
    weights = np.exp(np.minimum(losses - ceiling, 0), dtype=np.float32)
    return weights / weights.sum()


@kernel
def _weigh_codes(codes: Integers, candidates: Integers, weights: Floats, count: int) -> Floats:
    """(candidates, count): the total weight of the windows that have each code at each site."""
    totals = np.zeros((len(candidates), count), np.float32)
    for index in range(len(candidates)):
        site_codes, total = codes[candidates[index]], totals[index]
        for window in range(len(weights)):
            total[site_codes[window]] += weights[window]
    return totals
