"""A small picture of the person whose name is claimed."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from engine.gallery import Gallery
from liv_gui.state import Galleries
from liv_gui.widgets import icons, theme
from liv_gui.widgets.thumbnails import paint_portrait, portrait
from liv_gui.workers.worker import Worker

SIDE = 60


def _first_picture(gallery: Gallery, name: str) -> QImage | None:
    """The person's first picture, or None if the name is left over from the previous gallery."""
    return portrait(gallery.sample(gallery.records(name)[0].id).face) if name in gallery else None


class ClaimedPortrait(QWidget):
    def __init__(self, galleries: Galleries) -> None:
        super().__init__()
        self.setFixedSize(SIDE, SIDE)
        self.setAccessibleName("The enrolled face")
        self._galleries = galleries
        self._image: QImage | None = None
        self._shown: tuple[Gallery, str] | None = None
        self._loader = Worker(self)  # a failure leaves the placeholder, and scoring reports its cause

    def show_person(self, name: str) -> None:
        self._loader.discard()
        if self._shown != (wanted := (self._galleries.current, name)):
            self._shown = wanted
            self._show(None)
        if name:
            self._loader.submit(_first_picture, self._galleries.current, name, done=self._show)

    def _show(self, image: QImage | None) -> None:
        self._image = image
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        area, margin = QRectF(self.rect()), self.width() / 4
        with QPainter(self) as painter:
            paint_portrait(painter, area, self._image)
            if self._image is None:
                inner = area.adjusted(margin, margin, -margin, -margin)
                icons.paint_icon(painter, "live", inner, theme.colours().muted)
