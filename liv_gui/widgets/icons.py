"""Line icons, drawn from `resources/icons/strokes.json` in the colours of the present theme."""

import functools
import json

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QIcon, QIconEngine, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from engine.files.locations import resources_folder
from liv_gui.widgets import theme


@functools.cache
def icon(name: str, colour: str = "text") -> QIcon:
    """`colour` names a field of `palette.Colours`, looked up whenever the icon is drawn."""
    return QIcon(_ThemedIcon(name, colour))


def application_icon() -> QIcon:
    return QIcon(str(resources_folder() / "icons" / "liv-studio.svg"))


def paint_icon(painter: QPainter, name: str, area: QRectF, colour: str, width: float = 1.9) -> None:
    _renderer(_strokes()[name], colour, width).render(painter, area)


@functools.cache
def _strokes() -> dict[str, str]:
    return json.loads((resources_folder() / "icons" / "strokes.json").read_text(encoding="utf-8"))


@functools.lru_cache(maxsize=256)
def _renderer(strokes: str, colour: str, width: float) -> QSvgRenderer:
    drawing = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><path d="{strokes}" fill="none" '
        f'stroke="{colour}" stroke-width="{width}" stroke-linecap="round" stroke-linejoin="round"/></svg>'
    )
    return QSvgRenderer(drawing.encode())


class _ThemedIcon(QIconEngine):
    def __init__(self, name: str, colour: str) -> None:
        super().__init__()
        self._name, self._colour = name, colour

    def clone(self) -> QIconEngine:
        return _ThemedIcon(self._name, self._colour)

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        side = min(rect.width(), rect.height())  # any extra width is the gap before a button's text
        colours = theme.colours()
        colour = getattr(colours, "accent" if state == QIcon.State.On else self._colour)
        if mode == QIcon.Mode.Disabled:
            colour = theme.mix(colours.muted, colours.surface, 0.5)
        paint_icon(painter, self._name, QRectF(rect.x(), rect.y(), side, side), colour)

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        picture = QPixmap(size)
        picture.fill(Qt.GlobalColor.transparent)
        with QPainter(picture) as painter:
            self.paint(painter, picture.rect(), mode, state)
        return picture

    def scaledPixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State, scale: float) -> QPixmap:
        picture = self.pixmap(size * scale, mode, state)
        picture.setDevicePixelRatio(scale)
        return picture
