"""Databases that are lists of pairs: LFW's `pairs.txt`, and rows of two pictures and a label."""

from collections.abc import Mapping, Sequence
from itertools import compress
from pathlib import Path

from scipy.cluster.hierarchy import DisjointSet

from engine.errors import InputError
from engine.files.databases.lists import PictureFinder
from engine.files.databases.protocol import (
    Group,
    ListedPicture,
    ListedTemplate,
    Protocol,
    name_some,
    parts_of,
)
from engine.files.scores.keys import key_form, read_key
from engine.files.scores.sides import sides_of
from engine.files.tables import Table, line_error


def read_pairs(path: Path, root: Path) -> Protocol:
    """LFW's list starts with the number of folds and of pairs."""
    table = Table(path)
    separator = max(table.heads, key=lambda each: sum(len(cells) for _, cells in table.heads[each]))
    rows = [(n, list(filter(None, cells))) for n, cells in table.ragged(separator) if cells[0][:1] != "#"]
    counts = (n for n, (_, row) in enumerate(rows[:5]) if len(row) <= 2 and all(map(str.isdecimal, row)))
    start = next(counts, None)
    return _read_labelled(path, root) if start is None else _read_lfw(path, root, rows[start:])


def _read_labelled(path: Path, root: Path) -> Protocol:
    """All is dev, unless a column says dev and eval, or gives folds as LFW does."""
    refusal = InputError(
        f"{path} is no database. Give rows of two pictures and a label, a table with the columns path and "
        "subject_id, or LFW's pairs.txt, which starts with the number of folds and of pairs."
    )
    form = key_form(Table(path))
    if form.layout.width < 3 or not form.label_candidates():
        raise refusal
    key = read_key(form)
    first, second = sides_of(key.columns)
    if first is None or second is None:
        raise refusal
    sides, labels = (first.texts(), second.texts()), key.genuine.tolist()
    further = {name: each.texts() for name, each in key.columns.items() if each not in (first, second)}
    finder, person = PictureFinder(root), _people(*sides, labels)
    pictures = {name: ListedPicture(finder.find(name), subject, name) for name, subject in person.items()}
    groups = {
        name: _paired(
            [pictures[sides[0][row]] for row in rows],
            [pictures[sides[1][row]] for row in rows],
            {column: [values[row] for row in rows] for column, values in further.items()},
            tuple(labels[row] for row in rows),
        )
        for name, rows in _parts(further, len(labels)).items()
    }
    notes = [*key.notes, f"{path.name} names no people, so pictures that genuine pairs join count as one."]
    if odd := [
        f"{a} {b}" for a, b, same in zip(*sides, labels, strict=True) if not same and person[a] == person[b]
    ]:
        notes.append(f"Warning: genuine pairs join the two sides of these impostor pairs: {name_some(odd)}.")
    return Protocol(path.stem, (), groups, tuple(notes))


def _people(first: Sequence[str], second: Sequence[str], genuine: Sequence[bool]) -> dict[str, str]:
    """For each picture, the first of those that it is joined to."""
    person = {name: name for pair in zip(first, second, strict=True) for name in pair}
    joined = DisjointSet(person)
    for one, other in compress(zip(first, second, strict=True), genuine):
        joined.merge(one, other)
    firsts: dict[str, str] = {}
    return {name: firsts.setdefault(joined[name], name) for name in person}


def _parts(columns: Mapping[str, Sequence[str]], count: int) -> Mapping[str, Sequence[int]]:
    for values in columns.values():
        if parts := parts_of(values):
            return {name: rows for name, rows in parts.items() if name != "train"}
    folds = list(dict.fromkeys(columns.get("fold", ())))
    later = set(folds[(len(folds) + 1) // 2 :])
    halves = ("test" if fold in later else "dev" for fold in columns.get("fold", ()))
    return parts_of(list(halves)) if folds else {"dev": range(count)}


def _read_lfw(path: Path, root: Path, rows: Sequence[tuple[int, list[str]]]) -> Protocol:
    """The first half of the folds is dev and the rest eval. Each trial keeps its fold as metadata."""
    folds, each = [1, *map(int, rows[0][1])][-2:]
    rows = rows[1:]
    if not rows or len(rows) != 2 * folds * each:
        raise InputError(f"{path} announces {2 * folds * each} pairs and has {len(rows)}. Use a whole copy.")
    pictures = PictureFinder(root / "lfw" if (root / "lfw").is_dir() else root)
    pairs = [
        (*_lfw_pair(path, line, row, index // each % 2 == 0, pictures), str(index // (2 * each) + 1))
        for index, (line, row) in enumerate(rows)
    ]
    middle = (folds + 1) // 2 * 2 * each
    halves = {"dev": pairs[:middle], "eval": pairs[middle:]}
    columns = {name: zip(*half, strict=True) for name, half in halves.items() if half}
    groups = {
        name: _paired(first, second, {"fold": folds}) for name, (first, second, folds) in columns.items()
    }
    return Protocol(f"LFW {path.stem}", (), groups)


def _lfw_pair(
    path: Path, line: int, row: list[str], same: bool, pictures: PictureFinder
) -> tuple[ListedPicture, ListedPicture]:
    cells = [*row[:2], row[0], *row[2:]] if same and len(row) > 1 else row
    if len(cells) != 4 or not (cells[1].isdecimal() and cells[3].isdecimal()):
        form = "name n1 n2" if same else "name1 n1 name2 n2"
        raise line_error(path, line, f'this part of the fold has rows of the form "{form}". Mend the line.')

    def sample(name: str, number: str) -> ListedPicture:
        key = f"{name}/{name}_{int(number):04}"
        return ListedPicture(pictures.find(key), name, key)

    return sample(*cells[:2]), sample(*cells[2:])


def _paired(
    first: Sequence[ListedPicture],
    second: Sequence[ListedPicture],
    metadata: Mapping[str, Sequence[str]],
    labels: tuple[bool, ...] | None = None,
) -> Group:
    def side(listed: Sequence[ListedPicture]) -> tuple[tuple[ListedTemplate, ...], list[int]]:
        distinct: Mapping[str, ListedPicture] = {sample.key: sample for sample in listed}
        places = {key: place for place, key in enumerate(distinct)}
        templates = tuple(map(ListedTemplate.of, distinct.values()))
        return templates, [places[sample.key] for sample in listed]

    (enrolled, left), (probes, right) = side(first), side(second)
    return Group(enrolled, probes, tuple(zip(left, right, strict=True)), metadata, labels)
