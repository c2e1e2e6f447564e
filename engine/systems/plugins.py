"""Systems that other packages declare as entry points. A broken one is listed as unavailable."""

import inspect
import re
from collections.abc import Container
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from engine.errors import ModelError
from engine.systems.contract import Scorer
from engine.systems.embedder import Embedder

GROUP = "liv_studio.systems"
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")
_LOCALISER = ("detector", "shape")


@cache
def _declared() -> tuple[EntryPoint, ...]:
    return tuple(sorted(entry_points(group=GROUP), key=lambda each: (each.name, each.value)))


def plugins(shipped: Container[str]) -> dict[str, EntryPoint]:
    """The entry points by name, not yet imported. An invalid or taken name gets its module's appended."""
    by_name: dict[str, EntryPoint] = {}
    for entry in _declared():
        taken = entry.name in shipped or entry.name in by_name or entry.name in _LOCALISER
        usable = _NAME.fullmatch(entry.name) and not taken
        by_name[entry.name if usable else f"{entry.name} ({entry.value.partition(':')[0]})"] = entry
    return by_name


@cache
def plugin_class(name: str, entry: EntryPoint) -> type[Scorer]:
    """The entry point's class. If it is broken, a stand-in whose `missing_requirement` gives the cause."""
    try:
        if name != entry.name:
            raise ValueError("its name is taken, or is not of small letters, digits and hyphens")
        return _checked(entry.load())
    except (Exception, SystemExit) as error:
        package = f" of the package {entry.dist.name}" if entry.dist else ""
        cause = f"{type(error).__name__}: {error}".rstrip(". ")
        return _stand_in(f"{entry.value}{package} is broken, and was skipped ({cause}). Mend or remove it.")


def _checked(loaded: Any) -> type[Scorer]:
    if not (inspect.isclass(loaded) and issubclass(loaded, Scorer)):
        raise TypeError("it is no subclass of engine.Embedder")
    lacking = [
        *sorted(loaded.__abstractmethods__),
        *(n for n in ("summary", "Settings") if not hasattr(loaded, n)),
    ]
    if lacking:
        raise TypeError(f"it lacks {', '.join(lacking)}")
    loaded.missing_requirement()
    return loaded


def _stand_in(problem: str) -> type[Scorer]:
    class Broken(Embedder):
        summary = "A system of another package."

        @classmethod
        def missing_requirement(cls) -> str:
            return problem

        def __init__(self) -> None:
            raise ModelError(problem)

    return Broken
