"""An inset on the video that maps a face's parallax: the motion that the best homography leaves over."""

import cv2
import numpy as np
from PySide6.QtCore import QEvent, QObject, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from engine.arrays import Floats, Pixels
from engine.recognition.presentation import Presentation
from liv_gui.palette import DARK
from liv_gui.widgets import theme
from liv_gui.widgets.basics import set_tip
from liv_gui.widgets.frame_view import to_qimage
from liv_gui.widgets.thumbnails import paint_portrait
from liv_gui.wording import signed
from liv_gui.workers.frames import TrackedFrame
from liv_gui.workers.worker import Worker

_BRIGHTEST = 0.05  # in pupil distances: the parallax of a nose in a turn of about 20 degrees
_WIDTH, _HEIGHT = 200, 292  # the inset is drawn at this size, and scaled with the video


class ReliefInset(QWidget):
    def __init__(self, view: QWidget) -> None:
        super().__init__(view)
        self.image: QImage | None = None
        self._view, self._llr = view, 0.0
        self._requested: Presentation | None = None
        self._painter = Worker(self)
        self._scale = to_qimage(_heat(np.linspace(0, _BRIGHTEST, 64)[None]))
        self.setAccessibleName("What stands out from the best flat fit")
        set_tip(
            self,
            "Two views of a flat picture differ by a homography. This is the movement that the best one "
            "leaves over, in the direction that the middle of the face took. The log ratio weighs a head "
            "against a flat or bent print, and is not calibrated.",
        )
        view.installEventFilter(self)
        self.hide()

    def show_presentation(self, presentation: Presentation | None, frame: TrackedFrame | None) -> None:
        """Show a presentation check's parallax. None hides the inset."""
        self.setVisible(presentation is not None)
        if presentation is None or presentation.flow is None or frame is None:
            self._painter.discard()
            self._requested = None
            self._set_picture((None, 0.0))
        elif presentation is not self._requested:
            self._requested = presentation
            self._painter.submit(_picture, presentation, frame.mirrored, done=self._set_picture)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            scale = min(0.3 * self._view.width() / _WIDTH, 0.7 * self._view.height() / _HEIGHT)
            width = round(scale * _WIDTH)
            self.setGeometry(self._view.width() - width - 8, 8, width, round(scale * _HEIGHT))
        return False

    def paintEvent(self, event: QPaintEvent) -> None:
        flags = Qt.AlignmentFlag
        with QPainter(self) as painter:
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            painter.scale(self.width() / _WIDTH, self.width() / _WIDTH)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(DARK.surface))
            painter.drawRoundedRect(QRectF(0, 0, _WIDTH, _HEIGHT), 9, 9)
            paint_portrait(painter, QRectF(8, 44, 184, 184), self.image)
            painter.drawImage(QRectF(8, 234, 184, 8), self._scale)
            painter.setPen(QColor(DARK.text))
            painter.setFont(theme.font(14, bold=True))
            painter.drawText(
                QRectF(8, 2, 184, 40), flags.AlignCenter, "What stands out\nfrom the best flat fit"
            )
            painter.drawText(
                QRectF(8, 264, 184, 22), flags.AlignCenter, f"Log ratio for a head {signed(self._llr)}"
            )
            painter.setPen(QColor(DARK.muted))
            painter.setFont(theme.font(12))
            painter.drawText(QRectF(8, 244, 184, 18), flags.AlignLeft, "0")
            painter.drawText(
                QRectF(8, 244, 184, 18), flags.AlignRight, f"{_BRIGHTEST:.0%} of the pupil distance"
            )

    def _set_picture(self, drawn: tuple[QImage | None, float]) -> None:
        self.image, self._llr = drawn
        self.update()


def _heat(lengths: Floats) -> Pixels:
    levels = np.rint(255 * (lengths / _BRIGHTEST).clip(0, 1)).astype(np.uint8)
    return np.ascontiguousarray(cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO)[..., ::-1], np.uint8)


def _picture(presentation: Presentation, mirrored: bool) -> tuple[QImage, float]:
    """The parallax as a heat map over the dimmed face, and its log ratio. Called on a worker thread."""
    from engine.explain.relief import relief_of  # loads Numba

    assert presentation.flow is not None
    face, parallax = relief_of(presentation.flow)
    lit = (0.35 * face[..., None] + 0.85 * _heat(parallax)).clip(0, 255).astype(np.uint8)
    return to_qimage(np.ascontiguousarray(lit[:, ::-1] if mirrored else lit)), presentation.llr
