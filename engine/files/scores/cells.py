"""Loading a table of up to tens of millions of rows, as one numeric column and dictionary-encoded texts."""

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

_BLOCKS_CODED_AT_ONCE = 32  # larger batches repeat more names, so fewer are left to merge at the end


class Cells:
    """All the rows of a table.

    `numbers` holds the column with the index `numeric`, or zeros if that is None. `texts` holds the `wanted`
    columns, by index.
    """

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
            del numbers  # frees memory for joining the texts
            joined = ((at, Column.joined(each.result() for each in coded.pop(at))) for at in wanted)
            self.texts = {at: Column.spelled_alike(column, keep_case=True)[0] for at, column in joined}
        pa.default_memory_pool().release_unused()

    def error(self, row: int, problem: str) -> InputError:
        """An error that names the row's line. Line numbers are not stored, so the file is read again."""
        lines = np.concatenate([block.lines for block in self.form.table.blocks(self.form.layout)])
        return line_error(self.form.path, lines[row], problem)


def _coded(blocks: Sequence[pa.Array]) -> Column:
    """Dictionary-encode blocks of text. Most files are sorted by probe, so runs of a name are hashed once."""
    if len(pc.run_end_encode(blocks[0][:1000]).values) > 100:
        return Column.coded(pa.concat_arrays(blocks).dictionary_encode())
    runs = [pc.run_end_encode(block) for block in blocks]
    names = Column.coded(pa.concat_arrays([each.values for each in runs]).dictionary_encode())
    lengths = np.concatenate([np.diff(each.run_ends, prepend=0) for each in runs])
    return Column(names.codes.repeat(lengths), names.labels)
