"""Landmarks that come with a database: MUCT's CSV, `.pts` files and dlib's XML.

Points are returned in the file's own order, with pixels counted from 0, and NaN for one that is missing.
"""

import re
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

import numpy as np

from engine.arrays import Floats
from engine.errors import InputError
from engine.files.table_files import TableFile
from engine.files.tables import NumberReader, Table, line_error, parse_number

_POINT_COUNT = 68
_COORDINATES = [f"{axis}{point:02}" for point in range(_POINT_COUNT) for axis in "xy"]
_FARTHEST = 1e6  # pixels: dlib writes the largest integer for a part that is not there


def read_landmark_table(path: Path) -> dict[str, Floats]:
    """The first 68 points of each picture in MUCT's CSV, by name. Its hidden points, (0, 0), become NaN."""
    numbers = NumberReader(path, "the coordinate")
    shapes: dict[str, Floats] = {}
    for line, row in Table(path).records(["name", "x00", "y00", "x67", "y67"]):
        if row["name"] in shapes:
            raise line_error(path, line, f"{row['name']} is listed twice. Keep one of the rows.")
        cells = [row.get(name, f"missing {name}") for name in _COORDINATES]
        points = numbers.read(cells, [line] * len(cells)).reshape(-1, 2).astype(np.float32)
        points[(points == 0).all(axis=1) | ~np.isfinite(points).all(axis=1)] = np.nan
        shapes[row["name"]] = points
    return shapes


def read_pts(path: Path) -> Floats:
    """The (n, 2) points of a `.pts` file, which counts pixels from 1. Header and braces may be left out."""
    numbers = NumberReader(path, "the coordinate")
    declared = None
    rows: dict[int, list[str]] = {}
    with TableFile(path).open() as text:
        lines = [line.partition("#")[0].lstrip("\ufeff").strip() for line in text]
    for line, content in enumerate(lines, 1):
        content = content.strip("{} \t\x1a")
        header = re.fullmatch(r"(?i)([a-z_]{4,})\s*[:\s]\s*(.*)|(\d+)", content)
        if header and not rows:
            if header[3] or header[1].lower() == "n_points":
                declared = numbers.read([header[3] or header[2]], [line])[0]
        elif content:
            cells = re.split(r"\s*[,;]\s+|[\s;]+" if re.search(r"[\s;]", content) else ",", content)
            if len(cells) != 2:
                raise line_error(path, line, "a point is an x and a y. Mend the line.")
            rows[line] = cells
    whole = "".join(lines)
    if whole.count("{") != whole.count("}") or not rows or declared not in (None, len(rows)):
        raise InputError(f"{path} is cut short or is not a .pts file, which has an x and a y on each line.")
    points = numbers.read([cell for row in rows.values() for cell in row], np.repeat(list(rows), 2)).reshape(
        -1, 2
    )
    unmarked = (points == 0).all(axis=1) | (points == -1).all(axis=1)  # as annotation tools leave them
    return _with_gaps(np.where(unmarked[:, None], np.nan, points - 1))


def pts_text(points: Floats) -> str:
    rows = (f"{x + 1:.3f} {y + 1:.3f}" for x, y in points.tolist())
    return "\n".join(["version: 1", f"n_points: {len(points)}", "{", *rows, "}", ""])


def read_dlib_xml(path: Path) -> dict[PurePosixPath, list[Floats]]:
    """Each listed picture's (68, 2) faces: the boxes that have parts and are not ignored."""
    try:
        images = ElementTree.parse(path).getroot().iter("image")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}. Check the path.") from error
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{path} is cut short or is not XML ({error}). Save it again.") from error
    pictures: dict[PurePosixPath, list[dict[int, list[float]]]] = {}
    for image in images:
        name = image.get("file", "").replace("\\", "/")
        boxes = (box for box in image.iter("box") if box.get("ignore", "0").lower() in ("0", "false"))
        faces = (_parts(box, f"{path}, picture {name}") for box in boxes)
        pictures.setdefault(PurePosixPath(name), []).extend(filter(None, faces))
    used = {number for faces in pictures.values() for parts in faces for number in parts}
    if not used:
        raise InputError(f"{path} has no box with parts. Give dlib's XML with the 68 landmarks of each face.")
    first = int(_POINT_COUNT in used)
    if min(used) < first or not _POINT_COUNT // 2 < max(used) <= _POINT_COUNT:
        raise InputError(f"The parts in {path} run from {min(used)} to {max(used)}. Give 68, from 00 to 67.")
    numbers, gap = range(first, first + _POINT_COUNT), [np.nan, np.nan]
    return {
        name: [_with_gaps(np.array([parts.get(number, gap) for number in numbers])) for parts in faces]
        for name, faces in pictures.items()
    }


def _parts(box: ElementTree.Element, where: str) -> dict[int, list[float]]:
    parts: dict[int, list[float]] = {}
    for part in box.iter("part"):
        name, x, y = part.get("name", "").strip(), *(parse_number(part.get(axis, "?")) for axis in "xy")
        if not re.fullmatch(r"[0-9]{1,4}", name) or int(name) in parts or x is None or y is None:
            raise InputError(f"{where}: part {name!r} needs a number of its own, an x and a y. Mend it.")
        parts[int(name)] = [x, y]
    return parts


def _with_gaps(points: Floats) -> Floats:
    """Replace each point that is not finite, or is implausibly far away, with NaN."""
    return np.where((np.abs(points) < _FARTHEST).all(axis=1, keepdims=True), points, np.nan).astype(
        np.float32
    )
