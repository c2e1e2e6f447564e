"""Parsing the text of a table into columns of cells, with Arrow's CSV reader."""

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
    """Rows of equal width, stored as columns, with each row's line number."""

    lines: Integers
    columns: list[pa.Array]

    def without(self, unwanted: Booleans) -> "Rows":
        kept = ~unwanted
        return self if kept.all() else Rows(self.lines[kept], [each.filter(kept) for each in self.columns])

    def has_width(self, width: int) -> bool:
        """Whether the rows have at least `width` cells, and all further cells are empty."""
        return len(self.columns) >= width and bool(self.equal([""] * len(self.columns), width).all())

    def equal(self, cells: Sequence[str], start: int = 0) -> Booleans:
        """Which rows have these cells, from column `start` on."""
        matching = np.ones(len(self.lines), bool)
        for column, cell in zip(self.columns[start:], cells, strict=False):
            if matching.any():
                matching &= pc.equal(column, cell).to_numpy(zero_copy_only=False)
        return matching

    def listed(self) -> list[Row]:
        cells = zip(*(column.tolist() for column in self.columns), strict=True)
        return list(zip(self.lines.tolist(), map(list, cells), strict=True))


def split_rows(text: str, separator: str, first_line: int) -> tuple[list[Rows], str, int]:
    """Parse whole lines into one `Rows` for each width, without comments and empty rows.

    A `separator` of " " stands for any white space. Also returns the text as it was parsed, with each row on
    one line, and its number of lines.
    """
    text = unicodedata.normalize("NFC", text).replace("\ufeff", "")  # macOS decomposes accents
    text = text if text.endswith("\n") else text.rstrip("\x1a") + "\n"
    spaces = np.frombuffer(text.encode() if separator == " " else b"x", np.uint8) <= ord(" ")
    if separator == " " and ("\t" in text or spaces[0] or (spaces[1:] & spaces[:-1]).any()):
        text = text.replace("\t", " ")
        while len(text) > len(text := text.replace("  ", " ")):
            pass
        text = text.replace("\n ", "\n").replace(" \n", "\n").lstrip(" ")
    quoted = '"' in text
    if ("#" in text and re.search(f"(?m)^{COMMENT}", text)) or (quoted and separator != " " and ' "' in text):
        text = _one_line_per_row(text, separator)
    # An unclosed quote swallows the extra line, which the count of rows then reveals.
    parts = _parsed(text + "\n" * quoted, separator, first_line)
    if quoted and sum(len(part.lines) for part in parts) != text.count("\n") + 1:
        parts = _parsed((text := _one_line_per_row(text, separator)) + "\n", separator, first_line)
    if not text.isascii() or any(space in text for space in f" \t{CELL_BREAK}" if space != separator):
        for _, columns in parts:
            mended = (pc.replace_substring(each, CELL_BREAK, "\n") for each in columns)
            columns[:] = map(pc.utf8_trim_whitespace, mended if CELL_BREAK in text else columns)
    count = sum(len(part.lines) for part in parts) - quoted
    return [part.without(part.equal([""] * len(part.columns))) for part in parts], text, count


def _one_line_per_row(text: str, separator: str) -> str:
    """Put each row on one line, and remove comments and stray quotes.

    Blank lines are added after a row that spanned several lines, so that line numbers stay correct.
    """
    edge = rf"(?![^{separator}\n])"
    cell = rf'(?<![^{separator}\n]) *(?:("(?:[^"]|"")*+") *{edge}|("[^"\n]*")|")'
    text = re.sub(f"(?m)^{COMMENT}|{cell}", lambda at: (at[1] or at[2] or "").replace("\n", CELL_BREAK), text)
    return re.sub(f"(?m)^.*{CELL_BREAK}.*", lambda row: row[0] + "\n" * row[0].count(CELL_BREAK), text)


def _parsed(text: str, separator: str, first_line: int, width: int = 0) -> list[Rows]:
    """Parse one `Rows` for each width. Arrow reads one width at a time, so other rows are parsed again."""
    others: dict[int, dict[int, str]] = {}

    def set_aside(row: csv.InvalidRow) -> str:
        others.setdefault(row.actual_columns, {})[row.number - 1] = row.text
        return "skip"

    middle_line = text[text.rfind("\n", 0, len(text) // 2) + 1 : text.find("\n", len(text) // 2)]
    names = [str(place) for place in range(width or re.sub(r'"[^"]*"', "", middle_line).count(separator) + 1)]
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
