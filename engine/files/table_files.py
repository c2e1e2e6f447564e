"""Opening a table of any supported format as text. The suffix selects the library that converts it to CSV."""

import csv
import gzip
import io
import json
import zlib
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import chardet
import numpy as np
import pyarrow as pa

from engine.errors import InputError
from engine.files.guard import note_inputs
from engine.files.remarks import remark

_LISTS = (list, np.ndarray)
_PANDAS_INDEX = "__index_level_0__"
_KINDS_BY_SIGNATURE = {
    (b"%PDF",): "a PDF document",
    (b"PK\3\4",): "a zip archive, as an .xlsx, .ods, .npz, .docx or PyTorch file is",
    (b"\xd0\xcf\x11\xe0",): "an Office file of the old kind, as an .xls or a locked workbook is",
    (b"\x1f\x8b",): "compressed with gzip, and its name should end in .gz",
    (b"BZh9", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf", b"Rar!"): "compressed, but not with gzip",
    (b"PAR1", b"ARROW1"): "a Parquet or Feather file",
    (b"\x93NUMPY",): "a NumPy array",
    (b"\x89HDF",): "an HDF5 file",
    (b"MATLAB 7.3",): "a MATLAB 7.3 file, which is HDF5 (save with -v7)",
    (b"MATLAB 5",): "a MATLAB file",
    (b"SQLite format",): "an SQLite database",
    (b"\x80\2", b"\x80\3", b"\x80\4", b"\x80\5"): "a Python pickle, which could run code",
    (b"\x89PNG", b"\xff\xd8\xff", b"GIF8"): "a picture",
    (b"RDX", b"X\n\0\0"): "a file of R's own",
    (b"<?xml", b"<!DOCTYPE", b"<html"): "XML or a web page",
}

_EXAMINED_BYTES = 32 << 20  # for the encoding; all of ten million rows would take longer than parsing them

_Converted = tuple[bytes, int]
"""CSV, and the number of its first line: 0 if that is a header made from names stored apart, else 1."""


class TableFile:
    def __init__(self, path: Path) -> None:
        self.path, suffix = path, Path(path.name.lower().removesuffix(".gz")).suffix
        self.is_text = suffix not in _CONVERTERS
        on_disk = self.is_text and path.suffix.lower() != ".gz"  # millions of rows are read in blocks
        content = read_bytes(path)
        kind = next(
            (
                f" It is {kind}."
                for signatures, kind in _KINDS_BY_SIGNATURE.items()
                if content.startswith(signatures)
            ),
            "",
        )
        if self.is_text and kind:
            raise InputError(f"Cannot read {path}.{kind} Give text, CSV or {', '.join(_CONVERTERS)}.")
        try:
            content, self.first_line = (content, 1) if self.is_text else _CONVERTERS[suffix](content)
        except Exception as error:  # each library has errors of its own for a damaged file
            raise InputError(f"Cannot read {path} as a {suffix} table: {error}.{kind}") from error
        self.size = len(content)
        self._content = None if on_disk else content
        detected = chardet.detect(content, max_bytes=_EXAMINED_BYTES)
        if (encoding := detected["encoding"]) is None and "octet" not in (
            mime_type := str(detected["mime_type"])
        ):
            raise InputError(f"Cannot read {path}. It is of the type {mime_type}, and no table.")
        self._encoding = "utf-8" if encoding in ("ascii", None) else str(encoding)
        if not self._encoding.lower().startswith("utf"):
            remedy = "That is a guess: check its accents, or save it as CSV UTF-8."
            remark(f"Warning: {path.name} is not in UTF-8, and was read as {encoding}. {remedy}")

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        try:
            with self.path.open("rb") if self._content is None else io.BytesIO(self._content) as file:
                yield io.TextIOWrapper(file, self._encoding)
        except UnicodeError as error:
            problem = "is cut short, mixes encodings or is not a text file"
            raise InputError(f"{self.path} {problem}. Save it as text or CSV, in UTF-8.") from error


def read_bytes(path: Path) -> bytes:
    note_inputs(path)
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            return file.read()
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path} is cut short or is not gzip ({error}). Copy it again.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}. Check the path.") from error


def matlab_variables(content: bytes) -> dict[str, Any]:
    from scipy.io.matlab import MatlabOpaque, loadmat

    variables = loadmat(io.BytesIO(content), simplify_cells=True)
    if any(isinstance(value, MatlabOpaque) for value in variables.values()):
        raise ValueError("it holds a table or string object. Save it with writetable, or as plain arrays")
    return {name: value for name, value in variables.items() if not name.startswith("__")}


