"""Text tables as people save them: any common encoding and separator, with titles, comments and blank rows.

Every other line is a row, or an error that names it.
"""

import csv
import io
import re
import unicodedata
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, filterfalse, islice, product
from pathlib import Path
from typing import TextIO

import charset_normalizer
import numpy as np

from engine.arrays import Floats
from engine.errors import InputError
from engine.files.guard import note_inputs

_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
SEPARATORS = ("\t", ";", "|", " ", ",")
_HEAD_LINES = 200
_LONGEST_LINE = 1 << 16
_BLOCK_CHARACTERS = 1 << 21
_SAMPLE_BYTES = 1 << 20
_NEITHER_QUOTE_NOR_END = bytes(set(range(256)) - set(b'"\n'))
MISSING = frozenset({"", "na", "n/a", "#n/a", "none", "null"})
CELL_BREAK = "\u2028"
"""Stands for a line break within quotes, while its row is handled as one line."""


@dataclass(frozen=True)
class TableLayout:
    """How the rows of one file are written. A `separator` of " " stands for any white space."""

    separator: str
    width: int
    first_line: int
    """Of the rows, counted from 1."""
    header: tuple[str, ...] = ()


Head = Sequence[tuple[int, str]]
"""Lines with their numbers."""


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    note_inputs(path)
    try:
        matches = charset_normalizer.from_bytes(_sample(path), cp_isolation=_ENCODINGS, threshold=1.0)
        match = min(
            matches, key=lambda each: each.encoding != "utf_8", default=None
        )  # valid UTF-8 is no accident
        if match is None:
            raise InputError(f"{path} is cut short or is not a text file. Save it as text or CSV, in UTF-8.")
        with path.open(encoding="utf_8_sig" if match.encoding == "utf_8" else match.encoding) as text:
            yield text
    except UnicodeError as error:
        raise InputError(f"{path} is cut short or mixes encodings. Save it again in UTF-8.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}. Check the path.") from error


def _sample(path: Path) -> bytes:
    """A small file whole. Of a large one, the first lines that are not all plain ASCII."""
    with path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES) + file.readline()
        if sample.isascii() and b"\0" not in sample:
            block = next(filterfalse(bytes.isascii, iter(lambda: file.read(_SAMPLE_BYTES), b"")), b"")
            sample = block + file.readline() or sample
    return sample + bytes(-len(sample) % 4 * (len(sample) > _SAMPLE_BYTES))  # a wide line end may be cut


def column_name(cell: str) -> str:
    """The name in a header cell: "Subject ID" and "subject-id" both give `subject_id`."""
    return re.sub(r"[\s-]+", "_", cell.strip("# \ufeff").lower())


def split_row(line: str, separator: str) -> list[str]:
    """The cells of a line, without the space around them."""
    if '"' in line:
        quoted = line.strip().replace("\t", " ") if separator == " " else line
        cells = next(csv.reader([quoted], delimiter=separator, skipinitialspace=True))
        cells = [cell.replace(CELL_BREAK, "\n") for cell in cells]
    else:
        cells = line.split(None if separator == " " else separator)
    return [cell.strip() for cell in cells]


def whole_rows(
    lines: Iterable[str], separators: Sequence[str] = SEPARATORS, further: Iterable[str] = ()
) -> Iterator[str]:
    """A row with line breaks within quotes comes as one line. Blank lines follow, so that numbers stay true.

    The `further` lines are taken only to complete a row. A stray quote joins nothing.
    """
    lines, further, ahead = iter(lines), iter(further), deque[str]()
    opening = re.compile(f'(?:^|[{"".join(separators)}]) *"')
    while line := ahead.popleft() if ahead else next(lines, ""):
        row, quotes, size = [line], line.count('"'), len(line)
        if quotes % 2 and opening.search(line) and not _is_comment(line):
            while quotes % 2 and size < _LONGEST_LINE:
                if not (more := ahead.popleft() if ahead else next(lines, "") or next(further, "")):
                    break
                row.append(more)
                quotes, size = quotes + more.count('"'), size + len(more)
            if not any(_is_one_row("".join(row), separator) for separator in separators):
                ahead.extendleft(reversed(row[1:]))
                row = [line]
        yield "".join(row).replace("\n", CELL_BREAK, len(row) - 1)
        yield from "\n" * (len(row) - 1)


