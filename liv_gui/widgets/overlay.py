"""Drawing faces' boxes, contours, points and name tags. Any thread may draw on a QImage of its own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QFontMetricsF, QPainter, QPainterPath, QPen, QPolygonF, QTransform

from engine.arrays import Floats
from engine.vision import scheme
from engine.vision.face import Face
from engine.vision.regions import Region, outline
from liv_gui.palette import DARK
from liv_gui.widgets import theme

_CONTOURS = (*scheme.OPEN_CONTOURS, *((*contour, contour[0]) for contour in scheme.CLOSED_CONTOURS))
_LINKS = np.array([link for contour in _CONTOURS for link in pairwise(contour)])
_OPACITIES = (0.22, 0.55, 1.0)  # for landmarks of low, medium and high confidence
_CONFIDENCE_THRESHOLDS = (0.35, 0.6)
_SHADOW = QColor(0, 0, 0, 90)


@dataclass(frozen=True)
class Tag:
    """A label beside a face. Video has a dark background, so take the colour from `palette.DARK`."""

    text: str
    colour: str = DARK.accent
    hidden: tuple[Region, ...] = ()
    """The occluded regions, which are hatched to show that the decision leaves them out."""


@dataclass(frozen=True)
class Layers:
    box: bool = True
    contours: bool = True
    points: bool = True


@dataclass(frozen=True)
class Placement:
    """Where a picture lies on a canvas: canvas = origin + scale * (pixel + 1/2), flipped in x if mirrored."""

    origin_x: float
    origin_y: float
    scale: float
    mirrored: bool = False

    def to_canvas(self, points: Floats) -> Floats:
        return (points + 0.5) * self._factors + (self.origin_x, self.origin_y)

    def to_picture(self, points: Floats) -> Floats:
        return (points - (self.origin_x, self.origin_y)) / self._factors - 0.5

    def frame_of(self, face: Face) -> QRectF:
        """The rectangle that is drawn around a face."""
        x, y, width, height = face.box
        corners = self.to_canvas(np.vstack([face.points, [(x, y), (x + width, y + height)]]))
        (left, top), (right, bottom) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
        margin = 0.02 * (right - left)
        return QRectF(QPointF(left - margin, top - margin), QPointF(right + margin, bottom + margin))

    @property
    def _factors(self) -> tuple[float, float]:
        return -self.scale if self.mirrored else self.scale, self.scale


def paint_faces(
    painter: QPainter,
    canvas: QRectF,
    placement: Placement,
    faces: Sequence[Face],
    tags: Mapping[int, Tag],
    layers: Layers,
    text_pixels: float = 18,
) -> None:
    """Draw each face's layers and tag. `tags` is keyed by index in `faces`."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    frames = [placement.frame_of(face) for face in faces]
    for index, (face, frame) in enumerate(zip(faces, frames, strict=True)):
        weight = min(max(frame.width() / 150, 0.8), 2.2)
        places = placement.to_canvas(face.points)
        if index in tags and tags[index].hidden:
            _paint_occluded(painter, places, tags[index].hidden, weight)
        _paint_landmarks(painter, places, face.confidences, layers, weight)
        if layers.box:
            _paint_corners(painter, frame, QColor(tags[index].colour if index in tags else DARK.text), weight)
    for index, frame in enumerate(frames):
        if index in tags and tags[index].text:
            _paint_tag(painter, canvas, frame, tags[index], text_pixels)


def paint_chip(painter: QPainter, area: QRectF, text: str, fill: QColor, ink: QColor) -> None:
    """One line of text on a rounded patch, in the painter's font."""
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(fill)
    painter.drawRoundedRect(area, 7, 7)
    painter.setPen(ink)
    painter.drawText(area, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextSingleLine, text)


def fit_chip(painter: QPainter, text: str, widest: float) -> tuple[str, QRectF]:
    """The text, elided to fit `widest`, and the rectangle of its chip, placed at the origin."""
    metrics = QFontMetricsF(painter.font())
    padding = metrics.height() * 0.9
    text = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, widest - padding)
    return text, QRectF(0, 0, metrics.horizontalAdvance(text) + padding, metrics.height() * 1.4)


def round_pen(colour: QColor | str, width: float) -> QPen:
    return QPen(
        QColor(colour), width, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin
    )


def _paint_landmarks(
    painter: QPainter, places: Floats, confidences: Floats | None, layers: Layers, weight: float
) -> None:
    """Draw landmarks more faintly the lower their confidence. A line takes its fainter end's opacity."""
    points = [QPointF(x, y) for x, y in places.tolist()]
    grades = np.digitize(np.ones(len(points)) if confidences is None else confidences, _CONFIDENCE_THRESHOLDS)
    for grade, opacity in enumerate(_OPACITIES):
        painter.setOpacity(opacity)
        if layers.contours:
            links = _LINKS[grades[_LINKS].min(axis=1) == grade].tolist()
            painter.setPen(QPen(QColor(DARK.accent), 1.2 * weight))
            painter.drawLines([QLineF(points[start], points[end]) for start, end in links])
        if layers.points:
            painter.setPen(round_pen(DARK.text, 2.4 * weight))
            painter.drawPoints(QPolygonF([points[index] for index in np.flatnonzero(grades == grade)]))


def _paint_occluded(painter: QPainter, places: Floats, regions: Sequence[Region], weight: float) -> None:
    area = QPainterPath()
    for region in regions:
        part = QPainterPath()
        part.addPolygon(QPolygonF([QPointF(x, y) for x, y in outline(region, places).tolist()]))
        area = area.united(part)
    painter.fillPath(area, _SHADOW)
    hatching = QBrush(QColor(DARK.undecided), Qt.BrushStyle.BDiagPattern)
    hatching.setTransform(QTransform.fromScale(weight, weight))
    painter.fillPath(area, hatching)
    painter.strokePath(area, round_pen(DARK.undecided, weight))


def _paint_corners(painter: QPainter, frame: QRectF, colour: QColor, weight: float) -> None:
    arm = 0.18 * frame.width()
    lines = []
    for x, across in ((frame.left(), arm), (frame.right(), -arm)):
        for y, down in ((frame.top(), arm), (frame.bottom(), -arm)):
            lines += [QLineF(x, y, x + across, y), QLineF(x, y, x, y + down)]
    for ink, width in ((_SHADOW, 2 * weight + 3.5), (colour, 2 * weight + 1.5)):
        painter.setPen(round_pen(ink, width))
        painter.drawLines(lines)


def _paint_tag(painter: QPainter, canvas: QRectF, frame: QRectF, tag: Tag, text_pixels: float) -> None:
    painter.setFont(theme.font(text_pixels, bold=True))
    text, area = fit_chip(painter, tag.text, min(canvas.width() - 8, 18 * text_pixels))
    left = frame.center().x() - area.width() / 2
    area.moveTo(
        max(min(left, canvas.right() - area.width() - 4), canvas.left() + 4),
        min(frame.bottom() + 9, canvas.bottom() - area.height() - 4),
    )
    paint_chip(painter, area, text, QColor(tag.colour), QColor(DARK.on_accent))
