"""Lectures on disk: one JSON text. Nothing in it is ever executed."""

import base64
import io
import json
import os
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from engine.errors import InputError, LivError
from engine.files.atomic import write_bytes
from engine.files.databases import london
from engine.files.guard import note_inputs
from engine.files.locations import resources_folder
from engine.files.media.addresses import without_secrets
from engine.vision.face import FaceImage
from engine.vision.scheme import POINT_COUNT
from liv_gui.lecture import SUFFIX
from liv_gui.lecture.migration import from_format_1
from liv_gui.lecture.steps import Lecture, LectureStep

if TYPE_CHECKING:
    from engine.evaluation.results.result import Result

FORMAT = "liv-lecture"
FORMAT_VERSION = 2
_LARGEST_FACE = 4096
_PARSE_ERRORS = (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError)


def example_path() -> Path:
    return resources_folder() / f"example{SUFFIX}"


def save_lecture(path: Path, lecture: Lecture) -> None:
    """Write a lecture atomically. Faces and scores that several steps share are written once."""
    faces: dict[FaceImage, int] = {}
    results: dict[tuple[int, str], tuple[int, Result]] = {}

    def reference(value: Any) -> dict[str, Any]:
        if isinstance(value, Path):
            return {"$file": _stored_paths(value, path.absolute().parent)}
        if isinstance(value, FaceImage):
            return {"$face": faces.setdefault(value, len(faces))}
        return {"$result": results.setdefault((id(value.groups), value.name), (len(results), value))[0]}

    steps = json.loads(json.dumps([vars(step) for step in lecture.steps], default=reference))
    for source in (step["source"] for step in steps):
        if source and "stream" in source:  # it may come from a file of an earlier release
            source["stream"] = without_secrets(source["stream"])
    stored = {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "title": lecture.title,
        "steps": steps,
        "faces": [_stored_face(face) for face in faces],
        "results": _stored_results([result for _, result in results.values()]),
    }
    text = json.dumps(stored, indent=1, ensure_ascii=False)
    write_bytes(path, text.encode(errors="backslashreplace"), private=bool(faces))


def read_lecture(path: Path) -> Lecture:
    note_inputs(path)
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}. Check the path.") from error
    try:
        stored = json.loads(content)
        if stored["format"] != FORMAT:
            raise ValueError(f"its format is {stored['format']!r}")
        if stored["version"] <= FORMAT_VERSION:
            return _lecture(stored, path.absolute().parent)
    except (*_PARSE_ERRORS, OSError, LivError, Image.DecompressionBombError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(
            f"{path} is damaged or is not a lecture ({cause}). Restore it from a copy."
        ) from error
    raise InputError(
        f"{path} was written by a newer LIV Studio (lecture format {stored['version']}; this version reads "
        f"up to {FORMAT_VERSION}). Upgrade LIV Studio to open it."
    )


def _lecture(stored: dict[str, Any], folder: Path) -> Lecture:
    faces = [_face(each) for each in stored.get("faces", ())]
    results, has_london = _results(stored.get("results", "")), london.is_downloaded()

    def resolved(value: Any) -> Any:
        match value:
            case {"$face": int(number)}:
                return faces[number]
            case {"$result": int(number)}:
                return results[number]
            case {"$file": list(paths)}:
                return _find([folder / path_text for path_text in paths], folder)
            case dict():
                return {name: resolved(part) for name, part in value.items()}
            case list():
                return [resolved(part) for part in value]
        return value

    def step(number: int, stored_step: Any) -> LectureStep:
        fallback = {} if has_london else stored_step.get("without_london", {})
        controls = {**stored_step.get("controls", {}), **fallback.get("controls", {})}
        match resolved(
            {"note": "", "source": None, "about": []} | stored_step | fallback | {"controls": controls}
        ):
            case {
                "title": str(title),
                "note": str(note),
                "page": str(page),
                "controls": dict(controls),
                "source": dict() | None as source,
                "about": list(about),
            }:
                parsed = LectureStep(title, note, page, controls, source, tuple(map(str, about)))
                return from_format_1(parsed) if stored["version"] < 2 else parsed
        raise ValueError(f"step {number} needs a title and a page as text, and its controls by key")

    if not isinstance(stored["steps"], list):
        raise ValueError("its steps are not a list")
    return Lecture(str(stored.get("title", "")), tuple(step(*each) for each in enumerate(stored["steps"], 1)))


def _stored_paths(file: Path, folder: Path) -> list[str]:
    """A file's path relative to the lecture's folder, so that both can move together, then its full path."""
    with suppress(ValueError):  # another drive
        return [Path(os.path.relpath(file, folder)).as_posix(), file.as_posix()]
    return [file.as_posix()]


def _find(places: list[Path], folder: Path) -> Path:
    """The first of `places` that exists, else a file of that name beside the lecture, else the first."""
    found = (place for place in (*places, folder / places[0].name) if os.path.exists(place))  # noqa: PTH110 (never raises)
    return Path(os.path.normpath(next(found, places[0])))


def _stored_face(face: FaceImage) -> dict[str, Any]:
    picture = io.BytesIO()
    Image.fromarray(face.image).save(picture, "PNG")
    return {
        "png": base64.b64encode(picture.getvalue()).decode(),
        "points": base64.b64encode(face.points.astype("<f4").tobytes()).decode(),
        "aligned": face.aligned,
    }


def _face(stored: dict[str, Any]) -> FaceImage:
    points = np.frombuffer(base64.b64decode(stored["points"]), "<f4").reshape(POINT_COUNT, 2)
    with Image.open(io.BytesIO(base64.b64decode(stored["png"])), formats=["PNG"]) as picture:
        if max(picture.size) > _LARGEST_FACE or not np.isfinite(points).all():
            raise ValueError("a face is too large, or has no landmarks")
        return FaceImage(np.array(picture.convert("RGB")), points.copy(), bool(stored["aligned"]))


def _stored_results(results: list["Result"]) -> str:
    if not results:
        return ""
    from engine.evaluation.results.saved_runs import RUN_FILE, save_run  # slow to import

    with TemporaryDirectory() as folder:
        save_run(Path(folder, RUN_FILE), results)
        return base64.b64encode(Path(folder, RUN_FILE).read_bytes()).decode()


def _results(stored: str) -> list["Result"]:
    if not stored:
        return []
    from engine.evaluation.results.saved_runs import RUN_FILE, read_run

    with TemporaryDirectory() as folder:
        write_bytes(Path(folder, RUN_FILE), base64.b64decode(stored))
        try:
            return read_run(Path(folder, RUN_FILE))
        except LivError as error:
            raise ValueError("its scores cannot be read") from error
