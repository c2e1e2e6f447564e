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
    """How a database's pictures become trials."""

    pattern: str = ""
    """Of the file names in a folder, such as "{subject}_{light}_*"."""
    metadata: Path | None = None
    """A table with further columns for each picture or person."""
    split: str = ""
    """Of people who are not in lists already: a name in `people.SPLITS`, or percentages."""
    enrol: int | None = None
    """How many pictures of each such person enrol. By default half."""
    all_pairs: bool = False
    """Compare each picture of a group once with every other."""
    usual_split: str = TRAINING
    """Where no `split` is given, and the database has none of its own."""
    training: Path | None = None
    """A table of pictures or a folder of people, which takes the place of the database's training list."""


_AS_IT_IS = Arrangement()


def open_database(
    path: Path | None, root: Path | None = None, seed: int = 0, arrangement: Arrangement = _AS_IT_IS
) -> Protocol:
    """`path` may be the name of a shipped protocol, and None stands for the sample faces.

    Listed paths start from `root`, by default the database's folder.
    """
    if root is not None and not root.exists():
        raise InputError(f"{root} does not exist. Check the path.")
    if arrangement.enrol is not None and (arrangement.enrol < 1 or arrangement.all_pairs):
        raise InputError("Enrol one picture a person or more, and not together with all pairs.")
    with collecting_remarks() as remarks:
        protocol = _arranged(path, root, seed, arrangement)
    return protocol.noting(*remarks)


def _arranged(path: Path | None, root: Path | None, seed: int, arrangement: Arrangement) -> Protocol:
    if path is not None and names_people_alone(path, root, arrangement):
        protocol = _dealt(path, root, seed, arrangement)
    else:
        protocol = sample_protocol() if path is None else _listed(path, root)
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


def names_people_alone(path: Path, root: Path | None = None, arrangement: Arrangement = _AS_IT_IS) -> bool:
    """Whether a database says who is in each picture, and leaves the trials to us."""
    if is_shipped(path, root) or not path.exists():
        return False
    if path.is_file():
        return not benchmark_reader(path) and naming.lists_pictures(path)
    listed = not arrangement.pattern and ((path / "pairs.txt").is_file() or benchmark_reader(path))
    return not (is_protocol_folder(path) or listed)


def is_shipped(path: Path, root: Path | None = None) -> bool:
    """A user's own lists of that name come first. A folder of pictures does unless a root is given."""
    if str(path) not in PROTOCOLS or path.is_file() or is_protocol_folder(path):
        return False
    return not path.exists() or (root is not None and not (path / "pairs.txt").is_file())


def _listed(path: Path, root: Path | None) -> Protocol:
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
    """The list's paths start from its own folder, or else from the `root`. Its ids are the protocol's."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path of the training list.")
    pictures, notes = _named_pictures(path, None, "")
    if root and path.is_file() and pictures and not pictures[0].path.is_file():
        pictures, notes = _named_pictures(path, root, "")
    tested = (sample.subject for group in protocol.groups.values() for sample in group.samples)
    spelling = first_spellings([*tested, *(each.subject for each in pictures)])
    train = tuple(replace(each, subject=spelling[each.subject]) for each in pictures)
    return replace(protocol, train=train).noting(*notes)


def _dealt(path: Path, root: Path | None, seed: int, arrangement: Arrangement) -> Protocol:
    pictures, notes = _named_pictures(path, root, arrangement.pattern)
    as_listed = path.is_file() and not arrangement.split
    if as_listed and (protocol := _as_the_table_says(path, pictures, arrangement.enrol)):
        return protocol.noting(*notes)
    split = arrangement.split or (EVERYBODY if arrangement.training else arrangement.usual_split)
    return split_people(path, by_person(pictures), split, seed, arrangement.enrol).noting(*notes)


def _named_pictures(
    path: Path, root: Path | None, pattern: str
) -> tuple[list[ListedPicture], tuple[str, ...]]:
    """Of a table, a flat folder or a folder of people, with notes on what was left out or merged."""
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


def _as_the_table_says(path: Path, pictures: list[ListedPicture], enrol: int | None) -> Protocol | None:
    """Where one of its columns puts every picture into training, dev or eval."""
    for column in pictures[0].metadata:
        if parts := parts_of([picture.metadata[column] for picture in pictures]):
            members = {name: [pictures[place] for place in places] for name, places in parts.items()}
            train = tuple(members.pop("train", ()))
            groups = {
                name: enrolled_and_probed(by_person(own).values(), enrol) for name, own in members.items()
            }
            return Protocol(path.name, train, groups, (f"The column {column} gave the split.",))
    return None
