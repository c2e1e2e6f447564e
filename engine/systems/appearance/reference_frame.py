"""A face as a vector: its landmarks, and the logarithms of its colours after warping to the mean shape.

Each colour is first divided by the skin's, and its contrast is set by the darkest features. So exposure, tint
and haze do not change the vector.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import cv2
import numpy as np

from engine.arrays import Booleans, Floats
from engine.systems.appearance.colouring import LUMA
from engine.systems.pixels.values import colour_channels, is_grey
from engine.systems.vectors import VectorLayout
from engine.vision import scheme
from engine.vision.face import FaceImage
from engine.vision.pose import Complex, Pose, to_complex, to_points
from engine.vision.registration import SQUARE, antialiased, face_pose, transform_points, window_transform
from engine.vision.triangles import sources

SIDE, PUPIL_DISTANCE, _EYE_ROW = 120, 36.0, 45.0
DRAWN_SIDE = 2 * SIDE
_MOUTH_SIDE, _MOUTH_SAMPLES = 56, 3  # pixels of the drawing, and samples along each
_LEAST_OPENING = 0.12  # pupil distances between the mean shape's lips: room for teeth
_RING = np.array([(x, y) for x in range(5) for y in range(5) if {x, y} & {0, 4}]) * (SIDE + 24) / 4 - 12.5
BLACK = 0.08  # of the skin's brightness, added before the logarithm
_SURROUND_WEIGHT, _CUE_WEIGHT, _SIDE_HAIR = 0.4, 4.0, 0.5
FROM_LOGS = np.array([LUMA, [1, 0, 0] - LUMA, [0, 0, 1] - LUMA], np.float32)
_LEVELS, _CELLS = 100.0, 40
# The darkest share of the face, after a blur that any lens would give, is brought to this share of the skin.
_DARKEST_SHARE, _DARK_BLUR, _DARK_LEVEL, _MOST_DEHAZING = 0.04, 1.5, 0.46, 4.0
_LEAST_CONTRAST_LEFT = 0.25  # the share of contrast that a mask must leave for the haze to be estimated


class Appearance(NamedTuple):
    shape: Floats
    """(68, 2): pixels from the mean shape."""
    cues: Floats
    """(2,): the lightness of the whites of the eyes, and of the lightest part, relative to the skin."""
    shade: Floats
    tint: Floats
    """Red and blue against the shade, at half its resolution."""
    tone: Floats
    """How light the skin is. It is estimated from contrasts, since brightness depends on the exposure."""


LAYOUT = VectorLayout(Appearance, (scheme.POINT_COUNT, 2), (2,), (SIDE, SIDE), (SIDE // 2, SIDE // 2, 2), ())
COLOUR = slice(2 * scheme.POINT_COUNT + 2 + SIDE**2, -1)
GREY = slice(COLOUR.start)
LENGTH = COLOUR.start + SIDE**2 // 2 + 1


class MeasuredFace(NamedTuple):
    values: Floats
    skin: Floats
    """(3,): the logarithm of the skin's colour in this picture."""
    dehazing: Floats
    """(3,): the factor by which each colour's contrast was raised."""
    grey: bool
    hidden: Booleans | None
    """The face's mask, warped as the face was."""


