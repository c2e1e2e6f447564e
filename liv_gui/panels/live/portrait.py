"""A small picture of the person whose name is claimed."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QPainter, QPaintEvent, QTransform
from PySide6.QtWidgets import QWidget

from engine.arrays import Pixels
from engine.gallery import Gallery
from engine.vision.registration import Window, register
from liv_gui import icons, theme
from liv_gui.studio import Studio
from liv_gui.widgets.frame_view import to_qimage
from liv_gui.workers.worker import Worker

SIDE = 60
_HEAD = Window(128, 128, 42.0, 50.0)


def _first_picture(gallery: Gallery, name: str) -> Pixels:
    return register(gallery.sample(gallery.records(name)[0].id).face, _HEAD)


class Portrait(QWidget):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.setFixedSize(SIDE, SIDE)
        self.setAccessibleName("The enrolled face")
        self._studio = studio
        self._image: QImage | None = None
        self._loader = Worker(self)  # a failure leaves the placeholder, and the judge reports its cause

    def show_person(self, name: str) -> None:
        self._loader.discard()
        self._show(None)
        if name:
            self._loader.submit(_first_picture, self._studio.gallery, name, done=self._show)

    def _show(self, picture: Pixels | None) -> None:
        self._image = None if picture is None else to_qimage(picture)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        area, brush = QRectF(self.rect()), QBrush(QColor(theme.colours().raised))
        if self._image is not None:
            brush = QBrush(self._image)
            brush.setTransform(QTransform.fromScale(area.width() / _HEAD.width, area.height() / _HEAD.height))
        with QPainter(self) as painter:
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(brush)
            painter.drawRoundedRect(area, 9, 9)
            if self._image is None:
                margin = area.width() / 4
                icons.paint_icon(
                    painter, "live", area.adjusted(margin, margin, -margin, -margin), theme.colours().muted
                )
