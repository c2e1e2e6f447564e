"""A face as numbers: its landmarks, and the logarithms of its colours once it is warped to the mean shape.

Each colour is first divided by the skin's, so that neither exposure nor tint changes the numbers.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import cv2
import numpy as np

from engine.arrays import Booleans, Floats
from engine.remembering import remembered_by_model
from engine.systems.appearance.colouring import BACKDROP, LUMA, developed, mixed, paleness
from engine.systems.canvas import Canvas
from engine.systems.pixels.values import colour_channels, is_grey
from engine.systems.vectors import VectorLayout
from engine.vision import scheme
from engine.vision.face import FaceImage
from engine.vision.pose import Complex, Pose, to_complex, to_points
from engine.vision.registration import SQUARE, antialiased, face_pose, transform_points, window_transform
from engine.vision.triangles import sources

SIDE, PUPIL_DISTANCE, _EYE_ROW = 120, 36.0, 45.0
DRAWN_SIDE = 2 * SIDE
_LEAST_OPENING = 0.12  # pupil distances between the mean shape's lips: room for teeth
_RING = np.array([(x, y) for x in range(5) for y in range(5) if {x, y} & {0, 4}]) * (SIDE + 24) / 4 - 12.5
_BLACK = 0.08  # of the skin's brightness, added before the logarithm
_SURROUND_WEIGHT, _CUE_WEIGHT = 0.4, 4.0
_FROM_LOGS = np.array([LUMA, [1, 0, 0] - LUMA, [0, 0, 1] - LUMA], np.float32)
_TO_LOGS = np.linalg.inv(_FROM_LOGS)
_GREY_TO_LOGS = np.array([[1, 0, 0]] * 3, np.float32)
# Middling skin in white light, and how its logarithms fall as it darkens: darker skin is also browner.
_SKIN, _DARKENING = np.log([194.0, 155.0, 140.0]), np.array([0.9, 1.03, 1.11], np.float32)
_LEVELS = 100.0
_LIGHTEST_TONE = 0.08


class Appearance(NamedTuple):
    shape: Floats
    """(68, 2): pixels from the mean shape."""
    cues: Floats
    """How much lighter than the skin the eyes' whites are, and the picture's lightest part."""
    shade: Floats
    tint: Floats
    """Red and blue against the shade, at half its resolution."""
    tone: Floats
    """How light the skin is. One picture cannot tell that from its exposure, so it is always missing."""


LAYOUT = VectorLayout(Appearance, (scheme.POINT_COUNT, 2), (2,), (SIDE, SIDE), (SIDE // 2, SIDE // 2, 2), ())
COLOUR = slice(2 * scheme.POINT_COUNT + 2 + SIDE**2, -1)
GREY = slice(COLOUR.start)
LENGTH = COLOUR.start + SIDE**2 // 2 + 1


class Reading(NamedTuple):
    values: Floats
    skin: Floats
    """(3,): the logarithm of the skin's colour in this picture."""
    grey: bool
    hidden: Booleans | None
    """The face's mask, warped as the face was."""