def _is_one_row(text: str, separator: str) -> bool:
    try:
        return bool(next(csv.reader([text], delimiter=separator, skipinitialspace=True, strict=True)))
    except csv.Error:
        return False


def _has_open_quote(chunk: str) -> bool:
    """Whether some line has an odd number of quotes, found fast enough for millions of rows."""
    return '"' in chunk and b'"' in chunk.encode().translate(None, _NEITHER_QUOTE_NOR_END).replace(b'""', b"")


def _lines_of(text: TextIO) -> Iterator[str]:
    return iter(lambda: text.readline(_LONGEST_LINE), "")


def without_empty_end(cells: list[str], width: int = 0) -> list[str]:
    while len(cells) > width and not cells[-1]:
        cells.pop()
    return cells


def head_lines(path: Path) -> list[tuple[int, str]]:
    """The first lines that are neither blank nor comments, with their numbers."""
    with open_text(path) as text:
        lines = enumerate(whole_rows(_lines_of(text)), 1)
        filled = ((n, line.strip("\n")) for n, line in lines if not (_is_blank(line) or _is_comment(line)))
        return list(islice(filled, _HEAD_LINES))


def find_header(head: Head, fits: Callable[[Sequence[str]], bool]) -> TableLayout | None:
    """The layout under the first line whose column names `fits` accepts."""
    for number, line in head:
        for separator in sorted(SEPARATORS, key=" ".__eq__):  # a name may have spaces in it, or round it
            names = tuple(map(column_name, without_empty_end(split_row(line, separator))))
            if fits(names):
                return TableLayout(separator, len(names), number + 1, names)
    return None


def likeliest_layout(head: Head, worth: Callable[[list[str], str], int]) -> TableLayout | None:
    """The separator and width under which the lines' cells are `worth` most, from the first such line."""
    totals: Counter[tuple[str, int]] = Counter()
    firsts: dict[tuple[str, int], int] = {}
    for separator, (number, line) in product(SEPARATORS, head):
        cells = without_empty_end(split_row(line, separator))
        if cells and not cells[0].startswith("#") and (value := worth(cells, separator)):
            totals[separator, len(cells)] += value
            firsts.setdefault((separator, len(cells)), number)
    return next((TableLayout(*form, firsts[form]) for form, _ in totals.most_common(1)), None)


def read_chunks(path: Path, layout: TableLayout) -> Iterator[tuple[int, str, int]]:
    """Whole rows, a few megabytes at a time: the first one's number, their text, and the bytes read."""
    number = layout.first_line
    with open_text(path) as text:
        above = list(islice(_lines_of(text), number - 1))
        while chunk := text.read(_BLOCK_CHARACTERS):
            chunk += text.readline(_LONGEST_LINE)
            if _has_open_quote("".join(above)) or _has_open_quote(chunk):  # the header may go on in the chunk
                rows = whole_rows(chain(above, io.StringIO(chunk)), [layout.separator], _lines_of(text))
                chunk = "".join(islice(rows, len(above), None))
            above = []
            # macOS writes accents as separate characters.
            yield number, unicodedata.normalize("NFC", chunk), text.buffer.tell()
            number += chunk.count("\n")


