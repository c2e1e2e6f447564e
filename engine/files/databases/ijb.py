"""IJB-B and IJB-C as InsightFace lists them: `file template media`, and `template template label`."""

from pathlib import Path

import numpy as np

from engine.errors import InputError
from engine.files.databases.lists import PictureFinder
from engine.files.databases.pairs import joined_by
from engine.files.databases.protocol import IJB, Group, ListedPicture, ListedTemplate, Protocol
from engine.files.media.images import is_picture
from engine.files.scores.cells import Cells
from engine.files.scores.keys import key_form
from engine.files.scores.labels import read_labels
from engine.files.scores.score_set import Column
from engine.files.tables import Table, line_error
from engine.progress import silent

_MEMBERS, _PAIRS = "*tid_mid*", "*pair_label*"
_BAD_ROW = "a row has a file, and the numbers of its template and its medium. Mend the line."


def lists_of(path: Path) -> tuple[Path, Path] | None:
    """IJB's lists of template members and of pairs, given either file, `meta`, or the parent of `meta`."""
    if path.is_file() and not (path.match(_MEMBERS) or path.match(_PAIRS)):
        return None
    for folder in [path.parent] if path.is_file() else [path, path / "meta"]:
        found = [[path] if path.match(name) else sorted(folder.glob(name)) for name in (_MEMBERS, _PAIRS)]
        if all(found):
            if len(found[0]) + len(found[1]) > 2:
                raise InputError(f"{folder} has the lists of several IJB sets. Give each set its own folder.")
            return found[0][0], found[1][0]
    return None


def read_ijb(members: Path, pairs: Path, root: Path | None) -> Protocol:
    """Read the protocol. The lists name no people, so templates linked by genuine pairs are one person."""
    rows, home = _members(members), root or members.absolute().parent.parent
    finder = PictureFinder(home / "loose_crop" if (home / "loose_crop").is_dir() else root or members.parent)
    ids = Column.of([template for _, template, _ in rows])
    form = key_form(Table(pairs))
    if form.width != 3:
        raise InputError(f"{pairs} is not a list of IJB's pairs. Give rows of two templates and a label.")
    cells = Cells(form, None, form.places, silent)
    genuine, sides = read_labels(cells.texts[2], cells.error), [cells.texts[0], cells.texts[1]]
    first, second = (side.codes_in(ids) for side in sides)
    for side, places in zip(sides, (first, second), strict=True):
        if places.min() < 0:
            raise cells.error(
                row := int(places.argmin()), f"template {side[row]} is not in {members.name}. Add it."
            )
    names, owners = ids.labels.tolist(), joined_by(first, second, genuine, len(ids.labels)).tolist()
    samples: list[list[ListedPicture]] = [[] for _ in names]
    for (key, _, medium), place in zip(rows, ids.codes.tolist(), strict=True):
        samples[place].append(ListedPicture(finder.find(key), names[owners[place]], key, medium=medium))
    templates = [ListedTemplate(name, tuple(pictures)) for name, pictures in zip(names, samples, strict=True)]
    listed = (Column.of(side.labels.tolist()).codes_in(ids) for side in sides)
    enrolled, probes = (tuple(templates[place] for place in places) for places in listed)
    group = Group(enrolled, probes, np.column_stack([side.codes for side in sides]), labels=genuine)
    name, order = pairs.name.partition("_")[0].upper(), tuple(key for key, _, _ in rows)
    return Protocol(name, (), {"dev": group}, tuple(form.notes), IJB, "central", order)


def _members(path: Path) -> list[list[str]]:
    """The rows of (file, template, medium), below any title and header."""
    table = Table(path)
    layout = table.likeliest_layout(lambda cells, _: len(cells) == 3 and any(map(str.isdecimal, cells[1:])))
    if layout is None:
        raise InputError(
            f"{path} is not a list of IJB's pictures. Give rows of a file, its template and its medium."
        )
    for line, cells in table.above(layout):
        if any(is_picture(Path(cell)) for cell in cells):
            raise line_error(path, line, _BAD_ROW)
    rows = [row for block in table.blocks(layout) for row in block.listed()]
    numbered = [at for at in (1, 2) if sum(cells[at].isdecimal() for _, cells in rows) > 0.9 * len(rows)]
    for line, cells in rows:
        if not all(cells) or not all(cells[at].isdecimal() for at in numbered):
            raise line_error(path, line, _BAD_ROW)
    return [cells for _, cells in rows]
