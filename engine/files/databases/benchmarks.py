"""Readers for published benchmarks, in the files and folders in which they are distributed.

Their papers report on all pairs, so all pairs form the dev group. Only LFW is halved into dev and eval.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path

from engine.errors import InputError
from engine.files.databases import ijb, packs
from engine.files.databases.lists import PictureFinder
from engine.files.databases.pairs import FOLDS, PairList, consecutive_folds, halves, labelled_pairs
from engine.files.databases.protocol import Protocol
from engine.files.media.images import is_picture, subfolders
from engine.files.names import first_spellings
from engine.files.scores.labels import label_meaning
from engine.files.scores.score_set import FOLD
from engine.files.table_rows import Row
from engine.files.tables import Table, line_error

Reader = Callable[[Path | None], Protocol]
"""Reads a protocol, given the folder that the user named as the pictures' root, or None."""
_MOST_TITLES = 4
_LARGEST_LIST = 4 << 20  # bytes; ten times the longest benchmark list, and still quick to inspect
_PICTURE_FOLDERS = ("", "aligned images", "images")  # of CALFW and CPLFW


def benchmark_reader(path: Path) -> Reader | None:
    """The reader for the benchmark at `path`, or None for any other database and for a score file."""
    if lists := ijb.lists_of(path):
        return partial(ijb.read_ijb, *lists)
    if path.is_dir():
        if any(path.glob("[01]*/same.txt")):
            return partial(_cfp, path)
        if split := next(
            (each for each in (path / "Protocol/Split", path / "Split", path) if (each / "FP/01").is_dir()),
            None,
        ):
            raise InputError(f"CFP has two protocols. Choose {split / 'FF'} or {split / 'FP'}.")
        races = sorted(path.glob("txts/*/*_pairs.txt")) or sorted(path.glob("test/txts/*/*_pairs.txt"))
        return partial(_rfw, races) if races else None
    if packs.is_pack(path):
        return lambda root: packs.read_pack(path)
    return _list_reader(Table(path)) if path.is_file() and path.stat().st_size < _LARGEST_LIST else None


def _list_reader(table: Table) -> Reader | None:
    """Recognise a benchmark's list of pairs by its first rows."""
    head = _rows(table, whole=False)
    if table.path.name.lower().partition(".")[0].endswith("_ann") and any(
        len(cells) == 3 and sum(is_picture(Path(cell)) for cell in cells) == 2 and _has_label(cells)
        for _, cells in head
    ):
        return partial(_insightface_list, table)
    if any(len(cells) <= 2 and all(map(str.isdecimal, cells)) for _, cells in head[:_MOST_TITLES]) and any(
        _is_lfw_row(cells) for _, cells in head
    ):
        return partial(_lfw, table)
    if 2 * sum(_is_half_a_pair(cells) for _, cells in head) > len(head):
        return partial(_calfw_or_cplfw, table)
    if 2 * sum(_is_lfw_row(cells) for _, cells in head) > len(head):
        widths = {len(cells) for _, cells in _rows(table) if _is_lfw_row(cells)}
        return partial(_rfw_list, table) if widths == {3, 4} else None
    return None


def _rows(table: Table, *, whole: bool = True) -> list[Row]:
    """The rows under the separator that splits most. Widths may vary, and names contain no spaces."""

    def splits(separator: str) -> int:
        return sum(len(cells) - 1 for _, cells in table.heads[separator] if not cells[0].endswith((",", ";")))

    separator = max(table.heads, key=splits)
    with table.open() as text:
        rows = table.ragged(separator, text.read()) if whole else table.heads[separator]
    numbered = ((line, cells) for line, cells in rows if cells[0][:1] != "#" or cells[-1].isdecimal())
    return [(line, list(filter(None, cells))) for line, cells in numbered]


def _below_titles(rows: Sequence[Row], fits: Callable[[Sequence[str]], bool]) -> Sequence[Row]:
    """Drop the leading titles. A short line with a number or a picture may be a damaged row, so it stays."""
    for place, (_, cells) in enumerate(rows):
        if fits(cells) or (len(cells) <= 4 and any(c.isdecimal() or is_picture(Path(c)) for c in cells)):
            return rows[place:]
    return rows


def _is_lfw_row(cells: Sequence[str]) -> bool:
    """Whether a row is `name n1 n2` (genuine) or `name1 n1 name2 n2` (impostor)."""
    numbers = cells[1:] if len(cells) == 3 else cells[1::2]
    return len(cells) in (3, 4) and all(map(str.isdecimal, numbers))


def _has_label(cells: Sequence[str]) -> bool:
    return any(label_meaning(cell) is not None for cell in cells)


