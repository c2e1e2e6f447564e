"""A table of up to tens of millions of rows, as one column of numbers and others of coded texts."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Floats
from engine.errors import InputError
from engine.files.scores.score_set import Column
from engine.files.tables import NumberReader, Table, TableLayout, line_error
from engine.progress import Progress, silent

_BLOCKS_CODED_AT_ONCE = 32  # names repeat more in more rows, which leaves fewer to be joined at the end


@dataclass(frozen=True, eq=False)
class Cells:
    table: Table
    layout: TableLayout
    numeric: int | None
    numbers: Floats
    texts: dict[int, Column]
    """By the place of their column."""

    def error(self, row: int, problem: str) -> InputError:
        """It names the row's line, which is looked up only now."""
        lines = np.concatenate([block.lines for block in self.table.blocks(self.layout)])
        return line_error(self.table.path, lines[row], problem)


def read_cells(
    table: Table, layout: TableLayout, numeric: int | None, wanted: Sequence[int], progress: Progress = silent
) -> Cells:
    """The numbers of one column, if any, and the texts of the `wanted` ones."""
    reader, numbers, rows = NumberReader(table.path, "the score"), list[Floats]([np.empty(0)]), 0
    coded: dict[int, list[Future[pa.DictionaryArray]]] = {place: [] for place in wanted}
    waiting: dict[int, list[pa.Array]] = {place: [] for place in wanted}
    with ThreadPoolExecutor(2) as coder:  # coding many names takes as long as all the parsing

        def code(least: int) -> None:
            for place, blocks in waiting.items():
                if len(blocks) >= least:
                    wait(coded[place][-1:])  # so that texts do not pile up
                    coded[place].append(coder.submit(_coded, blocks.copy()))
                    blocks.clear()

        for lines, columns in table.blocks(layout, progress):
            numbers += [] if numeric is None else [reader.read(columns[numeric], lines)]
            rows += len(lines)
            for place, blocks in waiting.items():
                blocks.append(columns[place])
            code(_BLOCKS_CODED_AT_ONCE)
        if not rows:
            raise InputError(f"{table.path} has no rows of trials. Check that it was written to the end.")
        code(1)
        joined = (Column.joined([each.result() for each in coded.pop(place)]) for place in wanted)
        texts = [Column.spelled_alike(column, keep_case=True)[0] for column in joined]
    cells = Cells(table, layout, numeric, np.concatenate(numbers), dict(zip(wanted, texts, strict=True)))
    del numbers
    pa.default_memory_pool().release_unused()
    return cells


def _coded(blocks: Sequence[pa.Array]) -> pa.DictionaryArray:
    """Most files go probe by probe, and a run of one name is looked up only once."""
    if len(pc.run_end_encode(blocks[0][:1000]).values) > 100:
        return pa.concat_arrays(blocks).dictionary_encode()
    runs = [pc.run_end_encode(block) for block in blocks]
    names = pa.concat_arrays([each.values for each in runs]).dictionary_encode()
    lengths = np.concatenate([np.diff(each.run_ends, prepend=0) for each in runs])
    return pa.DictionaryArray.from_arrays(names.indices.to_numpy().repeat(lengths), names.dictionary)
