"""From the paths that a user gives to results: saved runs, folders of scores, and score files."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import cycle
from pathlib import Path

from engine.errors import InputError
from engine.evaluation.results.result import BENCHMARK, FLIPPED, Result, with_distinct_names
from engine.evaluation.results.saved_runs import RUN_FILE, SUFFIX, read_run
from engine.files.atomic import tidy
from engine.files.databases import ijb
from engine.files.databases.benchmarks import benchmark_reader
from engine.files.databases.naming import lists_pictures
from engine.files.databases.protocol import IJB
from engine.files.guard import note_inputs
from engine.files.media.images import is_picture
from engine.files.scores.choices import Reading, Unlabelled
from engine.files.scores.keys import Key, key_form
from engine.files.scores.reading import (
    BY_CONTENT,
    read_bare_scores,
    read_score_pair,
    read_scores,
    with_reading_note,
)
from engine.files.scores.score_set import SCORE, ScoreSet
from engine.files.tables import Table
from engine.progress import Progress, silent

# The largest text file, and the largest other file, that `is_database` inspects, in bytes.
_LARGEST_LIST, _LARGEST_PACKED = 50 << 20, 2 << 20
_DEV = re.compile(r"(?i)(?<![a-z])dev(?:el(?:opment)?)?(?![a-z])")
_EVAL = re.compile(r"(?i)(?<![a-z])(?:eval(?:uation)?|test)(?![a-z])")
_GENUINE = re.compile(r"(?i)(?<![a-z])(?<!non.)(?:gen(?:uines?)?|true|pos(?:itives?)?|mated|target)(?![a-z])")
_IMPOSTOR = re.compile(
    r"(?i)(?<![a-z])(?:imp(?:ost[eo]rs?)?|false|neg(?:atives?)?|non.?(?:mated|target))(?![a-z])"
)


class Pairing(Enum):
    """How score files are paired as one system's dev and eval."""

    NONE = auto()
    BY_NAME = auto()
    """Names that differ only in "dev" against "eval" or "test"."""
    IN_TURN = auto()
    """Each file is dev, and the next its eval."""


@dataclass(frozen=True)
class _Source:
    """One group's scores, with the path by which they are named and paired."""

    path: Path
    files: tuple[Path, ...]
    scores: ScoreSet
    reading: Reading


def is_database(path: Path) -> bool:
    """Whether a path is something to evaluate on, and not scores to open."""
    if path.is_dir():
        return not ((path / RUN_FILE).is_file() or _score_files(path))
    largest = _LARGEST_LIST if path.suffix.lower() in ("", ".csv", ".tsv", ".txt") else _LARGEST_PACKED
    with suppress(InputError, OSError):
        if benchmark_reader(path):
            return True
        if not path.match("pairs*.txt") and path.stat().st_size < largest:
            form = key_form(Table(path))
            others = [at for at in form.places if form.is_numeric(at) and at not in form.label_candidates()]
            pictures = sum(is_picture(Path(cell)) for cell in form.example)
            pairs = (
                pictures == 2 and bool(form.label_candidates()) and (bool(form.layout.header) or not others)
            )
            scored = SCORE in form.names or any(map(form.has_fractions, form.places))
            return not scored and (pairs or lists_pictures(path))
    return path.match("pairs*.txt")


