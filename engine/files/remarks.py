"""What a reader has to tell the user of a file, collected for the result that several files make."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_collected: ContextVar[list[str]] = ContextVar("remarks")


@contextmanager
def collecting_remarks() -> Iterator[list[str]]:
    """Those that this thread makes within the block, each once. A block around this one gets them too."""
    token = _collected.set(remarks := list[str]())
    try:
        yield remarks
    finally:
        _collected.reset(token)
        remark(*remarks)


def remark(*texts: str) -> None:
    remarks = _collected.get([])
    remarks[:] = dict.fromkeys([*remarks, *texts])