@dataclass(frozen=True, eq=False)
class Frame:
    shape: Floats
    """(68, 2): the mean shape, in pixels of the texture."""

    @classmethod
    def of(cls, faces: list[FaceImage]) -> Self:
        mean = np.mean([face_pose(face).undo(to_complex(face.points)) for face in faces], axis=0)
        mean = (mean - mean[list(scheme.MIRROR)].conj()) / 2
        upper, lower = scheme.MOUTH_OPENING
        mean[[*range(55, 63), scheme.MOUTH_CENTRE]] += (
            1j * max(_LEAST_OPENING - abs(mean[upper] - mean[lower]), 0) * np.array([1] * 8 + [0.5])
        )
        pupils = np.array([-0.5, 0.5]) * PUPIL_DISTANCE + complex((SIDE - 1) / 2, _EYE_ROW)
        return cls(to_points(Pose.between(mean[[scheme.LEFT_PUPIL, scheme.RIGHT_PUPIL]], pupils).apply(mean)))

    def read(self, face: FaceImage, hidden: Booleans | None = None, *, grey: bool = False) -> Reading:
        """`hidden` is a mask in the square window."""
        pose = Pose.between(to_complex(self.shape), to_complex(face.points))
        shape = to_points(pose.undo(to_complex(face.points)))
        corners = to_points(pose.apply(to_complex(np.vstack([shape, _RING]))))
        places = sources(self._corners, corners, self._triangles, SIDE)
        image = antialiased(face.image, 1 / pose.scale)
        warped = cv2.remap(image, places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
        texture: np.ndarray = warped.reshape(SIDE, SIDE, -1) * np.ones(3, np.float32)
        seen = np.ones((SIDE, SIDE), bool) if hidden is None else _shown(face, hidden, places)
        visible = (
            texture[seen & self._skin] if (seen & self._skin).any() else np.full((1, 3), 128, np.float32)
        )
        grey = grey or is_grey(colour_channels(visible[::7]))
        skin = np.median(visible[::3], axis=0) + 1
        logs = np.log(texture / skin + _BLACK) @ _FROM_LOGS.T
        shade = logs[..., 0]
        cues = [
            np.percentile(shade[part], share) for part, share in ((self._eyes, 90), (np.s_[::2, ::2], 98))
        ]
        weighted = logs * self._weights[..., None]
        tint: np.ndarray = cv2.resize(
            weighted[..., 1:], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA
        ) * (not grey)
        fields = Appearance(
            shape - self.shape, _CUE_WEIGHT * np.array(cues), weighted[..., 0], tint, np.zeros(())
        )
        covered = None if hidden is None else _resized(~seen, SQUARE.width)
        return Reading(LAYOUT.pack(fields), np.log(skin), grey, covered)

    def under(self, hidden: Booleans) -> Booleans:
        """The cues go with any mask, since a cover may be the lightest part."""
        pixels = _resized(hidden, SIDE)
        x, y = self.shape.round().astype(int).clip(0, SIDE - 1).T
        points, colours = np.repeat(pixels[y, x], 2), np.repeat(_resized(hidden, SIDE // 2), 2)
        return (
            LAYOUT.pack(Appearance(points * 1.0, np.ones(2), pixels * 1.0, colours * 1.0, np.zeros(()))) > 0
        )

    def logarithms(self, values: Floats, grey: bool) -> Floats:
        """(SIDE, SIDE, 3): of red, green and blue, against those of middling skin."""
        own = LAYOUT.unpack(np.ascontiguousarray(values, np.float32))
        tint = np.asarray(cv2.resize(own.tint, (SIDE, SIDE)), np.float32)
        matrix = _GREY_TO_LOGS if grey else _TO_LOGS
        return mixed(own.shade, tint, self._weights, matrix, own.tone * _darkening(grey))

    def warped(self, texture: Floats, shape: Floats) -> Floats:
        """(DRAWN_SIDE, DRAWN_SIDE, channels): a texture on the mean shape moved by `shape`."""
        source, target = (
            (np.vstack([own, _RING]).astype(np.float32) + 0.5) * (DRAWN_SIDE / SIDE) - 0.5
            for own in (self.shape, self.shape + shape)
        )
        places = sources(target, source, self._triangles, DRAWN_SIDE)
        large = cv2.resize(texture, (DRAWN_SIDE, DRAWN_SIDE), interpolation=cv2.INTER_CUBIC)
        return np.asarray(cv2.remap(large, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))

    @cached_property
    def portrait(self) -> Floats:
        """(SIDE, SIDE, 1): 1 on the head, fading to 0 around it."""
        return self._filled(self._head(1.22, 1.12), 3.5)[..., None]

    @cached_property
    def levels(self) -> Floats:
        """(SIDE, SIDE, 3): of a flat picture, for one unit of the logarithm."""
        return np.repeat(_LEVELS * self.portrait, 3, axis=2)

    @cached_property
    def mouth(self) -> Floats:
        """(SIDE, SIDE): 1 between the lips."""
        return self._filled(to_complex(self.shape[[48, 65, 64, 63, 54, 62, 61, 60]]), 0.5)

    @cached_property
    def dull(self) -> Floats:
        """(SIDE, SIDE): high on the eyes and around the face."""
        eyes = cv2.GaussianBlur(self._eyes.astype(np.float32), (0, 0), 0.7)
        return np.maximum(0.7 * eyes, 0.6 * (1 - self._filled(self._head(1.05, 0.9), 2)))

    def deviations(self, variance: Floats) -> Floats:
        return np.sqrt(LAYOUT.unpack(variance).shade.clip(0)) / self._weights

    @cached_property
    def _corners(self) -> Floats:
        return np.vstack([self.shape, _RING]).astype(np.float32)

    @cached_property
    def _triangles(self) -> np.ndarray:
        """From the rim inwards, so that the nose of a turned head lies over its cheek."""
        from scipy.spatial import Delaunay

        triangles = Delaunay(self._corners).simplices.astype(np.int64)
        distances = np.linalg.norm(
            self._corners[triangles].mean(axis=1) - self.shape[scheme.NOSE_TIP], axis=1
        )
        return triangles[np.argsort(-distances)]

    @cached_property
    def _weights(self) -> Floats:
        """Hair counts less than the face, and the background least."""
        face, head = self._filled(self._head(1.0, 0.75), 2), self.portrait[..., 0]
        return _SURROUND_WEIGHT * (0.25 + 0.75 * head) * (1 - face) + face

    @cached_property
    def _skin(self) -> Booleans:
        """Cheeks and nose, which neither a fringe nor most beards reach."""
        return (
            self._filled(
                to_complex(self.shape[[30, 35, 12, 54, 41, 48, 2]]) * 0.8 + 0.2 * complex(*self.shape[67]), 0
            )
            > 0
        )

    @cached_property
    def _eyes(self) -> Booleans:
        eyes = (
            self._filled(to_complex(self.shape[list(eye)]), 0) for eye in (scheme.LEFT_EYE, scheme.RIGHT_EYE)
        )
        return np.any(list(eyes), axis=0)

    def _head(self, width: float, crown: float) -> Complex:
        """The jaw, widened by `width`, under a half ellipse that is `crown` times as high as it is wide."""
        jaw = to_complex(self.shape[list(scheme.JAW)])
        middle, half = (jaw[0] + jaw[-1]) / 2, abs(jaw[-1] - jaw[0]) / 2
        angles = np.linspace(0, np.pi, 13)
        lower = (jaw - middle).real * width + 1j * (jaw - middle).imag * (1 + (width - 1) / 3)
        return middle + np.append(lower, half * (width * np.cos(angles) - 1j * crown * np.sin(angles)))

    @staticmethod
    def _filled(outline: Complex, softness: float) -> Floats:
        mask = np.zeros((SIDE, SIDE), np.float32)
        cv2.fillPoly(mask, [np.rint(16 * to_points(outline)).astype(np.int32)], 1.0, shift=4)
        mask = np.maximum(mask, mask[:, ::-1])
        return np.asarray(cv2.GaussianBlur(mask, (0, 0), softness), np.float32) if softness else mask


@dataclass(frozen=True, eq=False)
class Portrait(Canvas):
    """It draws a head before a plain backdrop."""

    frame: Frame
    grey: bool
    light: Floats | float = 0.0
    """The logarithm of the light's colour, against the standard."""

    @classmethod
    def lit_as(cls, frame: Frame, reading: Reading, tone: float) -> Self:
        """In the light under which skin of this tone has the colour that was read."""
        standard = cls(frame, reading.grey)
        return replace(standard, light=reading.skin - standard._skin - tone * _darkening(reading.grey))

    @property
    def standard(self) -> Self:
        return replace(self, light=0.0)

    @property
    def lighting(self) -> Floats:
        return self.frame.levels * _along_row(self.light)

    def picture(self, values: Floats) -> Floats:
        if values.ndim > 1:
            return np.array([self.picture(each) for each in values])
        values = np.ascontiguousarray(values, np.float32)
        own = LAYOUT.unpack(values)
        black = _BLACK * np.exp(own.tone * _darkening(self.grey))
        standard = not np.ndim(self.light)
        dimming = min(_LIGHTEST_TONE - float(own.tone), 0) * standard  # a Gaussian has skins lighter than any
        light = np.exp(self._skin + self.light + dimming, dtype=np.float32)
        linear, cover = np.exp(self.frame.logarithms(values, self.grey)), self.frame.portrait[..., 0]
        pale = paleness(own.shade, self.frame.mouth, self.frame.dull, not self.grey, standard)
        return self.frame.warped(developed(linear, black, light, pale, cover, standard), own.shape)

    def mean_picture(self, mean: Floats) -> Floats:
        return _mean_picture(self.frame, self.grey, mean.astype(np.float32).tobytes()).copy()

    def flat(self, values: Floats) -> Floats:
        offset = _along_row(self._skin + self.light - np.log(BACKDROP))
        return BACKDROP + (self.frame.logarithms(values, self.grey) + offset) * self.frame.levels

    def difference(self, values: Floats) -> Floats:
        if values.ndim > 1:
            return np.array([self.difference(each) for each in values])
        return self.frame.logarithms(values, self.grey) * self.frame.levels

    def spread(self, variance: Floats) -> Floats:
        return self.frame.levels[..., 0] * self.frame.deviations(variance)

    def under(self, hidden: Booleans) -> Booleans:
        return self.frame.under(hidden)

    def landmarks(self, values: Floats) -> Floats:
        return (self.frame.shape + LAYOUT.unpack(values).shape + 0.5) / SIDE

    @property
    def _skin(self) -> Floats:
        return np.full(3, LUMA @ _SKIN) if self.grey else _SKIN


@remembered_by_model
def _mean_picture(frame: Frame, grey: bool, mean: bytes) -> Floats:
    """It is the same in every frame of a video."""
    return Portrait(frame, grey).picture(np.frombuffer(mean, np.float32).copy())


def _along_row(colour: Floats | float) -> Floats:
    """(SIDE, 3), which NumPy broadcasts far faster than (3,)."""
    return np.full((SIDE, 3), colour, np.float32)


def _darkening(grey: bool) -> Floats:
    return np.ones(3, np.float32) if grey else _DARKENING


def brightness(skin: Floats) -> float:
    return float(LUMA @ skin)


def _shown(face: FaceImage, hidden: Booleans, places: Floats) -> Booleans:
    x, y = (
        np.rint(transform_points(places, window_transform(face, SQUARE)))
        .astype(int)
        .clip(0, SQUARE.width - 1)
        .T
    )
    return ~hidden[y, x].T


def _resized(mask: Booleans, side: int) -> Booleans:
    """Whatever touches the mask is under it."""
    return cv2.resize(mask.astype(np.float32), (side, side), interpolation=cv2.INTER_AREA) > 0.05
