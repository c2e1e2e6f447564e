"""Recognising the kind of a database, and reading it as a protocol."""

from dataclasses import dataclass, replace
from pathlib import Path

from engine.errors import InputError
from engine.files.databases import naming
from engine.files.databases.benchmarks import benchmark_reader
from engine.files.databases.lists import is_protocol_folder, read_protocol_folder
from engine.files.databases.pairs import read_pairs
from engine.files.databases.people import (
    EVERYBODY,
    TRAINING,
    by_person,
    enrolled_and_probed,
    loose_pictures,
    pictures_in_folders,
    respelled,
    sample_protocol,
    split_people,
    unread_pictures,
)
from engine.files.databases.protocol import Group, ListedPicture, Protocol, name_some, parts_of
from engine.files.databases.shipped import PROTOCOLS, shipped_protocol
from engine.files.names import first_spellings
from engine.files.remarks import collecting_remarks
from engine.files.tables import Table


@dataclass(frozen=True)
class Arrangement:
    """How a database's pictures become trials.

    `pattern`, `split` and `enrol` apply only to a database that has no lists of trials.

    Attributes
    ----------
    pattern : str
        How the file names give the subject and metadata, such as "{subject}_{light}_*".
    metadata : Path, optional
        A table with further columns for each picture or person.
    split : str
        The percentages of people in training, dev and eval, such as "60/20/20", or one of the names
        "training" (50/25/25), "everybody" (0/50/50) and "dev" (0/100/0).
    enrol : int, optional
        How many pictures of each person are enrolled. By default half.
    all_pairs : bool
        Whether to compare each picture of a group once with every other. This excludes `enrol`.
    usual_split : str
        The split that is used if `split` is empty and the database has none.
    training : Path, optional
        A table of pictures or a folder of people, which replaces the database's training list.

    Examples
    --------
    >>> from engine import Arrangement, Plan, sample_folder
    >>> arrangement = Arrangement(split="60/20/20", enrol=3)
    >>> plan = Plan(sample_folder(), systems=["eigenfaces"], arrangement=arrangement)
    >>> plan.arrangement.enrol
    3
    """

    pattern: str = ""
    metadata: Path | None = None
    split: str = ""
    enrol: int | None = None
    all_pairs: bool = False
    usual_split: str = TRAINING
    training: Path | None = None


_DEFAULT_ARRANGEMENT = Arrangement()


def open_database(
    path: Path | None,
    root: Path | None = None,
    seed: int = 0,
    arrangement: Arrangement = _DEFAULT_ARRANGEMENT,
) -> Protocol:
    """Read a database as a protocol. `path` may name a shipped protocol, or be None for the sample faces.

    Listed paths are relative to `root`, by default the database's folder.
    """
    if root is not None and not root.exists():
        raise InputError(f"{root} does not exist. Check the path.")
    if arrangement.enrol is not None and (arrangement.enrol < 1 or arrangement.all_pairs):
        raise InputError("Enrol one picture a person or more. To compare all pairs, give no number to enrol.")
    with collecting_remarks() as remarks:
        protocol = _arranged(path, root, seed, arrangement)
    return protocol.noting(*remarks)


def _arranged(path: Path | None, root: Path | None, seed: int, arrangement: Arrangement) -> Protocol:
    if path is not None and lists_no_trials(path, root, arrangement):
        protocol = _split_into_protocol(path, root, seed, arrangement)
    else:
        protocol = sample_protocol() if path is None else _listed_protocol(path, root)
        if arrangement.split or arrangement.enrol or arrangement.pattern:
            raise InputError(
                f"{protocol.name} has lists of its own. Leave out the split, pattern and enrolment."
            )
    if arrangement.training is not None:
        protocol = _trained_on(protocol, Path(arrangement.training), root)
    if arrangement.metadata is not None:
        protocol = naming.with_metadata(protocol, Path(arrangement.metadata))
    if arrangement.all_pairs:
        if protocol.groups["dev"].labels is not None:
            raise InputError(f"{protocol.name} does not say who is who, so only its own pairs can be scored.")
        groups = {name: Group.of_all_pairs(group.samples) for name, group in protocol.groups.items()}
        protocol = replace(protocol, groups=groups)
    return protocol


