"""Simulated occlusions. Each is a region of the 70 x 70 registered window, filled with a material."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np

from engine.arrays import Booleans, Floats
from engine.errors import InputError
from engine.vision import scheme
from engine.vision.face import FaceImage
from engine.vision.pose import Complex, to_complex, to_points
from engine.vision.registration import SQUARE, register, transform_points, window_transform

_CHEEKS = (slice(30, 40), slice(14, 56))
# the side of the canvas for patterns and drawings, and its margin beyond the window, in pixels
_CANVAS_SIDE, _CANVAS_MARGIN = 128, 29
_FINGER = 8.25  # a finger's width, in pixels of the window

Region = Callable[[Floats, Floats], Booleans]
Material = Callable[[Floats, Floats, Floats, np.random.Generator], Floats]
"""From x, y and the face's skin colour to (n, 3) colours."""


@dataclass(frozen=True)
class Occluder:
    region: Region
    material: Material
    grain: float = 3.0

    def mask(self) -> Booleans:
        """(70, 70): the occluder, and the rim of pixels that resampling mixes with it."""
        y, x = np.indices((SQUARE.height, SQUARE.width), np.float64)
        return cv2.dilate(self.region(x, y).astype(np.uint8), np.ones((3, 3), np.uint8)) > 0

    def hides(self, face: FaceImage) -> Booleans:
        """(68,): which of the face's landmarks the occluder hides."""
        return self.region(*transform_points(face.points, window_transform(face, SQUARE)).T)

    def painted(self, face: FaceImage, random: np.random.Generator) -> FaceImage:
        rows, columns = np.ogrid[: face.image.shape[0], : face.image.shape[1]]
        x, y = (a * columns + (b * rows + c) for a, b, c in window_transform(face, SQUARE).astype(np.float32))
        inside, image = self.region(x, y), face.image.copy()
        skin = np.median(register(face, SQUARE)[_CHEEKS], axis=(0, 1)) * np.ones(3)
        colours = self.material(x[inside], y[inside], skin, random)
        colours += random.normal(0, self.grain, (len(colours), 1))
        colours = colours.mean(axis=1, keepdims=True) if np.ptp(skin) < 2 else colours
        image[inside] = (colours if image.ndim == 3 else colours[:, 0]).clip(0, 255)
        return replace(face, image=image)


def _sunglasses(x: Floats, y: Floats) -> Booleans:
    across = np.abs(x - 34.5)
    lenses = np.abs((across - 17) / 15) ** 3 + np.abs((y - 21) / 11.5) ** 3 < 1
    return lenses | ((np.abs(y - 16) < 2.5) & (across < 38))


def _scarf(x: Floats, y: Floats) -> Booleans:
    return (y > 44.5 + ((x - 34.5) / 15) ** 2) & (np.abs(x - 34.5) < 48)


def _turned(x: Floats, y: Floats, angle: float) -> tuple[Floats, Floats]:
    return np.cos(angle) * x + np.sin(angle) * y, np.cos(angle) * y - np.sin(angle) * x


def _hand(x: Floats, y: Floats, angle: float = 0.315) -> Booleans:
    along, across = _turned(x, y, angle)
    return (np.abs(across - 44.5) < 2 * _FINGER) & (
        along > 30 - 4 * np.abs(np.sin((across - 28) * np.pi / _FINGER))
    )


def _fingers(x: Floats, y: Floats, skin: Floats, random: np.random.Generator, angle: float = 0.315) -> Floats:
    gaps = np.cos((_turned(x, y, angle)[1] - 28) * np.pi / _FINGER) ** 8
    return np.outer(np.exp(0.08 * _smooth_noise(x, y, 8, random)) * (1 - 0.3 * gaps), skin)


def _dark_glass(x: Floats, y: Floats, skin: Floats, random: np.random.Generator) -> Floats:
    return np.outer(
        np.exp(0.35 * _smooth_noise(x, y, 8, random)), random.uniform(15, 40) + random.uniform(0, 12, 3)
    )


def _cloth(x: Floats, y: Floats, skin: Floats, random: np.random.Generator) -> Floats:
    folds = 0.15 * _smooth_noise(x, y, 8, random) + 0.1 * _smooth_noise(x, y, 40, random)
    return np.outer(np.exp(folds), random.uniform(25, 220, 3))


