"""The hand-out: each step's picture with its title and note, two to an A4 page."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QFile, QMarginsF, QSizeF, QUrl
from PySide6.QtGui import (
    QColor,
    QImage,
    QPageLayout,
    QPageSize,
    QPdfWriter,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextImageFormat,
)

from engine.files.atomic import replacing
from engine.files.databases import london, samples
from liv_gui.lecture.rendering import Slide
from liv_gui.palette import LIGHT
from liv_gui.widgets import theme

_DOTS_AN_INCH = 96  # for the layout only: text stays text, and pictures keep their pixels


class _Document(QTextDocument):
    """Reads each slide's picture when it is printed, and keeps none."""

    def __init__(self, slides: Sequence[Slide]) -> None:
        super().__init__()
        self._slides = slides

    def loadResource(self, kind: int, name: QUrl | str) -> QImage:
        slide = self._slides[int(QUrl(name).path())]
        return QImage(str(slide.picture)).copy(slide.page)


def save_handout(path: Path, title: str, slides: Sequence[Slide]) -> None:
    with replacing(path, private=True) as scratch:
        file = QFile(scratch)
        try:
            if file.open(QFile.OpenModeFlag.WriteOnly):
                _print(QPdfWriter(file), title, slides)
            if file.error() != QFile.FileError.NoError or not file.flush():
                raise OSError(file.errorString())
        finally:
            file.close()


def _print(writer: QPdfWriter, title: str, slides: Sequence[Slide]) -> None:
    writer.setTitle(title)
    writer.setCreator("LIV Studio")
    writer.setResolution(_DOTS_AN_INCH)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(QMarginsF(18, 12, 18, 12), QPageLayout.Unit.Millimeter)
    document = _Document(slides)
    document.documentLayout().setPaintDevice(writer)
    document.setDocumentMargin(0)
    document.setPageSize(QSizeF(writer.width(), writer.height()))
    cursor = QTextCursor(document)
    cursor.insertText(title, _text_format(20, bold=True))
    for faces, credit in (("london", london.CREDIT), ("att", samples.CREDIT)):
        if any(faces in slide.sample_sets for slide in slides):
            _paragraph(cursor, f"Sample faces: {credit}.", _text_format(10, LIGHT.muted))
    for index, slide in enumerate(slides):
        heading = f"{index + 1}  {slide.step.title}"
        _paragraph(cursor, heading, _text_format(15, bold=True), 16, new_page=index > 0 and index % 2 == 0)
        _paragraph(cursor, "", _text_format(2), 4)
        picture = QTextImageFormat()
        picture.setName(str(index))
        picture.setWidth(writer.width() - 2)
        picture.setHeight(picture.width() * slide.page.height() / slide.page.width())
        cursor.insertImage(picture)
        for line in slide.step.note.splitlines():
            _paragraph(cursor, line, _text_format(12), 6)
        for remark in slide.remarks:
            _paragraph(cursor, remark, _text_format(10, LIGHT.muted), 4)
    document.print_(writer)


def _text_format(pixels: int, colour: str = LIGHT.text, *, bold: bool = False) -> QTextCharFormat:
    font = theme.font(pixels, bold=bold)
    font.clearFeatures()  # tabular digits could not be searched for or copied in the PDF
    text_format = QTextCharFormat()
    text_format.setFont(font)
    text_format.setForeground(QColor(colour))
    return text_format


def _paragraph(
    cursor: QTextCursor, text: str, text_format: QTextCharFormat, above: int = 0, *, new_page: bool = False
) -> None:
    block = QTextBlockFormat()
    block.setTopMargin(above)
    if new_page:
        block.setPageBreakPolicy(QTextFormat.PageBreakFlag.PageBreak_AlwaysBefore)
    cursor.insertBlock(block, text_format)
    cursor.insertText(text)
