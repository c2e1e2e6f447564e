"""Settings of training, declared with the text and range that the Models page and `train` show."""

from collections.abc import Mapping
from dataclasses import Field, field, fields
from typing import Any

from engine.errors import InputError

_SWITCH_WORDS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "0"), False
)


def setting(default: Any, explanation: str, low: float | None = None, high: float | None = None) -> Any:
    """Declare a field of a frozen dataclass of settings, with its explanation and its inclusive range."""
    return field(default=default, metadata={"explanation": explanation, "low": low, "high": high})


def inherited(settings_class: type[Any], name: str, default: Any) -> Any:
    """Declare a field with the explanation and range of another class's setting, but a new default."""
    return field(default=default, metadata=settings_class.__dataclass_fields__[name].metadata)


def settings_from(settings_class: type[Any], values: Mapping[str, Any], name: str) -> Any:
    """The default settings of the model called `name`, changed by `values`, which may be text."""
    known = {each.name: each for each in fields(settings_class)}
    if unknown := set(values).difference(known):
        raise InputError(f"{name} has no setting {min(unknown)!r}. It has: {', '.join(known)}.")
    settings = settings_class(**{key: _converted(known[key], value) for key, value in values.items()})
    check_ranges(settings)
    return settings


def check_ranges(settings: Any) -> None:
    """Refuse a dataclass of settings that has a value outside its declared range."""
    for declared in fields(settings):
        value, low, high = (
            getattr(settings, declared.name),
            declared.metadata.get("low"),
            declared.metadata.get("high"),
        )
        if low is not None and not value >= low:
            raise InputError(f"The setting {declared.name} must be at least {low}, not {value}.")
        if high is not None and not value <= high:
            raise InputError(f"The setting {declared.name} must be at most {high}, not {value}.")


def _converted(declared: Field[Any], value: Any) -> Any:
    kind: Any = type(declared.default)
    try:
        return _SWITCH_WORDS[str(value).lower()] if kind is bool else kind(str(value))
    except (KeyError, ValueError):
        wanted = {bool: "true or false", int: "a whole number"}.get(kind, "a number")
        raise InputError(f"The setting {declared.name} must be {wanted}, not {value!r}.") from None
