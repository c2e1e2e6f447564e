"""Caches that refer to models weakly, so that a discarded model is freed at once."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar
from weakref import WeakKeyDictionary, WeakMethod

Result = TypeVar("Result")


def weak_lru_cache(method: Callable[..., Result], count: int | None) -> Callable[..., Result]:
    """Cache the last `count` results of a bound method, through a weak reference to its object.

    A plain `lru_cache` would form a cycle, and a discarded model would stay until a full garbage collection.
    """
    weak: Any = WeakMethod(method)
    return lru_cache(count)(lambda *arguments: weak()(*arguments))


def cached_by_model(function: Callable[..., Result]) -> Callable[..., Result]:
    """Cache the latest result of `function(model, *arguments)` for each of the last two models."""
    results = WeakKeyDictionary[Any, tuple[object, Result]]()

    def cached(model: Any, *arguments: object) -> Result:
        if (last := results.get(model)) is None or last[0] != arguments:
            last = arguments, function(model, *arguments)
        results.pop(model, None)  # so that it becomes the newest
        results[model] = last
        for older in results.keyrefs()[:-2]:
            if (key := older()) is not None:
                results.pop(key, None)
        return last[1]

    return cached
