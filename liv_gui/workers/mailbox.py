"""Passing the newest value from one thread to another."""

import threading
from collections import deque
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Mailbox(Generic[Item]):
    """Holds one item or a few, which newer ones push out. Any thread may call any method."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._items: deque[Item] = deque()
        self._closed = False

    @property
    def filled(self) -> bool:
        return bool(self._items)

    def put(self, item: Item, capacity: int = 1) -> bool:
        """Add an item, keeping only the newest `capacity`. Returns whether the box was empty before."""
        with self._changed:
            was_empty, self._items = not self._items, deque([*self._items, item], capacity)
            self._changed.notify()
            return was_empty

    def offer(self, item: Item) -> None:
        """Put an item in unless one is waiting."""
        with self._changed:
            if not self._items:
                self.put(item)

    def take(self) -> Item | None:
        with self._changed:
            return self._items.popleft() if self._items else None

    def wait(self) -> Item | None:
        """Sleep until there is an item. None means that the box is closed."""
        with self._changed:
            self._changed.wait_for(lambda: self._closed or self._items)
            return None if self._closed else self.take()

    def close(self) -> None:
        with self._changed:
            self._closed, self._items = True, deque()
            self._changed.notify_all()
