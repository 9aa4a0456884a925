"""Statements whose result columns are checked by name.

Rows are still unpacked by position, which is the fastest way. The names are compared when a statement first runs in a
process, so the check has no cost per row.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import psycopg

from apps.core.db.statements import Statement


class ColumnMismatchError(Exception):
    """A statement's result columns differ, in name or order, from those that its caller unpacks."""


class CheckedStatement(Statement):
    """Raises ColumnMismatchError unless the result columns are exactly `column_names`, in that order."""

    def __init__(self, source: str, column_names: Sequence[str], /, **template_context: Any) -> None:
        super().__init__(source, **template_context)
        self._column_names = list(column_names)
        self._is_checked = False

    def _execute(self, parameters: dict[str, Any]) -> psycopg.RawCursor[Any]:
        cursor = super()._execute(parameters)
        if not self._is_checked:
            actual_names = [column.name for column in cursor.description or ()]
            if actual_names != self._column_names:
                raise ColumnMismatchError(
                    f"{self._source!r} returns the columns {actual_names}; expected {self._column_names}."
                )
            self._is_checked = True
        return cursor


class RecordStatement[RecordT: NamedTuple](CheckedStatement):
    """Returns rows as instances of `record_type`, whose fields must match the result columns."""

    def __init__(self, source: str, record_type: type[RecordT], /, **template_context: Any) -> None:
        super().__init__(source, record_type._fields, **template_context)
        self._record_type = record_type

    def fetch_records(self, **parameters: Any) -> list[RecordT]:
        return list(map(self._record_type._make, self.fetch_all(**parameters)))

    def fetch_record(self, **parameters: Any) -> RecordT:
        """Returns the first row. Raises LookupError if there are no rows."""
        row = self.fetch_one(**parameters)
        if row is None:
            raise LookupError(f"{self._source!r} returned no rows.")
        return self._record_type._make(row)