def open_results(
    paths: Sequence[Path | str | tuple[Path, Path]],
    pairing: Pairing = Pairing.BY_NAME,
    progress: Progress = silent,
    readings: Sequence[Reading] = (BY_CONTENT,),
) -> list[Result]:
    """Open saved runs, folders of scores and score files, as one result for each system.

    Parameters
    ----------
    paths : sequence of Path, str or (Path, Path)
        Saved runs, folders or score files. A tuple is a file of genuine scores and one of impostor scores.
    pairing : Pairing
        How score files are paired as dev and eval. By default, by "dev" and "eval" or "test" in their names.
        A file without a partner becomes the dev group of a system.
    progress : callable
        Called with a `ProgressStep` as the files are read.
    readings : sequence of Reading
        The options for reading score files: one for all paths, or one for each.

    Returns
    -------
    list of Result
        The systems of runs and folders, then those of score files. Their names are distinct.

    Raises
    ------
    InputError
        If a path is missing or damaged, or holds no scores.

    Examples
    --------
    >>> from engine import ScoreSet, open_results, write_scores
    >>> write_scores("ours-dev.csv", ScoreSet.of([0.1, 0.4], [0.7, 0.9]))
    >>> write_scores("ours-eval.csv", ScoreSet.of([0.2, 0.3], [0.6, 0.8]))
    >>> (result,) = open_results(["ours-dev.csv", "ours-eval.csv"])
    >>> result.name, list(result.groups)
    ('ours', ['dev', 'eval'])
    """
    results, files, pairs = [], [], []
    for source_path, reading in zip(paths, cycle(readings)):
        if isinstance(source_path, tuple):
            pairs.append(_read_pair(*source_path, reading, progress))
            continue
        path = Path(source_path)
        tidy(path if path.is_dir() else path.parent)
        if (path / RUN_FILE).is_file() or path.suffix.lower() == SUFFIX:
            results += _read_run(path / RUN_FILE if path.is_dir() else path)
        elif not path.is_dir():
            files.append((path, reading))
        elif inside := _score_files(path):
            results += open_results(inside, Pairing.BY_NAME, progress, [reading])
        else:
            raise InputError(f"{path} holds no {RUN_FILE} and no scores-dev.csv. Choose the score files.")
    systems = _paired([*_read_sources(files, progress), *pairs], pairing)
    places = {(_name(sources), sources[0].path.absolute().parent) for sources in systems}
    for sources in systems:
        groups, name = dict(zip(("dev", "eval"), sources, strict=False)), _name(sources)
        record = {f"Scores, {group}": " and ".join(map(str, each.files)) for group, each in groups.items()}
        record |= {"Column": column} if (column := sources[0].reading.score_column) else {}
        key = sources[0].reading.key
        record |= {BENCHMARK: IJB} if key and ijb.lists_of(Path(key)) else {}
        record |= FLIPPED if sources[0].reading.distances else {}
        if sum(other == name for other, _ in places) > 1:
            name = f"{sources[0].path.absolute().parent.name}/{name}"
        scores = {group: each.scores for group, each in groups.items()}
        results.append(Result(name, scores, record, _order_warnings(sources)))
    return with_distinct_names(results)


def _read_run(path: Path) -> list[Result]:
    name = path.absolute().parent.name if path.name == RUN_FILE else path.stem
    return [replace(result, record={**result.record, "Run": name}) for result in read_run(path)]


def _score_files(folder: Path) -> list[Path]:
    patterns = [f"{depth}scores-{group}*" for depth in ("", "*/") for group in ("dev", "eval")]
    return sorted(path for pattern in patterns for path in folder.glob(pattern) if path.is_file())


def _read_sources(files: Sequence[tuple[Path, Reading]], progress: Progress) -> list[_Source]:
    note_inputs(*(path for path, _ in files))
    read: dict[tuple[Path, Reading], ScoreSet | InputError] = {}
    for path, reading in dict.fromkeys(files):
        try:
            read[path, reading] = _in_a_benchmarks_order(path, reading, progress) or read_scores(
                path, reading, progress
            )
        except InputError as error:  # the file may still be readable as half of a genuine and impostor pair
            read[path, reading] = error
    partners = _impostor_files({path: outcome for (path, _), outcome in read.items()})
    sources = []
    for path, reading in files:
        if path in partners:
            sources.append(_read_pair(path, partners[path], reading, progress))
        elif path not in partners.values():
            if isinstance(outcome := read[path, reading], InputError):
                raise outcome
            if reading.histogram:
                raise InputError(
                    f"{path} is not one of a pair. --histogram takes a genuine and an impostor file."
                )
            sources.append(_Source(_unzipped(path), (path,), outcome, reading))
    return sources


def _in_a_benchmarks_order(path: Path, reading: Reading, progress: Progress) -> ScoreSet | None:
    """Bare scores labelled with the trials, people and folds of the benchmark that is their key.

    None if the key is not a benchmark, or the file holds more than bare scores.
    """
    reader = reading.key and not reading.label_column and benchmark_reader(Path(reading.key))
    if not reader or (scores := read_bare_scores(path, reading, progress)) is None:
        return None
    # Imported late because it loads the systems, which other scores do not need.
    from engine.evaluation.running.scoring import unscored

    protocol, key = reader(None), Path(reading.key or "")
    trials = ScoreSet.joined([unscored(group) for group in protocol.groups.values()])
    scored = Key(key, trials).label(path, scores, {})[0]
    return with_reading_note(scored, f"{path.name}: the trials of {protocol.name}, by order", reading)


