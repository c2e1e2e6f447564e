"""The one parser of tables: text to columns of cells, by Arrow's CSV reader."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple, Self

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

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        columns = [pa.concat_arrays(same) for same in zip(*(part.columns for part in parts), strict=True)]
        whole = cls(np.concatenate([part.lines for part in parts]), columns)
        return whole.take(whole.lines.argsort())

    def take(self, places: Integers) -> Self:
        return type(self)(self.lines[places], [column.take(places) for column in self.columns])

    def without(self, unwanted: Booleans) -> Self:
        return self.take(np.flatnonzero(~unwanted)) if unwanted.any() else self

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
        parts = [Rows(lines, [_trimmed(each, text) for each in columns]) for lines, columns in parts]
    filled = (part.without(part.equal([""] * len(part.columns))) for part in parts)
    return [part for part in filled if len(part.lines)], text, sum(len(part.lines) for part in parts) - quoted


def _trimmed(cells: pa.Array, text: str) -> pa.Array:
    return pc.utf8_trim_whitespace(
        pc.replace_substring(cells, CELL_BREAK, "\n") if CELL_BREAK in text else cells
    )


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
    table = csv.read_csv(
        pa.BufferReader(content),
        csv.ReadOptions(use_threads=False, block_size=len(content) + 1, column_names=names),
        csv.ParseOptions(
            delimiter=separator, quote_char=quote, ignore_empty_lines=False, invalid_row_handler=set_aside
        ),
        csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.string())),
    )
    aside = [place for rows in others.values() for place in rows]
    lines = np.delete(np.arange(first_line, first_line + table.num_rows + len(aside)), aside)
    parts = [Rows(lines, [each.chunk(0) for each in table.combine_chunks().columns])] if len(lines) else []
    for count, rows in others.items() if not width else ():
        (part,) = _parsed("\n".join(rows.values()) + "\n", separator, 0, count)
        parts.append(Rows(np.array(list(rows))[part.lines] + first_line, part.columns))
    return parts
