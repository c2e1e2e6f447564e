"""Protocol folders: lists of whom to train on, enrol and probe, in the layout of Idiap's Bob."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np

from engine.arrays import Booleans
from engine.errors import InputError
from engine.files.attacks import ATTACK_TYPE, attack_rows
from engine.files.databases.protocol import (
    Group,
    ListedPicture,
    ListedTemplate,
    Protocol,
    name_some,
    spelled_alike,
)
from engine.files.media.images import PICTURE_SUFFIXES, list_pictures
from engine.files.names import first_spellings
from engine.files.scores.score_set import Column
from engine.files.tables import Table, line_error

_SAMPLE_COLUMNS = ("path", "subject_id")
_TEMPLATE_COLUMNS = (*_SAMPLE_COLUMNS, "template_id")
_PAIR_COLUMNS = ("enroll_template_id", "probe_template_id")
_TRAINING_LIST = "train/for_background_model"
_SIDES = ("for_enrolling", "for_probing")

_ListedRows = list[tuple[int, str, ListedPicture]]
"""Each row's line, template and sample."""


def is_protocol_folder(path: Path) -> bool:
    return any(any((path / name).glob("for_*.*")) for name in ("train", "dev", "eval"))


def read_protocol_folder(folder: Path, root: Path) -> Protocol:
    pictures = PictureFinder(root)
    names = ["dev", "eval"] if any((folder / "eval").glob("for_*.*")) else ["dev"]
    files = {name: [_list_file(folder / name / side) for side in _SIDES] for name in names}
    lists = {
        file: _read_samples(file, pictures, _TEMPLATE_COLUMNS)
        for side_files in files.values()
        for file in side_files
    }
    training = _list_file(folder / _TRAINING_LIST)
    lists[training] = _read_samples(training, pictures, _SAMPLE_COLUMNS) if training.is_file() else []
    spelling, notes = spelled_alike(folder, [sample for rows in lists.values() for _, _, sample in rows])
    for rows in lists.values():
        rows[:] = [
            (line, id_, replace(picture, subject=spelling[picture.subject])) for line, id_, picture in rows
        ]
    groups, attacks = dict[str, Group](), dict[str, Group]()
    for name, side_files in files.items():
        whole = _group(folder / name, *(_templates(file, lists[file]) for file in side_files))
        groups[name], attacked = _apart_from_attacks(side_files[1], whole)
        attacks |= {name: attacked} if attacked else {}
    is_muct = re.fullmatch(r"i\d{3}[q-z][a-e]-[fm][gn]", groups["dev"].samples[0].path.stem)
    notes += ("Warning: MUCT has one session a person, so its error rates are optimistic.",) * bool(is_muct)
    train = tuple(sample for _, _, sample in lists[training])
    return Protocol(folder.resolve().name, train, groups, notes, attacks=attacks)


def _list_file(stem: Path) -> Path:
    """The list file with this stem, in whichever format it was saved. CSV takes precedence."""
    usual = stem.with_suffix(".csv")
    others = [] if usual.is_file() else sorted(stem.parent.glob(f"{stem.name}.*"))
    if len(others) > 1:
        raise InputError(f"{stem.parent} has {name_some([each.name for each in others])}. Keep one of them.")
    return others[0] if others else usual


def bare_key(listed: str) -> str:
    """A listed path in normal form, without its picture extension, for matching it between lists."""
    plain = unicodedata.normalize("NFC", listed.strip().replace("\\", "/").replace("\xa0", " ")).removeprefix(
        "./"
    )
    stem, dot, suffix = plain.rpartition(".")
    return stem if (dot + suffix).lower() in PICTURE_SUFFIXES else plain