def _impostor_files(read: Mapping[Path, ScoreSet | InputError]) -> dict[Path, Path]:
    """The impostor file of each genuine file, as in pyeer: paired by name, or if unlabelled by order."""
    parts = [path for path, each in read.items() if isinstance(each, InputError) or not each.has_both_kinds]
    partners = _partners(parts, _GENUINE, _IMPOSTOR)
    rest = [path for path in parts if isinstance(read[path], Unlabelled)]
    rest = [path for path in rest if path not in {*partners, *partners.values()}]
    for first, second in zip(rest[::2], rest[1::2], strict=False):
        if not _partners([first, second], _DEV, _EVAL):
            swapped = _IMPOSTOR.search(first.name) or _GENUINE.search(second.name)
            partners.update({second: first} if swapped else {first: second})
    return partners


def _read_pair(genuine: Path, impostor: Path, reading: Reading, progress: Progress) -> _Source:
    plain = _unzipped(genuine)
    named = plain.with_name(f"{_GENUINE.sub('', plain.stem).strip('-_. ')}_{plain.suffix}")
    return _Source(named, (genuine, impostor), read_score_pair(genuine, impostor, reading, progress), reading)


def _unzipped(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def _partners(paths: Sequence[Path], first: re.Pattern[str], second: re.Pattern[str]) -> dict[Path, Path]:
    """Pair the paths that are equal except that one has a word of `first` and the other of `second`."""

    def blanked(path: Path) -> str:
        return second.sub("*", first.sub("*", str(path)))

    def leaning(path: Path) -> int:
        return len(first.findall(str(path))) - len(second.findall(str(path)))

    alike: dict[str, list[Path]] = {}
    for path in paths:
        alike.setdefault(blanked(path), []).append(path)
    twos = (sorted(same, key=leaning, reverse=True) for same in alike.values() if len(same) == 2)
    return {one: other for one, other in twos if leaning(one) > leaning(other)}


def _paired(sources: list[_Source], pairing: Pairing) -> list[list[_Source]]:
    if pairing is Pairing.IN_TURN:
        if len(sources) > 1 and len(sources) % 2:
            raise InputError(
                f"{sources[-1].files[0]} has no eval file. Give dev, then eval, for each system."
            )
        return [sources[start : start + 2] for start in range(0, len(sources), 2)]
    by_path = {source.path: source for source in sources}
    partners = _partners([s.path for s in sources], _DEV, _EVAL) if pairing is Pairing.BY_NAME else {}
    return [
        [source, by_path[partners[source.path]]] if source.path in partners else [source]
        for source in sources
        if source.path not in partners.values()
    ]


def _order_warnings(sources: Sequence[_Source]) -> tuple[str, ...]:
    """A note if files were taken as dev and eval against what their names say."""
    if len(sources) < 2:
        return ()
    dev, test = (source.path for source in sources)
    leanings = [bool(_DEV.search(path.name)) - bool(_EVAL.search(path.name)) for path in (dev, test)]
    if leanings[0] >= 0 >= leanings[1]:
        return ()
    return (f"Warning: {dev} was taken as dev, and {test} as its eval. Give dev, then eval, of each system.",)


def _name(sources: Sequence[_Source]) -> str:
    """The file's name, or its folder's where that says more, as in `liv-plda/scores-dev.csv`."""
    path = sources[0].path
    folder = path.absolute().parent.name
    stem = path.stem.strip("-_. ")
    bare, *others = (_EVAL.sub("", _DEV.sub("", each.path.stem)).strip("-_. ") for each in sources)
    # An eval curve must not be named after the dev file alone.
    if others and others[0].lower() != bare.lower():
        return f"{stem}, {sources[1].path.stem.strip('-_. ')}"
    if bare.lower() in ("", "scores"):
        group = stem.lower().removeprefix("scores").strip("-_. ") if len(sources) == 1 else ""
        return f"{folder}-{group}".strip("-") if group or len(sources) == 2 or not stem else stem
    if len(sources) == 1:
        return stem
    return bare if bare[0].isalpha() else f"system {bare}"
