"""A picture or a video frame, with the faces that were found in it."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPainterPath, QPaintEvent

from engine.arrays import Pixels
from engine.vision.face import Face
from liv_gui.widgets import theme
from liv_gui.widgets.basics import PaintedWidget
from liv_gui.widgets.overlay import Layers, Placement, Tag, paint_faces
from liv_gui.workers.frames import TrackedFrame

_CORNER = 10


def to_qimage(image: Pixels) -> QImage:
    """Copy an RGB or grey picture into the image format that Qt paints fastest."""
    converted = QImage(image.shape[1], image.shape[0], QImage.Format.Format_RGB32)
    cv2.cvtColor(image, cv2.COLOR_GRAY2BGRA if image.ndim == 2 else cv2.COLOR_RGB2BGRA, pixels_of(converted))
    return converted


def pixels_of(image: QImage) -> Pixels:
    """A (height, width, 4) BGRA view of a 32-bit image's pixels. It is valid while the image exists."""
    return np.frombuffer(image.bits(), np.uint8).reshape(image.height(), image.width(), 4)


class FrameView(PaintedWidget):
    face_clicked = Signal(int)
    """Carries the index of the clicked face in the frame's faces."""
    painted = Signal(object)
    """Carries each frame, the first time that it is painted."""

    def __init__(self) -> None:
        super().__init__("Picture with landmarks", 120, 90)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.frame: TrackedFrame | None = None
        self.layers = Layers()
        self.tags: Mapping[int, Tag] = {}
        self.text_pixels = 18.0
        self._region: QRectF | None = None
        self._announced: TrackedFrame | None = None
        self._scaled: tuple[TrackedFrame, object, QImage] | None = None

    def show_frame(self, frame: TrackedFrame | None) -> None:
        self.frame = frame
        self.update()

    def show_picture(self, image: Pixels, faces: Sequence[Face] = ()) -> None:
        self.show_frame(TrackedFrame(image, tuple(faces)))

    def set_tags(self, tags: Mapping[int, Tag]) -> None:
        if tags != self.tags:
            self.tags = tags
            self.update()

    def set_layers(self, layers: Layers) -> None:
        self.layers = layers
        self.update()

    def set_region(self, region: QRectF | None) -> None:
        """Show only this part of the picture, or all of it for None."""
        self._region = region
        self.update()

    def to_view(self, x: float, y: float) -> QPointF:
        return QPointF(*self._placement().to_canvas(np.array([x, y])).tolist())

    def to_picture(self, position: QPointF) -> QPointF:
        return QPointF(*self._placement().to_picture(np.array([position.x(), position.y()])).tolist())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        placement = self._placement()
        faces = self.frame.faces if self.frame is not None else ()
        hits = [i for i, face in enumerate(faces) if placement.frame_of(face).contains(event.position())]
        if hits and event.button() == Qt.MouseButton.LeftButton:
            self.face_clicked.emit(hits[-1])

    def paintEvent(self, event: QPaintEvent) -> None:
        frame, canvas = self.frame, QRectF(self.rect())
        with QPainter(self) as painter:
            painter.fillRect(canvas, QColor(theme.colours().stage))
            if frame is not None:
                placement = self._placement()
                self._paint_picture(painter, frame, placement)
                paint_faces(painter, canvas, placement, frame.faces, self.tags, self.layers, self.text_pixels)
            self._round_corners(painter, canvas)
            self.paint_over(painter)
        if frame is not None and frame is not self._announced:
            self._announced = frame
            self.painted.emit(frame)

    def paint_over(self, painter: QPainter) -> None:
        """For a subclass to draw on top."""

    def _placement(self) -> Placement:
        if self.frame is None:
            return Placement(0, 0, 1)
        region = self._region or QRectF(0, 0, self.frame.image.shape[1], self.frame.image.shape[0])
        scale = min(self.width() / region.width(), self.height() / region.height())
        across = -scale if self.frame.mirrored else scale
        left = self.width() / 2 - across * region.center().x()
        top = self.height() / 2 - scale * region.center().y()
        return Placement(left, top, scale, self.frame.mirrored)

    def _paint_picture(self, painter: QPainter, frame: TrackedFrame, placement: Placement) -> None:
        """Scale the visible part to device pixels with OpenCV, which is several times faster than Qt."""
        limits = frame.image.shape[1::-1]
        visible = placement.to_picture(np.array([(0, 0), (self.width(), self.height())], float)) + 0.5
        low = np.clip(np.floor(visible.min(axis=0)), 0, limits).astype(int)
        high = np.clip(np.ceil(visible.max(axis=0)), 0, limits).astype(int)
        ratio = self.devicePixelRatioF()
        corners = np.rint(placement.to_canvas(np.array([low, high]) - 0.5) * ratio).astype(int)
        width, height = np.abs(corners[1] - corners[0]).tolist()
        if width == 0 or height == 0:
            return
        key = (*low, *high, width, height, ratio)
        if self._scaled is None or self._scaled[0] is not frame or self._scaled[1] != key:
            part = frame.image[low[1] : high[1], low[0] : high[0]]
            smooth = cv2.INTER_AREA if placement.scale * ratio < 1 else cv2.INTER_CUBIC
            scaled = cv2.resize(
                cv2.flip(part, 1) if frame.mirrored else part,
                (width, height),
                interpolation=cv2.INTER_LINEAR if frame.continuous else smooth,
            )
            self._scaled = frame, key, to_qimage(np.asarray(scaled, np.uint8))
            self._scaled[2].setDevicePixelRatio(ratio)
        painter.drawImage(QPointF(*(corners.min(axis=0) / ratio).tolist()), self._scaled[2])

    def _round_corners(self, painter: QPainter, canvas: QRectF) -> None:
        """Cover the corners with the colour behind, which is far cheaper than clipping the picture."""
        parent = self.parentWidget()
        while parent is not None and parent.property("role") != "card":
            parent = parent.parentWidget()
        outside = QPainterPath()
        outside.addRect(canvas)
        outside.addRoundedRect(canvas, _CORNER, _CORNER)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillPath(
            outside, QColor(theme.colours().window if parent is None else theme.colours().surface)
        )
