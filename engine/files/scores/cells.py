"""Large tables, column by column. Arrow's reader takes the tidy blocks, and `tables` all the others."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from engine.arrays import Floats
from engine.errors import InputError
from engine.files import tables
from engine.files.scores.score_set import Column
from engine.files.tables import NumberReader, TableLayout
from engine.progress import Progress, Step, silent

_UNTIDY = f"\0\x1a\xa0\ufeff{tables.CELL_BREAK}"
_BLOCKS_CODED_AT_ONCE = 32  # names repeat more in more rows, which leaves fewer to be joined at the end

_Coded = dict[int, list[Future[pa.DictionaryArray]]]


@dataclass(frozen=True, eq=False)
class Cells:
    path: Path
    layout: TableLayout
    numeric: int | None
    numbers: Floats
    texts: dict[int, Column]
    """By the place of their column."""
    block_rows: Sequence[int]

    def error(self, row: int, problem: str) -> InputError:
        """It names the row's line, which is looked up only now."""
        block = int(np.searchsorted(np.cumsum(self.block_rows), row, "right"))
        first_line, chunk, _ = next(islice(tables.read_chunks(self.path, self.layout), block, None))
        lines = [n for n, line in enumerate(chunk.split("\n"), first_line) if line.strip()]
        if len(lines) != self.block_rows[block]:
            lines = [n for n, _ in tables.rows_of(self.path, chunk, first_line, self.layout, self.numeric)]
        return tables.line_error(self.path, lines[row - sum(self.block_rows[:block])], problem)


def read_cells(
    path: Path, layout: TableLayout, numeric: int | None, wanted: Sequence[int], progress: Progress = silent
) -> Cells:
    """The numbers of one column, if any, and the texts of the `wanted` ones."""
    reader, numbers, block_rows = NumberReader(path, "the score"), [], []
    texts: _Coded = {place: [] for place in wanted}
    waiting: dict[int, list[pa.Array]] = {place: [] for place in wanted}
    with ThreadPoolExecutor(2) as coder:  # coding many names takes as long as all the parsing
        for first_line, chunk, bytes_read in tables.read_chunks(path, layout):
            columns, values = _tidy_columns(chunk, layout), None
            if columns is not None and numeric is not None:
                values = _tidy_numbers(columns[numeric], reader, chunk, first_line)
            if columns is None or (numeric is not None and values is None):
                rows = list(tables.rows_of(path, chunk, first_line, layout, numeric))
                cells = [[row[place] for _, row in rows] for place in range(layout.width)]
                values = None if numeric is None else reader.read(cells[numeric], [line for line, _ in rows])
                columns = [pa.array(column, pa.string()) for column in cells]
            numbers.append(np.empty(0) if values is None else values)
            block_rows.append(len(columns[0]))
            for place, blocks in waiting.items():
                blocks.append(columns[place])
            if len(block_rows) % _BLOCKS_CODED_AT_ONCE == 0:
                _code(waiting, texts, coder)
            megabytes = path.stat().st_size >> 20
            progress(Step(f"Reading {path.name}", min(bytes_read >> 20, megabytes), max(megabytes, 1)))
        if not sum(block_rows):
            raise InputError(f"{path} has no rows of ordinary trials. Check that it was written to the end.")
        _code(waiting, texts, coder)
        joined = {place: Column.joined([each.result() for each in texts.pop(place)]) for place in wanted}
    joined = {place: Column.spelled_alike(each, keep_case=True)[0] for place, each in joined.items()}
    cells_read = Cells(path, layout, numeric, np.concatenate(numbers), joined, block_rows)
    del numbers
    pa.default_memory_pool().release_unused()
    return cells_read


def _code(waiting: dict[int, list[pa.Array]], coded: _Coded, coder: Executor) -> None:
    for place, blocks in waiting.items():
        if blocks:
            wait(coded[place][-1:])  # so that texts do not pile up
            coded[place].append(coder.submit(pa.concat_arrays(blocks).dictionary_encode))
            blocks.clear()


