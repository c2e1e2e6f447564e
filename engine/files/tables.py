"""Tables as people save them: in any common form and separator, with titles, comments and blank rows.

Every other line is a row, or an error that names it.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Floats, Integers
from engine.errors import InputError
from engine.files.table_files import TableFile
from engine.files.table_rows import CELL_BREAK, COMMENT, Row, Rows, split_rows
from engine.progress import Progress, Step, silent

_SEPARATORS = ("\t", ";", "|", " ", ",")
_BLANK = ' \t\n,;|"\xa0\x1a'
_HEAD_LINES, _HEAD_CHARACTERS, _LONGEST_CELL = 200, 1 << 19, 1 << 16
_BLOCK_CHARACTERS = 1 << 21
_ROW_OR_COMMENT = "this may be a row or a comment. Put a space after the #, or quotes around the cell."
_SWALLOWED = "a quote opens here and closes on line {}, round what look like rows. Remove it."
MISSING = ("", "na", "n/a", "#n/a", "none", "null")


@dataclass(frozen=True)
class TableLayout:
    """How the rows of one file are written. A `separator` of " " stands for any white space."""

    separator: str
    width: int
    first_line: int
    """Of the rows. Lines count from 1, and the names that a file such as Parquet keeps apart are line 0."""
    header: tuple[str, ...] = ()


class Table(TableFile):
    """A file's first rows under each separator, from which its layout is found, and then all its rows."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.separators = _SEPARATORS if self.is_text else (",",)
        lines, filled, size = [], 0, 0
        with self.open() as text:
            while (
                filled < _HEAD_LINES and (size < _HEAD_CHARACTERS or filled < 8) and (line := text.readline())
            ):
                lines.append(line)
                filled, size = (
                    filled + bool(line.strip(_BLANK) and not re.match(COMMENT, line)),
                    size + len(line),
                )
        self.heads = {separator: self.ragged(separator, "".join(lines)) for separator in self.separators}

    def ragged(self, separator: str, text: str | None = None) -> list[Row]:
        """Rows of any widths: of the whole file, or of the `text` that it starts with."""
        if text is None:
            with self.open() as file:
                text = file.read()
        parts = split_rows(text, separator, int(not self.has_names))[0]
        return sorted(row for part in parts for row in part.listed() if "".join(row[1]).strip(_BLANK))

    def find_header(self, fits: Callable[[Sequence[str]], bool]) -> TableLayout | None:
        """The layout under the first line whose column names `fits` accepts."""
        layouts = []
        for separator in sorted(self.heads, key=" ".__eq__):  # a name may have spaces in it, or round it
            for line, cells in self.heads[separator]:
                if fits(names := tuple(map(column_name, without_empty_end(cells)))):
                    layouts.append(TableLayout(separator, len(names), line + 1, names))
                    break
        return min(layouts, key=lambda layout: layout.first_line, default=None)

    def likeliest_layout(self, worth: Callable[[list[str], str], int]) -> TableLayout | None:
        """The separator and width under which the lines' cells are `worth` most, from the first such line."""
        totals: Counter[tuple[str, int]] = Counter()
        firsts: dict[tuple[str, int], int] = {}
        for separator, head in self.heads.items():
            for line, cells in ((line, without_empty_end(cells)) for line, cells in head):
                if not cells[0].startswith("#") and (value := worth(cells, separator)):
                    totals[separator, len(cells)] += value
                    firsts.setdefault((separator, len(cells)), line)
        return next((TableLayout(*form, firsts[form]) for form, _ in totals.most_common(1)), None)

    def blocks(
        self, layout: TableLayout, numeric: int | None = None, progress: Progress = silent
    ) -> Iterator[Rows]:
        """The rows, a few megabytes at a time. Column `numeric` helps to tell a comment from a row."""
        line, above = (
            int(not self.has_names),
            [cells for n, cells in self.heads[layout.separator] if n < layout.first_line],
        )
        with self.open() as file:
            while text := file.read(_BLOCK_CHARACTERS * (1 + layout.width // 300)) + file.readline():
                quotes, end = text.count('"') if '"' in text else 0, len(text) + _LONGEST_CELL
                while quotes % 2 and len(text) < end and (more := file.readline()):
                    text, quotes = text + more, quotes + more.count('"')
                parts, text, count = split_rows(text, layout.separator, line)
                if fitting := self._fitting(parts, text, line, layout, numeric):
                    rows = Rows.joined(fitting)  # files that were joined end to end repeat their header
                    yield rows.without(rows.equal(above[-1])) if layout.header else rows
                line, megabytes = line + count, max(self.size >> 20, 1)
                progress(
                    Step(f"Reading {self.path.name}", min(file.buffer.tell() >> 20, megabytes), megabytes)
                )

    def records(self, required: Sequence[str]) -> list[tuple[int, dict[str, str]]]:
        """Each row's line and its cells by column name, if the header has the `required` names."""
        layout = self.find_header(lambda names: set(required) <= set(names))
        if layout is None:
            raise InputError(
                f"{self.path} has no header that names {', '.join(required)}. Add it as the first line."
            )
        check_header(self.path, layout)
        for line, cells in self.heads[layout.separator]:
            if line < layout.first_line - 1 and len(without_empty_end(cells)) == layout.width:
                raise line_error(
                    self.path, line, "a row stands above the header. Move it down, or put # before it."
                )
        rows = (row for block in self.blocks(layout) for row in block.listed())
        return [(line, dict(zip(layout.header, cells, strict=True))) for line, cells in rows]

    def _fitting(
        self, parts: list[Rows], text: str, first: int, layout: TableLayout, numeric: int | None
    ) -> list[Rows]:
        """Raises for a line that is neither a row of the layout nor a comment."""
        width, fitting, faults = layout.width, [], []
        lines = (
            text.split("\n") if CELL_BREAK in text or ("#" in text and re.search(r"(?m)^\s*#", text)) else []
        )
        if not lines and first >= layout.first_line and all(len(part.columns) == width for part in parts):
            return parts
        hashed = [n for n, line in enumerate(lines, first) if line.lstrip().startswith("#")]
        for part in (part.without(part.lines < layout.first_line) for part in parts):
            fits = part.equal([""] * len(part.columns), width) & (len(part.columns) >= width)
            remark = np.isin(part.lines, hashed)
            for line, cells in part.take(np.flatnonzero(fits & remark)).listed():
                if numeric is None or parse_number(cells[numeric]) is not None:
                    faults.append(
                        (
                            line,
                            _ROW_OR_COMMENT,
                        )
                    )
            for line, cells in part.take(np.flatnonzero(~fits & ~remark)).listed():
                mixed = (
                    layout.separator == "\t" and split_rows(" ".join(cells), " ", line)[0]
                )  # tabs and spaces
                if mixed and len(mixed[0].columns) == width:
                    fitting += mixed
                elif "".join(cells).strip(_BLANK):
                    count = len(without_empty_end(cells, width))
                    values = f"{count} value{'s' * (count > 1)}"
                    faults.append(
                        (line, f"{values} where the other rows have {width}. Mend or remove the line.")
                    )
            if (fits & ~remark).any():
                fitting.append(Rows(part.lines, part.columns[:width]).without(~fits | remark))
        for number, whole in enumerate(lines if CELL_BREAK in text and width > 1 else (), first):
            pieces = [
                piece.count(layout.separator) for piece in whole.split(CELL_BREAK) if piece.strip(_BLANK)
            ]
            if len(pieces) > 1 and set(pieces) == {width - 1}:
                last = number + whole.count(CELL_BREAK)
                faults.append(
                    (
                        number,
                        _SWALLOWED.format(last),
                    )
                )
        if faults:
            raise line_error(self.path, *min(faults))
        return fitting


def column_name(cell: str) -> str:
    """The name in a header cell: "Subject ID" and "subject-id" both give `subject_id`."""
    return re.sub(r"[\s-]+", "_", cell.strip("# \ufeff").lower())


def without_empty_end(cells: list[str], width: int = 0) -> list[str]:
    end = len(cells)
    while end > width and not cells[end - 1]:
        end -= 1
    return cells[:end]


def check_header(path: Path, layout: TableLayout) -> None:
    for name in layout.header:
        if name and layout.header.count(name) > 1:
            raise line_error(path, layout.first_line - 1, f"two columns are called {name}. Rename one.")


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
    """Reads the numbers of one file, and refuses to guess where "1,234" stands among decimal points."""

    def __init__(self, path: Path, what: str) -> None:
        self._path, self._what = path, what
        self._marks: dict[str, tuple[int, str]] = {}
        """The line and the cell in which each decimal mark was first seen."""

    def read(self, texts: pa.Array | Sequence[str], lines: Sequence[int] | Integers) -> Floats:
        cells, marks = texts if isinstance(texts, pa.Array) else pa.array(texts, pa.string()), "."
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
        mark = max(".,", key=cell.rfind)
        if mark in cell and mark not in self._marks:
            self._marks[mark] = (line, cell)
            if len(self._marks) == 2:
                (earlier, other), _ = self._marks.values()
                problem = (
                    f"{cell} has another decimal mark than {other} on line {earlier}. Use one throughout."
                )
                raise line_error(self._path, line, problem)
        return value


def as_text_cell(text: str) -> str:
    """Keep a spreadsheet from running a name as a formula. Different names stay different."""
    risky = text.lstrip().startswith(("=", "+", "-", "@", "'")) or text.startswith(("\t", "\r"))
    return f"'{text}" if risky and not re.fullmatch(r"[-+]?[\d.]+", text) else text


def csv_text(header: Sequence[str], rows: Iterable[Mapping[str, object]]) -> str:
    """A small table as CSV, in which text stays text."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(as_text_cell, header))
    for row in rows:
        cells = (row.get(name, "") for name in header)
        writer.writerow(as_text_cell(cell) if isinstance(cell, str) else cell for cell in cells)
    return text.getvalue()
