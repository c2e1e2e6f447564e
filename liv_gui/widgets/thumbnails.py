"""Small upright portraits, and the cache that reads them from the gallery as they come into view."""

from collections import OrderedDict
from contextlib import suppress

from PySide6.QtCore import QObject, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath

from engine.errors import LivError
from engine.gallery import Gallery
from engine.vision.face import FaceImage
from engine.vision.registration import Window, register
from liv_gui.widgets import theme
from liv_gui.widgets.frame_view import to_qimage
from liv_gui.workers.worker import Worker

_PORTRAIT = Window(128, 128, 45.0, 48.0)
_CACHE_SIZE = 600  # portraits in the cache, of 48 kB each
_MOST_PENDING = 60  # waiting requests, which is more than one screen shows
_BATCH_SIZE = 12  # portraits per read, few enough that the first appear at once


def portrait(face: FaceImage) -> QImage:
    """The face, registered upright in a small square. Any thread may call this."""
    return to_qimage(register(face, _PORTRAIT))


def paint_portrait(painter: QPainter, area: QRectF, image: QImage | None) -> None:
    """Draw a portrait with round corners. One that is still being read is a blank tile."""
    outline = QPainterPath()
    outline.addRoundedRect(area, 7, 7)
    painter.save()
    painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
    painter.setPen(Qt.PenStyle.NoPen)
    if image is None or image.isNull():
        painter.setBrush(QColor(theme.colours().raised))
    else:
        painter.setBrush(image)
        brush = painter.brush()
        place = brush.transform().translate(area.x(), area.y())
        brush.setTransform(place.scale(area.width() / image.width(), area.height() / image.height()))
        painter.setBrush(brush)
    painter.drawPath(outline)
    painter.restore()


class Thumbnails(QObject):
    """Portraits by sample id. Those asked for last are read first, so fast scrolling leaves no backlog."""

    arrived = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._gallery: Gallery | None = None
        self._images: OrderedDict[int, QImage] = OrderedDict()
        self._pending: list[int] = []
        self._worker = Worker(self)

    def follow(self, gallery: Gallery | None) -> None:
        if gallery is not self._gallery:
            self._gallery, self._images, self._pending = gallery, OrderedDict(), []
            self._worker.discard()

    def get(self, sample_id: int) -> QImage | None:
        """The portrait, or None until `arrived` is signalled."""
        if sample_id in self._images:
            self._images.move_to_end(sample_id)
            return self._images[sample_id]
        if sample_id not in self._pending:
            self._pending = [*self._pending[-_MOST_PENDING:], sample_id]
        self._fetch()
        return None

    def _fetch(self) -> None:
        if self._pending and self._gallery is not None and not self._worker.busy:
            self._worker.submit(_read, self._gallery, self._pending[-_BATCH_SIZE:], done=self._receive)

    def _receive(self, images: dict[int, QImage]) -> None:
        self._images.update(images)
        self._pending = [sample_id for sample_id in self._pending if sample_id not in images]
        while len(self._images) > _CACHE_SIZE:
            self._images.popitem(last=False)
        self._fetch()
        self.arrived.emit()


def _read(gallery: Gallery, sample_ids: list[int]) -> dict[int, QImage]:
    images = dict.fromkeys(sample_ids, QImage())
    for sample_id in sample_ids:
        with suppress(LivError):  # a removed or damaged sample stays blank; opening it tells why
            images[sample_id] = portrait(gallery.sample(sample_id).face)
    return images
