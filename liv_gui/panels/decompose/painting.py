"""Laying a sheet out and painting it, for the window and for `liv decompose` alike."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QImage, QPainter, QPen, QPolygonF, QTransform

from engine.arrays import Floats, Pixels
from engine.explain.enlargement import enlarged
from liv_gui.palette import Colours
from liv_gui.panels.decompose.sheet import Sheet, SheetCell, SheetPicture, Words
from liv_gui.widgets import theme
from liv_gui.widgets.frame_view import pixels_of, to_qimage
from liv_gui.widgets.overlay import round_pen

WHOLE = QRectF(0, 0, 1, 1)
_TITLE, _NOTE, _BAR, _BANNER, _WORDS, _LEGEND, _ROW_GAP = 24, 21, 11, 46, 82, 28, 10
_CORNER = 7
_DRAWING_WIDTH = 200  # narrower pictures are at a model's resolution, and are enlarged without sharpening
_MOST_ENLARGEMENT = 3
_NARROW, _NARROW_WORDS = 190, 112  # in columns narrower than this, a row of words needs a third line
_MOVE_COLOUR = QColor(255, 214, 64)
CENTRE = Qt.AlignmentFlag.AlignCenter
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
WRAPPED = Qt.AlignmentFlag.AlignLeft | Qt.TextFlag.TextWordWrap


@dataclass(frozen=True)
class Viewport:
    """The visible part, cursor and animation frame that all tiles share. Positions run from 0 to 1."""

    window: QRectF
    cursor: QPointF | None = None
    frame: int = 0


class SheetLayout:
    """Where each cell's picture or text lies: squares as large as the area allows, centred in it."""

    def __init__(self, sheet: Sheet, area: QRectF) -> None:
        self.gap = 28 if any(cell.joiner for cell in sheet.cells) else 12
        footer = _LEGEND + 8 if sheet.scales or sheet.footnote else 0
        self.legend = QRectF(area.left(), area.bottom() - _LEGEND, area.width(), _LEGEND)
        above, fixed, below = _row_heights(sheet)
        wide = _rows_of_words(sheet, fixed)
        for row, columns in wide.items():
            if fixed[row] == _WORDS and area.width() < columns * _NARROW:
                fixed[row] = _NARROW_WORDS
        spare = area.height() - footer - sum(above) - sum(fixed) - sum(below) + _ROW_GAP
        across = (area.width() + self.gap) / max(sheet.columns, 1) - self.gap
        side = max(int(min(across, spare / max(fixed.count(0), 1))), 8)
        heights = [height or side for height in fixed]
        start = area.top() + max(spare - side * fixed.count(0), 0) // 2
        tops = list(accumulate(map(sum, zip(above, heights, below, strict=True)), initial=start))
        left = area.left() + (area.width() + self.gap - sheet.columns * (side + self.gap)) // 2
        self.areas: list[QRectF] = []
        for row, column, content, _ in sheet.cells:
            top, last = tops[row] + above[row], row + content.rows - 1
            width, bottom = content.columns * (side + self.gap) - self.gap, tops[last + 1] - below[last]
            place = QRectF(left + column * (side + self.gap), top, width, bottom - top)
            if row in wide:
                pitch = (area.width() + self.gap) / wide[row]
                place.moveLeft(area.left() + column * pitch)
                place.setWidth(content.columns * pitch - self.gap)
            self.areas.append(_fitted(content, place) if isinstance(content, SheetPicture) else place)


def _rows_of_words(sheet: Sheet, fixed: list[int]) -> dict[int, int]:
    """{last row: its number of columns} if that row is only text, which may then use the whole width."""
    last = sheet.rows - 1
    cells = [cell for cell in sheet.cells if cell.row == last]
    return {last: cells[-1].column + cells[-1].content.columns} if cells and fixed[last] else {}


def _row_heights(sheet: Sheet) -> tuple[list[int], list[int], list[int]]:
    """Three heights for each row: of its titles, of its content (0 if pictures set it), and of its notes."""
    above, fixed, below = [0] * sheet.rows, [_WORDS] * sheet.rows, [_ROW_GAP] * sheet.rows
    for row, _, content, _ in sheet.cells:
        last = row + content.rows - 1
        if isinstance(content, SheetPicture):
            above[row] = max(above[row], _TITLE * bool(content.title))
            fixed[row : last + 1] = [0] * content.rows
            below[last] = max(
                below[last], _ROW_GAP + _NOTE * bool(content.note) + _BAR * (content.share is not None)
            )
        elif isinstance(content, Words) and content.banner and fixed[row]:
            fixed[row] = _BANNER
    return above, fixed, below


def _fitted(tile: SheetPicture, place: QRectF) -> QRectF:
    height, width = tile.shown(0).shape[:2]
    scale = min(place.width() / width, place.height() / height)
    fitted = QRectF(0, 0, round(width * scale), round(height * scale))
    fitted.moveCenter(place.center())
    return fitted


