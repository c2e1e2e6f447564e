"""Caches that keep no model alive."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar
from weakref import WeakKeyDictionary, WeakMethod

Result = TypeVar("Result")


def weak_lru_cache(method: Callable[..., Result], count: int | None) -> Callable[..., Result]:
    """A plain `lru_cache` would form a cycle, and a discarded model would stay until a full collection."""
    weak: Any = WeakMethod(method)
    return lru_cache(count)(lambda *arguments: weak()(*arguments))


def cached_by_model(function: Callable[..., Result]) -> Callable[..., Result]:
    """Keeps a result for each of the last two models that were the first argument."""
    results = WeakKeyDictionary[Any, tuple[object, Result]]()

    def remembered(model: Any, *arguments: object) -> Result:
        if (last := results.get(model)) is None or last[0] != arguments:
            last = arguments, function(model, *arguments)
        results.pop(model, None)  # so that it becomes the newest
        results[model] = last
        for older in results.keyrefs()[:-2]:
            if (key := older()) is not None:
                results.pop(key, None)
        return last[1]

    return remembered
