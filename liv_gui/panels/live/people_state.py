"""The enrolled people whom a lecture's step is about, so that it works where they are not enrolled."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from engine.gallery import Gallery
from liv_gui.panels.sample_state import kept_samples, sample_of
from liv_gui.state import Galleries
from liv_gui.widgets.control_state import Control

_MOST_PEOPLE = 12  # a class's volunteers, and not a whole database
Brought = list[tuple[Gallery, str]]
"""Whom a lecture has enrolled, and where."""


def people_control(
    galleries: Galleries, names: Callable[[], Sequence[str]], on_samples: Callable[[], bool], brought: Brought
) -> Control:
    """Those who come from a lecture join the guests, or else a borrowed gallery. None is ever stored."""

    def read() -> dict[str, list[dict[str, Any]]]:
        return {name: kept_samples(galleries.current, name) for name in names()[:_MOST_PEOPLE]}

    def write(kept: Mapping[str, list[dict[str, Any]]]) -> None:
        people = {name: samples for name, samples in kept.items() if samples}  # or else saved without faces
        missing = [name for name in people if name not in galleries.current]
        if not missing or on_samples():
            return
        gallery = galleries.current if galleries.current.path is None else Gallery()
        for name in missing if gallery is galleries.current else people:
            gallery.enrol(name, [sample_of(each) for each in people[name]])
            brought.append((gallery, name))
        galleries.changed.emit() if gallery is galleries.current else galleries.borrow(gallery)

    return Control(read, write, resets=False)


def send_away(galleries: Galleries, brought: Brought) -> None:
    """Guests who were enrolled by hand stay."""
    if guests := [name for gallery, name in brought if gallery is galleries.own and name in gallery]:
        galleries.own.remove(*guests)
        galleries.own.forget_undo()
        galleries.changed.emit()
    if any(gallery is galleries.current for gallery, _ in brought):
        galleries.restore()
    brought.clear()
