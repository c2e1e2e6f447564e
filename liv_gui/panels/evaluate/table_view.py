"""A table of figures on screen."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QGuiApplication, QKeyEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QStackedWidget, QTableView

from engine.files.tables import as_text_cell
from liv_gui.reports.cells import Cell, ReportTable
from liv_gui.reports.chart import shortened
from liv_gui.widgets import theme, zoom
from liv_gui.widgets.basics import label, plain_tip

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
_ROOT = QModelIndex()
_LEFT, _RIGHT = (
    side | Qt.AlignmentFlag.AlignVCenter for side in (Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight)
)


class _Model(QAbstractTableModel):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.rows: Any = []
        self.colours: Mapping[str, str] = {}

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.rows[0]) if self.rows else 0

    def data(self, index: Index, role: int = 0) -> Any:
        cell = self.rows[index.row()][index.column()]
        if role == Role.DecorationRole and cell.values.keys() & {"system", "against"}:
            return QColor(self.colours.get(cell.text, "transparent"))
        return _cell_data(cell, shortened(cell.text, 26) if cell.is_name else cell.text, role)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= self.columnCount():
            return None
        return _cell_data(self.rows[0][section], self.rows[0][section].heading, role)


def _cell_data(cell: Cell, text: str, role: int) -> Any:
    if role == Role.DisplayRole:
        return text
    if role == Role.TextAlignmentRole:
        return _LEFT if cell.is_name else _RIGHT
    return plain_tip(cell.explanation or cell.text) if role == Role.ToolTipRole else None


class _Grid(QTableView):
    """Columns widen but never narrow as figures change, so that dragging a threshold does not shake them."""

    def __init__(self) -> None:
        super().__init__()
        self.cells = _Model(self)
        self.widths: list[int] = []
        self.setModel(self.cells)
        self._zoom = zoom.factor()
        self._size_text()
        theme.signals.changed.connect(self._size_text)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        zoom.sized(self.verticalHeader().setDefaultSectionSize, 27)
        self.horizontalHeader().setHighlightSections(False)

    def _size_text(self) -> None:
        self.setFont(theme.zoomed_font(14))
        self.widths = [round(width * zoom.factor() / self._zoom) for width in self.widths]
        self._zoom = zoom.factor()
        self.fit_columns()

    def fit_columns(self) -> None:
        spare = max(self.viewport().width() - sum(self.widths), 0) // max(len(self.widths), 1)
        for place, width in enumerate(self.widths):
            self.setColumnWidth(place, width + spare)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.fit_columns()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not event.matches(QKeySequence.StandardKey.Copy) or not self.cells.rows:
            super().keyPressEvent(event)
            return
        chosen = [self.cells.rows[index.row()] for index in self.selectionModel().selectedRows()]
        rows = [
            [as_text_cell(c.text) if c.is_name else c.text for c in row] for row in chosen or self.cells.rows
        ]
        headings = [as_text_cell(cell.heading) for cell in self.cells.rows[0]]
        QGuiApplication.clipboard().setText("\n".join("\t".join(row) for row in (headings, *rows)))


class TableView(QStackedWidget):
    """A table, or in its place the reason why there is none."""

    filled = Signal(str)
    """A table has been shown. Carries its title."""

    def __init__(self) -> None:
        super().__init__()
        self.table: ReportTable | None = None
        self.grid = _Grid()
        self.message = label(role="muted", wrap=True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.addWidget(self.grid)
        self.addWidget(self.message)

    def show_message(self, text: str) -> None:
        self.table = None
        self.message.setText(text)
        self.setCurrentWidget(self.message)

    def show_table(self, table: ReportTable, colours: Mapping[str, str]) -> None:
        grid, model = self.grid, self.grid.cells
        model.colours = colours
        if _headings_and_row_names(table) == (self.table and _headings_and_row_names(self.table)):
            model.rows = table.rows
            grid.viewport().update()
        else:
            model.beginResetModel()
            model.rows, grid.widths = table.rows, [0] * len(table.rows[0])
            model.endResetModel()
        self.table = table
        widths = [max(pair) for pair in zip(grid.widths, self._needed_widths(table), strict=True)]
        if widths != grid.widths:
            grid.widths = widths
            grid.fit_columns()
        grid.setAccessibleName(table.title)
        self.setCurrentWidget(grid)
        self.filled.emit(table.title)

    def _needed_widths(self, table: ReportTable) -> list[int]:
        advance = self.grid.fontMetrics().horizontalAdvance
        widths = []
        for cells in zip(*table.rows, strict=True):
            longest = shortened(max((cell.text for cell in cells), key=len), 26)
            widths.append(
                max(advance(longest) + (44 if cells[0].is_name else 18), advance(cells[0].heading) + 16)
            )
        return widths


def _headings_and_row_names(table: ReportTable) -> tuple[list[str], list[str]]:
    return [cell.heading for cell in table.rows[0]], [row[0].text for row in table.rows]
