"""Augmentations of an upright training crop, such as glasses or an open mouth. The landmarks move too."""

from dataclasses import replace

import cv2
import numpy as np

from engine.arrays import Floats
from engine.vision import scheme
from engine.vision.augmentation.annotated import CROP_POSE, CROP_SIDE, Example
from engine.vision.pose import Complex, Pose, to_points

_UNIT = CROP_POSE.scale
_FIELD_STEP = 6
_FIELD_AXIS = (np.arange(CROP_SIDE // _FIELD_STEP) + 0.5) * _FIELD_STEP - 0.5
_AXIS = np.arange(CROP_SIDE, dtype=np.float32)
_COLUMNS, _ROWS = np.meshgrid(_AXIS, _AXIS)
_LOWER_LIP_TOP = [48, 60, 61, 62, 54]
_BELOW_THE_LIP_LINE = [55, 56, 57, 58, 59, 60, 61, 62]


def outline(points: Complex) -> list[np.ndarray]:
    """A contour for OpenCV's drawing functions with `shift=4`."""
    return [np.rint(to_points(points) * 16).astype(np.int32)]


def oval(centre: complex, width: float, height: float, roundness: float = 1.0) -> Complex:
    """Points on a superellipse with these half axes. A `roundness` below 1 squares it."""
    circle = np.exp(2j * np.pi * np.arange(24) / 24)
    across, down = (np.sign(part) * np.abs(part) ** roundness for part in (circle.real, circle.imag))
    return centre + width * across + 1j * height * down


def with_glasses(face: Example, random: np.random.Generator) -> Example:
    drawn, shape = face.image.copy(), face.shape
    eyes = np.array([shape[list(eye)].mean() for eye in (scheme.LEFT_EYE, scheme.RIGHT_EYE)])
    eyes += _UNIT * complex(random.normal(0, 0.03), random.uniform(-0.02, 0.14))
    width = abs(eyes[1] - eyes[0]) * random.uniform(0.34, 0.46)
    height, roundness = _UNIT * random.uniform(0.2, 0.38), random.uniform(0.5, 1)
    shade = int(random.integers(0, 60) if random.random() < 0.75 else random.integers(60, 256))
    thickness, tinted = int(random.integers(1, 4)), random.random() < 0.12
    for eye, side, temple in ((eyes[0], -1, shape[0]), (eyes[1], 1, shape[14])):
        lens = outline(oval(eye, width, height, roundness))
        if tinted:
            cv2.fillPoly(drawn, lens, shade // 3, cv2.LINE_AA, 4)
        cv2.polylines(drawn, lens, True, shade, thickness, cv2.LINE_AA, 4)
        arm = np.array([eye + side * width - 0.4j * height, temple - 0.1j * _UNIT])
        bridge = np.array([eye - side * width - 0.3j * height, eyes.mean() - 0.45j * height])
        cv2.polylines(drawn, outline(arm) + outline(bridge), False, shade, thickness, cv2.LINE_AA, 4)
        if random.random() < 0.4:
            glare = oval(eye + _UNIT * complex(*random.normal(0, 0.13, 2)), *random.uniform(1, 8, 2))
            cv2.fillPoly(drawn, outline(glare), int(random.integers(180, 256)), cv2.LINE_AA, 4)
    opacity = random.uniform(0.5, 0.95)
    return replace(
        face, image=np.asarray(cv2.addWeighted(drawn, opacity, face.image, 1 - opacity, 0), np.uint8)
    )


def with_beard(face: Example, random: np.random.Generator) -> Example:
    """Hair of any shade on the chin and the upper lip, perhaps up the cheeks and below the jaw."""
    shape, reach, area = face.shape, int(random.integers(1, 6)), np.zeros(face.image.shape, np.float32)
    jaw = shape[reach : len(scheme.JAW) - reach]
    jaw = jaw + 1j * _UNIT * random.exponential(0.15) * np.sin(np.linspace(0, np.pi, len(jaw)))
    nose = shape[[42, 40]] + _UNIT * np.array([0.1 + 0.06j, -0.1 + 0.06j])
    cv2.fillPoly(area, outline(np.append(jaw, nose)), 1.0, shift=4)
    area = np.asarray(cv2.blur(area, (7, 7)), np.float32)
    cv2.fillPoly(area, outline(shape[list(scheme.OUTER_LIPS)] + 1j * random.uniform(0, 2)), 0.0, shift=4)
    strands = cv2.blur(random.standard_normal(area.shape, np.float32), (1, int(random.integers(2, 7))))
    hair = random.choice([25, 50, 90, 180]) * np.exp(0.5 * strands)
    density = (cv2.blur(area, (3, 3)) * (random.uniform(0.4, 1.1) + 0.3 * strands)).clip(0, 1)
    return replace(face, image=(face.image + density * (hair - face.image)).clip(0, 255).astype(np.uint8))


def with_lowered_lids(face: Example, random: np.random.Generator) -> Example:
    """Stretch the skin above each eye down over it, which squeezes the eye into a dark line."""
    rows, shape, closure = _ROWS.copy(), face.shape.copy(), random.uniform(0.45, 0.92)
    for outer, top, inner, bottom, pupil in (range(27, 32), range(32, 37)):
        lid, floor = shape[top].imag - 1.5, shape[bottom].imag + 0.5
        drop = closure * max(floor - lid - 1.5, 0)
        reach = max(0.62 * abs(shape[outer] - shape[inner]), 1)
        profile = np.maximum(1 - ((_AXIS - (shape[outer] + shape[inner]).real / 2) / reach) ** 2, 0)
        knots = [lid - 0.12 * _UNIT, lid + drop, floor]
        rows -= np.outer(np.interp(_AXIS, knots, [0, drop, 0]), np.sqrt(profile))
        shape[top] += 0.85j * drop
        shape[pupil] += 0.4j * drop
    return replace(face, image=_remapped(face, _COLUMNS, rows), shape=shape)


def with_open_mouth(face: Example, random: np.random.Generator) -> Example:
    """Drop the lower lip and the chin, and paint the gap dark."""
    shape, drop = face.shape.copy(), _UNIT * random.uniform(0.06, 0.42)
    lip = shape[_LOWER_LIP_TOP][np.argsort(shape[_LOWER_LIP_TOP].real)]
    middle, half_width = (lip[0] + lip[-1]).real / 2, max((lip[-1] - lip[0]).real / 2, 1)
    lip_line = np.interp(_AXIS, lip.real, lip.imag).astype(np.float32) - 0.5
    gap = drop * np.maximum(1 - ((_AXIS - middle) / half_width) ** 2, 0) ** 0.6
    chin = 0.85 * drop * np.exp(-(((_AXIS - middle) / _UNIT) ** 2))
    depth = _ROWS - lip_line
    fall = np.where(depth > 0, gap + (chin - gap) * np.clip((depth - gap) / (0.6 * _UNIT), 0, 1), 0)
    image = _remapped(face, _COLUMNS, _ROWS - np.minimum(fall, np.maximum(depth, 0)))
    inside = np.clip(np.minimum(depth, gap - depth) + 0.5, 0, 1) * (gap > 0.5)
    skin = float(image[_ROWS.shape[0] // 2].mean())
    teeth = (depth < random.uniform(-3, 6)) | (gap - depth < random.uniform(-4, 4))
    mouth = skin * np.where(teeth, random.uniform(0.7, 1.4), random.uniform(0.05, 0.5))
    image = np.clip(image + inside * (mouth - image), 0, 255).astype(np.uint8)
    shape[_BELOW_THE_LIP_LINE] += 1j * np.interp(shape[_BELOW_THE_LIP_LINE].real, _AXIS, gap)
    shape[scheme.MOUTH_CENTRE] += 0.5j * drop
    jaw = shape[: len(scheme.JAW)]
    below = np.clip((jaw.imag - np.interp(jaw.real, _AXIS, lip_line)) / (0.6 * _UNIT), 0, 1)
    jaw += 1j * below * np.interp(jaw.real, _AXIS, chin)
    return replace(face, image=image, shape=shape)


def with_wider_mouth(face: Example, random: np.random.Generator) -> Example:
    """Open a parted mouth further by stretching its inside, which keeps real teeth. The chin drops too."""
    top, bottom = np.sort(face.shape[list(scheme.MOUTH_OPENING)].imag)
    if bottom - top < 0.08 * _UNIT:
        return face
    drop = min((bottom - top) * random.uniform(0.2, 1), 0.3 * _UNIT)
    middle, half_width = face.shape[[48, 54]].real.mean(), abs(face.shape[54] - face.shape[48]) / 2
    fall = drop * np.exp(-(((_AXIS - middle) / (2 * half_width + 1)) ** 2))
    stretched = ((_ROWS - top) / (bottom - top + fall)).clip(0, 1)
    across, down = face.shape.real, face.shape.imag
    shape = face.shape + 1j * np.interp(across, _AXIS, fall) * ((down - top) / (bottom - top)).clip(0, 1)
    return replace(face, image=_remapped(face, _COLUMNS, _ROWS - fall * stretched), shape=shape)


def reshaped(face: Example, random: np.random.Generator) -> Example:
    """Vary the face's shape, expression, turn and tilt, through one smooth displacement of the picture."""
    centres, widths, pushes = _bumps(face.shape, random)
    tilt = np.exp(1j * random.normal(0, 0.2))
    stretch = complex(random.normal(0, 0.035), random.normal(0, 0.02))

    def source_of(points: Complex) -> Complex:
        """The positions in the old picture of these points of the new picture, before it is tilted."""
        offsets = points[..., None] - centres
        weights = np.exp((offsets.real**2 + offsets.imag**2) * (-0.5 / widths**2))
        return points - weights @ pushes - stretch * (points - CROP_POSE.centre).conj()

    shape = face.shape.copy()
    for _ in range(10):  # the displacement is a contraction, so this inverts it
        shape += face.shape - source_of(shape)
    turned = Pose(tilt, CROP_POSE.centre * (1 - tilt))
    nodes = _FIELD_AXIS + 1j * _FIELD_AXIS[:, None]
    field = cv2.resize(to_points(source_of(turned.undo(nodes))), (CROP_SIDE, CROP_SIDE))
    return replace(face, image=_remapped(face, field[..., 0], field[..., 1]), shape=turned.apply(shape))


def _bumps(shape: Complex, random: np.random.Generator) -> tuple[Complex, Floats, Complex]:
    """Gaussian bumps of displacement: their centres, widths and pushes, in pixels."""

    def draw(across: float, down: float) -> complex:
        return complex(random.normal(0, across), random.normal(0, down))

    turn, gaze = draw(0.13, 0.13), complex(random.normal(0, 0.02), 0)
    bumps = [
        (shape[scheme.NOSE_TIP], 0.85, turn),  # a head is a dome, and the nose stands out from it
        (shape[scheme.NOSE_TIP], 0.22, 0.3 * turn + draw(0.01, 0.025)),
        (shape[scheme.MOUTH_CENTRE], 0.35, draw(0.012, 0.035)),
        (shape[7], 0.45, draw(0.02, 0.06)),
        (shape[scheme.LEFT_PUPIL], 0.07, gaze),
        (shape[scheme.RIGHT_PUPIL], 0.07, gaze),
    ]
    for left, right, width, push in (
        (48, 54, 0.2, draw(0.035, 0.028)),
        (23, 17, 0.2, draw(0.01, 0.03)),
        (31, 36, 0.3, draw(0.018, 0.012)),
        (39, 43, 0.15, draw(0.015, 0.008)),
        (3, 11, 0.45, draw(0.05, 0.02)),
    ):
        bumps += [(shape[left], width, push), (shape[right], width, -push.conjugate())]
    centres, widths, pushes = (np.array(column) for column in zip(*bumps, strict=True))
    return centres + _UNIT * pushes, _UNIT * widths, _UNIT * pushes


def _remapped(face: Example, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
    columns, rows = (np.ascontiguousarray(part, np.float32) for part in (columns, rows))
    return cv2.remap(face.image, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
