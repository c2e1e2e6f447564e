"""Collecting the notes that file readers make for the user, so that they can be attached to the result."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_collected: ContextVar[list[str]] = ContextVar("remarks")


@contextmanager
def collecting_remarks() -> Iterator[list[str]]:
    """Yield a list that collects this thread's remarks, without repeats. An outer block gets them too."""
    token = _collected.set(remarks := list[str]())
    try:
        yield remarks
    finally:
        _collected.reset(token)
        remark(*remarks)


def remark(*texts: str) -> None:
    remarks = _collected.get([])
    remarks[:] = dict.fromkeys([*remarks, *texts])