@dataclass(frozen=True, eq=False)
class ReferenceFrame:
    shape: Floats
    """(68, 2): the mean shape, in pixels of the texture."""
    dehazes: bool = True
    mean_shade: Floats | None = None
    """The mean face's shade, used to estimate how much of a face's contrast a mask hides."""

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

    def read(self, face: FaceImage, hidden: Booleans | None = None, *, grey: bool = False) -> MeasuredFace:
        """Warp a face to the mean shape and measure it. `hidden` is a mask in the square window."""
        pose = Pose.between(to_complex(self.shape), to_complex(face.points))
        shape = to_points(pose.undo(to_complex(face.points)))
        corners = to_points(pose.apply(to_complex(np.vstack([shape, _RING]))))
        places = sources(self._corners, corners, self._triangles, SIDE)
        image = antialiased(face.image, 1 / pose.scale)
        warped = cv2.remap(image, places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
        texture: np.ndarray = warped.reshape(SIDE, SIDE, -1) * np.ones(3, np.float32)
        visible = np.ones((SIDE, SIDE), bool) if hidden is None else _shown(face, hidden, places)
        skin_pixels = (
            texture[visible & self._skin]
            if (visible & self._skin).any()
            else np.full((1, 3), 128, np.float32)
        )
        grey = grey or is_grey(colour_channels(skin_pixels[::7]))
        skin = np.median(skin_pixels[::3], axis=0) + 1
        relative = texture / skin
        dehazing = self._dehazing(relative, visible, grey) if self.dehazes else np.ones(3, np.float32)
        logs = np.log(np.maximum(relative * dehazing + (1 - dehazing), 0) + BLACK) @ FROM_LOGS.T
        shade = logs[..., 0]
        cues = [
            np.percentile(shade[part], share) for part, share in ((self._eyes, 90), (np.s_[::2, ::2], 98))
        ]
        weighted = logs * self.weights[..., None]
        tint: np.ndarray = cv2.resize(
            weighted[..., 1:], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA
        ) * (not grey)
        fields = Appearance(
            shape - self.shape, _CUE_WEIGHT * np.array(cues), weighted[..., 0], tint, np.zeros(())
        )
        occluded = None if hidden is None else _resized(~visible, SQUARE.width)
        return MeasuredFace(LAYOUT.pack(fields), np.log(skin), dehazing, grey, occluded)

    def contrasts(self, values: Floats, grey: bool = False) -> Floats:
        """Shade and tint from the eyes to the lips, which no hair, hat or background reaches."""
        fields = LAYOUT.unpack(values)
        shade, tint = (
            cv2.resize(each, (_CELLS, _CELLS), interpolation=cv2.INTER_AREA) for each in fields[2:4]
        )
        cells = np.dstack([shade, tint * (not grey)])
        return (cells + cells[:, ::-1])[self._feature_cells].ravel()

    def under(self, hidden: Booleans) -> Booleans:
        """(LENGTH,): the values that a mask hides.

        Any mask hides the cues, since an occluder may be the lightest part of the picture.
        """
        pixels = _resized(hidden, SIDE)
        x, y = self.shape.round().astype(int).clip(0, SIDE - 1).T
        points, colours = np.repeat(pixels[y, x], 2), np.repeat(_resized(hidden, SIDE // 2), 2)
        tone = np.array(pixels[self._features].any(), float)
        return LAYOUT.pack(Appearance(points * 1.0, np.ones(2), pixels * 1.0, colours * 1.0, tone)) > 0

    def warped(self, texture: Floats, shape: Floats) -> Floats:
        """A (DRAWN_SIDE, DRAWN_SIDE, channels) texture on the mean shape, moved by `shape`."""
        source, target = (
            to_drawing(np.vstack([points, _RING])) for points in (self.shape, self.shape + shape)
        )

        def square(corner: Floats, side: int, samples: int) -> Floats:
            corners = ((target - corner + 0.5) * samples - 0.5).astype(np.float32)
            places = sources(corners, source, self._triangles, side * samples)
            fine = cv2.remap(texture, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            return np.asarray(cv2.resize(fine, (side, side), interpolation=cv2.INTER_AREA))

        drawing = square(np.zeros(2), DRAWN_SIDE, 1)
        # Closed lips squeeze the teeth into less than a pixel, which one sample would draw as a dotted line.
        corner = (target[scheme.MOUTH_CENTRE] - _MOUTH_SIDE / 2).round().clip(0, DRAWN_SIDE - _MOUTH_SIDE)
        x, y = corner.astype(int)
        drawing[y : y + _MOUTH_SIDE, x : x + _MOUTH_SIDE] = square(corner, _MOUTH_SIDE, _MOUTH_SAMPLES)
        return drawing

    @cached_property
    def portrait(self) -> Floats:
        """(SIDE, SIDE, 1): 1 on the head, fading to 0 around it."""
        return self._filled(self._head(1.22, 1.12), 3.5)[..., None]

    @cached_property
    def levels(self) -> Floats:
        """(SIDE, SIDE, 3): the grey levels per unit of the logarithm in `Portrait.flat`."""
        return np.repeat(_LEVELS * self.portrait, 3, axis=2)

    @cached_property
    def hair(self) -> Floats:
        """(LENGTH,): 1 on the crown, and less in tint and beside the face, where the wall may show."""
        face, head = self._filled(self._head(0.95, 0.55), 2), self._filled(self._head(1.2, 1.15), 2)
        height = np.interp(np.arange(SIDE), [_EYE_ROW - 10, _EYE_ROW + 15], [1, _SIDE_HAIR])
        hair = (head * (1 - face) * height[:, None]).astype(np.float32)
        return LAYOUT.pack(
            Appearance(0 * self.shape, np.zeros(2), hair, np.repeat(hair[::2, ::2] / 2, 2), np.zeros(()))
        )

    @cached_property
    def crispness(self) -> Floats:
        """(SIDE, SIDE): the sharpening gain. Positive on eyes, brows, nose and lips, negative at the rim."""
        parts = (range(15, 21), range(21, 27), scheme.LEFT_EYE, range(38, 45), range(48, 60))
        features = np.max([self._filled(to_complex(self.shape[list(part)]), 2.5) for part in parts], axis=0)
        return np.minimum(3 * features, 1.3) - 0.9 * (1 - self._filled(self._head(0.9, 0.55), 2))

    @cached_property
    def irises(self) -> Floats:
        """(SIDE, SIDE): 1 on the irises, and 0 elsewhere."""
        circle = 0.08 * PUPIL_DISTANCE * np.exp(2j * np.pi * np.arange(12) / 12)
        return self._filled(complex(*self.shape[scheme.LEFT_PUPIL]) + circle, 0.5)

    def deviations(self, variance: Floats) -> Floats:
        return np.sqrt(LAYOUT.unpack(variance).shade.clip(0)) / self.weights

    def _dehazing(self, relative: Floats, visible: Booleans, grey: bool) -> Floats:
        contrast, masked = self._contrast(relative, visible), not visible[self._features].all()
        if grey or masked:  # under a mask the darkest visible parts may be the lips, whose colour is not haze
            contrast = np.full(3, LUMA @ contrast)
        if masked and self.mean_shade is not None:
            usual = np.dstack([np.exp(self.mean_shade / self.weights, dtype=np.float32) - BLACK] * 3)
            whole, left = (self._contrast(usual, shown)[0] for shown in (visible | True, visible))
            if left < _LEAST_CONTRAST_LEFT * whole:
                return np.ones(3, np.float32)
            contrast *= whole / left
        return (1 - _DARK_LEVEL) / np.maximum(contrast, (1 - _DARK_LEVEL) / _MOST_DEHAZING)

    def _contrast(self, relative: Floats, visible: Booleans) -> Floats:
        """(3,): how far the darkest features lie below the skin."""
        if not visible.all():
            relative = np.where(visible[..., None], relative, np.float32(1))
        colours = cv2.GaussianBlur(relative, (0, 0), _DARK_BLUR)[self._features]
        count = int(_DARKEST_SHARE * len(colours))
        return 1 - colours[np.argpartition(colours @ LUMA, count)[:count]].mean(axis=0)

    @cached_property
    def _features(self) -> Booleans:
        """Eyes, nose and mouth, with the skin between them."""
        outline = cv2.convexHull(self.shape[len(scheme.JAW) :].astype(np.float32))[:, 0]
        eyes = self.shape[list(scheme.LEFT_EYE), 1].min()
        return (self._filled(to_complex(np.asarray(outline, float)), 0) > 0) & (np.arange(SIDE) >= eyes - 3)[
            :, None
        ]

    @cached_property
    def _feature_cells(self) -> Booleans:
        return ~_resized(~self._features, _CELLS) & (np.arange(_CELLS) < _CELLS // 2)

    @cached_property
    def _corners(self) -> Floats:
        return np.vstack([self.shape, _RING]).astype(np.float32)

    @cached_property
    def _triangles(self) -> np.ndarray:
        """The mesh, ordered from the rim inwards, so that a turned head's nose is drawn over its cheek."""
        from scipy.spatial import Delaunay

        triangles = Delaunay(self._corners).simplices.astype(np.int64)
        distances = np.linalg.norm(
            self._corners[triangles].mean(axis=1) - self.shape[scheme.NOSE_TIP], axis=1
        )
        return triangles[np.argsort(-distances)]

    @cached_property
    def weights(self) -> Floats:
        """(SIDE, SIDE): each pixel's weight. Hair counts less than the face, and the background least."""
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


def to_drawing(points: Floats) -> Floats:
    """From pixels of the texture to those of the drawing."""
    return (points.astype(np.float32) + 0.5) * (DRAWN_SIDE / SIDE) - 0.5


def enlarged_texture(texture: Floats) -> Floats:
    return np.asarray(cv2.resize(texture, (DRAWN_SIDE, DRAWN_SIDE), interpolation=cv2.INTER_CUBIC))


def _shown(face: FaceImage, hidden: Booleans, places: Floats) -> Booleans:
    x, y = (
        np.rint(transform_points(places, window_transform(face, SQUARE)))
        .astype(int)
        .clip(0, SQUARE.width - 1)
        .T
    )
    return ~hidden[y, x].T


def _resized(mask: Booleans, side: int) -> Booleans:
    """The mask at another size. A pixel that the mask partly overlaps counts as masked."""
    return cv2.resize(mask.astype(np.float32), (side, side), interpolation=cv2.INTER_AREA) > 0.05
