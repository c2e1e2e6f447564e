"""The manual, from the Markdown pages that are installed with the program."""

import re
from collections.abc import Iterator
from typing import Any

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import (
    QColor,
    QImage,
    QTextBlock,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextOption,
    QTextTable,
)
from PySide6.QtWidgets import QDialog, QLineEdit, QTextBrowser, QWidget

from engine.files.locations import manual_folder
from liv_gui.widgets import theme, zoom
from liv_gui.widgets.basics import button, column, icon_button, named, row

CONTENTS, KEYS = "README.md", "docs/live.md#keys"
_WIDTH, _PICTURE_WIDTH = 940, 820


def _is_code(block: QTextBlock) -> bool:
    return block.blockFormat().hasProperty(QTextFormat.Property.BlockCodeLanguage)


class _Pages(QTextBrowser):
    """A Markdown browser that adds what Qt's lacks: anchors at headings, spacing and scaled pictures."""

    def __init__(self) -> None:
        super().__init__(openExternalLinks=True)
        self.document().setDocumentMargin(18)
        self.setWordWrapMode(QTextOption.WrapMode.WordWrap)  # or narrow columns break inside words
        self.sourceChanged.connect(self._format_and_scroll)

    def loadResource(self, kind: int, name: QUrl | str) -> Any:
        if kind != QTextDocument.ResourceType.ImageResource.value:
            return super().loadResource(kind, name)
        picture, ratio = QImage(self.source().resolved(name).toLocalFile()), self.devicePixelRatioF()
        if not picture.isNull():
            width = round(min(picture.width(), zoom.px(_PICTURE_WIDTH)) * ratio)
            picture = picture.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
            picture.setDevicePixelRatio(ratio)
        return picture

    def _blocks(self) -> Iterator[QTextBlock]:
        return map(self.document().findBlockByNumber, range(self.document().blockCount()))

    def _format_and_scroll(self, source: QUrl) -> None:
        for table in self.document().rootFrame().childFrames():
            if isinstance(table, QTextTable):
                table_format = table.format()
                table_format.setCellPadding(zoom.px(5))
                table_format.setTopMargin(zoom.px(8))
                table.setFormat(table_format)
        for block in self._blocks():
            if (cursor := QTextCursor(block)).currentTable() is None:
                spacing = block.blockFormat()
                spacing.setTopMargin(zoom.px(20 if spacing.headingLevel() else 0 if block.textList() else 8))
                spacing.setBottomMargin(zoom.px(6))
                spacing.setNonBreakableLines(False)
                if _is_code(block):  # each line is a block, so a listing is shaded without gaps
                    spacing.setTopMargin(0 if _is_code(block.previous()) else zoom.px(8))
                    spacing.setBottomMargin(0 if _is_code(block.next()) else zoom.px(8))
                    spacing.setBackground(QColor(theme.colours().window))
                cursor.setBlockFormat(spacing)
        for block in self._blocks():
            anchor = re.sub(r"[^\w -]", "", block.text().lower()).replace(" ", "-")
            if block.blockFormat().headingLevel() and anchor == source.fragment():
                top = self.document().documentLayout().blockBoundingRect(block).top()
                self.document().size()  # forces the layout, so that the scroll bar reaches the heading
                self.verticalScrollBar().setValue(round(top))


class Manual(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Manual – LIV Studio")
        self.pages = named(_Pages(), "Manual")
        self.back_button = icon_button("previous", "The page before", self.pages.backward)
        self.back_button.setEnabled(False)
        self.pages.backwardAvailable.connect(self.back_button.setEnabled)
        self.search = named(QLineEdit(placeholderText="Find on this page"), "Find on this page")
        self.search.returnPressed.connect(self._find)
        links = button("Contents", lambda: self.present(CONTENTS)), button("Keys", lambda: self.present(KEYS))
        for link in links:
            link.setAutoDefault(False)
        bar = row(self.back_button, *links, None, self.search, gap=6)
        self.setLayout(column(bar, self.pages, margins=(12, 10, 12, 12)))
        self.resize(zoom.px(_WIDTH), min(zoom.px(760), parent.height()))
        theme.follow(self, self.pages.reload)

    def present(self, page: str) -> None:
        """Show a page, given by its path in the manual's folder and any `#heading`."""
        self.show()
        self.pages.setSource(QUrl.fromLocalFile(f"{manual_folder()}/").resolved(QUrl(page)))
        self.pages.setFocus()
        self.raise_()
        self.activateWindow()

    def _find(self) -> None:
        if not self.pages.find(self.search.text()):
            self.pages.moveCursor(QTextCursor.MoveOperation.Start)
            self.pages.find(self.search.text())