def _spreadsheet(content: bytes) -> _Converted:
    """Convert the one visible sheet. Sheets of one row or column are ignored if a larger one exists."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    shown = (each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible)
    sheets = [sheet for sheet in map(book.get_sheet_by_name, shown) if sheet.height]
    sheets = [sheet for sheet in sheets if min(sheet.height, sheet.width) > 1] or sheets
    if len(sheets) != 1:
        names = " and ".join(sheet.name for sheet in sheets)
        raise ValueError(f"{names} hold tables. Save one as a file of its own" if sheets else "it is empty")
    margin = sheets[0].start[1] if sheets[0].start else 0
    return _csv(row[margin:] for row in sheets[0].to_python(skip_empty_area=False)), 1


def _parquet(content: bytes) -> _Converted:
    """Convert with pandas' index first, as in pandas' CSV. Nested columns, such as lists, are dropped."""
    from pyarrow import csv, parquet

    table, text = parquet.ParquetFile(pa.BufferReader(content)).read(), io.BytesIO()
    plain = (field.name for field in table.schema if not pa.types.is_nested(field.type))
    names = sorted(plain, key=lambda name: name != _PANDAS_INDEX)
    csv.write_csv(table.select(names).rename_columns([n.replace(_PANDAS_INDEX, "") for n in names]), text)
    return text.getvalue(), 0


def _of_values(data: Any) -> _Converted:
    """Convert the rows, records or columns that a JSON or MATLAB file holds."""
    data = data.tolist() if isinstance(data, np.ndarray) else data
    if isinstance(data, list):
        if not all(isinstance(row, dict) for row in data):
            return _csv(row if isinstance(row, _LISTS) else [row] for row in data), 1
        names = list(dict.fromkeys(name for row in data for name in row))
        return _csv([names, *([row.get(name) for name in names] for row in data)]), 0
    parts: dict[str, Any] = {name: part for name, part in dict(data).items() if isinstance(part, _LISTS)}
    parts = parts or {name: part for name, part in data.items() if isinstance(part, dict)}
    if {"columns", "data"} <= parts.keys():  # pandas' "split"
        return _csv([parts["columns"], *parts["data"]]), 0
    if len(parts) == 1:
        return _of_values(*parts.values())
    kinds = {name.lower().removesuffix("_scores"): part for name, part in parts.items()}
    if kinds.keys() in ({"genuine", "impostor"}, {"genuine", "imposter"}):
        return _of_values([{"label": kind, "score": score} for kind in kinds for score in kinds[kind]])
    if all(isinstance(part, dict) for part in parts.values()):  # pandas' "columns", or its "index"
        keys = list(dict.fromkeys(key for part in parts.values() for key in part))
        if not all(map(str.isdecimal, keys)):
            return _of_values([{"": name, **part} for name, part in parts.items()])
        parts = {name: [part.get(key) for key in keys] for name, part in parts.items()}
    if len({len(part) for part in parts.values()}) != 1:
        sizes = ", ".join(f"{name} {len(part)}" for name, part in parts.items())
        raise ValueError(f"its columns must have one length, and have {sizes or 'none'}")
    return _csv([list(parts), *zip(*parts.values(), strict=True)]), 0


def _json_lines(content: bytes) -> _Converted:
    """Parse the lines as one JSON list, keeping the line breaks so that an error names the right line."""
    lines = (line.strip() and b"," + line for line in content.removeprefix(BOM_UTF8).splitlines())
    return _of_values(json.loads(b"[0%s]" % b"\n".join(lines))[1:])


def as_csv(rows: Iterable[Iterable[Any]]) -> str:
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(rows)
    return text.getvalue()


def _csv(rows: Iterable[Iterable[Any]]) -> bytes:
    """Encode rows as CSV. Whole floats lose their ".0", since spreadsheets and MATLAB store ids as floats."""
    cells = ([int(x) if isinstance(x, float) and x.is_integer() else x for x in row] for row in rows)
    return as_csv(cells).encode(errors="replace")


_CONVERTERS: dict[str, Callable[[bytes], _Converted]] = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), _spreadsheet),
    ".parquet": _parquet,
    ".json": lambda content: _of_values(json.loads(content)),
    **dict.fromkeys((".jsonl", ".ndjson"), _json_lines),
    ".mat": lambda content: _of_values(matlab_variables(content)),
}
TABLE_PATTERNS = " ".join(f"*{suffix}" for suffix in (".csv", ".tsv", ".txt", ".gz", *_CONVERTERS))
"""The name patterns of tables, for a file dialog."""