def _is_half_a_pair(cells: Sequence[str]) -> bool:
    return len(cells) == 2 and cells[1].isdecimal() and is_picture(Path(cells[0]))


def _finder(pairs: PairList, *folders: Path) -> Callable[[str], Path]:
    """A function that finds pictures in the first folder that has the first picture, else in `folders[0]`."""
    finders = [PictureFinder(folder) for folder in folders]
    return next((each for each in finders if each.find(pairs.first[0]).is_file()), finders[0]).find


def _folds_by_kind(genuine: Sequence[bool]) -> list[str]:
    """Each pair's fold, inferred from the order of genuine and impostor pairs.

    If equal runs of the two kinds alternate, each two runs are a fold. Otherwise each kind is cut into ten.
    """
    runs = [len(list(run)) for _, run in groupby(genuine)]
    regular = len(set(runs)) == 1 and len(runs) % 2 == 0 and 2 < len(runs) <= 2 * FOLDS
    count = len(runs) // 2 if regular else FOLDS
    folds = {kind: iter(consecutive_folds(size, count)) for kind, size in Counter(genuine).items()}
    return [next(folds[kind]) for kind in genuine]


def _numbered_pairs(path: Path, rows: Sequence[Row], folder: str = "") -> PairList:
    """Read rows in LFW's form, and infer the folds from their order."""
    sides: tuple[list[str], list[str]] = ([], [])
    people = {}
    for line, row in rows:
        if not _is_lfw_row(row):
            raise line_error(
                path, line, 'a row has the form "name n1 n2" or "name1 n1 name2 n2". Mend the line.'
            )
        for side, (name, number) in zip(
            sides, (row[:2], (row[0], row[2]) if len(row) == 3 else row[2:]), strict=True
        ):
            side.append(f"{folder}{name}/{name}_{int(number):04}")
            people[side[-1]] = name
    genuine, spelling = [len(row) == 3 for _, row in rows], first_spellings(people.values(), keep_case=True)
    return PairList(
        *sides,
        genuine,
        {FOLD: _folds_by_kind(genuine)},
        {key: spelling[name] for key, name in people.items()},
    )


def _lfw(table: Table, root: Path | None) -> Protocol:
    """Read LFW's list, whose header gives the number of folds and of the pairs of each kind in a fold."""
    path, rows = table.path, _rows(table)
    start = next(
        place for place, (_, cells) in enumerate(rows) if len(cells) <= 2 and all(map(str.isdecimal, cells))
    )
    (folds, per_kind), rows = [1, *map(int, rows[start][1])][-2:], rows[start + 1 :]
    if not rows or len(rows) != 2 * folds * per_kind:
        raise InputError(
            f"{path} announces {2 * folds * per_kind} pairs and has {len(rows)}. Use a whole copy."
        )
    for place, (line, row) in enumerate(rows):
        if len(row) != 3 + place // per_kind % 2:
            form = "name1 n1 name2 n2" if place // per_kind % 2 else "name n1 n2"
            raise line_error(
                path, line, f'this part of the fold has rows of the form "{form}". Mend the line.'
            )
    pairs = replace(_numbered_pairs(path, rows), columns={FOLD: consecutive_folds(len(rows), folds)})
    root = root or path.parent
    find = PictureFinder(root / "lfw" if (root / "lfw").is_dir() else root).find
    return replace(pairs.protocol(f"LFW {path.stem}", find, halves(pairs.columns[FOLD])), benchmark="LFW")


def _rfw_list(table: Table, root: Path | None) -> Protocol:
    """Read one of RFW's lists, such as `txts/African/African_pairs.txt` for the folder `data/African`."""
    path = table.path.absolute()
    pairs = _numbered_pairs(table.path, _below_titles(_rows(table), _is_lfw_row))
    race = path.stem.removesuffix("_pairs")
    homes = [root] if root else [path.parent, *path.parents[2:3]]
    find = _finder(pairs, *(home / inner for home in homes for inner in ("", race, f"data/{race}", "lfw")))
    return replace(pairs.protocol(path.stem, find), benchmark="RFW")


def _rfw(lists: Sequence[Path], root: Path | None) -> Protocol:
    """Read all of RFW's lists as one protocol, with the column `race`."""
    parts = {
        path.parent.name: _numbered_pairs(path, _rows(Table(path)), f"{path.parent.name}/") for path in lists
    }
    whole = PairList(
        [key for part in parts.values() for key in part.first],
        [key for part in parts.values() for key in part.second],
        [same for part in parts.values() for same in part.genuine],
        {
            FOLD: [fold for part in parts.values() for fold in part.columns[FOLD]],
            "race": [race for race, part in parts.items() for _ in part.genuine],
        },
        {key: f"{race}/{name}" for race, part in parts.items() for key, name in (part.people or {}).items()},
    )
    home = root or lists[0].parents[2]
    return replace(whole.protocol("RFW", _finder(whole, home / "data", home)), benchmark="RFW")


