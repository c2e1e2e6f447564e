"""Changes to a gallery's rows, recorded with the SQL statements that undo them."""

import sqlite3
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Edit:
    """One step of undo. Deleted rows are held in memory, so that they can leave the file at once.

    Table and column names come from the code; only values come from users.
    """

    label: str
    connection: sqlite3.Connection
    revision: int = 0
    """The gallery's revision after this change."""
    _inverse: list[tuple[str, tuple[Any, ...]]] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self._inverse)

    def insert(self, table: str, *row: Any) -> int:
        """Add a row, whose first value is its id or None, and return its id."""
        row_id = self.connection.execute(_insertion(table, row), row).lastrowid
        assert row_id is not None
        self._inverse.append((f"DELETE FROM {table} WHERE id = ?", (row_id,)))
        return row_id

    def update(self, table: str, row_id: int, **values: Any) -> None:
        for column, value in values.items():
            old = self.connection.execute(f"SELECT {column} FROM {table} WHERE id = ?", (row_id,)).fetchone()
            statement = f"UPDATE {table} SET {column} = ? WHERE id = ?"
            self.connection.execute(statement, (value, row_id))
            self._inverse.append((statement, (old[0], row_id)))

    def delete(self, table: str, row_id: int) -> None:
        for row in self.connection.execute(f"SELECT * FROM {table} WHERE id = ?", (row_id,)).fetchall():
            self._inverse.append((_insertion(table, row), row))
        self.connection.execute(f"DELETE FROM {table} WHERE id = ?", (row_id,))
        self.connection.execute("UPDATE state SET needs_scrub = 1")

    def take_back(self) -> None:
        for statement, values in reversed(self._inverse):
            self.connection.execute(statement, values)
        self.connection.execute("UPDATE state SET needs_scrub = 1")


def _insertion(table: str, row: tuple[Any, ...]) -> str:
    return f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})"
