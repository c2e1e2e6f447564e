"""Saves a subject's pictures in a lecture's step and restores them. Sample faces replace missing ones."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from engine.files.databases.samples import DEV_PEOPLE, NOT_INSTALLED, samples_installed
from engine.vision.face import FaceImage
from liv_gui.panels.decompose.subject import Selection, Subject, sample_faces
from liv_gui.panels.sample_people import is_sample, picture_count, why_missing
from liv_gui.state import Galleries, Localisers
from liv_gui.widgets.control_state import Control

_SOURCE = "source"


def subject_control(subject: Subject, galleries: Galleries) -> Control:
    def write(value: Any) -> str:
        if value is None:
            subject.select(Selection())
        elif value == _SOURCE:
            subject.follow_source()
        elif not _open(subject, galleries, value):
            if not samples_installed():
                subject.select(Selection())
                return (
                    why_missing(value["sample"])
                    if "sample" in value
                    else f"{_what_is_missing(value)}. {NOT_INSTALLED}"
                )
            subject.open_sample(DEV_PEOPLE[subject.after is not None])
            if "sample" in value:
                return f"{why_missing(value['sample'])} The sample faces stand in."
            return f"{_what_is_missing(value)}, so a sample face stands in."
        return ""

    return Control(lambda: _value_of(subject.selection), write, resets=False)


def preload_faces(value: Any, localisers: Localisers) -> Selection:
    """The faces that a step stores or names, or else the first sample face. Call it on a worker thread."""
    state = value if isinstance(value, Mapping) else {}
    named = _sample_pictures(state) if "sample" in state else (DEV_PEOPLE[0], [1])
    faces = tuple(state.get("faces", ())) or tuple(sample.face for sample in sample_faces(localisers, *named))
    return Selection(stored=faces, index=(state.get("shown", 1) - 1) % len(faces))


def _open(subject: Subject, galleries: Galleries, value: Mapping[str, Any]) -> bool:
    """Select the faces of a saved value. Returns False if they are not available."""
    index, faces = int(value.get("shown", 1)) - 1, tuple(value.get("faces", ()))
    if not all(isinstance(face, FaceImage) for face in faces):
        raise TypeError(faces)
    if "sample" in value and not why_missing(_sample_pictures(value)[0]):
        subject.open_sample(*_sample_pictures(value), index)
    elif value.get(_SOURCE):
        subject.follow_source(faces)
    elif faces:
        subject.select(Selection(str(value.get("name", "")), faces, index % len(faces)))
    elif value.get("files") and not _lost_files(value):
        subject.open_files([Path(path) for path in value["files"]], index=index)
    elif "person" in value and value["person"] in galleries.current:
        subject.open_person(value["person"], index)
    else:
        return False
    return True


def _lost_files(value: Mapping[str, Any]) -> list[str]:
    return [Path(path).name for path in value.get("files", ()) if not Path(path).exists()]


def _what_is_missing(value: Mapping[str, Any]) -> str:
    if lost := _lost_files(value):
        return f"{lost[0]} is missing"
    if "person" in value:
        return f"{value['person']} is not enrolled here"
    return "The lecture does not hold this face"


def _value_of(selection: Selection) -> Any:
    if selection.live:
        return {_SOURCE: True, "faces": list(selection.stored)} if selection.stored else _SOURCE
    if not selection.stored:
        return None
    value = {**selection.origin, "shown": selection.index + 1}
    return value if "sample" in value else value | {"name": selection.name, "faces": list(selection.stored)}


def _sample_pictures(value: Mapping[str, Any]) -> tuple[str, Sequence[int]]:
    person = value["sample"]
    all_numbers = range(1, picture_count(person) + 1) if is_sample(person) else ()
    numbers = value.get("pictures", all_numbers)
    if not numbers or not set(numbers) <= set(all_numbers):
        raise ValueError(value)
    return person, numbers