def pixel_at(tile: SheetPicture, place: QPointF) -> tuple[int, int]:
    height, width = tile.shown(0).shape[:2]
    return min(int(place.x() * width), width - 1), min(int(place.y() * height), height - 1)


class ThemedPainter:
    """Paints text and rounded boxes. A text's `colour` is the name of a field of `Colours`."""

    def __init__(self, painter: QPainter, colours: Colours) -> None:
        self._painter, self._colours = painter, colours
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)

    def _box(
        self,
        area: QRectF,
        fill: str | None,
        line: str | None = None,
        *,
        dashed: bool = False,
        width: float = 1.2,
        corner: float = 3,
    ) -> None:
        style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
        self._painter.setPen(QPen(QColor(line), width, style) if line else QPen(Qt.PenStyle.NoPen))
        self._painter.setBrush(QColor(fill) if fill else Qt.BrushStyle.NoBrush)
        self._painter.drawRoundedRect(area, corner, corner)

    def _text(
        self,
        area: QRectF,
        text: str,
        size: int,
        colour: str = "text",
        bold: bool = False,
        align: int = CENTRE,
    ) -> None:
        self._painter.setFont(theme.font(size, bold=bold))
        self._painter.setPen(QColor(getattr(self._colours, colour)))
        self._painter.drawText(area, align, text)


