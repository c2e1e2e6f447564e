"""Saves enrolled people in a lecture's step, so that the step works where they are not enrolled."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from engine.gallery import Gallery
from liv_gui.panels.sample_state import enrolled_state, sample_from_state
from liv_gui.state import Galleries
from liv_gui.widgets.control_state import Control

_MOST_PEOPLE = 12  # enough for a class's volunteers, without saving a whole database
LectureEnrolments = list[tuple[Gallery, str]]
"""The (gallery, name) of each person whom a lecture has enrolled."""


def people_control(
    galleries: Galleries,
    names: Callable[[], Sequence[str]],
    on_samples: Callable[[], bool],
    enrolments: LectureEnrolments,
) -> Control:
    """The control that saves the people in `names()`, and enrols them again if any are missing.

    They go into the current gallery if it is in memory, and otherwise into a temporary one, so they are
    never written to disk. Each enrolment is appended to `enrolments`.
    """

    def read() -> dict[str, list[dict[str, Any]]]:
        return {name: enrolled_state(galleries.current, name) for name in names()[:_MOST_PEOPLE]}

    def write(state: Mapping[str, list[dict[str, Any]]]) -> None:
        people = {name: samples for name, samples in state.items() if samples}  # empty if saved without faces
        missing = [name for name in people if name not in galleries.current]
        if not missing or on_samples():
            return
        gallery = galleries.current if galleries.current.path is None else Gallery()
        for name in missing if gallery is galleries.current else people:
            gallery.enrol(name, [sample_from_state(sample) for sample in people[name]])
            enrolments.append((gallery, name))
        galleries.changed.emit() if gallery is galleries.current else galleries.borrow(gallery)

    return Control(read, write, resets=False)


def remove_lecture_enrolments(galleries: Galleries, enrolments: LectureEnrolments) -> None:
    """Remove the people whom a lecture has enrolled. Those whom the user enrolled stay."""
    if guests := [name for gallery, name in enrolments if gallery is galleries.own and name in gallery]:
        galleries.own.remove(*guests)
        galleries.own.forget_undo()
        galleries.changed.emit()
    if any(gallery is galleries.current for gallery, _ in enrolments):
        galleries.restore()
    enrolments.clear()
