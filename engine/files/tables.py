"""Reading tables in any common format and with any separator, allowing for titles, comments and blank rows.

Any other line must be a valid row, or else an error names the line.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, TextIO, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Floats, Integers
from engine.errors import InputError
from engine.files.table_files import TableFile, as_csv
from engine.files.table_rows import CELL_BREAK, COMMENT, Row, Rows, split_rows
from engine.progress import Progress, ProgressStep, silent

_SEPARATORS = ("\t", ";", "|", " ", ",")
_BLANK = ' \t\n,;|"\xa0\x1a'
_HEAD_LINES, _HEAD_CHARACTERS, _LONGEST_CELL = 200, 1 << 19, 1 << 16
_BLOCK_CHARACTERS = 1 << 21
MISSING = ("", "na", "n/a", "#n/a", "none", "null")


@dataclass(frozen=True)
class TableLayout:
    """How the rows of one file are written. A `separator` of " " stands for any white space."""

    separator: str
    width: int
    first_line: int
    """The line number of the first row, below any titles and header."""
    header: tuple[str, ...] = ()


class Table(TableFile):
    """A table file. `heads` holds its first rows as split by each separator, for finding the layout."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        start, filled = "", 0
        with self.open() as text:
            for line in text:
                start += line
                filled += bool(line.strip(_BLANK) and not re.match(COMMENT, line))
                if filled >= (_HEAD_LINES if len(start) < _HEAD_CHARACTERS else 8):
                    break
        self.heads = {
            separator: self.ragged(separator, start) for separator in (_SEPARATORS if self.is_text else ",")
        }

    def ragged(self, separator: str, text: str) -> list[Row]:
        """Split the file's `text`, or the start of it, into rows that may differ in width."""
        return _listed(split_rows(text, separator, self.first_line)[0])

    def head_rows(self, layout: TableLayout) -> dict[int, list[str]]:
        """The first rows that have the layout's width, by line number."""
        rows = {line: without_empty_end(cells, layout.width) for line, cells in self.heads[layout.separator]}
        return {line: cells for line, cells in rows.items() if len(cells) == layout.width}

    def above(self, layout: TableLayout) -> list[Row]:
        """The lines above the first row: any titles, and the header."""
        head = self.heads[layout.separator]
        return [(line, without_empty_end(cells)) for line, cells in head if line < layout.first_line]

    def find_header(self, fits: Callable[[Sequence[str]], bool]) -> TableLayout | None:
        """The layout under the first line whose column names `fits` accepts. A name may hold spaces."""
        layouts = (
            TableLayout(separator, len(names), line + 1, names)
            for separator, head in self.heads.items()
            for line, cells in head
            if fits(names := tuple(map(column_name, without_empty_end(cells))))
        )
        return min(layouts, key=lambda layout: (layout.first_line, layout.separator == " "), default=None)

    def check_header(self, layout: TableLayout) -> None:
        for name in (name for name in layout.header if name and layout.header.count(name) > 1):
            raise line_error(self.path, layout.first_line - 1, f"two columns are called {name}. Rename one.")

    def likeliest_layout(self, worth: Callable[[list[str], str], int]) -> TableLayout | None:
        """The separator and width whose lines score highest in total under `worth(cells, separator)`.

        The rows start at the first line that scores above 0 in that layout. None if no line does.
        """
        totals: Counter[tuple[str, int]] = Counter()
        firsts: dict[tuple[str, int], int] = {}
        for separator, head in self.heads.items():
            for line, cells in ((line, without_empty_end(cells)) for line, cells in head):
                by_commas = separator == " " and any(x.endswith(",") for x in (cells[0], *cells[-2:-1]))
                if not by_commas and not cells[0].startswith("#") and (value := worth(cells, separator)):
                    totals[separator, len(cells)] += value
                    firsts.setdefault((separator, len(cells)), line)
        return next((TableLayout(*form, firsts[form]) for form, _ in totals.most_common(1)), None)

    def blocks(self, layout: TableLayout, progress: Progress = silent) -> Iterator[Rows]:
        """The rows, a few megabytes at a time."""
        line, width, megabytes = self.first_line, layout.width, max(self.size >> 20, 1)
        header = self.above(layout)[-1][1] if layout.header else None  # concatenated files repeat it
        with self.open() as file, ThreadPoolExecutor(2) as pool:
            parsed = (pool.submit(split_rows, text, layout.separator, 0) for text in _whole_rows(file, width))
            for block, _ in pairwise(chain(parsed, [None])):  # the next block is parsed meanwhile
                parts, text, count = cast(Future[Any], block).result()
                parts = [part.without(part.lines + line < layout.first_line) for part in parts]
                parts = [Rows(places + line, columns) for places, columns in parts if len(places)]
                doubtful = CELL_BREAK in text or ("#" in text and re.search(r"(?m)^\s*#", text))
                if doubtful or len(parts) > 1 or not all(part.has_width(width) for part in parts):
                    lines = dict(enumerate(text.split("\n"), line))
                    rows = {n: self._checked_cells(n, lines[n], cells, layout) for n, cells in _listed(parts)}
                    kept = [number for number, cells in rows.items() if cells]
                    columns = [pa.array([rows[n][at] for n in kept], pa.string()) for at in range(width)]
                    parts = [Rows(np.array(kept), columns)] if kept else []
                for part in (Rows(each.lines, each.columns[:width]) for each in parts):
                    yield part.without(part.equal(header)) if header else part
                line, done = line + count, min(file.buffer.tell() >> 20, megabytes)
                progress(ProgressStep(f"Reading {self.path.name}", done, megabytes))

    def records(self, required: Sequence[str]) -> list[tuple[int, dict[str, str]]]:
        """Each row's line and its cells by column name, if the header has the `required` names."""
        layout = self.find_header(lambda names: set(required) <= set(names))
        if layout is None:
            raise InputError(f"{self.path} has no header that names {', '.join(required)}. Add it as line 1.")
        self.check_header(layout)
        for line in (line for line, cells in self.above(layout)[:-1] if len(cells) == layout.width):
            raise line_error(self.path, line, "a row is above the header. Move it down, or put # before it.")
        rows = (row for block in self.blocks(layout) for row in block.listed())
        return [(line, dict(zip(layout.header, cells, strict=True))) for line, cells in rows]

    def _checked_cells(self, number: int, line: str, cells: list[str], layout: TableLayout) -> list[str]:
        """The cells of a row, or an empty list for a comment. Raises for any other line."""
        width, cells = layout.width, without_empty_end(cells, layout.width)
        if len(cells) != width and layout.separator == "\t" and len(line.split()) == width:
            cells = line.split()  # tabs and spaces are often mixed
        pieces = [each.count(layout.separator) + 1 for each in line.split(CELL_BREAK) if each.strip(_BLANK)]
        if line.lstrip().startswith("#"):
            if len(cells) != width:
                return []
            problem = "this may be a row or a comment. Put a space after the #, or quote the cell."
        elif len(cells) != width:
            values = f"{len(cells)} value{'s' * (len(cells) > 1)}"
            problem = f"{values} where the other rows have {width}. Mend or remove the line."
        elif len(pieces) > 1 and set(pieces) == {width}:
            last = number + line.count(CELL_BREAK)
            problem = f"a quote opens here and closes on line {last}, round several rows. Remove it."
        else:
            return cells
        raise line_error(self.path, number, problem)


