"""The one parser of tables: text to columns of cells, by Arrow's CSV reader."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from engine.arrays import Booleans, Integers

CELL_BREAK = "\v"
"""Stands for a line break within quotes, while its row is handled as one line."""
COMMENT = r"[ \t]*#+(?:[^\S\n].*)?$"

Row = tuple[int, list[str]]
"""A line's number and its cells."""


class Rows(NamedTuple):
    """Of one width."""

    lines: Integers
    columns: list[pa.Array]

    def without(self, unwanted: Booleans) -> "Rows":
        kept = ~unwanted
        return self if kept.all() else Rows(self.lines[kept], [each.filter(kept) for each in self.columns])

    def has_width(self, width: int) -> bool:
        """Any further cells must be empty."""
        return len(self.columns) >= width and bool(self.equal([""] * len(self.columns), width).all())

    def equal(self, cells: Sequence[str], start: int = 0) -> Booleans:
        """Which rows have these cells, from column `start` on."""
        found = np.ones(len(self.lines), bool)
        for column, cell in zip(self.columns[start:], cells, strict=False):
            if found.any():
                found &= pc.equal(column, cell).to_numpy(zero_copy_only=False)
        return found

    def listed(self) -> list[Row]:
        cells = zip(*(column.tolist() for column in self.columns), strict=True)
        return list(zip(self.lines.tolist(), map(list, cells), strict=True))


def split_rows(text: str, separator: str, first_line: int) -> tuple[list[Rows], str, int]:
    """Whole lines as rows by their widths, without comments and empty rows. " " stands for any white space.

    Also gives the text as it was parsed, with each row on one line, and its number of lines.
    """
    text = unicodedata.normalize("NFC", text).replace("\ufeff", "")  # macOS writes accents apart
    text = text if text.endswith("\n") else text.rstrip("\x1a") + "\n"
    spaces = np.frombuffer(text.encode() if separator == " " else b"x", np.uint8) <= ord(" ")
    if separator == " " and ("\t" in text or spaces[0] or (spaces[1:] & spaces[:-1]).any()):
        text = text.replace("\t", " ")
        while len(text) > len(text := text.replace("  ", " ")):
            pass
        text = text.replace("\n ", "\n").replace(" \n", "\n").lstrip(" ")
    quoted = '"' in text
    if ("#" in text and re.search(f"(?m)^{COMMENT}", text)) or (quoted and separator != " " and ' "' in text):
        text = _row_by_row(text, separator)
    parts = _parsed(text + "\n" * quoted, separator, first_line)  # an open quote takes the further line too
    if quoted and sum(len(part.lines) for part in parts) != text.count("\n") + 1:
        parts = _parsed((text := _row_by_row(text, separator)) + "\n", separator, first_line)
    if not text.isascii() or any(space in text for space in f" \t{CELL_BREAK}" if space != separator):
        for _, columns in parts:
            mended = (pc.replace_substring(each, CELL_BREAK, "\n") for each in columns)
            columns[:] = map(pc.utf8_trim_whitespace, mended if CELL_BREAK in text else columns)
    count = sum(len(part.lines) for part in parts) - quoted
    return [part.without(part.equal([""] * len(part.columns))) for part in parts], text, count


def _row_by_row(text: str, separator: str) -> str:
    """Without comments and stray quotes. Blank lines follow a row that had several, so numbers stay true."""
    edge = rf"(?![^{separator}\n])"
    cell = rf'(?<![^{separator}\n]) *(?:("(?:[^"]|"")*+") *{edge}|("[^"\n]*")|")'
    text = re.sub(f"(?m)^{COMMENT}|{cell}", lambda at: (at[1] or at[2] or "").replace("\n", CELL_BREAK), text)
    return re.sub(f"(?m)^.*{CELL_BREAK}.*", lambda row: row[0] + "\n" * row[0].count(CELL_BREAK), text)


def _parsed(text: str, separator: str, first_line: int, width: int = 0) -> list[Rows]:
    """Arrow takes one width at a time, and hands back the rows of any other."""
    others: dict[int, dict[int, str]] = {}

    def set_aside(row: csv.InvalidRow) -> str:
        others.setdefault(row.actual_columns, {})[row.number - 1] = row.text
        return "skip"

    usual = text[text.rfind("\n", 0, len(text) // 2) + 1 : text.find("\n", len(text) // 2)]
    names = [str(place) for place in range(width or re.sub(r'"[^"]*"', "", usual).count(separator) + 1)]
    content, quote = text.encode(), '"' in text and '"'
    parsing = csv.ParseOptions(delimiter=separator, quote_char=quote, ignore_empty_lines=False)
    parsing.invalid_row_handler = set_aside
    reading = csv.ReadOptions(use_threads=False, block_size=len(content) + 1, column_names=names)
    as_text = csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.string()))
    table = csv.read_csv(pa.BufferReader(content), reading, parsing, as_text).combine_chunks()
    aside = [place for rows in others.values() for place in rows]
    lines = np.delete(np.arange(first_line, first_line + table.num_rows + len(aside)), aside)
    parts = [Rows(lines, [each.chunk(0) for each in table.columns])] if len(lines) else []
    for count, rows in others.items() if not width else ():
        (part,) = _parsed("\n".join(rows.values()) + "\n", separator, 0, count)
        parts.append(Rows(np.array(list(rows))[part.lines] + first_line, part.columns))
    return parts
