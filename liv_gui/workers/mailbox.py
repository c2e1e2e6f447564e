"""Passing the newest value from one thread to another."""

import threading
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Mailbox(Generic[Item]):
    """Holds one item, which a newer one replaces. Any thread may call any method."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._item: Item | None = None
        self._closed = False

    def put(self, item: Item) -> bool:
        """Whether the box was empty, so that its reader has to be told."""
        with self._changed:
            was_empty, self._item = self._item is None, item
            self._changed.notify()
            return was_empty

    def offer(self, item: Item) -> None:
        """Put an item in unless one is waiting."""
        with self._changed:
            if self._item is None:
                self.put(item)

    def take(self) -> Item | None:
        with self._changed:
            item, self._item = self._item, None
            return item

    def wait(self) -> Item | None:
        """Sleep until there is an item. None means that the box is closed."""
        with self._changed:
            self._changed.wait_for(lambda: self._closed or self._item is not None)
            return None if self._closed else self.take()

    def close(self) -> None:
        with self._changed:
            self._closed, self._item = True, None
            self._changed.notify_all()
