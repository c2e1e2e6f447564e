"""Matching a database's own landmark files to its pictures, and converting the points to our scheme."""

import filecmp
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile
from os.path import abspath
from pathlib import Path, PurePosixPath

import numpy as np

from engine.arrays import Floats
from engine.errors import InputError
from engine.files.atomic import write_bytes
from engine.files.databases.landmarks import pts_text, read_dlib_xml, read_landmark_table, read_pts
from engine.files.media.containers import is_video
from engine.files.media.images import folder_entries, is_picture
from engine.vision.scheme import POINT_COUNT

_IBUG_CURVES = (17, 22, 27, 31, 36, 42, 48, 60)  # the first point of each curve after the jaw
_ORDER_SHOWS_IN = (slice(17, 27), slice(27, 36), slice(37, 48), slice(48, 60))
"""Brows, nose, eyes and lips. Telling iBUG's order of points from ours needs a point in each."""
_SLIGHT_WEIGHT = 0.15  # a spline gives a greater weight only to the two neighbours on either side


def is_usable(points: Floats) -> bool:
    """Whether enough of a face's 68 points are there to estimate the others."""
    return 2 * int(np.isfinite(points[:, 0]).sum()) >= POINT_COUNT


def open_landmarks(origin: Path | None) -> "PtsFiles | LandmarkTable | DlibDataset":
    """Open a folder of `.pts` files, a CSV or dlib's XML. None stands for `.pts` beside the pictures.

    Each reader has `faces(picture)`, which lists the landmarks of each face with NaN for a missing point, and
    `absence(picture)`, which explains why that list is empty.
    """
    if origin is None or origin.is_dir():
        return PtsFiles(origin)
    if origin.suffix.lower() == ".pts":
        raise InputError(f"{origin} holds the landmarks of one picture. Give the folder that it is in.")
    return DlibDataset(origin) if origin.suffix.lower() == ".xml" else LandmarkTable(origin)


class _Listing:
    """A folder's pictures and `.pts` files, by the stem of the picture."""

    def __init__(self, folder: Path) -> None:
        entries = folder_entries(folder) if folder.is_dir() else []
        self.pictures = {entry.stem for entry in entries if is_picture(entry)}
        self.exact = {entry.stem: entry for entry in entries if entry.suffix.lower() == ".pts"}
        self.numbered: dict[str, list[Path]] = defaultdict(list)
        for stem, path in self.exact.items():
            if numbered := re.fullmatch(r"(.+)_\d{1,2}", stem):
                self.numbered[numbered[1]].append(path)


class PtsFiles:
    """Landmarks in `.pts` files, one for each face.

    `a.pts` belongs to `a.jpg`. So do `a_1.pts` and `a_2.pts`, unless pictures called `a_1` or `a_2` exist.
    """

    def __init__(self, origin: Path | None) -> None:
        self._origin = origin
        self._listings: dict[Path, _Listing] = {}

    def faces(self, picture: Path) -> list[Floats]:
        """For each face, its (68, 2) landmarks or its (2, 2) eyes."""
        shapes = []
        for path in self._files(picture):
            points = read_pts(path)
            if len(points) != POINT_COUNT and (len(points) != 2 or np.isnan(points).any()):
                raise InputError(
                    f"{path} has {len(points)} points. Give the 68 of XM2VTS or of iBUG, or the two eyes."
                )
            shapes += [points] if len(points) == 2 else _in_our_order([points], path)
        return shapes

    def absence(self, picture: Path) -> str:
        return f"There is no {picture.stem}.pts in {self._origin or picture.parent}."

    def _files(self, picture: Path) -> list[Path]:
        """The picture's `.pts` files. Their folder may mirror any number of the picture's parent folders."""
        above = picture.absolute().parent.parts[1:]
        tails = (above[start:] for start in range(len(above) + 1))
        for folder in (self._origin.joinpath(*tail) for tail in tails) if self._origin else [picture.parent]:
            listing = self._listing(folder)
            if exact := listing.exact.get(picture.stem) or listing.exact.get(picture.name):
                return [exact]
            picture_stems = self._listing(picture.parent).pictures
            if numbered := [
                path for path in listing.numbered.get(picture.stem, ()) if path.stem not in picture_stems
            ]:
                return numbered
        return []

    def _listing(self, folder: Path) -> _Listing:
        if folder not in self._listings:
            self._listings[folder] = _Listing(folder)
        return self._listings[folder]


class PtsWriter:
    """Writes `.pts` files for `PtsFiles`, mirroring the folders below the `named` paths' common parent."""

    def __init__(self, folder: Path, named: Sequence[Path]) -> None:
        self._folder = folder
        folders = [Path(abspath(path if path.is_dir() else path.parent)).parts for path in named]  # noqa: PTH100
        self._depth = max(_shared_start(folders), 1)

    def write(self, source: Path, frame: int, faces: Sequence[Floats]) -> None:
        """Write a file for each face.

        Different existing landmarks are never replaced: they may be the user's.
        """
        folder = self._folder.joinpath(*Path(abspath(source)).parent.parts[self._depth :])  # noqa: PTH100
        stem = f"{source.stem}-frame{frame:06}" if is_video(source) else source.stem
        for number, points in enumerate(faces, 1):
            path = folder / (f"{stem}_{number}.pts" if len(faces) > 1 else f"{stem}.pts")
            content = pts_text(points).encode()
            if not path.exists():
                write_bytes(path, content)
            elif not path.is_file() or path.read_bytes() != content:
                raise InputError(f"{path} exists already, with other landmarks. Choose an empty folder.")