def lists_no_trials(
    path: Path, root: Path | None = None, arrangement: Arrangement = _DEFAULT_ARRANGEMENT
) -> bool:
    """Whether a database only says who is in each picture, and lists no trials."""
    if is_shipped(path, root) or not path.exists():
        return False
    if path.is_file():
        return not benchmark_reader(path) and naming.lists_pictures(path)
    listed = not arrangement.pattern and ((path / "pairs.txt").is_file() or benchmark_reader(path))
    return not (is_protocol_folder(path) or listed)


def is_shipped(path: Path, root: Path | None = None) -> bool:
    """Whether `path` means a shipped protocol, and not the user's file or folder of the same name.

    The user's lists take precedence. So does a folder of pictures, unless a `root` is given.
    """
    if str(path) not in PROTOCOLS or path.is_file() or is_protocol_folder(path):
        return False
    return not path.exists() or (root is not None and not (path / "pairs.txt").is_file())


def _listed_protocol(path: Path, root: Path | None) -> Protocol:
    """Read a database that lists its trials."""
    if is_shipped(path, root):
        return shipped_protocol(str(path), root)
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path, or name one of {', '.join(PROTOCOLS)}.")
    if is_protocol_folder(path):
        return read_protocol_folder(path, root or path)
    pairs = path / "pairs.txt" if (path / "pairs.txt").is_file() else path
    reader = benchmark_reader(pairs)
    return reader(root) if reader else read_pairs(Table(pairs), root or pairs.parent)


def _trained_on(protocol: Protocol, path: Path, root: Path | None) -> Protocol:
    """Replace the training list, and spell its ids as the protocol does.

    The list's paths are relative to its folder, or to `root` if the first picture is not found there.
    """
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path of the training list.")
    pictures, notes = _named_pictures(path, None, "")
    if root and path.is_file() and pictures and not pictures[0].path.is_file():
        pictures, notes = _named_pictures(path, root, "")
    tested = (sample.subject for group in protocol.groups.values() for sample in group.samples)
    spelling = first_spellings([*tested, *(each.subject for each in pictures)])
    train = tuple(replace(each, subject=spelling[each.subject]) for each in pictures)
    return replace(protocol, train=train).noting(*notes)


def _split_into_protocol(path: Path, root: Path | None, seed: int, arrangement: Arrangement) -> Protocol:
    """Make trials for a database that lists none, by the table's split column or by a random split."""
    pictures, notes = _named_pictures(path, root, arrangement.pattern)
    as_listed = path.is_file() and not arrangement.split
    if as_listed and (protocol := _split_by_column(path, pictures, arrangement.enrol)):
        return protocol.noting(*notes)
    split = arrangement.split or (EVERYBODY if arrangement.training else arrangement.usual_split)
    return split_people(path, by_person(pictures), split, seed, arrangement.enrol).noting(*notes)


def _named_pictures(
    path: Path, root: Path | None, pattern: str
) -> tuple[list[ListedPicture], tuple[str, ...]]:
    """The pictures of a table, flat folder or folder of people, with notes on omissions and merged ids."""
    notes: tuple[str, ...] = ()
    if path.is_file():
        pictures = naming.named_by_table(path, root or path.parent)
    elif pattern:
        pictures, others = naming.named_by_pattern(path, pattern)
        notes = (f"Pictures that do not fit the pattern were left out: {name_some(others)}.",) * bool(others)
    else:
        pictures, notes = pictures_in_folders(path), loose_pictures(path)
    pictures, merged = respelled(path, pictures)
    return pictures, (*notes, *unread_pictures(path), *merged)


def _split_by_column(path: Path, pictures: list[ListedPicture], enrol: int | None) -> Protocol | None:
    """The protocol from a column that assigns every picture to training, dev or eval. None without one."""
    for column in pictures[0].metadata:
        if parts := parts_of([picture.metadata[column] for picture in pictures]):
            members = {name: [pictures[place] for place in places] for name, places in parts.items()}
            train = tuple(members.pop("train", ()))
            groups = {
                name: enrolled_and_probed(by_person(part).values(), enrol) for name, part in members.items()
            }
            return Protocol(path.name, train, groups, (f"The column {column} gave the split.",))
    return None
