"""A lecture and its steps, as immutable values."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from engine.files.databases import london
from engine.vision.face import FaceImage


@dataclass(frozen=True, eq=False)
class LectureStep:
    title: str
    note: str
    page: str
    controls: Mapping[str, Any] = field(default_factory=dict)
    """The controls' values, by the keys of `widgets.control_state`."""
    source: Mapping[str, Any] | None = None
    """The source, in the form that `source_state` gives. None leaves the source alone."""
    about: tuple[str, ...] = ()
    """The keys of the controls and surroundings that are presented with the figure."""

    @property
    def faces(self) -> list[FaceImage]:
        """The faces that the step stores as pictures. Sample faces are stored by name instead."""
        return [part for part in _parts(self.controls) if isinstance(part, FaceImage)]

    @property
    def sample_sets(self) -> set[str]:
        """The sets of sample faces that the step names: "att", "london", both or neither."""
        mappings = [part for part in _parts([self.controls, self.source]) if isinstance(part, Mapping)]
        named = [part[key] for part in mappings for key in ("sample", "samples") if key in part]
        sets = {"london" if each == "london" or each in london.people() else "att" for each in named}
        return sets | {"london" for part in mappings if "london" in part}


def usually_about(controls: Mapping[str, Any]) -> tuple[str, ...]:
    """A step's default `about`: the panel or the table, if it shows another tab than its first."""
    first_tabs = {"panel": ("details", "evidence"), "figures": ("table", "at_the_threshold")}
    return tuple(part for part, (key, first) in first_tabs.items() if controls.get(key, first) != first)


@dataclass(frozen=True, eq=False)
class Lecture:
    title: str = ""
    steps: tuple[LectureStep, ...] = ()

    @property
    def faces(self) -> set[FaceImage]:
        return {face for step in self.steps for face in step.faces}

    def without(self, faces: set[FaceImage]) -> Self:
        steps = (replace(step, controls=_without(step.controls, faces)) for step in self.steps)
        return replace(self, steps=tuple(steps))

    def spliced(self, start: int, end: int, *steps: LectureStep) -> Self:
        """With these steps in place of those from `start` up to `end`."""
        return replace(self, steps=(*self.steps[:start], *steps, *self.steps[end:]))


def _parts(value: Any) -> Iterator[Any]:
    yield value
    for part in value.values() if isinstance(value, Mapping) else value if isinstance(value, list) else ():
        yield from _parts(part)


def _without(value: Any, faces: set[FaceImage]) -> Any:
    """A control's value without these faces. A list's item that holds one is dropped whole."""

    def shows(item: Any) -> bool:
        return any(isinstance(part, FaceImage) and part in faces for part in _parts(item))

    if isinstance(value, Mapping):
        return {name: _without(part, faces) for name, part in value.items()}
    return [item for item in value if not shows(item)] if isinstance(value, list) else value