class LandmarkTable:
    """A CSV like MUCT's, with a row for each picture's name."""

    def __init__(self, origin: Path) -> None:
        self._origin, rows = origin, read_landmark_table(origin)
        self._rows = dict(zip(rows, _in_our_order(list(rows.values()), origin), strict=True))

    @cached_property
    def whole_shapes(self) -> Floats:
        return np.array([shape for shape in self._rows.values() if not np.isnan(shape).any()])

    def faces(self, picture: Path) -> list[Floats]:
        return [self._rows[name] for name in (picture.stem, picture.name) if name in self._rows][:1]

    def absence(self, picture: Path) -> str:
        return f"{self._origin} has no row for it."


class DlibDataset:
    """The XML of dlib's imglab, whose paths are relative to the XML file or come from another machine."""

    def __init__(self, origin: Path) -> None:
        self._origin, listed = origin, read_dlib_xml(origin)
        shapes = iter(_in_our_order([shape for faces in listed.values() for shape in faces], origin))
        self._faces = {path: [next(shapes) for _ in faces] for path, faces in listed.items()}
        self._in_one_folder = len({path.parent for path in listed}) == 1
        self._by_name: dict[str, list[PurePosixPath]] = defaultdict(list)
        for path in listed:
            self._by_name[path.name.casefold()].append(path)

    def pictures(self) -> list[Path]:
        """The listed paths of the pictures that have a face."""
        return [self._origin.parent / path for path, faces in self._faces.items() if faces]

    def faces(self, picture: Path) -> list[Floats]:
        likeness = {
            path: self._likeness(path, picture) for path in self._by_name.get(picture.name.casefold(), ())
        }
        best = [path for path, alike in likeness.items() if alike == max(likeness.values()) > 0]
        if len(best) > 1:
            raise InputError(
                f"In {self._origin}, both {best[0]} and {best[1]} may be {picture}. Mend the paths."
            )
        return self._faces[best[0]] if best else []

    def absence(self, picture: Path) -> str:
        return f"{self._origin} has no box with parts for it."

    def _likeness(self, listed: PurePosixPath, picture: Path) -> float:
        """Score how well a listed path matches a picture of the same name, from 0 for no match.

        If the listed file exists, the two files are compared. Otherwise the last parts of the paths are.
        """
        there, picture = self._origin.parent / listed, picture.absolute()
        if there.is_file():
            return np.inf if there.samefile(picture) else float(filecmp.cmp(there, picture, shallow=False))
        backwards = [[part.casefold() for part in reversed(path.parts)] for path in (listed, picture)]
        shared = _shared_start(backwards)
        if shared > 1 or len(listed.parts) == 1:
            return shared
        return float(self._in_one_folder and not (picture.parent.parent / listed.parent.name).is_dir())


def _shared_start(paths: Sequence[Sequence[str]]) -> int:
    """The number of leading parts that all the paths share."""
    return len(list(takewhile(lambda parts: len(set(parts)) == 1, zip(*paths, strict=False))))


def _in_our_order(shapes: Sequence[Floats], origin: Path) -> list[Floats]:
    """Convert all the shapes of one file if most of those whose order can be told are in iBUG's order."""
    from engine.vision.ibug import is_ibug  # loads SciPy's splines

    decidable = [shape for shape in shapes if all(np.isfinite(shape[run]).any() for run in _ORDER_SHOWS_IN)]
    if shapes and not decidable:
        raise InputError(
            f"{origin} lacks the brows, eyes, nose or lips, so the order of its points cannot be told. "
            "Give the 68 points of XM2VTS or of iBUG."
        )
    return list(
        map(_converted_from_ibug, shapes) if 2 * sum(map(is_ibug, decidable)) > len(decidable) else shapes
    )


def _converted_from_ibug(ibug_points: Floats) -> Floats:
    """Convert iBUG's (68, 2) points to ours. A missing point makes only our points next to it NaN."""
    from engine.vision.ibug import from_ibug

    missing, bridged = np.isnan(ibug_points[:, 0]), ibug_points.copy()
    for curve in np.split(np.arange(POINT_COUNT), _IBUG_CURVES):
        if len(known := curve[~missing[curve]]):
            bridged[curve] = np.column_stack([np.interp(curve, known, axis) for axis in ibug_points[known].T])
    ours = from_ibug(bridged)
    for one_hot in np.eye(POINT_COUNT)[missing]:
        ours[np.abs(from_ibug(np.column_stack([one_hot, one_hot]))) > _SLIGHT_WEIGHT] = np.nan
    return ours