def read_records(path: Path, required: Sequence[str]) -> list[tuple[int, dict[str, str]]]:
    """Each row's line and its cells by column name, from a table whose header has the `required` names."""
    head = head_lines(path)
    layout = find_header(head, lambda names: set(required) <= set(names))
    if layout is None:
        raise InputError(f"{path} has no header that names {', '.join(required)}. Add it as the first line.")
    check_header(path, layout)
    for number, line in head:
        if (
            number < layout.first_line - 1
            and len(without_empty_end(split_row(line, layout.separator))) == layout.width
        ):
            raise line_error(path, number, "a row stands above the header. Move it down, or put # before it.")
    return [
        (line, dict(zip(layout.header, cells, strict=True)))
        for first_line, chunk, _ in read_chunks(path, layout)
        for line, cells in rows_of(path, chunk, first_line, layout)
    ]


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
        self.marks: dict[str, tuple[int, str]] = {}
        """The line and the cell in which each decimal mark was first seen."""

    def read(self, cells: Sequence[str], lines: Sequence[int]) -> Floats:
        joined = "".join(cells)
        try:
            if "_" in joined:
                raise ValueError("Python alone reads 1_0 as a number")
            values = np.fromiter(map(float, cells), np.float64, len(cells))
        except ValueError:
            return np.array([self._read_one(cell, line) for cell, line in zip(cells, lines, strict=True)])
        if "." in joined and "." not in self.marks:
            first = next(index for index, cell in enumerate(cells) if "." in cell)
            self._read_one(cells[first], lines[first])
        return values

    def _read_one(self, cell: str, line: int) -> float:
        value = parse_number(cell)
        if value is None:
            raise line_error(self._path, line, f"{self._what} {cell[:40]!r} is not a number. Correct it.")
        mark = max(".,", key=cell.rfind)
        if mark in cell and mark not in self.marks:
            self.marks[mark] = (line, cell)
            if len(self.marks) == 2:
                (earlier, other), _ = self.marks.values()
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


def _is_blank(line: str) -> bool:
    return not line.strip(' \t\n,;|"\xa0\x1a')


def _is_comment(line: str) -> bool:
    return re.match(r"\s*#+(\s|$)", line) is not None


def rows_of(
    path: Path, chunk: str, first_line: int, layout: TableLayout, numeric: int | None = None
) -> Iterator[tuple[int, list[str]]]:
    """Each row's line and cells. Column `numeric` helps to tell a comment from a row."""
    for number, line in enumerate(chunk.replace("\ufeff", "").split("\n"), first_line):
        if _is_blank(line) or _is_comment(line):
            continue
        cells = _cells(path, number, line, layout)
        complete = len(cells) == layout.width
        if line.lstrip().startswith("#"):
            if complete and (numeric is None or parse_number(cells[numeric]) is not None):
                problem = (
                    "this may be a row or a comment. Put a space after the #, or quotes around the cell."
                )
                raise line_error(path, number, problem)
        elif not complete:
            values = "1 value" if len(cells) == 1 else f"{len(cells)} values"
            problem = f"{values} where the other rows have {layout.width}. Mend or remove the line."
            raise line_error(path, number, problem)
        elif CELL_BREAK in line and _may_be_several_rows(line, layout, numeric):
            last = number + line.count(CELL_BREAK)
            problem = f"a quote opens here and closes on line {last}, round what look like rows. Remove it."
            raise line_error(path, number, problem)
        elif not is_header(cells, layout):
            yield number, cells


def _may_be_several_rows(line: str, layout: TableLayout, numeric: int | None) -> bool:
    parts = line.replace('"', "").split(CELL_BREAK)
    rows = [split_row(part, layout.separator) for part in parts if not _is_blank(part)]
    return len(rows) > 1 and all(
        len(row) == layout.width and (numeric is None or parse_number(row[numeric]) is not None)
        for row in rows
    )


def _cells(path: Path, number: int, line: str, layout: TableLayout) -> list[str]:
    if len(line) >= _LONGEST_LINE:
        raise line_error(path, number, "the line is too long to be a row. Check that this is the right file.")
    cells = without_empty_end(split_row(line, layout.separator), layout.width)
    if len(cells) != layout.width and layout.separator in " \t":  # tabs and spaces are often mixed
        other = split_row(line, "\t" if layout.separator == " " else " ")
        return other if len(other) == layout.width else cells
    return cells


def is_header(cells: Sequence[str], layout: TableLayout) -> bool:
    """Files that were joined end to end repeat their header."""
    if not layout.header or cells[0][:2].lower() != layout.header[0][:2]:
        return False
    return tuple(map(column_name, cells)) == layout.header
