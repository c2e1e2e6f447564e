"""Pictures without faces: photographs, and rendered text, patterns and cartoons."""

import string
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from engine.arrays import Pixels
from engine.files.media.images import read_image
from engine.progress import Progress, ProgressStep
from engine.vision import scheme
from engine.vision.augmentation.camera import recorded
from engine.vision.face import FaceImage
from engine.vision.pose import Pose
from engine.vision.registration import to_grey

_SIDE = 512
_LONGEST_PHOTOGRAPH = 1024
_FEWEST_RENDERED = 12
_LETTERS = list(string.ascii_letters + string.digits + "  OO00oo--==..")


class Backgrounds:
    """A source of random crops from photographs and rendered pictures without faces."""

    def __init__(self, photographs: Sequence[Path], random: np.random.Generator, progress: Progress) -> None:
        self._pictures = []
        for done, path in enumerate(photographs):
            progress(ProgressStep("Reading pictures without faces", done, len(photographs)))
            picture = to_grey(read_image(path))
            while max(picture.shape) > _LONGEST_PHOTOGRAPH:
                picture = np.asarray(cv2.pyrDown(picture), np.uint8)
            self._pictures.append(picture)
        for index in range(max(len(photographs) // 4, _FEWEST_RENDERED)):
            self._pictures.append((_text, _pattern, _cartoons)[index % 3](random))

    def view(self, random: np.random.Generator, side: int, zooms: tuple[float, float]) -> Pixels:
        """A random square, magnified by a factor within `zooms`, and often turned, flipped or inverted."""
        picture = self._pictures[random.integers(len(self._pictures))]
        turn = random.uniform(0, 2 * np.pi) if random.random() < 0.6 else random.integers(4) * np.pi / 2
        step = np.exp(1j * (0 if random.random() < 0.25 else turn) - random.uniform(*np.log(zooms)))
        centre = complex(*(random.uniform(0.2, 0.8, 2) * picture.shape[::-1]))
        view = cv2.warpAffine(
            picture,
            Pose(step, centre - step * (1 + 1j) * side / 2).matrix(),
            (side, side),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REFLECT,
        )
        view = cv2.flip(view, 1) if random.random() < 0.5 else view
        return np.asarray(255 - view if random.random() < 0.25 else view, np.uint8)


def stencilled(face: FaceImage, random: np.random.Generator) -> Pixels:
    """A grey face thresholded to two flat inks, as on a printed shirt, for use as a hard negative."""
    unit = scheme.pupil_distance(face.points)
    rough = face.image + random.uniform(0, 120) * random.standard_normal(face.image.shape, np.float32)
    soft = cv2.GaussianBlur(rough, (0, 0), unit * random.uniform(0.02, 0.06))
    left, top, width, height = cv2.boundingRect(face.points.clip(0, min(soft.shape) - 1))
    level = np.quantile(soft[top : top + height, left : left + width], random.uniform(0.25, 0.55))
    inks = np.array([random.integers(10, 80), random.integers(120, 240)], np.uint8)
    return recorded(np.asarray(cv2.GaussianBlur(inks[(soft > level).astype(int)], (3, 3), 0.6)), random)


def _paper_and_ink(random: np.random.Generator) -> tuple[Pixels, int]:
    dark, light = int(random.integers(0, 90)), int(random.integers(140, 256))
    paper, ink = (light, dark) if random.random() < 0.7 else (dark, light)
    return np.full((_SIDE, _SIDE), paper, np.uint8), ink


def _text(random: np.random.Generator) -> Pixels:
    page, ink = _paper_and_ink(random)
    row = 0
    while row < _SIDE:
        size = random.uniform(0.4, 2.0)
        row += int(size * random.uniform(24, 40))
        line = "".join(random.choice(_LETTERS, 70))
        cv2.putText(
            page, line, (0, row), int(random.integers(5)), size, ink, int(random.integers(1, 4)), cv2.LINE_AA
        )
    return page


def _pattern(random: np.random.Generator) -> Pixels:
    page, _ = _paper_and_ink(random)
    for _ in range(250):
        corner, extent = random.integers(0, _SIDE, 2), random.integers(2, 40, 2)
        shade, thickness = int(random.integers(256)), int(random.choice([-1, -1, 1, 3]))
        if random.random() < 0.5:
            cv2.rectangle(page, corner.tolist(), (corner + 2 * extent).tolist(), shade, thickness)
        else:
            cv2.ellipse(page, corner.tolist(), extent.tolist(), 0, 0, 360, shade, thickness, cv2.LINE_AA)
    return page


def _cartoons(random: np.random.Generator) -> Pixels:
    """Blots laid out like eyes, nose and mouth, as on masks, sockets and printed shirts."""
    page, _ = _paper_and_ink(random)
    cell = _SIDE // 5

    def blot(centre: complex, width: float, height: float, shade: int) -> None:
        angles = np.linspace(0, 2 * np.pi, 14, endpoint=False)
        radii = cell * (1 + random.normal(0, random.uniform(0, 0.2), len(angles)))
        outline = [
            centre.real + width * radii * np.cos(angles),
            centre.imag + height * radii * np.sin(angles),
        ]
        cv2.fillPoly(page, [np.array(outline).T.astype(np.int32)], shade, cv2.LINE_AA)

    for row, column in np.ndindex(5, 5):
        centre, ink = complex(column + 0.5, row + 0.5) * cell, int(random.integers(0, 90))
        skin = int(random.integers(140, 256))
        blot(centre, random.uniform(0.33, 0.45), random.uniform(0.42, 0.52), skin)
        eye_width, eye_height = random.uniform(0.04, 0.14), random.uniform(0.03, 0.13)
        slit = random.random() < 0.4
        for side in (-1, 1):
            blot(centre + cell * complex(0.16 * side, -0.12), eye_width, eye_height, ink)
            if slit:
                blot(centre + cell * complex(0.16 * side, -0.12), eye_width / 2, eye_height / 4, skin)
        blot(centre + 0.08j * cell, random.uniform(0, 0.07), random.uniform(0.01, 0.07), ink)
        mouth_width = random.uniform(0.08, 0.28)
        blot(centre + 0.25j * cell, mouth_width, random.uniform(0.01, 0.08), ink)
        for across in random.uniform(-mouth_width, mouth_width, random.integers(8)):
            blot(centre + cell * complex(across, 0.25), 0.02, 0.035, skin)
    return page