class PictureFinder:
    """Finds listed pictures, whose extension may be left out or be in another case."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._folders: dict[Path, dict[str, list[Path]]] = {}

    def find(self, listed: str) -> Path:
        """A picture that does not exist keeps its listed path, for `Protocol.check` to report."""
        plain = listed.replace("\\", "/")
        spellings = dict.fromkeys([plain, unicodedata.normalize("NFD", plain), plain.replace("\xa0", " ")])
        found = (self._match(self._root / spelling) for spelling in spellings)
        return next(filter(None, found), self._root / plain)

    def _match(self, path: Path) -> Path | None:
        if path.parent not in self._folders:
            names: dict[str, list[Path]] = {}
            for picture in list_pictures(path.parent) if path.parent.is_dir() else ():
                for name in {picture.stem, picture.stem + picture.suffix.lower()}:
                    names.setdefault(name, []).append(picture)
            self._folders[path.parent] = names
        names = self._folders[path.parent]
        matches = names.get(path.name) or names.get(path.stem + path.suffix.lower())
        if not matches:
            return None
        if len(matches) > 1 and path not in matches:
            raise InputError(
                f"{path} may be {name_some([m.name for m in matches])}. List it with its extension."
            )
        return next((match for match in matches if match == path), matches[0])  # as the folder spells it


def read_rows(path: Path, columns: Sequence[str]) -> list[tuple[int, dict[str, str]]]:
    rows = Table(path).records(columns)
    if not rows:
        raise InputError(f"{path} has a header and no rows. Add them, or remove the file if it is optional.")
    for line, row in rows:
        for name in columns:
            if not row[name]:
                raise line_error(path, line, f"{name} is empty. Fill it in.")
    return rows


def _read_samples(path: Path, pictures: PictureFinder, columns: Sequence[str]) -> _ListedRows:
    listed = []
    for line, row in read_rows(path, columns):
        metadata = {name: value for name, value in row.items() if name and name not in _TEMPLATE_COLUMNS}
        sample = ListedPicture(pictures.find(row["path"]), row["subject_id"], row["path"], metadata)
        listed.append((line, row.get("template_id", ""), sample))
    return listed


def _templates(path: Path, listed: _ListedRows) -> tuple[ListedTemplate, ...]:
    """Group the rows into templates.

    Ids that differ only in case are merged, unless their subjects differ.
    """
    templates: dict[str, list[ListedPicture]] = {}
    exact, loose = (first_spellings((row[1] for row in listed), keep_case=keep) for keep in (True, False))
    firsts: dict[tuple[str, str], str] = {}
    for line, template_id, sample in listed:
        name = firsts.setdefault((loose[template_id], sample.subject), exact[template_id])
        members = templates.setdefault(name, [])
        if members and members[0].subject != sample.subject:
            problem = f"template {name} mixes {members[0].subject} and {sample.subject}. Split it by person."
            raise line_error(path, line, problem)
        members.append(sample)
    return tuple(ListedTemplate(name, tuple(members)) for name, members in templates.items())


def _group(folder: Path, enrolled: tuple[ListedTemplate, ...], probes: tuple[ListedTemplate, ...]) -> Group:
    matching = _list_file(folder / "for_matching")
    if not matching.is_file():
        return Group(enrolled, probes)
    rows, places = read_rows(matching, _PAIR_COLUMNS), []
    for column, side in zip(_PAIR_COLUMNS, (enrolled, probes), strict=True):
        found = Column.of([row[column] for _, row in rows]).codes_in(Column.of([each.id for each in side]))
        if found.min() < 0:
            line, row = rows[found.argmin()]
            raise line_error(matching, line, f"{column} {row[column]} is in no list. Add or correct it.")
        places.append(found.tolist())
    pairs = tuple(zip(*places, strict=True))
    extra = [name for name in rows[0][1] if name and name not in _PAIR_COLUMNS]
    return Group(enrolled, probes, pairs, {name: [row[name] for _, row in rows] for name in extra})


def _apart_from_attacks(path: Path, group: Group) -> tuple[Group, Group | None]:
    """Split a group into its bona fide trials and its attack trials, if any.

    Unless pairs are listed, an attack is compared only with the person who is named as its subject.
    """
    samples = [(place, sample) for place, probe in enumerate(group.probes) for sample in probe.samples]
    marked = attack_rows(Column.of([sample.metadata.get(ATTACK_TYPE, "") for _, sample in samples]))
    if not marked.any():
        return group, None
    owners = np.array([place for place, _ in samples])
    attacking = np.isin(np.arange(len(group.probes)), owners[marked])
    for place in owners[~marked & attacking[owners]]:
        mixed = f"template {group.probes[place].id} mixes attacks and bona fide pictures"
        raise InputError(f"In {path}, {mixed}. Put them in separate templates.")
    attacks = _with_probes(group, attacking)
    if group.pairs is None:
        claims: dict[str, list[int]] = {}
        for place, template in enumerate(group.enrolled):
            claims.setdefault(template.subject, []).append(place)
        for probe in (each for each in attacks.probes if each.subject not in claims):
            raise InputError(
                f"In {path}, the attack {probe.id} has the subject {probe.subject}, who is not enrolled. "
                "Give it the subject_id of the person whom it claims to be."
            )
        pairs = tuple(
            (claimed, at) for at, probe in enumerate(attacks.probes) for claimed in claims[probe.subject]
        )
        attacks = replace(attacks, pairs=pairs)
    elif not sum(attacks.trial_counts()):
        raise InputError(f"The attacks of {path} are in no pair. Add them to for_matching, or remove them.")
    return _with_probes(group, ~attacking), attacks


def _with_probes(group: Group, kept: Booleans) -> Group:
    """The group with only the `kept` probes, and their pairs."""
    probes = tuple(compress(group.probes, kept))
    if group.pairs is None:
        return Group(group.enrolled, probes)
    places, rows = (kept.cumsum() - 1).tolist(), [kept[probe] for _, probe in group.pairs]
    pairs = tuple((claimed, places[probe]) for claimed, probe in compress(group.pairs, rows))
    metadata = {name: list(compress(values, rows)) for name, values in group.pair_metadata.items()}
    return Group(group.enrolled, probes, pairs, metadata)
