"""The controls of a page by key, so that a lecture can store their values and restore them.

Keys are stored in lectures, so they never change, whatever a control or a choice is called on screen. A tick
box, slider, spin box, list or row of choices takes part once it is `keyed`. Any other widget is keyed and has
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
    """How a lecture reads and restores one value of a page."""

    read: Callable[[], Any]
    """Returns a value that JSON can hold. It may also contain a `Path` or a list of `FaceImage`."""
    write: Callable[[Any], object]
    """Sets the value, and may return a remark for the user.

    If it raises `InputError`, it is called again until the page is no longer busy.
    """
    choices: Callable[[], Sequence[str]] | None = None
    """Returns the possible values. A stored value that is no longer among them becomes the nearest."""
    resets: bool = True
    """Whether a step that does not name the control restores its value from before the lecture."""
    fleeting: bool = False
    """For a control that does not reset: whether to write it again if the busy page changes its value."""
    widget: QWidget | None = None
    """The widget to show under the figure, in a step that is about this control."""


StatefulPart = QWidget | Mapping[str, Control]


def keyed(widget: Part, key: str, choices: Iterable[str] = ()) -> Part:
    """Give a widget the key under which lectures store its value, and return it.

    `choices` are the keys of its choices, in order. Without them, a combo box's keys are its items' data.
    """
    widget.setProperty(_KEYS, " ".join([key, *choices]))
    return widget


def left_out(widget: Part) -> Part:
    """Exclude a widget and its children from lectures: for controls that act, or change stored data."""
    widget.setProperty(_LEFT_OUT, True)
    return widget


def controls_of(parts: Iterable[StatefulPart]) -> dict[str, Control]:
    """The keyed controls of the parts, by key, in the order of the parts."""
    listed = (_controls_in(part) if isinstance(part, QWidget) else part.items() for part in parts)
    return {key: control for controls in listed for key, control in controls if key}


def name_of(key: str, widget: QWidget | None) -> str:
    """The name to show for a control or a part: its text, its accessible name, or else its key."""
    text = widget.text() if isinstance(widget, QCheckBox) else widget.accessibleName() if widget else ""
    return text or key.replace("_", " ").capitalize()


def without_keys(parts: Iterable[StatefulPart]) -> list[QWidget | None]:
    """The controls that are neither keyed nor left out, whose values a step would therefore lose."""
    listed = (_controls_in(part) for part in parts if isinstance(part, QWidget))
    return [control.widget for controls in listed for key, control in controls if not key]


def choice(
    keys: Callable[[], list[str]], current: Callable[[], int], select: Callable[[int], Any]
) -> Control:
    """A control whose value is one of `keys()`. `current` gives its index, and `select` sets it."""
    return Control(
        lambda: keys()[current()] if current() >= 0 else None, lambda key: select(keys().index(key)), keys
    )


def on_or_off(switch: QAbstractButton | QAction) -> Control:
    def write(on: object) -> None:
        if not isinstance(on, bool):
            raise TypeError(on)
        switch.setChecked(on)

    return Control(switch.isChecked, write)


def number(read: Callable[[], float], write: Callable[[Any], object], precision: float = 0.5) -> Control:
    """A numeric control. Writing raises `InputError` if it lands further than `precision` from the value."""

    def checked(value: float) -> None:
        write(type(read())(value))
        if abs(read() - value) > precision:
            raise InputError(f"It does not go to {value:g}, and stands at {read():g}.")

    return Control(read, checked)


def _controls_in(root: QWidget) -> Iterator[tuple[str, Control]]:
    widget = root.lent if isinstance(root, Loan) else root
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