def _pleated(x: Floats, y: Floats, skin: Floats, random: np.random.Generator) -> Floats:
    """A surgical mask's material: white, blue, black or a random colour, from flat to pleated."""
    colour = random.choice(
        np.vstack([(235, 235, 235), (150, 195, 225), (30, 30, 35), random.uniform(20, 240, 3)])
    )
    pleats = np.sin((y + (x - 34.5) ** 2 * random.uniform(-0.008, 0.008)) * random.uniform(0.5, 1.1)) ** 3
    relief = random.uniform(0, 0.15) * pleats + 0.12 * _smooth_noise(x, y, 8, random) - ((x - 34.5) / 70) ** 2
    return np.outer(np.exp(relief * max(random.uniform(-0.3, 1.2), 0)), colour * random.uniform(0.7, 1.1))


def _random_material(x: Floats, y: Floats, skin: Floats, random: np.random.Generator) -> Floats:
    """Skin or a random colour, with anisotropic noise that looks like stripes, strands or folds."""
    details = np.exp(random.uniform(1, 4.5, (2, 2))).astype(int)
    shading = sum(random.uniform(0, 0.25) * _smooth_noise(x, y, detail, random) for detail in details)
    return np.outer(
        np.exp(shading), skin if random.random() < 0.3 else random.uniform(10, 220) + random.normal(0, 15, 3)
    )


def _smooth_noise(x: Floats, y: Floats, detail: int | np.ndarray, random: np.random.Generator) -> Floats:
    """Smooth noise of about unit variance."""
    knots = random.standard_normal(np.broadcast_to(detail, 2))
    field = cv2.resize(knots, (_CANVAS_SIDE, _CANVAS_SIDE), interpolation=cv2.INTER_CUBIC)
    rows, columns = ((axis + _CANVAS_MARGIN).astype(int).clip(0, _CANVAS_SIDE - 1) for axis in (y, x))
    return np.asarray(field[rows, columns], np.float64)


OCCLUDERS = {
    "sunglasses": Occluder(_sunglasses, _dark_glass),
    "scarf": Occluder(_scarf, _cloth),
    "hand": Occluder(_hand, _fingers),
    "side": Occluder(lambda x, y: x < 23, _cloth),
}
"""Fixed occluders for demonstrations and tests. Sunglasses hide a quarter of the window, others a third."""


def random_occluder(face: FaceImage, random: np.random.Generator) -> Occluder:
    """A training occluder: something over the lower face, a hand, dark glasses, or a random oval."""
    kinds = (lower_occluder, _random_hand, _random_glasses, _oval)
    return kinds[random.choice(len(kinds), p=[0.33, 0.27, 0.07, 0.33])](face, random)


def lower_occluder(face: FaceImage, random: np.random.Generator) -> Occluder:
    """A surgical mask, a scarf or a hand over the mouth."""
    if (kind := random.random()) < 0.2:
        return _random_hand(face, random, near=np.array([34.5, 56]))
    shape = to_complex(transform_points(face.points, window_transform(face, SQUARE)))
    jaw, nose, top = (
        shape[list(scheme.JAW)],
        shape[scheme.NOSE_TIP].real,
        random.uniform(25, 36 if kind > 0.35 else 48),
    )
    sides = top + random.uniform(0, 10) * (random.random() < 0.7) + random.normal(0, 1, 2)
    edge = (
        np.interp(sides, jaw[:8].imag, jaw[:8].real)[0],
        np.interp(sides, jaw[:6:-1].imag, jaw[:6:-1].real)[1],
    )
    outline = np.array([edge[0] + 1j * sides[0], *jaw[jaw.imag > sides.max()], edge[1] + 1j * sides[1]])
    outline += (outline - nose - 1j * top) * random.uniform(-0.1, 0.12)
    if kind < 0.35:
        outline = np.array([outline[0] - 6, outline[0] - 10 + 60j, outline[-1] + 10 + 60j, outline[-1] + 6])
    drawing = _Drawing()
    drawing.polygon(np.array([*outline, nose + 5 + 1j * top, nose - 5 + 1j * top]))
    for corner, ear in ((outline[0], jaw[0]), (outline[-1], jaw[-1]))[: 2 * (random.random() < 0.5)]:
        drawing.stroke(corner, ear + 4j, 1)
    return Occluder(
        drawing.covers,
        _pleated if random.random() < 0.75 else _random_material,
        max(random.uniform(-2, 3), 0),
    )