def _whole_rows(file: TextIO, width: int) -> Iterator[str]:
    """Read blocks of text that end at a line break outside quotes, giving up on an overlong cell."""
    while text := file.read(_BLOCK_CHARACTERS * (1 + width // 300)) + file.readline():
        quotes, end = text.count('"') if '"' in text else 0, len(text) + _LONGEST_CELL
        while quotes % 2 and len(text) < end and (more := file.readline()):
            text, quotes = text + more, quotes + more.count('"')
        yield text


def _listed(parts: Sequence[Rows]) -> list[Row]:
    return sorted(row for part in parts for row in part.listed() if "".join(row[1]).strip(_BLANK))


def column_name(cell: str) -> str:
    """The name in a header cell: "Subject ID" and "subject-id" both give `subject_id`."""
    return re.sub(r"[\s-]+", "_", cell.strip("# \ufeff").lower())


def without_empty_end(cells: list[str], width: int = 0) -> list[str]:
    end = len(cells)
    while end > width and not cells[end - 1]:
        end -= 1
    return cells[:end]


def line_error(path: Path, line: int, problem: str) -> InputError:
    return InputError(f"{path}, line {line}: {problem}")


def parse_number(cell: str) -> float | None:
    """A number with a decimal point or comma, NaN for a missing value, or None for anything else."""
    if cell.lower() in MISSING:
        return float("nan")
    cell = cell.replace("\xa0", "").replace("\u202f", "")  # no-break spaces between thousands
    if "," in cell and "." in cell:
        grouped = re.fullmatch(r"[-+−]?\d{1,3}([.,])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+", cell)
        cell = cell.replace(grouped[1], "") if grouped else cell
    try:
        return None if "_" in cell else float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None


class NumberReader:
    """Reads the numbers of one file. It refuses mixed decimal marks, which make "1,234" ambiguous."""

    def __init__(self, path: Path, what: str) -> None:
        self._path, self._what = path, what
        self._marks: dict[str, str] = {}  # where each decimal mark was first seen

    def read(self, texts: pa.Array | Sequence[str], lines: Sequence[int] | Integers) -> Floats:
        cells, marks = pa.array(texts, pa.string()), "."
        try:
            values = cells.cast(pa.float64())
        except pa.ArrowInvalid:
            missing, marks = pc.is_in(pc.ascii_lower(cells), pa.array(MISSING)), ".,"
            try:
                values = pc.if_else(missing, "nan", pc.replace_substring(cells, ",", ".")).cast(pa.float64())
            except pa.ArrowInvalid:
                return np.array([self._read_one(*each) for each in zip(cells.tolist(), lines, strict=True)])
        unseen = (pc.match_substring(cells, mark) for mark in marks if mark not in self._marks)
        for row in sorted({pc.index(found, True).as_py() for found in unseen} - {-1}):
            self._read_one(cells[row].as_py(), lines[row])
        return values.to_numpy()

    def _read_one(self, cell: str, line: int) -> float:
        value = parse_number(cell)
        if value is None:
            raise line_error(self._path, line, f"{self._what} {cell[:40]!r} is not a number. Correct it.")
        if (mark := max(".,", key=cell.rfind)) in cell and mark not in self._marks:
            for other in self._marks.values():
                raise line_error(self._path, line, f"{cell} has another decimal mark than {other}. Use one.")
            self._marks[mark] = f"{cell} on line {line}"
        return value


def as_text_cell(text: str) -> str:
    """Keep a spreadsheet from running a name as a formula. Different names stay different."""
    risky = text.lstrip().startswith(("=", "+", "-", "@", "'")) or text.startswith(("\t", "\r"))
    return f"'{text}" if risky and not re.fullmatch(r"[-+]?[\d.]+", text) else text


def csv_text(header: Sequence[str], rows: Iterable[Mapping[str, object]]) -> str:
    """A small table as CSV, in which text stays text."""
    lines = [header, *([row.get(name, "") for name in header] for row in rows)]
    return as_csv([as_text_cell(cell) if isinstance(cell, str) else cell for cell in line] for line in lines)
