"""The controls of a page by key, so that a lecture can keep their values and put them back.

Keys are stored in lectures, so they never change, whatever a control or a choice is called on screen. A tick
box, slider, spin box, list or row of choices takes part once it is `keyed`. Another widget is keyed and has
a method `own_control`, or offers several controls by key in `own_controls`.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QAbstractButton,
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QSlider,
    QSpinBox,
    QTabBar,
    QWidget,
)

from engine.errors import InputError
from liv_gui.widgets.basics import Segmented
from liv_gui.widgets.lending import Loan

_KEYS, _LEFT_OUT = "keys in lectures", "left out of lectures"
Part = TypeVar("Part", bound=QWidget)


class Control(NamedTuple):
    read: Callable[[], Any]
    """A value that JSON can hold, in which a `Path` or a list of `FaceImage` may stand too."""
    write: Callable[[Any], object]
    """It may return a sentence for the user. After an `InputError` it is tried again until the page rests."""
    choices: Callable[[], Sequence[str]] | None = None
    """If the value is one of these, the nearest stands in for one that has gone."""
    resets: bool = True
    """A step that does not name it gets the value that it had before the lecture."""
    fleeting: bool = False
    """It does not reset, but the page may change it on the way to rest, and then it is written again."""
    widget: QWidget | None = None
    """What to show under the figure of a step that is about it."""


StatefulPart = QWidget | Mapping[str, Control]


def keyed(widget: Part, key: str, choices: Iterable[str] = ()) -> Part:
    """`choices` are the keys of its choices in order. Without them, a list's items hold theirs as data."""
    widget.setProperty(_KEYS, " ".join([key, *choices]))
    return widget


def left_out(widget: Part) -> Part:
    """Neither it nor anything in it is kept: for controls that act, or that change what is stored."""
    widget.setProperty(_LEFT_OUT, True)
    return widget


def controls_of(parts: Iterable[StatefulPart]) -> dict[str, Control]:
    """In the order of the parts."""
    listed = (_controls_in(part) if isinstance(part, QWidget) else part.items() for part in parts)
    return {key: control for controls in listed for key, control in controls if key}


def name_of(key: str, widget: QWidget | None) -> str:
    """What the user knows a control or a part by."""
    text = widget.text() if isinstance(widget, QCheckBox) else widget.accessibleName() if widget else ""
    return text or key.replace("_", " ").capitalize()


def without_keys(parts: Iterable[StatefulPart]) -> list[QWidget | None]:
    """Controls that are neither keyed nor left out, and that a step would lose."""
    listed = (_controls_in(part) for part in parts if isinstance(part, QWidget))
    return [control.widget for controls in listed for key, control in controls if not key]


def choice(keys: Callable[[], list[str]], current: Callable[[], int], turn: Callable[[int], Any]) -> Control:
    return Control(
        lambda: keys()[current()] if current() >= 0 else None, lambda key: turn(keys().index(key)), keys
    )


def on_or_off(switch: QAbstractButton | QAction) -> Control:
    def write(on: object) -> None:
        if not isinstance(on, bool):
            raise TypeError(on)
        switch.setChecked(on)

    return Control(switch.isChecked, write)


def number(read: Callable[[], float], write: Callable[[Any], object], precision: float = 0.5) -> Control:
    def checked(value: float) -> None:
        write(type(read())(value))
        if abs(read() - value) > precision:
            raise InputError(f"It does not go to {value:g}, and stands at {read():g}.")

    return Control(read, checked)


def _controls_in(place: QWidget) -> Iterator[tuple[str, Control]]:
    widget = place.lent if isinstance(place, Loan) else place
    if widget.property(_LEFT_OUT):
        return
    key, *choices = (widget.property(_KEYS) or "").split(" ")
    if (control := _control(widget, choices)) is not None:
        yield key, control if isinstance(widget, QTabBar) else control._replace(widget=widget)
        return
    if hasattr(widget, "own_controls"):
        yield from widget.own_controls().items()
    for child in widget.children():
        if isinstance(child, QWidget) and not child.isWindow():
            yield from _controls_in(child)


def _control(widget: QWidget, choices: list[str]) -> Control | None:
    if hasattr(widget, "own_control"):
        return widget.own_control()
    match widget:
        case QCheckBox():
            return on_or_off(widget)
        case QSlider() | QSpinBox():
            return number(widget.value, widget.setValue)
        case QDoubleSpinBox():
            return number(widget.value, widget.setValue, 10 ** -widget.decimals())
        case Segmented():
            return choice(lambda: choices, lambda: widget.index, widget.set_index)
        case QTabBar():
            return choice(lambda: choices, widget.currentIndex, widget.setCurrentIndex)
        case QComboBox():
            box = widget
            return choice(
                lambda: choices or [str(box.itemData(index)) for index in range(box.count())],
                box.currentIndex,
                box.setCurrentIndex,
            )
    return None