def spectacles(random: np.random.Generator) -> Occluder:
    """A dark spectacle frame without lenses, from round to square and from thin to thick."""
    width, height, rim, squareness, row = random.uniform((12.5, 8, 0.5, 2, 19), (15.5, 12.5, 1.9, 6, 23))

    def region(x: Floats, y: Floats) -> Booleans:
        across, down = np.abs(x - 34.5), np.abs(y - row)
        radius = ((np.abs(across - 17.5) / width) ** squareness + (down / height) ** squareness) ** (
            1 / squareness
        )
        arms = (np.abs(y - row + height / 3) < rim) & (radius > 1) & (across < 40)
        return arms | (np.abs(radius - 1) * height < rim)

    return Occluder(region, _dark_glass, 0)


class _Drawing:
    """A region made of strokes and polygons, whose points are x + iy in the window."""

    _FINE = 3

    def __init__(self) -> None:
        self._canvas = np.zeros((self._FINE * _CANVAS_SIDE,) * 2, np.uint8)

    def polygon(self, points: Complex) -> None:
        cv2.fillPoly(self._canvas, [self._placed(points)], 1)

    def stroke(self, start: complex, end: complex, width: float) -> None:
        cv2.polylines(
            self._canvas, [self._placed(np.array([start, end]))], False, 1, round(self._FINE * width)
        )

    def covers(self, x: Floats, y: Floats) -> Booleans:
        rows, columns = (
            ((axis + _CANVAS_MARGIN) * self._FINE).astype(int).clip(0, len(self._canvas) - 1)
            for axis in (y, x)
        )
        return self._canvas[rows, columns] > 0

    def _placed(self, points: Complex) -> np.ndarray:
        return ((to_points(points) + _CANVAS_MARGIN) * self._FINE).astype(np.int32)


def _random_hand(face: FaceImage, random: np.random.Generator, near: Floats | None = None) -> Occluder:
    """A palm and an arm, with fingers together or spread, pointing in any direction but down."""
    tip = complex(*(random.uniform((0, 15), (70, 80)) if near is None else near + random.normal(0, 6, 2)))
    angle, spread, drawing = random.uniform(-3.4, 0.3), random.uniform(0, 0.5) ** 2, _Drawing()
    along = np.exp(1j * angle)
    knuckles = tip - along * random.uniform(5, 25)
    drawing.stroke(knuckles - 12 * along, knuckles - 90 * along, 4 * _FINGER)
    for place in np.arange(4) - 1.5:
        root = knuckles + 1j * along * place * _FINGER
        reach = random.uniform(22, 34) * np.exp(1j * place * spread) * (random.random() < 0.85)
        drawing.stroke(root - 12 * along, root + along * reach, _FINGER)
    return Occluder(drawing.covers, partial(_fingers, angle=angle))


def _random_glasses(face: FaceImage, random: np.random.Generator) -> Occluder:
    width, height, drop = random.uniform((0.95, 1, -2), (1.15, 1.6, 2))
    return Occluder(
        lambda x, y: _sunglasses(34.5 + (x - 34.5) * width, 21 + (y - 21 - drop) * height), _dark_glass
    )


def _oval(face: FaceImage, random: np.random.Generator) -> Occluder:
    centre, angle = random.uniform(-5, 75, 2), random.uniform(0, np.pi)
    length, width = random.uniform((12, 5), (50, 24))

    def region(x: Floats, y: Floats) -> Booleans:
        along, across = _turned(x - centre[0], y - centre[1], angle)
        return (along / length) ** 2 + (across / width) ** 2 < 1

    return Occluder(region, _random_material)


def occluder_mask(name: str) -> Booleans:
    return _named(name).mask()


def stroke_mask(start: tuple[float, float], end: tuple[float, float], radius: int) -> Booleans:
    """(70, 70): what a round brush passes over between two points of the window."""
    mask = np.zeros((SQUARE.height, SQUARE.width), np.uint8)
    cv2.line(mask, (int(start[0]), int(start[1])), (int(end[0]), int(end[1])), 1, 2 * radius)
    return mask > 0


def occluded(face: FaceImage, name: str, seed: int = 0, *, declared: bool = False) -> FaceImage:
    """The face behind one of `OCCLUDERS`. If `declared`, the result's `hidden` holds the occluder's mask."""
    painted = _named(name).painted(face, np.random.default_rng(seed))
    return replace(painted, hidden=occluder_mask(name)) if declared else painted


def _named(name: str) -> Occluder:
    if name not in OCCLUDERS:
        raise InputError(f"There is no cover called {name!r}. Choose from: {', '.join(OCCLUDERS)}.")
    return OCCLUDERS[name]
