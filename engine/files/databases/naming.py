"""Reading each picture's subject and metadata from a pattern of file names, or from a table."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from engine.errors import InputError
from engine.files import tables
from engine.files.databases.lists import PictureFinder, bare_key, read_rows
from engine.files.databases.protocol import ListedPicture, Protocol, name_some
from engine.files.media.images import list_pictures
from engine.files.names import first_spellings

# The accepted names of each column. The standard name is first, and wins if a table has several.
_PATH = (
    *("path", "file", "filename", "file_name", "filepath", "file_path"),
    *("image", "image_path", "image_name", "img", "img_path", "picture", "photo"),
)
_SUBJECT = ("subject_id", "subject", "person", "person_id", "identity", "identity_id", "id", "name", "label")
_FIELD = re.compile(r"\{(\w*)(?::(\d*)(d?))?\}")


def named_by_pattern(folder: Path, pattern: str) -> tuple[list[ListedPicture], list[str]]:
    """The pictures whose names fit a pattern such as "{subject}_{light}_*", and the names that do not."""
    expressions = [_expression(pattern, repeat) for repeat in ("+", "+?")]
    subject = _column(pattern, list(expressions[0].groupindex), _SUBJECT)
    if subject is None:
        raise InputError(f"The pattern {pattern} does not say who is who. Put {{subject}} into it.")
    pictures, others = [], []
    for path in list_pictures(folder, recursive=True):
        key = path.relative_to(folder).as_posix()
        name = key if "/" in pattern else path.name
        longest, shortest = (each.fullmatch(bare_key(name)) or each.fullmatch(name) for each in expressions)
        if longest is None or shortest is None or not longest[subject]:
            others.append(key)
        elif longest[subject] != shortest[subject]:
            raise InputError(
                f"Under the pattern {pattern}, {name} may show {shortest[subject]} or {longest[subject]}. "
                "Write a field of digits as {n:d}, or one of three characters as {subject:3}."
            )
        else:
            fields = longest.groupdict("")
            pictures.append(ListedPicture(path, fields.pop(subject), key, fields))
    if not pictures:
        found = f"It has {name_some(others)}" if others else "It has no pictures"
        raise InputError(f"No picture in {folder} fits the pattern {pattern}. {found}.")
    return pictures, others


def lists_pictures(path: Path) -> bool:
    """Whether a file is a table with a column of pictures and one of people."""

    def fits(names: Sequence[str]) -> bool:
        return bool({*names} & {*_PATH} and {*names} & {*_SUBJECT})

    return tables.Table(path).find_header(fits) is not None


def named_by_table(path: Path, root: Path) -> list[ListedPicture]:
    picture, subject = _columns(path)
    if picture is None or subject is None:
        raise InputError(f"{path} has no header that names path and subject_id. Add it as the first line.")
    finder, pictures = PictureFinder(root), {}
    for line, row in read_rows(path, (picture, subject)):
        key = row.pop(picture)
        if key in pictures:
            raise tables.line_error(path, line, f"{key} is listed twice. Keep one of the rows.")
        pictures[key] = ListedPicture(finder.find(key), row.pop(subject), key, _without_index(row))
    return list(pictures.values())


def with_metadata(protocol: Protocol, path: Path) -> Protocol:
    """Add the further columns of a table that has a row for each picture, or for each person."""
    picture, subject = _columns(path)
    key_column = picture or subject
    if key_column is None:
        raise InputError(f"{path} has no header that names path or subject_id. Add it as the first line.")
    tested = [each for group in protocol.groups.values() for each in group.samples]
    listed, subjects = read_rows(path, (key_column,)), {each.subject for each in tested}
    spelling = first_spellings([*sorted(subjects), *(row[key_column] for _, row in listed if not picture)])
    alike = first_spellings(value for _, row in listed for value in row.values())
    rows: dict[str, Mapping[str, str]] = {}
    for line, row in listed:
        name = (
            bare_key(row[key_column])
            if picture
            else row[key_column]
            if row[key_column] in subjects
            else spelling[row[key_column]]
        )
        values = _without_index({key: value for key, value in row.items() if key not in (picture, subject)})
        if any(alike[values[key]] != alike[first] for key, first in rows.setdefault(name, values).items()):
            raise tables.line_error(path, line, f"{row[key_column]} is listed twice. Keep one of the rows.")
    unknown = dict.fromkeys(next(iter(rows.values())), "unknown")

    def row_of(listed: ListedPicture) -> Mapping[str, str] | None:
        key = bare_key(listed.key)
        return rows.get(key, rows.get(key.rpartition("/")[2])) if picture else rows.get(listed.subject)

    missing = [each.key if picture else each.subject for each in tested if row_of(each) is None]
    named = name_some(list(dict.fromkeys(missing)))
    if len(missing) == len(tested):
        raise InputError(f"{path} describes none of {named}. It has {name_some(list(rows))}.")
    notes = [f"Warning: {path.name} has no row for {named}, which count as unknown."] if missing else []
    known = protocol.mapped(
        lambda each: replace(each, metadata={**each.metadata, **(row_of(each) or unknown)})
    )
    return known.noting(*notes)


def _columns(path: Path) -> tuple[str | None, str | None]:
    """The names of the columns of pictures and of people."""
    layout = tables.Table(path).find_header(
        lambda names: len(names) > 1 and bool({*names} & {*_PATH, *_SUBJECT})
    )
    names = layout.header if layout else ()
    return _column(path, names, _PATH), _column(path, names, _SUBJECT)


def _column(source: Path | str, names: Sequence[str], known: Sequence[str]) -> str | None:
    """The one of `names` that is among the `known` aliases, or None. Raises if the choice is ambiguous."""
    found = [name for name in known if name in names]
    if len(found) > 1 and found[0] not in known[: 2 if known is _SUBJECT else 1]:
        raise InputError(f"{source} has {' and '.join(found)}. Call the one that is meant {known[0]}.")
    return found[0] if found else None


def _without_index(row: Mapping[str, str]) -> dict[str, str]:
    """Drop the unnamed column, which is the row index that pandas and R write."""
    return {name: value for name, value in row.items() if name}


def _expression(pattern: str, repeat: str) -> re.Pattern[str]:
    """Compile a pattern, with `repeat` as the quantifier of its fields: "+" is greedy and "+?" is lazy.

    A pattern that has named groups is taken as a regular expression.
    """

    def part(text: str) -> str:
        if (field := _FIELD.fullmatch(text)) is None:
            return {"*": f"[^/]*{repeat[1:]}", "?": "[^/]"}.get(text, re.escape(text))
        name, width, digits = field.groups()
        content = ("[0-9]" if digits else "[^/]") + (f"{{{width}}}" if width else repeat)
        whole = f"(?<![0-9]){content}" if digits and not width else content
        return f"(?P<{name.lower()}>{whole})" if name else whole

    parts = re.split(r"(\{[^{}]*\}|[*?])", pattern)
    try:
        return re.compile(pattern if "(?P<" in pattern else "".join(map(part, parts)), re.IGNORECASE)
    except re.error as error:
        raise InputError(
            f"{pattern} is not a valid pattern ({error}). Write one like {{subject}}_{{n:d}}."
        ) from None