class SheetPainter(ThemedPainter):
    def __init__(self, painter: QPainter, colours: Colours, viewport: Viewport) -> None:
        super().__init__(painter, colours)
        self._viewport = viewport

    def paint(self, sheet: Sheet, layout: SheetLayout) -> None:
        for cell, area in zip(sheet.cells, layout.areas, strict=True):
            self._cell(cell, area, layout.gap)
        self._legend(sheet, layout.legend)

    def _cell(self, cell: SheetCell, area: QRectF, gap: int) -> None:
        if cell.joiner:
            self._line(
                QRectF(area.left() - gap, area.top(), gap, area.height()),
                cell.joiner,
                24 if len(cell.joiner) == 1 else 14,
                "muted",
            )
        if isinstance(cell.content, Words):
            (self._banner if cell.content.banner else self._words)(cell.content, area)
        elif isinstance(cell.content, SheetPicture):
            self._picture(cell.content, area)
            self._captions(cell.content, area, gap)
            if self._viewport.cursor is not None:
                self._reading(cell.content, area, self._viewport.cursor)

    def _to_area(self, area: QRectF, width: int, height: int) -> QTransform:
        window = self._viewport.window
        return (
            QTransform.fromTranslate(area.left(), area.top())
            .scale(area.width() / window.width(), area.height() / window.height())
            .translate(-window.left(), -window.top())
            .scale(1 / width, 1 / height)
        )

    def _picture(self, tile: SheetPicture, area: QRectF) -> None:
        painter, pixels = self._painter, tile.shown(self._viewport.frame)
        width = pixels.shape[1]
        smooth = self._viewport.window.width() > 0.6 and width > 32
        zoom = min(round(painter.deviceTransform().mapRect(area).width() / width), _MOST_ENLARGEMENT)
        if smooth and zoom > 1 and width >= _DRAWING_WIDTH and tile.scale is None and pixels.ndim == 3:
            image = _enlarged(pixels.tobytes(), width, zoom)
        else:
            image = to_qimage(pixels)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, smooth)
        painter.drawImage(
            area, image, self._to_area(area, image.width(), image.height()).inverted()[0].mapRect(area)
        )
        if tile.moves is not None:
            self._moves(tile.moves, area)
        # A frame in the background's colour rounds the corners, far faster than a clip path.
        self._box(area.adjusted(-3, -3, 3, 3), None, self._colours.surface, width=6, corner=_CORNER + 3)
        if tile.outlined:
            self._box(area.adjusted(-2, -2, 2, 2), None, self._colours.accent, width=2.5, corner=_CORNER + 2)

    def _moves(self, moves: Floats, area: QRectF) -> None:
        """Draw a line from each landmark to its new position, and a dot at that end."""
        painter, to_area, weight = self._painter, self._to_area(area, 1, 1), max(area.width() / 200, 0.6)
        places = moves * (to_area.m11(), to_area.m22()) + (to_area.dx(), to_area.dy())
        ends = np.hstack(list(places)).tolist()
        painter.save()
        painter.setClipRect(area)
        painter.setPen(QPen(_MOVE_COLOUR, 1.2 * weight))
        painter.drawLines([QLineF(*line) for line in ends])
        painter.setPen(round_pen(_MOVE_COLOUR, 3 * weight))
        painter.drawPoints(QPolygonF([QPointF(x, y) for _, _, x, y in ends]))
        painter.restore()

    def _captions(self, tile: SheetPicture, area: QRectF, gap: int) -> None:
        left, width, bottom = area.left() - gap / 2 + 1, area.width() + gap - 2, area.bottom()
        size = 16 if area.width() > 140 else 13
        self._line(QRectF(left, area.top() - _TITLE - 2, width, _TITLE), tile.title, size, bold=True)
        if tile.share is not None:
            for share, colour in (1.0, self._colours.raised), (tile.share, self._colours.accent):
                self._box(QRectF(area.left(), bottom + 6, area.width() * share, 6), colour)
            bottom += _BAR
        self._line(QRectF(left, bottom + 2, width, _NOTE), tile.note, min(size, 14), "muted")

    def _reading(self, tile: SheetPicture, area: QRectF, cursor: QPointF) -> None:
        x, y = pixel_at(tile, cursor)
        height, width = tile.shown(0).shape[:2]
        mark = self._to_area(area, width, height).mapRect(QRectF(x, y, 1, 1)).adjusted(-2, -2, 2, 2) & area
        for colour, thickness in ("black", 3.5), ("white", 1.5):
            self._box(mark, None, colour, width=thickness, corner=0)
        top = area.top() + 4 if mark.bottom() > area.bottom() - 30 else area.bottom() - 24
        chip = QRectF(area.left() + 4, top, area.width() - 8, 20)
        self._box(chip, self._colours.surface, corner=5)
        self._line(chip, tile.reading(self._viewport.frame, x, y), 13 if area.width() > 110 else 11)

    def _banner(self, words: Words, area: QRectF) -> None:
        self._box(area, theme.mix(self._colours.raised, self._colours.surface, 0.7), corner=_CORNER)
        self._line(area.adjusted(4, 3, -4, -20), words.title, 16, words.colour, bold=True)
        self._line(area.adjusted(4, 24, -4, -3), words.text, 13, "muted")

    def _words(self, words: Words, area: QRectF) -> None:
        wide = area.width() > 140
        blocks = [
            (words.title, 16 if wide else 14, "text" if words.figure else words.colour, True),
            (words.figure, 30 if wide else 22, words.colour, True),
            (words.text, 14 if wide else 12, "muted", False),
        ]
        heights = [
            QFontMetricsF(theme.font(size, bold=bold)).boundingRect(area, WRAPPED, text).height() + 4
            if text
            else 0
            for text, size, _, bold in blocks
        ]
        in_a_row_of_words = area.height() in (_WORDS, _NARROW_WORDS)  # then the figures must line up
        top = area.top() if in_a_row_of_words else area.center().y() - sum(heights) / 2
        for block, height in zip(blocks, heights, strict=True):
            self._text(QRectF(area.left(), top, area.width(), height), *block, WRAPPED)
            top += height

    def _legend(self, sheet: Sheet, area: QRectF) -> None:
        metrics, rest = QFontMetricsF(theme.font(13)), QRectF(area)

        def write(text: str, space: int) -> None:
            self._line(rest, text, 13, "muted", align=LEFT)
            rest.setLeft(rest.left() + metrics.horizontalAdvance(text) + space)

        for scale in sheet.scales:
            write(scale.caption, 10)
            write(scale.format_value(scale.limits[0]), 6)
            bar = QRectF(rest.left(), rest.center().y() - 6, 96, 12)
            self._painter.drawImage(bar, to_qimage(scale.bar()))
            self._box(bar, None, self._colours.border, width=1, corner=0)
            rest.setLeft(bar.right() + 6)
            write(scale.format_value(scale.limits[1]), 28)
        self._line(rest, sheet.footnote, 13, "muted", align=RIGHT)

    def _line(
        self,
        area: QRectF,
        text: str,
        size: int,
        colour: str = "text",
        bold: bool = False,
        align: int = CENTRE,
    ) -> None:
        """Draw one line of text, elided if it does not fit."""
        self._text(area, _elided(text, size, bold, area.width()), size, colour, bold, align)


@lru_cache(16)
def _enlarged(rgb: bytes, width: int, zoom: int) -> QImage:
    """Cached, because every move of the cursor repaints the same pictures."""
    return to_qimage(enlarged(np.frombuffer(rgb, np.uint8).reshape(-1, width, 3), zoom))


@lru_cache(256)
def _elided(text: str, size: int, bold: bool, width: float) -> str:
    return QFontMetricsF(theme.font(size, bold=bold)).elidedText(text, Qt.TextElideMode.ElideRight, width)


def rgb_of(image: QImage) -> Pixels:
    return pixels_of(image)[..., 2::-1].copy()


def render_sheet(sheet: Sheet, width: int, height: int, colours: Colours) -> Pixels:
    """The sheet as a picture of twice this size, with a margin."""
    image = QImage(2 * width, 2 * height, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(2)
    image.fill(QColor(colours.surface))
    with QPainter(image) as painter:
        SheetPainter(painter, colours, Viewport(WHOLE)).paint(
            sheet, SheetLayout(sheet, QRectF(20, 16, width - 40, height - 28))
        )
    return rgb_of(image)
