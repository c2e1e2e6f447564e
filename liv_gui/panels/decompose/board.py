"""The widget that shows a sheet. Its pictures zoom, pan and read out together."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QHelpEvent,
    QHideEvent,
    QKeyEvent,
    QMouseEvent,
    QPaintEvent,
    QShowEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QSizePolicy, QToolTip

from engine.errors import InputError
from liv_gui.panels.decompose.painting import WHOLE, SheetLayout, SheetPainter, Viewport, pixel_at
from liv_gui.panels.decompose.sheet import Sheet, SheetPicture
from liv_gui.widgets import theme
from liv_gui.widgets.basics import plain_tip
from liv_gui.widgets.control_state import Control
from liv_gui.widgets.zoom import Drawn

_MOST_ZOOM = 10
_ZOOM_STEP = 1.25
_FRAME_MILLISECONDS = 66


class Board(Drawn):
    painted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.sheet = Sheet()
        self.viewport = Viewport(WHOLE)
        self._enlarged: int | None = None
        self._drag: tuple[QPointF, QRectF] | None = None
        """While dragging: the grabbed point, as fractions of its picture, and the area of that picture."""
        self._player = QTimer(self, interval=_FRAME_MILLISECONDS)
        self._player.timeout.connect(lambda: self._update_viewport(frame=self.viewport.frame + 1))
        self._playing = True
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_sheet(self, sheet: Sheet) -> None:
        if len(sheet.cells) != len(self.sheet.cells):
            self._enlarged = None
        self.sheet = sheet
        titles = [f"{tile.title} {tile.note}" for tile in sheet.tiles if tile.title]
        self.setAccessibleName("; ".join(titles) or "Pictures")
        self.set_playing(self._playing)
        self.update()

    def set_playing(self, playing: bool) -> None:
        self._playing = playing
        if not (playing and self.isVisible() and any(tile.pixels.ndim == 4 for tile in self.sheet.tiles)):
            self._player.stop()
        elif not self._player.isActive():
            self._player.start()

    def placed(self) -> list[tuple[SheetPicture, QRectF]]:
        """Each visible picture with its area in the widget."""
        sheet, layout = self._arranged()
        pairs = zip(sheet.cells, layout.areas, strict=True)
        return [(cell.content, area) for cell, area in pairs if isinstance(cell.content, SheetPicture)]

    def locate(self, position: QPointF) -> tuple[SheetPicture, QRectF, QPointF] | None:
        """The tile under a point, its area, and the point as fractions of the tile's whole picture."""
        window, position = self.viewport.window, self.place(position)
        for tile, area in self.placed():
            if area.contains(position):
                offset = (position - area.topLeft()) * window.width()
                return (
                    tile,
                    area,
                    window.topLeft() + QPointF(offset.x() / area.width(), offset.y() / area.height()),
                )
        return None

    def readings(self) -> dict[str, str]:
        """The value of each tile's pixel under the cursor, as text, by the tile's title."""
        cursor = self.viewport.cursor
        tiles = [] if cursor is None else [(tile, pixel_at(tile, cursor)) for tile in self.sheet.tiles]
        return {tile.title: tile.reading(self.viewport.frame, *pixel) for tile, pixel in tiles}

    def zoom(self, factor: float, about: QPointF | None = None) -> None:
        window = self.viewport.window
        about = window.center() if about is None else about
        size = min(max(window.width() / factor, 1 / _MOST_ZOOM), 1.0)
        self._move_window(about + (window.topLeft() - about) * (size / window.width()), size)

    def own_controls(self) -> dict[str, Control]:
        def read_window() -> list[float]:
            window = self.viewport.window
            return [round(value, 3) for value in (window.left(), window.top(), window.width())]

        def write_window(value: list[float]) -> None:
            left, top, size = value
            self._move_window(QPointF(left, top), min(max(size, 1 / _MOST_ZOOM), 1.0))

        def enlarge(number: int) -> None:
            if number not in range(len(self.sheet.tiles) + 1):
                raise InputError(f"There is no picture {number}, so all are shown.")
            self._enlarged = int(number) - 1 if number else None
            self.update()

        return {
            "part_in_view": Control(read_window, write_window),
            "enlarged_picture": Control(lambda: 0 if self._enlarged is None else self._enlarged + 1, enlarge),
        }

    def paintEvent(self, event: QPaintEvent) -> None:
        with self.painting() as painter:
            SheetPainter(painter, theme.colours(), self.viewport).paint(*self._arranged())
        self.painted.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        hit = self.locate(event.position())
        self.zoom(_ZOOM_STEP ** (event.angleDelta().y() / 120), hit[2] if hit else None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        factors = {"+": _ZOOM_STEP, "=": _ZOOM_STEP, "-": 1 / _ZOOM_STEP, "0": 1 / _MOST_ZOOM}
        if event.text() in factors:
            self.zoom(factors[event.text()])
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        hit = self.locate(event.position())
        self._drag = (hit[2], hit[1]) if hit else None

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._drag = None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._drag is not None:
            (held, area), size = self._drag, self.viewport.window.width()
            offset = (self.place(event.position()) - area.topLeft()) * size
            self._move_window(held - QPointF(offset.x() / area.width(), offset.y() / area.height()), size)
        hit = self.locate(event.position())
        self._update_viewport(cursor=hit[2] if hit else None)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        hit = self.locate(event.position())
        self._enlarged = self.sheet.tiles.index(hit[0]) if hit and self._enlarged is None else None
        self._update_viewport(cursor=None)

    def leaveEvent(self, event: QEvent) -> None:
        self._update_viewport(cursor=None)

    def showEvent(self, event: QShowEvent) -> None:
        self.set_playing(self._playing)

    def hideEvent(self, event: QHideEvent) -> None:
        self._player.stop()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip and isinstance(event, QHelpEvent):
            sheet, layout = self._arranged()
            pairs = zip(sheet.cells, layout.areas, strict=True)
            place = self.place(QPointF(event.pos()))
            tips = [cell.content.tip for cell, area in pairs if area.adjusted(0, -24, 0, 32).contains(place)]
            QToolTip.showText(event.globalPos(), plain_tip(tips[0] if tips else ""), self)
            return True
        return super().event(event)

    def _arranged(self) -> tuple[Sheet, SheetLayout]:
        sheet = self.sheet
        if self._enlarged is not None and self._enlarged < len(sheet.tiles):
            alone = replace(sheet.tiles[self._enlarged], rows=1, columns=1)
            sheet = Sheet([alone], footnote="Double-click to go back")
        return sheet, SheetLayout(sheet, self.area().adjusted(4, 4, -4, 0))

    def _move_window(self, corner: QPointF, size: float) -> None:
        left, top = (min(max(value, 0.0), 1 - size) for value in (corner.x(), corner.y()))
        self._update_viewport(window=QRectF(left, top, size, size))

    def _update_viewport(self, **changes: Any) -> None:
        self.viewport = replace(self.viewport, **changes)
        self.update()