def _tidy_columns(chunk: str, layout: TableLayout) -> list[pa.Array] | None:
    """None if there is a comment, a blank row, a second header or a fault among the rows."""
    separator, quoted = layout.separator, '"' in chunk
    if any(character in chunk for character in _UNTIDY) or (quoted and separator != " " and ' "' in chunk):
        return None
    for text in _spellings(chunk, separator, quoted):
        columns = _parsed(text, separator)
        if columns is None or len(columns) < layout.width:
            continue
        if separator != " " and any(space in text for space in " \t" if space != separator):
            columns = [pc.utf8_trim_whitespace(column) for column in columns]
        columns, spare = columns[: layout.width], columns[layout.width :]
        filled = columns if separator == " " else columns[:1]
        if (
            all(pc.min(pc.binary_length(column)).as_py() for column in filled)
            and not any(pc.max(pc.binary_length(column)).as_py() for column in spare)
            and not ("#" in text and pc.any(pc.starts_with(columns[0], "#")).as_py())
            and not (quoted and len(columns[0]) != sum(map(bool, text.split("\n"))))
            and not _repeats_header(columns[-1], layout)
        ):
            return columns
    return None


def _spellings(chunk: str, separator: str, quoted: bool) -> Iterator[str]:
    """The text as it is, and then with single spaces where white space separates the cells."""
    if separator != " " or "\t" not in chunk:
        yield chunk
    if separator == " " and not quoted:
        chunk = chunk.replace("\t", " ")
        while len(chunk) > len(chunk := chunk.replace("  ", " ")):
            pass
        yield chunk.replace("\n ", "\n").replace(" \n", "\n").strip(" ")


def _parsed(text: str, separator: str) -> list[pa.Array] | None:
    first = text[:10_000].lstrip("\n").partition("\n")[0]
    names = [str(place) for place in range(len(tables.split_row(first, separator)))]
    content = text.encode()
    try:
        table = csv.read_csv(
            pa.BufferReader(content),
            csv.ReadOptions(use_threads=False, block_size=len(content) + 1, column_names=names or ["0"]),
            csv.ParseOptions(delimiter=separator, quote_char='"' if '"' in text else False),
            csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    return (
        [column.chunk(0) for column in table.combine_chunks().columns] if table.num_rows and names else None
    )


def _repeats_header(last: pa.Array, layout: TableLayout) -> bool:
    if not layout.header or not layout.header[-1]:
        return False
    alike = last.filter(pc.equal(pc.binary_length(last), len(layout.header[-1].encode())))
    words = alike.filter(pc.ascii_is_alpha(pc.binary_slice(alike.cast(pa.binary()), 0, 1).view(pa.string())))
    return layout.header[-1] in map(tables.column_name, words.unique().tolist())


def _tidy_numbers(cells: pa.Array, reader: NumberReader, chunk: str, first_line: int) -> Floats | None:
    """None if a cell is no plain number. `reader` is shown the first cell with each decimal mark."""
    marks = "."
    try:
        values = cells.cast(pa.float64())
    except pa.ArrowInvalid:
        marks = ".,"
        missing = pc.is_in(pc.ascii_lower(cells), pa.array(tables.MISSING))
        try:
            values = pc.if_else(missing, "nan", pc.replace_substring(cells, ",", ".")).cast(pa.float64())
        except pa.ArrowInvalid:
            return None
    unseen = (pc.match_substring(cells, mark) for mark in marks if mark not in reader.marks)
    for row in sorted({pc.index(found, True).as_py() for found in unseen} - {-1}):
        lines = (number for number, line in enumerate(chunk.split("\n"), first_line) if line.strip())
        reader.read([cells[row].as_py()], [next(islice(lines, row, None))])
    return values.to_numpy()
