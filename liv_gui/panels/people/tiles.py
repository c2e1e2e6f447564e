"""Lists and grids of portraits. Only the visible tiles are read and painted."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import (
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QPointF,
    QRectF,
    QSize,
    QSizeF,
    QStringListModel,
    Qt,
    Signal,
)
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QImage,
    QKeyEvent,
    QKeySequence,
    QPainter,
    QPen,
    QPixmap,
    QPixmapCache,
)
from PySide6.QtWidgets import (
    QAbstractItemView,
    QListView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QToolTip,
)

from liv_gui.widgets import icons, theme, zoom
from liv_gui.widgets.basics import plain_tip
from liv_gui.widgets.thumbnails import paint_portrait

Index = QModelIndex | QPersistentModelIndex

_ROW_HEIGHT = 58
_MARGIN = 5


@dataclass(frozen=True, eq=False)
class Tile:
    key: Hashable
    portrait: Callable[[], QImage | None]
    title: str
    detail: str = ""
    badge: str = ""
    """The name of an icon to put in the corner."""


class Tiles(QListView):
    """A list of rows with a portrait, title and detail. With `side`, a grid of portraits of that size."""

    selected = Signal()
    """The user changed the selection."""
    delete_pressed = Signal()

    def __init__(self, name: str, side: int | None = None) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.tiles: Sequence[Tile] = ()
        self._model = QStringListModel(self)  # a Python model would be called for every row at every layout
        self._filling = False
        self.setModel(self._model)
        self.setItemDelegate(_TileDelegate(self, side))
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setUniformItemSizes(True)
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        if side is not None:
            self.setFlow(QListView.Flow.LeftToRight)
            self.setWrapping(True)
            self.setResizeMode(QListView.ResizeMode.Adjust)

    @property
    def selected_rows(self) -> list[int]:
        spans = self.selectionModel().selection().toList()
        return sorted({row for span in spans for row in range(span.top(), span.bottom() + 1)})

    @property
    def selected_keys(self) -> list[Any]:
        return [self.tiles[row].key for row in self.selected_rows]

    def fill(
        self, tiles: Sequence[Tile], select: Iterable[Hashable] = (), otherwise: int | None = None
    ) -> None:
        """Show the tiles. Select those whose keys are in `select`, or else the row nearest to `otherwise`."""
        wanted, position = set(select), self.verticalScrollBar().value()
        rows = [row for row, tile in enumerate(tiles) if tile.key in wanted]
        if not rows and tiles and otherwise is not None:
            rows = [min(otherwise, len(tiles) - 1)]
        self._filling = True
        self.tiles = tiles
        self._model.setStringList([tile.title for tile in tiles])
        self.doItemsLayout()
        self.verticalScrollBar().setValue(position)
        selection = QItemSelection()
        for row in rows:
            selection.select(self._model.index(row), self._model.index(row))
        if rows:
            self.setCurrentIndex(self._model.index(rows[0]))
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self._filling = False

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        super().selectionChanged(selected, deselected)
        if not self._filling:
            self.selected.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Delete):
            self.delete_pressed.emit()
        else:
            super().keyPressEvent(event)


class _TileDelegate(QStyledItemDelegate):
    def __init__(self, view: Tiles, side: int | None) -> None:
        super().__init__(view)
        self._view, self._side = view, side
        self._title_font, self._detail_font = theme.font(bold=True), theme.font(13)

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        if self._side is None:
            return QSize(100, zoom.px(_ROW_HEIGHT))
        return QSize(1, 1) * zoom.px(self._side + 2 * _MARGIN)

    def helpEvent(
        self, event: QHelpEvent, view: QAbstractItemView, option: QStyleOptionViewItem, index: Index
    ) -> bool:
        if not index.isValid():
            return False
        tile = self._view.tiles[index.row()]
        QToolTip.showText(event.globalPos(), plain_tip(f"{tile.title}\n{tile.detail}".strip()), view)
        return True

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        """Each tile is cached as a pixmap, since every call into Qt may have to wait for a worker thread."""
        tile, area, ratio = self._view.tiles[index.row()], option.rect, self._view.devicePixelRatioF()
        image, selected = tile.portrait(), bool(option.state & QStyle.StateFlag.State_Selected)
        content = (tile.title, tile.detail, tile.badge, None if image is None else image.cacheKey())
        key = repr((content, selected, area.width(), area.height(), ratio, theme.is_dark()))
        pixmap = QPixmap()
        if not QPixmapCache.find(key, pixmap):
            pixmap = QPixmap(area.size() * ratio)
            pixmap.setDevicePixelRatio(ratio)
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as pixmap_painter:
                pixmap_painter.scale(zoom.factor(), zoom.factor())
                self._draw(
                    pixmap_painter,
                    QRectF(QPointF(), QSizeF(area.size()) / zoom.factor()),
                    tile,
                    image,
                    selected,
                )
            QPixmapCache.insert(key, pixmap)
        painter.drawPixmap(area.topLeft(), pixmap)

    def _draw(
        self, painter: QPainter, area: QRectF, tile: Tile, image: QImage | None, selected: bool
    ) -> None:
        colours = theme.colours()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if selected:
            painter.setPen(Qt.PenStyle.NoPen if self._side is None else QPen(QColor(colours.accent), 2))
            painter.setBrush(QColor(theme.mix(colours.accent, colours.surface, 0.2)))
            painter.drawRoundedRect(area.adjusted(2, 2, -2, -2), 9, 9)
        side = area.height() - 2 * _MARGIN
        picture = QRectF(_MARGIN, _MARGIN, side, side)
        paint_portrait(painter, picture, image)
        if tile.badge:
            _paint_badge(painter, QRectF(picture.right() - 29, picture.top() + 3, 26, 26), tile.badge)
        if self._side is None:
            self._paint_words(painter, area.adjusted(side + 16, 8, -8, -8), tile)

    def _paint_words(self, painter: QPainter, area: QRectF, tile: Tile) -> None:
        colours, align = theme.colours(), Qt.AlignmentFlag
        for text, font, colour, edge in (
            (tile.title, self._title_font, colours.text, align.AlignTop),
            (tile.detail, self._detail_font, colours.muted, align.AlignBottom),
        ):
            painter.setFont(font)
            painter.setPen(QColor(colour))
            shown = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(area.width()))
            painter.drawText(area, align.AlignLeft | align.AlignAbsolute | edge, shown)


def _paint_badge(painter: QPainter, area: QRectF, icon: str) -> None:
    colours = theme.colours()
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colours.surface))
    painter.drawEllipse(area)
    colour = colours.undecided if icon == "warning" else colours.accent
    icons.paint_icon(painter, icon, area.adjusted(4, 4, -4, -4), colour, 2.0)
