"""A table of up to tens of millions of rows, as one column of numbers and others of coded texts."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Floats
from engine.errors import InputError
from engine.files.scores.forms import ScoreForm
from engine.files.scores.score_set import Column
from engine.files.tables import NumberReader, line_error
from engine.progress import Progress

_BLOCKS_CODED_AT_ONCE = 32  # names repeat more in more rows, which leaves fewer to be joined at the end


class Cells:
    """The numbers of one column, or else zeros, and the texts of the `wanted` ones, by their places."""

    def __init__(self, form: ScoreForm, numeric: int | None, wanted: Sequence[int], progress: Progress):
        self.form, self.numeric = form, numeric
        reader, numbers = NumberReader(form.path, "the score"), list[Floats]()
        coded: dict[int, list[Future[Column]]] = {place: [] for place in wanted}
        waiting: dict[int, list[pa.Array]] = {place: [] for place in wanted}
        with ThreadPoolExecutor(2) as coder:  # coding many names takes as long as all the parsing

            def code(least: int) -> None:
                for place, blocks in waiting.items():
                    if len(blocks) >= least:
                        wait(coded[place][-1:])  # so that texts do not pile up
                        coded[place].append(coder.submit(_coded, blocks.copy()))
                        blocks.clear()

            for lines, columns in form.table.blocks(form.layout, progress):
                numbers += [np.zeros(len(lines)) if numeric is None else reader.read(columns[numeric], lines)]
                for place, blocks in waiting.items():
                    blocks.append(columns[place])
                code(_BLOCKS_CODED_AT_ONCE)
            if not any(map(len, numbers)):
                raise InputError(f"{form.path} has no rows of trials. Check that it was written to the end.")
            code(1)
            self.numbers = np.concatenate(numbers)
            del numbers  # so that the texts are joined in its memory
            joined = ((at, Column.joined(each.result() for each in coded.pop(at))) for at in wanted)
            self.texts = {at: Column.spelled_alike(column, keep_case=True)[0] for at, column in joined}
        pa.default_memory_pool().release_unused()

    def error(self, row: int, problem: str) -> InputError:
        """It names the row's line, which is looked up only now."""
        lines = np.concatenate([block.lines for block in self.form.table.blocks(self.form.layout)])
        return line_error(self.form.path, lines[row], problem)


def _coded(blocks: Sequence[pa.Array]) -> Column:
    """Most files go probe by probe, and a run of one name is looked up only once."""
    if len(pc.run_end_encode(blocks[0][:1000]).values) > 100:
        return Column.coded(pa.concat_arrays(blocks).dictionary_encode())
    runs = [pc.run_end_encode(block) for block in blocks]
    names = Column.coded(pa.concat_arrays([each.values for each in runs]).dictionary_encode())
    lengths = np.concatenate([np.diff(each.run_ends, prepend=0) for each in runs])
    return Column(names.codes.repeat(lengths), names.labels)