def _calfw_or_cplfw(table: Table, root: Path | None) -> Protocol:
    """Read CALFW or CPLFW. A pair is two lines of `file number`: 0 for impostors, else 1 or the fold."""
    path, rows = table.path, _below_titles(_rows(table), _is_half_a_pair)
    hint = "If the numbers are people, add the header path,subject_id."
    for place, (line, cells) in enumerate(rows):
        partner = rows[min(place ^ 1, len(rows) - 1)][1]
        if not _is_half_a_pair(cells) or place ^ 1 == len(rows) or (place % 2 and partner[1] != cells[1]):
            raise line_error(path, line, f'a pair is two lines of "file number", with one number. {hint}')
    numbers = [int(cells[1]) for _, cells in rows[::2]]
    genuine, sizes = [number > 0 for number in numbers], Counter(filter(None, numbers))
    folds = _folds_by_kind(genuine)
    if len(sizes) > 1:
        if 2 * sum(genuine) != len(genuine):
            raise InputError(f"{path} has folds of genuine pairs, but not as many impostor pairs. {hint}")
        impostor_folds = iter(sorted(sizes.elements()))
        folds = [str(number or next(impostor_folds)) for number in numbers]
    pairs = PairList(
        [cells[0] for _, cells in rows[::2]], [cells[0] for _, cells in rows[1::2]], genuine, {FOLD: folds}
    )
    find = _finder(pairs, *((root or path.parent) / inner for inner in _PICTURE_FOLDERS))
    return replace(pairs.protocol(path.stem, find), benchmark="CALFW or CPLFW", faces="central")


def _insightface_list(table: Table, root: Path | None) -> Protocol:
    """Read InsightFace's rows of `label picture picture`, in ten consecutive folds."""
    pairs, notes = labelled_pairs(table)
    pairs = replace(pairs, columns={FOLD: consecutive_folds(len(pairs.genuine)), **pairs.columns})
    protocol = pairs.protocol(table.path.stem, PictureFinder(root or table.path.parent).find)
    return replace(protocol, benchmark=packs.BENCHMARK, faces="central").noting(*notes)


def _cfp(split: Path, root: Path | None) -> Protocol:
    """Read CFP's `Split/FF` or `Split/FP`. Its folds refer by number to picture lists two folders up."""
    lists_folder, kind = split.resolve().parents[1], split.resolve().name.upper()
    if kind not in ("FF", "FP"):
        raise InputError(f"{split} has CFP's folds. Call it FF or FP, to say which lists its numbers index.")
    keys = [_cfp_pictures(lists_folder / f"Pair_list_{view}.txt") for view in kind]
    first, second, genuine, folds = [], [], [], []
    for fold in (each for each in subfolders(split) if each.name.isdecimal()):
        files = {file: _rows(Table(file)) for file in (fold / "same.txt", fold / "diff.txt")}
        same, different = map(len, files.values())
        if same != different or not same:
            raise InputError(
                f"{fold} has {same} pairs in same.txt and {different} in diff.txt, and a fold of CFP has as "
                "many of each. Use a whole copy."
            )
        for file, rows in files.items():
            for line, cells in rows:
                if len(cells) != 2 or cells[0] not in keys[0] or cells[1] not in keys[1]:
                    raise line_error(
                        file, line, "a row is two numbers from the lists of pictures. Mend the line."
                    )
                first.append(keys[0][cells[0]])
                second.append(keys[1][cells[1]])
                genuine.append(file.stem == "same")
                folds.append(str(int(fold.name)))
    people = {key: key.partition("/")[0] for key in (*first, *second)}
    start = root or lists_folder.parent
    images = next((each for each in (start / "Data/Images", start / "Images") if each.is_dir()), start)
    folder_by_person = {
        each.name: part
        for part in (images / "train", images / "test")
        if part.is_dir()
        for each in subfolders(part)
    }
    finders = {folder: PictureFinder(folder) for folder in (images, *folder_by_person.values())}
    protocol = PairList(first, second, genuine, {FOLD: folds}, people).protocol(
        f"CFP-{kind}", lambda key: finders[folder_by_person.get(people[key], images)].find(key)
    )
    return replace(protocol, benchmark="CFP")


def _cfp_pictures(path: Path) -> dict[str, str]:
    """Map each number in one of CFP's picture lists to a path such as `001/frontal/01.jpg`."""
    return {
        cells[0]: "/".join(cells[-1].replace("\\", "/").split("/")[-3:]) for _, cells in _rows(Table(path))
    }
